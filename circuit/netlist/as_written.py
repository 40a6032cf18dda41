"""The circuit that a deck stands for, where it was written at other scales than its design would now choose."""

from dataclasses import replace

import numpy as np

from hoptank.circuit.model.model import Model
from hoptank.circuit.network.builder import build
from hoptank.circuit.network.circuit import Circuit
from hoptank.circuit.spice.cards import Cards
from hoptank.circuit.spice.deck import Deck
from hoptank.circuit.spice.text import parse_literal

_SCALES = ("time_unit", "input_volts", "output_volts")


def as_written(deck: Deck, model: Model, circuit: Circuit) -> Circuit:
    """`circuit`, or the same design built at the scales in the deck's header and with the topology in its title."""
    hardware, title = circuit.hardware, deck.text.partition("\n")[0].lower().split()
    topology = next((word for word in title if word in ("passive", "active")), circuit.topology)
    stated = {name: getattr(deck.header, name) for name in _SCALES}
    chosen = [getattr(circuit.scales, name) for name in _SCALES]
    if topology == circuit.topology and np.allclose(list(stated.values()), chosen, rtol=1e-4, atol=0):
        return circuit
    farads = hardware.capacitance
    if farads is None:
        # The header leaves out the capacitors, and those that hoptank chooses are all alike.
        values = [
            card[3] for card in Cards(deck).elements if card.kind == "c" and card[3:] and card[3][0].isdigit()
        ]
        farads = float(np.median(list(map(parse_literal, values)))) if values else circuit.scales.capacitance
        if hardware.imperfections:
            farads = 10 ** np.round(np.log10(farads))
    return build(model, replace(hardware, topology=topology, capacitance=farads, **stated), seed=circuit.seed)
