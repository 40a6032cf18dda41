"""The lines that a deck is made of."""

from typing import Any, NamedTuple

from hoptank.circuit.spice.text import formula_text, literal


class Element(NamedTuple):
    """One line of a deck. The first letter of `name` is the kind of part, as in SPICE."""

    name: str
    nodes: tuple[str, ...]
    value: float | str
    parameters: str = ""


class Subcircuit(NamedTuple):
    name: str
    pins: tuple[str, ...]
    purpose: str
    elements: tuple[Element, ...]
    parameters: tuple[str, ...] = ()


def behavioural(name: str, node: str, volts: Any) -> Element:
    """A source that holds `node` at a formula's value."""
    return Element(name, (node, "0"), f"V={formula_text(volts)}")


def card(text: str) -> Element:
    """A line that is written as it stands, such as a `.model`."""
    first, _, rest = text.partition(" ")
    return Element(first, (), rest)


def assignments(**values: float) -> str:
    """Parameters, as an element's line gives them."""
    return " ".join(f"{name}={literal(value)}" for name, value in values.items())
