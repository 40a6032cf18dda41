"""Plots, and the HTML report.

May import: circuit, sim, designs, api, sweeping.
"""
