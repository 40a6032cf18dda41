"""The circuit's equation in u, with any noise held at given values: an ordinary differential equation.

Steps are Dormand and Prince's, of order 5. Where stability rather than accuracy limits them, they
change to Runge-Kutta-Chebyshev steps, of order 2 (Sommeijer, Shampine and Verwer, 1997). Those need
no Jacobian, and suit a gradient system, whose eigenvalues are real.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hoptank.circuit.model import neuron
from hoptank.circuit.values import Array
from hoptank.sim.compiling import helper, kernel
from hoptank.sim.reference.kernels import lanes
from hoptank.sim.reference.kernels.rows import evaluate, schedule_at
from hoptank.sim.reference.tape import Tape

_transfer = helper(neuron.transfer)
_clamped = helper(neuron.clamped)
_noise_amplitude = helper(neuron.noise_amplitude)
_extra_drift = helper(neuron.extra_drift)

_NODES = np.array([0, 1 / 5, 3 / 10, 4 / 5, 8 / 9, 1, 1])
_TABLEAU = np.array([
    [0, 0, 0, 0, 0, 0],
    [1 / 5, 0, 0, 0, 0, 0],
    [3 / 40, 9 / 40, 0, 0, 0, 0],
    [44 / 45, -56 / 15, 32 / 9, 0, 0, 0],
    [19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729, 0, 0],
    [9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656, 0],
    [35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84],
])  # fmt: skip
_ERROR = np.array([71 / 57600, 0, -71 / 16695, 71 / 1920, -17253 / 339200, 22 / 525, -1 / 40])
#: The error allowed in each step. A replay of noise is compared with a run whose own steps err by far more.
TOLERANCE, NOISY_TOLERANCE = 1e-8, 1e-6
# The next step is this share of the one that would just meet the tolerance, within these factors of the last.
_SAFETY, _LEAST_RATIO, _MOST_RATIO = 0.85, 0.1, 5.0
# Stability limits a step once step * rate is past `_LIMITED`. Each such step counts 1, and any other takes off
# `_FORGIVEN`. Chebyshev steps take over at a count of `_STIFF_STEPS`, until step * rate falls to `_RELEASED`.
_LIMITED, _FORGIVEN, _STIFF_STEPS, _RELEASED = 2.5, 0.25, 15, 1.5
# A Chebyshev step is stable while the square of its number of stages is over `_STAGE_FACTOR` * step * rate.
_STAGE_FACTOR, _MAX_STAGES = 1.54, 250
# Power iteration takes at most this many rounds, to settle within this share. Its result is raised by the margin.
_POWER_ROUNDS, _POWER_SETTLED, _RATE_MARGIN = 20, 0.05, 1.2
_MAX_ATTEMPTS = 10_000_000
_STEP, _STIFF, _DONE, _ATTEMPTS, _ALLOWANCE = range(5)


class Work(NamedTuple):
    """One run's work space."""

    rows: NDArray[Any]
    # The slope at the start of a step is slopes[0], and a step leaves the slope at its end in slopes[6].
    slopes: Array
    trial: Array
    error: Array
    spare: Array
    # The dominant eigenvector, kept to start the next power iteration.
    mode: Array
    # The next step's length, and how many steps in a row stability has limited. Then, for a pause to resume from,
    # how much of the present interval is done, in how many attempts; and the slopes left before the next pause.
    memory: Array
    tolerance: float

    @staticmethod
    def of(tape: Tape, tolerance: float = TOLERANCE) -> Work:
        size = len(tape.width)
        trial, error, spare = np.zeros((3, size))
        rows, mode = lanes.zeros(tape.rows, 1, np.float64), np.cos(np.arange(size) ** 2)
        return Work(
            rows, np.zeros((7, size)), trial, error, spare, mode, np.array([np.inf, 0, 0, 0, 0]), tolerance
        )


