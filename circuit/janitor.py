"""A process that outlives this one by a moment, to end its simulators and remove its temporary files.

No `finally` runs after SIGKILL. So the janitor is told through a pipe what there is to clear up, and does so when
the system closes that pipe. It runs this file as a script, which therefore imports nothing of hoptank.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

# Out of reach of the terminal's signals. Ctrl-C would otherwise look like a simulator's failure.
_DETACHED: dict[str, Any] = {
    "start_new_session": True,
    "creationflags": getattr(subprocess, "CREATE_NO_WINDOW", 0),
}
_PYTHON = [sys.executable, "-I", "-S"]
# As an orphan, the janitor survives a kill of hoptank's whole tree.
_ORPHAN = [*_PYTHON, "-c", "import subprocess, sys; subprocess.Popen(sys.argv[1:], stdin=0)"]
_lock = threading.Lock()
_pipe: int | None = None


@contextmanager
def watched(item: Path | int) -> Iterator[None]:
    """Should this process die in the block, remove the file or folder, or end the process of that id."""
    name = item if isinstance(item, int) else str(item.absolute())
    _tell(name, True)
    try:
        yield
    finally:
        _tell(name, False)


@contextmanager
def child(command: Sequence[str], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """A process that ends with the block or with this process, and takes its own children with it."""
    with subprocess.Popen(command, **_DETACHED, **options) as process, watched(process.pid):
        try:
            yield process
        finally:
            # Once it has been waited for, its id may be another's.
            if process.poll() is None:
                _end(process.pid)
            process.wait()


def _tell(item: str | int, wanted: bool) -> None:
    global _pipe
    # Without a janitor, a run still clears up after itself in every ordinary case.
    with _lock, suppress(OSError):
        reader = None
        if _pipe is None:
            reader, _pipe = os.pipe()
        # Written before the janitor starts, so that a kill while it does so loses nothing.
        os.write(_pipe, json.dumps([item, wanted]).encode() + b"\n")
        if reader is not None:
            quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            with os.fdopen(reader) as orders:
                subprocess.call(
                    [*_ORPHAN, *_PYTHON, __file__], stdin=orders, cwd=os.sep, **quiet, **_DETACHED
                )


def _after_fork() -> None:
    """A fork gets a janitor of its own, and must not hold its parent's pipe open."""
    global _lock, _pipe
    if _pipe is not None:
        os.close(_pipe)
    _lock, _pipe = threading.Lock(), None


def _end(process: int) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            os.kill(process, signal.SIGTERM)
        else:
            os.killpg(process, signal.SIGKILL)


def _serve() -> None:
    left: set[str | int] = set()
    for line in sys.stdin:
        item, wanted = json.loads(line)
        (left.add if wanted else left.discard)(item)
    for process in (item for item in left if isinstance(item, int)):
        _end(process)
    paths = [Path(item) for item in left if isinstance(item, str)]
    # A process takes a moment to die. Until then it may add a file, and on Windows it locks them.
    for _ in range(50):
        for path in paths:
            with suppress(OSError):
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        if not any(map(os.path.lexists, paths)):
            return
        time.sleep(0.1)


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_after_fork)

if __name__ == "__main__":
    _serve()
