"""Designs that need no file: each problem's example, and energies with several wells."""

import math
import re
from collections.abc import Callable
from functools import partial

from hoptank.circuit.model.energy import Quadratic
from hoptank.circuit.model.model import Anneal
from hoptank.circuit.model.neuron import Neuron
from hoptank.circuit.model.schedule import Geometric
from hoptank.circuit.problems.problem import Problem
from hoptank.circuit.problems.registry import EXAMPLES
from hoptank.circuit.values import whole
from hoptank.designs.design import Design
lazy from hoptank.circuit.model.smooth import Smooth

MAX_DIMENSIONS = 400
# A landscape's anneal starts at a temperature about as high as its barriers, and ends `_COOLING` times colder.
_WELLS_TEMPERATURE, _RASTRIGIN_TEMPERATURE, _COOLING = 0.3, 0.15, 30
# The jitter, in widths, spreads the starts over the whole box.
_DURATION, _JITTER = 40.0, 1.5


def _doublewell() -> Design:
    """One neuron whose positive feedback outweighs its leak, so that E + L has two wells."""
    return Design(Quadratic([[2.0]], bias=0.1), anneal=Anneal(duration=200.0, temperature=0.5))


def _tilted_well() -> Design:
    """Two wells in one dimension. The deeper is near x = -0.74."""
    return _annealed("x0**4 - x0**2 + 0.15*x0", _WELLS_TEMPERATURE)


def _many_wells() -> Design:
    """Nine wells in two dimensions, on a coupled bowl. The deepest is at (2/3, -2/3)."""
    bowl = "0.25*((x0 - 0.6)**2 + (x1 + 0.6)**2) + 0.05*x0*x1"
    return _annealed(f"{bowl} - 0.15*(cos(3*pi*x0) + cos(3*pi*x1))", _WELLS_TEMPERATURE)


def _rastrigin(dimensions: int = 2) -> Design:
    """Rastrigin's function of y = 2.5 x, divided by 100: five wells an axis, the deepest at x = 0."""
    axes = range(whole("the number of dimensions", dimensions, 1, MAX_DIMENSIONS))
    terms = (f"0.0625*x{i}**2 - 0.1*cos(5*pi*x{i})" for i in axes)
    return _annealed(f"{dimensions / 10} + " + " + ".join(terms), _RASTRIGIN_TEMPERATURE)


def _annealed(expression: str, hottest: float) -> Design:
    """A landscape for studying annealing. It has no leak, as the theory assumes."""
    anneal = Anneal(duration=_DURATION, jitter=_JITTER, temperature=Geometric(hottest, hottest / _COOLING))
    return Design(Smooth(expression), Neuron(tau=math.inf), anneal)


BUILTINS: dict[str, Callable[[], Design | Problem]] = {
    **EXAMPLES,
    "doublewell": _doublewell,
    "tiltedwell": _tilted_well,
    "manywells": _many_wells,
    "rastrigin": _rastrigin,
}


def builtin(name: str) -> Callable[[], Design | Problem] | None:
    """What makes the built-in of that name, if there is one. `rastrigin7` has seven dimensions."""
    if sized := re.fullmatch(r"rastrigin([0-9]{1,9})", name.lower()):
        return partial(_rastrigin, int(sized[1]))
    return BUILTINS.get(name.lower())
