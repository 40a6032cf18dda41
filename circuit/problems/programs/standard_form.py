"""The one form that every linear, quadratic or mixed program is put in."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hoptank.circuit.problems.problem import Violation
from hoptank.circuit.problems.programs.limits import Limits
from hoptank.circuit.values import Array, Matrix

# A network can't tell each value from the next where an integer has more than this many.
_WIDE = 1000
# The dense tests of curvature are skipped where more variables than this have a square.
_MOST_CURVED = 2000


@dataclass(frozen=True, eq=False, kw_only=True)
class StandardForm:
    """Minimise y'Hy/2 + c'y + offset, with each y from `low` to `high` in steps of `stride`, within `limits`.

    A real variable has a stride of 0. Each row of `limits` is an equality, or has one finite end.
    """

    hessian: Matrix
    linear: Array
    offset: float
    limits: Limits
    low: Array
    high: Array
    stride: Array

    @property
    def size(self) -> int:
        return len(self.linear)

    @property
    def real(self) -> NDArray[np.bool_]:
        return self.stride == 0

    @property
    def wide(self) -> NDArray[np.bool_]:
        """The variables that are real, or have so many values that they may as well be."""
        return self.real | (self.high - self.low > _WIDE)

    @property
    def walls(self) -> Limits:
        """The constraints, followed by a row for each variable's bounds."""
        matrix = sparse.vstack([self.limits.matrix, sparse.eye_array(self.size)], format="csr")
        return Limits(matrix, np.append(self.limits.low, self.low), np.append(self.limits.high, self.high))

    @cached_property
    def origin(self) -> Array:
        """The point of the bounds' box that is nearest to 0."""
        return np.clip(0.0, self.low, self.high)

    @cached_property
    def convex(self) -> bool:
        """Whether the objective curves nowhere downwards, whatever units its variables are in.

        One that is too large to test counts as convex, unless its diagonal shows otherwise.
        """
        curved = np.flatnonzero(abs(self.hessian).sum(axis=0))
        if not (self.hessian.diagonal()[curved] > 0).all():
            return False
        if len(curved) > _MOST_CURVED:
            return True
        curvatures = np.linalg.eigvalsh(self.bowl(self.linear)[0])
        return bool(curvatures.min(initial=0) >= -1e-10 * curvatures.max(initial=0))

    @cached_property
    def vertex(self) -> float:
        """The constant that is left once the objective's squares have been completed."""
        if not 0 < np.count_nonzero(self.hessian.diagonal()) <= _MOST_CURVED:
            return self.offset
        hessian, linear = self.bowl(self.linear)
        return float(self.offset - linear @ np.linalg.lstsq(hessian, linear)[0] / 2)

    def bowl(self, slope: Array) -> tuple[Array, Array]:
        """The Hessian and a `slope` among the variables that have a square, in units that make each square 1 or -1."""
        curved = np.flatnonzero(self.hessian.diagonal())
        roots = np.sqrt(np.abs(self.hessian.diagonal()[curved]))
        return self.hessian[curved][:, curved].toarray() / np.outer(roots, roots), slope[curved] / roots

    def objective(self, y: Array) -> float:
        return float(y @ (self.hessian @ y / 2 + self.linear) + self.offset)

    def rounding(self, y: Array) -> float:
        """The most that rounding may add to the objective."""
        return 1e-14 * float(np.abs(y) @ (abs(self.hessian) @ np.abs(y) + np.abs(self.linear)))

    def gradient(self, y: Array) -> Array:
        return self.hessian @ y + self.linear

    def violation(self, y: Array) -> Violation:
        """The worst that `y` breaks a constraint by.

        Terms that can't give, such as a whole variable's or the part of a real one that its bounds force on it,
        never make a violation look smaller. So a constraint on whole variables alone is met or wholly broken.
        """
        excess = self.limits.excess(y)
        if not excess.any():
            return Violation(0.0, 0.0)
        fixed = np.where(self.real, self.origin, y)
        terms = np.minimum(self.limits.largest_terms(y), self.limits.about(fixed).largest_terms(y - fixed))
        shares = np.divide(excess, terms, out=1.0 * (excess > 0), where=terms > 0)
        shares[(abs(self.limits.matrix) @ self.real == 0) & (excess > 0)] = 1.0
        return Violation(float(excess[shares.argmax()]), float(shares.max()))

    def rescaled(self, scales: Array, origin: Array) -> StandardForm:
        """The same program in x, where y = `origin` + `scales` * x."""
        weights = sparse.diags_array(scales, format="csr")
        return replace(
            self,
            hessian=weights @ self.hessian @ weights,
            linear=scales * self.gradient(origin),
            offset=self.objective(origin),
            limits=self.limits.about(origin, weights),
            low=(self.low - origin) / scales,
            high=(self.high - origin) / scales,
        )

    def bounded(self) -> StandardForm:
        """The same program, with each constraint on a single real variable moved into that variable's bounds."""
        rows = self.limits.matrix
        single = (np.diff(rows.indptr) == 1) & (abs(rows) @ ~self.real == 0)
        moved, low, high = self.limits[np.flatnonzero(single)], self.low.copy(), self.high.copy()
        ends = np.sort([moved.low / moved.matrix.data, moved.high / moved.matrix.data], axis=0)
        np.maximum.at(low, moved.matrix.indices, ends[0])
        np.minimum.at(high, moved.matrix.indices, ends[1])
        if (low > high).any():
            return self
        return replace(self, limits=self.limits[np.flatnonzero(~single)], low=low, high=high)

    def rounded(self, y: Array, resolution: Array | float) -> Array:
        """`y` within its bounds. A value that is nearer than `resolution` to a bound, or to 0, becomes that."""
        y = np.clip(y, self.low, self.high)
        marks = np.array([self.low, self.high, self.origin])
        nearest = marks[np.abs(marks - y).argmin(axis=0), np.arange(self.size)]
        return np.where(np.abs(nearest - y) <= resolution, nearest, y) + 0.0
