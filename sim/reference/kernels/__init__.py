"""The reference's compiled loops.

May import: circuit.model.neuron.
"""
