"""The legs that judge the deck's own transient, and how much of it they can afford to run."""

import sys
from dataclasses import dataclass, replace
from typing import NamedTuple

from hoptank.sim.check.law import Expectation, expect_law, histograms, judge_law
from hoptank.sim.check.path.leg import judge_path
from hoptank.sim.check.path.replay import Replay, joined
from hoptank.sim.check.path.stretches import Bench
from hoptank.sim.check.theory import judge_theory
from hoptank.sim.check.verdict import FAILED, NOT_RUN, Histograms, Leg
from hoptank.sim.errors import SimulatorError
from hoptank.sim.ngspice.cost import points_a_unit, seconds_a_point
from hoptank.sim.ngspice.process import run_deck
from hoptank.sim.ngspice.recording import Recording
from hoptank.sim.progress import Progress

_LEAST_POINTS = 40
# A later stretch may take this many times the points of the first, to cover as much time.
_PATIENCE = 4
# The law leg's run is no shorter than the duration, or than this share of the path's points reaches if that is less.
_LAW_SHARE = 0.7
_NO_LAW = Leg("law", NOT_RUN, "there is no transient to sample")


class Budget(NamedTuple):
    """Seconds as `seconds_a_point` estimates them. They limit ngspice's points, which unlike a clock is repeatable."""

    path: float | None
    law: float


@dataclass(frozen=True, eq=False)
class Runs:
    """What ngspice ran.

    Attributes:
        missing: the nodes that the deck should have saved, and didn't.
        trouble: the error that stopped a stretch early.
    """

    replays: tuple[Replay, ...] = ()
    law: Leg = _NO_LAW
    histograms: Histograms | None = None
    missing: tuple[str, ...] = ()
    trouble: SimulatorError | None = None


def run_transient(bench: Bench, stop: float, budget: Budget, progress: Progress) -> Runs:
    """The whole run if it fits the budget, and otherwise stretches at its start, in its middle and at its end.

    A steady noisy network runs on past its duration, to give the law leg samples.
    """
    model, circuit, runs = bench.model, bench.circuit, Runs()
    cost, density = seconds_a_point(circuit, partitioned=bool(bench.partition)), points_a_unit(circuit)
    most = sys.maxsize if budget.path is None else max(int(budget.path / cost), _LEAST_POINTS)
    third = max(most // 3, _LEAST_POINTS)
    length = max(budget.law / cost / density, min(stop, _LAW_SHARE * most / density))
    flawed = bench.built.dynamics if bench.built and circuit.hardware.imperfections else None
    try:
        expected = expect_law(model, length, circuit.seed, progress, flawed)
        for_law = isinstance(expected, Expectation)
        end = max(stop, length) if for_law else stop
        points = most if for_law or stop * density <= most else third
        with run_deck(bench.deck, end, partition=bench.partition, points=points, progress=progress) as run:
            if missing := run.missing():
                return Runs(missing=tuple(missing))
            reached = run.reached(stop)
            first = bench.replayed(run, 0.0, reached, model.starts(circuit.seed, 1)[0], progress)
            runs = Runs((first,), *_law_leg(expected, run))
            run.verify()
        if reached == stop:
            return runs
        span = min(reached * third / points, (stop - reached) / 2)
        middle = max((stop - span) / 2, reached)
        later = bench.later([(middle, middle + span), (stop - span, stop)], _PATIENCE * third, progress)
        return replace(runs, replays=(first, *later))
    except SimulatorError as error:
        return replace(runs, trouble=error)


def judge_transient(bench: Bench, runs: Runs, slack: float, progress: Progress) -> tuple[Leg, Leg]:
    """The path leg and the theory leg, with their limits multiplied by `slack`."""
    model, circuit, replays = bench.model, bench.circuit, runs.replays
    if not replays:
        path = Leg("path", NOT_RUN, str(runs.trouble))
        if neurons := tuple(dict.fromkeys(int(node[1:]) for node in runs.missing)):
            path = Leg("path", FAILED, f"neuron {neurons[0]} has no saved node {runs.missing[0]}", neurons)
        return path, Leg("theory", NOT_RUN, "there is no transient to judge")
    if bench.built:
        theory = Leg("theory", NOT_RUN, "a board with real parts need not descend any energy")
    else:
        theory = judge_theory(model, [each.recorded for each in replays], circuit.seed, slack, progress)
    paths = [judge_path(model, circuit, each, slack) for each in (*replays, joined(replays))]
    return next((leg for leg in paths if leg.status == FAILED), paths[-1]), theory


def _law_leg(expected: Expectation | Leg, recording: Recording) -> tuple[Leg, Histograms | None]:
    if isinstance(expected, Leg):
        return expected, None
    if (reached := recording.reached(expected.times[-1])) < expected.times[-1]:
        return Leg("law", NOT_RUN, f"the run ended at t = {reached:.4g}, before it had enough samples"), None
    samples = recording.sampled(expected.times)
    return judge_law(expected, samples), histograms(expected, samples)
