"""A circuit's parts as named SPICE elements between named nodes. Every export starts from these."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from hoptank.circuit.amplifiers import pair
from hoptank.circuit.netlist.subcircuits import ideal_inverter, plain, subcircuits
from hoptank.circuit.network import parasitics
from hoptank.circuit.network.circuit import Circuit
from hoptank.circuit.network.parts import Crossbar, Errors, Noise
from hoptank.circuit.network.stages import BuiltStage, Wires
from hoptank.circuit.spice.elements import Element, Subcircuit, current_source, voltage_source
from hoptank.circuit.spice.text import Formula, literal, voltage

# How much faster than the network's first step a reset pulls the capacitors home.
_RESET_SPEED = 1e3


class Wiring:
    """Names the nodes of a circuit, and lists its subcircuits and elements."""

    def __init__(self, circuit: Circuit) -> None:
        self.circuit = circuit
        self.scales = circuit.scales
        self.active = circuit.topology == "active"
        self.outputs = [f"x{i}" for i in range(circuit.size)]
        self.inputs = [f"u{i}" for i in range(circuit.size)]
        self.sources = [f"n{i}" for i in range(circuit.size)] if circuit.noise else []
        self.sums = [f"sum{i}" for i in range(circuit.size)] if self.active else self.inputs
        self.signals = list(self.outputs)
        numbers: defaultdict[str, Iterator[int]] = defaultdict(count)
        for stage in circuit.stages:
            self.signals += stage.nodes(numbers[stage.stem])

    def subcircuits(self) -> Iterator[Subcircuit]:
        return subcircuits(self.circuit, self.temperature_pins)

    def elements(self) -> Iterator[Element | str]:
        """Every top-level element, with a heading (a plain string) before each group."""
        circuit = self.circuit
        if circuit.pins:
            yield from self._clock()
        if circuit.noise and self.temperature_pins:
            yield from self._temperature(circuit.noise)
        if circuit.noise and circuit.noise.diode_amps is not None:
            yield "The diodes of the extra drift: each one's area is its saturation current in microamperes."
            yield pair.diode_model()
        forces = self._behavioural_forces()
        for i in range(circuit.size):
            yield f"Neuron {i}"
            yield from (element._replace(neuron=i) for element in self._neuron(i, forces[i]))
        yield "Couplings: R<i>_<signal> carries that signal to neuron i. A node that ends in _n is an inverse."
        yield from self._crossbar(circuit.crossbar, [str(i) for i in range(circuit.size)], self.sums)
        for stage in circuit.stages:
            yield from self._stage(stage)

    def crossbars(self) -> Iterator[tuple[Crossbar, list[str], list[str], BuiltStage | None]]:
        """Each crossbar, what its rows are called, their summing nodes, and the stage that it feeds, if any."""
        yield self.circuit.crossbar, [str(i) for i in range(self.circuit.size)], self.sums, None
        for stage in self.circuit.stages:
            if stage.summers:
                names = self.signals[stage.place]
                yield stage.summers.crossbar, names, [f"{name}_sum" for name in names], stage

    def _neuron(self, i: int, force: Any) -> Iterator[Element]:
        circuit, u, x = self.circuit, self.inputs[i], self.outputs[i]
        # A current raises u by flowing into a passive node, or out of an integrator's virtual ground.
        foot, raising = (self.sums[i], (self.sums[i], "0")) if self.active else ("0", ("0", u))
        farads, start = circuit.capacitance[i], circuit.initial_volts[i]
        yield Element(f"C{i}", (u, foot), farads, {"ic": start}, "capacitor")
        if math.isfinite(circuit.leak_ohms[i]):
            yield Element(f"Rleak{i}", (u, foot), circuit.leak_ohms[i], role="leak")
        yield Element(f"Ibias{i}", ("0", self.sums[i]), circuit.crossbar.bias_amps[i], role="bias")
        if self.active:
            yield self._opamp(f"Xint{i}", foot, u, i)._replace(role="integrator")
        own = _errors(circuit.mismatch.amplifiers, i) if circuit.mismatch else {}
        inverse = _errors(circuit.mismatch.inverters, i, "inverse_") if circuit.mismatch else {}
        yield Element(f"Xamp{i}", (u, x, f"{x}_n"), "amplifier", own | inverse, "amplifier")
        if circuit.terms:
            yield current_source(f"Bforce{i}", raising, self.scales.amps[i] * force, "force")
        if noise := circuit.noise:
            held = f"trrandom(2 {literal(noise.interval * self.scales.time_unit)} 0 1 0)"
            yield Element(f"Vnoise{i}", (self.sources[i], "0"), held, role="noise source")
            drift = {"drift": noise.drift_amps[i]} if noise.diode_amps is None else {}
            pins = (u, self.sources[i], *raising, *self.temperature_pins)
            yield Element(
                f"Xnoise{i}", pins, "noise", {"gain": noise.gain_amps[i]} | drift | own, "noise gain"
            )
            if noise.diode_amps is not None:
                for way, nodes, amps in zip("ab", ((u, foot), (foot, u)), noise.diode_amps, strict=True):
                    size = {"area": amps[i] * 1e6, "temp": circuit.hardware.ambient}
                    yield Element(f"Ddrift{i}{way}", nodes, pair.SCHOTTKY, size, "drift diode")
        if circuit.pins:
            # With a vendor's op-amp it is across the capacitor, as on a board: no real one could pass this current.
            across = (foot, u), Formula(f"v({u},{foot})")
            ends, volts = across if circuit.hardware.opamp_file else (raising, voltage(u))
            yield current_source(f"Breset{i}", ends, self._reset_current(farads, start - volts), "reset")

    def _opamp(self, name: str, minus: str, out: str, signal: int) -> Element:
        mismatch = self.circuit.mismatch
        return Element(
            name, (minus, out), "opamp", {"offset": mismatch.opamp_volts[signal]} if mismatch else {}
        )

    def _crossbar(self, crossbar: Crossbar, labels: list[str], sums: list[str]) -> Iterator[Element]:
        resistors = self._resistors(crossbar, labels, sums)
        return _on_wires(crossbar, list(resistors)) if crossbar.wire_ohms else resistors

    def _resistors(self, crossbar: Crossbar, labels: list[str], sums: list[str]) -> Iterator[Element]:
        """Each resistor of a crossbar, from its signal to its summing node."""
        names, neurons = self.signals, crossbar is self.circuit.crossbar
        polarities = (names, [f"{name}_n" for name in names])
        columns = (crossbar.rows, crossbar.signals, crossbar.inverted, crossbar.ohms)
        for row, signal, inverted, ohms in zip(*(column.tolist() for column in columns), strict=True):
            name, ends = f"R{labels[row]}_{names[signal]}", (polarities[inverted][signal], sums[row])
            yield Element(name, ends, ohms, {}, "coupling", row if neurons else None)

    def _stage(self, stage: BuiltStage) -> Iterator[Element | str]:
        mismatch, summers = self.circuit.mismatch, stage.summers
        names, wires = self.signals[stage.place], Wires(self.signals, self.scales.signal_volts, self._time)
        sums = [f"{name}_sum" for name in names]
        yield stage.heading(wires)
        for row, name in enumerate(names):
            signal = stage.place.start + row
            if summers:
                ends = sums[row], stage.summed(name)
                yield self._opamp(f"X{name}", *ends, signal)
                yield Element(f"R{name}", ends, summers.feedback_ohms[row], role="feedback")
                if amps := summers.crossbar.bias_amps[row]:
                    yield Element(f"I{name}", ("0", sums[row]), amps, role="bias")
            if stage.has_sources:
                volts = stage.source(row, wires)
                if mismatch and (errors := stage.errors(mismatch)):
                    volts = volts * (1 + errors.slope[signal]) + errors.offset_volts[signal]
                yield voltage_source(f"B{name}", name, volts, "stage source")
        if summers:
            yield from self._crossbar(summers.crossbar, names, sums)
        for signal, name in enumerate(names, start=stage.place.start):
            if self.inverted[signal] and plain(self.circuit):
                yield ideal_inverter(self.inverter_name(name), name, f"{name}_n")
            elif self.inverted[signal]:
                own = _errors(mismatch.inverters, signal) if mismatch else {}
                yield Element(self.inverter_name(name), (name, f"{name}_n"), "inverter", own, "inverter")

    def inverter_name(self, signal: str) -> str:
        """The part that inverts a stage's signal."""
        return f"E{signal}" if plain(self.circuit) else f"X{signal}_n"

    @cached_property
    def inverted(self) -> Any:
        """Which signals some resistor takes in the inverse polarity."""
        wanted = np.zeros(len(self.signals), dtype=bool)
        for crossbar in self.circuit.crossbars:
            wanted[crossbar.signals[crossbar.inverted]] = True
        return wanted

    def _behavioural_forces(self) -> list[Any]:
        volts = self.scales.signal_volts
        forces = [0.0] * self.circuit.size
        for term in self.circuit.terms:
            signals = [voltage(name) / volts[k] for k, name in enumerate(self.signals)]
            forces = [total + part for total, part in zip(forces, term.formula(signals), strict=True)]
        return forces

    @cached_property
    def temperature_pins(self) -> tuple[str, ...]:
        """The control voltages of a temperature that changes."""
        if not self.circuit.noise:
            return ()
        low, high = self.circuit.noise.temperature.extremes(self.circuit.duration)
        return ("heat", "root_heat") if low < high else ()

    def _temperature(self, noise: Noise) -> Iterator[Element | str]:
        peak = noise.temperature.peak(self.circuit.duration)
        yield f"Control voltages: the temperature and its square root, each 1 V at the peak of {literal(peak)}."
        share = noise.temperature(self._time) / peak
        yield voltage_source("Bheat", "heat", share, "temperature")
        # Not sqrt(v(heat)): its slope is infinite at ngspice's first guess of 0 V.
        yield voltage_source("Broot_heat", "root_heat", np.sqrt(np.maximum(share, 1e-30)), "temperature")

    @property
    def _time(self) -> Any:
        """Model time: since the last reset where there is a reset pin, otherwise since the start."""
        if self.circuit.pins:
            return np.maximum(voltage("clock"), 0) * self.circuit.duration
        return Formula("time") / self.scales.time_unit

    def _clock(self) -> Iterator[Element | str]:
        yield "Clock: a ramp of 1 V a run, which the schedules follow. Reset holds it at 0 V."
        farads = self.scales.capacitance[0]
        yield Element("Cclock", ("clock", "0"), farads, {"ic": 0})
        yield Element("Iclock", ("0", "clock"), farads / (self.circuit.duration * self.scales.time_unit))
        yield current_source("Bclock", ("clock", "0"), self._reset_current(farads, voltage("clock")))

    def _reset_current(self, farads: float, volts: Any) -> Any:
        """The current of a switch that is open below a quarter of Vo on the reset pin, and closed above half."""
        closed = np.minimum(np.maximum(4 / self.scales.output_volts * voltage("reset") - 1, 0), 1)
        seconds = self.circuit.transient.first_step * self.scales.time_unit / _RESET_SPEED
        return farads / seconds * closed * volts


def _on_wires(crossbar: Crossbar, resistors: list[Element]) -> Iterator[Element]:
    """Each resistor between taps of its own, and the two lengths of wire that lead to them."""
    along = parasitics.segments(crossbar)
    taps = [[f"{wire}{resistor.name[1:]}" for resistor in resistors] for wire in ("col", "row")]
    for k, resistor in enumerate(resistors):
        yield resistor._replace(nodes=(taps[0][k], taps[1][k]))
        for end, tap, (before, ohms) in zip(resistor.nodes, taps, along, strict=True):
            yield Element(f"R{tap[k]}", (end if before[k] < 0 else tap[before[k]], tap[k]), ohms[k])


def _errors(errors: Errors, k: int, prefix: str = "") -> dict[str, float]:
    return {f"{prefix}offset": errors.offset_volts[k], f"{prefix}slope": errors.slope[k]}
