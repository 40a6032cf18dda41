"""The stages of a force as parts: how each kind is wired, and how it is read back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, cast

import numpy as np

from hoptank.circuit.model.mix import Mix
from hoptank.circuit.model.stages import Buses, Control, Multipliers, Pins, Rectifiers, Stage
from hoptank.circuit.network.parts import Errors, Mismatch, Summers
from hoptank.circuit.spice.text import literal, voltage
from hoptank.circuit.values import Array


class Wires(NamedTuple):
    """What a stage is wired to: each signal's node, its volts a unit, and model time as a formula."""

    nodes: Sequence[str]
    volts: Array
    time: Any


@dataclass(frozen=True, eq=False)
class BuiltStage:
    """The parts of a model's stage: summing amplifiers, a behavioural source for each signal, both, or neither.

    Attributes:
        stem: what the names of its nodes start with.
        noun: what a report counts its parts as, if it does.
        has_sources: whether a source drives each of its nodes.
        place: the range of signals that it puts out.
        summers: the amplifiers that make its `mix`, if it has one.
    """

    stem: ClassVar[str]
    noun: ClassVar[str] = ""
    has_sources: ClassVar[bool] = False
    ideal: Stage
    place: slice
    summers: Summers | None

    def nodes(self, numbers: Iterator[int]) -> list[str]:
        """A name for each of its signals. Stages with the same stem share their `numbers`."""
        return [f"{self.stem}{next(numbers)}" for _ in range(len(self.ideal))]

    def summed(self, node: str) -> str:
        """The output of the summing amplifier behind one of its nodes."""
        return f"{node}_raw" if self.has_sources else node

    def heading(self, wires: Wires) -> str:
        """The comment above its elements."""
        return f"{self.noun.capitalize()}."

    def source(self, row: int, wires: Wires) -> Any:
        """The formula of one of its sources, in volts."""
        raise NotImplementedError

    def errors(self, mismatch: Mismatch) -> Errors | None:
        """The errors of its sources, if they can have any."""
        return None

    def read_back(self, mix: Mix) -> Stage:
        """The stage that these parts compute, where its summing amplifiers are found to make `mix`."""
        return replace(cast(Buses, self.ideal), mix=mix)


class _Buses(BuiltStage):
    stem, noun = "bus", "summing buses"


class _Rectifiers(_Buses):
    has_sources = True

    def heading(self, wires: Wires) -> str:
        return "Rectifying buses: each puts out min(sum, 0)."

    def source(self, row: int, wires: Wires) -> Any:
        return np.minimum(voltage(self.summed(wires.nodes[self.place.start + row])), 0)


class _Multipliers(BuiltStage):
    stem, noun, has_sources = "mul", "multipliers", True
    ideal: Multipliers

    def heading(self, wires: Wires) -> str:
        return f"Multipliers: each scales a signal by {wires.nodes[self.ideal.gain]}."

    def source(self, row: int, wires: Wires) -> Any:
        factor, gain = (voltage(wires.nodes[k]) for k in (self.ideal.factors[row], self.ideal.gain))
        return factor * gain / wires.volts[0]

    def errors(self, mismatch: Mismatch) -> Errors:
        return mismatch.multipliers


class _Control(BuiltStage):
    stem, has_sources = "", True
    ideal: Control

    def nodes(self, numbers: Iterator[int]) -> list[str]:
        return [self.ideal.name]

    def heading(self, wires: Wires) -> str:
        return f"Control voltage: {self.ideal.name}, at {literal(wires.volts[self.place.start])} V a unit."

    def source(self, row: int, wires: Wires) -> Any:
        return wires.volts[self.place.start] * self.ideal.schedule(wires.time)


class _Pins(BuiltStage):
    stem, noun = "in", "input pins"


BUILT: dict[type[Stage], type[BuiltStage]] = {
    Buses: _Buses,
    Rectifiers: _Rectifiers,
    Multipliers: _Multipliers,
    Control: _Control,
    Pins: _Pins,
}
