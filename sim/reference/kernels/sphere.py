"""The state of many noisy runs side by side, in a form that cannot overflow.

Each neuron is a point (r, s) on a unit circle, with s = tanh(v) and r = sech(v). Near a rail, s rounds
to 1 and r keeps the precision.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from hoptank.circuit.values import Array, Indices
from hoptank.sim.compiling import inlined
from hoptank.sim.reference.kernels import lanes
from hoptank.sim.reference.kernels.lanes import get, put, put_band
from hoptank.sim.reference.kernels.rows import evaluate
from hoptank.sim.reference.tape import Tape

#: How many runs a block carries side by side, unless it has only one.
WIDTH = 32


class Points(NamedTuple):
    """A row of s and a row of r for each neuron."""

    s: NDArray[Any]
    r: NDArray[Any]

    @staticmethod
    def at(v: Array, precision: DTypeLike) -> Points:
        return Points(lanes.filled(np.tanh(v), precision), lanes.filled(1 / np.cosh(v), precision))


class Span(NamedTuple):
    """The times to reach, and the `path` to fill with u at them, shape (runs, times, neurons).

    A kernel resumes from `place`, which holds the index of the next time and the steps taken towards it.
    """

    times: Array
    path: Array
    place: Indices


class Block(NamedTuple):
    """The state and work space of up to `WIDTH` runs.

    Attributes:
        state: in the kernel's own coordinates.
        trial: a state part of the way through a step.
        rows: the tape's rows, which end with the force on each neuron.
    """

    state: Any
    trial: Points
    rows: NDArray[Any]

    @staticmethod
    def at(tape: Tape, u: Array, coordinates: Callable[[Array, DTypeLike], Any]) -> Block:
        """Runs that start from `u`, shape (runs, neurons). Spare lanes repeat them."""
        precision = tape.weight.dtype
        v = np.resize((u - tape.offset) / tape.width, (tape.runs, len(tape.width))).T.clip(-40, 40)
        return Block(
            coordinates(v, precision), Points.at(v, precision), lanes.zeros(tape.rows, tape.runs, precision)
        )


@inlined
def put_outputs(tape: Tape, rows: NDArray[Any], i: int, s: Any) -> None:
    """Write the band of outputs that starts at neuron i. The last band's overhang may spoil the forces."""
    put_band(rows, i, tape.centre + tape.half_range * s)


@inlined
def find_forces(tape: Tape, t: float, points: Points, rows: NDArray[Any]) -> None:
    """Run the tape on the outputs that are in `rows`. `points` are read only if the tape needs u."""
    for i in range(len(points.s) if tape.first_input else 0):
        put(rows, tape.first_input + i, _input(tape, i, points))
    evaluate(tape, t, rows)


@inlined
def record(tape: Tape, points: Points, rows: NDArray[Any], path: Array, k: int) -> None:
    """Write u to `path[:, k]`, by way of the first of `rows`."""
    for i in range(len(points.s)):
        put(rows, 0, _input(tape, i, points))
        for run in range(len(path)):
            path[run, k, i] = rows[0].run[run]


@inlined
def _input(tape: Tape, i: int, points: Points) -> Any:
    s, r = get(points.s, i), get(points.r, i)
    v = lanes.copysign(lanes.log((1.0 + lanes.magnitude(s)) / lanes.most(r, 1e-30)), s)
    return tape.offset[i] + tape.width[i] * v
