"""A circuit as a PySpice `Circuit`, for users to extend."""

from collections.abc import Iterable
from typing import Any

from PySpice.Spice.Netlist import Circuit as SpiceCircuit
from PySpice.Spice.Netlist import SubCircuit

from hoptank.circuit.netlist.wiring import Element, Wiring
from hoptank.circuit.netlist.writer import options, title
from hoptank.circuit.network.parts import Circuit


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
    for name, nodes, value, parameters in elements:
        kind, label = name[0], name[1:]
        if kind in "DQ" or not nodes:
            # PySpice would want these as objects of its own, and a user's cards can be anything.
            netlist.raw_spice += " ".join([name, *nodes, str(value), parameters]) + "\n"
            continue
        keywords = dict(pair.split("=") for pair in parameters.split())
        if kind == "X":
            netlist.X(label, value, *nodes, **keywords)
        elif kind == "B":
            quantity, formula = str(value).split("=")
            netlist.B(label, *nodes, **{quantity.lower(): formula})
        else:
            add = netlist.VCVS if kind == "E" else getattr(netlist, kind)
            add(label, *nodes, value if isinstance(value, str) else float(value), **keywords)
