"""The state of many noisy runs side by side, in a form that cannot overflow.

Each neuron is a point (r, s) on a unit circle, with s = tanh(v) and r = sech(v). Near a rail, s rounds
to 1 and r keeps the precision.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hoptank.circuit.values import Array
from hoptank.sim.kernels import lanes
from hoptank.sim.kernels.compiling import inlined
from hoptank.sim.kernels.lanes import get, put
from hoptank.sim.kernels.rows import evaluate
from hoptank.sim.program import Program

#: How many runs a block carries side by side, unless it has only one.
WIDTH = 32


class Points(NamedTuple):
    """A row of s and a row of r for each neuron."""

    s: NDArray[Any]
    r: NDArray[Any]


class Block(NamedTuple):
    """The state and work space of up to `WIDTH` runs.

    Attributes:
        trial: a state part of the way through a step.
        rows: the program's rows, which end with the force on each neuron.
    """

    state: Points
    trial: Points
    rows: NDArray[Any]

    @staticmethod
    def at(program: Program, u: Array, width: int) -> "Block":
        """Runs that start from `u`, shape (runs, neurons). Spare lanes repeat them."""
        size, precision = len(program.width), program.weight.dtype
        s, r, trial_s, trial_r = (lanes.zeros(size, width, precision) for _ in range(4))
        v = np.resize((u - program.offset) / program.width, (width, size)).T.clip(-40, 40)
        s["run"], r["run"] = np.tanh(v), 1 / np.cosh(v)
        return Block(Points(s, r), Points(trial_s, trial_r), lanes.zeros(program.rows, width, precision))


@inlined
def find_forces(program: Program, t: float, points: Points, rows: NDArray[Any]) -> None:
    """Run the program on the outputs of `points`."""
    for i in range(len(points.s)):
        put(rows, i, program.centre + program.half_range * get(points.s, i))
        if program.first_input:
            put(rows, program.first_input + i, _input(program, i, points))
    evaluate(program, t, rows)


@inlined
def record(program: Program, points: Points, rows: NDArray[Any], path: Array, k: int) -> None:
    """Write u to `path[:, k]`, by way of the first of `rows`."""
    for i in range(len(points.s)):
        put(rows, 0, _input(program, i, points))
        for run in range(len(path)):
            path[run, k, i] = rows[0].run[run]


@inlined
def _input(program: Program, i: int, points: Points) -> Any:
    s, r = get(points.s, i), get(points.r, i)
    v = lanes.copysign(lanes.log((1.0 + lanes.magnitude(s)) / lanes.most(r, 1e-30)), s)
    return program.offset[i] + program.width[i] * v
