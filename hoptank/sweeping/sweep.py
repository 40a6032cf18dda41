"""`sweep`: plan the jobs, run those that the store lacks, and tally them all."""

import itertools
import math
import os
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from hoptank.api.scoring import IDEAL_RUNS, Objectives, clustered_interval, count_hits, criterion, with_target
from hoptank.api.simulation import Settings, engine_and_loop
from hoptank.circuit.errors import InputError, located
from hoptank.circuit.network.hardware import Hardware
from hoptank.circuit.problems.problem import Problem
from hoptank.circuit.problems.success import Success
from hoptank.circuit.seeds import MAX_SEED
from hoptank.circuit.values import share, whole
from hoptank.designs.design import Design
from hoptank.designs.effects import refuse_idle
from hoptank.designs.fingerprint import fingerprint
from hoptank.designs.loading import load
from hoptank.designs.tables import key_path
from hoptank.sim.engines import Engine
from hoptank.sim.errors import SimulatorError
from hoptank.sim.parallel import cores
from hoptank.sim.progress import Progress, silent
from hoptank.sweeping.jobs import Finished, Job, Study, board_seeds
from hoptank.sweeping.provenance import computed_by
from hoptank.sweeping.result import Row, Sweep, label
from hoptank.sweeping.store import opened
from hoptank.sweeping.workers import provenance_at, run_jobs

#: What is swept when neither the caller nor the design names an imperfection.
BUDGET = {"circuit.tolerance": (0.01, 0.05, 0.1, 0.2), "circuit.bits": (3, 5, 8)}
MAX_POINTS, MAX_JOBS, MAX_RUNS, MAX_WORKERS = 10_000, 2_000_000, 100_000_000, 1024
# The default boards and runs, on an engine that runs them side by side and on one that doesn't.
_COUNTS, _SEPARATE_COUNTS = (32, 32), (8, 2)


@dataclass(frozen=True, eq=False)
class _Point:
    """One combination of the keys, with the jobs of its ideal network and those of each board, by its seed."""

    settings: dict[str, Any]
    design: Design
    problem: Problem
    ideal: list[Job]
    boards: dict[int, list[Job]]


def sweep(
    source: Any,
    vary: Mapping[str, Iterable[Any]] | None = None,
    *,
    boards: int | None = None,
    runs: int | None = None,
    engine: str = "reference",
    loop: str = "auto",
    optimum: float | None = None,
    within: float | None = None,
    min_success: float | None = None,
    goal: float = 0.9,
    store: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    seed: int = 0,
    format: str | None = None,
    settings: Settings = None,
    progress: Progress = silent,
) -> Sweep:
    """Draw `boards` boards at every combination of the values in `vary`, and run each `runs` times.

    The result depends on the seed, and never on the workers or on what the store already held.

    Args:
        vary: values by `table.key`. If None, a design with imperfections is run as it is, and one
            without any is swept over tolerance and bits.
        boards, runs: by default 32 and 32 on the reference, or 8 and 2 on ngspice.
        optimum: the objective that a run must reach; by default the problem's own, or the ideal network's best.
        within: how far short of that a success may fall, as a share of it.
        min_success: the share of its runs that a working board wins; by default one run is enough.
        goal: the yield to find the keys' limits for.
        store: a file that keeps finished runs, so that the same call resumes.
        workers: how many local processes; by default one a core.
        scheduler: a Dask scheduler's address, or a `distributed.Client`, to use in their place.
    """
    began = time.perf_counter()
    design = load(source, format=format, settings=settings)
    simulator, loop = engine_and_loop(engine, loop)
    engine = simulator.NAME
    usual_boards, usual_runs = _COUNTS if simulator.SIDE_BY_SIDE else _SEPARATE_COUNTS
    boards = whole("boards", usual_boards if boards is None else boards, 1, MAX_JOBS)
    runs = whole("runs", usual_runs if runs is None else runs, 1, MAX_JOBS)
    workers = whole("workers", cores() if workers is None else workers, 1, MAX_WORKERS)
    goal = share("goal", goal)
    min_success = None if min_success is None else share("min_success", min_success)
    grid = _grid(({} if design.circuit.imperfections else BUDGET) if vary is None else vary)
    all_boards, jobs_each = len(grid) * boards, 1 if simulator.SIDE_BY_SIDE else runs
    if all_boards * jobs_each > MAX_JOBS or all_boards * runs > MAX_RUNS:
        limit = f"{MAX_JOBS:,} jobs or {MAX_RUNS:,} runs"
        raise InputError(f"the sweep is over the limit of {limit}; ask for fewer")
    seeds = board_seeds(whole("seed", seed, 0, MAX_SEED), boards)
    given = {"optimum": optimum, "tolerance": None if within is None else share("within", within)}
    scoring: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    here, there = computed_by("reference"), provenance_at(engine, scheduler)
    points, studies = list[_Point](), dict[str, Study]()
    for values in grid:
        varied = _vetted(design, values, simulator)
        ideal = Study.of(replace(varied, circuit=Hardware()), "reference", "auto", here)
        built = Study.of(varied, engine, loop, there)
        studies |= {ideal.name: ideal, built.name: built}
        problem, by_board = replace(varied.posed, **scoring), {each: built.jobs(each, runs) for each in seeds}
        points.append(_Point(values, varied, problem, ideal.jobs(seed, IDEAL_RUNS), by_board))
    designs = [point.design for point in points]
    refuse_idle("sweep", settings or {}, designs, engine)
    refuse_idle("sweep", vary or {}, designs, engine, varied=True)
    fixed = {f"problem.{name}" for name in scoring} | {".".join(key_path(key)) for key in settings or {}}
    if overridden := fixed & grid[0].keys():
        raise InputError(f"{overridden.pop()} is both varied and given one value; leave one out")

    board_jobs = dict.fromkeys(*board for point in points for board in point.boards.values())
    jobs = dict.fromkeys(*point.ideal for point in points) | board_jobs
    with opened(None if store is None else Path(store)) as saved:
        held = (*saved.finished(name).items() for name in studies)
        done = {job: result for job, result in held if job in jobs}
        resumed = sum(job.runs for job in board_jobs if job in done)
        uncounted = saved.uncounted(studies.values())

        def save(job: Job, result: Finished) -> None:
            saved.save(job, result)
            done[job] = result
            progress("sweep", len(done) / len(jobs))

        run_jobs([job for job in jobs if job not in done], studies, save, workers, scheduler)

    failures = [reason for job in board_jobs if (reason := done[job].failure)]
    if len(failures) == len(board_jobs):
        raise SimulatorError(f"every run failed. The first: {failures[0]}")
    table, problems = _tally(points, done, runs, min_success)
    return Sweep(
        table=table,
        design=design,
        seed=seed,
        engine=engine,
        boards=boards,
        runs=runs,
        criterion=criterion(problems, known=all(point.problem.optimum is not None for point in points)),
        min_success=min_success,
        goal=goal,
        failures=tuple(dict.fromkeys(failures)),
        resumed=resumed,
        uncounted=uncounted,
        seconds=time.perf_counter() - began,
    )


