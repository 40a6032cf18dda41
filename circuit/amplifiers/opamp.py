"""The op-amp, and the linear stages made of one. Rails are the nodes `vpos` and `vneg`."""

import math

import numpy as np

from hoptank.circuit.network.hardware import Hardware
from hoptank.circuit.spice import vendor
from hoptank.circuit.spice.elements import Element, Subcircuit, card
from hoptank.circuit.spice.text import voltage

#: The subcircuit of one real op-amp, with the pins plus, minus and out.
CORE = "opamp_core"
STAGE_OHMS = 1e4
# Small beside a neuron's, so that ngspice's steps follow the network and not the op-amps' own poles.
_POLE_FARADS = 1e-11
_CLAMP_STIFFNESS = 100.0
_DIVIDER_OHMS = 100.0


def core(hardware: Hardware) -> Subcircuit:
    """The user's op-amp, or else one pole that a limited current charges, held within the rails."""
    pins = ("plus", "minus", "out")
    if model := hardware.opamp_file:
        instance = Element("Xpart", ("plus", "minus", "vpos", "vneg", "out"), vendor.NAME)
        rest = model.measured.rest if model.measured else ()
        start = [card(" ".join([".ic", *(f"v({node})={volts:.9g}" for node, volts in rest)]))] if rest else []
        elements = (*map(card, model.cards), *rails(hardware), instance, *start)
        return Subcircuit(CORE, pins, f"{model.name} of circuit.opamp_file, in ngspice's dialect.", elements)
    siemens = 2 * math.pi * hardware.opamp_bandwidth * _POLE_FARADS
    most_amps, pole = hardware.opamp_slew * _POLE_FARADS, voltage("pole")
    drive = most_amps * np.tanh(siemens / most_amps * (voltage("plus") - voltage("minus")))
    beyond = np.maximum(pole - hardware.supply_volts, 0) + np.minimum(pole + hardware.supply_volts, 0)
    return Subcircuit(
        CORE,
        pins,
        f"An op-amp: gain {hardware.opamp_gain:g}, {hardware.opamp_bandwidth / 1e6:g} MHz,"
        f" {hardware.opamp_slew / 1e6:g} V/us, rails at +-{hardware.supply_volts:g} V.",
        (
            Element("Bdrive", ("0", "pole"), f"I={drive - _CLAMP_STIFFNESS * siemens * beyond}"),
            Element("Cpole", ("pole", "0"), _POLE_FARADS),
            Element("Rpole", ("pole", "0"), hardware.opamp_gain / siemens),
            Element("Eout", ("out", "0", "pole", "0"), 1.0),
        ),
    )


def rails(hardware: Hardware) -> list[Element]:
    """The two supplies. Each subcircuit has its own, which keeps ngspice's matrix sparse."""
    volts = hardware.supply_volts
    return [Element("Vpos", ("vpos", "0"), volts), Element("Vneg", ("vneg", "0"), -volts)]


def inverter(source: str, out: str) -> list[Element]:
    """A gain of -1."""
    return [
        Element("Rinvert_in", (source, "invert"), STAGE_OHMS),
        Element("Rinvert_back", (out, "invert"), STAGE_OHMS),
        Element("Xinvert", ("0", "invert", out), CORE),
    ]


def scaler(source: str, out: str, gain: float) -> list[Element]:
    """Any positive gain, which draws no current from `source`."""
    if math.isclose(gain, 1):
        return [Element("Xscale", (source, out, out), CORE)]
    if gain > 1:
        lower = STAGE_OHMS / math.sqrt(gain - 1)
        return [
            Element("Xscale", (source, "scale", out), CORE),
            Element("Rscale_back", (out, "scale"), lower * (gain - 1)),
            Element("Rscale_foot", ("scale", "0"), lower),
        ]
    return [
        Element("Xbuffer", (source, "buffer", "buffer"), CORE),
        *divider("scale", "buffer", gain),
        Element("Xscale", ("scale", out, out), CORE),
    ]


def scaler_offset(gain: float, offset_volts: float, bias_amps: float) -> float:
    """What the offsets and bias currents of a scaler's op-amps add to its input."""
    if math.isclose(gain, 1):
        return offset_volts
    if gain > 1:
        return offset_volts + bias_amps * STAGE_OHMS * math.sqrt(gain - 1) / gain
    return offset_volts * (1 + 1 / gain) - bias_amps * _divider_ohms(gain) * (1 - gain)


def divider(node: str, source: str, share: float) -> list[Element]:
    """Puts `share` of `source` on `node`."""
    total = _divider_ohms(share)
    return [
        Element(f"R{node}_top", (source, node), total * (1 - share)),
        Element(f"R{node}_foot", (node, "0"), total * share),
    ]


def _divider_ohms(share: float) -> float:
    return max(STAGE_OHMS, _DIVIDER_OHMS / min(share, 1 - share))
