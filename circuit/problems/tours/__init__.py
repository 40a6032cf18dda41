"""The travelling salesman: distances, networks and tours.

May import: circuit.model.
"""
