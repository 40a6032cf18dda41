"""From a deck's own elements to ones that can be bought, so that a board is wired as it was simulated."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any, cast

import numpy as np

from hoptank.circuit.amplifiers import opamp
from hoptank.circuit.board import cells
from hoptank.circuit.board.catalogue import FULL_SCALE, MULTIPLIER, POSITIVE
from hoptank.circuit.model.neuron import extra_drift, noise_amplitude
from hoptank.circuit.model.stages import Control, Multipliers, Rectifiers
from hoptank.circuit.netlist.wiring import Wiring
from hoptank.circuit.network.circuit import Circuit
from hoptank.circuit.network.parts import Noise
from hoptank.circuit.printing import engineering
from hoptank.circuit.spice.elements import Element, Role
from hoptank.circuit.values import Array

# A bias below this is a rounding error: far less than leaks into an op-amp's input.
_NO_BIAS_AMPS = 1e-14
_NO_FORCE = "only a quadratic energy has parts for its force"


def fitted_leaks(circuit: Circuit) -> Array:
    """R_i0 on a board. On a passive node the bias resistor leaks too, and R_i0 supplies only the rest."""
    siemens = 1 / circuit.leak_ohms
    if circuit.topology == "passive":
        amps = np.abs(circuit.crossbar.bias_amps)
        biased = amps >= _NO_BIAS_AMPS
        siemens[biased] -= cells.feed_load(circuit.hardware.supply_volts / amps[biased])
    return np.divide(1, siemens, out=np.full(circuit.size, np.inf), where=siemens != 0)


def noise_lag(circuit: Circuit) -> float:
    """The noise filter's time constant, in seconds. Half of NT gives the variance that held samples have."""
    corner, noise = circuit.hardware.noise_bandwidth, cast(Noise, circuit.noise)
    return 1 / (2 * math.pi * corner) if corner else noise.interval * circuit.scales.time_unit / 2


