"""The force on the neurons, laid out as an analog computer's patch.

*Signals* are the outputs x, followed by the outputs of each *stage* in turn. A stage reads earlier
signals only. The force is a weighted sum of signals, plus any terms that are not linear. The builder
turns this into parts and the integrator into a program, so neither knows about energies.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from hoptank.circuit.model.schedule import Schedule
from hoptank.circuit.values import Array, Indices, Matrix


@dataclass(frozen=True, eq=False)
class Mix:
    """Weighted sums of signals: `weights @ signals + bias`. Later signals than it has columns for weigh 0."""

    weights: Matrix
    bias: Array

    @staticmethod
    def constant(bias: Array) -> "Mix":
        return Mix(sparse.csr_array((len(bias), 1)), bias)

    def widened(self, signals: int) -> Matrix:
        """The weights, with a column for each of `signals`."""
        rows = self.weights
        return sparse.csr_array((rows.data, rows.indices, rows.indptr), shape=(rows.shape[0], signals))

    def through(self, matrix: Any) -> "Mix":
        """`matrix` times these sums."""
        matrix = sparse.csr_array(matrix)
        return Mix(matrix @ self.weights, matrix @ self.bias)

    def __add__(self, other: "Mix") -> "Mix":
        signals = max(self.weights.shape[1], other.weights.shape[1])
        return Mix(self.widened(signals) + other.widened(signals), self.bias + other.bias)

    def __mul__(self, factor: float) -> "Mix":
        return Mix(self.weights * factor, self.bias * factor)

    def __call__(self, signals: Array) -> Array:
        """The sums, for signals of shape (signals, states)."""
        return self.weights @ signals[: self.weights.shape[1]] + self.bias[:, None]


@dataclass(frozen=True, eq=False)
class Buses:
    """Summing amplifiers, one for each row of `mix`. A rectifying one puts out min(sum, 0)."""

    mix: Mix
    rectifying: bool = False

    def __len__(self) -> int:
        return len(self.mix.bias)


@dataclass(frozen=True, eq=False)
class Multipliers:
    """The product of each of the signals `inputs` with the one signal `gain`."""

    inputs: Indices
    gain: int

    def __len__(self) -> int:
        return len(self.inputs)


@dataclass(frozen=True, eq=False)
class Control:
    """One signal that follows a schedule."""

    name: str
    schedule: Schedule

    def __len__(self) -> int:
        return 1


@dataclass(frozen=True, eq=False)
class Pins:
    """Signals that a larger circuit drives. To the network alone they are 0."""

    count: int

    def __len__(self) -> int:
        return self.count


Stage: TypeAlias = Buses | Multipliers | Control | Pins


@dataclass(frozen=True, eq=False)
class Term:
    """A force that is not linear in the signals.

    `formula` maps the list of signals to one value a neuron. It uses numpy's ufuncs alone, so it
    works on arrays, on netlist text and on the integrator's program.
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
        return [stage.schedule for stage in self.stages if isinstance(stage, Control)]

    def placed(self) -> list[tuple[slice, Stage]]:
        """Each stage, after the range of signals that it puts out."""
        ends = self.size + np.cumsum([len(stage) for stage in self.stages], dtype=int)
        return [(slice(end - len(s), end), s) for end, s in zip(ends.tolist(), self.stages, strict=True)]

    def with_pins(self) -> "Force":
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
            if isinstance(stage, Buses):
                signals[place] = np.minimum(stage.mix(signals), 0 if stage.rectifying else np.inf)
            elif isinstance(stage, Multipliers):
                signals[place] = signals[stage.inputs] * signals[stage.gain]
            elif isinstance(stage, Control):
                signals[place] = stage.schedule(t)
        return signals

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
        inputs = signals.weights.indices.astype(np.int64)
        key = (inputs.tobytes(), signal_index(gain))
        if key not in self._products:
            self._products[key] = self.stage(Multipliers(inputs, signal_index(gain)))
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
