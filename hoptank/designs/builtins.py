"""Designs that need no file."""

import re
from collections.abc import Callable
from functools import partial

from hoptank.circuit.model.energy import Quadratic
from hoptank.circuit.model.model import Anneal
from hoptank.circuit.problems.problem import Problem
from hoptank.circuit.problems.registry import EXAMPLES
from hoptank.designs import landscapes
from hoptank.designs.design import Design


def _doublewell() -> Design:
    """One neuron whose positive feedback outweighs its leak, so that E + L has two wells."""
    return Design(Quadratic([[2.0]], bias=0.1), anneal=Anneal(duration=200.0, temperature=0.5))


BUILTINS: dict[str, Callable[[], Design | Problem]] = {
    **EXAMPLES,
    "doublewell": _doublewell,
    "tiltedwell": landscapes.tilted_well,
    "manywells": landscapes.many_wells,
    "rastrigin": landscapes.rastrigin,
}


def builtin(name: str) -> Callable[[], Design | Problem] | None:
    """What makes the built-in of that name, if there is one. `rastrigin7` has seven dimensions."""
    if sized := re.fullmatch(r"rastrigin([0-9]{1,9})", name.lower()):
        return partial(landscapes.rastrigin, int(sized[1]))
    return BUILTINS.get(name.lower())
