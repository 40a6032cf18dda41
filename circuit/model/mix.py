"""Weighted sums of signals: what a crossbar computes."""

from dataclasses import dataclass
from typing import Any

from scipy import sparse

from hoptank.circuit.values import Array, Matrix


@dataclass(frozen=True, eq=False)
class Mix:
    """Weighted sums of signals: `weights @ signals + bias`. Later signals than it has columns for weigh 0."""

    weights: Matrix
    bias: Array

    @staticmethod
    def constant(bias: Array) -> Mix:
        return Mix(sparse.csr_array((len(bias), 1)), bias)

    def widened(self, signals: int) -> Matrix:
        """The weights, with a column for each of `signals`."""
        rows = self.weights
        return sparse.csr_array((rows.data, rows.indices, rows.indptr), shape=(rows.shape[0], signals))

    def through(self, matrix: Any) -> Mix:
        """`matrix` times these sums."""
        matrix = sparse.csr_array(matrix)
        return Mix(matrix @ self.weights, matrix @ self.bias)

    def __add__(self, other: Mix) -> Mix:
        signals = max(self.weights.shape[1], other.weights.shape[1])
        return Mix(self.widened(signals) + other.widened(signals), self.bias + other.bias)

    def __mul__(self, factor: float) -> Mix:
        return Mix(self.weights * factor, self.bias * factor)

    def __call__(self, signals: Array) -> Array:
        """The sums, for signals of shape (signals, states)."""
        return self.weights @ signals[: self.weights.shape[1]] + self.bias[:, None]
