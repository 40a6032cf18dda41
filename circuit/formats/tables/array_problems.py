"""What problem a table of numbers stands for."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from hoptank.circuit import values
from hoptank.circuit.errors import InputError
from hoptank.circuit.formats.tables.distances import tour_from
from hoptank.circuit.model.energy import Quadratic
from hoptank.circuit.problems.problem import Problem
from hoptank.circuit.problems.registry import BY_FORMAT, BY_KEY, selecting_key

type Stated = Problem | Quadratic

#: What a lone matrix is made into, by format.
MEANINGS: dict[str, Callable[..., Stated]] = {**BY_FORMAT, "coupling": Quadratic}
# The letters that papers use.
_LETTERS = {"t": "coupling", "i": "bias", "j": "interactions", "h": "fields", "c": "linear", "q": "matrix"}


def from_arrays(arrays: Mapping[str, Any], format: str | None) -> Stated:
    """The problem that arrays state by their names, or that `format` makes of a lone one."""
    named = {_LETTERS.get(name, name): array if array.ndim else array[()] for name, array in arrays.items()}
    if "linear" in named and "matrix" in named:
        named["quadratic"] = named.pop("matrix")
    makers: dict[str, Callable[..., Stated]] = {"coupling": Quadratic, **BY_KEY}
    key = "coupling" if "coupling" in named else selecting_key(named)
    if len(named) == 1 and (format or key in (None, "distances") or "matrix" in arrays):
        format = format or ("tour" if key == "distances" else None)
        return from_matrix(next(iter(named.values())), format)
    if key is None:
        raise InputError(
            f"its arrays are called {', '.join(arrays):.80}; expected one of {', '.join(makers)}"
        )
    make = MEANINGS.get(format or "", makers[key])
    try:
        inspect.signature(make).bind(**named)
    except TypeError as error:
        raise InputError(f"its arrays, {', '.join(arrays):.80}, don't state one problem: {error}") from None
    return make(**named)


def from_matrix(matrix: Any, format: str | None, labels: Any = None) -> Stated:
    """What `format` makes of a matrix. Without a format, a tall one of two or three columns lists cities."""
    if matrix.ndim != 2:
        raise InputError(f"it has shape {matrix.shape}; expected a matrix")
    rows, columns = matrix.shape
    if format in (None, "tour") and columns in (2, 3) and rows > columns:
        named = any(isinstance(label, str) for label in labels or ())
        _refuse_other_readings(values.matrix("points", matrix).toarray(), format, named)
        format = "points"
    if format not in MEANINGS:
        raise InputError(
            f"a {rows} by {columns} matrix could stand for several problems;"
            f" give --format, one of {', '.join(MEANINGS)}"
        )
    if format == "tour":
        return tour_from(matrix, labels)
    make = MEANINGS[format]
    return make(matrix, labels=labels) if "labels" in inspect.signature(make).parameters else make(matrix)


def _refuse_other_readings(points: values.Array, format: str | None, named: bool) -> None:
    """Whole numbers may be the ends of edges, and one of three columns may be a number or a demand."""
    whole = (points == np.round(points)).all(axis=0)
    if whole[:2].all() and not format and not named:
        raise InputError(
            "bare whole numbers could be edges or cities; give --format maxcut, colouring or points,"
            " or head the columns source,target or x,y"
        )
    if len(whole) == 3 and whole.any():
        raise InputError(
            f"column {whole.argmax() + 1} of the 3 has only whole numbers, so it may be no coordinate; give"
            " --format points if all three are, or name the columns, as in --columns x=2,y=3"
        )
