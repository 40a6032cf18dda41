"""`solve`: an ensemble, decoded."""

import time
from dataclasses import replace
from functools import cache, partial
from typing import Any

from hoptank.api.simulation import Settings, run
from hoptank.api.solution import Solution
from hoptank.circuit.errors import InputError
from hoptank.circuit.model.energy import Quadratic
from hoptank.circuit.model.model import Anneal
from hoptank.circuit.problems.problem import Answer, Problem
from hoptank.circuit.values import Array, whole
from hoptank.designs.design import Design
from hoptank.designs.effects import prepared
from hoptank.designs.loading import load
from hoptank.designs.tables import refitted
from hoptank.sim.engines import MAX_RUNS
from hoptank.sim.errors import SimulatorError
from hoptank.sim.parallel import aside
from hoptank.sim.progress import Progress, silent

_NGSPICE_RUNS = 4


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
    problem = design.posed
    if optimum is not None:
        problem = replace(problem, optimum=optimum)
    if runs is None:
        runs = min(problem.usual_runs, _NGSPICE_RUNS) if engine == "ngspice" else problem.usual_runs
    if engine == "reference":
        _load_kernels(design.anneal.mode, design.model.noisy, min(whole("runs", runs, 1, MAX_RUNS), 32))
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
        answers, other = aside(partial(_judged, problem, trace.final))
        tries.append(Solution(runs=answers, problem=problem, design=design, trace=trace, seconds=seconds))
        if other is None or (refit := _refitted(design, other)) is None:
            break
        problem, design = other, refit
    best = min(tries, key=lambda each: (problem.rank(each.best), -each.valid_share))
    problem.note_if_beaten([best.best.objective])
    return replace(best, seconds=seconds)


def _judged(problem: Problem, ends: Array, _: object) -> tuple[tuple[Answer, ...], Problem | None]:
    """Each run's answer, and the problem to try next. Either may wait on a digital solver."""
    answers = tuple(map(problem.decode, ends))
    return answers, problem.retry(answers)


def _refitted(design: Design, problem: Problem) -> Design | None:
    """The next network to try, or None if it can't keep the user's edits, such as a start for each neuron."""
    try:
        return load(refitted(design, problem))
    except InputError:
        return None


@cache
def _load_kernels(mode: str, noisy: bool, runs: int) -> None:
    """Run one neuron for a moment. Loading the compiled code can outlast an ensemble, and must not be timed."""
    design = Design(Quadratic([[0.0]]), anneal=Anneal(duration=0.01, mode=mode, temperature=float(noisy)))
    run(design, engine="reference", runs=runs, samples=2)
