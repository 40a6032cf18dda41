"""Amplifiers of real op-amps, and the linear circuits made of one. Rails are the nodes `vpos` and `vneg`."""

import math
from dataclasses import dataclass

import numpy as np

from hoptank.circuit.amplifiers.amplifier import Amplifier, Input
from hoptank.circuit.model.neuron import Neuron
from hoptank.circuit.spice import vendor
from hoptank.circuit.spice.elements import Element, Subcircuit, card, current_source, voltage_source
from hoptank.circuit.spice.text import voltage

#: The subcircuit of one real op-amp.
CORE, _PINS = "opamp_core", ("plus", "minus", "out")
STAGE_OHMS = 1e4
# Small beside a neuron's, so that ngspice's steps follow the network and not the op-amps' own poles.
_POLE_FARADS = 1e-11
_CLAMP_STIFFNESS = 100.0
_DIVIDER_OHMS = 100.0


@dataclass(frozen=True, eq=False, kw_only=True)
class OpAmpAmplifier(Amplifier):
    """Every op-amp is a macromodel or a vendor's model. The curve is a formula, which one of them buffers."""

    real = True
    slack = 10.0
    supply_volts: float
    opamp_gain: float
    opamp_bandwidth: float
    opamp_slew: float
    opamp_idle_amps: float
    opamp_file: vendor.VendorOpAmp | None

    def subcircuits(self) -> list[Subcircuit]:
        return [self._vendor_core(self.opamp_file) if self.opamp_file else self._macromodel()]

    def output_stage(
        self, neuron: Neuron, source: Input, input_volts: float, widening: float
    ) -> list[Element]:
        volts = self.curve(neuron, source.volts / (input_volts * widening))
        return [voltage_source("Bshape", "shape", volts), *scaler("shape", "out", 1.0)]

    def inverter(self, source: Input) -> list[Element]:
        return [*source.elements, *inverter(source.node, "out")]

    def opamp(self, plus: str) -> Element:
        return Element("Xcore", (plus, "minus", "out"), CORE)

    @property
    def gain(self) -> float:
        return math.inf if self.opamp_file else self.opamp_gain

    @property
    def swing_volts(self) -> float:
        return self.supply_volts * 2 / 3

    def only_in_ngspice(self, neuron: Neuron) -> list[str]:
        if self.opamp_file:
            return ["all that the op-amp's own subcircuit does"]
        return ["op-amp bandwidth, slew rate and rails, and the output stages' finite gain"]

    def supply_watts(self, opamps: int) -> float:
        return 2 * self.supply_volts * (opamps * self.opamp_idle_amps)

    def rails(self) -> list[Element]:
        """The two supplies. Each subcircuit has its own, which keeps ngspice's matrix sparse."""
        return [
            Element("Vpos", ("vpos", "0"), self.supply_volts, role="supply"),
            Element("Vneg", ("vneg", "0"), -self.supply_volts, role="supply"),
        ]

    def _vendor_core(self, model: vendor.VendorOpAmp) -> Subcircuit:
        instance = Element("Xpart", ("plus", "minus", "vpos", "vneg", "out"), vendor.NAME)
        rest = model.measured.rest if model.measured else ()
        start = [card(" ".join([".ic", *(f"v({node})={volts:.9g}" for node, volts in rest)]))] if rest else []
        elements = (*map(card, model.cards), *self.rails(), instance, *start)
        return Subcircuit(CORE, _PINS, f"{model.name} of circuit.opamp_file, in ngspice's dialect.", elements)

    def _macromodel(self) -> Subcircuit:
        """One pole that a limited current charges, held within the rails."""
        siemens = 2 * math.pi * self.opamp_bandwidth * _POLE_FARADS
        most_amps, pole = self.opamp_slew * _POLE_FARADS, voltage("pole")
        drive = most_amps * np.tanh(siemens / most_amps * (voltage("plus") - voltage("minus")))
        beyond = np.maximum(pole - self.supply_volts, 0) + np.minimum(pole + self.supply_volts, 0)
        return Subcircuit(
            CORE,
            _PINS,
            f"An op-amp: gain {self.opamp_gain:g}, {self.opamp_bandwidth / 1e6:g} MHz,"
            f" {self.opamp_slew / 1e6:g} V/us, rails at +-{self.supply_volts:g} V.",
            (
                current_source("Bdrive", ("0", "pole"), drive - _CLAMP_STIFFNESS * siemens * beyond),
                Element("Cpole", ("pole", "0"), _POLE_FARADS),
                Element("Rpole", ("pole", "0"), self.opamp_gain / siemens),
                Element("Eout", ("out", "0", "pole", "0"), 1.0),
            ),
        )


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
