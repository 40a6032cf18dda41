"""The test fixture: a copy of the deck, held at a new random state on each time point.

A source across each capacitor holds the neuron's input, and its current is the sum of all that the parts
send to that neuron. Signals that follow from others, such as a multiplier's, are forced to random levels of
their own, so that no two resistors carry the same waveform. Each part that is not linear gets an ammeter,
and then what is left is linear to the last digit.
"""

import math
import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hoptank.circuit.amplifiers.amplifier import OFFSET_OPAMP
from hoptank.circuit.model.neuron import extra_drift, noise_amplitude
from hoptank.circuit.netlist.wiring import Wiring
from hoptank.circuit.network.circuit import Circuit
from hoptank.circuit.spice.cards import Card, Cards
from hoptank.circuit.spice.deck import Deck
from hoptank.circuit.spice.text import literal
from hoptank.circuit.values import Array
from hoptank.sim.errors import SimulatorError
from hoptank.sim.ngspice.process import run_deck
from hoptank.sim.progress import Progress

#: How many widths each input swings to either side.
SWING = 2.5
# Each corner gets a few states of its own, for a fault that sets in just before the end.
_LATE_SHARES = (0.97, 0.997, 0.9998)
_MOST_CORNERS = 32
# The radians that a forced signal turns through from one state to the next. More would be no more random, and
# where Newton's iteration fails, a shorter step has to bring a smaller jump.
_RADIANS = (1, 12)
# How many time points ngspice may take for each that it was asked for.
_PATIENCE = 30
# An input sweeps smoothly, since ngspice can't follow a transistor pair through a jump.
_CYCLES = (7, 10)
# Where in a quadrant the sweep ends. Near a zero of the input or of its slope, a late fault would pass no current.
_LAST_DEGREES = (40, 55)
# A part that passes less than this share of its node's currents gets an ammeter.
_FAINT = 1e-7
# The temperature's pins are forced to this voltage, plus or minus this one.
_TEMPERATURE_VOLTS, _TEMPERATURE_SWING = 0.75, 0.25
# An injected current takes a bus's output as far as this many times Vo.
_BUS_SWING = 2.5
# An ideal op-amp with an offset, as two sources that say only that plus = minus. They add no rounding to its currents.
_EXACT_OPAMP = "\nGprobe_sense probe_error 0 plus minus 1\nEprobe_drive out 0 probe_error 0 1\n"
_NOISE_SOURCE = re.compile(r"\b(trrandom|trnoise)\b")


class MissingNodeError(Exception):
    """The deck lacks a node that its design has. The argument is the node's name."""


@dataclass(frozen=True, eq=False)
class Readings:
    """Every voltage and current of the fixture, with a row for each state. `time` is in model units."""

    table: Array
    columns: dict[str, int]
    time_unit: float

    @cached_property
    def seconds(self) -> Array:
        return self.table[:, 0]

    @cached_property
    def time(self) -> Array:
        return self.seconds / self.time_unit

    def settled(self) -> Readings:
        """Only the states that ngspice reached by one of its longest steps."""
        steps = np.diff(self.seconds, prepend=0)
        return replace(self, table=self.table[steps > steps.max() / 10])

    def volts(self, node: str) -> Array:
        if node not in self.columns:
            raise MissingNodeError(node)
        return self.table[:, self.columns[node]]

    def driven(self, node: str) -> Array:
        """What a node's own driver puts out, where the fixture has forced the node to something else."""
        return self.volts(_own(node) if _own(node) in self.columns else node)

    def injected(self, node: str) -> Array:
        """The current that the fixture puts into a neuron's input, or into a bus's summing node."""
        return self.volts(f"i({_ammeter(node)})")

    def metered(self, part: str, node: str) -> Array | None:
        """The current from a part into a summing node, or None where the deck has no such part to meter."""
        name = f"i({_ammeter(f'{part}_{node}')})"
        return self.volts(name) if name in self.columns else None


def probe(
    deck: Deck,
    circuit: Circuit,
    stop: float,
    states: int,
    corners: Array,
    progress: Progress,
    substeps: int = 1,
) -> Readings:
    """Read `states` or a few more, evenly spread up to the model time `stop`, and one at each of `corners`.

    ngspice goes from one state to the next in `substeps` steps, and each of those is read too.
    """
    seconds = stop * deck.header.time_unit
    fixture = _Fixture(deck, circuit, seconds, states)
    shares = np.union1d(corners[:: math.ceil(len(corners) / _MOST_CORNERS)] / stop, _LATE_SHARES)
    points = " ".join(f"{literal(t)} 0" for t in np.unique(shares.round(6)) * seconds if t < seconds)
    lines = [*fixture.lines, f"Vprobe_corners probe_corners 0 pwl({points})", _options(circuit)]
    step = seconds / states / substeps
    wired = fixture.cards.deck(lines, first_step=step, max_step=step, stop=seconds)
    wired = replace(wired, header=replace(deck.header, noise_interval=0))
    most = _PATIENCE * (states * substeps + len(shares))
    with run_deck(wired, stop, points=most, progress=progress) as run:
        run.verify_end()
        if run.raw.points >= most:
            raise SimulatorError(f"ngspice could not follow the probe of the parts past t = {run.end:g}")
        return Readings(np.array(run.raw.table, order="F"), run.raw.columns, deck.header.time_unit)


