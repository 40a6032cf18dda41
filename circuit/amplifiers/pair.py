"""Junctions: a transistor pair gives tanh(v / 2Vt), and two antiparallel diodes give sinh(v / Vt)."""

import math

from hoptank.circuit.amplifiers.opamp import CORE, scaler
from hoptank.circuit.model.neuron import Neuron
from hoptank.circuit.network.hardware import ROOM, ZERO_CELSIUS, Hardware
from hoptank.circuit.spice.elements import Element, assignments, card

#: Vt = kT/q at room temperature.
THERMAL_VOLTS = 8.617333262e-5 * (ROOM + ZERO_CELSIUS)
#: The input that moves a pair by one width.
PAIR_VOLTS = 2 * THERMAL_VOLTS
NPN, CLAMP, SCHOTTKY = "small_npn", "small_silicon", "schottky"

# So little that the base current drops only 0.5% of a width across the clamp's resistor.
_TAIL_AMPS = 25e-6
_BASE_OHMS = 2e3
_TAIL_DIVIDER_OHMS = 1e5
# Above the clamped base, so that neither transistor saturates.
_LEAST_COLLECTOR_VOLTS = 1.0
_NPN_AMPS = 1e-14
_BARRIER_VOLTS, _BARRIER_POWER = 0.69, 2


def models(hardware: Hardware) -> list[Element]:
    """The `.model` cards of the pair's transistors and clamps."""
    return [
        card(f".model {NPN} npn({assignments(IS=_NPN_AMPS, BF=hardware.current_gain, VAF=100)})"),
        card(f".model {CLAMP} d(IS=2.5e-9 N=1.75)"),
    ]


def output_stage(hardware: Hardware, neuron: Neuron, width_volts: float, source: str) -> list[Element]:
    """Real parts that put Vo g(u) on the node `out`, and draw no current from `source`."""
    gain = drive_gain(hardware, neuron, width_volts)
    if neuron.linear:
        return scaler(source, "out", gain)
    warm = assignments(temp=hardware.ambient)
    return [
        *scaler(source, "drive", gain),
        # A saturated neuron's input reaches volts, which would break down a base-emitter junction.
        Element("Rbase", ("drive", "base"), _BASE_OHMS),
        Element("Dhigh", ("base", "0"), CLAMP, warm),
        Element("Dlow", ("0", "base"), CLAMP, warm),
        Element("Rbalance", ("balance", "0"), _BASE_OHMS),
        Element("Qleft", ("left", "base", "tail"), NPN, warm),
        Element("Qright", ("right", "balance", "tail"), NPN, warm),
        *_tail(hardware, warm),
        *_difference(hardware, neuron),
    ]


def drive_gain(hardware: Hardware, neuron: Neuron, width_volts: float) -> float:
    """Of the op-amps that an output stage starts with."""
    if neuron.linear:
        return hardware.output_volts / width_volts
    # The base currents' drop opposes the input, so the drive makes up for it.
    return (PAIR_VOLTS + _BASE_OHMS * _TAIL_AMPS / (1 + hardware.current_gain)) / width_volts


def diode_model() -> Element:
    """A Schottky diode whose `area` is its saturation current in microamperes."""
    return card(f".model {SCHOTTKY} d({assignments(IS=1e-6, N=1, EG=_BARRIER_VOLTS, XTI=_BARRIER_POWER)})")


def diode_warming(hardware: Hardware) -> float:
    """What the ambient temperature multiplies that diode's saturation current by."""
    warmth = hardware.warmth
    return warmth**_BARRIER_POWER * math.exp(_BARRIER_VOLTS / THERMAL_VOLTS * (1 - 1 / warmth))


def _tail(hardware: Hardware, warm: str) -> list[Element]:
    """A current sink. A plain resistor's current would follow the input, by 4% at the clamp."""
    beta = hardware.current_gain
    base_volts = hardware.supply_volts / 2 - _TAIL_AMPS / beta * _TAIL_DIVIDER_OHMS / 2
    emitter_volts = base_volts - THERMAL_VOLTS * math.log(_TAIL_AMPS / _NPN_AMPS)
    return [
        Element("Qtail", ("tail", "bias", "emitter"), NPN, warm),
        Element("Rbias_top", ("0", "bias"), _TAIL_DIVIDER_OHMS),
        Element("Rbias_foot", ("bias", "vneg"), _TAIL_DIVIDER_OHMS),
        Element("Rtail", ("emitter", "vneg"), emitter_volts / (_TAIL_AMPS * (1 + 1 / beta))),
    ]


def _difference(hardware: Hardware, neuron: Neuron) -> list[Element]:
    """Holds both collectors at one voltage, and turns the difference of their currents into `out`."""
    supply, centre = hardware.supply_volts, neuron.centre * hardware.output_volts
    amps = _TAIL_AMPS / (1 + 1 / hardware.current_gain)
    feedback = amps / (neuron.half_range * hardware.output_volts)
    load = (amps + feedback * (_LEAST_COLLECTOR_VOLTS - centre)) / (supply - _LEAST_COLLECTOR_VOLTS)
    # Moving this much of the right side's conductance from ground to the rail lifts `out` to its centre.
    lift = feedback * centre / supply
    return [
        Element("Rleft", ("vpos", "left"), 1 / load),
        Element("Rright", ("vpos", "right"), 1 / (load + lift)),
        Element("Rback", ("out", "left"), 1 / feedback),
        Element("Rfoot", ("right", "0"), 1 / (feedback - lift)),
        Element("Xdifference", ("right", "left", "out"), CORE),
    ]
