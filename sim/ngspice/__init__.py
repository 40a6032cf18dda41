"""Running a deck in ngspice, whole or partitioned, and reading what it recorded.

May import: circuit.model, circuit.spice, circuit.amplifiers, circuit.network, circuit.netlist.
"""
