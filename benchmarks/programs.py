"""Random constrained problems of the kinds that users write, each with its exact optimum."""

from collections.abc import Callable
from itertools import combinations
from typing import Any

import numpy as np
from scipy.optimize import LinearConstraint, milp

import hoptank
from hoptank.circuit.values import Array

#: The cost to minimise, each constraint as (row, relation, number), each variable's highest value, and which are whole.
type Program = tuple[Array, list[tuple[Any, str, float]], Any, Any]
type Random = np.random.Generator


def knapsack(draw: Random, sacks: int = 1) -> Program:
    size = draw.integers(8, 25)
    weights = draw.integers(1, draw.choice([10, 50, 100]), (sacks, size))
    values = draw.integers(1, 50, size) + draw.integers(2) * weights.mean(axis=0).round()
    return -values, [(row, "<=", row.sum() * 2 // 5) for row in weights], 1, 1


def set_cover(draw: Random) -> Program:
    size = draw.integers(12, 30)
    rows = [np.isin(range(size), draw.choice(size, draw.integers(2, 6))) for _ in range(size)]
    return draw.integers(1, 20, size), [(row, ">=", 1) for row in rows], 1, 1


def independent_set(draw: Random) -> Program:
    size = draw.integers(12, 30)
    edges = [pair for pair in combinations(range(size), 2) if draw.random() < 0.2]
    return -draw.integers(1, 10, size), [(np.isin(range(size), pair), "<=", 1) for pair in edges], 1, 1


def generalised_assignment(draw: Random) -> Program:
    jobs, agents = draw.integers(5, 9), 3
    loads = draw.integers(2, 12, jobs * agents)
    rules = [(row, "==", 1) for row in np.kron(np.eye(jobs), np.ones(agents))]
    rules += [(row * loads, "<=", row @ loads * 2 // 5 + 2) for row in np.tile(np.eye(agents), jobs)]
    return draw.integers(5, 40, jobs * agents), rules, 1, 1


def facility_location(draw: Random) -> Program:
    clients, sites = draw.integers(4, 8), draw.integers(3, 5)
    pairs = clients * sites
    served = np.hstack([np.kron(np.eye(clients), np.ones(sites)), np.zeros((clients, sites))])
    opened = np.hstack([np.eye(pairs), -np.tile(np.eye(sites), (clients, 1))])
    cost = np.append(draw.integers(1, 30, pairs), draw.integers(10, 60, sites))
    return cost, [(row, "==", 1) for row in served] + [(row, "<=", 0) for row in opened], 1, 1


def production(draw: Random, real_share: float = 0.0) -> Program:
    size = draw.integers(2, 7)
    rules = [(row, "<=", draw.integers(30, 120)) for row in draw.integers(1, 10, (3, size))]
    whole = np.append(1, draw.random(size - 1) >= real_share)
    return -draw.integers(3, 30, size), rules, 100, whole


def exact_change(draw: Random) -> Program:
    coins = draw.choice(np.arange(1, 20), draw.integers(3, 7), replace=False)
    return np.ones(len(coins)), [(coins, "==", coins @ draw.integers(0, 4, len(coins)))], 6, 1


KINDS: dict[str, Callable[[Random], Program]] = {
    "knapsack": knapsack,
    "knapsack with 3 limits": lambda draw: knapsack(draw, 3),
    "set cover": set_cover,
    "independent set": independent_set,
    "generalised assignment": generalised_assignment,
    "facility location": facility_location,
    "integer production plan": production,
    "mixed production plan": lambda draw: production(draw, 0.6),
    "exact change": exact_change,
}


def posed(program: Program) -> hoptank.Constrained:
    """The program in words, with the optimum that scipy's `milp` finds."""
    cost, rules, highest, whole = program
    exact = milp(
        cost,
        constraints=[
            LinearConstraint(1.0 * row, -np.inf if sign == "<=" else end, np.inf if sign == ">=" else end)
            for row, sign, end in rules
        ],
        integrality=whole,
        bounds=(0, highest),
        options={"mip_rel_gap": 0},
    )
    kinds = np.where(np.broadcast_to(whole, len(cost)), "integer", "real")
    return hoptank.Constrained(
        {f"y{i}": {kind: [0, highest]} for i, kind in enumerate(kinds)},
        _words(cost),
        [f"{_words(row)} {sign} {end}" for row, sign, end in rules],
        optimum=round(exact.fun, 5),
    )


def _words(row: Any) -> str:
    return " + ".join(f"{float(weight)}*y{i}" for i, weight in enumerate(row) if weight)
