"""The preferred values of IEC 60063."""

from functools import cache
from typing import Any

import numpy as np

from hoptank.circuit.values import Array

#: The tolerance that each series is sold in.
TOLERANCES = {"e6": 0.2, "e12": 0.1, "e24": 0.05, "e48": 0.02, "e96": 0.01, "e192": 0.005}


def nearest(values: Any, series: str | None) -> Array:
    """Each value's nearest in the series, by ratio. Signs, zeros and infinities stay; so does all with None."""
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
    """One decade, from 1 to 10."""
    import eseries

    steps = np.array(eseries.series(eseries.ESeries[series.upper()]))
    return np.append(steps / steps[0], 10.0)
