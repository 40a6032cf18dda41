"""What ngspice saved, read back in model units."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hoptank.circuit.spice.deck import Header
from hoptank.circuit.values import Array, Indices
from hoptank.sim.errors import SimulatorError
from hoptank.sim.ngspice.raw import END_ROUNDING, Raw
from hoptank.sim.trace import Trace, interpolate

# A piece of a trace holds about this many values, but never fewer rows than this.
_PIECE_VALUES, _LEAST_PIECE_ROWS = 1_000_000, 50
# The rounding, as a share of the stop time, that is allowed in the search for a row.
_ROW_ROUNDING = 1e-12
# In a run of over `_LEAST_SAMPLES` noise samples, those this many intervals before the end must differ.
_LATE_SAMPLES, _LEAST_SAMPLES = np.array([2.5, 0.5]), 4


@dataclass(frozen=True, eq=False)
class Recording:
    """One run's raw data, with `reduced` resistors left out of it. `failure` says why it ended early, if it did."""

    raw: Raw
    header: Header
    reduced: int
    failure: str | None = None

    @cached_property
    def end(self) -> float:
        return float(self.raw.table[-1, 0]) / self.header.time_unit

    def reached(self, stop: float) -> float:
        """How far the run got towards the model time `stop`, without the rounding of its last point."""
        return stop if self.end >= stop * (1 - END_ROUNDING) else self.end

    @property
    def noisy(self) -> bool:
        return self.header.noise_interval > 0

    def missing(self) -> list[str]:
        """The nodes that the header promises and the data lacks. ngspice drops a misspelt one silently."""
        return [node for node in self.header.nodes() if node not in self.raw.columns]

    def verify_end(self) -> None:
        """Raise unless the run reached its end."""
        if self.failure:
            raise SimulatorError(self.failure)

    def verify(self) -> None:
        """Raise unless the run is whole: it reached its end, saved every node, and its noise never froze."""
        self.verify_end()
        if missing := self.missing():
            raise SimulatorError(f"ngspice saved no node {missing[0]}")
        if self.noisy and self.end > _LEAST_SAMPLES * self.header.noise_interval:
            late = self._rows_at(self.end - self.header.noise_interval * _LATE_SAMPLES)
            earlier, later = self._volts("n", late)
            if (frozen := earlier == later).any():
                raise SimulatorError(f"ngspice's noise source n{frozen.argmax()} stopped changing")

    def pieces(self, stop: float) -> Iterator[Trace]:
        """The trace at ngspice's own time points up to `stop`, in pieces that each fit in memory.

        Each starts with the row that the one before ends on. The first row is the first point again, dated t = 0.
        """
        last = int(self._rows_at(np.array([stop * (1 - _ROW_ROUNDING)]))[0])
        length = max(_PIECE_VALUES // self.header.neurons, _LEAST_PIECE_ROWS)
        for first in range(-1, last, length):
            wanted = np.arange(first, min(first + length, last) + 1)
            rows = np.maximum(wanted, 0)
            noise = self._volts("n", rows) / math.sqrt(self.header.noise_interval) if self.noisy else None
            piece = self._trace(rows)
            yield replace(piece, time=np.where(wanted < 0, 0.0, piece.time), noise=noise)

    def sampled(self, times: Array) -> Trace:
        """The trace at `times`, on straight lines between ngspice's points. Only their rows are read."""
        after = np.maximum(self._rows_at(times), 1)
        near = self._trace(np.union1d(after - 1, after))
        u, x = (interpolate(times, near.time, values) for values in (near.u, near.x))
        return replace(near, time=times, u=u, x=x)

    def noise_between(self, after: Array, before: Array) -> tuple[Array, Array]:
        """The sources' volts at the first point and at the last one between each pair of times."""
        first = self._rows_at(after)
        return self._volts("n", first), self._volts("n", np.maximum(self._rows_at(before) - 1, first))

    def _times(self, rows: Indices) -> Array:
        return self.raw.table[rows, 0] / self.header.time_unit

    def _rows_at(self, times: Array) -> Indices:
        """The first row at or after each time, or else the last. `searchsorted` would read the whole file."""
        low, high = np.zeros(len(times), np.int64), np.full(len(times), self.raw.points - 1)
        while (low < high).any():
            middle = (low + high) // 2
            early = self._times(middle) < times
            low, high = np.where(early, np.minimum(middle + 1, high), low), np.where(early, high, middle)
        return low

    def _trace(self, rows: Indices) -> Trace:
        header = self.header
        u, x = self._volts("u", rows) / header.input_volts, self._volts("x", rows) / header.output_volts
        time, loop = self._times(rows), "open" if self.reduced else "closed"
        return Trace(time=time, u=u, x=x, engine="ngspice", loop=loop, reduced=self.reduced, seed=header.seed)

    def _volts(self, stem: str, rows: Indices) -> Array:
        columns = np.array([self.raw.columns[f"{stem}{i}"] for i in range(self.header.neurons)])
        volts = self.raw.table[np.ix_(rows, columns)]
        if not np.isfinite(volts).all():
            raise SimulatorError(f"ngspice saved values of {stem} that are not finite")
        return volts
