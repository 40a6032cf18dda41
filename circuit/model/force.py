"""The force on the neurons, laid out as an analog computer's patch.

*Signals* are the outputs x, followed by the outputs of each *stage* in turn. A stage reads earlier
signals only. The force is a weighted sum of signals, plus any terms that are not linear. The builder
turns this into parts and the integrator into a tape, so neither knows about energies.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from hoptank.circuit.model.mix import Mix
from hoptank.circuit.model.schedule import Schedule
from hoptank.circuit.model.stages import Multipliers, Pins, Stage
from hoptank.circuit.values import Array


@dataclass(frozen=True, eq=False)
class Term:
    """A force that is not linear in the signals.

    `formula` maps the list of signals to one value a neuron. It uses numpy's ufuncs alone, so it
    works on arrays, on netlist text and on the integrator's tape.
    """

    formula: Callable[[Sequence[Any]], Sequence[Any]]


@dataclass(frozen=True, eq=False)
class Force:
    """F(x, t) = mix(signals) + terms(signals). It need not be the gradient of anything."""

    mix: Mix
    stages: tuple[Stage, ...] = ()
    terms: tuple[Term, ...] = ()

    @property
    def size(self) -> int:
        return len(self.mix.bias)

    @property
    def signal_count(self) -> int:
        return self.size + sum(map(len, self.stages))

    @property
    def schedules(self) -> list[Schedule]:
        return [stage.schedule for stage in self.stages if stage.schedule]

    def placed(self) -> list[tuple[slice, Stage]]:
        """Each stage, after the range of signals that it puts out."""
        ends = self.size + np.cumsum([len(stage) for stage in self.stages], dtype=int)
        return [(slice(end - len(s), end), s) for end, s in zip(ends.tolist(), self.stages, strict=True)]

    def with_pins(self) -> Force:
        """This force, plus one outside signal into each neuron."""
        pins = Mix(
            sparse.eye_array(self.size, self.signal_count + self.size, k=self.signal_count, format="csr"),
            np.zeros(self.size),
        )
        return Force(self.mix + pins, (*self.stages, Pins(self.size)), self.terms)

    def signals(self, x: Array, t: Array | float) -> Array:
        """Every signal at each row of `x`, shape (signals, states)."""
        signals = np.zeros((self.signal_count, len(x)))
        signals[: self.size] = x.T
        for place, stage in self.placed():
            signals[place] = stage.outputs(stage.mix(signals) if stage.mix else signals, t)
        return signals

    def bounds(self, duration: float) -> Array:
        """The greatest magnitude of each signal while the outputs stay within +-1."""
        bounds = np.ones(self.signal_count)
        for place, stage in self.placed():
            bounds[place] = stage.bounds(bounds, duration)
        return bounds

    def __call__(self, x: Array, t: Array | float = 0.0) -> Array:
        """The force at each row of `x`, shape (states, neurons), at one time or one time a row."""
        signals = self.signals(x, t)
        force = self.mix(signals)
        for term in self.terms:
            for row, value in zip(force, term.formula(list(signals)), strict=True):
                row += value
        return force.T


class Patch:
    """Collects the stages and sums of a `Force`."""

    def __init__(self, size: int) -> None:
        self.outputs = Mix(sparse.eye_array(size, format="csr"), np.zeros(size))
        self._sum = Mix.constant(np.zeros(size))
        self._stages: list[Stage] = []
        self._terms: list[Term] = []
        self._count = size
        self._products: dict[tuple[bytes, int], Mix] = {}

    def stage(self, stage: Stage) -> Mix:
        """Add a stage, and return its outputs."""
        self._stages.append(stage)
        first, self._count = self._count, self._count + len(stage)
        return Mix(sparse.eye_array(len(stage), self._count, k=first, format="csr"), np.zeros(len(stage)))

    def multiplied(self, signals: Mix, gain: Mix | None) -> Mix:
        """`signals` (the outputs, or a stage's) times the one signal `gain`; None stands for 1."""
        if gain is None:
            return signals
        factors = signals.weights.indices.astype(np.int64)
        key = (factors.tobytes(), signal_index(gain))
        if key not in self._products:
            self._products[key] = self.stage(Multipliers(factors, signal_index(gain)))
        return self._products[key]

    def add(self, part: Mix | Term) -> None:
        """Add to the force on the neurons."""
        if isinstance(part, Term):
            self._terms.append(part)
        else:
            self._sum += part

    def force(self) -> Force:
        weights = self._sum.widened(self._count)
        weights.sum_duplicates()
        weights.eliminate_zeros()
        return Force(Mix(weights, self._sum.bias), tuple(self._stages), tuple(self._terms))


def signal_index(signal: Mix) -> int:
    """Where a stage's only output stands among the signals."""
    return int(signal.weights.indices[0])
