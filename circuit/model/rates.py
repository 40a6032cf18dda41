"""How fast a model moves, and the intervals that follow: noise samples, steps and check windows."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from hoptank.circuit.model.force import Force
from hoptank.circuit.model.model import Model
from hoptank.circuit.model.neuron import Neuron
from hoptank.circuit.values import Array

_KRYLOV_DEPTH, _DIRECTIONS = 16, 4
# A time scale lets an error grow by e this many times. A mode that only decays counts as this much slower.
_TIME_SCALE, _DECAYING = 2, 20
# A noise sample's length, as a share of the fastest time; in a search, of the time in which noise spreads an output.
_A_SAMPLE = 0.05
# Enough for the check to tell a source of twice the variance from a right one.
_LEAST_SAMPLES = 256
# The share of the fastest time that one Ito step takes.
_ITO_STEP = 0.15
# A search's step is stable while step * stiffness * (1 + 2 lead) is below 2. It may come near that without a
# lead, but a lead is given only the room that leaves the stiffest mode well damped.
_STABLE, _DAMPED = 1.9, 1.6
# The first-order error that the lead may leave, step * deciding * (1 - 2 lead). The limits on step * deciding and on
# step * typical keep the second-order error as small.
_FIRST_ORDER, _DECIDING, _TYPICAL = 0.2, 0.7, 0.5
# The least steps to a schedule's narrowest pulse, and to a noise sample.
_STEPS_A_PULSE, _STEPS_A_SAMPLE = 8, 2


@dataclass(frozen=True)
class Rates:
    """A model's rates, per unit of model time, each at its worst over the run.

    Attributes:
        stiffness: the fastest mode of the couplings and the leak.
        growth: the fastest growing mode, which sets how quickly a saddle amplifies an error.
        slew: how many widths of u a typical force covers.
        diffusion: Temp / (half-range * width), the rate at which noise spreads an output over its range.
        detail: the narrowest pulse of any schedule, as a time.
        peak_stiffness: the stiffness while every rectifier conducts.
        typical: the RMS rate of all the modes then, or a share of the median neuron's slew if that is more.
    """

    stiffness: float
    growth: float
    slew: float
    diffusion: float
    detail: float
    peak_stiffness: float
    typical: float

    @property
    def fastest(self) -> float:
        return max(self.stiffness, self.slew, self.diffusion, 1 / self.detail)

    @property
    def time_scale(self) -> float:
        """The time in which the network does something, but a saddle amplifies an error only a few times."""
        return _TIME_SCALE / max(self.growth, self.diffusion, self.fastest / _DECAYING)


@lru_cache(maxsize=1)
def measure_rates(model: Model) -> Rates:
    """Measure a model's rates at fixed probe states. The result doesn't depend on any seed."""
    neuron, duration = model.neuron, model.duration
    generator = np.random.default_rng(0)
    times = _extreme_times(model)
    # A linear force is at its stiffest with its amplifiers all alike; any other needs a search.
    share = model.anneal.share_high
    count = 48 if model.force.terms else 1
    inner = generator.uniform(*neuron.rails, (count, model.size))
    inner[0] = np.interp(share, (0, 1), neuron.rails)
    probes = np.tile(inner, (len(times), 1)), np.repeat(times, count)
    jacobian = _jacobian(model.force, neuron, *probes)
    modes = peak_modes = _spectrum(jacobian, probes[0].shape, generator)

    outer = np.vstack([generator.choice(neuron.rails, (16, model.size), p=(1 - share, share)), inner])
    slews = np.max([np.sqrt((model.force(outer, t) ** 2).mean(axis=0)) for t in times], axis=0) / neuron.width
    if (conducting := tuple(stage.conducting for stage in model.force.stages)) != model.force.stages:
        jacobian = _jacobian(replace(model.force, stages=conducting), neuron, *probes)
        peak_modes = _spectrum(jacobian, probes[0].shape, generator)
    # A random direction meets every mode alike.
    directions = generator.choice([-1.0, 1.0], (_DIRECTIONS, *probes[0].shape)) / math.sqrt(model.size)
    typical = math.sqrt(model.size * np.mean([jacobian(direction) ** 2 for direction in directions]))
    marks = [schedule.landmarks(duration) for schedule in (model.temperature, *model.force.schedules)]
    return Rates(
        stiffness=float(np.abs(modes).max()) + 1 / neuron.tau,
        # Rotation piles up a phase error much as growth piles up an amplitude error.
        growth=float(max(modes.real.max() - 1 / neuron.tau, np.abs(modes.imag).max())),
        slew=float(slews.max()),
        diffusion=model.temperature.peak(duration) / (neuron.half_range * neuron.width),
        detail=min(float(np.min(mark[2:] - mark[:-2], initial=duration)) for mark in marks),
        peak_stiffness=float(max(np.abs(modes).max(), np.abs(peak_modes).max())) + 1 / neuron.tau,
        # A steady force is stepped almost exactly, so it may cover more in a step than a mode may.
        typical=max(typical + 1 / neuron.tau, float(np.median(slews)) / 3),
    )


def noise_interval(model: Model) -> float:
    """How long the circuit holds each noise sample."""
    if model.anneal.noise_interval:
        return model.anneal.noise_interval
    rates = measure_rates(model)
    if model.anneal.mode == "search":
        longest = min(2 * rates.time_scale, _A_SAMPLE / rates.diffusion)
    else:
        longest = _A_SAMPLE / rates.fastest
    return rounded_down(min(longest, model.duration / _LEAST_SAMPLES))


def reference_step(model: Model) -> float:
    """The reference integrator's fixed step under noise. In a search, a whole number of them fill a noise sample."""
    if model.anneal.step:
        return model.anneal.step
    rates = measure_rates(model)
    if model.anneal.mode == "sample":
        return rounded_down(_ITO_STEP / max(rates.fastest, 2 * rates.diffusion))
    interval, stiffness = noise_interval(model), max(rates.peak_stiffness, 1 / model.duration)
    # Answers are decided by the modes that grow, and by the noise, which moves an output at this rate.
    deciding = max(rates.growth, math.sqrt(2 * rates.diffusion / interval), 1 / model.duration)
    longest = min(
        _STABLE / stiffness,
        (_FIRST_ORDER / deciding + _DAMPED / stiffness) / 2,
        _DECIDING / deciding,
        _TYPICAL / max(rates.typical, 1 / model.duration),
        rates.detail / _STEPS_A_PULSE,
        interval / _STEPS_A_SAMPLE,
    )
    return interval / math.ceil(interval / longest - 1e-6)


