"""The as-built model: a circuit's equation, read back from the values of its parts. No energy is used here."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from hoptank.circuit.amplifiers.pair import diode_warming
from hoptank.circuit.model.dynamics import Dynamics
from hoptank.circuit.model.force import Force, Term
from hoptank.circuit.model.mix import Mix
from hoptank.circuit.model.model import Model
from hoptank.circuit.model.schedule import Constant
from hoptank.circuit.model.stages import Stage
from hoptank.circuit.network.circuit import Circuit
from hoptank.circuit.network.parasitics import conductances
from hoptank.circuit.network.parts import Crossbar, Summers
from hoptank.circuit.values import Array, Matrix


@dataclass(frozen=True, eq=False)
class AsBuilt:
    """What the integrator needs to simulate one circuit, in the model's units.

    Attributes:
        start_shift: what each u(0) gains, because an integrator's capacitor stands on its op-amp's offset.
        omitted: the effects that the circuit's deck has, and this model lacks.
    """

    dynamics: Dynamics
    start_shift: Array
    omitted: tuple[str, ...]

    def speedup(self, model: Model) -> float:
        """How much faster than its model the circuit may move. A step that suits the model must shrink by it."""

        def rates(dynamics: Dynamics) -> Array:
            """The greatest speed of a neuron, and the greatest rate that its couplings and leak allow."""
            speed = 1 / (dynamics.capacitance * dynamics.width)
            bounds = dynamics.force.bounds(model.duration)
            pull = abs(dynamics.force.mix.widened(len(bounds))) @ bounds
            return np.array([speed.max(), np.max(speed * (pull + abs(dynamics.leaks) @ dynamics.width))])

        built, ideal = rates(self.dynamics), rates(Dynamics.of(model))
        return float(np.max(built[ideal > 0] / ideal[ideal > 0], initial=1.0))


def as_built(circuit: Circuit) -> AsBuilt:
    shift = np.zeros(circuit.size)
    if circuit.mismatch and circuit.topology == "active":
        shift = circuit.mismatch.opamp_volts[: circuit.size] / circuit.scales.input_volts
    return AsBuilt(_dynamics(circuit), shift, _only_in_ngspice(circuit))


def _dynamics(circuit: Circuit) -> Dynamics:
    reader, scales, neuron = _Reader(circuit), circuit.scales, circuit.neuron
    stages = reader.stages()
    current, load = reader.currents(circuit.crossbar)
    own, capacitance = sparse.diags_array(1 / circuit.leak_ohms), circuit.capacitance / scales.capacitance
    leaks = own + load
    if circuit.topology == "active":
        # The summing node rests at the op-amp's offset, less its output over its gain.
        current = Mix.constant(leaks @ reader.mismatch.opamp_volts[: circuit.size]) + current * -1.0
        leaks, capacitance = own + leaks / reader.gain, capacitance * (1 + 1 / reader.gain)
    leaks = sparse.diags_array(scales.input_volts / scales.amps) @ leaks
    corner = circuit.hardware.noise_bandwidth
    errors = reader.mismatch.amplifiers
    width = neuron.width * circuit.widening / (1 + errors.slope)
    noise_gain, drift_gain = _noise_gains(circuit)
    return Dynamics(
        force=Force(current.through(sparse.diags_array(1 / scales.amps)), stages, reader.terms()),
        temperature=circuit.noise.temperature if circuit.noise else Constant(0.0),
        neuron=neuron,
        capacitance=capacitance,
        width=width,
        leak=leaks.diagonal(),
        crosstalk=sparse.csr_array(leaks - sparse.diags_array(leaks.diagonal())),
        offset=errors.offset_volts / scales.input_volts,
        # The integrator's amplitude grows with a neuron's own width, and the circuit's was fixed by design.
        noise_gain=noise_gain * np.sqrt(neuron.width / width),
        drift_gain=drift_gain,
        noise_lag=1 / (2 * math.pi * corner * scales.time_unit) if corner else 0.0,
    )


def _only_in_ngspice(circuit: Circuit) -> tuple[str, ...]:
    hardware, noise = circuit.hardware, circuit.noise
    diodes = noise is not None and noise.diode_amps is not None
    effects = {
        "the difference between a neuron's two diodes": diodes and hardware.diode_mismatch,
        "the diodes not sharing the amplifier's offset and slope": diodes
        and (hardware.offset_volts or hardware.gain_spread),
    }
    present = (effect for effect, present in effects.items() if present)
    return (*circuit.amplifier.only_in_ngspice(circuit.neuron), *present)


class _Reader:
    """Reads the stages in order, keeping what a unit of each signal puts on its wire."""

    def __init__(self, circuit: Circuit) -> None:
        self.circuit, self.count = circuit, len(circuit.scales.signal_volts)
        self.mismatch, self.gain = circuit.errors, circuit.amplifier.gain
        # A wire is at `volts * signal + rest`. Only a multiplier's differs from the design's.
        self.volts, self.rest = circuit.scales.signal_volts.copy(), np.zeros(self.count)

    def stages(self) -> tuple[Stage, ...]:
        stages: list[Stage] = []
        for stage in self.circuit.stages:
            place = stage.place
            stages.append(stage.read_back(self._sums(stage.summers, place)) if stage.summers else stage.ideal)
            if errors := stage.errors(self.mismatch):
                self.volts[place] *= 1 + errors.slope[place]
                self.rest[place] = errors.offset_volts[place]
        return tuple(stages)

    def terms(self) -> tuple[Term, ...]:
        """Behavioural sources have no parts to be wrong, but they read the wires as they are."""
        nominal = self.circuit.scales.signal_volts
        if (self.volts == nominal).all() and not self.rest.any():
            return self.circuit.terms
        errors = list(zip((self.volts / nominal).tolist(), (self.rest / nominal).tolist(), strict=True))

        def reading(term: Term) -> Term:
            return Term(
                lambda signals: term.formula([s * a + b for s, (a, b) in zip(signals, errors, strict=True)])
            )

        return tuple(map(reading, self.circuit.terms))

    def currents(self, crossbar: Crossbar) -> tuple[Mix, Matrix]:
        """The amperes into each summing node while all are at 0 V, and the load of `conductances`."""
        transfer, load = conductances(crossbar, self.count)
        errors = self.mismatch.inverters
        gain = (1 + errors.slope) / (1 + 2 / self.gain)
        direct, inverse = transfer[:, ::2], transfer[:, 1::2]
        weights = (direct - inverse.multiply(gain)).multiply(self.volts)
        bias = crossbar.bias_amps + direct @ self.rest - inverse @ (gain * (self.rest - errors.offset_volts))
        return Mix(sparse.csr_array(weights), bias), load

    def _sums(self, summers: Summers, place: slice) -> Mix:
        current, load = self.currents(summers.crossbar)
        feedback = sparse.diags_array(1 / summers.feedback_ohms)
        rest = Mix.constant((feedback + load) @ self.mismatch.opamp_volts[place])
        # Each summing node moves by its op-amp's output over the gain, and the wires pass that on to the others.
        ohms = _inverse(feedback + (feedback + load) / self.gain)
        mix = (rest + current * -1.0).through(sparse.diags_array(1 / self.volts[place]) @ ohms)
        return Mix(mix.weights[:, : place.start], mix.bias)


def _inverse(matrix: Matrix) -> Matrix:
    """The inverse of a matrix whose diagonal is full. Most have nothing else, and may be too large to make dense."""
    if matrix.count_nonzero() == matrix.shape[0]:
        return sparse.diags_array(1 / matrix.diagonal(), format="csr")
    return sparse.csr_array(np.linalg.inv(matrix.toarray()))


def _noise_gains(circuit: Circuit) -> tuple[Array, Array]:
    noise, amps = circuit.noise, circuit.scales.amps
    if noise is None:
        return np.ones(circuit.size), np.ones(circuit.size)
    if noise.diode_amps is None:
        return noise.gain_amps / amps, noise.drift_amps / amps
    wanted = amps * noise.temperature.peak(circuit.duration) / (2 * circuit.neuron.half_range)
    return noise.gain_amps / amps, noise.diode_amps.sum(axis=0) * diode_warming(
        circuit.hardware.warmth
    ) / wanted
