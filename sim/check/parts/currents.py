"""What should flow into each summing node, part by part, at the voltages that the probe read."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from hoptank.circuit.amplifiers.pair import THERMAL_VOLTS, diode_warming
from hoptank.circuit.model.model import Model
from hoptank.circuit.model.neuron import extra_drift, noise_amplitude
from hoptank.circuit.netlist.wiring import Wiring
from hoptank.circuit.network import parasitics
from hoptank.circuit.network.circuit import Circuit
from hoptank.circuit.network.parts import Crossbar, Noise
from hoptank.circuit.values import Array, Indices
from hoptank.sim.check.parts.fit import ROUNDING, Balance, Guess
from hoptank.sim.check.parts.outputs import seen
from hoptank.sim.check.parts.probe import Readings

# The first state's step is so short that its capacitor current swamps all else. It shows the start instead.
LATER = slice(1, None)
# The siemens that SPICE puts across every junction.
_GMIN = 1e-12
# The blur of a formula's current, and that of a faint part's, are this many times less than the tolerance.
_FORMULA_MARGIN, _FAINT_MARGIN = 2, 10


@dataclass
class _Node:
    """A summing node's currents, as they are collected. All flow into it, so they add up to 0."""

    name: str
    label: str
    neuron: int | None
    measured: Array
    blur: Array
    parts: dict[str, Array] = field(default_factory=dict)
    reversed: dict[str, Array] = field(default_factory=dict)
    absent: list[Guess] = field(default_factory=list)

    def add(self, name: str, value: float, shape: Array) -> None:
        """A part that passes `value` times `shape`, or that should be absent where that is 0."""
        if value:
            self.parts[name] = value * shape
        else:
            self.absent.append(Guess(name, shape[LATER]))


