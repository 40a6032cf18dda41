"""What digital solvers can say of a program. They judge the circuit's answers, and have no part in finding them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.linalg import null_space
lazy import clarabel
lazy import highspy

from hoptank.circuit.problems.programs.limits import ROUNDING, Limits, row_lengths
from hoptank.circuit.problems.programs.ranges import scales
from hoptank.circuit.problems.programs.standard_form import StandardForm
from hoptank.circuit.values import Array, Indices

INFEASIBLE, UNBOUNDED = "infeasible", "unbounded"
# Whether whole variables can meet their constraints may be too hard to decide, and is then left open.
_MIXED_SECONDS = 2.0
#: An optimum of 0 can't be met to a share of itself, so this share of a term that cancels there stands for its size.
ZERO_SHARE = 1e-2
_BALANCING_PASSES = 20
_HIGHS = {"output_flag": False, "small_matrix_value": 1e-12, "mip_feasibility_tolerance": 1e-8}


@dataclass(frozen=True, eq=False)
class Judge:
    """HiGHS and Clarabel. Their tolerances are absolute, so each is given the program rescaled."""

    form: StandardForm

    @cached_property
    def obstacle(self) -> str | None:
        """INFEASIBLE or UNBOUNDED, where that can be shown."""
        form = self._balanced[0]
        infeasible, point = _highs(replace(form, linear=0 * form.linear))
        if infeasible or point is None or not _has_ray(form):
            return INFEASIBLE if infeasible else None
        # HiGHS takes a point that is nearly feasible, or nearly whole, for one that is.
        point = form.rounded(np.where(form.real, point, np.round(point)), 1e-12)
        return UNBOUNDED if form.violation(point).share <= 1e-9 else None

    def accepts(self, y: Array, share: float) -> bool:
        """Whether a convex program's objective at `y` is within `share` of its least, with its offset and without."""
        form = self.form
        # A solver is sharpest at the scale of the answer, but may then miss a better one far away.
        sizes = scales(form, np.abs(y - form.origin))
        around = form.rescaled(sizes, y)
        near = _clarabel(around)
        found = [*self._afar, *([] if near is None else [form.rounded(y + sizes * near, 0.0)])]
        if not (found and _is_near(form, y, min(map(form.objective, found)), sizes, share)):
            return False
        gain = _valley_gain(around, form.rounding(y)) if form.hessian.nnz else 0.0
        return _is_near(form, y, form.objective(y) - gain, sizes, share)

    @cached_property
    def _afar(self) -> list[Array]:
        """The optimum as it is found with no hint from the circuit, if that meets the constraints."""
        form, (balanced, sizes) = self.form, self._balanced
        x = _clarabel(balanced) if form.hessian.nnz else _highs(balanced)[1]
        readings = [] if x is None else [form.rounded(sizes * x, step * sizes) for step in (0.0, 1e-9)]
        return [y for y in readings if form.violation(y).share <= 1e-7][:1]

    @cached_property
    def _balanced(self) -> tuple[StandardForm, Array]:
        """The program in units that bring its coefficients nearest to 1, and each variable's unit."""
        # A spin is -1 plus twice a binary.
        spins = self.form.stride > 1
        form = self.form.rescaled(np.where(spins, 2.0, 1.0), np.where(spins, -1.0, 0.0))
        form = replace(form, stride=np.sign(form.stride))
        targets, linear = sparse.coo_array(form.limits.targets[:, None]), sparse.coo_array(form.linear[None])
        entries = sparse.block_array([[form.limits.matrix.tocoo(), targets], [linear, None]])
        (row, column), logs = entries.coords, np.log(np.abs(entries.data))
        rows, columns = np.zeros(entries.shape[0]), np.zeros(entries.shape[1])
        for _ in range(_BALANCING_PASSES):
            rows = _means(row, logs + columns[column], len(rows))
            columns = _means(column, rows[row] - logs, len(columns))
            columns[:-1] = np.where(form.real, columns[:-1], columns[-1])
        sizes = np.exp(columns[:-1] - columns[-1])
        scaled = form.rescaled(sizes, 0 * sizes)
        limits = scaled.limits.divided(np.exp(rows[:-1] - columns[-1]))
        unit = np.exp(rows[-1] - columns[-1])
        balanced = replace(scaled, hessian=scaled.hessian / unit, linear=scaled.linear / unit, limits=limits)
        return balanced, sizes


def _is_near(form: StandardForm, y: Array, least: float, sizes: Array, share: float) -> bool:
    gap, slope = form.objective(y) - least, np.abs(form.gradient(y))
    rounding = form.rounding(y)
    largest_term = (slope * (np.abs(y) if (y != form.origin).any() else 1e-3 * sizes)).max()
    # A point that gains nothing by a broken constraint may be nearer to the optimum than the solver's own.
    solvers_error = 1e-9 * (sizes * (slope + form.hessian.diagonal() * sizes)).max()
    if -solvers_error <= gap <= 0 and form.violation(y).share * largest_term <= rounding:
        return True
    optima = np.abs([least, least - form.offset])
    limits = share * np.where(optima > 1e-9 * largest_term + rounding, optima, ZERO_SHARE * largest_term)
    return bool(abs(gap) <= limits.min() + rounding)


