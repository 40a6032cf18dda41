"""The kinds of amplifier that a neuron can be built on.

May import: circuit.model, circuit.spice.
"""
