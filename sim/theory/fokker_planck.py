"""The law of x through a run, for one or two neurons (Kesidis, eq. 3).

    dp/dt = div[f(x) (Temp grad p + p grad U)],      U = E - Gamma Vaux - inputs'x + L

Mass hops between neighbouring cells at Scharfetter and Gummel's rates. Those keep it positive, leave the
grid's Gibbs law exactly at rest, and hold down to Temp = 0. The solver reads the potential and never the
force, so it shares no derivative with the circuit or the reference.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np
from scipy.special import exprel, logsumexp

from hoptank.circuit.errors import InputError
from hoptank.circuit.model.model import Model
from hoptank.circuit.values import Array
from hoptank.sim.progress import Progress, silent
from hoptank.sim.theory.gibbs import Grid, Law, choose_grid, log_weights, note_if_coarse
from hoptank.sim.theory.hopping import hop

#: The cells a side to choose from, by the number of neurons.
CELLS = {1: (2000, 8000, 32_000), 2: (160, 320)}
# The mass that a first-order step may misplace. The second-order step that is kept does far better.
_TOLERANCE = {1: 1e-4, 2: 5e-4}
# The first step, times the fastest rate of hopping. Each later one is `_SAFETY` / sqrt(error + `_DAMPING`) times
# the last, with the error as a share of the tolerance, and never less than `_LEAST_RATIO` times.
_FIRST_STEP, _SAFETY, _DAMPING, _LEAST_RATIO = 0.1, 0.9, 0.05, 0.1
_MAX_VALUES = 200_000_000
_STARTS_A_CELL = 32

Hops = list[tuple[Array, Array]]


@dataclass(frozen=True, eq=False, repr=False)
class Evolution:
    """The law of x at each of `time`."""

    model: Model
    time: Array
    laws: tuple[Law, ...]

    @cached_property
    def tracking(self) -> Array:
        """z_t, the integral of law^2 / Gibbs law: 1 where the two agree, and infinite at Temp = 0."""
        return np.array([_tracking(self.model, law, t) for t, law in zip(self.time, self.laws, strict=True)])

    def __repr__(self) -> str:
        return f"<evolution to t = {self.time[-1]:g}: {len(self.time)} of {self.laws[0]!r}>"


def fokker_planck(
    model: Model,
    times: Array,
    *,
    start: Law | None = None,
    cells: int | None = None,
    progress: Progress = silent,
) -> Evolution:
    """The law at each of the rising `times`, from `start` at t = 0, or else from the model's own u(0)."""
    stop = float(times[-1])
    grid = choose_grid(model, np.linspace(0, stop, 5), cells, CELLS)
    if len(times) * len(grid.centres) ** grid.size > _MAX_VALUES:
        raise InputError(f"times x cells is over the limit of {_MAX_VALUES:,}; ask for fewer")
    wanted, laws = set(times.tolist()), []
    for t, law in march(model, first_law(model, grid) if start is None else _regridded(start, grid), times):
        progress("Fokker-Planck", t / stop if stop else 1.0)
        if t in wanted:
            laws.append(law)
    if later := [(law, t) for law, t in zip(laws, times, strict=True) if t > 0]:
        note_if_coarse(*max(later, key=lambda pair: pair[0].fullest))
    return Evolution(model, times, tuple(laws))


def march(
    model: Model, start: Law, times: Array, tolerance: float | None = None
) -> Iterator[tuple[float, Law]]:
    """The time and the law at t = 0 and after every step. Steps land on each of `times`.

    A step is two implicit half steps, extrapolated against one whole step, which also gives its error.
    """
    grid, mass, t = start.grid, start.mass, 0.0
    tolerance, hops = tolerance or _TOLERANCE[grid.size], hop_rates(model, grid)
    corners = [schedule.landmarks(float(times[-1])) for schedule in model.schedules]
    step = _FIRST_STEP / max(float(rate.max()) for pair in hops(0.0) for rate in pair)
    yield t, start
    for stop in np.unique(np.concatenate([times, *corners])).tolist():
        while t < stop:
            end = min(max(t + step, math.nextafter(t, stop)), stop)
            h, late = end - t, hops(end)
            whole = _implicit(mass, late, h)
            halves = _implicit(_implicit(mass, hops(t + h / 2), h / 2), late, h / 2)
            error = float(np.abs(halves - whole).sum()) / tolerance
            if error <= 1 or h <= math.ulp(t):
                mass, t = np.maximum(2 * halves - whole, 0), end
                mass /= mass.sum()
                yield t, Law(grid, mass)
            if error > 1 or t < stop:
                ratio = _SAFETY / math.sqrt(error + _DAMPING) if math.isfinite(error) else 0.0
                step = h * max(ratio, _LEAST_RATIO)


