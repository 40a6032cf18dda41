"""The circuit's own equation, in which each noise sample is held for a while, for many runs side by side.

With s = sin(theta) and r = cos(theta), a neuron obeys

    d theta / dt = force cos(theta) + noise - drift tan(theta)

Alone, each term has a closed form: the force shifts v, the noise turns the point (r, s), and the extra drift
shrinks s. A step applies them symmetrically, which is of order 2 and stable however near a rail the neuron
is. The force is evaluated once a step, at a state that is forecast from the force of the step before.

The steps divide the noise interval evenly, and a trace's samples are read off without taking a step. So
a run is the same however it is sampled, and its noise is the same at any step.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hoptank.circuit.values import Array
from hoptank.sim.compiling import inlined, kernel
from hoptank.sim.reference.kernels import lanes
from hoptank.sim.reference.kernels.lanes import get, put
from hoptank.sim.reference.kernels.normals import GAUSSIANS_PER_WORD, draw_gaussians
from hoptank.sim.reference.kernels.rows import schedule_at
from hoptank.sim.reference.kernels.sphere import Block, Points, Span, find_forces, record
from hoptank.sim.reference.tape import Tape

# tanh of a quarter of the most that a step may shift v by. Nearer to 1, float32 would cancel to nothing.
_MAX_SHIFT = 0.8
# Times that differ by less than this share of a step are the same.
_ROUNDING = 1e-5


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
    draw_gaussians(sources.keys, int(taken // steps.per_interval), sources.samples, size)
    while k < len(times) and allowance:
        allowance -= 1
        end = (taken + 1) * step
        if found_at != t:
            ahead = steps.lead * (end - t)
            # The first step has no earlier force to forecast from, so it goes round twice.
            for _ in range(2 if found_at < 0 else 1):
                if ahead:
                    _move(tape, steps, t, ahead, block, sources, block.trial)
                find_forces(tape, (t + end) / 2, block.trial if ahead else block.state, block.rows)
            found_at = t
        if times[k] <= end:
            _move(tape, steps, t, max(times[k] - t, 0.0), block, sources, block.trial)
            record(tape, block.trial, block.rows, path, k)
            k += 1
        else:
            _move(tape, steps, t, end - t, block, sources, block.state)
            if tape.noise_lag:
                _filter(sources, np.exp((t - end) / tape.noise_lag))
            t, taken = end, taken + 1
            if taken % steps.per_interval == 0:
                draw_gaussians(sources.keys, int(taken // steps.per_interval), sources.samples, size)
    sources.clock[0], sources.clock[1], place[0] = t, found_at, k


@inlined
def _move(tape: Tape, steps: Steps, t: float, h: float, block: Block, sources: Sources, to: Points) -> None:
    """The state after `h` under the forces last found: half of the force and noise, the drift, and the rest.

    Rational forms stand for the sines and cosines. They scale (r, s) to a `length`, which is divided out at the end.
    """
    size, rows = len(to.s), block.rows
    diffusion = schedule_at(tape, 0, t + h / 2) / tape.half_range
    spread = h / 4 * np.sqrt(2 * diffusion / steps.interval)
    # The share of a filter's present output in its mean over the step.
    lags = h / tape.noise_lag if tape.noise_lag else 0.0
    memory = -np.expm1(-lags) / lags if lags else 0.0
    for i in range(size):
        shift = h / 4 * tape.speed[i] * get(rows, len(rows) - size + i)
        shift = lanes.least(lanes.most(shift, -_MAX_SHIFT), _MAX_SHIFT)
        cosh, sinh, one = 1.0 + shift * shift, shift + shift, 1.0 - shift * shift
        noise = get(sources.samples, i)
        if memory:
            noise = noise + memory * (get(sources.filtered, i) - noise)
        turn = spread * tape.noise_speed[i] * noise
        cos, sin, stretch = 1.0 - turn * turn, turn + turn, 1.0 + turn * turn
        drift = h * diffusion * tape.speed[i] * tape.drift_gain[i]
        # The drift divides s by exp(drift). Here r and the length grow by that instead.
        growth = 1 + drift * (1 + drift / 2)

        s, r = get(block.state.s, i), get(block.state.r, i)
        s, r, length = cosh * s + sinh, one * r, cosh + sinh * s
        s, r = cos * s + sin * r, cos * r - sin * s
        r = lanes.sqrt(growth**2 * r * r + (growth**2 - 1) * s * s)
        s, r = cos * s + sin * r, cos * r - sin * s
        s, r = cosh * s + sinh * (growth * length * stretch * stretch), one * lanes.magnitude(r)
        scale = 1.0 / lanes.sqrt(s * s + r * r)
        put(to.s, i, s * scale)
        put(to.r, i, r * scale)


@inlined
def _filter(sources: Sources, kept: float) -> None:
    for i in range(len(sources.samples)):
        held = get(sources.samples, i)
        put(sources.filtered, i, held + kept * (get(sources.filtered, i) - held))
