"""The circuit: all the parts of a network."""

from dataclasses import dataclass

from hoptank.circuit.amplifiers.amplifier import Amplifier
from hoptank.circuit.model.force import Term
from hoptank.circuit.model.neuron import Neuron
from hoptank.circuit.network.hardware import Hardware
from hoptank.circuit.network.parts import Crossbar, Mismatch, Noise
from hoptank.circuit.network.scales import Scales
from hoptank.circuit.network.stages import BuiltStage
from hoptank.circuit.network.transient import Transient
from hoptank.circuit.values import Array


@dataclass(frozen=True, eq=False, kw_only=True)
class Circuit:
    """A network of RC amplifiers, ready to be written down.

    Attributes:
        capacitance: each neuron's capacitor as fitted; `scales` has the design's.
        leak_ohms: R_i0 of each neuron; `inf` where there is none, negative for a negative impedance.
        crossbar: the couplings and the bias currents.
        stages: the parts that make each signal after the outputs, in order.
        terms: forces that behavioural sources supply.
        duration: the run's length, in model time.
        pins: whether it is for a larger circuit, with a pin into each neuron and one for reset.
    """

    hardware: Hardware
    topology: str
    neuron: Neuron
    scales: Scales
    capacitance: Array
    leak_ohms: Array
    initial_volts: Array
    crossbar: Crossbar
    stages: tuple[BuiltStage, ...]
    terms: tuple[Term, ...]
    noise: Noise | None
    duration: float
    transient: Transient
    seed: int
    pins: bool
    mismatch: Mismatch | None = None

    @property
    def size(self) -> int:
        return len(self.leak_ohms)

    @property
    def amplifier(self) -> Amplifier:
        return self.hardware.chosen_amplifier

    @property
    def widening(self) -> float:
        """What the ambient temperature multiplies the width by. At every level, a tanh stands for a pair."""
        return 1.0 if self.neuron.linear else self.hardware.warmth

    @property
    def errors(self) -> Mismatch:
        """The mismatch, or zeros where there is none."""
        return self.mismatch or Mismatch.none(self.size, len(self.scales.signal_volts))

    @property
    def crossbars(self) -> list[Crossbar]:
        """The neurons' crossbar, then that of each stage of buses."""
        return [self.crossbar, *(stage.summers.crossbar for stage in self.stages if stage.summers)]

    @property
    def resistors(self) -> int:
        """How many resistors the crossbars hold."""
        return sum(len(crossbar.ohms) for crossbar in self.crossbars)

    def __repr__(self) -> str:
        return f"<{self.topology} circuit: {self.size} neurons, {self.resistors} crossbar resistors>"
