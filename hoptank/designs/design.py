"""A design: the mathematics, how to build it, and the problem that it solves, if any."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from hoptank.circuit.formats.reading import Reading
from hoptank.circuit.model.energy import Energy
from hoptank.circuit.model.model import Anneal, Model
from hoptank.circuit.model.neuron import Neuron
from hoptank.circuit.network.hardware import Hardware
from hoptank.circuit.problems.lowest import LowestEnergy
from hoptank.circuit.problems.problem import Problem
from hoptank.circuit.values import set_fields


@dataclass(frozen=True, eq=False)
class Design:
    """The tables of a design file.

    Attributes:
        problem: what decodes the outputs; without one, they are the answer.
        encoded: the problem that the network was made for. `load` makes a new one if `problem` has been replaced.
        revisions: the tables that were laid over the defaults, in order.
        reading: what was read from the problem's file, if it has one.
    """

    energy: Energy
    neuron: Neuron = field(default_factory=Neuron)
    anneal: Anneal = field(default_factory=Anneal)
    circuit: Hardware = field(default_factory=Hardware)
    problem: Problem | None = None
    revisions: tuple[dict[str, Any], ...] = field(default=(), repr=False)
    reading: Reading | None = field(default=None, repr=False)
    encoded: Problem | None = field(default=None, repr=False)

    @staticmethod
    def of(source: Model | Problem) -> Design:
        """A model as it is, or a problem with its default encoding."""
        problem, model = (source, source.model()) if isinstance(source, Problem) else (None, source)
        design = Design(model.energy, model.neuron, model.anneal, problem=problem, encoded=problem)
        # Filling the cache spares a second build, which would outlast a small problem's anneal.
        set_fields(design, model=model)
        return design

    @cached_property
    def model(self) -> Model:
        return Model(self.energy, self.neuron, self.anneal)

    @property
    def posed(self) -> Problem:
        """Its problem, or for a bare energy that of minimising it."""
        return self.problem or LowestEnergy(self.model)
