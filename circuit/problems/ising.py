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
from hoptank.circuit.problems.search import Recipe, search
from hoptank.circuit.values import Array, Matrix, set_fields

_GLASS = Recipe(
    times=(0, 0.5, 0.88, 0.97, 1),
    softening=(0.6, 0.27, 0.15, 0.05, 0),
    temperature=(0.113, 0.054, 0.02, 0.0064, 1e-5),
    length=47,
    length_limits=(5200, 166_000),
    budget=6.5e8,
    jitter=1.5,
    noise_interval=2.0,
)
# Strong fields decide most spins and leave a few wells. The anneal above would bring every run to the broadest,
# which need not be the deepest. So here each run starts near a random corner, at a low temperature.
_IN_A_FIELD = replace(
    _GLASS,
    softening=(0.086, 0.105, 0.037, 0, 0),
    temperature=(0.035, 0.032, 0.015, 0.0044, 1e-6),
    length=65,
    jitter=3.7,
)
# The fields are strong unless the couplings' spread is this many times their median.
_STRONG_FIELD = 3
#: Couplings this many times weaker than the fields decide nothing, so the unit comes from the fields instead.
WEAK_COUPLING = 10
# A spin's effect on itself through its neighbours (Onsager's term) grows as the square of its spread. Its
# softening follows nearly that power.
_SOFTNESS_POWER = 1.8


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
        self._set_labels(len(fields))
        offset = values.number("offset", self.offset)
        set_fields(self, interactions=interactions, fields=fields, offset=offset)

    @property
    def constant(self) -> float:
        return float(self.offset + self.interactions.trace())

    def describe(self) -> tuple[str, dict[str, int]]:
        return "Ising", {"spins": len(self.fields)}

    def model(self) -> Model:
        coupling = -self.sign * off_diagonal(self.interactions + self.interactions.T)
        energy = Quadratic(coupling, -self.sign * self.fields, self.sign * self.constant)
        # The spread of each spin's field from the others. Twice their RMS is the edge of a random
        # coupling's spectrum, where the first bifurcation happens. The mean coupling only adds one far mode.
        spread = np.sqrt((coupling * coupling).sum(axis=1) - coupling.sum(axis=1) ** 2 / energy.size)
        field, rms_field = float(np.median(np.abs(self.fields))), rms(self.fields)
        typical = max(rms(spread[spread > 0]), field / WEAK_COUPLING) or rms_field / WEAK_COUPLING or 1.0
        in_a_field = field > typical / _STRONG_FIELD
        recipe, size = (_IN_A_FIELD, energy.size) if in_a_field else (_GLASS, energy.size**2)
        softness = (spread / typical) ** _SOFTNESS_POWER
        return search(energy, recipe, unit=2 * typical, size=size, couplings=coupling.nnz, softness=softness)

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
        self._set_labels(self.matrix.shape[0])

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
