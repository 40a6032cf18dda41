"""Independent jobs on every core."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar

from hoptank.sim.errors import SimulatorError
from hoptank.sim.progress import Progress

#: The longest that one wait may last, because on Windows Ctrl-C doesn't end a wait.
WAIT_SECONDS = 0.2
_ALONE = ContextVar("alone", default=False)


@contextmanager
def one_core() -> Iterator[None]:
    """Keep `run_all` to the calling thread, where the caller is itself one of a worker a core."""
    token = _ALONE.set(True)
    try:
        yield
    finally:
        _ALONE.reset(token)


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def aside[Result](work: Callable[[threading.Event], Result]) -> Result:
    """`work`, in a thread that Ctrl-C leaves behind: for long calls into a library, which can't be interrupted.

    Between such calls, `work` should give up once the event is set.
    """
    abandoned = threading.Event()
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work(abandoned))
        except BaseException as error:
            future.set_exception(error)

    try:
        threading.Thread(target=run, daemon=True).start()
        while not future.done():
            wait([future], WAIT_SECONDS)
        return future.result()
    finally:
        abandoned.set()


def run_all[Job, Result](
    work: Callable[[Job, Progress], Result], jobs: Sequence[Job], progress: Progress
) -> list[Result]:
    """`work` on each job, in threads, reporting their mean progress.

    After a failure or Ctrl-C, each job stops the next time that it reports progress.
    """
    if len(jobs) == 1 or _ALONE.get():
        return [work(job, progress) for job in jobs]
    shares = [0.0] * len(jobs)
    cancelled, lock = threading.Event(), threading.Lock()

    def run(k: int) -> Result:
        def report(task: str, share: float) -> None:
            if cancelled.is_set():
                raise CancelledError
            with lock:
                shares[k] = share
                progress(task, sum(shares) / len(jobs))

        return work(jobs[k], report)

    pool, futures, shown = ThreadPoolExecutor(cores()), [], None
    try:
        futures = [pool.submit(run, k) for k in range(len(jobs))]
        waiting = set(futures)
        while waiting:
            done, waiting = wait(waiting, WAIT_SECONDS, FIRST_EXCEPTION)
            for future in done:
                if shown := future.exception():
                    raise shown
        return [future.result() for future in futures]
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)
        for error in (future.exception() for future in futures if not future.cancelled()):
            if isinstance(error, SimulatorError) and error is not shown:
                error.discard_files()
