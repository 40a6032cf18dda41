"""Running a tape's rows, for several runs side by side."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hoptank.sim.compiling import helper, inlined
from hoptank.sim.reference import tape as ops
from hoptank.sim.reference.kernels.lanes import (
    by_width,
    get,
    get_slice,
    least,
    like,
    put,
    put_band,
    put_slice,
    slices,
)
from hoptank.sim.reference.tape import Tape
from hoptank.sim.reference.tiles import Tiles

# Unsigned indices spare each access the test for a negative one.
_ONE = np.uint64(1)


@inlined
def schedule_at(tape: Tape, schedule: int, t: float) -> float:
    knots, levels = tape.knots, tape.levels
    low, high = tape.first_knot[schedule], tape.first_knot[schedule + 1] - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if knots[middle] <= t else (low, middle)
    share = min(max((t - knots[low]) / (knots[high] - knots[low]), 0.0), 1.0)
    return (1 - share) * levels[low] + share * levels[high]


@inlined
def evaluate(tape: Tape, t: float, rows: NDArray[Any]) -> None:
    """Fill in `rows` from the outputs at its top, and from any inputs."""
    source, weight, first = tape.source, tape.weight, len(tape.width)
    for k in tape.untiled:
        operation, entry, stop = tape.operation[k], np.uint64(tape.start[k]), np.uint64(tape.start[k + _ONE])
        if operation == ops.PRODUCT:
            put(rows, first + k, get(rows, source[entry]) * get(rows, source[entry + _ONE]))
        elif operation == ops.CONTROL:
            put(rows, first + k, schedule_at(tape, int(tape.bias[k]), t))
        elif operation != ops.INPUT:
            total = _sum(like(rows, tape.bias[k]), weight, source, entry, stop, rows)
            put(rows, first + k, least(total, 0.0) if operation == ops.RECTIFY else total)
            if operation > ops.RECTIFY:
                runs = rows[first + k].run
                for run in range(len(runs)):
                    runs[run] = _apply(operation, float(runs[run]))
    by_width(rows, _tiles_for_one, _tiles_for_several)(tape.tiles, rows[len(rows) - first :], rows)


@inlined
def _sum(
    even: Any, weight: NDArray[Any], source: NDArray[np.uint32], entry: Any, stop: Any, rows: NDArray[Any]
) -> Any:
    """`even` plus the weighted sources, in two sums so that each multiply-add needn't wait for the one before."""
    odd = like(even, 0.0)
    while entry + _ONE < stop:
        even = even + get(weight, entry) * get(rows, source[entry])
        odd = odd + get(weight, entry + _ONE) * get(rows, source[entry + _ONE])
        entry += _ONE + _ONE
    if entry < stop:
        even = even + get(weight, entry) * get(rows, source[entry])
    return even + odd


@inlined
def _tiles_for_one(tiles: Tiles, force: NDArray[Any], rows: NDArray[Any]) -> None:
    """Each tile is a band, with a lane for each of its rows."""
    for k in range(len(tiles.targets)):
        entry, stop = np.uint64(tiles.start[k]), np.uint64(tiles.start[k + 1])
        total = _sum(get(tiles.bias, k), tiles.weight, tiles.source, entry, stop, rows)
        put_band(force, tiles.targets[k, 0], total)


@inlined
def _tiles_for_several(tiles: Tiles, force: NDArray[Any], rows: NDArray[Any]) -> None:
    count, x = slices(rows), get_slice(rows, 0)
    for k in range(len(tiles.targets)):
        to, bias = tiles.targets[k], tiles.bias[k].run
        for part in range(count):
            a, b, c, d = like(x, bias[0]), like(x, bias[1]), like(x, bias[2]), like(x, bias[3])
            for entry in range(np.uint64(tiles.start[k]), np.uint64(tiles.start[k + 1])):
                x, weight = get_slice(rows, count * tiles.source[entry] + part), tiles.weight[entry].run
                a, b, c, d = a + weight[0] * x, b + weight[1] * x, c + weight[2] * x, d + weight[3] * x
            put_slice(force, count * to[0] + part, a)
            put_slice(force, count * to[1] + part, b)
            put_slice(force, count * to[2] + part, c)
            put_slice(force, count * to[3] + part, d)


@helper
def _apply(operation: int, value: float) -> float:
    if operation == ops.RECIPROCAL:
        return 1 / value
    if operation == ops.SQRT:
        return np.sqrt(value)
    if operation == ops.EXP:
        return np.exp(value)
    if operation == ops.LOG:
        return np.log(value)
    if operation == ops.SIN:
        return np.sin(value)
    if operation == ops.COS:
        return np.cos(value)
    if operation == ops.TAN:
        return np.tan(value)
    if operation == ops.ARCTAN:
        return np.arctan(value)
    if operation == ops.SINH:
        return np.sinh(value)
    if operation == ops.COSH:
        return np.cosh(value)
    return np.tanh(value)
