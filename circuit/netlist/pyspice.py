"""A circuit as a PySpice `Circuit`, for users to extend."""

from collections.abc import Iterable
from typing import Any

from PySpice.Spice.Netlist import Circuit as SpiceCircuit
from PySpice.Spice.Netlist import SubCircuit

from hoptank.circuit.netlist.wiring import Wiring
from hoptank.circuit.netlist.writer import options, title
from hoptank.circuit.network.circuit import Circuit
from hoptank.circuit.spice.elements import Element, as_text


def to_pyspice(circuit: Circuit) -> Any:
    """The same elements, nodes, options and seed as the written deck, without its analysis."""
    wiring = Wiring(circuit)
    result = SpiceCircuit(title(circuit))
    result.raw_spice = options(circuit) + "\n"
    for part in wiring.subcircuits():
        subcircuit = SubCircuit(part.name, *part.pins, **dict.fromkeys(part.parameters, 0))
        _add(subcircuit, part.elements)
        result.subcircuit(subcircuit)
    _add(result, (element for element in wiring.elements() if isinstance(element, Element)))
    return result


def _add(netlist: Any, elements: Iterable[Element]) -> None:
    for element in elements:
        kind, label, nodes, value = element.kind, element.name[1:], element.nodes, element.value
        keywords = {name.lower(): as_text(each) for name, each in element.parameters.items()}
        if kind in "DQ" or not nodes:
            # PySpice would want these as objects of its own, and a user's cards can be anything.
            netlist.raw_spice += element.line() + "\n"
        elif kind == "X":
            netlist.X(label, value, *nodes, **keywords)
        elif kind == "B":
            netlist.B(label, *nodes, **keywords)
        else:
            add = getattr(netlist, {"E": "VCVS", "G": "VCCS"}.get(kind, kind))
            add(label, *nodes, value if isinstance(value, str) else float(value), **keywords)
