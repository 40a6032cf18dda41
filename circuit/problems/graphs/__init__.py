"""Problems that are stated by a graph.

May import: circuit.model.
"""
