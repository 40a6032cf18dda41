"""The lines that a deck is made of."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from hoptank.circuit.spice.text import formula_text, literal

#: What an element is there for.
type Role = Literal[
    "capacitor", "leak", "bias", "coupling", "integrator", "amplifier", "tail", "inverter", "supply", "reset",
    "force", "noise source", "swing", "noise gain", "drift diode", "drift", "temperature", "steady control",
    "feedback", "stage source",
]  # fmt: skip


class Element(NamedTuple):
    """One line of a deck, or one part of a board.

    Attributes:
        value: a number, or the name of a model or a subcircuit. A behavioural source has none.
        neuron: the neuron that it belongs to or feeds, if any.
        note: what a parts list tells the buyer.
    """

    name: str
    nodes: tuple[str, ...]
    value: float | str
    parameters: Mapping[str, float | str] = {}
    role: Role | None = None
    neuron: int | None = None
    note: str = ""

    @property
    def kind(self) -> str:
        """SPICE's letter for this kind of part, such as "R"."""
        return self.name[0]

    def line(self) -> str:
        line = " ".join((self.name, *self.nodes, as_text(self.value)))
        return f"{line.rstrip()} {assignments(self.parameters)}" if self.parameters else line


class Subcircuit(NamedTuple):
    name: str
    pins: tuple[str, ...]
    purpose: str
    elements: tuple[Element, ...]
    parameters: tuple[str, ...] = ()


def voltage_source(name: str, node: str, volts: Any, role: Role | None = None) -> Element:
    """A behavioural source that holds `node` at a formula's value."""
    return Element(name, (node, "0"), "", {"V": formula_text(volts)}, role)


def current_source(name: str, nodes: tuple[str, str], amps: Any, role: Role | None = None) -> Element:
    """A behavioural source that passes a formula's value from the first node to the second."""
    return Element(name, nodes, "", {"I": formula_text(amps)}, role)


def card(text: str) -> Element:
    """A line that is written as it stands, such as a `.model`."""
    first, _, rest = text.partition(" ")
    return Element(first, (), rest)


def assignments(parameters: Mapping[str, float | str]) -> str:
    return " ".join(f"{name}={as_text(value)}" for name, value in parameters.items())


def as_text(value: float | str) -> str:
    return value if isinstance(value, str) else literal(value)
