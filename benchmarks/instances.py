"""Random instances of each kind of problem, for fitting the recipes and for the campaign of answers."""

import numpy as np
from exact import LAYOUTS, random_cities, shortest_tour
from programs import Random
from scipy import sparse
from scipy.optimize import linear_sum_assignment

import hoptank
from hoptank.circuit.values import Array


def tour(draw: Random, cities: int, layout: str | None = None) -> hoptank.Tour:
    distances = hoptank.Tour.through(random_cities(cities, layout or draw.choice(LAYOUTS), draw)).distances
    return hoptank.Tour(distances, optimum=shortest_tour(distances))


def cut(draw: Random, nodes: int, degree: float = 6) -> hoptank.MaxCut:
    upper = _upper(draw, nodes, degree / nodes)
    return hoptank.MaxCut(upper + upper.T)


def hubs(draw: Random, nodes: int, degree: float = 12) -> hoptank.MaxCut:
    """A graph in which a few nodes have many times the mean degree."""
    pull = np.arange(3, nodes + 3) ** -0.5
    upper = _upper(draw, nodes, degree * np.outer(pull, pull) / (nodes * pull.mean() ** 2))
    return hoptank.MaxCut(upper + upper.T)


def glass(draw: Random, spins: int, degree: float = 12) -> hoptank.Ising:
    upper = _upper(draw, spins, degree / spins)
    upper.data = draw.normal(size=upper.nnz)
    return hoptank.Ising(upper)


def lattice(draw: Random, side: int) -> hoptank.Ising:
    """Couplings of -1 and 1 on a torus."""
    ring, same = sparse.csr_array(np.roll(np.eye(side), 1, axis=1)), sparse.eye_array(side)
    bonds = sparse.csr_array(sparse.kron(ring, same) + sparse.kron(same, ring))
    bonds.eliminate_zeros()
    bonds.data = draw.choice([-1.0, 1.0], bonds.nnz)
    return hoptank.Ising(bonds)


def qubo(draw: Random, bits: int, density: float = 0.1) -> hoptank.Qubo:
    upper = np.triu(draw.integers(-100, 101, (bits, bits)) * (draw.random((bits, bits)) < density))
    return hoptank.Qubo(upper + np.triu(upper, 1).T)


def box(draw: Random, size: int, density: float = 0.6) -> hoptank.BoxQP:
    upper = np.triu(draw.integers(-50, 51, (size, size)) * (draw.random((size, size)) < density))
    return hoptank.BoxQP(upper + np.triu(upper, 1).T, draw.integers(-100, 101, size))


def colouring(draw: Random, nodes: int, colours: int = 3, degree: float = 4.5) -> hoptank.Colouring:
    """A graph that has a colouring, since its edges join only nodes of different hidden colours."""
    hidden = np.arange(nodes) % colours
    upper = _upper(draw, nodes, degree / nodes * colours / (colours - 1)).toarray() * (
        hidden[:, None] != hidden
    )
    return hoptank.Colouring(upper + upper.T, colours)


def assignment(draw: Random, rows: int) -> hoptank.Assignment:
    costs = draw.integers(1, 100, (rows, rows))
    return hoptank.Assignment(costs, optimum=costs[linear_sum_assignment(costs)].sum())


def memory(draw: Random, bits: int) -> hoptank.Memory:
    """Three patterns and a blank cue, so that the jitter decides where a run ends."""
    return hoptank.Memory(draw.choice([-1, 1], (3, bits)), cue=np.zeros(bits))


def formula(draw: Random, variables: int, ratio: float = 4.3) -> hoptank.Sat:
    """Uniform random 3-SAT, drawn again until it can be satisfied."""
    while True:
        clauses = [
            (draw.choice([-1, 1], 3) * (1 + draw.choice(variables, 3, replace=False))).tolist()
            for _ in range(round(ratio * variables))
        ]
        if _satisfiable(clauses):
            return hoptank.Sat(clauses, variables, optimum=len(clauses))


def _satisfiable(clauses: list[list[int]]) -> bool:
    """Try each way of making a literal of the shortest clause true."""
    if not clauses:
        return True
    shortest = min(clauses, key=len)
    return any(
        _satisfiable([[k for k in clause if k != -literal] for clause in clauses if literal not in clause])
        for literal in ([shortest[0], -shortest[0]] if len(shortest) > 1 else shortest)
    )


def _upper(draw: Random, size: int, density: float | Array) -> sparse.csr_array:
    return sparse.csr_array(np.triu(draw.random((size, size)) < density, 1).astype(float))
