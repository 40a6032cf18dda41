"""From a model to parts."""

import math
import warnings

import numpy as np

from hoptank.circuit.errors import DesignNote
from hoptank.circuit.model.mix import Mix
from hoptank.circuit.model.model import Model
from hoptank.circuit.model.rates import noise_interval
from hoptank.circuit.network.circuit import Circuit
from hoptank.circuit.network.hardware import Hardware
from hoptank.circuit.network.imperfections import monte_carlo_sample, rounded
from hoptank.circuit.network.parts import Crossbar, Noise, Summers
from hoptank.circuit.network.scales import Scales, choose_scales, diode_volts
from hoptank.circuit.network.series import for_capacitors, nearest
from hoptank.circuit.network.stages import BUILT
from hoptank.circuit.network.transient import choose_transient
from hoptank.circuit.seeds import stream
from hoptank.circuit.values import Array

_FEEDBACK_OHMS = 1e4
_MAX_SPICE_SEED = 2**31 - 1


def build(model: Model, hardware: Hardware, *, seed: int = 0, run: int = 0, pins: bool = False) -> Circuit:
    """The circuit of a model, for one run of a seed. All the runs of a seed share one Monte Carlo sample.

    With `pins`, each neuron also takes an outside input.
    """
    force = model.force.with_pins() if pins else model.force
    topology, scales = choose_scales(model, force, hardware)
    blocks = np.repeat(np.arange(len(force.stages) + 1), [model.size, *map(len, force.stages)])
    exact = _crossbar(force.mix, scales.amps, scales.signal_volts, inverting=topology == "active")
    crossbar = rounded(exact, hardware, blocks, scales.amps)

    def summers(mix: Mix, place: slice) -> Summers:
        volts = scales.signal_volts[place]
        exact = _crossbar(mix, volts / _FEEDBACK_OHMS, scales.signal_volts, inverting=True)
        feedback_ohms = np.full(len(volts), _FEEDBACK_OHMS)
        return Summers(rounded(exact, hardware, blocks, np.ones(len(volts))), feedback_ohms)

    stages = [
        BUILT[type(stage)](stage, place, summers(stage.mix, place) if stage.mix else None)
        for place, stage in force.placed()
    ]
    leaks = _leaks(model, scales, crossbar if topology == "passive" else None)
    nominal = Circuit(
        hardware=hardware,
        topology=topology,
        neuron=model.neuron,
        scales=scales,
        capacitance=nearest(scales.capacitance, for_capacitors(hardware.series)),
        leak_ohms=nearest(leaks, hardware.series),
        initial_volts=scales.input_volts * model.starts(seed, run + 1)[run],
        crossbar=crossbar,
        stages=tuple(stages),
        terms=force.terms,
        noise=_noise(model, hardware, scales, seed, run) if model.noisy else None,
        duration=model.duration,
        transient=choose_transient(model, hardware),
        seed=seed,
        pins=pins,
    )
    return monte_carlo_sample(nominal, blocks)


def _crossbar(mix: Mix, amps: Array, signal_volts: Array, *, inverting: bool) -> Crossbar:
    """Parts that put `amps` into each node for each unit of `mix`, or draw it out if `inverting`."""
    entries = mix.weights.tocoo()
    entries.sum_duplicates()
    entries.eliminate_zeros()
    rows, signals = (axis.astype(np.int64) for axis in entries.coords)
    return Crossbar(
        rows=rows,
        signals=signals,
        inverted=(entries.data < 0) != inverting,
        ohms=signal_volts[signals] / (amps[rows] * np.abs(entries.data)),
        bias_amps=(-1 if inverting else 1) * amps * mix.bias,
    )


def _leaks(model: Model, scales: Scales, loading: Crossbar | None) -> Array:
    """R_i0. On a passive node the couplings already leak, and the resistor supplies only the rest."""
    wanted = scales.capacitance / (scales.time_unit * model.neuron.tau)
    siemens = wanted
    if loading:
        siemens = wanted - np.bincount(loading.rows, 1 / loading.ohms, minlength=model.size)
    needed = np.abs(siemens) > 1e-12 * wanted
    if (siemens[needed] < 0).any():
        note = "this passive network needs negative leak resistors; the active topology needs none"
        warnings.warn(note, DesignNote, stacklevel=3)
    return np.divide(1, siemens, out=np.full(model.size, np.inf), where=needed)


def _noise(model: Model, hardware: Hardware, scales: Scales, seed: int, run: int) -> Noise:
    diode_amps = None
    if volts := diode_volts(model, hardware):
        if math.isclose(scales.input_volts * model.neuron.width, volts):
            # Two antiparallel diodes pass 2 Is sinh(v / Vt).
            each = scales.amps * model.temperature.peak(model.duration) / (4 * model.neuron.half_range)
            diode_amps = np.array([each, each])
        else:
            note = "circuit.input_volts doesn't suit diodes, so the extra drift is a source; leave it unset for them"
            warnings.warn(note, DesignNote, stacklevel=3)
    return Noise(
        temperature=model.temperature,
        interval=noise_interval(model),
        seed=int(stream(seed, "noise").integers(1, _MAX_SPICE_SEED, run + 1)[run]),
        gain_amps=scales.amps,
        drift_amps=scales.amps,
        diode_amps=diode_amps,
    )
