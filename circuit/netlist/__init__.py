"""From a circuit's parts to SPICE elements and a deck.

May import: circuit.model, circuit.spice, circuit.amplifiers, circuit.network.
"""
