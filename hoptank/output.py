"""Writing output files, so that a failure neither leaves a partial file nor destroys an earlier one."""

import csv
import io
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TextIO, cast

import numpy as np

from hoptank.circuit.errors import InputError
from hoptank.circuit.inputs import claimed
from hoptank.circuit.janitor import watched
from hoptank.sim.trace import Trace


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """A file that takes the place of `path` once the block has ended well.

    It is opened first, so an input, or a path that can't be written, is refused before a long run and not after it.
    """
    try:
        # A device or a pipe, such as /dev/stdout, can only be written in place.
        if path.exists() and not path.is_file():
            with path.open("w", encoding="utf-8", newline="\n") as file:
                yield file
            return
        target = Path(os.path.realpath(path))
        # The temporary file has no name, so nothing is left of it however the run ends.
        with (
            claimed(path),
            tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n", dir=target.parent) as file,
        ):
            yield cast(TextIO, file)
            file.seek(0)
            _put(cast(BinaryIO, file.buffer), target)
    except OSError as error:
        raise InputError(f"can't write {path}: {error.strerror}") from None


def _put(content: BinaryIO, target: Path) -> None:
    draft = target.with_name(f".hoptank-{secrets.token_hex(6)}.part")
    with watched(draft):
        try:
            with draft.open("xb") as file:
                shutil.copyfileobj(content, file)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def write_trace(trace: Trace, file: TextIO) -> None:
    """One run as CSV, in model units: time, each x, each u."""
    names = [f"{stem}{i}" for stem in "xu" for i in range(trace.x.shape[1])]
    table = np.column_stack([trace.time, trace.x, trace.u])
    np.savetxt(file, table, fmt="%.9g", delimiter=",", header=",".join(["time", *names]), comments="")


def csv_text(rows: Sequence[Mapping[str, Any]]) -> str:
    """Rows as CSV. Text that a spreadsheet would take for a formula gets an apostrophe in front."""

    def cell(value: Any) -> Any:
        risky = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{value}" if risky else value

    text = io.StringIO()
    # With every text in quotes, a spreadsheet that splits at semicolons can't cut a formula out of one.
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(cell, row) for row in (rows[0], *(each.values() for each in rows)))
    return text.getvalue()


def refuse_duplicates(*paths: Path | None) -> None:
    """Refuse outputs of one command that would overwrite each other."""
    named = [os.path.realpath(path) for path in paths if path]
    for path in named:
        if named.count(path) > 1:
            raise InputError(f"{path} is named for two outputs; give each its own file")
