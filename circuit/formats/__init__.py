"""Readers of problem files, a module for each family of formats.

May import: circuit.model, circuit.problems, circuit.formats.tables.
"""
