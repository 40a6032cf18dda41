"""The preferred values of IEC 60063."""

from functools import cache
from typing import Any

import numpy as np

from hoptank.circuit.values import Array

#: The tolerance that each series is sold in.
TOLERANCES = {"e6": 0.2, "e12": 0.1, "e24": 0.05, "e48": 0.02, "e96": 0.01, "e192": 0.005}
# Where the standard departs from its own formula: it has 2.7 for 2.6, and so on.
_EXCEPTIONS = {26: 27, 29: 30, 32: 33, 35: 36, 38: 39, 42: 43, 46: 47, 83: 82, 919: 920}


def nearest(values: Any, series: str | None) -> Array:
    """Round each value to the nearest in the series, if any, by ratio. Signs, zeros and infinities are kept."""
    rounded = np.array(values, dtype=float)
    if series is None:
        return rounded
    real = np.isfinite(rounded) & (rounded != 0)
    steps, size = _steps(series), np.abs(rounded[real])
    decade = 10.0 ** np.floor(np.log10(size))
    place = np.searchsorted(np.sqrt(steps[1:] * steps[:-1]), size / decade)
    rounded[real] = np.copysign(steps[place] * decade, rounded[real])
    return rounded


def worst_ratio(series: str | None) -> float:
    """The most that rounding to the series can multiply or divide a value by."""
    return 1.0 if series is None else float(np.sqrt(_steps(series)[1:] / _steps(series)[:-1]).max())


def for_capacitors(series: str | None) -> str | None:
    """Capacitors are sold no finer than E24."""
    return series if series in (None, "e6", "e12") else "e24"


@cache
def _steps(series: str) -> Array:
    """One decade, from 1 to 10: equal ratios, rounded to two digits up to E24 and to three beyond it."""
    count = int(series.removeprefix("e"))
    first = 10 if count <= 24 else 100
    steps = [round(first * 10 ** (k / count)) for k in range(count + 1)]
    return np.array([_EXCEPTIONS.get(step, step) for step in steps]) / first
