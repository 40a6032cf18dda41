"""The commands as Python functions, and their results.

May import: circuit, sim, designs.
"""
