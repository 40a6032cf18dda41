"""The circuit's own equation, in which each noise sample is held for a while, for many runs side by side.

With s = sin(theta) and r = cos(theta), a neuron obeys

    d theta / dt = force cos(theta) + noise - drift tan(theta)

The state is a pair (up, down) with up / down = exp(v), which turns half as fast as theta. Alone, each term then
has a short closed form: the force stretches one of the two and shrinks the other, the noise turns the pair, and
the extra drift mixes their squares. In float32, a push that would move v by less than about 2e-7 is lost.

A step applies the terms symmetrically, which is of order 2 and stable however near a rail the neuron is.
The force is evaluated once a step, at a state that is forecast from the force of the step before.

The steps divide the noise interval evenly, and a trace's samples are read off without taking a step. So
a run is the same however it is sampled, and its noise is the same at any step.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy.special import expit

from hoptank.circuit.values import Array
from hoptank.sim.compiling import inlined, kernel
from hoptank.sim.reference.kernels import lanes
from hoptank.sim.reference.kernels.lanes import band_of, get_band, height, put_band
from hoptank.sim.reference.kernels.normals import GAUSSIANS_PER_WORD, draw_gaussians
from hoptank.sim.reference.kernels.rows import schedule_at
from hoptank.sim.reference.kernels.sphere import Block, Span, find_forces, put_outputs, record
from hoptank.sim.reference.tape import Tape

# tanh of a quarter of the most that a step may shift v by. Nearer to 1, float32 would cancel to nothing.
_MAX_SHIFT = 0.8
# Times that differ by less than this share of a step are the same.
_ROUNDING = 1e-5
# A move gives the block's next state, the outputs to find forces from, or a trial state to record.
_STEP, _FORECAST, _SAMPLE = range(3)


class Steps(NamedTuple):
    """How a run is stepped.

    Attributes:
        interval: how long each noise sample is held.
        per_interval: the whole number of steps in one interval.
        lead: how far into a step the force is forecast, as a share of it. At 1/2 the order is 2. Less is of
            order 1, but stable for stiffer couplings: up to a rate of 2 / (1 + 2 lead) a step.
    """

    interval: float
    per_interval: float
    lead: float


class Odds(NamedTuple):
    """A row of up and a row of down for each neuron. Near a rail, the smaller keeps the precision."""

    up: NDArray[Any]
    down: NDArray[Any]

    @staticmethod
    def at(v: Array, precision: DTypeLike) -> Odds:
        return Odds(lanes.filled(expit(v), precision), lanes.filled(expit(-v), precision))


class Sources(NamedTuple):
    """The noise sources of a block of runs, and how far in time the block has come.

    Attributes:
        samples: what each source holds now.
        filtered: what has come through its filter.
        clock: the time of the block's state, and that of the state for which its forces were last found; -1 for none.
    """

    keys: NDArray[np.uint64]
    samples: NDArray[Any]
    filtered: NDArray[Any]
    clock: Array

    @staticmethod
    def at(tape: Tape, keys: NDArray[np.uint64], t: float) -> Sources:
        rows = len(tape.width) + GAUSSIANS_PER_WORD
        samples, filtered = (lanes.zeros(rows, len(keys), tape.weight.dtype) for _ in range(2))
        return Sources(keys, samples, filtered, np.array([t, -1.0]))


@kernel
def integrate(tape: Tape, steps: Steps, block: Block, sources: Sources, span: Span, allowance: int) -> None:
    """Carry a block on through a span, or pause after `allowance` steps."""
    times, path, place = span
    size, step = len(tape.width), steps.interval / steps.per_interval
    t, found_at = sources.clock[0], sources.clock[1]
    taken, k = int(t / step + _ROUNDING), place[0]
    sample = int(taken // steps.per_interval)
    draw_gaussians(sources.keys, sample, sources.samples, size)
    while k < len(times) and allowance:
        allowance -= 1
        end = (taken + 1) * step
        if found_at != t:
            # The first step has no earlier force to forecast from, so it goes round twice.
            for _ in range(2 if found_at < 0 else 1):
                _move(tape, steps, t, steps.lead * (end - t), block, sources, _FORECAST)
                find_forces(tape, (t + end) / 2, block.trial, block.rows)
            found_at = t
        if times[k] <= end:
            _move(tape, steps, t, max(times[k] - t, 0.0), block, sources, _SAMPLE)
            record(tape, block.trial, block.rows, path, k)
            k += 1
        else:
            _move(tape, steps, t, end - t, block, sources, _STEP)
            if tape.noise_lag:
                _filter(sources, np.exp((t - end) / tape.noise_lag))
            t, taken = end, taken + 1
            if taken >= (sample + 1) * steps.per_interval:
                sample += 1
                draw_gaussians(sources.keys, sample, sources.samples, size)
    sources.clock[0], sources.clock[1], place[0] = t, found_at, k


@inlined
def _move(tape: Tape, steps: Steps, t: float, h: float, block: Block, sources: Sources, purpose: int) -> None:
    """The state after `h` under the forces last found: half of the force and noise, the drift, and the rest.

    Only the ratio of up to down matters, so each part is free to scale the pair, and rational forms
    stand for the exponentials and the turns.
    """
    state, trial, rows = block
    size = len(state.up)
    diffusion = schedule_at(tape, 0, t + h / 2) / tape.half_range
    spread = h / 4 * np.sqrt(2 * diffusion / steps.interval)
    # The share of a filter's present output in its mean over the step.
    lags = h / tape.noise_lag if tape.noise_lag else 0.0
    memory = -np.expm1(-lags) / lags if lags else 0.0
    for i in range(0, size, height(rows)):
        up, down = get_band(state.up, i), get_band(state.down, i)
        if h or purpose == _STEP:
            shift = h / 4 * band_of(rows, tape.speed, i) * get_band(rows, len(rows) - size + i)
            shift = lanes.least(lanes.most(shift, -_MAX_SHIFT), _MAX_SHIFT)
            noise = get_band(sources.samples, i)
            if memory:
                noise = noise + memory * (get_band(sources.filtered, i) - noise)
            turn = spread * band_of(rows, tape.noise_speed, i) * noise
            drift = h / 2 * diffusion * band_of(rows, tape.drift_speed, i)

            up, down = up + shift * up, down - shift * down
            up, down = up + turn * down, down - turn * up
            # To divide s by exp(2 drift), each square gains a share tanh(drift) of the other.
            share = (drift + drift * drift) / (1.0 + drift + drift * drift)
            up, down = up * up + share * (down * down), down * down + share * (up * up)
            # This keeps the state's size near 1. Found so early, it takes no longer than the root beside it.
            scale = 1.0 / (up + down)
            # These are in the ratio of the two squares' roots, and take only one root to find.
            mean = lanes.sqrt(up * down)
            up, down = up + mean, down + mean
            up, down = up + turn * down, down - turn * up
            if purpose == _STEP:
                put_band(state.up, i, lanes.magnitude(up * (scale + shift * scale)))
                put_band(state.down, i, lanes.magnitude(down * (scale - shift * scale)))
                continue
            up, down = up + shift * up, down - shift * down
        length = up * up + down * down
        s = (up + down) * (up - down) / length
        if purpose == _FORECAST:
            put_outputs(tape, rows, i, s)
        if purpose == _SAMPLE or tape.first_input:
            put_band(trial.s, i, s)
            put_band(trial.r, i, lanes.magnitude((up + up) * down) / length)


@inlined
def _filter(sources: Sources, kept: float) -> None:
    for i in range(0, len(sources.samples), height(sources.samples)):
        held = get_band(sources.samples, i)
        put_band(sources.filtered, i, held + kept * (get_band(sources.filtered, i) - held))
