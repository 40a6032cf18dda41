"""The guard that keeps every output off every input.

It remembers files and not designs, so it holds for whatever is derived from a design, too.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hoptank.circuit.errors import InputError

_inputs: set[str] = set()
_outputs: list[str] = []


def protect(path: Path) -> Path:
    """`path`, which is about to be read. From now on, this process writes no output over it."""
    # A device or a pipe has no content to lose.
    if os.path.isfile(path):  # noqa: PTH113  (unlike Path.is_file, it never raises)
        _refuse_among(path, _outputs)
        _inputs.add(os.path.realpath(path))
    return path


@contextmanager
def claimed(path: Path) -> Iterator[None]:
    """Hold `path` as an output. It is refused if it has been read, and so is any read of it in the block."""
    _refuse_among(path, _inputs)
    _outputs.append(real := os.path.realpath(path))
    try:
        yield
    finally:
        _outputs.remove(real)


def forget_inputs() -> None:
    """Start a new command, which may write what an earlier one read."""
    _inputs.clear()


def _refuse_among(path: Path, others: Iterable[str]) -> None:
    for other in tuple(others):
        with suppress(OSError):
            if path.samefile(other):
                alias = "" if other == str(path.absolute()) else f" (the same file as {other})"
                raise InputError(
                    f"{path} is the input{alias}, and can't be an output too; write to another file"
                )
