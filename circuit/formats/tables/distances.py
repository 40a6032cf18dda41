"""Tables of distances as people keep them: whole, or with each pair given once."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from hoptank.circuit.errors import DesignNote, InputError
from hoptank.circuit.problems.problem import square
from hoptank.circuit.problems.tours.tsp import MISSING_ROAD, Tour, city_count
from hoptank.circuit.values import Array


def tour_from(matrix: Any, labels: Any = None, *, gaps: bool = False) -> Tour:
    """A distance that is given one way holds both ways, as long as no pair differs by direction.

    With `gaps`, NaN stands for a distance that is not given. So does a whole triangle of zeros.
    """
    size = city_count(matrix.shape[0])
    table = np.array(matrix) if gaps else square("distances", matrix).toarray()
    names, below = labels or range(1, size + 1), np.tri(size, k=-1, dtype=bool)
    for one, other in ((below, below.T), (below.T, below)):
        if not np.nan_to_num(table[one]).any() and np.nan_to_num(table[other]).any():
            table[one] = np.nan
    zeros, missing = table == 0, np.isnan(table)
    one_each = (zeros.sum(axis=0) == 1).all() and (zeros.sum(axis=1) == 1).all()
    if one_each and not zeros.diagonal().all() and not missing.any():
        raise InputError(
            "each row has one 0, but not on the diagonal; put the rows and the columns in one order"
        )
    if labels is None and missing[below | below.T].any() and np.nan_to_num(table.diagonal()).any():
        raise InputError(
            "this triangle's diagonal is not 0, so it may have been left out; include it, as zeros"
        )
    np.fill_diagonal(table, 0)
    if not (table < table.T).any():
        table = np.where(np.isnan(table), table.T, table)
    for i, j in np.argwhere(np.isnan(table))[:1]:
        why = MISSING_ROAD if missing[j, i] else "other pairs differ by direction, so each needs both"
        raise InputError(f"there is no distance from {names[i]!r:.40} to {names[j]!r:.40}; {why}")
    refuse_negative(table, names)
    for i, j in np.argwhere((table == 0) & (below | below.T))[:1]:
        note = f"the distance from {names[i]!r:.40} to {names[j]!r:.40} is 0, so that edge is free"
        warnings.warn(f"{note}; {MISSING_ROAD}", DesignNote, stacklevel=2)
    return Tour(table, labels)


def refuse_negative(table: Array, names: Sequence[Any]) -> None:
    """Files mark a missing road by -1, and a tour would seek those out."""
    for i, j in np.argwhere((table < 0) & ~np.eye(len(table), dtype=bool))[:1]:
        raise InputError(
            f"the distance from {names[i]!r:.40} to {names[j]!r:.40} is negative, {table[i, j]:g};"
            f" {MISSING_ROAD}, or add one amount to every distance"
        )
