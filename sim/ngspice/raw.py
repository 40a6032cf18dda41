"""ngspice's binary raw file, whole or still being written."""

import re
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from hoptank.circuit.values import Array

VALUE_BYTES = 8
#: The rounding that is allowed in the time of a run's last point, as a share of the stop time.
END_ROUNDING = 1e-9
_MARK = b"Binary:\n"


@dataclass(frozen=True, eq=False)
class Raw:
    """A transient's vectors: `table[point, columns[node]]`."""

    path: Path
    start: int
    points: int
    columns: dict[str, int]
    width: int

    @property
    def table(self) -> Array:
        """Mapped afresh each time, so that the pages of a long run don't pile up in memory."""
        return np.asarray(np.memmap(self.path, np.float64, "r", self.start, (self.points, self.width)))

    def grown(self, most: int = sys.maxsize) -> Raw:
        """With as many complete rows as the file has now, up to `most`."""
        # An aborted run leaves `No. Points` at 0, so the file's length is the only count to trust.
        return replace(
            self, points=min((self.path.stat().st_size - self.start) // (VALUE_BYTES * self.width), most)
        )


def read_raw(path: Path, most: int = sys.maxsize) -> Raw | None:
    """Up to `most` complete rows of a raw file, or None where it has none or holds another kind of analysis."""
    if not path.exists():
        return None
    header = []
    with path.open("rb") as file:
        for line in file:
            header.append(line)
            if line in (_MARK, b"Values:\n"):
                break
        start = file.tell()
    names = re.findall(r"^\t\d+\t(\S+)", b"".join(header).decode("latin-1").lower(), re.MULTILINE)
    if header[-1:] != [_MARK] or names[:1] != ["time"]:
        return None
    columns = {re.sub(r"^v\((.*)\)$", r"\1", name): k for k, name in enumerate(names)}
    raw = Raw(path, start, 0, columns, len(names)).grown(most)
    return raw if raw.points else None


def raw_header(names: list[str]) -> bytes:
    """The start of a raw file with these vectors. Rows of doubles follow it."""
    variables = "".join(f"\t{k}\t{name}\t{'voltage' if k else 'time'}\n" for k, name in enumerate(names))
    fields = f"Title: hoptank\nPlotname: Transient Analysis\nFlags: real\nNo. Variables: {len(names)}\nNo. Points: 0\n"
    return f"{fields}Variables:\n{variables}".encode() + _MARK
