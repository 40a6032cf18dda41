"""Assignment: give each row of a table of costs a column of its own."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import structural_rank

from hoptank.circuit import values
from hoptank.circuit.errors import InputError
from hoptank.circuit.model.energy import Penalty
from hoptank.circuit.model.model import Model
from hoptank.circuit.problems.labels import Labelled, checked_labels
from hoptank.circuit.problems.problem import Answer
from hoptank.circuit.problems.search import Recipe, hardened, high_in_each_row, line_sums, search
from hoptank.circuit.values import Array, set_fields

# In units: the weight on each row and column, and the self-term that drives the outputs to their rails.
_PENALTY, _HARDNESS = 8.0, 2.0
# The relaxed problem is convex and has the same optimum, so most of the run just solves it.
# benchmarks/fit.py does not fit this recipe.
_RECIPE = Recipe(
    times=(0, 0.3, 0.6, 0.9, 1),
    softening=(2.2, 2.0, 1.95, 1.5, 0),
    temperature=(0.01, 0.001, 0.0005, 0.0005, 1e-5),
    length=1040,
    budget=1.3e9,
    centre=0.5,
    output="unipolar",
    cooling=(10, 10),
)


@dataclass(frozen=True, eq=False)
class Assignment(Labelled):
    """The cost of giving each row each column. Neuron `row * columns + column` is high for a pair.

    A solution has each row's column, numbered from 1. With more rows than columns, those left out have 0.
    With `column_labels` it has those in place of the numbers, and None for a row left out.
    """

    costs: Any
    column_labels: Any = None
    quantity = "total cost"

    def __post_init__(self) -> None:
        super().__post_init__()
        table = values.matrix("costs", self.costs)
        if not 1 <= table.shape[0] * table.shape[1] <= values.MAX_NEURONS:
            raise InputError(f"costs has shape {table.shape}; expected 1 to {values.MAX_NEURONS:,} entries")
        set_fields(self, costs=table.toarray())
        self._set_labels(table.shape[0])
        if (columns := self.column_labels) is not None:
            set_fields(self, column_labels=checked_labels("column_labels", columns, table.shape[1]))

    def describe(self) -> tuple[str, dict[str, int]]:
        return "assignment", {"rows": self.costs.shape[0], "columns": self.costs.shape[1]}

    def model(self) -> Model:
        costs, saved, shape = self.sign * self.costs, 0.0, self.costs.shape
        full = [length >= max(shape) for length in shape[::-1]]
        # Where every row is used, taking each row's least cost off it changes no ranking. So too for columns.
        for axis in (axis for axis, used in zip((1, 0), full, strict=True) if used):
            least = costs.min(axis=axis, keepdims=True)
            costs, saved = costs - least, saved + least.sum()
        unit = _unit(costs)
        penalties = [
            Penalty(sums, 1.0, _PENALTY * unit, "==" if used else "<=")
            for sums, used in zip(line_sums(*shape), full, strict=True)
        ]
        uncoupled = sparse.csr_array((costs.size, costs.size))
        return search(
            hardened(uncoupled, -costs.ravel(), saved, penalties, _HARDNESS * unit),
            _RECIPE,
            unit=unit,
            size=sum(shape),
            couplings=4 * costs.size,
            stiffness=2 * _PENALTY,
            one_in=max(shape),
        )

    def decode(self, x: Array) -> Answer:
        grid = x.reshape(self.costs.shape)
        partners = high_in_each_row(grid if grid.shape[0] <= grid.shape[1] else grid.T)
        if partners is None or len(set(partners)) < len(partners):
            return Answer(valid=False)
        pairs = grid > 0.5
        columns = np.where(pairs.any(axis=1), pairs.argmax(axis=1) + 1, 0)
        labels = [None, *self.column_labels] if self.column_labels else range(grid.shape[1] + 1)
        return Answer(True, float(self.costs[pairs].sum()), [labels[column] for column in columns])


def _unit(costs: Array) -> float:
    """The least that the dearest pair of an assignment can cost, which is what the penalties have to outweigh.

    Prohibitive costs, which stand for forbidden pairs, have no effect on it.
    """
    levels, pairs = np.unique(costs[costs > 0]), min(costs.shape)
    enough = bisect_left(levels, pairs, key=lambda level: structural_rank(sparse.csr_array(costs <= level)))
    return float(levels[enough]) if len(levels) else 1.0
