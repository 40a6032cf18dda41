"""Reading files, and the guard that keeps every output off every input.

The guard remembers files and not designs, so it holds for whatever is derived from a design, too.
"""

import gzip
import io
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hoptank.circuit.errors import InputError, located

MAX_BYTES = 500_000_000
_PIECE = 2**16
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


def read_bytes(path: Path) -> bytes:
    """A file's content, unpacked if it is a `.gz`."""
    content = io.BytesIO()
    try:
        size = path.stat().st_size
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            while max(size, content.tell()) <= MAX_BYTES:
                if not content.write(file.read(_PIECE)):
                    return content.getvalue()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is not a whole gzip file: {error}") from None
    except OSError as error:
        raise InputError(f"can't read {path}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"can't read {str(path)!r}: {error}") from None
    raise InputError(f"{path} holds more than the limit of {MAX_BYTES // 10**6} MB")


def read_text(path: Path) -> str:
    content = read_bytes(path)
    with located(f"{path}: "):
        return decoded(content)


def decoded(content: bytes) -> str:
    """UTF-8, with or without a byte-order mark, with any line ends."""
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
    except UnicodeDecodeError:
        raise InputError("this is not UTF-8 text; save it as UTF-8") from None