def _grid(vary: Mapping[str, Iterable[Any]]) -> list[dict[str, Any]]:
    axes: dict[str, list[Any]] = {}
    for name, given in vary.items():
        key = ".".join(key_path(name))
        if key in axes:
            raise InputError(f"{key} is varied twice; give all its values in one list")
        if isinstance(given, str | Mapping) or not isinstance(given, Iterable):
            raise InputError(f"{key} is to vary over {given!r:.60}; expected a list of values")
        values = (v.tolist() if isinstance(v, np.generic | np.ndarray) else v for v in given)
        axes[key] = list({repr(value): value for value in itertools.islice(values, MAX_POINTS + 1)}.values())
        if not axes[key]:
            raise InputError(f"{key} has no values to vary over; give at least one")
    if math.prod(map(len, axes.values())) > MAX_POINTS:
        raise InputError(f"the keys have over {MAX_POINTS:,} combinations; give fewer values")
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


def _vetted(base: Design, values: dict[str, Any], engine: Engine) -> Design:
    """A point's design, built once here so that a bad one is refused before any runs."""
    with located(f"at {', '.join(f'{key} = {label(v)}' for key, v in values.items())}: " if values else ""):
        design = load(base, settings=values)
        engine.vet(design.model, design.circuit)
    return design


def _tally(
    points: list[_Point], done: dict[Job, Finished], runs: int, min_success: float | None
) -> tuple[tuple[Row, ...], list[Problem]]:
    """Each point's row, and its problem with a target. Points that pose the same problem share their target."""

    def objectives(jobs: Iterable[Job]) -> Objectives:
        return [*done[job].objectives for job in jobs]

    groups: defaultdict[str, list[_Point]] = defaultdict(list)
    for point in points:
        groups[fingerprint(point.design.problem or point.design.energy)].append(point)
    problems: dict[_Point, Problem] = {}
    for group in groups.values():
        posed = group[0].problem
        problems |= dict.fromkeys(group, with_target(posed, (objectives(point.ideal) for point in group)))
        posed.note_if_beaten(*objectives(jobs) for point in group for jobs in point.boards.values())
    rows = []
    for point in points:
        problem, ideal = problems[point], objectives(point.ideal)
        boards = {seed: ends for seed, jobs in point.boards.items() if (ends := objectives(jobs))}
        finished = sum(map(len, boards.values()))
        row = Row(
            settings=point.settings,
            boards=len(boards),
            runs=finished,
            failed=len(point.boards) * runs - finished,
            ideal_success=count_hits(problem, ideal) / len(ideal) if ideal else None,
            target=problem.optimum,
        )
        rows.append(_with_shares(row, problem, boards, min_success) if boards else row)
    return tuple(rows), list(problems.values())


def _with_shares(row: Row, problem: Problem, boards: dict[int, Objectives], min_success: float | None) -> Row:
    hits, runs = np.array([(count_hits(problem, ends), len(ends)) for ends in boards.values()], dtype=float).T
    works = hits > 0 if min_success is None else hits / runs >= min_success
    working = Success(int(works.sum()), len(boards))
    low, high = clustered_interval(hits, runs)
    return replace(
        row,
        valid=sum(value is not None for ends in boards.values() for value in ends) / row.runs,
        success=float(hits.sum() / row.runs),
        success_low=low,
        success_high=high,
        board_yield=working.probability,
        yield_low=working.interval[0],
        yield_high=working.interval[1],
        worst_seed=list(boards)[int(np.argmin(hits / runs))],
    )
