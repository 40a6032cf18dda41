"""Junctions: a transistor pair gives tanh(v / 2Vt), and two antiparallel diodes give sinh(v / Vt)."""

import math
from dataclasses import dataclass

from hoptank.circuit.amplifiers.amplifier import Input
from hoptank.circuit.amplifiers.opamp import CORE, OpAmpAmplifier, scaler, scaler_offset
from hoptank.circuit.model.neuron import Neuron
from hoptank.circuit.spice.elements import Element, assignments, card

#: The temperature that every part is specified at, in degrees Celsius: SPICE's own.
ROOM, ZERO_CELSIUS = 27.0, 273.15
#: Vt = kT/q at room temperature.
THERMAL_VOLTS = 8.617333262e-5 * (ROOM + ZERO_CELSIUS)
# The input that moves a pair by one width.
_PAIR_VOLTS = 2 * THERMAL_VOLTS
NPN, CLAMP, SCHOTTKY = "small_npn", "small_silicon", "schottky"

# So little that the base current drops only 0.5% of a width across the clamp's resistor.
_TAIL_AMPS = 25e-6
_BASE_OHMS = 2e3
_TAIL_DIVIDER_OHMS = 1e5
# Above the clamped base, so that neither transistor saturates.
_LEAST_COLLECTOR_VOLTS = 1.0
_NPN_AMPS = 1e-14
_BARRIER_VOLTS, _BARRIER_POWER = 0.69, 2


@dataclass(frozen=True, eq=False, kw_only=True)
class PairAmplifier(OpAmpAmplifier):
    """Real op-amps, with a transistor pair for the curve."""

    transistors = True
    slack = 30.0
    current_gain: float
    ambient: float

    def output_stage(
        self, neuron: Neuron, source: Input, input_volts: float, widening: float
    ) -> list[Element]:
        gain = self._drive_gain(neuron, input_volts)
        drive = scaler(source.node, "out" if neuron.linear else "drive", gain)
        models = [
            f".model {NPN} npn({assignments({'IS': _NPN_AMPS, 'BF': self.current_gain, 'VAF': 100})})",
            f".model {CLAMP} d(IS=2.5e-9 N=1.75)",
        ]
        pair = [] if neuron.linear else [*self._pair(), *self._difference(neuron)]
        return [*source.elements, *drive, *pair, *self.rails(), *map(card, models)]

    @property
    def diode_volts(self) -> float:
        return _PAIR_VOLTS

    def input_errors(self, neuron: Neuron, input_volts: float) -> tuple[float, float]:
        if not (self.opamp_file and (measured := self.opamp_file.measured)):
            return 0.0, 0.0
        gain = self._drive_gain(neuron, input_volts)
        return scaler_offset(gain, measured.offset_volts, measured.bias_amps), measured.bias_amps

    def only_in_ngspice(self, neuron: Neuron) -> list[str]:
        own = [] if neuron.linear else ["the transistors' base current, Early effect and tail drift"]
        return super().only_in_ngspice(neuron) + own

    def _drive_gain(self, neuron: Neuron, input_volts: float) -> float:
        """Of the op-amps that the output stage starts with."""
        # The base currents' drop opposes the input, so the drive makes up for it.
        pair_volts = _PAIR_VOLTS + _BASE_OHMS * _TAIL_AMPS / (1 + self.current_gain)
        return (self.output_volts if neuron.linear else pair_volts) / (input_volts * neuron.width)

    def _pair(self) -> list[Element]:
        beta, warm = self.current_gain, {"temp": self.ambient}
        base_volts = self.supply_volts / 2 - _TAIL_AMPS / beta * _TAIL_DIVIDER_OHMS / 2
        emitter_volts = base_volts - THERMAL_VOLTS * math.log(_TAIL_AMPS / _NPN_AMPS)
        return [
            # A saturated neuron's input reaches volts, which would break down a base-emitter junction.
            Element("Rbase", ("drive", "base"), _BASE_OHMS),
            Element("Dhigh", ("base", "0"), CLAMP, warm),
            Element("Dlow", ("0", "base"), CLAMP, warm),
            Element("Rbalance", ("balance", "0"), _BASE_OHMS),
            Element("Qleft", ("left", "base", "tail"), NPN, warm),
            Element("Qright", ("right", "balance", "tail"), NPN, warm),
            # A current sink. A plain resistor's current would follow the input, by 4% at the clamp.
            Element("Qtail", ("tail", "bias", "emitter"), NPN, warm, "tail"),
            Element("Rbias_top", ("0", "bias"), _TAIL_DIVIDER_OHMS),
            Element("Rbias_foot", ("bias", "vneg"), _TAIL_DIVIDER_OHMS),
            Element("Rtail", ("emitter", "vneg"), emitter_volts / (_TAIL_AMPS * (1 + 1 / beta))),
        ]

    def _difference(self, neuron: Neuron) -> list[Element]:
        """Holds both collectors at one voltage, and turns the difference of their currents into `out`."""
        supply, centre = self.supply_volts, neuron.centre * self.output_volts
        amps = _TAIL_AMPS / (1 + 1 / self.current_gain)
        feedback = amps / (neuron.half_range * self.output_volts)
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


def diode_model() -> Element:
    """A Schottky diode whose `area` is its saturation current in microamperes."""
    return card(f".model {SCHOTTKY} d(IS=1e-06 N=1 EG={_BARRIER_VOLTS} XTI={_BARRIER_POWER})")


def diode_warming(warmth: float) -> float:
    """What that diode's saturation current is multiplied by, at `warmth` times the room's absolute temperature."""
    return warmth**_BARRIER_POWER * math.exp(_BARRIER_VOLTS / THERMAL_VOLTS * (1 - 1 / warmth))
