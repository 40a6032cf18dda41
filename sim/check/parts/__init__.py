"""The parts leg: each part of a deck, measured in ngspice as an in-circuit tester would measure it.

May import: circuit, sim.ngspice.
"""
