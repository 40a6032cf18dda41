"""From whatever a user has, and their settings, to a `Design`.

May import: circuit, sim.engines.
"""
