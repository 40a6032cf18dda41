"""Where model units meet SI units."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hoptank.circuit.model.force import Force
from hoptank.circuit.model.model import Model
from hoptank.circuit.model.rates import measure_rates, noise_interval, rounded_down
from hoptank.circuit.network.hardware import Hardware
from hoptank.circuit.values import Array, positive, vector

# The default capacitor, and the largest that real op-amps may call for.
_CAPACITANCE, _MOST_CAPACITANCE = 1e-8, 1e-6
# An amplifier's gain where nothing asks for more, and the most that is built.
_PREFERRED_GAIN, _MOST_GAIN = 10.0, 1000.0
# Resistors are centred on the first, and kept above the second.
_MIDDLE_OHMS, _LEAST_OHMS = 3e4, 1e3
# The couplings may take this share of a passive node's leak; the rest is left to its own resistor.
_LOADING = 0.9
# The network runs at least this many times slower than real op-amps do.
_OPAMP_MARGIN = 200.0


@dataclass(frozen=True, eq=False)
class Scales:
    """The SI size of each model unit.

    Attributes:
        capacitance: C of each neuron, in farads.
        time_unit: t0, in seconds.
        input_volts: k, volts in one unit of u.
        signal_volts: volts in one unit of each signal. The outputs come first, at Vo.
    """

    capacitance: Array
    time_unit: float
    input_volts: float
    signal_volts: Array

    @property
    def output_volts(self) -> float:
        """Vo."""
        return float(self.signal_volts[0])

    @property
    def amps(self) -> Array:
        """S = C k / t0: the current into each neuron for one unit of force."""
        return self.capacitance * self.input_volts / self.time_unit


def choose_scales(model: Model, force: Force, hardware: Hardware) -> tuple[str, Scales]:
    """The topology, and scales that keep the signals within the rails and the resistors buyable."""
    neuron = model.neuron
    signal_volts = hardware.output_volts / force.bounds(model.duration)
    # Each coupling's conductance, in units of S.
    conductances = abs(force.mix.weights).multiply(1 / signal_volts).tocsr()
    load = float(conductances.sum(axis=1).max())

    unity_gain = neuron.half_range * hardware.output_volts / neuron.width
    # Under noise the extra drift holds u to a few widths. Without it, u runs on into saturation.
    reach = (load * hardware.output_volts + np.abs(force.mix.bias).max()) * min(neuron.tau, _cold_time(model))
    roomy = max(hardware.chosen_amplifier.swing_volts / reach, unity_gain / _MOST_GAIN) if reach else math.inf
    free = min(unity_gain / _PREFERRED_GAIN, roomy)
    passive_limit = 1 / (neuron.tau * load) if load else math.inf

    # Diodes across the capacitor fix its scale at the pair's own.
    fixed = hardware.input_volts or (diode_volts(model, hardware) or 0) / neuron.width
    if fixed:
        input_volts, realisable = fixed, fixed <= passive_limit
    else:
        realisable = _LOADING * passive_limit >= unity_gain / _MOST_GAIN
        loaded = realisable and hardware.topology != "active"
        input_volts = rounded_down(min(free, _LOADING * passive_limit) if loaded else free)
    topology = hardware.topology if hardware.topology != "auto" else "passive" if realisable else "active"

    farads_per_second = _conductance_scale(np.append(conductances.data * input_volts, 1 / neuron.tau))
    if hardware.capacitance is not None:
        capacitance = vector("circuit.capacitance", hardware.capacitance, model.size)
        positive("circuit.capacitance", capacitance.min())
    elif hardware.time_unit:
        capacitance = np.full(model.size, _decade(hardware.time_unit * farads_per_second, math.floor))
    else:
        farads = _default_capacitance(model, hardware, farads_per_second, load * input_volts)
        capacitance = np.full(model.size, farads)
    time_unit = hardware.time_unit or _decade(capacitance.max() / farads_per_second, math.ceil)
    return topology, Scales(capacitance, time_unit, input_volts, signal_volts)


def diode_volts(model: Model, hardware: Hardware) -> float | None:
    """The volts in one width, if the extra drift is to be two diodes. Their current can't follow a schedule."""
    low, high = model.temperature.extremes(model.duration)
    return hardware.chosen_amplifier.diode_volts if 0 < low == high else None


def _cold_time(model: Model) -> float:
    """For how much of the run the temperature is 0."""
    marks = model.temperature.landmarks(model.duration)
    cold = model.temperature(marks) == 0
    return float(np.diff(marks) @ (cold[:-1] & cold[1:]))


def _default_capacitance(model: Model, hardware: Hardware, farads_per_second: float, loading: float) -> float:
    """10 nF, or more where real op-amps could not keep up with that. `loading` is a summing node's own rate."""
    if not hardware.chosen_amplifier.real:
        return _CAPACITANCE
    # The noise's own bandwidth is 2 / NT, and a noise source's amplifier needs some room above that.
    rate = max(measure_rates(model).fastest, loading, 3 / noise_interval(model) if model.noisy else 0)
    seconds = _OPAMP_MARGIN * rate / (2 * math.pi * hardware.opamp_bandwidth)
    return min(max(_decade(seconds * farads_per_second, math.ceil), _CAPACITANCE), _MOST_CAPACITANCE)


def _conductance_scale(rates: Array) -> float:
    """The C / t0 that centres conductances of `rates` times C / t0 on everyday resistors."""
    rates = rates[rates > 0]
    if not len(rates):
        return 1 / _MIDDLE_OHMS
    smallest_ohms = max(_MIDDLE_OHMS * math.sqrt(rates.min() / rates.max()), _LEAST_OHMS)
    return 1 / (smallest_ohms * rates.max())


def _decade(value: float, rounding: Callable[[float], int]) -> float:
    return float(f"1e{rounding(round(math.log10(value), 6))}")
