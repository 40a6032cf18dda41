"""Rows of like parts, with their values in SI units, held in arrays."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hoptank.circuit.model.schedule import Schedule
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


@dataclass(frozen=True, eq=False)
class Summers:
    """Inverting summing amplifiers, one for each row of `crossbar`."""

    crossbar: Crossbar
    feedback_ohms: Array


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


@dataclass(frozen=True, eq=False)
class Errors:
    """Of a row of like active parts: each one's offset, and the share by which its gain is too high."""

    offset_volts: Array
    slope: Array


@dataclass(frozen=True, eq=False, kw_only=True)
class Mismatch:
    """The errors of the active parts in one Monte Carlo sample. All but `amplifiers` have an entry a signal.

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
    def none(neurons: int, signals: int) -> Mismatch:
        few, all_ = (Errors(np.zeros(n), np.zeros(n)) for n in (neurons, signals))
        return Mismatch(amplifiers=few, inverters=all_, multipliers=all_, opamp_volts=np.zeros(signals))
