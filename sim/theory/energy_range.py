"""M = sup E - inf E over the box, which sets how hot the convergence theorem needs a run to start."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import sparse

from hoptank.circuit.errors import InputError
from hoptank.circuit.model.energy import Energy, Quadratic
from hoptank.circuit.model.force import Patch
from hoptank.circuit.model.neuron import Neuron
from hoptank.circuit.values import Array

# Ten neurons have 3^10 faces. Each row of an inequality doubles them.
_MAX_FACES = 3**10
# With no diagonal, the extremes are at corners.
_MAX_CORNERS = 2**16
_MAX_SPECTRUM = 800
_SEARCH_STEPS = 16


@dataclass(frozen=True, repr=False)
class EnergyRange:
    """M is at least `lower`, the range between two states that were found, and at most `upper`."""

    lower: float
    upper: float

    @property
    def exact(self) -> bool:
        """Whether the two agree to six digits."""
        return self.lower >= self.upper * (1 - 1e-6)

    def __repr__(self) -> str:
        if self.exact:
            return f"M = {self.upper:.6g} (exact)"
        return f"M <= {self.upper:.6g} (a bound; it is at least {self.lower:.6g})"


def energy_range(energy: Energy, neuron: Neuron) -> EnergyRange:
    """Exact for a small energy, and otherwise between two bounds."""
    if neuron.linear:
        raise InputError("M needs bounded outputs; these are linear")
    if energy.asymmetry:
        raise InputError(f"M needs an energy, and {energy.asymmetry}")
    if not isinstance(energy, Quadratic):
        found = EnergyRange(*energy.range_on(neuron.rails))
    elif (states := _candidates(energy, neuron.rails)) is not None:
        found = EnergyRange(*[float(np.ptp(energy(states)))] * 2)
    else:
        found = EnergyRange(0.0, _quadratic_bound(energy, neuron))
    lower = found.lower if found.exact else max(found.lower, _searched_range(energy, neuron))
    return EnergyRange(min(lower, found.upper), found.upper)


def _candidates(energy: Quadratic, rails: tuple[float, float]) -> Array | None:
    """States among which a small quadratic has its extremes: the stationary point of each face of the box."""
    size, penalties = energy.size, energy.penalties
    if not penalties and not energy.coupling.diagonal().any() and 2**size <= _MAX_CORNERS:
        return _corners(size, rails)
    if 3**size * 2 ** sum(len(each.target) for each in penalties if each.sense != "==") > _MAX_FACES:
        return None
    rows = sparse.vstack([sparse.csr_array((0, size)), *(each.matrix for each in penalties)]).toarray()
    targets = np.concatenate([[], *(each.target for each in penalties)])
    # An inequality's row is either in force or not.
    choices = [(p.weight,) if p.sense == "==" else (p.weight, 0.0) for p in penalties for _ in p.target]
    states = []
    for weights in map(np.array, product(*choices)):
        hessian = (rows.T * weights) @ rows - energy.coupling.toarray()
        push = energy.bias + rows.T @ (weights * targets)
        for free in _corners(size, (0, 1)).astype(bool):
            x = np.zeros((2 ** int((~free).sum()), size))
            x[:, ~free] = _corners(int((~free).sum()), rails)
            # A singular face is level along a line, and so has its extremes on its edges too.
            x[:, free] = np.linalg.lstsq(hessian[np.ix_(free, free)], (push - x @ hessian)[:, free].T)[0].T
            states.append(x.clip(*rails))
    return np.vstack(states)


def _corners(size: int, rails: tuple[float, float]) -> Array:
    return np.where(np.arange(2**size)[:, None] >> np.arange(size) & 1, rails[1], rails[0])


def _quadratic_bound(energy: Quadratic, neuron: Neuron) -> float:
    """The ranges of the linear part, the couplings and each penalty row, about the centre, added up."""
    coupling, reach, centre = energy.coupling, neuron.half_range, np.full(energy.size, neuron.centre)
    spread = 2 * abs(coupling).sum() - np.abs(coupling.diagonal()).sum()
    if energy.size <= _MAX_SPECTRUM:
        spread = min(spread, energy.size * np.ptp(np.append(np.linalg.eigvalsh(coupling.toarray()), 0)))
    bound = 2 * reach * np.abs(coupling @ centre + energy.bias).sum() + reach**2 / 2 * spread
    for penalty in energy.penalties:
        excess = penalty.sign * (penalty.matrix @ centre - penalty.target)
        miss = np.abs(excess) if penalty.sense == "==" else -excess
        swing = reach * abs(penalty.matrix).sum(axis=1)
        squares = np.maximum(miss + swing, 0) ** 2 - np.maximum(miss - swing, 0) ** 2
        bound += penalty.weight / 2 * squares.sum()
    return float(bound)


def _searched_range(energy: Energy, neuron: Neuron) -> float:
    """The range met by Frank and Wolfe's steps: two runs downhill and two uphill, then their nearest corners."""
    patch = Patch(energy.size)
    energy.pull(patch)
    force, downhill = patch.force(), np.array([[1], [1], [-1], [-1]])
    x = np.random.default_rng(0).uniform(*neuron.rails, (len(downhill), energy.size))
    for k in range(_SEARCH_STEPS):
        x += (np.where(downhill * force(x) > 0, *neuron.rails[::-1]) - x) * 2 / (k + 3)
    return float(np.ptp(energy(np.vstack([x, np.where(x < neuron.centre, *neuron.rails)]))))
