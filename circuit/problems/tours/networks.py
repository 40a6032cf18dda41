"""Two networks for a tour: the paper's, and one whose settings follow from the distances."""

import math
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import minimum_spanning_tree

from hoptank.circuit.model.energy import Penalty, Quadratic
from hoptank.circuit.model.model import Anneal, Model
from hoptank.circuit.model.neuron import Neuron
from hoptank.circuit.problems.search import NEURON_WORK, Recipe, affordable, hardened, line_sums, search
from hoptank.circuit.values import Array

# In the unit of `_reduced`.
_CITY_PENALTY, _STOP_PENALTY = 5.3, 10.9
_HARDNESS = 3.0
# What a whole tour pays for its legs, beyond a spanning tree's mean.
_TOLL = 1.45
_RECIPE = Recipe(
    stages=(0, 0.1, 0.3, 0.6, 0.88, 0.96, 1),
    softening=(4.27, 3.99, 3.76, 3.23, 2.99, 2.61, 0),
    temperature=(0.099, 0.057, 0.025, 0.0034, 0.0012, 0.00054, 1e-5),
    centre=0.62,
    output="unipolar",
    noise_interval=3.5,
)
_DISCOUNT = 0.5
_GAP_SHARE = 0.26
_PROHIBITIVE, _CAP = 50, 3
_LENGTH_A_CITY = 1380
_BUDGET = 1.56e10


def derived(distances: Array, strictness: float = 1.0) -> Model:
    """Penalties on each city and each stop, a self-term that goes from convex to concave, and fading noise."""
    n = len(distances)
    legs, unit, saved = _reduced(_capped(distances))
    unit *= strictness
    cities, stops = line_sums(n, n)
    penalties = [Penalty(cities, 1.0, _CITY_PENALTY * unit), Penalty(stops, 1.0, _STOP_PENALTY * unit)]
    energy = hardened(-_travel(legs), 0.0, saved, penalties, _HARDNESS * unit)
    return search(
        energy,
        _RECIPE,
        unit=unit,
        length=affordable(_LENGTH_A_CITY * n, _BUDGET, n**2 * (2 * n + NEURON_WORK)),
        # Noise holds each of a line's n - 1 low outputs off its rail, in proportion to the temperature.
        heat=12 / max(n, 25),
        share_high=1 / n,
    )


def paper(distances: Array) -> Model:
    """Hopfield and Tank (1985): A = B = D = 500, C = 200, u0 = 0.02, tau = 1, and n' = 15 for ten cities.

    The distances are used as they are, and the parameters suit cities in the unit square.
    """
    n, inhibition, count, data, width = len(distances), 500.0, 200.0, 500.0, 0.02
    # The paper's A and B terms leave out each neuron's product with itself, which a bus includes.
    lines = Penalty(sparse.vstack(line_sums(n, n)), 0.0, inhibition)
    coupling = 2 * inhibition * sparse.eye_array(n * n) - data * _travel(distances)
    energy = Quadratic(coupling, penalties=[lines, Penalty(np.ones((1, n * n)), 1.5 * n, count)])
    anneal = Anneal(duration=1.0, initial=-width / 2 * math.log(n - 1), jitter=0.1)
    return Model(energy, Neuron(output="unipolar", width=width, tau=1.0), anneal)


def _travel(legs: Array) -> Any:
    """The Hessian of a tour's length: each leg joins a city at one stop to another at the next."""
    onward = sparse.kron(legs, sparse.csr_array(np.roll(np.eye(len(legs)), 1, axis=1)), format="csr")
    return onward + onward.T


def _reduced(distances: Array) -> tuple[Array, float, float]:
    """Legs that rank all tours as `distances` do, a unit for them, and what every tour saves on them.

    A tour leaves and enters each city once, so a discount on all of a city's legs changes no ranking. It
    evens out what the cities cost, and then one penalty suits the remote as well as the crowded.
    """
    apart = ~np.eye(len(distances), dtype=bool)
    others = np.where(apart, distances, np.inf)
    leaving, entering = _discounts(others), _discounts(others.T)
    legs = distances - leaving[:, None] - entering
    # A spanning tree's legs are like a good tour's. Its longest is the gap that the penalties must force.
    tree = _spanning_legs(legs)
    spread = (1 - _GAP_SHARE) * np.abs(legs[apart] - tree.mean()).mean() + _GAP_SHARE * (
        tree.max() - tree.mean()
    )
    size = float(np.abs(distances).max())
    unit = float(spread) if spread > 1e-9 * size else size or 1.0
    level = tree.mean() - _TOLL * unit / max(len(legs), 10)
    return (legs - level) * apart, unit, float(leaving.sum() + entering.sum() + len(legs) * level)


def _discounts(others: Array) -> Array:
    """A share of each row's two shortest legs, and the whole of what makes a city remote."""
    near = np.sort(others, axis=1)[:, :2].mean(axis=1)
    usual = np.median(near)
    return _DISCOUNT * near + (1 - _DISCOUNT) * np.maximum(near - usual - abs(usual), 0)


def _capped(distances: Array) -> Array:
    """Distances with the prohibitive ones, which stand for missing roads, cut down. They would swamp the rest."""
    levels = np.unique(distances[distances >= max(_spanning_legs(distances).max(), 0)])
    gaps = np.flatnonzero((levels[1:] > _PROHIBITIVE * levels[:-1]) & (levels[:-1] > 0))
    return np.minimum(distances, _CAP * levels[gaps[0]]) if len(gaps) else distances


def _spanning_legs(legs: Array) -> Array:
    """The legs of a shortest spanning tree, each averaged over its two directions."""
    both_ways = (legs + legs.T) / 2
    # scipy takes a 0 for a missing edge, so it gets each leg's place in order, from 1.
    ranks = 1 + np.unique(both_ways, return_inverse=True)[1].reshape(legs.shape)
    return both_ways[minimum_spanning_tree(sparse.csr_array(np.triu(ranks, 1))).nonzero()]
