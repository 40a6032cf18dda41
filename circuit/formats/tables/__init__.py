"""Spreadsheets and arrays, and the problems that they state.

May import: circuit.model, circuit.problems.
"""