def search_lead(model: Model) -> float:
    """How far into a step a search forecasts its force: half-way, or as far as the stiffest mode allows."""
    per_step = reference_step(model) * measure_rates(model).peak_stiffness
    return round(min(max((_DAMPED / per_step - 1) / 2, 0.0), 0.5), 1) if per_step else 0.5


def rounded_down(value: float) -> float:
    """`value` cut to two digits, so that it reads well and the last bits of an estimate don't matter."""
    unit = 10.0 ** (math.floor(math.log10(value) + 1e-6) - 1)
    return float(f"{math.floor(value / unit + 1e-4) * unit:.1e}")


def _extreme_times(model: Model) -> Array:
    """The start, and the times at which Gamma and the inputs are at their extremes."""
    times = {0.0}
    for schedule in model.force.schedules:
        marks = schedule.landmarks(model.duration)
        times |= {marks[schedule(marks).argmin()], marks[schedule(marks).argmax()]}
    return np.array(sorted(times)[:: math.ceil(len(times) / 8)])


def _jacobian(force: Force, neuron: Neuron, x: Array, t: Array) -> Callable[[Array], Array]:
    """The product of d(force)/du at each row of `x`, in its symmetric form, with a unit vector for each."""
    root_mobility = np.sqrt(neuron.mobility(x))
    nudge = 1e-5 / root_mobility.max()

    def product(direction: Array) -> Array:
        shift = nudge * root_mobility * direction
        return root_mobility * (force(x + shift, t) - force(x - shift, t)) / (2 * nudge)

    return product


def _spectrum(
    jacobian: Callable[[Array], Array], shape: tuple[int, ...], generator: np.random.Generator
) -> Array:
    """The outer eigenvalues at each probe, by Arnoldi's iteration on all of them at once."""
    basis = np.zeros((min(shape[1], _KRYLOV_DEPTH), *shape))
    images = np.zeros_like(basis)
    direction = generator.normal(size=shape)
    for k in range(len(basis)):
        # A dash of noise restarts the iteration where it has run out of directions.
        direction = direction / (np.abs(direction).max(axis=1, keepdims=True) + 1e-300)
        direction += 1e-9 * generator.normal(size=shape)
        for _ in range(2):
            direction -= np.einsum("kp,kpn->pn", np.einsum("kpn,pn->kp", basis, direction), basis)
        basis[k] = direction / np.linalg.norm(direction, axis=1, keepdims=True)
        images[k] = direction = jacobian(basis[k])
    return np.linalg.eigvals(np.einsum("ipn,jpn->pij", basis, images))
