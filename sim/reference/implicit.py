"""Networks of linear amplifiers and rectifiers, which may be a billion times stiffer than they are fast.

Steps are backward Euler's, each solved exactly by finding which rectifiers conduct. Such a step slides along a
stiff constraint, and turns onto the next, without having to resolve either. Two half steps beside each whole one
estimate its error, and make it of order 2.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg.lapack import dgetrf, dgetrs

from hoptank.circuit.model.dynamics import Dynamics
from hoptank.circuit.model.schedule import Schedule
from hoptank.circuit.values import Array
from hoptank.sim.errors import SimulatorError

TOLERANCE = 1e-5
_MAX_NEURONS = 1000
# Below this many of its fastest time constants, explicit steps get through a run sooner.
_STIFF = 1e6
# The buses' matrices are made dense if they have no more entries than this, or than this many to each nonzero.
_DENSE_ENTRIES, _DENSE_RATIO = 200_000, 20
_NEWTON_STEPS = 8
# The next step is this share of the one that would just meet the tolerance, within these factors of the last.
_SAFETY, _LEAST_RATIO, _MOST_RATIO = 0.85, 0.1, 10.0


@dataclass(frozen=True, eq=False, kw_only=True)
class Rectified:
    """du/dt = coupling u + bias + inputs(t) + spread' r(sums u + levels), where r is min(., 0) for a rectifier."""

    coupling: Array
    bias: Array
    inputs: tuple[tuple[Schedule, Array], ...]
    corners: Array
    sums: Any
    levels: Array
    spread: Any
    always_on: NDArray[np.bool_]
    width: Array

    @staticmethod
    def of(dynamics: Dynamics, duration: float) -> Rectified | None:
        """The network in this form, if it has it and is stiff enough to gain by it."""
        force, size = dynamics.force, dynamics.force.size
        buses = [(place, stage) for place, stage in force.placed() if stage.operation in ("sum", "rectify")]
        controls = [(place, stage.schedule) for place, stage in force.placed() if stage.schedule]
        if (
            not dynamics.neuron.linear
            or size > _MAX_NEURONS
            or force.terms
            or len(buses) + len(controls) < len(force.stages)
            or any(stage.operands.weights[:, size:].count_nonzero() for _, stage in buses)
        ):
            return None
        count, gain = force.signal_count, sparse.diags_array(1 / dynamics.width)
        weights = (sparse.diags_array(1 / dynamics.capacitance) @ force.mix.widened(count)).tocsc()
        direct = weights[:, :size] @ gain
        columns = np.concatenate([np.arange(0), *(np.arange(count)[place] for place, _ in buses)])
        blocks = (stage.operands.widened(count)[:, :size] for _, stage in buses)
        sums = (sparse.vstack([sparse.csr_array((0, size)), *blocks]) @ gain).tocsr()
        spread = weights[:, columns].T.tocsr()
        coupling = direct.toarray() - dynamics.leaks.toarray() / dynamics.capacitance[:, None]
        if duration * (np.abs(coupling) + abs(spread.T) @ abs(sums)).sum(axis=1).max() < _STIFF:
            return None
        dense = len(columns) * size <= max(_DENSE_ENTRIES, _DENSE_RATIO * sums.nnz)
        corners = np.concatenate([[np.inf], *(each.landmarks(duration) for each in force.schedules)])
        levels = np.concatenate([[], *(stage.operands.bias for _, stage in buses)])
        return Rectified(
            coupling=coupling,
            bias=force.mix.bias / dynamics.capacitance - direct @ dynamics.offset,
            inputs=tuple((schedule, weights[:, place].toarray().ravel()) for place, schedule in controls),
            corners=np.unique(corners),
            sums=sums.toarray() if dense else sums,
            levels=levels - sums @ dynamics.offset,
            spread=spread.toarray() if dense else spread,
            always_on=np.array([s.operation == "sum" for _, s in buses for _ in range(len(s))], dtype=bool),
            width=dynamics.width,
        )


