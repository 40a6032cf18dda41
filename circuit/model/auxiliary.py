"""Kesidis's auxiliary functions: the network descends E - Gamma(t) Vaux."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from hoptank.circuit.errors import DesignNote, InputError
from hoptank.circuit.model.energy import Energy, Quadratic
from hoptank.circuit.model.force import Patch
from hoptank.circuit.model.mix import Mix
from hoptank.circuit.model.stages import Buses
from hoptank.circuit.values import Array
lazy from hoptank.circuit.model.smooth import hessian_auxiliary

NAMES = ("homotopy", "self-coupling", "contraction", "curvature", "kinetic", "third-order")


@dataclass(frozen=True, eq=False)
class Difference(Energy):
    """`first` - `second`."""

    first: Energy
    second: Energy

    @property
    def size(self) -> int:
        return self.first.size

    @property
    def asymmetry(self) -> str | None:
        return self.first.asymmetry or self.second.asymmetry

    def __call__(self, x: Any) -> Array:
        return self.first(x) - self.second(x)

    def pull(self, patch: Patch, factor: float = 1.0, gain: Mix | None = None) -> None:
        self.first.pull(patch, factor, gain)
        self.second.pull(patch, -factor, gain)


@dataclass(frozen=True, eq=False)
class Kinetic(Energy):
    """offset - grad(E)' H grad(E) for a quadratic E. Its force is three crossbars in cascade."""

    energy: Quadratic
    offset: float

    @property
    def size(self) -> int:
        return self.energy.size

    def __call__(self, x: Any) -> Array:
        patch = Patch(self.size)
        self.energy.pull(patch)
        slope = patch.force()(np.reshape(x, (-1, self.size)))
        return (self.offset - _curvature_along(self.energy, slope)).reshape(np.shape(x)[:-1])[()]

    def pull(self, patch: Patch, factor: float = 1.0, gain: Mix | None = None) -> None:
        one, zero = Mix.constant(np.ones(1)), Mix.constant(np.zeros(1))
        slope = patch.stage(Buses(self.energy.crossbar(patch, patch.outputs, one)))
        bent = patch.stage(Buses(self.energy.crossbar(patch, slope, zero)))
        patch.add(self.energy.crossbar(patch, patch.multiplied(bent, gain), zero) * (-2 * factor))


def auxiliary_function(
    name: str, energy: Energy, *, epsilon: Array, unimodal: Energy, rails: tuple[float, float]
) -> Energy:
    """Vaux by name. `epsilon` is the vector of eqs. 9 and 10, and `unimodal` is the homotopy's V0."""
    if name == "homotopy":
        return Difference(energy, unimodal)
    if name == "self-coupling":
        return Quadratic(sparse.eye_array(energy.size))
    if name == "contraction":
        return energy
    if energy.asymmetry:
        raise InputError(f"auxiliary {name} needs a Hessian, and {energy.asymmetry}")
    if not isinstance(energy, Quadratic):
        smooth = hessian_auxiliary(name, energy, epsilon, rails)
        if smooth.expression.is_Number:
            _note_constant(name)
        return smooth
    if any(penalty.sense != "==" for penalty in energy.penalties):
        raise InputError(f"auxiliary {name} needs a continuous Hessian, and an inequality penalty has none")
    offset = -float(_curvature_along(energy, epsilon[None])[0])
    if name != "curvature":
        return Kinetic(energy, offset)
    _note_constant(name)
    return Quadratic(sparse.csr_array((energy.size, energy.size)), offset=offset)


def _note_constant(name: str) -> None:
    remedy = "kinetic" if name == "curvature" else "another"
    note = f"the {name} auxiliary is constant for this energy, so it exerts no force; try {remedy}"
    warnings.warn(note, DesignNote, stacklevel=3)


def _curvature_along(energy: Quadratic, directions: Array) -> Array:
    """d'Hd for each row d."""
    curvature = -((energy.coupling @ directions.T).T * directions).sum(axis=1)
    for penalty in energy.penalties:
        curvature += penalty.weight * ((penalty.matrix @ directions.T) ** 2).sum(axis=0)
    return curvature
