"""Independent jobs on every core."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from hoptank.sim.progress import Progress

Job = TypeVar("Job")
Result = TypeVar("Result")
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


def run_all(work: Callable[[Job, Progress], Result], jobs: Sequence[Job], progress: Progress) -> list[Result]:
    """`work` on each job, in threads, reporting their mean progress.

    After a failure or Ctrl-C, each job stops the next time that it reports progress.
    """
    if len(jobs) == 1 or _ALONE.get():
        return [work(job, progress) for job in jobs]
    shares = [0.0] * len(jobs)
    cancelled, lock = threading.Event(), threading.Lock()

    def run(k: int) -> Result:
        def report(stage: str, share: float) -> None:
            if cancelled.is_set():
                raise CancelledError
            with lock:
                shares[k] = share
                progress(stage, sum(shares) / len(jobs))

        return work(jobs[k], report)

    pool = ThreadPoolExecutor(cores())
    try:
        futures = [pool.submit(run, k) for k in range(len(jobs))]
        waiting = set(futures)
        while waiting:
            done, waiting = wait(waiting, WAIT_SECONDS, FIRST_EXCEPTION)
            for future in done:
                future.result()
        return [future.result() for future in futures]
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)
