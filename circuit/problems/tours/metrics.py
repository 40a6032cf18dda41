"""Distances between coordinates: TSPLIB's weight types, and the great circle."""

from collections.abc import Callable

import numpy as np

from hoptank.circuit.errors import InputError
from hoptank.circuit.values import Array

_EARTH_KM = 6371.0088

#: How many coordinates a city may have, and what turns them into the matrix of distances.
type Metric = tuple[tuple[int, ...], Callable[[Array], Array]]


def _gaps(points: Array) -> Array:
    """Shape (axes, cities, cities)."""
    return points.T[:, :, None] - points.T[:, None, :]


def _apart(points: Array, order: float = 2) -> Array:
    return np.linalg.norm(_gaps(points), order, axis=0)


def _great_circle(degrees: Array) -> Array:
    """Kilometres between places given as (latitude, longitude)."""
    if (latitude := np.abs(degrees[:, 0]).max()) > 90:
        raise InputError(f"a latitude of {latitude:g} is beyond the pole; are the two columns swapped?")
    return _EARTH_KM * _arcs(np.radians(degrees))


def _arcs(radians: Array) -> Array:
    latitude, longitude = radians.T
    radius = np.cos(latitude)
    points = np.column_stack([radius * np.cos(longitude), radius * np.sin(longitude), np.sin(latitude)])
    return 2 * np.arcsin(np.minimum(_apart(points) / 2, 1))


def _nearest(distances: Array) -> Array:
    """Halves round up, where numpy would round them to even."""
    return np.floor(distances + 0.5)


def _norm(order: float) -> Callable[[Array], Array]:
    return lambda points: _nearest(_apart(points, order))


def _geographic(points: Array) -> Array:
    """Coordinates are degrees.minutes. The published optima rest on this pi and this radius."""
    degrees = np.trunc(points)
    return np.floor(6378.388 * _arcs(3.141592 * (degrees + 5 * (points - degrees) / 3) / 180) + 1)


def _crystallographic(*speeds: float) -> Callable[[Array], Array]:
    """The time that the slowest of a diffractometer's three motors takes. The first can go either way round."""

    def distances(points: Array) -> Array:
        turns = np.abs(_gaps(points))
        turns[0] = np.minimum(turns[0], np.abs(turns[0] - 360))
        return _nearest(100 * (turns / np.reshape(speeds, (3, 1, 1))).max(axis=0))

    return distances


TSPLIB_METRICS: dict[str, Metric] = {
    "euc_2d": ((2,), _norm(2)),
    "euc_3d": ((3,), _norm(2)),
    "man_2d": ((2,), _norm(1)),
    "man_3d": ((3,), _norm(1)),
    "max_2d": ((2,), _norm(np.inf)),
    "max_3d": ((3,), _norm(np.inf)),
    "ceil_2d": ((2,), lambda points: np.ceil(_apart(points))),
    "att": ((2,), lambda points: np.ceil(np.sqrt((_gaps(points) ** 2).sum(axis=0) / 10))),
    "geo": ((2,), _geographic),
    "xray1": ((3,), _crystallographic(1.0, 1.0, 1.0)),
    "xray2": ((3,), _crystallographic(1.25, 1.5, 1.15)),
}
METRICS: dict[str, Metric] = {
    "straight": ((1, 2, 3), _apart),
    "globe": ((2,), _great_circle),
    **TSPLIB_METRICS,
}
