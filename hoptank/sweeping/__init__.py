"""Sweeps: their jobs, their workers, their store and their table.

May import: circuit, sim, designs, api.
"""
