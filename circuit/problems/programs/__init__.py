"""Linear, quadratic and mixed programs, from their constraints to their networks.

May import: circuit.model.
"""
