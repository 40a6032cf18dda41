"""`power`: what a design's board would draw, how soon it settles, and what an answer costs."""

import math
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from hoptank.api.scoring import IDEAL_RUNS, Objectives, count_hits, criterion, with_target
from hoptank.api.simulation import MAX_RUNS, Settings, run
from hoptank.circuit.board import catalogue
from hoptank.circuit.board.catalogue import kind_of
from hoptank.circuit.board.layout import Board, lay_out
from hoptank.circuit.network.as_built import as_built
from hoptank.circuit.network.builder import build
from hoptank.circuit.printing import aligned, engineering
from hoptank.circuit.problems.success import Success
from hoptank.circuit.values import Array, choice, whole
from hoptank.designs.design import Design
from hoptank.designs.effects import prepared
from hoptank.sim.dissipation import BAND, dissipation, settling_time
from hoptank.sim.engines import ENGINES
from hoptank.sim.progress import Progress, silent

# More samples integrate the power more finely. They are limited so that a trace holds about `_VALUES` numbers.
_VALUES, _MOST_SAMPLES, _LEAST_SAMPLES = 10_000_000, 10_001, 101
# The default number of runs, on an engine that runs them side by side and on one that doesn't.
_RUNS, _SEPARATE_RUNS = 32, 2


@dataclass(frozen=True, repr=False, kw_only=True)
class Consumption:
    """A board's power, time and energy, in watts, seconds and joules.

    Attributes:
        dissipation_watts: in the coupling, leak and bus resistors, as a mean over the simulated runs.
        drive_watts: in the output stages that drive those resistors, likewise.
        opamp_watts, multiplier_watts, bias_watts: the quiescent draw of the parts that `export` would list.
        settling_seconds: the median over the runs; None if that is too near their end to tell.
        success: the share of runs that reach the target; None if there is nothing to minimise.
        runs_to_99: how many runs hold a success with 99% probability; None if none succeeded.
    """

    dissipation_watts: float
    drive_watts: float
    opamp_watts: float
    multiplier_watts: float
    bias_watts: float
    run_seconds: float
    settling_seconds: float | None
    success: float | None
    runs_to_99: float | None
    assumptions: tuple[str, ...]
    engine: str
    runs: int
    seed: int

    @property
    def quiescent_watts(self) -> float:
        return self.opamp_watts + self.multiplier_watts + self.bias_watts

    @property
    def total_watts(self) -> float:
        return self.dissipation_watts + self.drive_watts + self.quiescent_watts

    @property
    def run_joules(self) -> float:
        return self.total_watts * self.run_seconds

    @property
    def solution_joules(self) -> float | None:
        """The energy of enough whole runs to succeed with 99% probability."""
        return None if self.runs_to_99 is None else self.runs_to_99 * self.run_joules

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        totals = ("quiescent_watts", "total_watts", "run_joules", "solution_joules")
        return asdict(self) | {name: getattr(self, name) for name in totals}

    def __repr__(self) -> str:
        figures = (
            ("network resistors", self.dissipation_watts, "W"),
            ("driving them", self.drive_watts, "W"),
            ("op-amps at rest", self.opamp_watts, "W"),
            ("multipliers at rest", self.multiplier_watts, "W"),
            ("resistors from the rails", self.bias_watts, "W"),
            ("total power", self.total_watts, "W"),
            ("one run", self.run_seconds, "s"),
            ("settling time", self.settling_seconds, "s"),
            ("energy a run", self.run_joules, "J"),
            ("energy to solution", self.solution_joules, "J"),
        )
        missing = {"s": "not settled by the end", "J": "no run succeeded"}
        rows = [(what, missing[unit] if v is None else engineering(v, unit)) for what, v, unit in figures]
        return "\n".join([
            f"From {self.runs:,} run{'s' * (self.runs > 1)} on {self.engine}, seed {self.seed}:",
            *aligned(rows[:-1] if self.success is None else rows),
            "Assumptions:",
            *(f"  {line}" for line in self.assumptions),
        ])  # fmt: skip


