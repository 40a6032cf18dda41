"""The circuit: every part's value in SI units, held in arrays."""

from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from hoptank.circuit.model.force import Control, Multipliers, Pins, Term
from hoptank.circuit.model.neuron import Neuron
from hoptank.circuit.model.schedule import Schedule
from hoptank.circuit.network.hardware import Hardware
from hoptank.circuit.network.scales import Scales
from hoptank.circuit.network.transient import Transient
from hoptank.circuit.values import Array, Indices


@dataclass(frozen=True, eq=False, kw_only=True)
class Crossbar:
    """Resistors from signals to summing nodes, and a current into each node.

    Resistor k joins signal `signals[k]`, or its inverse where `inverted[k]`, to node `rows[k]`.
    The wires have `wire_ohms` from one crossing to the next.
    """

    rows: Indices
    signals: Indices
    inverted: NDArray[np.bool_]
    ohms: Array
    bias_amps: Array
    wire_ohms: float = 0.0


@dataclass(frozen=True, eq=False, kw_only=True)
class Summers:
    """Inverting summing amplifiers, one for each row of `crossbar`."""

    crossbar: Crossbar
    feedback_ohms: Array
    rectifying: bool

    def __len__(self) -> int:
        return len(self.crossbar.bias_amps)


@dataclass(frozen=True, eq=False, kw_only=True)
class Noise:
    """A held Gaussian source a neuron, its state-dependent gain, and the extra drift.

    Attributes:
        interval: NT, in model time.
        gain_amps, drift_amps: the current, for each neuron, in one unit of either term.
        diode_amps: where two diodes make the extra drift, their saturation currents: (2, neurons).
    """

    temperature: Schedule
    interval: float
    seed: int
    gain_amps: Array
    drift_amps: Array
    diode_amps: Array | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Errors:
    """Of a row of like stages: each one's offset, and the share by which its gain is too high."""

    offset_volts: Array
    slope: Array


@dataclass(frozen=True, eq=False, kw_only=True)
class Mismatch:
    """How one board's active parts differ from the design's. All but `amplifiers` have an entry a signal.

    Attributes:
        amplifiers, inverters: each acts on `(input - offset) * (1 + slope)`.
        multipliers: each puts out `product * (1 + slope) + offset`.
        opamp_volts: the offset of the integrator or summing amplifier behind each signal.
    """

    amplifiers: Errors
    inverters: Errors
    multipliers: Errors
    opamp_volts: Array

    @staticmethod
    def none(neurons: int, signals: int) -> "Mismatch":
        few, all_ = (Errors(offset_volts=np.zeros(n), slope=np.zeros(n)) for n in (neurons, signals))
        return Mismatch(amplifiers=few, inverters=all_, multipliers=all_, opamp_volts=np.zeros(signals))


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
    """

    hardware: Hardware
    topology: str
    neuron: Neuron
    scales: Scales
    capacitance: Array
    leak_ohms: Array
    initial_volts: Array
    crossbar: Crossbar
    stages: tuple[Summers | Multipliers | Control | Pins, ...]
    terms: tuple[Term, ...]
    noise: Noise | None
    duration: float
    transient: Transient
    seed: int
    spread: Mismatch | None = None

    @property
    def size(self) -> int:
        return len(self.leak_ohms)

    @property
    def widening(self) -> float:
        """What the ambient temperature multiplies the width by. At every level, a tanh stands for a pair."""
        return 1.0 if self.neuron.linear else self.hardware.warmth

    @property
    def stage_errors(self) -> Mismatch:
        """The spread, or zeros where the board has none."""
        return self.spread or Mismatch.none(self.size, len(self.scales.signal_volts))

    @property
    def crossbars(self) -> list[Crossbar]:
        """The neurons' crossbar, then that of each stage of buses."""
        return [self.crossbar, *(stage.crossbar for stage in self.stages if isinstance(stage, Summers))]

    def placed(self) -> list[tuple[slice, Summers | Multipliers | Control | Pins]]:
        """Each stage, after the range of signals that it puts out."""
        edges = accumulate(map(len, self.stages), initial=self.size)
        return [(slice(*ends), stage) for ends, stage in zip(pairwise(edges), self.stages, strict=True)]

    @property
    def resistors(self) -> int:
        """How many resistors the crossbars hold."""
        return sum(len(crossbar.ohms) for crossbar in self.crossbars)

    def __repr__(self) -> str:
        return f"<{self.topology} circuit: {self.size} neurons, {self.resistors} crossbar resistors>"
