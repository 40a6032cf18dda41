"""The campaign of answers: does the reference end where the circuit does, and where a finer step would?

python benchmarks/answers.py [engines] [steps] [--seed S] [--only KIND]

Each kind of problem gets random instances that no recipe was fitted on. The anneal is shortened until
between 20% and 80% of the runs succeed, since a share near 0 or 1 would hide an error.
"""

import argparse
import math
import sys
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import product, starmap

import instances
import numpy as np
from measure import show
from programs import KINDS, Random, posed
from scipy.stats import fisher_exact

import hoptank
from hoptank.circuit.model.rates import reference_step
from hoptank.circuit.values import Array
from hoptank.sim.ngspice.cost import points_a_unit, seconds_a_point

_STREAM = 2009
#: The chance that sampling alone makes one share of the two engines disagree.
FALSE_ALARM = 0.002
#: How far a quarter of the step may move a share, beyond twice the standard error.
STEP_LIMIT = 0.03
_PILOT_RUNS, _NGSPICE_SECONDS = 128, 0.2
_BATCH = 8

Maker = Callable[[Random], hoptank.Problem]
_PROGRAMS: dict[str, Maker] = {
    name: lambda draw, make=make: posed(make(draw)) for name, make in KINDS.items()
}
SMALL: dict[str, Maker] = {
    "tour": lambda draw: instances.tour(draw, 8),
    "Max-Cut": lambda draw: instances.cut(draw, 24),
    "Ising": lambda draw: instances.glass(draw, 24, 6),
    "QUBO": lambda draw: instances.qubo(draw, 24, 0.3),
    "BoxQP": lambda draw: instances.box(draw, 12),
    "colouring": lambda draw: instances.colouring(draw, 12, degree=4),
    "assignment": lambda draw: instances.assignment(draw, 7),
    "SAT": lambda draw: instances.formula(draw, 12),
    "memory": lambda draw: instances.memory(draw, 20),
    **_PROGRAMS,
}
LARGE: dict[str, Maker] = {
    "tour": lambda draw: instances.tour(draw, 30, "uniform"),
    "Max-Cut": lambda draw: instances.cut(draw, 800, 48),
    "Max-Cut with hubs": lambda draw: instances.hubs(draw, 800),
    "Ising": lambda draw: instances.lattice(draw, 28),
    "QUBO": lambda draw: instances.qubo(draw, 250),
    "BoxQP": lambda draw: instances.box(draw, 125),
    "colouring": lambda draw: instances.colouring(draw, 80, 4, 7),
    "assignment": lambda draw: instances.assignment(draw, 30),
    "SAT": lambda draw: instances.formula(draw, 75, 4.2),
    **_PROGRAMS,
}


@dataclass(frozen=True)
class Case:
    """A design, with a target in its problem's `optimum` that some runs reach and some miss."""

    design: hoptank.Design
    problem: hoptank.Problem

    def outcomes(self, runs: int, seed: int, engine: str = "reference", step: float | None = None) -> Array:
        """Whether each run ends valid, and whether it reaches the target: shape (2, runs)."""
        answers = _answers(self.design, runs, seed, engine, step)
        return np.array([(each.valid, self.problem.reaches_optimum(each)) for each in answers], dtype=int).T


def _answers(
    design: hoptank.Design, runs: int, seed: int, engine: str = "reference", step: float | None = None
) -> list[hoptank.Answer]:
    settings = {"anneal.step": step} if step else None
    trace = hoptank.run(design, engine=engine, runs=runs, samples=2, seed=seed, settings=settings)
    return list(map(design.posed.decode, trace.final))


def _candidates(
    make: Maker, kind: str, seed: int, longest: Callable[[hoptank.Problem], float]
) -> Iterator[tuple[hoptank.Problem, hoptank.Design]]:
    """A few instances at their `longest` durations, then all at half of that, and so on. Then a few more."""
    draw = np.random.default_rng([_STREAM, zlib.crc32(kind.encode()), seed])
    instance = cache(lambda _: make(draw))
    for batch, halvings, k in product(range(20), range(6), range(_BATCH)):
        problem = instance((batch, k))
        duration = float(f"{longest(problem) / 2**halvings:.2g}")
        yield problem, hoptank.load(problem, settings={"anneal.duration": duration})


def _telling(case: Case) -> bool:
    """Whether a pilot, on a seed of its own, puts the share of successes well within 20% to 80%."""
    return 0.27 <= case.outcomes(_PILOT_RUNS, seed=0)[1].mean() <= 0.73


