"""Spin glasses, and the quadratic problems in 0 and 1 that come down to them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from hoptank.circuit import values
from hoptank.circuit.model.energy import Quadratic
from hoptank.circuit.model.model import Model
from hoptank.circuit.problems.labels import Labelled
from hoptank.circuit.problems.problem import Answer, square
from hoptank.circuit.problems.search import NEURON_WORK, Recipe, affordable, search
from hoptank.circuit.values import Array, Matrix, set_fields

_GLASS = Recipe(
    stages=(0, 0.5, 0.88, 0.97, 1),
    softening=(0.6, 0.27, 0.15, 0.05, 0),
    temperature=(0.113, 0.054, 0.02, 0.0064, 1e-5),
    jitter=1.5,
    noise_interval=2.0,
)
# Strong fields settle most spins and leave a few wells. That anneal would bring every run to the broadest,
# which need not be the deepest, so here runs start near corners of their own, and stay cool.
_IN_A_FIELD = replace(
    _GLASS, softening=(0.086, 0.105, 0.037, 0, 0), temperature=(0.035, 0.032, 0.015, 0.0044, 1e-6), jitter=3.7
)
_LENGTH_A_PAIR, _LENGTH_A_SPIN_IN_A_FIELD = 47, 65
_MOST_LENGTH = 166_000
_BUDGET = 6.5e8


@dataclass(frozen=True, eq=False)
class Ising(Labelled):
    """s'Js + h's + offset, for s of -1 and 1, with J the `interactions` and h the `fields`.

    Every entry of J counts, so a pair may be given once, or split between the two triangles.
    """

    interactions: Matrix
    fields: Any = 0.0
    offset: float = 0.0
    quantity = "Ising energy"

    def __post_init__(self) -> None:
        super().__post_init__()
        interactions = square("interactions", self.interactions)
        fields = values.vector("fields", self.fields, interactions.shape[0])
        self._settle_labels(len(fields))
        set_fields(
            self, interactions=interactions, fields=fields, offset=values.number("offset", self.offset)
        )

    @property
    def constant(self) -> float:
        return float(self.offset + self.interactions.trace())

    def describe(self) -> tuple[str, dict[str, int]]:
        return "Ising", {"spins": len(self.fields)}

    def model(self) -> Model:
        coupling = -self.sign * off_diagonal(self.interactions + self.interactions.T)
        offset = self.sign * (self.offset + self.interactions.trace())
        energy = Quadratic(coupling, -self.sign * self.fields, offset)
        # The spread of each spin's field from the others. Twice their RMS is the edge of a random
        # coupling's spectrum, where the first bifurcation happens. The mean coupling only adds one far mode.
        variance = (coupling * coupling).sum(axis=1) - coupling.sum(axis=1) ** 2 / energy.size
        spread = np.sqrt(variance)
        fields = np.abs(self.fields)
        # Couplings far weaker than the fields decide nothing, and must not set the pace.
        typical = max(rms(spread[spread > 0]), float(np.median(fields)) / 10) or rms(fields) / 10 or 1.0
        recipe, wanted = _GLASS, _LENGTH_A_PAIR * energy.size**2
        if np.median(fields) > typical / 3:
            recipe, wanted = _IN_A_FIELD, _LENGTH_A_SPIN_IN_A_FIELD * energy.size
        length = affordable(min(wanted, _MOST_LENGTH), _BUDGET, coupling.nnz + NEURON_WORK * energy.size)
        # A spin's own echo from its neighbours goes with the variance (Onsager's term), so its softening does.
        return search(energy, recipe, unit=2 * typical, length=length, softness=(spread / typical) ** 1.8)

    def decode(self, x: Array) -> Answer:
        spins = np.where(x > 0, 1, -1)
        energy = spins @ (self.interactions @ spins + self.fields) + self.offset
        return Answer(True, float(energy), spins.tolist())


@dataclass(frozen=True, eq=False)
class Qubo(Labelled):
    """b'Qb + offset, for b of 0 and 1, with Q the `matrix`. Every entry counts. Neuron i puts out 2 b_i - 1."""

    matrix: Matrix
    offset: float = 0.0
    quantity = "objective"

    def __post_init__(self) -> None:
        super().__post_init__()
        set_fields(self, matrix=square("matrix", self.matrix), offset=values.number("offset", self.offset))
        self._settle_labels(self.matrix.shape[0])

    @property
    def constant(self) -> float:
        return self.offset

    def describe(self) -> tuple[str, dict[str, int]]:
        return "QUBO", {"variables": self.matrix.shape[0]}

    def model(self) -> Model:
        quarter = self.matrix / 4
        fields = quarter.sum(axis=0) + quarter.sum(axis=1)
        return Ising(quarter, fields, self.offset + quarter.sum(), sense=self.sense).model()

    def decode(self, x: Array) -> Answer:
        bits = (x > 0).astype(int)
        return Answer(True, float(bits @ (self.matrix @ bits) + self.offset), bits.tolist())


def off_diagonal(matrix: Matrix) -> Matrix:
    return matrix - sparse.diags_array(matrix.diagonal())


def rms(numbers: Array) -> float:
    """The root mean square, or 0 of no numbers."""
    return float(np.linalg.norm(numbers) / np.sqrt(max(len(numbers), 1)))
