"""Tank and Hopfield's A/D converter (1986): the bits whose value is nearest to an input."""

from dataclasses import dataclass

import numpy as np

from hoptank.circuit import values
from hoptank.circuit.model.energy import Quadratic
from hoptank.circuit.model.model import Anneal, Model
from hoptank.circuit.model.neuron import Neuron
from hoptank.circuit.problems.problem import MINIMISE, Answer, Problem
from hoptank.circuit.problems.search import Staged
from hoptank.circuit.values import Array, set_fields

MAX_BITS = 8
_WIDTH, _TAU, _DURATION = 0.05, 1.0, 20.0


@dataclass(frozen=True, eq=False)
class Converter(Problem):
    """An input `value`, in units of the lowest bit. A solution lists the bits, the lowest first.

    The objective is (value - code)^2 / 2. A state is valid if no code is nearer to the input.
    """

    value: float
    bits: int = 4
    quantity = "half squared error"
    senses = (MINIMISE,)
    options = ("value", "bits")
    usual_runs = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        set_fields(
            self, value=values.number("value", self.value), bits=values.whole("bits", self.bits, 1, MAX_BITS)
        )

    def model(self) -> Model:
        weights = 2.0 ** np.arange(self.bits)
        coupling = np.diag(weights**2) - np.outer(weights, weights)
        energy = Quadratic(coupling, weights * self.value - weights**2 / 2, self.value**2 / 2)
        # Left to itself the circuit sticks on a wrong code for many inputs between two levels. Cancelling
        # each bit's hold on itself, and giving it back from the highest bit down, decides them in turn.
        pull = weights**2 * np.arange(self.bits, 0, -1)
        anneal = Anneal(
            duration=_DURATION,
            initial=0.0,
            auxiliary=Quadratic(np.diag(pull), -pull / 2),
            gamma=Staged((0, 0.9, 1), (1, 0, 0)),
        )
        return Model(energy, Neuron(output="unipolar", width=_WIDTH, tau=_TAU), anneal)

    def decode(self, x: Array) -> Answer:
        bits = (x > 0.5).astype(int)
        code = int(bits @ 2 ** np.arange(self.bits))
        if abs(code - np.clip(self.value, 0, 2**self.bits - 1)) > 0.5:
            return Answer(valid=False)
        return Answer(True, (self.value - code) ** 2 / 2, bits.tolist())