def power(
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
) -> Consumption:
    """Simulate the board that `export` lays out, with the seed's imperfections, and measure its power.

    There are 32 runs on the reference or 2 on ngspice by default. A run succeeds if it reaches `optimum`: by
    default the problem's own, or else the best that the ideal network finds.
    """
    design = prepared("power", source, format, settings, engine := choice("engine", engine, ENGINES))
    model = design.model
    usual_runs = _RUNS if ENGINES[engine].SIDE_BY_SIDE else _SEPARATE_RUNS
    runs = whole("runs", usual_runs if runs is None else runs, 1, MAX_RUNS)
    board = lay_out(model, design.circuit)
    design = replace(design, circuit=replace(design.circuit, **board.choices))
    circuit = build(model, design.circuit, seed=seed)
    samples = min(max(_VALUES // (runs * len(circuit.scales.signal_volts)), _LEAST_SAMPLES), _MOST_SAMPLES)
    trace = run(design, engine=engine, runs=runs, samples=samples, loop=loop, seed=seed, progress=progress)
    force, seconds = as_built(circuit).dynamics.force, circuit.scales.time_unit
    watts = [dissipation(circuit, force, trace.time, u, x) for u, x in zip(trace.u, trace.x, strict=True)]
    resistors, drive = np.trapezoid(np.mean(watts, axis=0), trace.time) / model.duration
    settled = float(np.median([settling_time(circuit, trace.time, x) for x in trace.x]))
    (opamps, multipliers, bias), idle_notes = _quiescent(board)
    success, repeats, success_notes = _success(design, trace.final, optimum, seed, progress)
    strays = f"strays {BAND:.0%} of its range from its last value"
    return Consumption(
        dissipation_watts=float(resistors),
        drive_watts=float(drive),
        opamp_watts=opamps,
        multiplier_watts=multipliers,
        bias_watts=bias,
        run_seconds=model.duration * seconds,
        settling_seconds=settled * seconds if math.isfinite(settled) else None,
        success=success,
        runs_to_99=repeats,
        assumptions=(
            *idle_notes,
            f"The runs are of the {circuit.topology} board that `export` lays out, in {board.choices['series'].upper()}"
            f" values. Its time unit is {engineering(seconds, 's')}.",
            f"A run has settled once no output {'crosses mid-range again' if model.noisy else strays}.",
            *success_notes,
        ),
        engine=engine,
        runs=runs,
        seed=seed,
    )


def _quiescent(board: Board) -> tuple[tuple[float, float, float], list[str]]:
    hardware, rails = board.circuit.hardware, {catalogue.POSITIVE, catalogue.NEGATIVE}
    supply, kinds = hardware.supply_volts, list(map(kind_of, board.elements))
    a_package = len(catalogue.OPAMP.sections)
    opamps = a_package * math.ceil(kinds.count(catalogue.OPAMP) / a_package)
    multipliers = kinds.count(catalogue.PRODUCT)
    siemens = sum(1 / float(e.value) for e in board.elements if e.kind == "R" and rails & {*e.nodes})
    notes = [
        f"The rails are at +-{supply:g} V, and each output passes its load's current from one of them.",
        f"The board has {opamps:,} op-amps, at {engineering(hardware.opamp_idle_amps, 'A')} each,"
        f" and {multipliers:,} multipliers, at {engineering(hardware.multiplier_idle_amps, 'A')} each.",
        "A resistor from a rail, such as a bias, drops the rail's whole voltage.",
        "Left out: signal currents inside the stages, switches, waveform generators, read-out and reset time.",
    ]
    if board.refused:
        notes.append(f"Also left out, as no parts stand for it: {next(iter(board.refused))} and its like.")
    multiplier_watts = 2 * supply * (multipliers * hardware.multiplier_idle_amps)
    return (board.circuit.amplifier.supply_watts(opamps), multiplier_watts, supply**2 * siemens), notes


def _success(
    design: Design, ends: Array, optimum: float | None, seed: int, progress: Progress
) -> tuple[float | None, float | None, list[str]]:
    if design.problem is None and design.energy.asymmetry:
        return None, None, []
    problem = design.posed if optimum is None else replace(design.posed, optimum=optimum)
    objectives = [problem.decode(x).objective for x in ends]
    problem.note_if_beaten(objectives)
    ideal: Objectives = []
    if problem.optimum is None:
        runs = IDEAL_RUNS if problem.usual_runs > 1 else 1
        perfect = run(design.model, engine="reference", runs=runs, samples=2, seed=seed, progress=progress)
        ideal = [problem.decode(x).objective for x in perfect.final]
    target = with_target(problem, [ideal])
    tally = Success(count_hits(target, objectives), len(ends))
    note = f"A success is {criterion([target], known=problem.optimum is not None)}: {tally.hits} of {tally.runs}."
    if not tally.hits:
        return 0.0, None, [note]
    enough = f"Energy to solution is {tally.runs_to_99:.3g} times a run's, for a 99% chance of a success."
    return tally.probability, tally.runs_to_99, [note, enough]
