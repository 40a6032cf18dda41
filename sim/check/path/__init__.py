"""The path leg: ngspice's waveforms against a replay of their own noise.

May import: circuit, sim.ngspice, sim.reference.
"""