def _options(circuit: Circuit) -> str:
    """Backward Euler, whose capacitor current is known exactly, with no control of its error.

    The solver is never KLU, which loses most of its digits behind resistive wires.
    """
    scales, neuron, wire_ohms = circuit.scales, circuit.neuron, circuit.hardware.wire_ohms
    volts = min(scales.input_volts * neuron.width, scales.output_volts)
    # Newton's iteration must resolve a cold run's noise, and yet not wait for rounding errors to settle.
    temperature = circuit.noise.temperature.peak(circuit.duration) if circuit.noise else 1.0
    rounding = 1e-14 * scales.output_volts / wire_ohms if wire_ohms else 1e-18
    amps = max(min(1e-7 * temperature * scales.amps.min(), 1e-14), rounding)
    least_volts, share = 1e-8 * volts, 1e-6
    if circuit.hardware.opamp_file:
        # A transistor-level model amplifies those errors, and takes more iterations of its own accord.
        amps, least_volts, share = max(amps, 1e-9), 1e-6, 1e-5
    return (
        ".options sparse method=gear maxord=1 trtol=1e30 chgtol=1 itl4=100 pivrel=1e-9"
        f" reltol={share:g} vntol={least_volts:.2g} abstol={amps:.2g}"
    )


def _own(node: str) -> str:
    return f"probe_own_{node}"


def _ammeter(name: str) -> str:
    return f"vprobe_{name.lower()}"


