"""Built-in energies with several wells, for studying annealing. None has a leak, as the theory assumes."""

import math

from hoptank.circuit.model.model import Anneal
from hoptank.circuit.model.neuron import Neuron
from hoptank.circuit.model.schedule import Geometric
from hoptank.circuit.values import whole
from hoptank.designs.design import Design

MAX_DIMENSIONS = 400


def tilted_well() -> Design:
    """Two wells in one dimension. The deeper is near x = -0.74."""
    return _annealed("x0**4 - x0**2 + 0.15*x0", hottest=0.3)


def many_wells() -> Design:
    """Nine wells in two dimensions, on a coupled bowl. The deepest is at (2/3, -2/3)."""
    bowl = "0.25*((x0 - 0.6)**2 + (x1 + 0.6)**2) + 0.05*x0*x1"
    return _annealed(f"{bowl} - 0.15*(cos(3*pi*x0) + cos(3*pi*x1))", hottest=0.3)


def rastrigin(dimensions: int = 2) -> Design:
    """Rastrigin's function of y = 2.5 x, divided by 100: five wells an axis, the deepest at x = 0."""
    axes = range(whole("the number of dimensions", dimensions, 1, MAX_DIMENSIONS))
    terms = (f"0.0625*x{i}**2 - 0.1*cos(5*pi*x{i})" for i in axes)
    return _annealed(f"{dimensions / 10} + " + " + ".join(terms), hottest=0.15)


def _annealed(expression: str, hottest: float) -> Design:
    from hoptank.circuit.model.smooth import Smooth

    anneal = Anneal(duration=40.0, jitter=1.5, temperature=Geometric(hottest, hottest / 30))
    return Design(Smooth(expression), Neuron(tau=math.inf), anneal)
