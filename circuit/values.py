"""Users' numbers, arrays and words, checked once on the way in."""

import difflib
import math
import reprlib
from collections.abc import Callable, Collection, Mapping
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hoptank.circuit.errors import InputError

type Array = NDArray[np.float64]
type Indices = NDArray[np.int64]
type Matrix = sparse.csr_array

MAX_NEURONS = 100_000
MAX_COUPLINGS = 20_000_000
# Products of a few such values still fit a double, and ngspice treats 1e32 as infinity.
MAX_MAGNITUDE = 1e30
# Anything smaller counts as 0, since the resistor that stood for it could overflow a double.
_NEGLIGIBLE = 1e-200


def set_fields(instance: object, **fields: object) -> None:
    """Store checked values on a frozen dataclass."""
    for name, value in fields.items():
        object.__setattr__(instance, name, value)


def check_fields(instance: object, check: Callable[[str, Any], object], *names: str) -> None:
    """Replace each named field of a frozen dataclass with what `check` makes of its name and its value."""
    set_fields(instance, **{name: check(name, getattr(instance, name)) for name in names})


def number(name: str, value: object, *, least: float = -math.inf) -> float:
    """A finite real number, no smaller than `least`."""
    if isinstance(value, bool) or not isinstance(value, int | float | np.integer | np.floating):
        raise InputError(f"{name} is {reprlib.repr(value)}; expected a number")
    if not -MAX_MAGNITUDE <= value <= MAX_MAGNITUDE:
        raise InputError(f"{name} is {value}; expected a finite number within +-{MAX_MAGNITUDE:g}")
    if value < least:
        raise InputError(f"{name} is {value}; expected {least:g} or more")
    return 0.0 if 0 < abs(float(value)) < _NEGLIGIBLE else float(value)


def positive(name: str, value: object) -> float:
    """A finite number above zero."""
    checked = number(name, value)
    if checked < 1 / MAX_MAGNITUDE:
        raise InputError(f"{name} is {value}; expected a positive number, {1 / MAX_MAGNITUDE:g} or more")
    return checked


def share(name: str, value: object, most: float = 1.0) -> float:
    """A number from 0 to `most`."""
    if not 0 <= (checked := number(name, value)) <= most:
        raise InputError(f"{name} is {value}; expected a share from 0 to {most:g}, where 0.05 is 5%")
    return checked


def optional_positive(name: str, value: object) -> float | None:
    """A positive number, or None to leave the choice to hoptank."""
    return None if value is None else positive(name, value)


def whole(name: str, value: object, least: int, most: int) -> int:
    """An integer from `least` to `most`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"{name} is {reprlib.repr(value)}; expected a whole number from {least} to {most:,}")
    return int(value)


def choice(name: str, value: object, choices: Collection[str]) -> str:
    """One of `choices`, typed in any letter case."""
    if isinstance(value, str) and value.strip().lower() in choices:
        return value.strip().lower()
    raise InputError(f"{name} is {reprlib.repr(value)}; {alternatives(str(value), choices)}")


def alternatives(word: str, choices: Collection[str]) -> str:
    """The end of a message about a wrong word: the valid ones, and the nearest."""
    nearest = difflib.get_close_matches(word.lower(), list(choices), n=1)
    return f"expected one of {', '.join(choices)}" + (f". Did you mean {nearest[0]}?" if nearest else "")


def vector(name: str, value: Any, size: int | None = None) -> Array:
    """A read-only list of finite numbers. Where `size` is known, one number stands for them all."""
    values = _dense(name, value)
    if values.ndim == 0 and size is not None:
        values = np.full(size, values)
    if values.ndim != 1 or size not in (None, len(values)):
        wanted = "a list of numbers" if size is None else f"a list of {size} numbers"
        raise InputError(f"{name} has shape {values.shape}; expected {wanted}")
    values.flags.writeable = False
    return values


def matrix(name: str, value: Any) -> Matrix:
    """A finite matrix, dense or scipy sparse, copied to canonical sparse rows."""
    values = value if sparse.issparse(value) else _dense(name, value)
    if values.ndim != 2:
        raise InputError(f"{name} has shape {values.shape}; expected a matrix, as a list of rows")
    if values.dtype.kind not in "biuf":
        raise InputError(f"{name} holds {values.dtype} values; expected real numbers")
    if max(values.shape) > MAX_NEURONS:
        raise InputError(f"{name} has shape {values.shape}; the limit is {MAX_NEURONS:,} a side")
    rows = sparse.csr_array(values, dtype=np.float64, copy=True)
    rows.sum_duplicates()
    rows.data[np.abs(rows.data) < _NEGLIGIBLE] = 0
    rows.eliminate_zeros()
    if rows.nnz > MAX_COUPLINGS:
        raise InputError(f"{name} has {rows.nnz:,} entries; the limit is {MAX_COUPLINGS:,}")
    for k in np.flatnonzero(~(np.abs(rows.data) <= MAX_MAGNITUDE))[:1]:
        number(f"{name}[{np.searchsorted(rows.indptr, k, 'right') - 1}][{rows.indices[k]}]", rows.data[k])
    return rows


def _dense(name: str, value: Any) -> Array:
    if not isinstance(value, np.ndarray):
        _check_nested(name, value)
    try:
        values = np.asarray(value)
    except ValueError:
        raise InputError(f"{name} mixes numbers and lists; expected rows of equal length") from None
    if values.dtype.kind not in "biuf" and isinstance(value, np.ndarray):
        raise InputError(f"{name} holds {values.dtype} values; expected real numbers")
    values = np.array(values, dtype=np.float64)
    for index in np.argwhere(~(np.abs(values) <= MAX_MAGNITUDE))[:1]:
        number(name + "".join(f"[{i}]" for i in index), values[tuple(index)])
    values[np.abs(values) < _NEGLIGIBLE] *= 0
    return values


def _check_nested(name: str, value: Any) -> None:
    """Name the entry of a nested list that is no number, or the row that is too long or short."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if not isinstance(value, list | tuple | range):
        number(name, value)
        return
    for i, item in enumerate(value):
        if type(item) is not float:
            _check_nested(f"{name}[{i}]", item)
        if isinstance(item, list) and isinstance(value[0], list) and len(item) != len(value[0]):
            raise InputError(f"{name}[{i}] has {len(item)} entries; expected {len(value[0])}, like row 0")


def is_number(field: str) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True


def as_matrix(entries: Mapping[tuple[int, int], float], shape: tuple[int, int]) -> Matrix:
    places = tuple([place[axis] for place in entries] for axis in (0, 1))
    return sparse.coo_array((list(entries.values()), places), shape=shape, dtype=float).tocsr()