class _Fixture:
    """Rewires a copy of the deck, and collects the lines to add to it."""

    def __init__(self, deck: Deck, circuit: Circuit, seconds: float, states: int) -> None:
        self.circuit, self.wiring, self.seconds, self.states = circuit, Wiring(circuit), seconds, states
        deck = replace(deck, text=deck.text.replace(f"\n{OFFSET_OPAMP.line()}\n", _EXACT_OPAMP))
        self.cards, self.generator = Cards(deck, klu=False), np.random.default_rng(0)
        self.lines: list[str] = []
        devices = [card for card in self.cards.elements if card.kind != "r"]
        self.named = {card[0]: card for card in self.cards.elements}
        self.drivers = {card[1]: card for card in devices if card.drives}
        self.capacitors: dict[frozenset[str], list[Card]] = {}
        for card in devices:
            if card.kind == "c":
                self.capacitors.setdefault(frozenset(card.pins), []).append(card)
            elif card.kind == "v" and _NOISE_SOURCE.search(" ".join(card)):
                # Their breakpoints would make the cost grow with the run. The noise leg tests them.
                card[:] = f"b{card[0]}", *card.pins, f"v={self._waveform(self._noise_volts)}"
        for i in range(circuit.size):
            self._neuron(i)
        self._meter_faint_parts()
        for node in self.wiring.temperature_pins:
            volts = f"{_TEMPERATURE_VOLTS} + {self._waveform(_TEMPERATURE_SWING)}"
            self._force(self.drivers.get(node), node, volts)
        for stage in circuit.stages:
            for name in self.wiring.signals[stage.place]:
                if stage.summers:
                    self._inject(name, float(stage.summers.feedback_ohms.mean()))
                if stage.has_sources:
                    self._force(self.drivers.get(name), name, self._waveform(circuit.scales.output_volts))

    def _neuron(self, i: int) -> None:
        circuit, wiring, neuron = self.circuit, self.wiring, self.circuit.neuron
        u, x, node = wiring.inputs[i], wiring.outputs[i], wiring.sums[i]
        foot = node if wiring.active else "0"
        swing = (1.0 if neuron.linear else SWING) * neuron.width * circuit.scales.input_volts
        cycles, (quadrant, share) = self.generator.uniform(*_CYCLES), divmod(self.generator.uniform(0, 4), 1)
        last_degrees = 90 * quadrant + np.interp(share, (0, 1), _LAST_DEGREES)
        hertz, degrees = cycles / self.seconds, (last_degrees - 360 * cycles) % 360
        sine = " ".join(map(literal, (0, self._within_rails(swing), hertz, 0, 0, degrees)))
        self.lines.append(f"{_ammeter(u)} {foot} {u} sin({sine})")
        # At its foot, so that a capacitor that is started by an `.ic` card keeps its node.
        self._meter(f"C{i}", self.capacitors.get(frozenset((u, foot)), []), node, foot)
        for part in (f"Xnoise{i}", f"Bforce{i}", f"Ddrift{i}a", f"Ddrift{i}b"):
            self._meter_named(part, node)
        if circuit.hardware.opamp_file:
            self._meter_named(f"Xint{i}" if wiring.active else f"Xamp{i}", node)
        amplifier, volts = self.named.get(f"xamp{i}"), circuit.scales.output_volts
        level = f"{literal(neuron.centre * volts)} + {self._waveform(neuron.half_range * volts)}"
        self._force(self.drivers.get(x, amplifier), x, level)
        self._force(self.drivers.get(f"{x}_n", amplifier), f"{x}_n", f"-v({x})")

    def _meter_faint_parts(self) -> None:
        """Rounding errors in a node's strong currents would hide an error in a far weaker one."""
        circuit, scales = self.circuit, self.circuit.scales
        sweep = SWING * circuit.neuron.width * scales.input_volts
        for crossbar, labels, sums, stage in self.wiring.crossbars():
            amps, bias = scales.output_volts / crossbar.ohms, np.abs(crossbar.bias_amps)
            if summers := stage and stage.summers:
                own = scales.output_volts / summers.feedback_ohms
            else:
                leaks, charging = sweep / np.abs(circuit.leak_ohms), 2 * math.pi * _CYCLES[1] / self.seconds
                own = leaks + sweep * charging * circuit.capacitance
            faint = _FAINT * (np.bincount(crossbar.rows, amps, len(sums)) + bias + own)
            for k in np.flatnonzero(amps < faint[crossbar.rows]):
                row = crossbar.rows[k]
                self._meter_named(f"R{labels[row]}_{self.wiring.signals[crossbar.signals[k]]}", sums[row])
            for row in np.flatnonzero((bias > 0) & (bias < faint)):
                self._meter_named(f"I{labels[row]}" if summers else f"Ibias{row}", sums[row])
            for row in () if summers else np.flatnonzero((leaks > 0) & (leaks < faint)):
                self._meter_named(f"Rleak{row}", sums[row])

    def _inject(self, bus: str, feedback_ohms: float) -> None:
        """A bus's output is inside its own feedback, so a current into its summing node moves it instead."""
        full = self.circuit.scales.output_volts
        amps = (self._within_rails(_BUS_SWING * full) - full) / feedback_ohms
        self.lines.append(f"Bprobe_{bus} 0 probe_{bus} I={self._waveform(amps)}")
        self.lines.append(f"{_ammeter(f'{bus}_sum')} probe_{bus} {bus}_sum 0")
        if self.circuit.hardware.opamp_file:
            self._meter_named(f"X{bus}", f"{bus}_sum")

    def _force(self, driver: Card | None, node: str, volts: str) -> None:
        """A source in series with the driver sets the node, so that the driver still carries the load."""
        if driver and node in driver.pins:
            driver.move(node, _own(node))
            self.lines.append(f"Bprobe_force_{node} {node} {_own(node)} V={volts} - v({_own(node)})")

    def _meter_named(self, part: str, node: str) -> None:
        card = self.named.get(part.lower())
        self._meter(part, [card] if card and node in card.pins else [], node, node)

    def _meter(self, part: str, cards: list[Card], node: str, pin: str) -> None:
        """An ammeter for the current from `cards` into `node`. It goes in at `pin`: that node, or their other end."""
        tap = f"probe_{part.lower()}_{node}"
        for card in cards:
            card.move(pin, tap)
        if cards:
            ends = f"{tap} {pin}" if pin == node else f"{pin} {tap}"
            self.lines.append(f"{_ammeter(f'{part}_{node}')} {ends} 0")

    @cached_property
    def _noise_volts(self) -> float:
        """What makes the noise's current about as large as the extra drift's, so that neither hides the other."""
        if not (noise := self.circuit.noise):
            return 1.0
        neuron, peak = self.circuit.neuron, noise.temperature.peak(self.circuit.duration)
        kick = noise_amplitude(SWING, math.sqrt(peak / noise.interval), neuron.width, neuron.half_range)
        return float(extra_drift(SWING, peak, neuron.half_range) / kick)

    def _within_rails(self, volts: float) -> float:
        hardware = self.circuit.hardware
        if not self.circuit.amplifier.real:
            return volts
        return min(volts, (hardware.supply_volts + hardware.output_volts) / 2)

    def _waveform(self, amplitude: float) -> str:
        """A chirp that is faster than the steps, so that it is as good as random and needs no breakpoints."""
        first, last = self.generator.uniform(*_RADIANS, 2) * self.states / self.seconds
        bend, phase = (last - first) / (2 * self.seconds), self.generator.uniform(0, 2 * math.pi)
        return f"{literal(amplitude)}*sin(({literal(bend)}*time + {literal(first)})*time + {literal(phase)})"
