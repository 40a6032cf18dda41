"""Fit the recipes' temperatures, softenings and starts on the reference.

python benchmarks/fit.py [tour] [glass] [field] [box] [colouring] [sat] [penalised] [--generations N] [--seed S]

An evolution strategy starts from the recipe in the source, and finds a direction in which to change it. Every
generation draws new random instances, on which all its candidates get the same starts and the same noise. No
published instance plays any part, and the seeds are not those of the quality table or of the campaign of answers.

It prints the recipes along that direction, with their figures on further instances. Take one that solves
as many instances as the start does: `solve` reports the best run, so a lost instance outweighs a better mean.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from types import ModuleType
from unittest.mock import patch

import instances
import numpy as np
from measure import show
from programs import KINDS, Random, posed

import hoptank
from hoptank.circuit.problems import boxqp, ising, sat
from hoptank.circuit.problems.graphs import colouring
from hoptank.circuit.problems.programs import penalised
from hoptank.circuit.problems.search import Recipe
from hoptank.circuit.problems.tours import networks
from hoptank.circuit.values import Array

_STREAM = 1985
_RUNS, _PAIRS, _KNOBS = 32, 5, 5

Family = list[hoptank.Problem]


@dataclass(frozen=True)
class Subject:
    """A recipe, and the families of instances that it serves. Each family counts equally.

    Attributes:
        reach: the share by which a trial typically changes the softening.
        variety: what solving an instance at all counts for, against the share of runs that do. It is high where
            a smoother anneal would bring every run to one well, which need not be the deepest.
    """

    module: ModuleType
    name: str
    families: Callable[[Random], Iterator[Family]]
    reach: float = 0.3
    variety: float = 0.5

    def scores(self, found: Array) -> Array:
        optimal, valid, solved, gap = found.T
        return optimal + valid / 2 + self.variety * solved - 0.3 * gap

    def varied(self, knobs: Array) -> Recipe:
        """The recipe with the level and tilt of its two schedules changed, and its jitter. The end stays cold."""
        recipe: Recipe = getattr(self.module, self.name)
        early = 1 - 2 * np.array(recipe.times)
        warmer = np.exp(0.3 * (knobs[0] + knobs[1] * early) * (early > -1))
        softer = np.exp(self.reach * (knobs[2] + knobs[3] * early))
        return replace(
            recipe,
            temperature=tuple(float(f"{level:.2g}") for level in warmer * recipe.temperature),
            softening=tuple(float(f"{level:.3g}") for level in softer * recipe.softening),
            jitter=float(f"{recipe.jitter * np.exp(0.2 * knobs[4]):.2g}"),
        )

    def ranks(self, recipe: Recipe, family: Family, seed: int) -> Array:
        """Each run's objective on each instance, lowest best, and infinite where the state is invalid."""
        with patch.object(self.module, self.name, recipe):
            solutions = [hoptank.solve(problem, runs=_RUNS, seed=seed) for problem in family]
        return np.array([list(map(each.problem.rank, each.runs)) for each in solutions])


def _tours(draw: Random) -> Iterator[Family]:
    for count, least, most in ((14, 8, 13), (7, 14, 19), (3, 22, 32)):
        yield [instances.tour(draw, cities) for cities in draw.integers(least, most + 1, count)]


def _glasses(draw: Random) -> Iterator[Family]:
    yield [instances.cut(draw, 50, 25), instances.glass(draw, 50)]
    yield [instances.cut(draw, 700, 40)]
    yield [instances.cut(draw, draw.integers(900, 2000), 20)]
    yield [instances.hubs(draw, 700) if draw.integers(2) else instances.lattice(draw, 26)]


def _fields(draw: Random) -> Iterator[Family]:
    for count, bits in ((24, 50), (12, 110), (3, 220)):
        yield [instances.qubo(draw, bits, draw.uniform(0.06, 0.2)) for _ in range(count)]


def _boxes(draw: Random) -> Iterator[Family]:
    yield [instances.box(draw, size, draw.uniform(0.2, 1)) for size in draw.integers(15, 130, 60)]