class Stepper:
    """One run's steps. It remembers their length, which rectifiers conduct, and the last matrix that it factorised."""

    def __init__(self, network: Rectified) -> None:
        self.network, self.step, self.on = network, np.inf, network.always_on
        self._keys: list[Any] = [None, None]

    def traverse(self, times: Array, path: Array, u: Array, restarts: Sequence[int] = ()) -> Iterator[float]:
        """Carry `u` through `times`, writing it to `path[1:]`. Yields the time of each step.

        At each index in `restarts`, the next step sets out from what `path` held there on entry.
        """
        states = {k: path[k].copy() for k in restarts}
        for first, last in pairwise(sorted({0, *restarts, len(times) - 1})):
            yield from self._steps(times[first : last + 1], path[first : last + 1], u)
            u[:] = states.get(last, u)

    def _steps(self, times: Array, path: Array, u: Array) -> Iterator[float]:
        # Counted from the first time, so that the shortest steps don't vanish in the rounding of a late one.
        marks, corners, done, k = times - times[0], self.network.corners - times[0], 0.0, 1
        while k < len(times):
            yield (t := times[0] + done)
            stop = min(marks[-1], corners[np.searchsorted(corners, done, "right")])
            end = min(done + self.step, stop)
            if not (h := end - done) or np.abs(u).max() > 1e150:
                raise SimulatorError(
                    f"the reference integrator could not get past t = {t:g}: the network diverges"
                )
            middle = self._backward(u, t + h / 2, h / 2)
            halves = None if middle is None else self._backward(middle, t + h, h / 2)
            whole = None if halves is None else self._backward(u, t + h, h)
            if whole is None or halves is None or middle is None:
                self.step = h / 4
                continue
            miss = np.abs(halves - whole)
            # Samples are read off a straight line, so a step that passes one must be straight.
            if marks[k] < end:
                miss = np.maximum(miss, np.abs(middle - (u + halves) / 2))
            error = float((miss / (self.network.width + np.abs(halves))).max()) / TOLERANCE
            proposal = h * min(max(_SAFETY / (error + 1e-10) ** 0.5, _LEAST_RATIO), _MOST_RATIO)
            # A step that was cut short says little about the next one.
            self.step = max(self.step, proposal) if error <= 1 and end == stop else proposal
            if error <= 1:
                after, last = 2 * halves - whole, int(np.searchsorted(marks, end, "right"))
                path[k:last] = u + np.outer((marks[k:last] - done) / h, after - u)
                u[:], done, k = after, end, last

    def _backward(self, start: Array, t: float, h: float) -> Array | None:
        """The u with u = `start` + h du/dt at time `t`, or None if the rectifiers' states can't be found."""
        network, on = self.network, self.on
        drive = network.coupling @ start + network.bias
        for schedule, column in network.inputs:
            drive = drive + schedule(t) * column
        levels = network.sums @ start + network.levels
        for _ in range(_NEWTON_STEPS):
            factors, pivots = self._factors(on, h)
            move = dgetrs(factors, pivots, drive + (levels * on) @ network.spread)[0]
            if not np.isfinite(move).all():
                break
            sums = levels + network.sums @ move
            # A rectifier that rests on its corner may stay as it is.
            wrong = (np.where(on, sums, -sums) > 1e-14 * (1 + np.abs(network.levels))) & ~network.always_on
            if not wrong.any():
                self.on = on
                return start + move
            on = on ^ wrong
        return None

    def _factors(self, on: NDArray[np.bool_], h: float) -> Any:
        network, key = self.network, on.tobytes()
        if key != self._keys[0]:
            self._jacobian = network.coupling + network.spread[on].T @ network.sums[on]
        if [key, h] != self._keys:
            matrix = -self._jacobian
            matrix.flat[:: len(matrix) + 1] += 1 / h
            self._keys, self._factorised = [key, h], dgetrf(matrix)[:2]
        return self._factorised
