"""The problem that a bare energy poses."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hoptank.circuit.errors import InputError
from hoptank.circuit.model.model import Model
from hoptank.circuit.problems.problem import MINIMISE, Answer, Problem
from hoptank.circuit.values import Array

_PROBES = 256


@dataclass(frozen=True, eq=False)
class LowestEnergy(Problem):
    """Minimise a model's energy, by its own anneal. The outputs are the solution."""

    network: Model
    quantity = "energy"
    senses = (MINIMISE,)
    continuous = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if asymmetry := self.network.energy.asymmetry:
            raise InputError(f"{asymmetry}, so there is nothing to minimise; `run` simulates it")

    @cached_property
    def constant(self) -> float:
        """An energy has no zero of its own, so its mean over the box stands for one."""
        probes = np.random.default_rng(0).uniform(*self.network.neuron.rails, (_PROBES, self.network.size))
        return float(np.mean(self.network.energy(probes)))

    def model(self) -> Model:
        return self.network

    def decode(self, x: Array) -> Answer:
        return Answer(True, float(self.network.energy(x)), x.tolist())