def hop_rates(model: Model, grid: Grid) -> Callable[[float], Hops]:
    """The rates of hopping up and down each axis, with that axis last, as a function of time."""
    potential, widths = model.potential_at(grid.points), np.diff(grid.edges)
    conductance = model.neuron.mobility(grid.edges[1:-1]) / np.diff(grid.centres)

    def at(t: float) -> Hops:
        heights, temperature, hops = potential(t), max(float(model.temperature(t)), 1e-200), []
        for axis in range(grid.size):
            rise = np.diff(np.moveaxis(heights, axis, -1))
            uphill = temperature / exprel(np.abs(rise) / temperature)
            up, down = uphill + np.maximum(-rise, 0), uphill + np.maximum(rise, 0)
            hops.append((conductance / widths[:-1] * up, conductance / widths[1:] * down))
        return hops

    if model.steady:
        fixed = at(0.0)
        return lambda t: fixed
    return at


def first_law(model: Model, grid: Grid) -> Law:
    """The law of x(0). Each of many even draws is shared between its two nearest cells, which keeps the mean."""
    cells = len(grid.centres)
    edges = np.linspace(-1, 1, _STARTS_A_CELL * cells + 1)
    marginals = []
    for x in model.neuron(model.jittered((edges[1:] + edges[:-1])[:, None] / 2)).T:
        share, below = np.modf(np.interp(x, grid.centres, np.arange(cells)))
        counts = np.bincount(np.append(below, below + 1).astype(int), np.append(1 - share, share), cells)
        marginals.append(counts[:cells] / len(x))
    return Law(grid, reduce(np.multiply.outer, marginals))


def _regridded(law: Law, grid: Grid) -> Law:
    if not isinstance(law, Law) or law.grid.size != grid.size or law.grid.edges[0] != grid.edges[0]:
        raise InputError("start must be a law of as many neurons as the design has, with the same outputs")

    def shared_out(masses: Array) -> Any:
        # Summing pieces, where differencing the distribution function would lose the tails that z_t weighs.
        cuts = np.union1d(law.grid.edges, grid.edges)
        old, new = (np.searchsorted(edges, cuts[:-1], "right") - 1 for edges in (law.grid.edges, grid.edges))
        return np.bincount(new, (masses / np.diff(law.grid.edges))[old] * np.diff(cuts))

    mass = law.mass
    for axis in range(grid.size):
        mass = np.apply_along_axis(shared_out, axis, mass)
    return Law(grid, mass)


def _implicit(mass: Array, hops: Hops, h: float) -> Array:
    """A backward Euler step along each axis in turn."""
    for axis, rates in enumerate(hops):
        lines = np.moveaxis(mass, axis, -1).copy()
        rows, up, down = (np.ascontiguousarray(np.atleast_2d(each)) for each in (lines, *rates))
        hop(rows, up, down, h, np.empty(len(mass)))
        mass = np.moveaxis(lines, -1, axis)
    return mass


def _tracking(model: Model, law: Law, t: float) -> float:
    if model.temperature(t) <= 0:
        return math.inf
    held = law.mass > 0
    # In logarithms, since the Gibbs law underflows where a cold run may still have mass.
    weights = log_weights(law.grid, model, t)
    gibbs = weights - logsumexp(weights)
    with np.errstate(over="ignore"):
        return float(np.exp(logsumexp(2 * np.log(law.mass[held]) - gibbs[held])))
