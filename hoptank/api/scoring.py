"""From each run's objective to success and yield, with their intervals."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import stdtrit

from hoptank.circuit.problems.lowest import LowestEnergy
from hoptank.circuit.problems.problem import Answer, Problem
from hoptank.circuit.problems.success import Success
from hoptank.circuit.values import Array

#: How many runs of the ideal network set the target, where no optimum is known.
IDEAL_RUNS = 128
# A bare energy has no scale, so a success may miss the target by this share of its distance from the mean energy.
_ENERGY_TOLERANCE = 0.05
# The quantile at the upper end of a 95% interval.
_UPPER = 0.975

Objectives = Sequence[float | None]


def with_target(problem: Problem, ideal: Iterable[Objectives]) -> Problem:
    """The problem with a target: its optimum if that is known, or else the best of the ideal network's runs."""
    if problem.optimum is None:
        found = {*runs for runs in ideal} - {None}
        best = min(found, key=lambda value: problem.rank(Answer(True, value)), default=None)
        problem = replace(problem, optimum=best)
    if isinstance(problem, LowestEnergy) and problem.tolerance is None:
        problem = replace(problem, tolerance=_ENERGY_TOLERANCE)
    return problem


def criterion(problems: list[Problem], *, known: bool) -> str:
    """What counts as a success for these problems, which have their targets, in words."""
    first, origin = problems[0], "the optimum" if known else "the best that perfect parts found"
    if len({(problem.optimum, problem.allowance) for problem in problems}) > 1:
        return f"a run whose {first.quantity} reaches that point's own target, {origin}"
    if first.optimum is None and first.obstacle:
        return f"out of the question, since the problem is {first.obstacle}"
    if first.optimum is None:
        return "a run as good as the best with perfect parts, and none of those was valid"
    near = f"comes within {first.allowance:.3g} of" if first.tolerance else "reaches"
    return f"a run whose {first.quantity} {near} {first.optimum:.10g}, {origin}"


def count_hits(problem: Problem, objectives: Objectives) -> int:
    """How many runs reached the target."""
    tally = Counter(objectives).items()
    return sum(count for value, count in tally if problem.reaches_optimum(Answer(value is not None, value)))


def clustered_interval(hits: Array, runs: Array) -> tuple[float, float]:
    """A 95% interval for the share of runs that succeed, from each board's counts.

    A board's runs share its faults, so they are worth fewer independent ones: between one a board and all
    of them, by how much the boards differ. Clopper and Pearson's interval then takes that number.
    """
    boards, total = len(runs), runs.sum()
    share = hits.sum() / total
    effective: Any = boards
    if boards > 1 and 0 < share < 1:
        variance = boards / (boards - 1) * np.sum((hits - share * runs) ** 2) / total**2
        variance = max(variance, share * (1 - share) / total)
        # Student's factor allows for a variance that comes from few boards.
        widening = (stdtrit(boards - 1, _UPPER) / stdtrit(total - 1, _UPPER)) ** 2
        effective = max(share * (1 - share) / (variance * widening), boards)
    return Success(share * effective, effective).interval
