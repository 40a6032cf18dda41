"""A circuit's parts as named SPICE elements between named nodes. Every export starts from these."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from hoptank.circuit.amplifiers import pair
from hoptank.circuit.model.force import Control, Multipliers, Pins
from hoptank.circuit.netlist.subcircuits import ideal_inverter, plain, subcircuits
from hoptank.circuit.network import parasitics
from hoptank.circuit.network.parts import Circuit, Crossbar, Errors, Noise, Summers
from hoptank.circuit.spice.elements import Element, Subcircuit, assignments, behavioural
from hoptank.circuit.spice.text import Formula, formula_text, literal, voltage

__all__ = ["Element", "Wiring"]

# How much faster than the network's first step a reset pulls the capacitors home.
_RESET_SPEED = 1e3


class Wiring:
    """Names the nodes of a circuit, and lists its subcircuits and elements."""

    def __init__(self, circuit: Circuit) -> None:
        self.circuit = circuit
        self.scales = circuit.scales
        self.active = circuit.topology == "active"
        self.resettable = any(isinstance(stage, Pins) for stage in circuit.stages)
        self.outputs = [f"x{i}" for i in range(circuit.size)]
        self.inputs = [f"u{i}" for i in range(circuit.size)]
        self.sources = [f"n{i}" for i in range(circuit.size)] if circuit.noise else []
        self.sums = [f"sum{i}" for i in range(circuit.size)] if self.active else self.inputs
        self.signals = list(self.outputs)
        counts = dict.fromkeys(("bus", "mul", "in"), 0)
        for stage in circuit.stages:
            if isinstance(stage, Control):
                self.signals.append(stage.name)
            else:
                stem = "bus" if isinstance(stage, Summers) else "in" if isinstance(stage, Pins) else "mul"
                self.signals += [f"{stem}{counts[stem] + k}" for k in range(len(stage))]
                counts[stem] += len(stage)

    def subcircuits(self) -> Iterator[Subcircuit]:
        return subcircuits(self.circuit, self.temperature_pins)

    def elements(self) -> Iterator[Element | str]:
        """Every top-level element, with a heading (a plain string) before each group."""
        circuit = self.circuit
        if self.resettable:
            yield from self._clock()
        if circuit.noise and self.temperature_pins:
            yield from self._temperature(circuit.noise)
        if circuit.noise and circuit.noise.diode_amps is not None:
            yield "The diodes of the extra drift: each one's area is its saturation current in microamperes."
            yield pair.diode_model()
        forces = self._behavioural_forces()
        for i in range(circuit.size):
            yield f"Neuron {i}"
            yield from self._neuron(i, forces[i])
        yield "Couplings: R<i>_<signal> carries that signal to neuron i. A node that ends in _n is an inverse."
        yield from self._crossbar(circuit.crossbar, [str(i) for i in range(circuit.size)], self.sums)
        for place, stage in circuit.placed():
            yield from self._stage(stage, range(place.start, place.stop))

    def crossbars(self) -> Iterator[tuple[Crossbar, list[str], list[str], Summers | None]]:
        """Each crossbar, what its rows are called, their summing nodes, and the buses that it feeds, if any."""
        yield self.circuit.crossbar, [str(i) for i in range(self.circuit.size)], self.sums, None
        for place, stage in self.circuit.placed():
            if isinstance(stage, Summers):
                names = self.signals[place]
                yield stage.crossbar, names, [f"{name}_sum" for name in names], stage

    def _neuron(self, i: int, force: Any) -> Iterator[Element]:
        circuit, u, x = self.circuit, self.inputs[i], self.outputs[i]
        # A current raises u by flowing into a passive node, or out of an integrator's virtual ground.
        foot, raising = (self.sums[i], (self.sums[i], "0")) if self.active else ("0", ("0", u))
        farads, start = circuit.capacitance[i], circuit.initial_volts[i]
        yield Element(f"C{i}", (u, foot), farads, f"ic={literal(start)}")
        if math.isfinite(circuit.leak_ohms[i]):
            yield Element(f"Rleak{i}", (u, foot), circuit.leak_ohms[i])
        yield Element(f"Ibias{i}", ("0", self.sums[i]), circuit.crossbar.bias_amps[i])
        if self.active:
            yield self._opamp(f"Xint{i}", foot, u, i)
        own = _errors(circuit.spread.amplifiers, i) if circuit.spread else {}
        inverse = _errors(circuit.spread.inverters, i, "inverse_") if circuit.spread else {}
        yield Element(f"Xamp{i}", (u, x, f"{x}_n"), "amplifier", assignments(**own, **inverse))
        if circuit.terms:
            yield Element(f"Bforce{i}", raising, f"I={formula_text(self.scales.amps[i] * force)}")
        if noise := circuit.noise:
            seconds = literal(noise.interval * self.scales.time_unit)
            yield Element(f"Vnoise{i}", (self.sources[i], "0"), f"trrandom(2 {seconds} 0 1 0)")
            drift = {"drift": noise.drift_amps[i]} if noise.diode_amps is None else {}
            gains = assignments(gain=noise.gain_amps[i], **drift, **own)
            yield Element(
                f"Xnoise{i}", (u, self.sources[i], *raising, *self.temperature_pins), "noise", gains
            )
            if noise.diode_amps is not None:
                for way, nodes, amps in zip(
                    "ab", ((u, foot), (foot, u)), noise.diode_amps[:, i], strict=True
                ):
                    size = assignments(area=amps * 1e6, temp=circuit.hardware.ambient)
                    yield Element(f"Ddrift{i}{way}", nodes, pair.SCHOTTKY, size)
        if self.resettable and circuit.hardware.opamp_file:
            # Across the capacitor, as on a board: no real op-amp could pass this current.
            across = Formula(f"v({u},{foot})")
            yield Element(f"Breset{i}", (foot, u), f"I={self._reset_current(farads, start - across)}")
        elif self.resettable:
            yield Element(f"Breset{i}", raising, f"I={self._reset_current(farads, start - voltage(u))}")

    def _opamp(self, name: str, minus: str, out: str, signal: int) -> Element:
        spread = self.circuit.spread
        return Element(
            name, (minus, out), "opamp", assignments(offset=spread.opamp_volts[signal]) if spread else ""
        )

    def _crossbar(self, crossbar: Crossbar, labels: list[str], sums: list[str]) -> Iterator[Element]:
        resistors = self.resistors(crossbar, labels, sums)
        return _on_wires(crossbar, list(resistors)) if crossbar.wire_ohms else resistors

    def resistors(self, crossbar: Crossbar, labels: list[str], sums: list[str]) -> Iterator[Element]:
        """Each resistor of a crossbar, from its signal to its summing node."""
        names = self.signals
        polarities = (names, [f"{name}_n" for name in names])
        columns = (crossbar.rows, crossbar.signals, crossbar.inverted, crossbar.ohms)
        for row, signal, inverted, ohms in zip(*(column.tolist() for column in columns), strict=True):
            yield Element(f"R{labels[row]}_{names[signal]}", (polarities[inverted][signal], sums[row]), ohms)

    def _stage(
        self, stage: Summers | Multipliers | Control | Pins, signals: range
    ) -> Iterator[Element | str]:
        names, spread = [self.signals[k] for k in signals], self.circuit.spread
        if isinstance(stage, Summers):
            yield from self._summers(stage, signals)
        elif isinstance(stage, Multipliers):
            gain = self.signals[stage.gain]
            yield f"Multipliers: each scales a signal by {gain}."
            for k, name, source in zip(signals, names, stage.inputs, strict=True):
                product = voltage(self.signals[source]) * voltage(gain) / self.scales.output_volts
                if spread:
                    product = product * (1 + spread.multipliers.slope[k]) + spread.multipliers.offset_volts[k]
                yield behavioural(f"B{name}", name, product)
        elif isinstance(stage, Control):
            volts = self.scales.signal_volts[signals[0]]
            yield f"Control voltage: {stage.name}, at {literal(volts)} V a unit."
            yield behavioural(f"B{stage.name}", stage.name, volts * stage.schedule(self._time))
        else:
            yield "Input pins."
        for signal, name in zip(signals, names, strict=True):
            if self.inverted[signal] and plain(self.circuit):
                yield ideal_inverter(self.inverter_name(name), name, f"{name}_n")
            elif self.inverted[signal]:
                errors = assignments(**_errors(spread.inverters, signal)) if spread else ""
                yield Element(self.inverter_name(name), (name, f"{name}_n"), "inverter", errors)

    def inverter_name(self, signal: str) -> str:
        """The part that inverts a stage's signal."""
        return f"E{signal}" if plain(self.circuit) else f"X{signal}_n"

    def _summers(self, summers: Summers, signals: range) -> Iterator[Element | str]:
        yield "Rectifying buses: each puts out min(sum, 0)." if summers.rectifying else "Summing buses."
        names = [self.signals[k] for k in signals]
        sums = [f"{name}_sum" for name in names]
        for row, (name, node, amps) in enumerate(zip(names, sums, summers.crossbar.bias_amps, strict=True)):
            out = f"{name}_raw" if summers.rectifying else name
            yield self._opamp(f"X{name}", node, out, signals[row])
            yield Element(f"R{name}", (node, out), summers.feedback_ohms[row])
            if amps:
                yield Element(f"I{name}", ("0", node), amps)
            if summers.rectifying:
                yield behavioural(f"B{name}", name, np.minimum(voltage(out), 0))
        yield from self._crossbar(summers.crossbar, names, sums)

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
        yield behavioural("Bheat", "heat", share)
        # Not sqrt(v(heat)): its slope is infinite at ngspice's first guess of 0 V.
        yield behavioural("Broot_heat", "root_heat", np.sqrt(np.maximum(share, 1e-30)))

    @property
    def _time(self) -> Any:
        """Model time: since the last reset where there is a reset pin, otherwise since the start."""
        if self.resettable:
            return np.maximum(voltage("clock"), 0) * self.circuit.duration
        return Formula("time") / self.scales.time_unit

    def _clock(self) -> Iterator[Element | str]:
        yield "Clock: a ramp of 1 V a run, which the schedules follow. Reset holds it at 0 V."
        farads = self.scales.capacitance[0]
        yield Element("Cclock", ("clock", "0"), farads, "ic=0")
        yield Element("Iclock", ("0", "clock"), farads / (self.circuit.duration * self.scales.time_unit))
        yield Element("Bclock", ("clock", "0"), f"I={self._reset_current(farads, voltage('clock'))}")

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