@helper
def slope(tape: Tape, t: float, u: Array, noise: Array, rows: NDArray[Any], out: Array) -> None:
    """du/dt, as `Dynamics` states it."""
    size, half_range = len(u), tape.half_range
    for i in range(size):
        v = (u[i] - tape.offset[i]) / tape.width[i]
        rows[i].run[0] = _transfer(v, tape.centre, half_range, tape.linear)
        if tape.first_input:
            rows[tape.first_input + i].run[0] = u[i]
    evaluate(tape, t, rows)
    temperature = schedule_at(tape, 0, t)
    for i in range(size):
        current = rows[len(rows) - size + i].run[0]
        if temperature > 0:
            v = _clamped((u[i] - tape.offset[i]) / tape.width[i])
            amplitude = _noise_amplitude(v, np.sqrt(temperature), tape.width[i], half_range)
            current += tape.noise_gain[i] * amplitude * noise[i]
            current -= tape.drift_gain[i] * _extra_drift(v, temperature, half_range)
        out[i] = current / tape.capacitance[i]


@kernel
def slopes_along(tape: Tape, times: Array, u: Array, noise: Array, rows: NDArray[Any], out: Array) -> None:
    """du/dt at each time, state and noise."""
    for k in range(len(times)):
        slope(tape, times[k], u[k], noise[k], rows, out[k])


@helper
def dormand_prince_step(tape: Tape, t: float, h: float, u: Array, noise: Array, work: Work) -> float:
    """One step of order 5 into `work.trial`. Returns an estimate of the fastest rate."""
    slopes, trial = work.slopes, work.trial
    work.memory[_ALLOWANCE] -= 6
    for stage in range(1, 7):
        for i in range(len(u)):
            change = 0.0
            for j in range(stage):
                change += _TABLEAU[stage, j] * slopes[j, i]
            work.spare[i], trial[i] = trial[i], u[i] + h * change
        slope(tape, t + _NODES[stage] * h, trial, noise, work.rows, slopes[stage])
    for i in range(len(u)):
        work.error[i] = 0.0
        for j in range(7):
            work.error[i] += h * _ERROR[j] * slopes[j, i]
    # The last two stages are at the same time, so their difference probes the Jacobian.
    return _distance(slopes[6], slopes[5]) / (_distance(trial, work.spare) + 1e-300)


@helper
def chebyshev_step(tape: Tape, t: float, h: float, rate: float, u: Array, noise: Array, work: Work) -> None:
    """One step of order 2 into `work.trial`, with enough stages to be stable for eigenvalues down to -`rate`."""
    stages = max(2, 1 + int(np.sqrt(1 + _STAGE_FACTOR * h * rate)))
    work.memory[_ALLOWANCE] -= stages
    w0 = 1 + 2 / (13 * stages**2)
    angle = stages * np.arccosh(w0)
    w1 = (w0**2 - 1) / (stages * np.sqrt(w0**2 - 1) / np.tanh(angle) - w0)
    # Chebyshev's polynomial and its two derivatives at w0, the weights b, and the nodes, for the last two stages.
    last, before = (w0, 1.0, 0.0), (1.0, 0.0, 0.0)
    b_last = b_before = 1 / (4 * w0**2)
    node_last, node_before = w1 * b_last, 0.0
    first, now, trial, older = work.slopes[0], work.slopes[6], work.trial, work.spare
    for i in range(len(u)):
        older[i], trial[i] = u[i], u[i] + h * node_last * first[i]
    for _ in range(2, stages + 1):
        value = 2 * w0 * last[0] - before[0]
        derivative = 2 * w0 * last[1] - before[1] + 2 * last[0]
        second = 2 * w0 * last[2] - before[2] + 4 * last[1]
        b = second / derivative**2
        mu, nu, push, drag = 2 * w0 * b / b_last, -b / b_before, 2 * w1 * b / b_last, 1 - last[0] * b_last
        slope(tape, t + node_last * h, trial, noise, work.rows, now)
        for i in range(len(u)):
            step = mu * (trial[i] - u[i]) + nu * (older[i] - u[i]) + h * push * (now[i] - drag * first[i])
            older[i], trial[i] = trial[i], u[i] + step
        node_last, node_before = mu * node_last + nu * node_before + push * (1 - drag), node_last
        last, before, b_last, b_before = (value, derivative, second), last, b, b_last
    slope(tape, t + h, trial, noise, work.rows, now)
    for i in range(len(u)):
        work.error[i] = 0.8 * (u[i] - trial[i]) + 0.4 * h * (first[i] + now[i])


