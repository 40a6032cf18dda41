"""What the command needs of its terminal: text that is always printable, and a Ctrl-C that always works."""

import os
import re
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TextIO

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_GRACE_SECONDS = 0.7


def show(text: str, stream: TextIO | None) -> None:
    """Print, with escapes for what the stream can't encode and for what a terminal would take as a command."""
    if stream is not None:
        encoding = stream.encoding or "utf-8"
        plain = _CONTROLS.sub(lambda control: f"\\x{ord(control[0]):02x}", text)
        print(plain.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


@contextmanager
def interruptible(give_up: Callable[[], int]) -> Iterator[None]:
    """Turn Ctrl-C, SIGTERM and a closed terminal into `KeyboardInterrupt`.

    Python raises that only between calls into a library, and one call to a compiler or a solver can last minutes.
    If the block has not ended soon after, the process exits with the status that `give_up` returns, and
    leaves the rest to the janitor.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    stopped, ended = threading.Event(), threading.Event()
    # A signal that is ignored, as SIGHUP is under nohup, stays so.
    stops = [stop for stop in _STOPS if signal.getsignal(stop) not in (signal.SIG_IGN, None)]
    heard, told = socket.socketpair()

    def interrupt(*_: object) -> None:
        # Only once: a closing terminal sends two signals, and the second would cut the clearing up short.
        if not stopped.is_set():
            stopped.set()
            # Python discards an exception that is raised in a callback from C, and would print a warning.
            sys.unraisablehook = lambda _: None
            raise KeyboardInterrupt

    def watch() -> None:
        with heard:
            while number := heard.recv(1):
                if number[0] in stops and not ended.wait(_GRACE_SECONDS):
                    os._exit(give_up())

    threading.Thread(target=watch, daemon=True).start()
    with told, ExitStack() as undo:
        undo.callback(ended.set)
        undo.callback(setattr, sys, "unraisablehook", sys.unraisablehook)
        told.setblocking(False)
        undo.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(told.fileno()))
        for stop in stops:
            undo.callback(signal.signal, stop, signal.signal(stop, interrupt))
        try:
            yield
        finally:
            # A library may have swallowed the interruption, or turned it into another error.
            if stopped.is_set():
                raise KeyboardInterrupt
