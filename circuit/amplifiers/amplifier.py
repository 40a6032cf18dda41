"""What every kind of amplifier offers, as the ideal one does it."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from hoptank.circuit.model.neuron import Neuron
from hoptank.circuit.spice.elements import Element, Subcircuit, voltage_source

#: An ideal op-amp with an offset on its node `plus`. A voltage gain would lift that offset's last bit past ngspice's
#: tolerance.
OFFSET_OPAMP = Element("Gideal", ("0", "out", "plus", "minus"), 1e6)
_IDEAL_GAIN = 1e12
_IDEAL_SWING_VOLTS = 10.0


class Input(NamedTuple):
    """What a subcircuit acts on, after its own errors: as a formula, and as a node that `elements` drive."""

    volts: Any
    node: str
    elements: tuple[Element, ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class Amplifier:
    """Ideal sources. A real kind is a subclass, whose fields are the keys of `Hardware` that it reads.

    Attributes:
        real: whether it has rails and a bandwidth, and its outputs can be loaded.
        transistors: whether they make its curve, which then only comes near `curve`.
        slack: what the path leg multiplies its limits by, for the effects that only ngspice models.
    """

    real: ClassVar[bool] = False
    transistors: ClassVar[bool] = False
    slack: ClassVar[float] = 1.0
    output_volts: float

    def curve(self, neuron: Neuron, u: Any) -> Any:
        """The volts on its output."""
        return self.output_volts * neuron(u)

    def subcircuits(self) -> list[Subcircuit]:
        """Those that its elements use."""
        return []

    def output_stage(
        self, neuron: Neuron, source: Input, input_volts: float, widening: float
    ) -> list[Element]:
        """Elements that put the curve on the node `out`. One unit of u is `input_volts` at room temperature."""
        return [voltage_source("Bout", "out", self.curve(neuron, source.volts / (input_volts * widening)))]

    def inverter(self, source: Input) -> list[Element]:
        """Elements that put the inverse of `source` on the node `out`."""
        return [voltage_source("Bout", "out", -source.volts)]

    def opamp(self, plus: str) -> Element:
        """An op-amp from the nodes `plus` and `minus` to `out`."""
        if plus == "0":
            return Element("Eideal", ("out", "0", plus, "minus"), _IDEAL_GAIN)
        return OFFSET_OPAMP

    @property
    def gain(self) -> float:
        """An op-amp's DC gain, as the as-built model takes it."""
        return math.inf

    @property
    def swing_volts(self) -> float:
        """How far the scales may let a neuron's input swing."""
        return _IDEAL_SWING_VOLTS

    @property
    def diode_volts(self) -> float | None:
        """If its curve allows two diodes to make the extra drift, the volts that one width must then have."""
        return None

    def input_errors(self, neuron: Neuron, input_volts: float) -> tuple[float, float]:
        """The volts that its output stage adds to its input, and the amperes that it draws from there."""
        return 0.0, 0.0

    def only_in_ngspice(self, neuron: Neuron) -> list[str]:
        """The effects that its subcircuits have, and that the as-built model lacks."""
        return []

    def supply_watts(self, opamps: int) -> float:
        """What so many of its op-amps draw from the rails at rest."""
        return 0.0