@helper
def advance(tape: Tape, start: float, span: float, u: Array, noise: Array, work: Work) -> bool:
    """Carry `u` from `start` over `span` with adaptive steps, or until the allowance is spent. False if it is stuck."""
    memory = work.memory
    # `done` is counted from `start`, so that the shortest steps don't vanish in the rounding of a late time.
    h, stiff_steps, done = memory[_STEP], memory[_STIFF], memory[_DONE]
    if not memory[_ATTEMPTS]:
        slope(tape, start, u, noise, work.rows, work.slopes[0])
    while done < span and memory[_ALLOWANCE] > 0:
        if memory[_ATTEMPTS] == _MAX_ATTEMPTS or not h > 1e-16 * done + 1e-200:
            return False
        memory[_ATTEMPTS] += 1
        step, order = min(h, span - done), 5
        if stiff_steps >= _STIFF_STEPS:
            rate = _fastest_rate(tape, start + done, u, noise, work)
            step, order = min(step, _MAX_STAGES**2 / (_STAGE_FACTOR * rate)), 3
            chebyshev_step(tape, start + done, step, rate, u, noise, work)
            stiff_steps = stiff_steps if h * rate > _RELEASED else 0
        else:
            rate = dormand_prince_step(tape, start + done, step, u, noise, work)
            stiff_steps = stiff_steps + 1 if step * rate > _LIMITED else max(stiff_steps - _FORGIVEN, 0)
        error = 1e-10
        for i in range(len(u)):
            share = abs(work.error[i]) / (work.tolerance * (tape.width[i] + abs(u[i])))
            error = max(error, share if share < 1e10 else 1e10)
        proposal = step * min(max(_SAFETY * error ** (-1 / order), _LEAST_RATIO), _MOST_RATIO)
        # A step that the interval's end cut short says little about the next one.
        h = max(h, proposal) if error <= 1 and step == span - done and h < np.inf else proposal
        if error <= 1:
            done = span if step == span - done else done + step
            for i in range(len(u)):
                u[i], work.slopes[0, i] = work.trial[i], work.slopes[6, i]
    memory[_STEP], memory[_STIFF], memory[_DONE] = h, stiff_steps, done
    return True


@kernel
def traverse(
    tape: Tape,
    times: Array,
    noise: Array,
    restart: NDArray[np.bool_],
    path: Array,
    u: Array,
    work: Work,
    first: int,
    allowance: int,
) -> tuple[int, bool]:
    """Carry `u` through `times[first:]`, writing it to `path`. Returns how many times it reached, and if it is stuck.

    It pauses after about `allowance` slopes, so that Python can hear Ctrl-C. Called again with that count
    as `first`, it takes the very steps that it would have taken without the pause.

    `noise[k]` is held over the step that ends at `times[k]`. Where `restart[k]`, the next step sets
    out from what `path[k]` held on entry.
    """
    work.memory[_ALLOWANCE] = allowance
    for k in range(first, len(times)):
        span = times[k] - times[k - 1]
        stuck = not advance(tape, times[k - 1], span, u, noise[k], work)
        if stuck or work.memory[_DONE] < span:
            return k, stuck
        work.memory[_DONE] = work.memory[_ATTEMPTS] = 0
        for i in range(len(u)):
            path[k, i], u[i] = u[i], path[k, i] if restart[k] else u[i]
    return len(times), False


@helper
def _fastest_rate(tape: Tape, t: float, u: Array, noise: Array, work: Work) -> float:
    """An upper estimate of the Jacobian's spectral radius, by power iteration."""
    mode, rate, nudge = work.mode, 0.0, 1e-7 * tape.width[0]
    for _ in range(_POWER_ROUNDS):
        length = 1e-300
        for i in range(len(u)):
            length = max(length, abs(mode[i]))
        for i in range(len(u)):
            # The small constant part lets a neuron back in that was saturated when the mode was last found.
            work.trial[i] = u[i] + nudge * (mode[i] / length + 0.01 * np.cos(i * i))
        slope(tape, t, work.trial, noise, work.rows, mode)
        work.memory[_ALLOWANCE] -= 1
        rate, previous = _distance(mode, work.slopes[0]) / (_distance(work.trial, u) + 1e-300), rate
        for i in range(len(u)):
            mode[i] -= work.slopes[0, i]
        if abs(rate - previous) <= _POWER_SETTLED * rate:
            break
    return _RATE_MARGIN * rate + 1e-300


@helper
def _distance(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(len(a)):
        total += (a[i] - b[i]) ** 2
    return np.sqrt(total)