def _means(groups: Indices, values: Array, count: int) -> Array:
    return np.bincount(groups, values, count) / np.maximum(np.bincount(groups, minlength=count), 1)


def _valley_gain(form: StandardForm, rounding: float) -> float:
    """The most that the objective falls from x = 0 along one of its own axes, or one of those of the face that x is on.

    A solver mistakes a nearly flat valley for a level one, and may stop anywhere in it.
    """
    rows, floors = form.walls.as_floors()
    lengths = row_lengths(rows) + 1e-300
    rows, room = (rows / lengths[:, None]).tocsr(), np.maximum(-floors / lengths, 0)
    touching, hessian, best = rows[np.flatnonzero(room < 1e-5)].toarray(), form.hessian.toarray(), 0.0
    bases, flattest = [np.eye(form.size)], 1e-16 * np.abs(hessian).max()
    if len(touching):
        bases.append(null_space(np.linalg.qr(touching, "r"), 1e-10))
    for basis in bases:
        curvatures, axes = np.linalg.eigh(basis.T @ hessian @ basis)
        for curvature, axis in zip(curvatures, (basis @ axes).T, strict=True):
            if abs(slope := form.linear @ axis) <= rounding:
                continue
            curvature = max(curvature, 0) + flattest
            closing = np.sign(slope) * (rows @ axis)
            length = (room[closing > 1e-12] / closing[closing > 1e-12]).min(initial=abs(slope) / curvature)
            best = max(best, length * (abs(slope) - curvature * length / 2))
    return float(best)


def _highs(form: StandardForm) -> tuple[bool, Array | None]:
    """Whether the constraints can't be met, and where the objective's linear part is least, if that was found."""
    highs, limits, rows, columns = highspy.Highs(), form.limits, form.limits.matrix, np.arange(form.size)
    for option, value in (_HIGHS | ({} if form.real.all() else {"time_limit": _MIXED_SECONDS})).items():
        highs.setOptionValue(option, value)
    highs.addVars(form.size, form.low, form.high)
    highs.changeColsCost(form.size, columns, form.linear)
    highs.changeColsIntegrality(form.size, columns, (~form.real).astype(np.uint8))
    highs.addRows(len(limits), limits.low, limits.high, rows.nnz, rows.indptr, rows.indices, rows.data)
    highs.run()
    status = highs.getModelStatus().name
    return status == "kInfeasible", np.array(highs.getSolution().col_value) if status == "kOptimal" else None


def _has_ray(form: StandardForm) -> bool:
    """Whether the objective falls without end along some line that no constraint stops."""
    rows, _ = form.walls.as_floors()
    free_axis = ((rows < 0).sum(axis=0) == 0) | ((rows > 0).sum(axis=0) == 0)
    if (free_axis & (form.hessian.diagonal() < 0)).any():
        return True
    if np.isfinite(form.high - form.low).all():
        return False
    matrix = sparse.vstack([form.limits.matrix, form.hessian], format="csr")
    ends = np.pad([form.limits.low, form.limits.high], [(0, 0), (0, form.size)])
    cone = replace(
        form,
        limits=Limits(matrix, *np.where(np.isinf(ends), ends, 0)).normalised(),
        low=-1.0 * np.isinf(form.low),
        high=1.0 * np.isinf(form.high),
        stride=0 * form.stride,
    )
    ray = _highs(cone)[1]
    if ray is None:
        return False
    ray = cone.rounded(ray, 1e-14)
    # A narrow bowl, as a least-squares fit has, slopes a little along an axis that is flat to within rounding.
    steep = np.where(abs(form.hessian).sum(axis=0), 1e-5, 1e-12) * np.abs(form.linear)
    return bool(form.linear @ ray < -steep @ np.abs(ray)) and cone.violation(ray).share <= ROUNDING


def _clarabel(form: StandardForm) -> Array | None:
    """The optimum of a convex program whose variables are of about the size 1, or None if it can't be found."""
    (level, targets), (rows, floors) = form.walls.one_sided().normalised().by_sense().values()
    unit = max(np.abs(form.linear).max(), abs(form.hessian).max()) or 1.0
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    settings.tol_gap_abs, settings.tol_gap_rel, settings.tol_feas = 1e-14, 1e-10, 1e-10
    result = clarabel.DefaultSolver(
        sparse.triu(form.hessian / unit, format="csc"),
        form.linear / unit,
        sparse.vstack([level, -rows], format="csc"),
        np.append(targets, -floors),
        [clarabel.ZeroConeT(len(targets)), clarabel.NonnegativeConeT(len(floors))],
        settings,
    ).solve()
    return np.array(result.x) if str(result.status) in ("Solved", "AlmostSolved") else None
