"""Where a sweep's jobs run: in this process, in a process a core, or on a Dask cluster."""

import os
import shutil
import signal
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from itertools import islice
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

lazy from loky import ProcessPoolExecutor

from hoptank.circuit.errors import DesignNote, InputError
from hoptank.circuit.janitor import watched
from hoptank.sim.engines import ENGINES
from hoptank.sim.errors import SimulatorError
from hoptank.sim.parallel import WAIT_SECONDS
from hoptank.sweeping.jobs import Finished, Job, Study, perform
from hoptank.sweeping.provenance import computed_by

# Jobs handed out for each worker: enough that none waits, and few enough that their designs fit in memory.
_QUEUED = 4
# A sweep gives up once this many pools in a row have died without finishing a job.
_FRUITLESS_STARTS = 3
_CONNECT_SECONDS = 10

Save = Callable[[Job, Finished], None]


def run_jobs(
    jobs: Sequence[Job], studies: Mapping[str, Study], save: Save, workers: int, scheduler: Any
) -> None:
    """Call `save` once for each job, as it finishes. The jobs of a worker that dies are run again."""
    if scheduler is None and min(workers, len(jobs)) <= 1:
        for job in jobs:
            save(job, perform(studies[job.study], job))
        return
    left, fruitless = dict.fromkeys(jobs), 0
    while left:
        count = len(left)
        pool = _processes(min(workers, count)) if scheduler is None else _cluster(scheduler)
        try:
            with pool as (executor, size):
                for job, result in _completed(executor, _QUEUED * size, list(left), studies):
                    save(job, result)
                    del left[job]
        except BrokenExecutor:
            fruitless = fruitless + 1 if len(left) == count else 0
            if fruitless == _FRUITLESS_STARTS:
                raise SimulatorError(
                    "the workers keep dying, perhaps for want of memory; try fewer"
                ) from None


def provenance_at(engine: str, scheduler: Any) -> str:
    """`computed_by`, where the jobs will run. A cluster is asked for its ngspice, as this machine may have none."""
    if scheduler is None or not ENGINES[engine].RUNS_DECK:
        return computed_by(engine)
    with _cluster(scheduler) as (executor, _):
        return executor.submit(computed_by, engine).result()


def _completed(
    executor: Executor, window: int, jobs: list[Job], studies: Mapping[str, Study]
) -> Iterator[tuple[Job, Finished]]:
    waiting = iter(jobs)
    running: dict[Future[Finished], Job] = {}
    while True:
        for job in islice(waiting, window - len(running)):
            running[executor.submit(perform, studies[job.study], job)] = job
        if not running:
            return
        done = wait(running, WAIT_SECONDS, FIRST_COMPLETED).done
        # Good results first, so that they are saved before a failure ends the round.
        for future in sorted(done, key=lambda each: each.cancelled() or each.exception() is not None):
            if future.cancelled():
                raise SimulatorError("the cluster cancelled the sweep's jobs; the same command resumes it")
            yield running.pop(future), future.result()


@contextmanager
def _processes(count: int) -> Iterator[tuple[Executor, int]]:
    # Unlike the standard library's pool, loky's never runs a user's script again in each worker.
    lifeline, held = Pipe(duplex=False)
    with lifeline, held, _shared_folder() as folder:
        env = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "TMPDIR": str(folder)}
        executor = ProcessPoolExecutor(count, initializer=_start_worker, initargs=(lifeline,), env=env)
        try:
            yield executor, count
        finally:
            executor.shutdown(kill_workers=True)


@contextmanager
def _shared_folder() -> Iterator[Path]:
    """For the workers' files, since a worker that is killed mid-run can't remove its own."""
    with watched(folder := Path(tempfile.mkdtemp(prefix="hoptank-"))):
        try:
            yield folder
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        # What is left are the decks and logs of failed runs, which the result names.
        with suppress(OSError):
            folder.rmdir()


def _start_worker(lifeline: Any) -> None:
    """Leave notes and Ctrl-C to the sweep's own process, and exit when that ends, which closes the pipe."""

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    warnings.simplefilter("ignore", DesignNote)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _cluster(scheduler: Any) -> Iterator[tuple[Executor, int]]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("a scheduler needs Dask; install it with `pip install 'hoptank[dask]'`") from None
    connect = partial(Client, timeout=_CONNECT_SECONDS, set_as_default=False)
    try:
        connection = nullcontext(scheduler) if isinstance(scheduler, Client) else connect(scheduler)
    except (TypeError, ValueError) as error:
        expected = f"one like tcp://host:8786 ({error})"
        raise InputError(f"scheduler is {scheduler!r:.80}; expected {expected}") from None
    except OSError as error:
        raise SimulatorError(f"can't reach the Dask scheduler: {error}") from None
    with connection as client:
        executor = client.get_executor(pure=False)
        try:
            yield executor, max(sum(client.nthreads().values()), _QUEUED)
        except KilledWorker as error:
            raise BrokenExecutor from error
        finally:
            executor.shutdown(wait=False)