class Lowering:
    """Walks a `bjt` circuit's elements.

    Attributes:
        controls: the nets that an outside generator must drive, and with what.
        refused: the elements that no parts stand for, and why.
        peaks: the volts on each net that may carry more than Vo.
    """

    def __init__(self, circuit: Circuit) -> None:
        self.circuit, self.wiring = circuit, Wiring(circuit)
        self.supply = circuit.hardware.supply_volts
        self.subcircuits = {part.name: part for part in self.wiring.subcircuits()}
        self.leaks = fitted_leaks(circuit)
        self.controls: dict[str, str] = {}
        self.refused: dict[str, str] = {}
        self.peaks: dict[str, float] = {}

    def parts(self) -> Iterator[Element]:
        """The parts that stand for each element of the deck. They keep its neuron and, by default, its role."""
        by_role: dict[Role | None, Callable[[Element], Iterable[Element]]] = {
            "capacitor": self._capacitor,
            "leak": lambda resistor: [],
            "bias": self._bias,
            "noise source": self._noise_source,
            "noise gain": self._noise_gain,
            "drift diode": self._diode,
            "temperature": self._temperature,
            "stage source": self._stage_source,
        }
        for element in self.wiring.elements():
            if isinstance(element, Element):
                for part in by_role.get(element.role, self._flattened)(element):
                    yield part._replace(parameters={}, role=part.role or element.role, neuron=element.neuron)

    @cached_property
    def _signals(self) -> dict[str, int]:
        return {name: k for k, name in enumerate(self.wiring.signals)}

    def _flattened(self, element: Element) -> Iterator[Element]:
        """An element, or a subcircuit's parts. Supplies, models and inverters that drive nothing are left out."""
        if element.kind == "B":
            self.refused[element.name] = _NO_FORCE if element.role == "force" else "no parts stand for it"
        elif element.kind == "X" and element.value != opamp.CORE:
            if element.role == "inverter" and not self.wiring.inverted[self._signals[element.nodes[0]]]:
                return
            part = self.subcircuits[str(element.value)]
            ports = dict(zip(part.pins, element.nodes, strict=True))
            for inner in cells.placed(element.name[1:], part.elements, ports, element.role):
                yield from self._flattened(inner)
        elif element.nodes and element.role != "supply":
            yield element

    def _capacitor(self, capacitor: Element) -> Iterator[Element]:
        """The capacitor, its reset, and the leak resistor that allows for the bias."""
        i, ports = capacitor.neuron, dict(zip(("u", "foot"), capacitor.nodes, strict=True))
        yield capacitor
        start = cells.reset(float(capacitor.parameters["ic"]), self.supply, active=self.wiring.active)
        yield from cells.placed(f"reset{i}", start, ports, "reset")
        if math.isfinite(ohms := float(self.leaks[i])):
            yield Element(f"Rleak{i}", capacitor.nodes, ohms, role="leak")

    def _bias(self, source: Element) -> list[Element]:
        if abs(amps := float(source.value)) < _NO_BIAS_AMPS:
            return []
        name = f"bias_{source.name[1:]}" if source.neuron is None else f"bias{source.neuron}"
        return cells.feed(name, cells.rail(amps), source.nodes[1], self.supply / abs(amps))

    def _diode(self, diode: Element) -> list[Element]:
        amps = float(diode.parameters["area"]) / 1e6
        return [diode._replace(note=f"select for Is = {engineering(amps, 'A')}")]

    def _noise_source(self, source: Element) -> Iterable[Element]:
        zener = cells.noise_source(noise_lag(self.circuit))
        return cells.placed(f"source{source.neuron}", zener, {"out": source.nodes[0]})

    def _noise_gain(self, element: Element) -> Iterator[Element]:
        circuit, neuron, name = self.circuit, self.circuit.neuron, element.name
        i, noise = cast(int, element.neuron), cast(Noise, circuit.noise)
        if not self.wiring.active:
            self.refused[name] = 'the noise needs a virtual ground; set circuit.topology to "active"'
            return
        peak, scheduled = noise.temperature.peak(circuit.duration), bool(self.wiring.temperature_pins)
        ports = {"sum": self.wiring.sums[i], "noise": self.wiring.sources[i], "base": f"amp{i}_base"}
        ports |= {way: f"swing{i}_{way}" for way in ("plus", "minus")}
        yield from cells.placed(f"swing{i}", cells.both_ways(), ports, "swing")

        # Filtered noise of 1 V RMS is white noise whose intensity is twice the filter's time constant.
        white = cells.NOISE_VOLTS * math.sqrt(2 * noise_lag(circuit) / circuit.scales.time_unit)
        amps = noise.gain_amps[i] * noise_amplitude(0.0, math.sqrt(peak), neuron.width, neuron.half_range)
        gain = cells.noise_gain(
            FULL_SCALE if scheduled else self.supply, cells.COSH_VOLTS * white / (FULL_SCALE * amps)
        )
        control = "root_heat" if scheduled else POSITIVE
        yield from cells.placed(f"noise{i}", gain, ports | {"control": control})
        self.peaks[f"noise{i}_out"] = FULL_SCALE
        if noise.diode_amps is None:
            if not scheduled:
                self.refused[name] = "the extra drift is a source; leave circuit.input_volts unset for diodes"
                return
            pull = noise.drift_amps[i] * extra_drift(math.asinh(1) / 2, peak, neuron.half_range)
            drift = cells.scheduled_drift(pull, self._forces[i] + 4 * amps / math.sqrt(noise.interval))
            yield from cells.placed(f"drift{i}", drift, ports | {"control": "heat"}, "drift")

    @cached_property
    def _forces(self) -> Array:
        """The most current that the crossbar can put into each neuron."""
        crossbar, volts = self.circuit.crossbar, self.circuit.scales.output_volts
        couplings = np.bincount(crossbar.rows, volts / crossbar.ohms, self.circuit.size)
        return couplings.astype(float) + np.abs(crossbar.bias_amps)

    def _temperature(self, source: Element) -> list[Element]:
        what = "Temp" if source.nodes[0] == self.wiring.temperature_pins[0] else "the square root of Temp"
        self.controls[source.nodes[0]] = f"{what}, with its peak at {FULL_SCALE:g} V"
        return []

    def _stage_source(self, source: Element) -> Iterable[Element]:
        by_stage: dict[type, Callable[[str, Any, int], Iterable[Element]]] = {
            Rectifiers: self._rectifier,
            Multipliers: self._multiplier,
            Control: self._control,
        }
        signal = self._signals[node := source.nodes[0]]
        stage = next(stage for stage in self.circuit.stages if signal < stage.place.stop)
        lower = by_stage.get(type(stage.ideal))
        return lower(node, stage.ideal, signal - stage.place.start) if lower else self._flattened(source)

    def _rectifier(self, node: str, stage: Rectifiers, row: int) -> Iterable[Element]:
        return cells.placed(f"{node}_min", cells.rectifier(), {"in": f"{node}_raw", "out": node})

    def _multiplier(self, node: str, stage: Multipliers, row: int) -> list[Element]:
        factor, gain = (self.wiring.signals[k] for k in (stage.factors[row], stage.gain))
        return [Element(f"X{node}", (factor, f"{gain}_drive", node), MULTIPLIER)]

    def _control(self, node: str, stage: Control, row: int) -> Iterator[Element]:
        """A schedule at a multiplier's full scale, and at Vo if any resistor takes it."""
        drive, (low, high) = f"{node}_drive", stage.schedule.extremes(self.circuit.duration)
        if low == high:
            steady = cells.level(math.copysign(FULL_SCALE, high), self.supply)
            yield from cells.placed(drive, steady, {"out": drive}, "steady control")
        else:
            peak = stage.schedule.peak(self.circuit.duration)
            self.controls[drive] = f"{node}, at {FULL_SCALE:g} V for {peak:.6g}"
        if any((crossbar.signals == self._signals[node]).any() for crossbar in self.circuit.crossbars):
            scaler = opamp.scaler("in", "out", self.circuit.scales.output_volts / FULL_SCALE)
            yield from cells.placed(node, scaler, {"in": drive, "out": node})
