"""The stages of a force: what each kind computes from the signals before it, in model units."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from hoptank.circuit.model.mix import Mix
from hoptank.circuit.model.schedule import Schedule
from hoptank.circuit.values import Array, Indices


class Stage(ABC):
    """A row of like parts, each of which puts out one signal.

    Attributes:
        operation: what the reference integrator's tape does to each of the stage's `operands`.
        mix: the sums that the stage takes as its inputs. Without one, it takes the signals themselves.
        schedule: the function of time that it follows, if any.
    """

    operation = "sum"
    mix: Mix | None = None
    schedule: Schedule | None = None

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def outputs(self, inputs: Array, t: Array | float) -> Array | float:
        """Its signals, for inputs that have a column for each state."""

    def bounds(self, signals: Array, duration: float) -> Array | float:
        """The greatest magnitude of each of its signals, given those of the signals before it."""
        return 1.0

    @property
    def operands(self) -> Mix:
        return self.mix or Mix.constant(np.zeros(len(self)))

    @property
    def conducting(self) -> Stage:
        """The stage at its stiffest, which is with every rectifier turned on."""
        return self


@dataclass(frozen=True, eq=False)
class Buses(Stage):
    """Summing amplifiers, one for each row of `mix`."""

    mix: Mix

    def __len__(self) -> int:
        return len(self.mix.bias)

    def outputs(self, inputs: Array, t: Array | float) -> Array:
        return inputs

    def bounds(self, signals: Array, duration: float) -> Array:
        bound = abs(self.mix.widened(len(signals))) @ signals + np.abs(self.mix.bias)
        return np.where(bound > 0, bound, 1.0)


class Rectifiers(Buses):
    """Buses that put out min(sum, 0)."""

    operation = "rectify"

    def outputs(self, inputs: Array, t: Array | float) -> Array:
        return np.minimum(inputs, 0)

    @property
    def conducting(self) -> Buses:
        return Buses(self.mix)


@dataclass(frozen=True, eq=False)
class Multipliers(Stage):
    """The product of each of the signals `factors` with the one signal `gain`."""

    operation = "product"
    factors: Indices
    gain: int

    def __len__(self) -> int:
        return len(self.factors)

    def outputs(self, inputs: Array, t: Array | float) -> Array:
        return inputs[self.factors] * inputs[self.gain]

    def bounds(self, signals: Array, duration: float) -> Array:
        return self.outputs(signals, 0.0)

    @property
    def operands(self) -> Mix:
        pairs = np.column_stack([self.factors, np.full(len(self), self.gain)]).ravel()
        rows = sparse.csr_array((np.ones(len(pairs)), pairs, 2 * np.arange(len(self) + 1)))
        return Mix(rows, np.zeros(len(self)))


@dataclass(frozen=True, eq=False)
class Control(Stage):
    """One signal that follows a schedule."""

    operation = "control"
    name: str
    schedule: Schedule

    def __len__(self) -> int:
        return 1

    def outputs(self, inputs: Array, t: Array | float) -> Array:
        return self.schedule(t)

    def bounds(self, signals: Array, duration: float) -> float:
        return self.schedule.peak(duration)


@dataclass(frozen=True, eq=False)
class Pins(Stage):
    """Signals that a larger circuit drives. To the network alone they are 0."""

    count: int

    def __len__(self) -> int:
        return self.count

    def outputs(self, inputs: Array, t: Array | float) -> float:
        return 0.0
