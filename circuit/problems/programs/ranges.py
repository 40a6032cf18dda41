"""Amplitude scaling: how much of each variable a network's output should stand for.

It is chosen from the program's coefficients, and from where an earlier network's runs ended.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from hoptank.circuit.problems.programs.limits import Limits, maxima, reciprocals
from hoptank.circuit.problems.programs.presolve import allowed, narrowed
from hoptank.circuit.problems.programs.standard_form import StandardForm
from hoptank.circuit.values import Array, Matrix

# A zoomed variable keeps this many times the room that it needed, on each side of the origin.
_HEADROOM = 5.0
# A run bounds the objective only if it broke no constraint by more than this share.
_NEARLY_MET = 1e-3
# That bound is loosened by this share, or the best run itself would lie on the very end of a range.
_MARGIN = 0.1


def scales(form: StandardForm, reach: Array, widening: float = 1.0) -> Array:
    """How far each variable must move to change a constraint, or the objective, by as much as its largest term.

    Args:
        reach: how far from the origin each variable is expected to end. No scale is smaller.
        widening: a factor on what the constraints allow. The network then travels further, and holds them less well.
    """
    limits, slope = form.limits.about(form.origin), np.abs(form.gradient(form.origin))
    rows, bend = abs(limits.matrix), np.abs(form.hessian.diagonal())
    sizes = _crossings(rows, limits.largest_terms(reach))
    # A row with no terms yet, such as x == y, passes a size on from one variable to the next.
    while True:
        known = np.where(np.isfinite(sizes), sizes, 0.0)
        linked = _crossings(rows, maxima(rows * known, axis=1))
        if not (found := np.isinf(sizes) & np.isfinite(linked)).any():
            break
        sizes[found] = linked[found]
    span = form.high - form.low
    known = np.where((known == 0) & np.isfinite(span), span, known)
    worths = known * (slope + bend * known)
    worth = (reach * (slope + bend * reach)).max() or min(worths[worths > 0], default=1.0)
    by_objective = _over(worth, np.hypot(slope, (bend * worth) ** 0.5))
    sizes = np.min([widening * sizes, np.where(span > 0, span, np.inf), by_objective], axis=0)
    return np.maximum(np.where(np.isfinite(sizes), sizes, 1.0), reach)


def likely_reach(form: StandardForm) -> Array:
    """A rough distance of each variable from the origin at the optimum, from what it would do if it were alone.

    It goes down the objective's slope until something stops it. Or it makes up the whole shortfall of a
    constraint that the origin breaks, if no other variable can do that for less.
    """
    rows, floors = form.limits.about(form.origin).as_floors()
    entries, slope, bend = rows.tocoo(), form.gradient(form.origin), np.abs(form.hessian.diagonal())
    row, column = entries.coords
    up, down, crossing = form.high - form.origin, form.origin - form.low, np.abs(floors[row] / entries.data)
    reach = np.minimum(_over(np.abs(slope), bend), np.where(slope < 0, up, down))
    stops = (entries.data * slope[column] > 0) & (crossing > 0)
    np.minimum.at(reach, column[stops], crossing[stops])
    reach[np.isinf(reach) | (slope == 0)] = 0
    if form.hessian.count_nonzero() > np.count_nonzero(bend) and form.real.all() and form.convex:
        # Coupled variables go further together, along a valley, than any one of them can alone.
        valley = _valley_length(form) * np.where(bend > 0, _over(1.0, np.sqrt(bend)), 0)
        along = np.minimum(valley, np.minimum(up, down))
        np.minimum.at(along, column[crossing > 0], crossing[crossing > 0])
        reach = np.maximum(reach, along)

    room = np.where(entries.data > 0, up[column], down[column])
    price = crossing * (np.abs(slope[column]) + bend[column] * crossing)
    price[(floors[row] <= 0) | (room <= 0)] = np.inf
    lowest = np.full(len(floors), np.inf)
    np.minimum.at(lowest, row, price)
    cheapest = np.isfinite(price) & (price == lowest[row])
    np.maximum.at(reach, column[cheapest], np.minimum(crossing, room)[cheapest])
    return reach


def finest_term(form: StandardForm) -> float:
    """The least that any variable is likely to add to the objective, or 1 if none adds anything."""
    sizes = scales(form, likely_reach(form))
    terms = sizes * (np.abs(form.gradient(form.origin)) + np.abs(form.hessian.diagonal()) * sizes)
    return float(min(terms[terms > 0], default=1.0))


def zoomed(form: StandardForm, ends: Array) -> StandardForm:
    """The program with each wide variable's bounds drawn in around `ends`, which has a row for each run.

    A variable keeps the room to stand in for any other in any of its rows, or to make up that row's shortfall alone.
    """
    reach = form.wide * np.abs(ends - form.origin).max(axis=0)
    rows, floors = form.limits.about(form.origin).as_floors()
    terms = np.maximum(maxima(abs(rows * reach), axis=1), floors)
    room = _HEADROOM * np.maximum(reach, maxima(reciprocals(rows) * terms[:, None], axis=0))
    room = np.where(form.wide & (room > 0), np.where(form.real, room, np.ceil(room)), np.inf)
    low, high = np.maximum(form.low, form.origin - room), np.minimum(form.high, form.origin + room)
    return narrowed(_no_worse(replace(form, low=low, high=high), ends))


def _no_worse(form: StandardForm, ends: Array) -> StandardForm:
    """The program without the values at which a linear objective must be worse than at the best of `ends`."""
    if form.hessian.nnz or not form.wide.any():
        return form
    if not (found := [form.linear @ y for y in ends if form.violation(y).share < _NEARLY_MET]):
        return form
    ceiling = min(found) + _MARGIN * abs(min(found) - form.linear @ form.origin)
    row = Limits(sparse.csr_array(form.linear[None]), np.array([-np.inf]), np.array([ceiling]))
    bounds = allowed(replace(form, limits=row))
    return replace(form, low=bounds[0], high=bounds[1]) if (bounds[0] <= bounds[1]).all() else form


def _valley_length(form: StandardForm) -> float:
    """A typical distance to the bottom of the objective's bowl, in units in which each variable's curvature is 1."""
    hessian, slope = form.bowl(form.gradient(form.origin))
    curvatures, axes = np.linalg.eigh(hessian)
    slopes, bent = axes.T @ slope, curvatures > 1e-9
    return float(np.linalg.norm(slopes[bent] / curvatures[bent]) / np.sqrt(len(slope)))


def _crossings(rows: Matrix, terms: Array) -> Array:
    """For each variable, the least move that makes its term in some row as large as that row's `terms`."""
    return _over(1.0, maxima(rows * np.where(terms > 0, _over(1.0, terms), 0)[:, None], axis=0))


def _over(top: Array | float, bottom: Array) -> Array:
    """`top / bottom`, or infinity where `bottom` is 0."""
    return np.divide(top, bottom, out=np.full(len(bottom), np.inf), where=bottom > 0)
