"""Linear constraints: how far a point breaks them, and what they imply."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from hoptank.circuit.values import Array, Matrix

ROUNDING = 1e-12
_DECIMALS = 10**6


@dataclass(frozen=True, eq=False)
class Limits:
    """`low <= matrix @ y <= high`. Either end of a row may be infinite."""

    matrix: Matrix
    low: Array
    high: Array

    def __len__(self) -> int:
        return len(self.low)

    def __getitem__(self, rows: Any) -> Limits:
        return Limits(self.matrix[rows], self.low[rows], self.high[rows])

    @property
    def targets(self) -> Array:
        """The finite end of each row of `one_sided` limits."""
        return np.where(np.isfinite(self.low), self.low, self.high)

    def one_sided(self) -> Limits:
        """The same constraints, in rows that are equalities or have just one finite end."""
        equal = self.low == self.high
        ends = np.column_stack([np.isfinite(self.low), np.isfinite(self.high) & ~equal])
        row, upper = np.nonzero(ends)
        low = np.where(upper, -np.inf, self.low[row])
        return Limits(self.matrix[row], low, np.where(upper | equal[row], self.high[row], np.inf))

    def as_floors(self) -> tuple[Matrix, Array]:
        """The same constraints as `rows @ y >= floors`."""
        floors = np.concatenate([self.low, -self.high])
        finite = np.flatnonzero(np.isfinite(floors))
        return sparse.vstack([self.matrix, -self.matrix], format="csr")[finite], floors[finite]

    def by_sense(self) -> dict[str, tuple[Matrix, Array]]:
        """The rows and ends of the equalities, under "==", and of the rest as floors, under ">="."""
        equal = self.low == self.high
        level = self[np.flatnonzero(equal)]
        return {"==": (level.matrix, level.low), ">=": self[np.flatnonzero(~equal)].as_floors()}

    def about(self, origin: Array, weights: Matrix | None = None) -> Limits:
        """The constraints on x, where y = `origin` + `weights` @ x."""
        fixed = self.matrix @ origin
        matrix = self.matrix if weights is None else (self.matrix @ weights).tocsr()
        return Limits(matrix, self.low - fixed, self.high - fixed)

    def divided(self, by: Array) -> Limits:
        """The same constraints, with each row over a positive number."""
        return Limits((sparse.diags_array(1 / by) @ self.matrix).tocsr(), self.low / by, self.high / by)

    def normalised(self) -> Limits:
        """`one_sided` limits, with each row over the largest of its entries and its end."""
        largest = self.largest_terms(np.ones(self.matrix.shape[1]))
        return self.divided(np.where(largest > 0, largest, 1))

    def excess(self, y: Array) -> Array:
        """By how much `y` breaks each row, beyond rounding; 0 where it doesn't."""
        totals, sizes = self.matrix @ y, abs(self.matrix) @ np.abs(y)
        # However large a row's other terms are, they must not hide a step of its smallest.
        rounding = np.clip(self._finest, 1e-3 * ROUNDING * sizes, ROUNDING * sizes)
        excess = np.maximum(self.low - totals, totals - self.high)
        return np.where(excess <= rounding, 0.0, excess)

    @cached_property
    def _finest(self) -> Array:
        """A thousandth of each row's smallest entry."""
        return 1e-3 / np.maximum(maxima(reciprocals(self.matrix), axis=1), 1e-300)

    def largest_terms(self, y: Array) -> Array:
        """The size of the largest term at `y` of each row of `one_sided` limits. Its end is one of the terms."""
        return np.maximum(maxima(abs(self.matrix * y), axis=1), np.abs(self.targets))

    def grains(self) -> Array:
        """What every row's sum is a multiple of while y is whole, or 0 where there is no such number."""
        rows = np.split(np.abs(self.matrix.data) * _DECIMALS, self.matrix.indptr[1:-1])[: len(self.low)]
        return np.array([_divisor(row) for row in rows]) / _DECIMALS


def maxima(matrix: Matrix, axis: int) -> Array:
    """The largest entry of each row or column of a matrix that has no negative ones."""
    return matrix.max(axis=axis).toarray().ravel() if matrix.nnz else np.zeros(matrix.shape[1 - axis])


def row_lengths(matrix: Matrix) -> Array:
    return np.sqrt((matrix * matrix).sum(axis=1))


def reciprocals(matrix: Matrix) -> Matrix:
    """1 over the size of each entry that is not 0."""
    result = abs(matrix)
    result.eliminate_zeros()
    result.data = 1 / result.data
    return result


def _divisor(numbers: Array) -> float:
    whole = np.round(numbers)
    if whole.max(initial=0) > 2**53 or not np.allclose(numbers, whole, rtol=1e-13, atol=0):
        return 0.0
    return float(np.gcd.reduce(whole.astype(np.int64)))
