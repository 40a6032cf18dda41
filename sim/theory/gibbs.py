"""Laws of x on a grid, for one or two neurons, and the Gibbs law among them."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, softmax

from hoptank.circuit.errors import DesignNote, InputError
from hoptank.circuit.model.model import Model
from hoptank.circuit.values import Array, whole

MAX_NEURONS = 2
_CELLS = {1: (4000, 32_000, 256_000), 2: (400, 800, 1600)}
_LEAST_CELLS = 16
# A grid resolves a law when no row or column of cells holds more than this share of it.
_FULLEST_CELL = 0.05
_CROWDED_CELL = 0.25


@dataclass(frozen=True, eq=False)
class Grid:
    """Cells over the box, equal in the angle arcsin(s), so that they crowd at the rails as the law does."""

    edges: Array
    centres: Array
    size: int

    @staticmethod
    def of(model: Model, cells: int) -> Grid:
        angles = np.linspace(-np.pi / 2, np.pi / 2, 2 * cells + 1)
        places = model.neuron.centre + model.neuron.half_range * np.sin(angles)
        return Grid(places[::2], places[1::2], model.size)

    @property
    def points(self) -> Array:
        """Each cell's centre, with the neurons along the last axis."""
        return np.stack(np.meshgrid(*[self.centres] * self.size, indexing="ij"), axis=-1)

    @property
    def volumes(self) -> Array:
        return np.prod(np.meshgrid(*[np.diff(self.edges)] * self.size, indexing="ij"), axis=0)


@dataclass(frozen=True, eq=False, repr=False)
class Law:
    """A probability law: the `mass` in each cell of `grid`."""

    grid: Grid
    mass: Array

    @property
    def density(self) -> Array:
        """The density at `grid.points`."""
        return self.mass / self.grid.volumes

    def marginal(self, neuron: int = 0) -> Array:
        """One neuron's mass in each of its cells."""
        kept = whole("neuron", neuron, 0, self.grid.size - 1)
        return self.mass.sum(axis=tuple(axis for axis in range(self.grid.size) if axis != kept))

    def cdf(self, x: Array, neuron: int = 0) -> Array:
        """The chance that one neuron's output is below `x`."""
        return np.interp(x, self.grid.edges, self._cumulative(neuron))

    def quantiles(self, levels: Array, neuron: int = 0) -> Array:
        return np.interp(levels, self._cumulative(neuron), self.grid.edges)

    def distance(self, samples: Array) -> float:
        """The Kolmogorov-Smirnov distance of samples, shape (samples, neurons), in the worst neuron."""
        ordered = np.sort(np.reshape(samples, (-1, self.grid.size)), axis=0)
        middles = (np.arange(len(ordered)) + 0.5) / len(ordered)
        gaps = [np.abs(self.cdf(column, i) - middles).max() for i, column in enumerate(ordered.T)]
        return float(max(gaps)) + 0.5 / len(ordered)

    @property
    def fullest(self) -> float:
        """The greatest share that one row or column of cells holds."""
        return float(max(self.marginal(i).max() for i in range(self.grid.size)))

    @property
    def resolved(self) -> bool:
        return self.fullest <= _FULLEST_CELL

    def __repr__(self) -> str:
        return f"<law of x on {' x '.join(map(str, self.mass.shape))} cells>"

    def _cumulative(self, neuron: int) -> Array:
        return np.append(0, np.cumsum(self.marginal(neuron)))


@dataclass(frozen=True, eq=False, repr=False)
class GibbsLaw(Law):
    """exp(-(E - Gamma Vaux + L) / Temp) / Z. `log_z` is log Z, which stays finite where Z overflows."""

    log_z: float

    @property
    def z(self) -> float:
        with np.errstate(over="ignore"):
            return float(np.exp(self.log_z))


def gibbs_law(model: Model, t: float = 0.0, *, cells: int | None = None) -> GibbsLaw:
    """The stationary law at the temperature, Gamma and inputs of time `t` (Kesidis, eq. 4)."""
    law = law_on(choose_grid(model, [t], cells, _CELLS), model, t)
    note_if_coarse(law, t)
    return law


def law_on(grid: Grid, model: Model, t: float) -> GibbsLaw:
    """The Gibbs law of time `t` on a given grid."""
    weights = log_weights(grid, model, t)
    return GibbsLaw(grid, softmax(weights), float(logsumexp(weights)))


def log_weights(grid: Grid, model: Model, t: float) -> Array:
    """The logarithm of each cell's mass under the Gibbs law, before it is divided by Z."""
    if (temperature := float(model.temperature(t))) <= 0:
        raise InputError(f"the temperature is 0 at t = {t:g}; the Gibbs law needs one above 0")
    return np.log(grid.volumes) - model.potential(grid.points, t) / temperature


def choose_grid(
    model: Model, times: Iterable[float], cells: int | None, choices: Mapping[int, Sequence[int]]
) -> Grid:
    """A grid of `cells` a side, or else the first of `choices[neurons]` to resolve the Gibbs law at `times`."""
    if model.size > MAX_NEURONS:
        raise InputError(f"the theory is computed on a grid, for 1 or 2 neurons; this model has {model.size}")
    if model.neuron.linear:
        raise InputError("the theory needs bounded outputs; these are linear")
    if model.asymmetry:
        raise InputError(f"the theory needs an energy, and {model.asymmetry}")
    if cells is not None:
        return Grid.of(model, whole("cells", cells, _LEAST_CELLS, _CELLS[model.size][-1]))
    warm = [t for t in times if model.temperature(t) > 0]
    *coarser, finest = (Grid.of(model, count) for count in choices[model.size])
    return next((grid for grid in coarser if all(law_on(grid, model, t).resolved for t in warm)), finest)


def note_if_coarse(law: Law, t: float) -> None:
    """Warn where a law is hardly wider than a cell."""
    if law.fullest > _CROWDED_CELL:
        note = (
            f"at t = {t:g} the law is too narrow for {len(law.grid.centres):,} cells a side (one holds"
            f" {law.fullest:.0%} of it), so the result is rough; raise cells or the temperature"
        )
        warnings.warn(note, DesignNote, stacklevel=4)


def resolvable(model: Model) -> bool:
    """Whether a noisy model has a Gibbs law that the first grid resolves."""
    if model.size > MAX_NEURONS or model.asymmetry:
        return False
    return law_on(Grid.of(model, _CELLS[model.size][0]), model, 0.0).resolved
