"""Optimisation problems, each with its energy, its default anneal and its decoder.

May import: circuit.model, circuit.problems.
"""
