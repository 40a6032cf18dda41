"""The reference integrator. It knows no deck, so that a fault in one can't cancel out.

May import: circuit.model, circuit.network.as_built, circuit.network.builder, circuit.network.hardware,
sim.reference.kernels.
"""
