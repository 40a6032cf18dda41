"""The reference integrator. It starts from the mathematics, and never from the circuit."""

import math
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from hoptank.circuit.errors import InputError
from hoptank.circuit.model.dynamics import Dynamics
from hoptank.circuit.model.model import Model
from hoptank.circuit.model.rates import noise_interval, reference_step, search_lead
from hoptank.circuit.network.as_built import AsBuilt
from hoptank.circuit.seeds import stream
from hoptank.circuit.values import Array, Indices
from hoptank.sim.errors import SimulatorError
from hoptank.sim.parallel import run_all
from hoptank.sim.progress import Progress, silent
from hoptank.sim.reference.implicit import Rectified, Stepper
from hoptank.sim.reference.kernels import held, ito, ode, sphere
from hoptank.sim.reference.tape import Tape, compile_tape
from hoptank.sim.trace import Trace

MAX_STEPS = 1e10
_TASK = "reference"
# Up to this many noisy runs are taken one by one, and not in a block whose other lanes would be wasted.
_MOST_SINGLE_RUNS = 2
# Keeps rounding from adding a step to a noise interval that is a whole number of steps long.
_ROUNDING = 1e-9
# A run is cut into spans of about this many multiply-adds, and at most this many stops, which all stay in memory.
_SPAN_WORK, _SPAN_STOPS = 1e8, 1000
# A kernel pauses this often, to report progress and hear Ctrl-C, and first after this many multiply-adds a run.
_PAUSE_SECONDS, _WORK_TO_FIRST_PAUSE = 0.1, 2e6
# Added to each call's measured time, so that a call too quick for the clock can't make the next one endless.
_CLOCK_SECONDS = 1e-4


def simulate(
    model: Model,
    times: Array,
    *,
    seed: int,
    runs: int,
    built: AsBuilt | None = None,
    progress: Progress = silent,
) -> Trace:
    """An ensemble of a model's runs at `times`, which start at 0, or of its as-built model if `built` is given."""
    dynamics = built.dynamics if built else Dynamics.of(model)
    starts = model.starts(seed, runs) + (built.start_shift if built else 0.0)
    run = partial(integrate, dynamics, starts, times, seed=seed, progress=progress)
    if not model.noisy:
        return run(step=math.inf)
    step = reference_step(model) / (built.speedup(model) if built else 1.0)
    if model.anneal.mode == "sample":
        return run(step=step)
    return run(step=step, noise_interval=noise_interval(model), lead=search_lead(model))


def integrate(
    dynamics: Dynamics,
    starts: Array,
    times: Array,
    *,
    step: float,
    noise_interval: float | None = None,
    lead: float = 0.5,
    seed: int = 0,
    progress: Progress = silent,
) -> Trace:
    """Solve a network's equation from each row of `starts`, and sample it at `times`.

    Under noise, steps are fixed, and no longer than `step`. Wherever the temperature stays at 0 they are
    adaptive. A run's result depends on the seed and on its place in `starts`, not on the cores.

    Args:
        noise_interval: how long each noise sample is held, as in a circuit; those steps are taken in float32.
            If None, the noise is white and the equation is Ito's.
        lead: under held noise, how far into each step the force is forecast. See `held.Steps`.
    """
    if noise_interval:
        steps = held.Steps(noise_interval, float(np.ceil(noise_interval / step * (1 - _ROUNDING))), lead)
        step = noise_interval / steps.per_interval
    stop = float(times[-1])
    if stop / step > MAX_STEPS:
        raise InputError(
            f"a run of {stop:g} takes {stop / step:.2g} steps, and the limit is {MAX_STEPS:g}; shorten anneal.duration"
        )
    if stiff := Rectified.of(dynamics, stop):
        u = np.repeat(starts[:, None], len(times), axis=1)
        # Between so many small factorisations, threads spend ten times as long waiting as they save.
        with threadpool_limits(1, "blas"):
            for path in u:
                for t in Stepper(stiff).traverse(times, path, path[0].copy()):
                    progress(_TASK, t / stop)
        return Trace(time=times, u=u, x=dynamics.outputs(u), engine="reference", seed=seed)
    tape_for = cache(partial(compile_tape, dynamics, stop))
    hot = dynamics.temperature.extremes(stop)[1] > 0
    width = sphere.WIDTH if hot and len(starts) > _MOST_SINGLE_RUNS else 1
    tape = tape_for(np.float32 if noise_interval else np.float64, width)
    stops, cuts = _stops_and_cuts(dynamics, times, math.ceil(stop / step * tape.work / _SPAN_WORK))
    noisy = dynamics.temperature(stops) > 0
    saved = np.searchsorted(stops, times)
    keys = stream(seed, "noise").integers(2**64, size=len(starts), dtype=np.uint64)
    u = np.empty((len(starts), len(times), starts.shape[1]))

    def run_block(runs: slice, report: Progress) -> None:
        state, own_keys = starts[runs].copy(), np.resize(keys[runs], width)
        white = ito.Generators.of(tape, own_keys)

        def noisy_kernel(t: float) -> Callable[..., None]:
            block = sphere.Block.at(tape, state, held.Odds.at if noise_interval else sphere.Points.at)
            if noise_interval:
                sources = held.Sources.at(tape, own_keys, t)
                return partial(held.integrate, tape, steps, block, sources)
            return partial(ito.integrate, tape, step, block, white)

        kernel = None
        for first, last in pairwise(cuts):
            span = stops[first : last + 1]
            path = np.repeat(state[:, None], len(span), axis=1)
            if noisy[first] or noisy[first + 1]:
                kernel = kernel or noisy_kernel(span[0])
                place, budgets = np.array([1, 0]), _step_budgets(tape)
                while place[0] < len(span):
                    report(_TASK, span[place[0] - 1] / stop)
                    kernel(sphere.Span(span, path, place), next(budgets))
                state = path[:, -1].copy()
            else:
                kernel, quiet, never = None, np.zeros(path.shape[1:]), np.zeros(len(span), dtype=bool)
                for run in range(len(state)):
                    for t in _adaptive(tape_for(np.float64, 1), span, quiet, never, path[run], state[run]):
                        report(_TASK, t / stop)
            wanted = slice(*np.searchsorted(saved, [first, last + 1]))
            u[runs, wanted] = path[:, saved[wanted] - first]
        report(_TASK, 1.0)

    run_all(run_block, [slice(k, k + width) for k in range(0, len(starts), width)], progress)
    return Trace(time=times, u=u, x=dynamics.outputs(u), engine="reference", seed=seed)


