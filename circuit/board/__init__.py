"""From a deck's elements to parts that can be bought, their packages and their drawings.

May import: circuit.model, circuit.spice, circuit.amplifiers, circuit.network, circuit.netlist.
"""
