"""What follows from a model without running it: its Gibbs distribution, its gap, and whether it must converge.

May import: circuit.model.
"""
