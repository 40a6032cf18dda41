"""The mathematics, in model units: energies, neurons, schedules, and the force that they add up to.

May import: circuit.model.formulas.
"""
