"""Two networks for a tour: the paper's, and one whose settings follow from the distances."""

import math
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import minimum_spanning_tree

from hoptank.circuit.model.energy import Penalty, Quadratic
from hoptank.circuit.model.model import Anneal, Model
from hoptank.circuit.model.neuron import Neuron
from hoptank.circuit.problems.search import Recipe, hardened, line_sums, search
from hoptank.circuit.values import Array

# In the unit of `_reduced`: the weights that give each city one stop and each stop one city, and the self-term
# that drives the outputs to their rails.
_CITY_PENALTY, _STOP_PENALTY, _HARDNESS = 5.3, 10.9, 3.0
# Edges are shifted so that a tour as good as a spanning tree costs this many units. A tour of fewer than
# `_FEWEST_EDGES` pays in proportion.
_TOUR_COST, _FEWEST_EDGES = 1.45, 10
_RECIPE = Recipe(
    times=(0, 0.1, 0.3, 0.6, 0.88, 0.96, 1),
    softening=(4.27, 3.99, 3.76, 3.23, 2.99, 2.61, 0),
    temperature=(0.099, 0.057, 0.025, 0.0034, 0.0012, 0.00054, 1e-5),
    length=1380,
    budget=1.56e10,
    centre=0.62,
    output="unipolar",
    noise_interval=3.5,
    cooling=(12, 25),
)
# This share of a city's two shortest edges is taken off all of its edges, to even out what the cities cost.
_DISCOUNT = 0.5
# This share of the unit comes from a spanning tree's longest edge, which the penalties must force a tour to take.
_LONGEST_SHARE = 0.26
# A distance 50 times beyond all shorter ones stands for a missing road. It is cut to 3 times the longest of those.
_PROHIBITIVE, _CAP = 50, 3


def derived(distances: Array, strictness: float = 1.0) -> Model:
    """Penalties on each city and each stop, a self-term that goes from convex to concave, and fading noise."""
    n = len(distances)
    edges, unit, saved = _reduced(_capped(distances))
    unit *= strictness
    cities, stops = line_sums(n, n)
    penalties = [Penalty(cities, 1.0, _CITY_PENALTY * unit), Penalty(stops, 1.0, _STOP_PENALTY * unit)]
    energy = hardened(-_travel(edges), 0.0, saved, penalties, _HARDNESS * unit)
    return search(energy, _RECIPE, unit=unit, size=n, couplings=2 * n**3, one_in=n)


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


def _travel(edges: Array) -> Any:
    """The Hessian of a tour's length: each edge joins a city at one stop to another at the next."""
    onward = sparse.kron(edges, sparse.csr_array(np.roll(np.eye(len(edges)), 1, axis=1)), format="csr")
    return onward + onward.T


def _reduced(distances: Array) -> tuple[Array, float, float]:
    """Edges that rank all tours as `distances` do, a unit for them, and how much shorter they make every tour.

    A tour leaves and enters each city once, so a discount on all of a city's edges changes no ranking. It
    evens out what the cities cost, and then one penalty suits the remote as well as the crowded.
    """
    apart = ~np.eye(len(distances), dtype=bool)
    others = np.where(apart, distances, np.inf)
    leaving, entering = _discounts(others), _discounts(others.T)
    edges = distances - leaving[:, None] - entering
    # A spanning tree's edges are like a good tour's.
    tree = _spanning_edges(edges)
    typical, longest = np.abs(edges[apart] - tree.mean()).mean(), tree.max() - tree.mean()
    spread = (1 - _LONGEST_SHARE) * typical + _LONGEST_SHARE * longest
    size = float(np.abs(distances).max())
    unit = float(spread) if spread > 1e-9 * size else size or 1.0
    level = tree.mean() - _TOUR_COST * unit / max(len(edges), _FEWEST_EDGES)
    return (edges - level) * apart, unit, float(leaving.sum() + entering.sum() + len(edges) * level)


def _discounts(others: Array) -> Array:
    """What to take off each city's edges: a share of its two shortest, and all beyond twice the usual."""
    near = np.sort(others, axis=1)[:, :2].mean(axis=1)
    usual = np.median(near)
    return _DISCOUNT * near + (1 - _DISCOUNT) * np.maximum(near - usual - abs(usual), 0)


def _capped(distances: Array) -> Array:
    """Distances with the prohibitive ones, which stand for missing roads, cut down. They would swamp the rest."""
    levels = np.unique(distances[distances >= max(_spanning_edges(distances).max(), 0)])
    gaps = np.flatnonzero((levels[1:] > _PROHIBITIVE * levels[:-1]) & (levels[:-1] > 0))
    return np.minimum(distances, _CAP * levels[gaps[0]]) if len(gaps) else distances


def _spanning_edges(edges: Array) -> Array:
    """The edges of a shortest spanning tree, each averaged over its two directions."""
    both_ways = (edges + edges.T) / 2
    # scipy takes a 0 for a missing edge, so it gets each edge's place in order, from 1.
    ranks = 1 + np.unique(both_ways, return_inverse=True)[1].reshape(edges.shape)
    return both_ways[minimum_spanning_tree(sparse.csr_array(np.triu(ranks, 1))).nonzero()]
