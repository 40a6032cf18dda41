"""Interval arithmetic on many boxes at once, and the branch and bound that it allows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

_INCREASING = ("exp", "log", "sqrt", "tanh", "sinh", "arctan")
# The budget is in operands times boxes. numpy's overhead on each round of halving is worth `_ROUND_COST` boxes.
_BUDGET = 10_000_000
_ROUND_COST = 500
_MAX_HALVINGS = 52


@dataclass(frozen=True, eq=False)
class Interval(NDArrayOperatorsMixin):
    """Bounds on a quantity, one pair a box. Pass these to a numpy formula to bound that formula."""

    low: Any
    high: Any

    @staticmethod
    def of(value: Any) -> Interval:
        return value if isinstance(value, Interval) else Interval(value, value)

    @property
    def magnitude(self) -> Any:
        return np.maximum(-self.low, self.high)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any) -> Any:
        with np.errstate(all="ignore"):
            low, high = _bounds(ufunc, *map(Interval.of, operands))
        # Where a bound is undefined, nothing is known.
        return Interval(np.where(np.isnan(low), -np.inf, low), np.where(np.isnan(high), np.inf, high))


def _bounds(ufunc: np.ufunc, a: Interval, b: Any = None) -> tuple[Any, Any]:
    name = ufunc.__name__
    if name in _INCREASING:
        return ufunc(a.low), ufunc(a.high)
    if name == "add":
        return a.low + b.low, a.high + b.high
    if name == "cosh" or (name == "multiply" and a is b):
        even = np.cosh if name == "cosh" else np.square
        return even(np.clip(0, a.low, a.high)), even(a.magnitude)
    if name == "multiply":
        corners = [p * q for p in (a.low, a.high) for q in (b.low, b.high)]
        return np.min(corners, axis=0), np.max(corners, axis=0)
    if name == "divide":
        pole = (b.low <= 0) & (b.high >= 0)
        return _bounds(
            np.multiply, a, Interval(np.where(pole, -np.inf, 1 / b.high), np.where(pole, np.inf, 1 / b.low))
        )
    if name == "tan":
        pole = _holds(a, np.pi / 2, np.pi)
        return np.where(pole, -np.inf, np.tan(a.low)), np.where(pole, np.inf, np.tan(a.high))
    crest = {"sin": np.pi / 2, "cos": 0.0}[name]
    ends = ufunc(a.low), ufunc(a.high)
    trough, peak = _holds(a, crest + np.pi, 2 * np.pi), _holds(a, crest, 2 * np.pi)
    return np.where(trough, -1, np.minimum(*ends)), np.where(peak, 1, np.maximum(*ends))


def _holds(a: Interval, point: float, period: float) -> Any:
    """Whether `point` plus some multiple of `period` lies in the interval."""
    return np.floor((a.high - point) / period) >= np.ceil((a.low - point) / period)


def least(
    bound: Callable[[Sequence[Interval]], Any],
    size: int,
    rails: tuple[float, float],
    enough: Callable[[float], float],
    operands: float,
) -> tuple[float, float]:
    """A function's least value over a box: a proven lower bound, and the least value actually met.

    `bound` gives a lower bound on each of many boxes, which is the value itself on a box of no width. A
    box is halved until that reaches `enough(met)`, or until a function of so many `operands` has spent
    the budget.
    """
    low, high = np.full((size, 1), rails[0]), np.full((size, 1), rails[1])
    met, closed, spent = np.inf, np.inf, 0.0
    for split in count():
        points = np.hstack([(low + high) / 2, low, high])
        met = min(met, float(np.min(bound([Interval(row, row) for row in points]))))
        floors = bound([Interval(*pair) for pair in zip(low, high, strict=True)])
        open_ = floors < enough(met)
        spent += operands * (_ROUND_COST + 2 * open_.sum())
        if not open_.any() or spent > _BUDGET or split > _MAX_HALVINGS * size:
            break
        closed = min(closed, np.min(floors[~open_], initial=np.inf))
        low, high = np.tile(low[:, open_], 2), np.tile(high[:, open_], 2)
        axis, half = split % size, low.shape[1] // 2
        high[axis, :half] = low[axis, half:] = (low[axis, :half] + high[axis, :half]) / 2
    return float(min(closed, np.min(floors), met)), met
