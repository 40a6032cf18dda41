"""The cross-check: a module or a folder for each leg, and the verdict that they add up to.

May import: circuit, sim.
"""
