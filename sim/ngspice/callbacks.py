"""The two calls between ngspice's shared library and the worker that are too frequent for Python."""

from typing import Any

from numba.types import CPointer, double, int32, int64, uint8, void

from hoptank.sim.compiling import callback

_PREFIX_LENGTH, _ZERO = len("ifed"), ord("0")


@callback(CPointer(double), double, CPointer(uint8), int32, CPointer(double), returns=int32)
def source_value(value: Any, time: float, name: Any, library: int, forecast: Any) -> int:
    """ngspice asks for `Ifed<k>` or `Vfed<k>`. `forecast` holds a time, then a parabola about it for each source."""
    k, place = 0, _PREFIX_LENGTH
    while name[place]:
        k, place = 10 * k + name[place] - _ZERO, place + 1
    ahead = time - forecast[0]
    value[0] = forecast[3 * k + 1] + ahead * (forecast[3 * k + 2] + ahead * forecast[3 * k + 3])
    return 0


@callback(CPointer(CPointer(double)), CPointer(int64), int64, CPointer(double), returns=void)
def gather(vectors: Any, pairs: Any, count: int, row: Any) -> None:
    """Copy each pair's vector to its place in `row`. A record of ngspice's is a pointer to a name, then the value."""
    for k in range(count):
        row[pairs[2 * k + 1]] = vectors[pairs[2 * k]][1]
