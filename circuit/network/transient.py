"""ngspice's step control, set so that its error stays well inside the cross-check's tolerance."""

import math
from dataclasses import dataclass

import numpy as np

from hoptank.circuit.model.model import Model
from hoptank.circuit.model.neuron import CLAMP, extra_drift
from hoptank.circuit.model.rates import Rates, measure_rates, noise_interval, rounded_down
from hoptank.circuit.network.hardware import Hardware

# A step that lands on a sample's end by chance, and not at its breakpoint, freezes trrandom for good.
# So no whole or half number of steps may add up to NT.
_OFF_BEAT = 1.00731
# A run this many of its fastest time constants long is stiff enough to need ngspice's shortest steps.
_STIFF = 1e9
# The least steps to a run without noise, to a schedule's narrowest pulse, and to a time scale.
_STEPS_A_RUN, _STEPS_A_PULSE, _STEPS_A_TIME_SCALE = 1000, 16, 3
# The least steps to a noise sample. With fewer, a rare sample makes Newton's equations singular.
_FEWEST_STEPS = 4
# Where the extra drift stops a typical force within this many widths, one 400 times as strong stays inside the clamp.
_HELD = CLAMP - 3


@dataclass(frozen=True, kw_only=True)
class Transient:
    """The step control, in model units.

    Attributes:
        first_step: ngspice takes its first step without an error estimate, so it has to be short.
        max_step: the longest step.
        tolerance: the error allowed in one step, as a share of the larger of |u| and the width.
        convergence: where Newton's iteration stops, as such a share.
        runaway: whether u, or Newton's guess at it, can get so far that the noise's formulas need their clamp.
    """

    first_step: float
    max_step: float
    tolerance: float
    convergence: float
    runaway: bool


def choose_transient(model: Model, hardware: Hardware) -> Transient:
    """Without noise, ngspice's error estimate sets the steps. With it, that only catches the stiff moments."""
    rates = measure_rates(model)
    longest = min(model.duration / _STEPS_A_RUN, rates.detail / _STEPS_A_PULSE)
    if model.noisy:
        interval = noise_interval(model)
        sample = interval / _steps_a_sample(rates, interval)
        longest = min(rates.detail / _STEPS_A_PULSE, sample, rates.time_scale / _STEPS_A_TIME_SCALE)
    max_step = hardware.max_step or float(f"{longest:.3g}")
    warm = model.temperature.extremes(model.duration)[0] > 0
    tolerance = 4e-3 if warm else 1e-4 if model.noisy else 1e-8
    # ngspice's shortest step is 1e-14 of the run, which must be short enough for a rectifier that switches.
    if model.neuron.linear and rates.peak_stiffness * model.duration > _STIFF:
        tolerance = 1e-5
    # In a search the error is the steps' own, and one more iteration only adds a third to the time.
    coarse = warm and model.anneal.mode == "search" and not hardware.chosen_amplifier.real
    convergence = 1e-3 if coarse else 1e-4 if model.noisy else 1e-6
    if hardware.opamp_file:
        # At finer settings some vendors' models never converge, and at coarser ones some converge falsely.
        tolerance, convergence = max(tolerance, 1e-4), 1e-4
    return Transient(
        first_step=rounded_down(min(max_step / 2, 0.01 / max(rates.fastest, _starting_rate(model)))),
        max_step=max_step * _OFF_BEAT if model.noisy else max_step,
        tolerance=tolerance,
        convergence=convergence,
        runaway=model.noisy and (hardware.chosen_amplifier.real or not _held_by_drift(model, max_step)),
    )


def _held_by_drift(model: Model, max_step: float) -> bool:
    """Whether the extra drift keeps u well inside the clamp, on steps so short that the noise can't undo that."""
    neuron = model.neuron
    pull = extra_drift(_HELD, model.temperature.extremes(model.duration)[0], neuron.half_range)
    short = max_step * _FEWEST_STEPS <= noise_interval(model) * _OFF_BEAT
    return bool(short and pull > measure_rates(model).slew * neuron.width and _depth(model) < _HELD)


def _depth(model: Model) -> float:
    """How many widths from the centre a neuron can start."""
    return float(abs(model.jittered(np.array([[-1.0], [1.0]]))).max()) / model.neuron.width


def _starting_rate(model: Model) -> float:
    """How fast the extra drift pulls in a start that is deep in saturation."""
    neuron = model.neuron
    diffusion = float(model.temperature(0.0)) / (neuron.half_range * neuron.width)
    return diffusion * math.cosh(2 * min(_depth(model), CLAMP))


def _steps_a_sample(rates: Rates, interval: float) -> int:
    """After each noise sample, ngspice takes a backward Euler step of a tenth of its last one.

    However short NT is, that biases x by about (step / NT)^2 / 100, times the root of how far noise
    spreads an output in one time scale. These counts keep the bias near 1e-4. Where one sample moves an
    output far, as at the hot start of a search, the bias is several times that, and takes more steps to
    keep within the check's limit.
    """
    reach = rates.diffusion * rates.time_scale
    steps = 10 * reach**0.25
    if rates.diffusion * interval > 0.1:
        steps = max(steps, 16 * math.sqrt(reach))
    return min(max(math.ceil(steps), _FEWEST_STEPS), 12)
