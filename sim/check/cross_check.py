"""Put a deck to every leg."""

import operator
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from hoptank.circuit.errors import InputError
from hoptank.circuit.model.model import Model
from hoptank.circuit.netlist.writer import write_deck
from hoptank.circuit.network.as_built import as_built
from hoptank.circuit.network.circuit import Circuit
from hoptank.circuit.spice.deck import Deck
from hoptank.sim.check.energy import judge_energy
from hoptank.sim.check.noise import judge_noise
from hoptank.sim.check.offsets import with_opamp_offsets
from hoptank.sim.check.parts.leg import judge_parts
from hoptank.sim.check.path.leg import pooled
from hoptank.sim.check.path.replay import joined
from hoptank.sim.check.path.stretches import Bench
from hoptank.sim.check.transient import Budget, Runs, judge_transient, run_transient
from hoptank.sim.check.verdict import FAILED, NOT_RUN, PART_TOLERANCE, Fault, Leg, Verdict
from hoptank.sim.errors import SimulatorError
from hoptank.sim.ngspice.cost import choose_partition
from hoptank.sim.parallel import run_all
from hoptank.sim.progress import Progress, silent

# ngspice's budgets for the path and law legs, in the seconds of `cost.seconds_a_point`.
_PATH_SECONDS = 12.0
_LAW_SECONDS = 6.0
_FULL_LAW_SECONDS = 60.0
# Parts that are this far off move the path by about its limits.
_HARMLESS = 5e-4
_FURTHEST = 10_000


def cross_check(
    model: Model,
    circuit: Circuit,
    deck: Deck | None = None,
    *,
    loop: str = "closed",
    full: bool = False,
    tolerance: float = PART_TOLERANCE,
    progress: Progress = silent,
) -> Verdict:
    """Check `deck`, by default the circuit's own, against `model`. `circuit` is the model's.

    Unless the circuit is ideal, its path is held to its as-built model, and its distance from the
    ideal is reported. A deck that runs on past the duration is checked to its own end.
    """
    own = write_deck(circuit)
    deck = deck or own
    if deck.header.neurons != model.size:
        raise InputError(f"the deck has {deck.header.neurons} neurons, but the design has {model.size}")
    if not 1 / _FURTHEST <= deck.stop / model.duration <= _FURTHEST:
        raise InputError(
            f"the deck stops at t = {deck.stop:.4g}, and the design at {model.duration:g}; the limit is a factor of"
            f" {_FURTHEST:,} between them, so look at the deck's .tran line and its time_unit"
        )
    stop = deck.stop if deck.stop > model.duration * (1 + PART_TOLERANCE) else model.duration
    built = None if circuit.hardware.ideal else as_built(with_opamp_offsets(circuit))
    bench = Bench(model, circuit, built, deck, choose_partition(loop, model, circuit, deck))
    budget = Budget(None, _FULL_LAW_SECONDS) if full else Budget(_PATH_SECONDS, _LAW_SECONDS)
    troubles: list[SimulatorError] = []
    jobs: list[Callable[[Progress], Any]] = [
        partial(run_transient, bench, stop, budget),
        partial(_attempt, "parts", partial(judge_parts, model, circuit, deck, stop, tolerance), troubles),
        partial(_attempt, "noise", partial(judge_noise, deck, own, stop, tolerance), troubles),
    ]
    runs, parts, noise = run_all(operator.call, jobs, progress)

    parts = _with_analysis(parts, deck, model)
    # Parts that a wide tolerance lets through must not fail the path or theory leg instead.
    worst = 0.0 if parts.status == FAILED else parts.figures.get("worst", 0.0)
    path, theory = judge_transient(bench, runs, max(worst / _HARMLESS, 1.0), progress)
    legs = (parts, judge_energy(model, circuit), path, noise, runs.law, theory)
    troubles = [runs.trouble, *troubles] if runs.trouble else troubles
    # A wrong part may be what stopped ngspice, so the error is raised only if no leg found a fault.
    if troubles and all(leg.status != FAILED for leg in legs):
        for unreported in troubles[1:]:
            unreported.discard_files()
        raise troubles[0]
    return _verdict(bench, runs, legs, stop)


def _attempt(
    name: str, judge: Callable[[Progress], Leg], troubles: list[SimulatorError], progress: Progress
) -> Leg:
    try:
        return judge(progress)
    except SimulatorError as error:
        troubles.append(error)
        return Leg(name, NOT_RUN, str(error))


def _with_analysis(parts: Leg, deck: Deck, model: Model) -> Leg:
    """The probe runs a transient of its own, so the deck's `.tran` line is judged apart."""
    if (error := deck.stop / model.duration - 1) < -PART_TOLERANCE:
        detail = f"stops at t = {deck.stop:.4g}, but the design runs to {model.duration:g}"
    elif not deck.starts_charged:
        error, detail = -1.0, "lacks `uic`, so the capacitors don't start from u(0)"
    else:
        return parts
    return Leg.of_faults("parts", [Fault(".tran", error, detail), *parts.faults], parts.figures)


def _verdict(bench: Bench, runs: Runs, legs: tuple[Leg, ...], stop: float) -> Verdict:
    blamed = [*leg.neurons for leg in legs]
    verdict = Verdict(
        legs=legs,
        only_in_ngspice=bench.built.omitted if bench.built else (),
        worst_neuron=blamed[0] if blamed else 0,
        stop=stop,
        seed=bench.circuit.seed,
        loop="open" if bench.partition else "closed",
        reduced=bench.partition.reduced if bench.partition else 0,
        histograms=runs.histograms,
        model=bench.model,
        hardware=bench.circuit.hardware,
    )
    if not runs.replays:
        return verdict
    found = joined(runs.replays)
    return replace(
        verdict,
        rms_error=pooled(found.in_x),
        max_error=found.peak,
        whole_path_error=pooled(found.whole),
        ideal_error=found.ideal_error,
        worst_neuron=blamed[0] if blamed else int(found.in_x.argmax()),
        stretches=found.stretches,
        recorded=found.recorded,
        reference=found.reference,
        error=found.error,
    )
