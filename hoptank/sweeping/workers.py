"""Where a sweep's jobs run: in this process, in a process a core, or on a Dask cluster."""

import os
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import islice
from typing import Any

from hoptank.circuit.errors import DesignNote, InputError
from hoptank.sim.errors import SimulatorError
from hoptank.sweeping.jobs import Finished, Job, Study, perform
from hoptank.sweeping.provenance import computed_by

# Jobs handed out for each worker: enough that none waits, and few enough that their designs fit in memory.
_QUEUED = 4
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
        pool: AbstractContextManager[tuple[Executor, int]]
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


def simulator(engine: str, scheduler: Any) -> str:
    """What is to compute the jobs. A cluster is asked for its ngspice, as this machine may have none."""
    if scheduler is None or engine != "ngspice":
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
        done = wait(running, return_when=FIRST_COMPLETED).done
        # Good results first, so that they are saved before a failure ends the round.
        for future in sorted(done, key=lambda each: each.cancelled() or each.exception() is not None):
            if future.cancelled():
                raise SimulatorError("the cluster cancelled the sweep's jobs; the same command resumes it")
            yield running.pop(future), future.result()


@contextmanager
def _processes(count: int) -> Iterator[tuple[Executor, int]]:
    # Unlike the standard library's pool, loky's never runs a user's script again in each worker.
    from loky import ProcessPoolExecutor

    one_thread = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    executor = ProcessPoolExecutor(count, initializer=_settle_in, initargs=(os.getpid(),), env=one_thread)
    try:
        yield executor, count
    finally:
        executor.shutdown(kill_workers=True)


def _settle_in(parent: int) -> None:
    """Leave the notes to the sweep's own process, and go when that does, however it was ended."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    warnings.simplefilter("ignore", DesignNote)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _cluster(scheduler: Any) -> Iterator[tuple[Executor, int]]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("a scheduler needs Dask; install it with `pip install 'hoptank[dask]'`") from None
    try:
        connection = (
            nullcontext(scheduler)
            if isinstance(scheduler, Client)
            else Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
        )
    except (TypeError, ValueError) as error:
        raise InputError(
            f"scheduler is {scheduler!r:.80}; expected one like tcp://host:8786 ({error})"
        ) from None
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
