"""Quadratic energies, and what every energy offers."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from hoptank.circuit import values
from hoptank.circuit.errors import DesignNote, InputError
from hoptank.circuit.model.force import Patch
from hoptank.circuit.model.mix import Mix
from hoptank.circuit.model.stages import Buses, Rectifiers
from hoptank.circuit.values import Array, Matrix, set_fields


class Energy(ABC):
    """A function of the outputs that the network descends."""

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of neurons."""

    @property
    def asymmetry(self) -> str | None:
        """Why the force is not a gradient, or None where it is one."""
        return None

    def check_on(self, rails: tuple[float, float]) -> None:  # noqa: B027
        """Raise `InputError` unless the energy is smooth while every output stays within `rails`."""

    def range_on(self, rails: tuple[float, float]) -> tuple[float, float]:
        """Bounds on sup E - inf E while every output stays within `rails`."""
        return 0.0, np.inf

    def widened(self, size: int) -> Energy:
        """This energy among `size` neurons, if it is a formula that merely leaves the last ones out."""
        return self

    def states(self, x: Any) -> Array:
        """`x`, checked to hold states along its last axis."""
        states = np.atleast_1d(np.asarray(x, dtype=float))
        if states.shape[-1] != self.size:
            raise InputError(f"x has shape {states.shape}; expected {self.size} outputs along its last axis")
        return states

    @abstractmethod
    def __call__(self, x: Any) -> Array:
        """The energy of each state along the last axis of `x`."""

    @abstractmethod
    def pull(self, patch: Patch, factor: float = 1.0, gain: Mix | None = None) -> None:
        """Add `factor * gain(t)` times the downhill force, -grad E, to `patch`."""


@dataclass(frozen=True, eq=False, init=False)
class Penalty:
    """weight/2 * |matrix @ x - target|^2. Each row becomes one summing bus.

    With `sense` ">=" or "<=", a row costs only while it breaks that inequality, and its bus rectifies.
    """

    matrix: Matrix
    target: Array
    weight: float
    sense: str

    def __init__(self, matrix: Any, target: Any = 0.0, weight: float = 1.0, sense: str = "==") -> None:
        rows = values.matrix("matrix", matrix)
        set_fields(
            self,
            matrix=rows,
            target=values.vector("target", target, rows.shape[0]),
            weight=values.positive("weight", weight),
            sense=values.choice("sense", sense, ("==", ">=", "<=")),
        )

    @property
    def sign(self) -> float:
        """What turns a row's excess into a quantity that is negative while an inequality is broken."""
        return -1.0 if self.sense == "<=" else 1.0

    def violation(self, x: Array) -> Array:
        """By how much each state, shape (states, neurons), misses each row."""
        excess = self.sign * ((self.matrix @ x.T).T - self.target)
        return np.abs(excess if self.sense == "==" else np.minimum(excess, 0))


@dataclass(frozen=True, eq=False, init=False)
class Quadratic(Energy):
    """E = -x'Tx/2 - I'x + offset + penalties, with T the `coupling` and I the `bias`.

    `coupling[i, j]` weighs output j into neuron i, and the diagonal counts. It may be dense or scipy
    sparse. An asymmetric one is built and run as given, but it has no energy and no Gibbs law.
    """

    coupling: Matrix
    bias: Array
    offset: float
    penalties: tuple[Penalty, ...]

    def __init__(
        self, coupling: Any, bias: Any = 0.0, offset: float = 0.0, penalties: Iterable[Penalty] = ()
    ) -> None:
        rows = values.matrix("coupling", coupling)
        size = rows.shape[0]
        if rows.shape != (size, size) or size == 0:
            raise InputError(f"coupling has shape {rows.shape}; expected a square matrix, a row a neuron")
        set_fields(
            self,
            coupling=rows,
            bias=values.vector("bias", bias, size),
            offset=values.number("offset", offset),
            penalties=tuple(penalties),
        )
        for k, penalty in enumerate(self.penalties):
            if penalty.matrix.shape[1] != size:
                raise InputError(
                    f"penalties[{k}].matrix has {penalty.matrix.shape[1]} columns; expected {size}"
                )
        if self.asymmetry:
            warnings.warn(f"{self.asymmetry}. It is built as given", DesignNote, stacklevel=2)

    @property
    def size(self) -> int:
        return len(self.bias)

    @cached_property
    def asymmetry(self) -> str | None:
        coupling = self.coupling
        difference = abs(coupling - coupling.T).tocoo()
        # Products such as A @ D @ A.T are symmetric only to rounding.
        if not difference.nnz or difference.data.max() <= 1e-12 * np.abs(coupling.data).max():
            return None
        i, j = (int(axis[difference.data.argmax()]) for axis in difference.coords)
        return (
            f"the coupling is asymmetric ([{i}][{j}] is {coupling[i, j]:g}, [{j}][{i}] is {coupling[j, i]:g}),"
            " which makes a legal circuit but not an energy"
        )

    def __call__(self, x: Any) -> Array:
        if self.asymmetry:
            raise InputError(f"{self.asymmetry}. For the energy -x'Tx/2, pass (T + T')/2")
        states = self.states(x).reshape(-1, self.size)
        energy = self.offset - (((self.coupling @ states.T).T / 2 + self.bias) * states).sum(axis=1)
        for penalty in self.penalties:
            energy += penalty.weight / 2 * (penalty.violation(states) ** 2).sum(axis=1)
        return energy.reshape(np.shape(x)[:-1])[()]

    def pull(self, patch: Patch, factor: float = 1.0, gain: Mix | None = None) -> None:
        one = Mix.constant(np.ones(1)) if gain is None else gain
        patch.add(self.crossbar(patch, patch.multiplied(patch.outputs, gain), one) * factor)

    def crossbar(self, patch: Patch, x: Mix, one: Mix) -> Mix:
        """The force, with the signal `one` in place of the constant 1.

        It is homogeneous in (`x`, `one`): scaling both scales the force, and `one` = 0 leaves minus
        the Hessian times `x`.
        """
        force = x.through(self.coupling) + one.through(self.bias[:, None])
        for penalty in self.penalties:
            excess = x.through(penalty.matrix) + one.through(-penalty.target[:, None])
            buses = patch.stage((Buses if penalty.sense == "==" else Rectifiers)(excess * penalty.sign))
            force += buses.through(penalty.matrix.T) * (-penalty.sign * penalty.weight)
        return force
