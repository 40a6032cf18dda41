"""Put a deck to every leg."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from hoptank.circuit.as_built import as_built
from hoptank.circuit.deck import Deck
from hoptank.circuit.errors import InputError
from hoptank.circuit.model import Model
from hoptank.circuit.netlist import write_deck
from hoptank.circuit.parts import Circuit
from hoptank.sim.check.board import judge_board
from hoptank.sim.check.energy import judge_energy
from hoptank.sim.check.law import Expectation, expect_law, histograms, judge_law
from hoptank.sim.check.noise import judge_noise
from hoptank.sim.check.parts.leg import judge_parts
from hoptank.sim.check.path import judge_path, pooled
from hoptank.sim.check.replay import joined
from hoptank.sim.check.stretches import Bench, Stretch
from hoptank.sim.check.theory import judge_theory
from hoptank.sim.check.verdict import FAILED, NOT_RUN, PART_TOLERANCE, Fault, Histograms, Leg, Verdict
from hoptank.sim.cost import points_a_unit, seconds_a_point
from hoptank.sim.errors import SimulatorError
from hoptank.sim.open_loop import OpenLoop
from hoptank.sim.parallel import run_all
from hoptank.sim.progress import Progress, silent
from hoptank.sim.recording import Recording

# Budgets for ngspice, in seconds by `seconds_a_point`. A count of points, unlike a clock, is repeatable.
_PATH_SECONDS = 12.0
_LAW_SECONDS = 6.0
_FULL_LAW_SECONDS = 60.0
_LEAST_POINTS = 40
# Parts that are this far off move the path by about its limits.
_HARMLESS = 5e-4
_NO_LAW = Leg("law", NOT_RUN, "there is no transient to sample")


@dataclass(frozen=True, eq=False, kw_only=True)
class _Transient:
    """The stretches that ngspice ran, the law leg, and why the first stretch is not whole, if it is not."""

    stretches: tuple[Stretch, ...] = ()
    law: Leg = _NO_LAW
    samples: Histograms | None = None
    missing: tuple[str, ...] = ()
    trouble: SimulatorError | None = None


def cross_check(
    model: Model,
    circuit: Circuit,
    deck: Deck | None = None,
    *,
    loop: OpenLoop | None = None,
    full: bool = False,
    tolerance: float = PART_TOLERANCE,
    progress: Progress = silent,
) -> Verdict:
    """Check `deck`, by default the circuit's own, against `model`. `circuit` is the model's.

    Unless the circuit is ideal, its path is held to that board's as-built model, and its distance from the
    ideal is reported. A deck that runs on past the duration is checked to its own end.
    """
    own = write_deck(circuit)
    deck = deck or own
    if deck.header.neurons != model.size:
        raise InputError(f"the deck has {deck.header.neurons} neurons, but the design has {model.size}")
    stop = deck.stop if deck.stop > model.duration * (1 + PART_TOLERANCE) else model.duration
    board = None if circuit.hardware.ideal else as_built(circuit)
    bench = Bench(model=model, circuit=circuit, board=board, deck=deck, loop=loop)
    jobs = {
        "path": partial(_run_transient, bench, stop, full),
        "parts": partial(judge_parts, model, circuit, deck, stop, tolerance),
        "noise": partial(judge_noise, deck, own, stop, tolerance),
    }
    done = dict(zip(jobs, run_all(_attempt, list(jobs.values()), progress), strict=True))
    troubles = [each for each in done.values() if isinstance(each, SimulatorError)]
    transient = done["path"] if isinstance(done["path"], _Transient) else _Transient(trouble=done["path"])
    parts, noise = (
        done[name] if isinstance(done[name], Leg) else Leg(name, NOT_RUN, str(done[name]))
        for name in ("parts", "noise")
    )
    parts = _with_stop_time(parts, deck, model)
    # Parts that a wide tolerance lets through must not fail the deck by another road.
    slack = max(parts.figures.get("worst", 0.0) / _HARMLESS, 1.0) if parts.status != FAILED else 1.0
    path, theory = _judge_transient(bench, transient, slack, progress)
    legs = (parts, judge_energy(model, circuit), path, noise, transient.law, theory)
    # A wrong circuit can be what stopped ngspice, and then the fault is the better news.
    if all(leg.status != FAILED for leg in legs) and (
        trouble := transient.trouble or next(iter(troubles), None)
    ):
        raise trouble
    blamed = [neuron for leg in legs for neuron in leg.neurons]
    verdict = Verdict(
        legs=legs,
        only_in_ngspice=board.omitted if board else (),
        worst_neuron=blamed[0] if blamed else 0,
        stop=stop,
        seed=circuit.seed,
        loop="open" if loop else "closed",
        histograms=transient.samples,
        model=model,
        hardware=circuit.hardware,
    )
    if not transient.stretches:
        return verdict
    found = joined([each.judged for each in transient.stretches])
    return replace(
        verdict,
        rms_error=pooled(found.in_x),
        max_error=found.peak,
        whole_path_error=pooled(found.whole),
        ideal_error=pooled(joined([each.ideal for each in transient.stretches if each.ideal]).in_x)
        if board
        else None,
        worst_neuron=blamed[0] if blamed else int(found.in_x.argmax()),
        stretches=found.stretches,
        circuit=found.circuit,
        reference=found.reference,
        error=found.error,
    )


def _attempt(job: Callable[[Progress], Any], progress: Progress) -> Any:
    try:
        return job(progress)
    except SimulatorError as error:
        return error


def _with_stop_time(parts: Leg, deck: Deck, model: Model) -> Leg:
    if (error := deck.stop / model.duration - 1) >= -PART_TOLERANCE:
        return parts
    fault = Fault(".tran", error, f"stops at t = {deck.stop:.4g}, but the design runs to {model.duration:g}")
    return Leg.of_faults("parts", [fault, *parts.faults], parts.figures)


def _run_transient(bench: Bench, stop: float, full: bool, progress: Progress) -> _Transient:
    """The whole run if it fits the budget, and otherwise a stretch at its start, one in its middle and one at its end.

    A steady noisy network runs on past its duration, to give the law leg samples.
    """
    model, circuit = bench.model, bench.circuit
    cost, density = seconds_a_point(circuit, opened=bench.loop is not None), points_a_unit(circuit)
    budget = sys.maxsize if full else max(int(_PATH_SECONDS / cost), _LEAST_POINTS)
    third = max(budget // 3, _LEAST_POINTS)
    length = max(
        (_FULL_LAW_SECONDS if full else _LAW_SECONDS) / cost / density, min(stop, 0.7 * budget / density)
    )
    flawed = bench.board.dynamics if bench.board and circuit.hardware.imperfections else None
    expected = expect_law(model, length, circuit.seed, progress, flawed)
    sampling = isinstance(expected, Expectation)
    points = budget if sampling or stop * density <= budget else third

    transient = _Transient()
    try:
        with bench.first(max(stop, length) if sampling else stop, points, progress) as recording:
            if missing := recording.missing():
                return _Transient(missing=tuple(missing))
            reached = recording.reached(stop)
            law, samples = _law_leg(expected, recording)
            first = bench.replayed(recording, 0.0, reached, model.starts(circuit.seed, 1)[0], progress)
            transient = _Transient(stretches=(first,), law=law, samples=samples)
            recording.verify()
        if reached == stop:
            return transient
        span = min(reached * third / points, (stop - reached) / 2)
        begins = np.array([max((stop - span) / 2, reached), stop - span])
        jobs = [
            partial(bench.later, begin, end, start, 4 * third)
            for begin, end, start in zip(
                begins, (begins[0] + span, stop), bench.states(begins, progress), strict=True
            )
        ]
        return replace(
            transient, stretches=(first, *run_all(lambda job, report: job(report), jobs, progress))
        )
    except SimulatorError as error:
        return replace(transient, trouble=error)


def _judge_transient(
    bench: Bench, transient: _Transient, slack: float, progress: Progress
) -> tuple[Leg, Leg]:
    """The path leg and the theory leg."""
    if not transient.stretches:
        theory = Leg("theory", NOT_RUN, "there is no transient to judge")
        if not transient.missing:
            return Leg("path", NOT_RUN, str(transient.trouble)), theory
        neurons = tuple(dict.fromkeys(int(node[1:]) for node in transient.missing))
        return Leg(
            "path", FAILED, f"neuron {neurons[0]} has no saved node {transient.missing[0]}", neurons
        ), theory
    replays = [each.judged for each in transient.stretches]
    model, circuit = bench.model, bench.circuit
    if bench.board:
        judge = partial(judge_board, model, circuit, slack=slack)
        theory = Leg("theory", NOT_RUN, "a board with real parts need not descend any energy")
    else:
        judge = partial(judge_path, model, slack=slack)
        theory = judge_theory(model, [each.circuit for each in replays], circuit.seed, slack, progress)
    return next((leg for leg in map(judge, replays) if leg.status == FAILED), judge(joined(replays))), theory


def _law_leg(expected: Expectation | Leg, recording: Recording) -> tuple[Leg, Histograms | None]:
    if isinstance(expected, Leg):
        return expected, None
    if recording.reached(expected.times[-1]) < expected.times[-1]:
        return Leg(
            "law", NOT_RUN, f"the run ended at t = {recording.end:.4g}, before it had enough samples"
        ), None
    samples = recording.sampled(expected.times)
    return judge_law(expected, samples), histograms(expected, samples)
