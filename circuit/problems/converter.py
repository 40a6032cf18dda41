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
# The width is small beside the lowest bit, which is the unit, so that every output saturates.
_WIDTH, _TAU, _DURATION = 0.05, 1.0, 20.0
# Without help, the circuit sticks on a wrong code for many inputs between two levels. So each bit starts with a
# negative self-coupling that holds it between its rails, and Gamma ramps these to 0. Beside its weight squared,
# a higher bit's is weaker, so the bits are decided in turn from the highest down.
_RAMP = Staged((0, 0.9, 1), (1, 0, 0))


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
        value, bits = values.number("value", self.value), values.whole("bits", self.bits, 1, MAX_BITS)
        set_fields(self, value=value, bits=bits)

    def model(self) -> Model:
        weights = 2.0 ** np.arange(self.bits)
        coupling = np.diag(weights**2) - np.outer(weights, weights)
        energy = Quadratic(coupling, weights * self.value - weights**2 / 2, self.value**2 / 2)
        pull = weights**2 * np.arange(self.bits, 0, -1)
        softening = Quadratic(np.diag(pull), -pull / 2)
        anneal = Anneal(duration=_DURATION, initial=0.0, auxiliary=softening, gamma=_RAMP)
        return Model(energy, Neuron(output="unipolar", width=_WIDTH, tau=_TAU), anneal)

    def decode(self, x: Array) -> Answer:
        bits = (x > 0.5).astype(int)
        code = int(bits @ 2 ** np.arange(self.bits))
        if abs(code - np.clip(self.value, 0, 2**self.bits - 1)) > 0.5:
            return Answer(valid=False)
        return Answer(True, (self.value - code) ** 2 / 2, bits.tolist())
