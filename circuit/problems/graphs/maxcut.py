"""Max-Cut: split a weighted graph in two so that the edges between the halves weigh the most."""

from dataclasses import dataclass

import numpy as np

from hoptank.circuit.model.model import Model
from hoptank.circuit.problems.graphs.matrices import adjacency, without_loops
from hoptank.circuit.problems.ising import Ising
from hoptank.circuit.problems.labels import Labelled
from hoptank.circuit.problems.problem import MAXIMISE, MINIMISE, Answer
from hoptank.circuit.values import Array, Matrix, set_fields


@dataclass(frozen=True, eq=False)
class MaxCut(Labelled):
    """A graph, given as its symmetric matrix of weights or as a networkx graph.

    A solution has one value a node, -1 or 1, in the graph's order.
    """

    weights: Matrix
    quantity = "cut"
    senses = (MAXIMISE, MINIMISE)

    def __post_init__(self) -> None:
        super().__post_init__()
        weights = adjacency("weights", self.weights)
        self._set_labels(weights.shape[0], self.weights)
        set_fields(self, weights=without_loops(weights, self.names))

    def describe(self) -> tuple[str, dict[str, int]]:
        return "Max-Cut", {"nodes": self.weights.shape[0], "edges": self.weights.nnz // 2}

    def model(self) -> Model:
        return Ising(-self.weights / 4, offset=self.weights.sum() / 4, sense=self.sense).model()

    def decode(self, x: Array) -> Answer:
        sides = np.where(x > 0, 1, -1)
        cut = (sides > 0) @ (self.weights @ (sides < 0))
        return Answer(True, float(cut), sides.tolist())
