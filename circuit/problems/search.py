"""The anneal that the problems share: a self-coupling softens the energy, and fades with the noise.

Everything here is in a *unit* of energy that each problem takes from its instance, so that no
setting depends on the scale of the data.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from hoptank.circuit.model.energy import Energy, Penalty, Quadratic
from hoptank.circuit.model.model import Anneal, Model
from hoptank.circuit.model.neuron import Neuron
from hoptank.circuit.model.rates import measure_rates, rounded_down
from hoptank.circuit.model.schedule import Piecewise
from hoptank.circuit.values import Array

# What stepping a neuron costs, in couplings.
_NEURON_WORK = 12


@dataclass(frozen=True)
class Staged(Piecewise):
    """A piecewise schedule that stretches to fill the run, so that a longer run is a slower anneal."""

    def over(self, duration: float) -> Self:
        return replace(self, times=tuple(time / self.times[-1] * duration for time in self.times))


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The constants of one kind of problem's search.

    Unless a recipe says otherwise, benchmarks/fit.py fitted its softening, temperature and jitter on random
    instances. The rest, and the constants beside it, were chosen by trial, partly on those of docs/problems.md.

    Attributes:
        times: the corners of the two schedules, as shares of the run from 0 to 1.
        softening: Gamma at each time. It adds `Gamma (x - centre)^2 / 2` units to each neuron.
        temperature: Temp at each time, in units.
        length: the run's length for each unit of the instance's size, in time constants of the fastest mode.
        length_limits: the shortest and the longest that a run may be.
        budget: the most that the length times one step's multiply-adds may be, unless the run is the shortest.
            So a large problem gets a rougher answer and not a long wait.
        centre: the output that the softening pulls towards.
        jitter: the spread of the start, in widths.
        noise_interval: how long the circuit holds a noise sample, where the usual choice is needlessly short.
        cooling: (a, b), which multiply the temperature by a / max(b, n) where one output in n ends high. Noise
            holds each of the n - 1 low outputs off its rail, in proportion to the temperature.
    """

    times: tuple[float, ...]
    softening: tuple[float, ...]
    temperature: tuple[float, ...]
    length: float
    length_limits: tuple[float, float] = (5200, math.inf)
    budget: float = math.inf
    centre: float = 0.0
    output: str = "bipolar"
    jitter: float = 0.1
    noise_interval: float | None = None
    cooling: tuple[float, float] = (2, 2)


def search(
    energy: Energy,
    recipe: Recipe,
    *,
    unit: float,
    size: float,
    couplings: int = 0,
    stiffness: float | None = None,
    softness: Any = 1.0,
    one_in: int = 2,
    fading: Quadratic | None = None,
) -> Model:
    """A model that follows `recipe`.

    Args:
        size: what the run's length grows with.
        couplings: the multiply-adds that the force takes, to count against the budget.
        stiffness: the fastest mode's rate; by default, it is measured at the start.
        softness: each neuron's share of the softening; a negative one hardens it.
        one_in: one in this many outputs ends high, so they all start that far up their range.
        fading: an energy that is added in step with the softening, and fades with it.
    """
    neuron = plain_neuron(recipe.output, unit)
    share_high, cooling = 1 / max(one_in, 2), recipe.cooling[0] / max(recipe.cooling[1], one_in)
    pull = unit * np.broadcast_to(softness, energy.size)
    coupling, bias = sparse.diags_array(pull), -recipe.centre * pull
    if fading:
        coupling, bias = coupling - fading.coupling, bias - fading.bias
    anneal = Anneal(
        initial=neuron.width * math.atanh(2 * share_high - 1),
        jitter=recipe.jitter,
        temperature=Staged(recipe.times, tuple(unit * cooling * level for level in recipe.temperature)),
        auxiliary=Quadratic(coupling, bias),
        gamma=Staged(recipe.times, recipe.softening),
        mode="search",
        noise_interval=recipe.noise_interval,
        share_high=share_high,
    )
    (shortest, longest), work = recipe.length_limits, couplings + _NEURON_WORK * energy.size
    length = max(min(recipe.length * size, recipe.budget / work, longest), shortest)
    stiffness = stiffness or measure_rates(Model(energy, neuron, anneal)).stiffness
    return Model(energy, neuron, replace(anneal, duration=rounded_down(length / max(stiffness, 1.0))))


def plain_neuron(output: str, unit: float) -> Neuron:
    """A neuron with no leak, whose width lets a force of one `unit` act in about a unit of time."""
    return Neuron(output=output, width=unit / Neuron(output=output).half_range, tau=math.inf)


def hardened(
    coupling: Any, bias: Any, offset: float, penalties: Iterable[Penalty], hardness: Any
) -> Quadratic:
    """A unipolar energy plus `hardness x (1 - x) / 2`, which drives each output to a rail and is 0 there."""
    hardness = np.broadcast_to(hardness, coupling.shape[0])
    return Quadratic(coupling + sparse.diags_array(hardness), bias - hardness / 2, offset, penalties)


def line_sums(rows: int, columns: int) -> tuple[Any, Any]:
    """The matrices that add up each row, and each column, of a grid of neurons numbered row by row."""
    return (
        sparse.kron(sparse.eye_array(rows), np.ones((1, columns))),
        sparse.kron(np.ones((1, rows)), sparse.eye_array(columns)),
    )


def high_in_each_row(grid: Array) -> Any:
    """Which output is high in each row of a grid, or None unless there is exactly one in each."""
    high = grid > 0.5
    return high.argmax(axis=1) if (high.sum(axis=1) == 1).all() else None
