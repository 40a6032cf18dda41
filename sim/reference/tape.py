"""A network's equation as flat arrays, for the compiled kernels to run.

A tape computes one *row* after another. The first rows are the outputs x, which the kernel fills
in; the last are the force on each neuron, less its leaks; each of the others applies an operation to
earlier rows. One compiled kernel thus serves every energy, and a new expression needs no compiling.
"""

from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike, NDArray
from scipy import sparse

from hoptank.circuit.model.dynamics import Dynamics
from hoptank.circuit.model.mix import Mix
from hoptank.circuit.model.schedule import Schedule
from hoptank.circuit.values import Array
from hoptank.sim.reference.kernels.lanes import padded
from hoptank.sim.reference.tiles import Tiles, split

# PRODUCT multiplies its two sources, and CONTROL reads the schedule that its bias numbers. An INPUT is a
# neuron's u, which the kernel fills in. The rest act on the weighted sum of their sources.
PRODUCT, CONTROL, INPUT, SUM, RECTIFY = range(5)
RECIPROCAL, SQRT, EXP, LOG, SIN, COS, TAN, ARCTAN, SINH, COSH, TANH = range(5, 16)
_FUNCTIONS = {
    "sqrt": SQRT, "exp": EXP, "log": LOG, "sin": SIN, "cos": COS, "tan": TAN,
    "arctan": ARCTAN, "sinh": SINH, "cosh": COSH, "tanh": TANH,
}  # fmt: skip
_OPERATIONS = {"product": PRODUCT, "control": CONTROL, "sum": SUM, "rectify": RECTIFY, **_FUNCTIONS}
_TABLE_ERROR = 1e-7
_MAX_KNOTS = 4_000_000
# Roughly the multiply-adds that a step spends on each neuron, apart from its force.
_NEURON_WORK = 30
# One row's sources with their weights, and its bias.
type _Row = tuple[list[tuple[int, float]], float]


class Tape(NamedTuple):
    """Rows after the outputs, in compressed sparse form; the schedules; and each neuron's constants."""

    operation: NDArray[np.uint8]
    start: NDArray[np.uint32]
    source: NDArray[np.uint32]
    weight: NDArray[Any]
    bias: NDArray[Any]
    # The forces that are dense enough to be found in tiles, and the places in `operation` of all the other rows.
    tiles: Tiles
    untiled: NDArray[np.uint32]
    # How many runs side by side the tiles are shaped for, and roughly the multiply-adds in one step of one run.
    runs: int
    work: int
    # The row of the first neuron's u, or 0 where nothing leaks and no u is needed.
    first_input: int
    # Schedule k runs through (knots, levels)[first_knot[k]:first_knot[k + 1]]. The temperature is schedule 0.
    first_knot: NDArray[np.int64]
    knots: Array
    levels: Array
    capacitance: Array
    width: Array
    offset: Array
    noise_gain: Array
    drift_gain: Array
    noise_lag: float
    # How fast a unit of force, of noise and of drift moves v, worked out here to spare each step the divisions.
    speed: NDArray[Any]
    noise_speed: NDArray[Any]
    drift_speed: NDArray[Any]
    centre: float
    half_range: float
    linear: bool

    @property
    def rows(self) -> int:
        return len(self.width) + len(self.operation)


def compile_tape(dynamics: Dynamics, stop: float, precision: DTypeLike = np.float64, runs: int = 1) -> Tape:
    """The tape of a network, good up to the model time `stop`, for that many runs side by side."""
    force, neuron = dynamics.force, dynamics.neuron
    blocks, numbers = [], count(1.0)
    for stage in force.stages:
        operands = Mix.constant(np.array([next(numbers)])) if stage.schedule else stage.operands
        blocks.append((np.full(len(stage), _OPERATIONS[stage.operation]), operands))
    recorder = _Recorder(force.signal_count)
    total = force.mix
    for term in force.terms:
        forces = term.formula([_Sum(recorder, {k: 1.0}) for k in range(force.signal_count)])
        total += _as_mix([each.row if isinstance(each, _Sum) else ([], each) for each in forces])
    if recorder.rows:
        blocks.append((np.array(recorder.operations), _as_mix(recorder.rows)))
    columns, first_input = force.signal_count + len(recorder.rows), 0
    if (leaks := dynamics.leaks).count_nonzero():
        first_input, columns, zeros = columns, columns + force.size, np.zeros(force.size)
        blocks.append((np.full(force.size, INPUT), Mix.constant(zeros)))
        total += Mix(-leaks @ sparse.eye_array(force.size, columns, k=first_input, format="csr"), zeros)
    tiles, rest, tiled = split(total, precision, runs)
    blocks.append((np.full(force.size, SUM), Mix(rest, total.bias)))

    # Joined by hand, because a square is a product whose two sources are the same, and scipy would merge them.
    weights = [mix.widened(columns) for _, mix in blocks]
    schedules = (dynamics.temperature, *force.schedules)
    tables = [_tabulate(schedule, stop) for schedule in schedules]
    operation = np.concatenate([operations for operations, _ in blocks]).astype(np.uint8)
    speed = 1 / (dynamics.capacitance * dynamics.width)
    return Tape(
        operation=operation,
        start=np.cumsum(np.concatenate([[0], *(np.diff(rows.indptr) for rows in weights)])).astype(np.uint32),
        source=np.concatenate([rows.indices for rows in weights]).astype(np.uint32),
        weight=np.concatenate([rows.data for rows in weights]).astype(precision),
        bias=np.concatenate([mix.bias for _, mix in blocks]).astype(precision),
        tiles=tiles,
        untiled=np.flatnonzero(~np.pad(tiled, (len(operation) - force.size, 0))).astype(np.uint32),
        runs=runs,
        work=sum(rows.nnz for rows in weights[:-1]) + total.weights.nnz + _NEURON_WORK * force.size,
        first_input=first_input,
        first_knot=np.cumsum([0, *map(len, tables)]),
        knots=np.concatenate(tables),
        levels=np.concatenate([schedule(knots) for schedule, knots in zip(schedules, tables, strict=True)]),
        capacitance=np.array(dynamics.capacitance, dtype=float),
        width=np.array(dynamics.width, dtype=float),
        offset=np.array(dynamics.offset, dtype=float),
        noise_gain=np.array(dynamics.noise_gain, dtype=float),
        drift_gain=np.array(dynamics.drift_gain, dtype=float),
        noise_lag=float(dynamics.noise_lag),
        speed=padded(speed, precision),
        noise_speed=padded(dynamics.noise_gain * speed * np.sqrt(dynamics.width), precision),
        drift_speed=padded(dynamics.drift_gain * speed, precision),
        centre=neuron.centre,
        half_range=neuron.half_range,
        linear=neuron.linear,
    )


