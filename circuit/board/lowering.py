"""From a deck's own elements to ones that can be bought, so that a board is wired as it was simulated."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from hoptank.circuit.amplifiers import opamp, pair
from hoptank.circuit.board import cells
from hoptank.circuit.board.catalogue import FULL_SCALE, MULTIPLIER, POSITIVE, engineering
from hoptank.circuit.model.force import Control, Multipliers
from hoptank.circuit.model.neuron import extra_drift, noise_amplitude
from hoptank.circuit.netlist.wiring import Wiring
from hoptank.circuit.network.parts import Circuit, Noise
from hoptank.circuit.spice.elements import Element
from hoptank.circuit.values import Array

# A bias below this is a rounding error: far less than leaks into an op-amp's input.
_NO_BIAS_AMPS = 1e-14


def fitted_leaks(circuit: Circuit) -> Array:
    """R_i0 on a board. On a passive node the bias resistor leaks too, and R_i0 supplies only the rest."""
    siemens = 1 / circuit.leak_ohms
    if circuit.topology == "passive":
        amps = np.abs(circuit.crossbar.bias_amps)
        biased = amps >= _NO_BIAS_AMPS
        siemens[biased] -= cells.feed_load(circuit.hardware.supply_volts / amps[biased])
    return np.divide(1, siemens, out=np.full(circuit.size, np.inf), where=siemens != 0)


def noise_lag(circuit: Circuit, noise: Noise) -> float:
    """The noise filter's time constant, in seconds. Half of NT gives the variance that held samples have."""
    corner = circuit.hardware.noise_bandwidth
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

    def groups(self) -> Iterator[tuple[Element, list[Element]]]:
        """Each element of the deck, and the parts that stand for it."""
        for element in self.wiring.elements():
            if isinstance(element, Element) and element.nodes:
                yield element, list(self._parts(element))

    def _parts(self, element: Element) -> Iterable[Element]:
        name, nodes, value, _ = element
        stem, index = name.rstrip("0123456789"), self._neurons.get(nodes[0])
        if stem == "C" and index is not None:
            return self._neuron(index, element)
        if stem == "Rleak":
            return []
        if name[0] == "I":
            return self._bias(element)
        if value == pair.SCHOTTKY:
            return [self._diode(element)]
        if (noise := self.circuit.noise) and stem == "Vnoise":
            source = cells.noise_source(noise_lag(self.circuit, noise))
            return cells.placed(f"source{name[len(stem) :]}", source, {"out": nodes[0]})
        if noise and value == "noise" and index is not None:
            return self._noise(name, index, noise)
        if name[0] == "X":
            return self._flattened(element)
        return self._behavioural(element) if name[0] == "B" else [element]

    @cached_property
    def _neurons(self) -> dict[str, int]:
        return {node: i for nodes in (self.wiring.inputs, self.wiring.sums) for i, node in enumerate(nodes)}

    @cached_property
    def _signals(self) -> dict[str, int]:
        return {name: k for k, name in enumerate(self.wiring.signals)}

    def _flattened(self, element: Element) -> Iterator[Element]:
        """A subcircuit's parts, without its own supplies and models, or an inverter that drives nothing."""
        if element.value == "inverter" and not self.wiring.inverted[self._signals[element.nodes[0]]]:
            return
        if element.name[0] == "X" and element.value != opamp.CORE:
            part = self.subcircuits[str(element.value)]
            ports = dict(zip(part.pins, element.nodes, strict=True))
            for inner in cells.placed(element.name[1:], part.elements, ports):
                yield from self._flattened(inner)
        elif element.nodes and element.name[0] != "V":
            yield element._replace(parameters="")

    def _neuron(self, i: int, capacitor: Element) -> Iterator[Element]:
        """The capacitor, its reset, and the leak resistor that allows for the bias."""
        yield capacitor
        start = cells.reset(self.circuit.initial_volts[i], self.supply, active=self.wiring.active)
        yield from cells.placed(f"reset{i}", start, dict(zip(("u", "foot"), capacitor.nodes, strict=True)))
        if math.isfinite(self.leaks[i]):
            yield Element(f"Rleak{i}", capacitor.nodes, self.leaks[i])

    def _bias(self, source: Element) -> list[Element]:
        amps, name = float(source.value), source.name[1:]
        if abs(amps) < _NO_BIAS_AMPS:
            return []
        name = name if name.startswith("bias") else f"bias_{name}"
        return cells.feed(name, cells.rail(amps), source.nodes[1], self.supply / abs(amps))

    def _diode(self, diode: Element) -> Element:
        noise, index = self.circuit.noise, self._neurons[diode.nodes[0 if diode.name[-1] == "a" else 1]]
        assert noise is not None
        assert noise.diode_amps is not None
        return diode._replace(parameters=f"select for Is = {engineering(noise.diode_amps[0, index], 'A')}")

    def _noise(self, name: str, i: int, noise: Noise) -> Iterator[Element]:
        circuit, neuron = self.circuit, self.circuit.neuron
        if not self.wiring.active:
            self.refused[name] = 'the noise needs a virtual ground; set circuit.topology to "active"'
            return
        peak, scheduled = noise.temperature.peak(circuit.duration), bool(self.wiring.temperature_pins)
        ports = {"sum": self.wiring.sums[i], "noise": self.wiring.sources[i], "base": f"amp{i}_base"}
        ports |= {way: f"swing{i}_{way}" for way in ("plus", "minus")}
        yield from cells.placed(f"swing{i}", cells.both_ways(), ports)

        # Filtered noise of 1 V RMS is white noise whose intensity is twice the filter's time constant.
        white = cells.NOISE_VOLTS * math.sqrt(2 * noise_lag(circuit, noise) / circuit.scales.time_unit)
        amps = noise.gain_amps[i] * noise_amplitude(0.0, math.sqrt(peak), neuron.width, neuron.half_range)
        gain = cells.noise_gain(
            FULL_SCALE if scheduled else self.supply, cells.COSH_VOLTS * white / (FULL_SCALE * amps)
        )
        yield from cells.placed(
            f"noise{i}", gain, ports | {"control": "root_heat" if scheduled else POSITIVE}
        )
        self.peaks[f"noise{i}_out"] = FULL_SCALE
        if noise.diode_amps is None:
            if not scheduled:
                self.refused[name] = "the extra drift is a source; leave circuit.input_volts unset for diodes"
                return
            pull = noise.drift_amps[i] * extra_drift(math.asinh(1) / 2, peak, neuron.half_range)
            drift = cells.scheduled_drift(pull, self._forces[i] + 4 * amps / math.sqrt(noise.interval))
            yield from cells.placed(f"drift{i}", drift, ports | {"control": "heat"})

    @cached_property
    def _forces(self) -> Array:
        """The most current that the crossbar can put into each neuron."""
        crossbar, volts = self.circuit.crossbar, self.circuit.scales.output_volts
        couplings = np.bincount(crossbar.rows, volts / crossbar.ohms, self.circuit.size)
        return couplings.astype(float) + np.abs(crossbar.bias_amps)

    def _behavioural(self, element: Element) -> Iterable[Element]:
        node = element.nodes[0]
        if node in self.wiring.temperature_pins:
            what = "Temp" if node == "heat" else "the square root of Temp"
            self.controls[node] = f"{what}, with its peak at {FULL_SCALE:g} V"
            return []
        if node not in self._signals:
            self.refused[element.name] = "only a quadratic energy has parts for its force"
            return []
        signal = self._signals[node]
        place, stage = next((place, s) for place, s in self.circuit.placed() if signal < place.stop)
        if isinstance(stage, Multipliers):
            factor, gain = (self.wiring.signals[k] for k in (stage.inputs[signal - place.start], stage.gain))
            return [Element(f"X{node}", (factor, f"{gain}_drive", node), MULTIPLIER)]
        if isinstance(stage, Control):
            return self._control(stage, signal)
        return cells.placed(f"{node}_min", cells.rectifier(), {"in": f"{node}_raw", "out": node})

    def _control(self, control: Control, signal: int) -> Iterator[Element]:
        """A schedule at a multiplier's full scale, and at Vo if any resistor takes it."""
        drive, (low, high) = f"{control.name}_drive", control.schedule.extremes(self.circuit.duration)
        if low == high:
            steady = cells.level(math.copysign(FULL_SCALE, high), self.supply)
            yield from cells.placed(drive, steady, {"out": drive})
        else:
            peak = control.schedule.peak(self.circuit.duration)
            self.controls[drive] = f"{control.name}, at {FULL_SCALE:g} V for {peak:.6g}"
        if any((crossbar.signals == signal).any() for crossbar in self.circuit.crossbars):
            scaler = opamp.scaler("in", "out", self.circuit.scales.output_volts / FULL_SCALE)
            yield from cells.placed(control.name, scaler, {"in": drive, "out": control.name})