def small_case(kind: str, seed: int, seconds: float) -> Case:
    """The first telling case that ngspice runs in about `seconds` or less.

    The target is the optimum, or if that is unknown, the best that the default anneal finds.
    """

    def affordable(problem: hoptank.Problem) -> float:
        circuit = hoptank.build(problem)
        return min(
            circuit.duration, seconds / (seconds_a_point(circuit, partitioned=False) * points_a_unit(circuit))
        )

    def aimed(draw: Random) -> hoptank.Problem:
        problem = SMALL[kind](draw)
        return replace(problem, optimum=problem.optimum or hoptank.solve(problem).best.objective)

    cases = (Case(design, problem) for problem, design in _candidates(aimed, kind, seed, affordable))
    return next(filter(_telling, cases))


def large_case(kind: str, seed: int) -> Case:
    """The same from a quarter of the default duration. The optimum is rare, so the target is a good run's objective."""

    def aimed(problem: hoptank.Problem, design: hoptank.Design) -> Case:
        answers = sorted(_answers(design, 32, seed=0), key=problem.rank)
        return Case(design, replace(problem, optimum=answers[11].objective))

    candidates = _candidates(LARGE[kind], kind, seed, lambda problem: problem.model().duration / 4)
    return next(filter(_telling, starmap(aimed, candidates)))


def between_engines(case: Case, runs: int) -> list[tuple[float, float, float]]:
    """For the valid share and the successful one: the reference's, ngspice's, and the p-value of their difference."""
    both = case.outcomes(20 * runs, seed=1), case.outcomes(runs, seed=2, engine="ngspice")
    return [
        (
            ours.mean(),
            theirs.mean(),
            fisher_exact([np.bincount(each, minlength=2) for each in (ours, theirs)]).pvalue,
        )
        for ours, theirs in zip(*both, strict=True)
    ]


def between_steps(case: Case, runs: int) -> list[tuple[float, float, float]]:
    """For each share: its value, what a quarter of the step adds, and the standard error of that.

    Both ensembles have the same starts and the same noise, so the error is that of paired runs.
    """
    usual = case.outcomes(runs, seed=1)
    moves = case.outcomes(runs, seed=1, step=reference_step(case.design.model) / 4) - usual
    return list(zip(usual.mean(axis=1), moves.mean(axis=1), moves.std(axis=1) / math.sqrt(runs), strict=True))


def engines(kinds: list[str], seed: int) -> bool:
    rows, agreed = [], True
    for kind in (kind for kind in kinds if kind in SMALL):
        case = small_case(kind, seed, _NGSPICE_SECONDS)
        shares = between_engines(case, 200)
        agreed &= all(p_value > FALSE_ALARM for *_, p_value in shares)
        cells = [cell for ours, theirs, p in shares for cell in (f"{ours:.1%}", f"{theirs:.1%}", f"{p:.2g}")]
        rows.append([*_described(kind, case), *cells])
        print(*rows[-1], file=sys.stderr, flush=True)
    heads = ["kind", "neurons", "duration", "valid", "in ngspice", "p", "optimal", "in ngspice", "p"]
    show("4,000 runs on the reference and 200 in ngspice", heads, rows)
    return agreed


def steps(kinds: list[str], seed: int) -> bool:
    cases = [(kind, small_case(kind, seed, _NGSPICE_SECONDS), 2048) for kind in kinds if kind in SMALL]
    cases += [(kind, large_case(kind, seed), 512) for kind in kinds if kind in LARGE]
    rows, agreed = [], True
    for kind, case, runs in cases:
        if case.design.model.noisy:
            shares = between_steps(case, runs)
            agreed &= all(abs(move) <= STEP_LIMIT + 2 * error for _, move, error in shares)
            cells = [
                (f"{share:.1%}", f"{100 * move:+.1f} ± {100 * error:.1f}") for share, move, error in shares
            ]
            rows.append([*_described(kind, case), f"{runs:,}", *cells[0], *cells[1]])
            print(*rows[-1], file=sys.stderr, flush=True)
    heads = ["kind", "neurons", "duration", "runs", "valid", "moves by", "successful", "moves by"]
    show("A quarter of the step, in points with a standard error", heads, rows)
    return agreed


def _described(kind: str, case: Case) -> list[str]:
    return [kind, f"{case.design.model.size:,}", f"{case.design.model.duration:,g}"]


if __name__ == "__main__":
    parts = {part.__name__: part for part in (engines, steps)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="engines or steps; both by default")
    parser.add_argument("--seed", type=int, default=0, help="another seed draws other instances")
    parser.add_argument("--only", action="append", choices=SMALL | LARGE, metavar="KIND")
    args = parser.parse_args()
    results = [parts[name](args.only or list(SMALL | LARGE), args.seed) for name in args.parts or parts]
    sys.exit(0 if all(results) else "Some share differs by more than its limit.")