def _colourings(draw: Random) -> Iterator[Family]:
    for colours, degree in ((3, 4.5), (4, 8.5), (6, 14)):
        yield [instances.colouring(draw, nodes, colours, degree) for nodes in draw.integers(20, 50, 6)]


def _formulas(draw: Random) -> Iterator[Family]:
    for count, least, most in ((16, 10, 30), (6, 40, 60)):
        yield [instances.formula(draw, size, 4.4) for size in draw.integers(least, most + 1, count)]


def _programs(draw: Random) -> Iterator[Family]:
    for make in KINDS.values():
        yield [posed(make(draw)) for _ in range(3)]


SUBJECTS = {
    "tour": Subject(networks, "_RECIPE", _tours, reach=0.04),
    "glass": Subject(ising, "_GLASS", _glasses, reach=0.15),
    "field": Subject(ising, "_IN_A_FIELD", _fields, variety=8),
    "box": Subject(boxqp, "_RECIPE", _boxes, reach=0.2, variety=15),
    "colouring": Subject(colouring, "_RECIPE", _colourings, reach=0.15),
    "sat": Subject(sat, "_RECIPE", _formulas, reach=0.5),
    "penalised": Subject(penalised, "_RECIPE", _programs, reach=0.12, variety=2),
}


def measures(subject: Subject, recipes: Sequence[Recipe], draw: Random) -> Array:
    """For each recipe, on new instances: the optimal and valid shares, the share of instances solved, and the gap.

    The gap is a multiple of the mean over the recipes. An unknown optimum is the best that any of them finds.
    """
    found = []
    for family in subject.families(draw):
        seed = int(draw.integers(2**31))
        ranks = np.array([subject.ranks(recipe, family, seed) for recipe in recipes])
        known = [np.inf if each.optimum is None else each.sign * each.optimum for each in family]
        best = np.nan_to_num(np.minimum(ranks.min(axis=(0, 2)), known), posinf=1.0)[:, None]
        gaps, valid = (ranks - best) / np.maximum(np.abs(best), 1e-9), np.isfinite(ranks)
        optimal = gaps <= np.array([[1e-3 if each.continuous else 1e-6] for each in family])
        gap = np.where(valid, gaps, 0).sum(axis=(1, 2)) / np.maximum(valid.sum(axis=(1, 2)), 1)
        shares = [optimal.mean(axis=(1, 2)), valid.mean(axis=(1, 2)), optimal.any(axis=2).mean(axis=1)]
        found.append([*shares, gap / (gap.mean() + 1e-4)])
    return np.mean(found, axis=0).T


def fit(subject: Subject, generations: int, draw: Random) -> Array:
    """Move towards the better half of mirrored trials, and average the later generations against chance."""
    centres = [np.zeros(_KNOBS)]
    pull = np.log(_PAIRS + 0.5) - np.log(np.arange(1, _PAIRS + 1))
    for _ in range(generations):
        # Orthogonal trials leave no knob untried.
        steps = np.sqrt(_KNOBS) * np.linalg.qr(draw.normal(size=(_KNOBS, _PAIRS)))[0].T
        trials = centres[-1] + 0.8 * np.vstack([steps, -steps])
        found = measures(subject, [subject.varied(knobs) for knobs in trials], draw)
        centres.append(pull @ trials[np.argsort(-subject.scores(found))[:_PAIRS]] / pull.sum())
        print(f"  optimal {found[:, 0].mean():.1%}, knobs {centres[-1].round(2)}", flush=True)
    return np.mean(centres[len(centres) // 2 :], axis=0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="RECIPE")
    parser.add_argument("--generations", type=int, default=8)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    for name in args.names or SUBJECTS:
        subject, draw = SUBJECTS[name], np.random.default_rng([_STREAM, args.seed])
        knobs = fit(subject, args.generations, draw)
        recipes = [subject.varied(share * knobs) for share in (0, 0.25, 0.5, 1)]
        found = np.mean([measures(subject, recipes, draw) for _ in range(4)], axis=0)
        rows = [
            [*figures, each.softening, each.temperature, each.jitter]
            for each, figures in zip(recipes, found, strict=True)
        ]
        show(name, ["optimal", "valid", "solved", "gap", "softening", "temperature", "jitter"], rows)
