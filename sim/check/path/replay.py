"""Drive the reference with a circuit's own noise, a piece at a time, and measure how the two differ."""

import math
import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from hoptank.circuit.model.dynamics import Dynamics
from hoptank.circuit.values import Array
from hoptank.sim.parallel import run_all
from hoptank.sim.progress import Progress
from hoptank.sim.reference import integrator
from hoptank.sim.reference.implicit import Rectified
from hoptank.sim.reference.tape import Tape, compile_tape
from hoptank.sim.trace import Trace

#: The model times at which a stretch of a run begins and ends.
type Stretch = tuple[float, float]
_PLOT_VALUES = 1_000_000
# The currents are compared at up to this many steps, or values in all. Fewer steps than the least are not judged.
_BALANCE_STEPS, _BALANCE_VALUES, _LEAST_BALANCE_STEPS = 4000, 2_000_000, 16
# Newton's iteration stops early, and leaves up to this share of the current's change over the step.
_NEWTON_RESIDUE = 0.05


@dataclass(frozen=True, kw_only=True)
class Replay:
    """How far a circuit is from its replay. Each array has one entry a neuron.

    Attributes:
        start: the gap in u after the first step.
        amplifier: the RMS gap between the circuit's x and g of its own u.
        imbalance: the median gap between the current that a capacitor took and the model's.
        in_x, in_u: RMS errors on the windows; that in u as a share of (width + |u| / 10).
        whole: the RMS error in x without restarts.
        peak: the greatest error in x on the windows.
        recorded, reference: the circuit's path and the replay without restarts, thinned for plotting.
        error: the error in x on the windows, at the times of those two.
        ideal_error: if the replay is of an as-built model, the RMS error in x of one on the ideal mathematics.
    """

    stretches: tuple[Stretch, ...]
    start: Array
    amplifier: Array
    imbalance: Array
    in_x: Array
    in_u: Array
    whole: Array
    peak: float
    recorded: Trace
    reference: Trace
    error: Array
    ideal_error: float | None = None


def replay(
    dynamics: Dynamics,
    pieces: Iterable[Trace],
    start: Array,
    stretch: Stretch,
    window: float,
    progress: Progress,
) -> Replay:
    """Replay a run from the state `start` twice: restarted from the circuit's state each `window`, and not."""
    begin, end = stretch
    tape, size = compile_tape(dynamics, end), len(start)
    retrace = partial(integrator.retrace, Rectified.of(dynamics, end) or tape)
    states, squares, peak = (start.copy(), start.copy()), np.zeros((4, size)), 0.0
    gaps: list[Array] = []
    plotted: list[list[Array]] = []
    for piece in pieces:
        time, share = piece.time, (piece.time[-1] - piece.time[0]) / (end - begin)
        restart, never = np.append(False, np.diff((time - begin) // window) > 0), np.zeros(len(time), bool)
        jobs = [partial(retrace, piece, states[0], restart), partial(retrace, piece, states[1], never)]
        report = partial(_overall, progress, (time[0] - begin) / (end - begin), share)
        windowed, whole = run_all(operator.call, jobs, report)
        if not plotted:
            first_gap = np.abs(piece.u[1] - windowed[1])
        x, error = dynamics.outputs(whole), piece.x - dynamics.outputs(windowed)
        in_u = (piece.u - windowed) / (dynamics.neuron.width + np.abs(windowed) / 10)
        amplifier = piece.x - dynamics.outputs(piece.u)
        weights = np.diff(time, prepend=time[0]) / (end - begin)
        squares += [weights @ each**2 for each in (amplifier, error, in_u, piece.x - x)]
        peak = max(peak, float(np.abs(error[1:]).max()))
        gaps.append(_gaps(tape, piece, math.ceil(share * min(_BALANCE_STEPS, _BALANCE_VALUES / size))))
        rows = np.unique(np.linspace(0, len(time) - 1, 2 + int(share * _PLOT_VALUES / size)).astype(int))
        plotted.append([each[rows[bool(plotted) :]] for each in (time, piece.u, piece.x, whole, x, error)])

    time, recorded_u, recorded_x, u, x, error = map(np.concatenate, zip(*plotted, strict=True))
    amplifier, in_x, in_u, whole = np.sqrt(squares)
    steps = np.concatenate(gaps)
    median_gap = np.median(steps, axis=0) if len(steps) >= _LEAST_BALANCE_STEPS else 0.0
    return Replay(
        stretches=((float(begin), float(end)),),
        start=first_gap,
        amplifier=amplifier,
        imbalance=dynamics.capacitance * median_gap,
        in_x=in_x,
        in_u=in_u,
        whole=whole,
        peak=peak,
        recorded=replace(piece, time=time, u=recorded_u, x=recorded_x, noise=None),
        reference=Trace(time=time, u=u, x=x, engine="reference", seed=piece.seed),
        error=error,
    )


def joined(replays: Sequence[Replay]) -> Replay:
    """Replays of several stretches as one, with the errors of the stretch that strays furthest."""

    def end_to_end(traces: list[Trace]) -> Trace:
        time, u, x = (np.concatenate([getattr(each, name) for each in traces]) for name in ("time", "u", "x"))
        return replace(traces[0], time=time, u=u, x=x)

    return replace(
        max(replays, key=lambda each: np.linalg.norm(each.in_x)),
        stretches=tuple(*each.stretches for each in replays),
        peak=max(each.peak for each in replays),
        recorded=end_to_end([each.recorded for each in replays]),
        reference=end_to_end([each.reference for each in replays]),
        error=np.concatenate([each.error for each in replays]),
        ideal_error=max((each.ideal_error for each in replays if each.ideal_error is not None), default=None),
    )


def _overall(progress: Progress, done: float, share: float, task: str, within: float) -> None:
    progress(task, done + share * within)


def _gaps(tape: Tape, piece: Trace, count: int) -> Array:
    """At up to `count` steps, the gap between the du/dt that ngspice took and the model's.

    ngspice satisfies its integration formula, so the gap holds no step error. A wrong part shows
    here even where a saturated output hides it, and only at the neuron that it feeds.
    """
    time, u = piece.time, piece.u
    # Random steps, as a regular stride could fall in with the noise samples.
    k = np.sort(np.random.default_rng(0).permutation(np.arange(3, len(time)))[:count])
    k = k[(time[k] > time[k - 1]) & (time[k - 1] > time[k - 2])]
    noise = np.zeros_like(u[k]) if piece.noise is None else piece.noise[k]
    before, after = (integrator.slopes(tape, time[j], u[j], noise) for j in (k - 1, k))
    rate, earlier = ((u[j] - u[j - 1]) / (time[j] - time[j - 1])[:, None] for j in (k, k - 1))
    share = ((time[k] - time[k - 1]) / (time[k] - time[k - 2]))[:, None]
    trapezoidal, gear = rate - (before + after) / 2, rate + share * (rate - earlier) - after
    # ngspice falls back on Euler's formula as it pleases, and an edited deck may ask for Gear's.
    gaps = np.abs([trapezoidal, gear, rate - after])
    used = np.median(gaps, axis=2).argmin(axis=0)
    return np.maximum(gaps[used, np.arange(len(k))] - _NEWTON_RESIDUE * np.abs(after - before), 0)