def retrace(
    network: Tape | Rectified, trace: Trace, u: Array, restart: NDArray[np.bool_], progress: Progress
) -> Array:
    """u at a trace's own time points, driven by the noise that the trace recorded.

    `u` holds the start, and is left holding the state to go on from. Where `restart[k]`, the step
    after `trace.time[k]` sets out from the trace's own state.
    """
    times, path = trace.time, trace.u.copy()
    path[0] = u
    if isinstance(network, Rectified):
        reached = Stepper(network).traverse(times, path, u, np.flatnonzero(restart).tolist())
    else:
        noise = np.zeros_like(path) if trace.noise is None else trace.noise
        reached = _adaptive(network, times, noise, restart, path, u)
    for t in reached:
        progress("replay", (t - times[0]) / (times[-1] - times[0]))
    return path


def slopes(tape: Tape, times: Array, u: Array, noise: Array) -> Array:
    """du/dt at each of `times`, for that row of `u` and of `noise`."""
    out, rows = np.empty_like(u), ode.Work.of(tape).rows
    stride = next(_step_budgets(tape))
    for span in (slice(first, first + stride) for first in range(0, len(times), stride)):
        ode.slopes_along(tape, times[span], u[span], noise[span], rows, out[span])
    return out


def _adaptive(
    tape: Tape, times: Array, noise: Array, restart: NDArray[np.bool_], path: Array, u: Array
) -> Iterator[float]:
    """Fill `path` by adaptive steps from `u`. At each pause, yield the last of `times` that has been reached."""
    work = ode.Work.of(tape, ode.NOISY_TOLERANCE if noise.any() else ode.TOLERANCE)
    reached, budgets = 1, _step_budgets(tape)
    while reached < len(times):
        yield float(times[reached - 1])
        reached, stuck = ode.traverse(tape, times, noise, restart, path, u, work, reached, next(budgets))
        if stuck:
            raise SimulatorError(
                f"the reference integrator could not get past t = {times[reached - 1]:g}, where |u| is"
                f" {np.abs(u).max():.3g}: the network diverges, or is too stiff"
            )


def _step_budgets(tape: Tape) -> Iterator[int]:
    """How many steps a kernel may take in each call, going by how long the last took. No result depends on them."""
    steps = least = math.ceil(_WORK_TO_FIRST_PAUSE / tape.work)
    while True:
        began = time.perf_counter()
        yield steps
        steps = max(least, int(steps * _PAUSE_SECONDS / (time.perf_counter() - began + _CLOCK_SECONDS)))


def _stops_and_cuts(dynamics: Dynamics, times: Array, parts: int) -> tuple[Array, Indices]:
    """Every time to stop at, and the indices that cut them into short spans, each noisy throughout or not at all."""
    stop = float(times[-1])
    marks = np.linspace(0, stop, max(parts, 1) + 1)
    corners = [schedule.landmarks(stop) for schedule in (dynamics.temperature, *dynamics.force.schedules)]
    stops = np.unique(np.concatenate([times, marks, *corners]))
    noisy = dynamics.temperature(stops) > 0
    changes = np.flatnonzero(np.diff(noisy[:-1] | noisy[1:])) + 1
    cuts = [np.searchsorted(stops, marks), changes, np.arange(0, len(stops), _SPAN_STOPS)]
    return stops, np.unique(np.concatenate(cuts))
