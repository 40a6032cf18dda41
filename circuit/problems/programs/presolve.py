"""Tighter bounds that leave a program's optimum where it is, so that a generous bound costs a network nothing."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hoptank.circuit.problems.programs.limits import ROUNDING, Limits
from hoptank.circuit.problems.programs.standard_form import StandardForm
from hoptank.circuit.values import Array, Indices

_PASSES = 8


def narrowed(form: StandardForm) -> StandardForm:
    """The program without the values that one row rules out, or that a wide variable never gains by."""
    narrow = form
    for _ in range(_PASSES):
        before = narrow
        for rule in (allowed, _useful_upwards, _useful_downwards):
            low, high = rule(narrow)
            if (low > high).any():
                return form
            narrow = replace(narrow, low=low, high=high)
        if np.array_equal([before.low, before.high], [narrow.low, narrow.high]):
            break
    return replace(narrow, limits=_without_big_m(narrow))


def allowed(form: StandardForm) -> tuple[Array, Array]:
    """The bounds outside which a row is broken, whatever the other variables do."""
    column, rising, edge = _edges(form.limits, form.high, form.low, spare=-1)
    low, high = form.low.copy(), form.high.copy()
    np.maximum.at(low, column[rising], edge[rising])
    np.minimum.at(high, column[~rising], edge[~rising])
    # A spin has no values between its two.
    kinds = [form.real, form.stride > 1]
    low = np.select(kinds, [low, form.low], np.ceil(low - 1e-9))
    return low, np.select(kinds, [high, form.high], np.floor(high + 1e-9))


def _useful_upwards(form: StandardForm) -> tuple[Array, Array]:
    """The bounds with each top at the value past which no row needs more, and the objective can only rise."""
    column, rising, edge = _edges(form.limits, form.low, form.high, spare=1)
    enough = form.low.copy()
    np.maximum.at(enough, column[rising], edge[rising])
    bend = form.hessian.diagonal()
    others = sparse.csr_array(form.hessian - sparse.diags_array(bend))
    others.eliminate_zeros()
    least_slope = form.linear + others.maximum(0) @ form.low + others.minimum(0) @ form.high
    flat = np.where((bend == 0) & (least_slope >= 0), -np.inf, np.inf)
    enough = np.maximum(enough, np.divide(-least_slope, bend, out=flat, where=bend > 0))
    enough = np.where(form.real, enough, np.ceil(enough))
    return form.low, np.where(form.wide & np.isfinite(enough), np.minimum(form.high, enough), form.high)


def _useful_downwards(form: StandardForm) -> tuple[Array, Array]:
    limits = replace(form.limits, matrix=-form.limits.matrix)
    mirrored = replace(form, linear=-form.linear, limits=limits, low=-form.high, high=-form.low)
    return -_useful_upwards(mirrored)[1], form.high


def _edges(
    limits: Limits, added: Array, taken: Array, spare: int
) -> tuple[Indices, NDArray[np.bool_], Array]:
    """For each entry: its variable, whether it is positive, and the value at which that just meets the row.

    The row's other variables are at `added` where their entry is positive, and at `taken` where it is negative.
    Rounding errs towards more than the row needs if `spare` is 1, and towards less if it is -1.
    """
    rows, floors = limits.as_floors()
    entries = rows.tocoo()
    (row, column), weight = entries.coords, entries.data
    terms = weight * np.where(weight > 0, added[column], taken[column])
    endless = np.isinf(terms)
    terms[endless] = 0
    others = np.bincount(row, terms, len(floors))[row] - terms
    others -= spare * ROUNDING * np.bincount(row, np.abs(terms), len(floors))[row]
    others[np.bincount(row, endless, len(floors))[row] > endless] = -spare * np.inf
    return column, weight > 0, (floors[row] - others) / weight


def _without_big_m(form: StandardForm) -> Limits:
    """The constraints, with a binary's weight cut to what switches its row off, as M's is in `x <= M*on`."""
    limits, sign = form.limits, np.where(np.isinf(form.limits.low), -1.0, 1.0)
    entries = limits.matrix.tocoo()
    row, column = entries.coords
    weight, floors = sign[row] * entries.data, sign * limits.targets
    least = np.bincount(row, weight * np.where(weight > 0, form.low[column], form.high[column]), len(limits))
    shortfall = (floors - least)[row]
    binary = ~form.real & (form.low == 0) & (form.high == 1)
    rows = (limits.low < limits.high) & (abs(limits.matrix) @ form.wide > 0)
    big = rows[row] & binary[column] & (shortfall > 0) & (np.abs(weight) > shortfall)
    cut = np.where(big, np.sign(weight) * shortfall, weight)
    floors = floors + np.bincount(row, np.where(weight < 0, cut - weight, 0), len(limits))
    low, high = (np.where(np.isfinite(end), sign * floors, end) for end in (limits.low, limits.high))
    return Limits(sparse.csr_array((sign[row] * cut, (row, column)), shape=entries.shape), low, high)