class Currents:
    """Lists the balances of a probed deck. The schedules and formulas are the model's, and the values the circuit's."""

    def __init__(self, model: Model, circuit: Circuit, readings: Readings, tolerance: float) -> None:
        self.model, self.circuit, self.readings, self.tolerance = model, circuit, readings, tolerance
        self.wiring, self.volts = Wiring(circuit), readings.volts
        self.ones = np.ones(len(readings.time))

    def balances(self) -> Iterator[Balance]:
        """One for each summing node, and one for each part that has an ammeter."""
        for crossbar, labels, sums, stage in self.wiring.crossbars():
            order = np.argsort(crossbar.rows, kind="stable")
            edges = np.searchsorted(crossbar.rows[order], np.arange(len(sums) + 1))
            for row, (label, name) in enumerate(zip(labels, sums, strict=True)):
                node = _Node(name, label, None if stage else row, 0 * self.ones, 0 * self.ones)
                self._resistors(node, crossbar, order[edges[row] : edges[row + 1]])
                node.add(f"I{label}" if stage else f"Ibias{row}", crossbar.bias_amps[row], self.ones)
                if stage and stage.summers:
                    self._bus(node, stage.summed(label), stage.summers.feedback_ohms[row])
                else:
                    yield from self._neuron(node, row)
                yield from self._faint(node)
                yield self._balance(node)

    def wire_balances(self) -> Iterator[Balance]:
        """Each length of wire carries the current of the resistors beyond it, if those are right."""
        for crossbar, labels, sums, _ in self.wiring.crossbars():
            if not crossbar.wire_ohms or not (count := len(crossbar.ohms)):
                continue
            crossings = zip(crossbar.rows, crossbar.signals, strict=True)
            cells = [f"{labels[i]}_{self.wiring.signals[k]}" for i, k in crossings]
            taps = [np.array([self.volts(f"{wire}{cell}") for cell in cells]) for wire in ("col", "row")]
            ends = ([self._source(crossbar, k) for k in range(count)], [sums[i] for i in crossbar.rows])
            cell_amps = (taps[0] - taps[1]) / crossbar.ohms[:, None]
            wires = zip(("col", "row"), (1, -1), taps, ends, parasitics.segments(crossbar), strict=True)
            for wire, sign, tap, end, (before, ohms) in wires:
                inner = np.flatnonzero(before >= 0)
                feeds = sparse.csc_array((np.ones(len(inner)), (before[inner], inner)), shape=(count, count))
                carried = spsolve(sparse.eye_array(count, format="csc") - feeds, cell_amps)
                for k, amps in enumerate(carried):
                    drop = sign * ((self.volts(end[k]) if before[k] < 0 else tap[before[k]]) - tap[k])
                    blur = self.tolerance * _rms(amps) + self._wire_blur(crossbar, count)
                    name = f"R{wire}{cells[k]}"
                    yield _metered_balance(name, None, amps, {name: drop / ohms[k]}, blur * self.ones)

    def _source(self, crossbar: Crossbar, k: int) -> str:
        return self.wiring.signals[crossbar.signals[k]] + "_n" * bool(crossbar.inverted[k])

    def _resistors(self, node: _Node, crossbar: Crossbar, cells: Indices) -> None:
        for k in cells.tolist():
            cell = f"{node.label}_{self.wiring.signals[crossbar.signals[k]]}"
            source = self._source(crossbar, k)
            ends = (f"col{cell}", f"row{cell}") if crossbar.wire_ohms else (source, node.name)
            high, low = map(self.volts, ends)
            node.parts[f"R{cell}"] = (high - low) / crossbar.ohms[k]
            other = source.removesuffix("_n") if crossbar.inverted[k] else f"{source}_n"
            was_read = other in self.readings.columns and not crossbar.wire_ohms
            node.reversed[f"R{cell}"] = ((self.volts(other) if was_read else -high) - low) / crossbar.ohms[k]
        node.blur += self._wire_blur(crossbar, len(cells))

    def _wire_blur(self, crossbar: Crossbar, taps: int) -> float:
        """A wire's current is a small difference of two voltages, over a small resistance."""
        volts = self.circuit.scales.output_volts
        return ROUNDING * math.sqrt(taps) * volts / crossbar.wire_ohms if crossbar.wire_ohms else 0.0

    def _bus(self, node: _Node, out: str, feedback_ohms: float) -> None:
        node.measured -= self.readings.injected(node.name)
        node.add(f"R{node.label}", 1 / feedback_ohms, self.volts(out) - self.volts(node.name))
        self._input_current(node, f"X{node.label}")

    def _neuron(self, node: _Node, i: int) -> Iterator[Balance]:
        circuit, active = self.circuit, self.wiring.active
        across = self.across(i)
        # What raises u flows into a passive node, and out of an integrator's summing node.
        raising = -1.0 if active else 1.0
        node.measured -= raising * self.readings.injected(self.wiring.inputs[i])
        node.add(f"Rleak{i}", 1 / circuit.leak_ohms[i], -raising * across)
        self._input_current(node, f"Xint{i}" if active else f"Xamp{i}")
        steps = np.diff(self.readings.seconds, prepend=0)
        slope = np.diff(across, prepend=circuit.initial_volts[i]) / steps
        # ngspice takes the difference of two whole charges, which on a short step are far larger than it.
        node.blur += ROUNDING / 10 * circuit.capacitance[i] * np.abs(across).max() / steps
        node.absent.append(Guess(f"C{i}", -raising * slope[LATER]))
        formulas = {f"C{i}": {f"C{i}": -circuit.capacitance[i] * slope}}
        if self.model.force.terms:
            formulas[f"Bforce{i}"] = {f"Bforce{i}": circuit.scales.amps[i] * self._terms[i]}
        if circuit.noise:
            formulas |= self._noise(circuit.noise, i)
        for part, currents in formulas.items():
            currents = {name: raising * amps for name, amps in currents.items()}
            size = sum(np.maximum(np.abs(amps), _rms(amps)) for amps in currents.values())
            blur = self.tolerance / _FORMULA_MARGIN * size
            if (metered := self.readings.metered(part, node.name)) is None:
                node.parts |= currents
                node.blur += blur
            else:
                node.measured -= metered
                node.blur += ROUNDING * np.abs(metered)
                yield _metered_balance(part, i, metered, currents, blur + node.blur)

    def _faint(self, node: _Node) -> Iterator[Balance]:
        """Parts so weak that the probe gave them ammeters of their own."""
        for part in list(node.parts):
            if (metered := self.readings.metered(part, node.name)) is not None:
                node.measured -= metered
                amps, opposite = node.parts.pop(part), node.reversed.pop(part, None)
                blur = self.tolerance / _FAINT_MARGIN * _rms(amps) * self.ones
                balance = _metered_balance(part, node.neuron, metered, {part: amps}, blur)
                yield balance if opposite is None else replace(balance, reversed=opposite[LATER, None])

    def across(self, i: int) -> Array:
        """The voltage across a neuron's capacitor."""
        foot = self.volts(self.wiring.sums[i]) if self.wiring.active else 0
        return self.volts(self.wiring.inputs[i]) - foot

    def _input_current(self, node: _Node, amplifier: str) -> None:
        """Leave out the input current of a vendor's op-amp, for which the design has no value."""
        if (metered := self.readings.metered(amplifier, node.name)) is not None:
            node.measured -= metered

    @cached_property
    def _terms(self) -> Array:
        """The force of the behavioural sources on each neuron."""
        units = self.circuit.scales.signal_volts
        signals = [self.volts(name) / volts for name, volts in zip(self.wiring.signals, units, strict=True)]
        forces = [[force * self.ones for force in term.formula(signals)] for term in self.model.force.terms]
        return np.sum(forces, axis=0)

    def _noise(self, noise: Noise, i: int) -> dict[str, dict[str, Array]]:
        circuit, neuron = self.circuit, self.model.neuron
        peak = self.model.temperature.peak(self.model.duration)
        share, root_share = [self.volts(pin) for pin in self.wiring.temperature_pins] or (1.0, 1.0)
        v = seen(circuit, i, self.volts(self.wiring.inputs[i])) / neuron.width
        root = math.sqrt(peak / noise.interval) * root_share
        amplitude = noise_amplitude(v, root, neuron.width, neuron.half_range)
        kick = noise.gain_amps[i] * amplitude * self._sources[i]
        if noise.diode_amps is None:
            pull = noise.drift_amps[i] * extra_drift(v, peak * share, neuron.half_range)
            return {f"Xnoise{i}": {f"Xnoise{i}:gain": kick, f"Xnoise{i}:drift": -pull}}
        currents, volts = {f"Xnoise{i}": {f"Xnoise{i}:gain": kick}}, self.across(i)
        for way, sign, amps in zip("ab", (1, -1), noise.diode_amps[:, i], strict=True):
            forward = np.expm1(sign * volts / (THERMAL_VOLTS * circuit.hardware.warmth))
            diode = sign * amps * diode_warming(circuit.hardware.warmth) * forward + _GMIN * volts
            currents[f"Ddrift{i}{way}"] = {f"Ddrift{i}{way}": -diode}
        return currents

    @cached_property
    def _sources(self) -> Array:
        """Each noise source's voltage, behind its filter if it has one."""
        volts = np.array([self.volts(node) for node in self.wiring.sources])
        if corner := self.circuit.hardware.noise_bandwidth:
            for k, lags in enumerate(2 * math.pi * corner * np.diff(self.readings.seconds, prepend=0)):
                volts[:, k] = ((volts[:, k - 1] if k else 0.0) + lags * volts[:, k]) / (1 + lags)
        return volts

    def _balance(self, node: _Node) -> Balance:
        expected, opposite = (
            np.reshape(list(parts.values()), (-1, len(self.ones))).T[LATER]
            for parts in (node.parts, node.parts | node.reversed)
        )
        return Balance(
            name=node.name,
            neuron=node.neuron,
            measured=node.measured[LATER],
            parts=list(node.parts),
            expected=expected,
            reversed=opposite,
            blur=_floored(node.blur[LATER] + ROUNDING * np.abs(expected).sum(axis=1)),
            strays=partial(self._strays, node),
        )

    def _strays(self, node: _Node) -> Iterator[Guess]:
        """What the design leaves out at a node: a bias or a leak, more capacitance, or a coupling from any signal."""
        yield from node.absent
        for signal in self.wiring.signals:
            for source in (signal, f"{signal}_n"):
                if source in self.readings.columns:
                    drop = self.volts(source) - self.volts(node.name)
                    yield Guess(f"R{node.label}_{signal}", drop[LATER])


def _metered_balance(
    name: str, neuron: int | None, measured: Array, parts: dict[str, Array], blur: Array
) -> Balance:
    expected = np.column_stack(list(parts.values()))[LATER]
    return Balance(
        name=name,
        neuron=neuron,
        measured=measured[LATER],
        parts=list(parts),
        expected=expected,
        reversed=expected,
        blur=_floored(blur[LATER]),
    )


def _floored(blur: Array) -> Array:
    """Raise the blur to its median, since a current that happens to be small at one state is no better known."""
    return np.maximum(blur, max(np.median(blur), 1e-100))


def _rms(amps: Array) -> float:
    return float(np.sqrt(np.mean(amps[LATER] ** 2)))
