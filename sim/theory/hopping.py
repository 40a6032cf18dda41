"""A backward Euler step for mass that hops along lines of cells."""

from hoptank.circuit.values import Array
from hoptank.sim.compiling import kernel


@kernel
def hop(mass: Array, up: Array, down: Array, h: float, inverse: Array) -> None:
    """Advance each row of `mass` by `h`. `up` and `down` are the rates across the faces between its cells.

    The elimination carries each pivot's excess over its outflow, and so never subtracts. A library solver
    does, and on a long step loses more mass to rounding than truly leaves a deep well.
    """
    lines, cells = mass.shape
    for k in range(lines):
        excess = 1.0
        for i in range(cells - 1):
            inverse[i] = 1 / (excess + h * up[k, i])
            mass[k, i + 1] += h * up[k, i] * inverse[i] * mass[k, i]
            excess = 1 + h * down[k, i] * excess * inverse[i]
        mass[k, -1] /= excess
        for i in range(cells - 2, -1, -1):
            mass[k, i] = (mass[k, i] + h * down[k, i] * mass[k, i + 1]) * inverse[i]
