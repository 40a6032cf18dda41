"""The circuit, in SI units: a designer's choices, the values of the parts, and their errors.

May import: circuit.model, circuit.spice, circuit.amplifiers.
"""
