"""The anneal that the problems share: the energy is softened, and stiffens again as the noise fades.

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
NEURON_WORK = 12


@dataclass(frozen=True)
class Staged(Piecewise):
    """A piecewise schedule that stretches to fill the run, so that a longer run is a slower anneal."""

    def over(self, duration: float) -> Self:
        return replace(self, times=tuple(time / self.times[-1] * duration for time in self.times))


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The course of a search.

    Attributes:
        stages: shares of the run, from 0 to 1.
        softening: Gamma at each stage. It adds `Gamma (x - centre)^2 / 2` units to each neuron.
        temperature: Temp at each stage, in units.
        centre: the output that the softening pulls towards.
        jitter: the spread of the start, in widths.
        noise_interval: how long the circuit holds a noise sample, where the usual choice is needlessly short.
    """

    stages: tuple[float, ...]
    softening: tuple[float, ...]
    temperature: tuple[float, ...]
    centre: float = 0.0
    output: str = "bipolar"
    jitter: float = 0.1
    noise_interval: float | None = None


def search(
    energy: Energy,
    recipe: Recipe,
    *,
    unit: float,
    length: float,
    stiffness: float | None = None,
    softness: Any = 1.0,
    heat: float = 1.0,
    share_high: float = 0.5,
    fading: Quadratic | None = None,
) -> Model:
    """A model that follows `recipe`.

    Args:
        length: the duration, in time constants of the fastest mode. The cost of simulating a run goes with it.
        stiffness: that mode's rate; by default, the fastest with every output at `share_high`.
        softness: each neuron's share of the softening; a negative one hardens it.
        heat: a factor on the temperature.
        share_high: the share of the outputs that end high, and so how far up their range they all start.
        fading: an energy that is added in step with the softening, and fades with it.
    """
    neuron = plain_neuron(recipe.output, unit)
    pull = unit * np.broadcast_to(softness, energy.size)
    coupling, bias = sparse.diags_array(pull), -recipe.centre * pull
    if fading:
        coupling, bias = coupling - fading.coupling, bias - fading.bias
    anneal = Anneal(
        initial=neuron.width * math.atanh(2 * share_high - 1),
        jitter=recipe.jitter,
        temperature=Staged(recipe.stages, tuple(unit * heat * level for level in recipe.temperature)),
        auxiliary=Quadratic(coupling, bias),
        gamma=Staged(recipe.stages, recipe.softening),
        mode="search",
        noise_interval=recipe.noise_interval,
        share_high=share_high,
    )
    stiffness = stiffness or measure_rates(Model(energy, neuron, anneal)).stiffness
    return Model(energy, neuron, replace(anneal, duration=rounded_down(length / max(stiffness, 1.0))))


def plain_neuron(output: str, unit: float) -> Neuron:
    """One without leak, as wide as makes a force of one `unit` act in about a unit of time."""
    return Neuron(output=output, width=unit / Neuron(output=output).half_range, tau=math.inf)


def affordable(wanted: float, budget: float, work: float, least: float = 5200) -> float:
    """The `wanted` length, or less where that times `work`, the multiply-adds of one step, would exceed `budget`."""
    return max(min(wanted, budget / work), least)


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


def chosen(grid: Array) -> Any:
    """Which output is high in each row of a grid, or None unless there is exactly one in each."""
    high = grid > 0.5
    return high.argmax(axis=1) if (high.sum(axis=1) == 1).all() else None
