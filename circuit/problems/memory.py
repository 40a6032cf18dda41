"""Associative memory: from a damaged cue, the network falls to the pattern that it came from."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from hoptank.circuit import values
from hoptank.circuit.errors import InputError
from hoptank.circuit.model.energy import Quadratic
from hoptank.circuit.model.model import Anneal, Model
from hoptank.circuit.model.neuron import Neuron
from hoptank.circuit.problems.problem import MINIMISE, Answer, Problem
from hoptank.circuit.values import Array, set_fields

MAX_BITS = math.isqrt(values.MAX_COUPLINGS)
# A stored bit feels a field near 1. With this width it saturates, while mixtures of patterns stay unstable.
_WIDTH = 0.4
# Recall has no noise, so its runs differ only by this jitter about the cue, in widths.
_DURATION, _JITTER = 30.0, 0.1


@dataclass(frozen=True, eq=False)
class Memory(Problem):
    """Stored patterns, one a row, of -1 and 1 or of 0 and 1. A valid state is one of them, not its inverse.

    Attributes:
        cue: the start, written like a pattern. A value half-way between the two stands for an unknown bit.
        rule: "projection" stores any independent patterns exactly. "hebb" is Hopfield's sum of outer
            products, which holds about 0.14 uncorrelated patterns a neuron.
    """

    patterns: Any
    cue: Any
    rule: str = "projection"
    quantity = "pattern energy"
    senses = (MINIMISE,)
    options = ("cue", "rule")

    def __post_init__(self) -> None:
        super().__post_init__()
        table = values.matrix("patterns", self.patterns)
        if not all(1 <= length <= MAX_BITS for length in table.shape):
            raise InputError(f"patterns has shape {table.shape}; expected 1 to {MAX_BITS:,} each way")
        patterns = table.toarray()
        if not (np.isin(patterns, (0, 1)).all() or np.isin(patterns, (-1, 1)).all()):
            raise InputError("patterns must hold only -1 and 1, or only 0 and 1")
        set_fields(
            self,
            patterns=patterns.astype(int),
            cue=values.vector("cue", self.cue, table.shape[1]),
            rule=values.choice("rule", self.rule, ("projection", "hebb")),
        )

    @cached_property
    def _energy(self) -> Quadratic:
        spins = self._bipolar(self.patterns)
        coupling = (np.linalg.pinv(spins) if self.rule == "projection" else spins.T / spins.shape[1]) @ spins
        coupling = np.round((coupling + coupling.T) / 2, 12)
        # A neuron that fed itself would hold on to the cue's mistakes.
        np.fill_diagonal(coupling, 0)
        return Quadratic(coupling)

    def model(self) -> Model:
        spins = self._bipolar(self.patterns)
        field = float(np.mean(spins * (self._energy.coupling @ spins.T).T))
        width = _WIDTH * (field if field > 1e-6 else 1.0)
        cue = np.clip(self._bipolar(self.cue), -1, 1)
        anneal = Anneal(duration=_DURATION, initial=width * cue, jitter=_JITTER)
        return Model(self._energy, Neuron(width=width), anneal)

    def decode(self, x: Array) -> Answer:
        spins = np.where(x > 0, 1, -1)
        matches = self.patterns[(self._bipolar(self.patterns) == spins).all(axis=1)]
        if not len(matches):
            return Answer(valid=False)
        return Answer(True, float(self._energy(spins)), matches[0].tolist())

    def _bipolar(self, bits: Array) -> Array:
        return 2.0 * bits - 1 if (self.patterns == 0).any() else 1.0 * bits
