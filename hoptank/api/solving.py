"""`solve`: an ensemble, decoded."""

import time
from dataclasses import replace
from functools import partial
from typing import Any

from hoptank.api.simulation import MAX_RUNS, Settings, engine_and_loop, run
from hoptank.api.solution import Solution
from hoptank.circuit.errors import InputError
from hoptank.circuit.problems.problem import Answer, Problem
from hoptank.circuit.values import Array, whole
from hoptank.designs.effects import prepared
from hoptank.designs.loading import load
from hoptank.designs.tables import refitted
from hoptank.sim.errors import SimulatorError
from hoptank.sim.parallel import aside
from hoptank.sim.progress import Progress, silent

# The most runs by default, on an engine where each one costs as much as the first.
_SEPARATE_RUNS = 4


def solve(
    source: Any,
    *,
    runs: int | None = None,
    engine: str = "reference",
    loop: str = "auto",
    optimum: float | None = None,
    seed: int = 0,
    format: str | None = None,
    settings: Settings = None,
    progress: Progress = silent,
) -> Solution:
    """Run an ensemble, 64 runs on the reference or 4 on ngspice by default, and decode where each ends.

    No answer is repaired or improved afterwards. A known `optimum` serves only to count successes.
    Where a problem asks for another network, as a colouring does to save a colour, the ensemble with
    the best answer is returned, with the time that all of them took.
    """
    design = prepared("solve", source, format, settings, engine)
    problem = design.posed if optimum is None else replace(design.posed, optimum=optimum)
    simulator, loop = engine_and_loop(engine, loop)
    if runs is None:
        runs = problem.usual_runs if simulator.SIDE_BY_SIDE else min(problem.usual_runs, _SEPARATE_RUNS)
    simulator.warm_up(design.model, whole("runs", runs, 1, MAX_RUNS))
    tries, seconds = list[Solution](), 0.0
    while True:
        began = time.perf_counter()
        try:
            trace = run(design, engine=engine, runs=runs, samples=2, loop=loop, seed=seed, progress=progress)
        except SimulatorError as error:
            if not tries:
                raise
            # A later network may be stiffer than the engine can follow. The earlier ones' answers stand.
            error.discard_files()
            break
        finally:
            seconds += time.perf_counter() - began
        answers, other = aside(partial(_decoded, problem, trace.final))
        tries.append(Solution(runs=answers, problem=problem, design=design, trace=trace, seconds=seconds))
        if other is None:
            break
        try:
            problem, design = other, load(refitted(design, other))
        except InputError:
            # The next network can't keep the user's edits, such as a start for each neuron.
            break
    best = min(tries, key=lambda each: (problem.rank(each.best), -each.valid_share))
    problem.note_if_beaten([best.best.objective])
    return replace(best, seconds=seconds)


def _decoded(problem: Problem, ends: Array, _: object) -> tuple[tuple[Answer, ...], Problem | None]:
    """Each run's answer, and the problem to try next. Either may wait on a digital solver."""
    answers = tuple(map(problem.decode, ends))
    return answers, problem.retry(answers)
