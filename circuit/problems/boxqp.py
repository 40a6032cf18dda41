"""A quadratic of any curvature on the unit box: the problem that the diffusion network was made for."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hoptank.circuit import values
from hoptank.circuit.model.energy import Quadratic
from hoptank.circuit.model.model import Model
from hoptank.circuit.problems.ising import WEAK_COUPLING, rms
from hoptank.circuit.problems.labels import Labelled
from hoptank.circuit.problems.problem import MAXIMISE, MINIMISE, Answer, square
from hoptank.circuit.problems.search import Recipe, search
from hoptank.circuit.values import Array, Matrix, set_fields

# A slow, hot anneal brings every run to the same broad well, which need not be the deepest. So this one is short
# and cool. Each run starts near a random corner of the box, and the softening is too weak to erase that start.
# The outputs are the answer, so the run ends with almost no noise, to let them settle.
_RECIPE = Recipe(
    times=(0, 0.35, 0.7, 0.82, 1),
    softening=(0.121, 1.15, 0.11, 0, 0),
    temperature=(1.2e-4, 4.7e-3, 1.1e-4, 1.1e-6, 1e-8),
    length=10.5,
    length_limits=(900, 5000),
    centre=0.5,
    output="unipolar",
    jitter=4.8,
)
# A variable's softness also gains this share of its self-coupling, which pushes it towards a rail.
_DIAGONAL_SHARE = 0.3


@dataclass(frozen=True, eq=False)
class BoxQP(Labelled):
    """x'Qx/2 + c'x, for x from 0 to 1, with Q the `quadratic` and c the `linear` part. It is maximised."""

    quadratic: Matrix
    linear: Any = 0.0
    quantity = "objective"
    senses = (MAXIMISE, MINIMISE)
    continuous = True

    def __post_init__(self) -> None:
        super().__post_init__()
        quadratic = square("quadratic", self.quadratic)
        set_fields(self, quadratic=quadratic, linear=values.vector("linear", self.linear, quadratic.shape[0]))
        self._set_labels(quadratic.shape[0])

    def describe(self) -> tuple[str, dict[str, int]]:
        return "BoxQP", {"variables": len(self.linear)}

    def model(self) -> Model:
        energy = Quadratic(-self.sign * (self.quadratic + self.quadratic.T) / 2, -self.sign * self.linear)
        spread, field = np.sqrt((energy.coupling * energy.coupling).sum(axis=1)), np.median(abs(self.linear))
        unit = max(rms(spread) / 2, float(field) / WEAK_COUPLING) or rms(self.linear) or 1.0
        softness = (spread / (2 * unit)) ** 2 + _DIAGONAL_SHARE * energy.coupling.diagonal() / unit
        return search(energy, _RECIPE, unit=unit, size=energy.size, softness=softness)

    def decode(self, x: Array) -> Answer:
        # A real amplifier can overshoot its rail a little.
        x = np.clip(x, 0, 1)
        return Answer(True, float(x @ (self.quadratic @ x / 2 + self.linear)), x.tolist())
