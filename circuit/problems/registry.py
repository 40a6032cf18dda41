"""Every problem, under the names that a user can ask for it by: a key, a `--format` and a built-in."""

import inspect
from collections.abc import Callable, Collection
from itertools import combinations

import numpy as np

from hoptank.circuit.problems.assignment import Assignment
from hoptank.circuit.problems.boxqp import BoxQP
from hoptank.circuit.problems.converter import Converter
from hoptank.circuit.problems.graphs.colouring import Colouring
from hoptank.circuit.problems.graphs.maxcut import MaxCut
from hoptank.circuit.problems.ising import Ising, Qubo
from hoptank.circuit.problems.memory import Memory
from hoptank.circuit.problems.problem import MAXIMISE, Problem
from hoptank.circuit.problems.programs.constrained import Constrained
from hoptank.circuit.problems.programs.linear_program import LinearProgram
from hoptank.circuit.problems.sat import Sat
from hoptank.circuit.problems.tours.tsp import Tour

#: Each one's first argument is the key that selects it in a `[problem]` table or an `.npz` file.
PROBLEMS: tuple[Callable[..., Problem], ...] = (
    Tour.through, Tour, MaxCut, Ising, BoxQP, Colouring, Assignment, Sat, Memory, Converter, LinearProgram,
    Constrained, Qubo,
)  # fmt: skip
BY_KEY = {next(iter(inspect.signature(make).parameters)): make for make in PROBLEMS}
#: The problems that one matrix can state, by the `--format` that asks for each.
BY_FORMAT: dict[str, Callable[..., Problem]] = {
    "tour": Tour,
    "points": Tour.through,
    "maxcut": MaxCut,
    "qubo": Qubo,
    "ising": Ising,
    "boxqp": BoxQP,
    "colouring": Colouring,
    "assignment": Assignment,
}

# Hopfield and Tank's ten cities, as re-implementations credit them to Wilson and Pawley (1988).
TEN_CITIES = (
    (0.4000, 0.4439), (0.2439, 0.1463), (0.1707, 0.2293), (0.2293, 0.7610), (0.5171, 0.9414),
    (0.8732, 0.6536), (0.6878, 0.5219), (0.8488, 0.3609), (0.6683, 0.2536), (0.6195, 0.2634),
)  # fmt: skip
# Petersen's graph has a node for each pair out of five things, and an edge between disjoint pairs.
_PETERSEN = [[float(not {*a} & {*b}) for a in combinations(range(5), 2)] for b in combinations(range(5), 2)]
_LETTERS = ("#...# #...# ##### #...# #...#", "##### ..#.. ..#.. ..#.. ..#..", "#...# .#.#. ..#.. .#.#. #...#")
_SMUDGED_T = "##.## ..#.. .##.. ..... ..#.#"
_CLAUSES = (
    (1, 2, -3), (-1, 3, 4), (-2, -4, 5), (2, 3, -5), (-1, -2, 6), (1, -4, -6),
    (3, 5, 6), (-3, -5, -6), (-2, -3, 4), (1, 4, -5), (-1, 2, -6), (2, -4, 5),
)  # fmt: skip


def selecting_key(keys: Collection[str]) -> str | None:
    """The one of `keys` that selects a problem. One that is a further argument of another problem gives way."""
    found = [key for key in BY_KEY if key in keys]
    further = {name for key in found for name in inspect.signature(BY_KEY[key]).parameters if name != key}
    return next((key for key in found if key not in further), None)


def _moebius_ladder() -> Problem:
    """Eight spins in a ring, each coupled antiferromagnetically to its two neighbours and to the one opposite."""
    return Ising(np.roll(np.eye(8), 1, axis=1) + np.eye(8, k=4), optimum=-8)


def _partition() -> Problem:
    """The squared difference between the numbers that are chosen and the rest."""
    numbers = np.array([3, 5, 6, 8, 11, 13, 14, 18])
    total = numbers.sum()
    return Qubo(4 * np.outer(numbers, numbers) - 4 * total * np.diag(numbers), total**2, optimum=0)


def _pixels(picture: str) -> list[int]:
    return [int(pixel == "#") for pixel in picture.replace(" ", "")]


#: The built-in instances. The tests confirm each optimum by an exact method.
EXAMPLES: dict[str, Callable[[], Problem]] = {
    "tsp10": lambda: Tour.through(TEN_CITIES, optimum=2.690671),
    "tsp10-paper": lambda: Tour.through(TEN_CITIES, optimum=2.690671, preset="paper"),
    "maxcut10": lambda: MaxCut(_PETERSEN, optimum=12),
    "ising8": _moebius_ladder,
    "qubo8": _partition,
    "boxqp3": lambda: BoxQP([[-8, 2, -3], [2, 6, -7], [-3, -7, 4]], [2, -1, -1], optimum=3),
    "colouring10": lambda: Colouring(_PETERSEN, optimum=3),
    "assignment4": lambda: Assignment([[9, 2, 7, 8], [6, 4, 3, 7], [5, 8, 1, 8], [7, 6, 9, 4]], optimum=13),
    "sat6": lambda: Sat(_CLAUSES, optimum=len(_CLAUSES)),
    "memory25": lambda: Memory([*map(_pixels, _LETTERS)], cue=_pixels(_SMUDGED_T)),
    "adc4": lambda: Converter(11.2),
    "lp2": lambda: Constrained(
        {"x": {"real": [0, 4]}, "y": {"real": [0, 6]}},
        "3*x + 5*y",
        ["3*x + 2*y <= 18"],
        sense=MAXIMISE,
        optimum=36,
    ),
    "knapsack5": lambda: Constrained(
        ["tent", "stove", "rope", "lamp", "book"],
        "10*tent + 7*stove + 4*rope + 3*lamp + book",
        ["6*tent + 4*stove + 3*rope + 2*lamp + book <= 9"],
        sense=MAXIMISE,
        optimum=14,
    ),
}