def _tabulate(schedule: Schedule, stop: float) -> Array:
    """Knots between which straight lines follow a schedule to `_TABLE_ERROR`."""
    knots = schedule.landmarks(stop)
    low, high = schedule.extremes(stop)
    # A temperature matters in proportion however far it falls, but a waveform passes through 0.
    floor = 0.0 if low > 0 else max(high, -low)
    while len(knots) < _MAX_KNOTS:
        levels, middles = schedule(knots), (knots[1:] + knots[:-1]) / 2
        exact = schedule(middles)
        miss = np.abs(exact - (levels[1:] + levels[:-1]) / 2)
        finer = np.union1d(knots, middles[miss > _TABLE_ERROR * np.maximum(np.abs(exact), floor)])
        if len(finer) == len(knots):
            break
        knots = finer
    return knots


class _Recorder:
    """The rows that a formula needs, recorded as it runs."""

    def __init__(self, first: int) -> None:
        self.first = first
        self.operations: list[int] = []
        self.rows: list[_Row] = []

    def record(self, operation: int, row: _Row) -> _Sum:
        self.operations.append(operation)
        self.rows.append(row)
        return _Sum(self, {self.first + len(self.rows) - 1: 1.0})


@dataclass(frozen=True, eq=False)
class _Sum(NDArrayOperatorsMixin):
    """A weighted sum of rows. Adding and scaling keep it one; anything else records a row."""

    recorder: _Recorder
    weights: dict[int, float]
    bias: float = 0.0

    @property
    def row(self) -> _Row:
        return list(self.weights.items()), self.bias

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any) -> Any:
        name, record = ufunc.__name__, self.recorder.record
        if name in _FUNCTIONS:
            return record(_FUNCTIONS[name], self.row)
        if name == "negative":
            return self * -1.0
        left, right = operands
        if name == "subtract":
            return left + -right
        if name == "divide":
            return left * (record(RECIPROCAL, right.row) if isinstance(right, _Sum) else 1 / right)
        other = right if left is self else left
        if name == "add" and isinstance(other, _Sum):
            weights = self.weights | {k: self.weights.get(k, 0.0) + w for k, w in other.weights.items()}
            return _Sum(self.recorder, weights, self.bias + other.bias)
        if name == "add":
            return _Sum(self.recorder, self.weights, self.bias + other)
        if name == "multiply" and isinstance(other, _Sum):
            (i, first), (j, second) = self._scaled_row(), other._scaled_row()
            return record(PRODUCT, ([(i, 1.0), (j, 1.0)], 0.0)) * (first * second)
        if name == "multiply":
            return _Sum(self.recorder, {k: w * other for k, w in self.weights.items()}, self.bias * other)
        return NotImplemented

    def _scaled_row(self) -> tuple[int, float]:
        single = self if len(self.weights) == 1 and self.bias == 0 else self.recorder.record(SUM, self.row)
        return next(iter(single.weights.items()))


def _as_mix(rows: list[_Row]) -> Mix:
    entries, bias = zip(*rows, strict=True)
    sources = np.array([k for row in entries for k, _ in row], dtype=np.int64)
    weights = np.array([w for row in entries for _, w in row], dtype=float)
    shape = (len(entries), sources.max(initial=0) + 1)
    matrix = sparse.csr_array((weights, sources, np.cumsum([0, *map(len, entries)])), shape=shape)
    return Mix(matrix, np.array(bias, dtype=float))
