"""The subcircuits of a deck.

Where there is a `Mismatch`, each takes its own errors as parameters: `offset` in volts, `slope` as a share.
"""

import math
from collections.abc import Iterator
from typing import Any

from hoptank.circuit.amplifiers.amplifier import Input
from hoptank.circuit.model.neuron import clamped, extra_drift, noise_amplitude
from hoptank.circuit.network.circuit import Circuit
from hoptank.circuit.network.parts import Noise
from hoptank.circuit.spice.elements import Element, Subcircuit, current_source, voltage_source
from hoptank.circuit.spice.text import Formula, voltage

_ERRORS = ("offset", "slope")


def subcircuits(circuit: Circuit, temperature_pins: tuple[str, ...]) -> Iterator[Subcircuit]:
    """Every subcircuit that the circuit's elements use."""
    yield from circuit.amplifier.subcircuits()
    if not plain(circuit):
        yield _inverter(circuit)
    yield _amplifier(circuit)
    if circuit.topology == "active" or any(stage.summers for stage in circuit.stages):
        yield _opamp(circuit)
    if circuit.noise:
        yield _noise(circuit, circuit.noise, temperature_pins)


def plain(circuit: Circuit) -> bool:
    """Whether an inverter is just a source of gain -1."""
    return not (circuit.amplifier.real or circuit.mismatch)


def ideal_inverter(name: str, source: str, inverse: str) -> Element:
    return Element(name, (inverse, "0", source, "0"), -1.0, role="inverter")


def _input(circuit: Circuit) -> Input:
    """The voltage on `in`, as a subcircuit with its own offset and slope sees it."""
    if not circuit.mismatch:
        return Input(voltage("in"), "in")
    volts = (voltage("in") - _parameter("offset")) * (1 + _parameter("slope"))
    return Input(volts, "seen", (voltage_source("Berror", "seen", volts),))


def _parameter(name: str) -> Any:
    return Formula(f"{{{name}}}")


def _inverter(circuit: Circuit) -> Subcircuit:
    elements = circuit.amplifier.inverter(_input(circuit))
    parameters = _ERRORS if circuit.mismatch else ()
    return Subcircuit("inverter", ("in", "out"), "A gain of -1.", tuple(elements), parameters)


def _amplifier(circuit: Circuit) -> Subcircuit:
    neuron, volts = circuit.neuron, circuit.scales.input_volts
    elements = circuit.amplifier.output_stage(neuron, _input(circuit), volts, circuit.widening)
    own = [name for name in _ERRORS if circuit.mismatch]
    passed_on = {name: f"{{inverse_{name}}}" for name in own}
    elements.append(
        ideal_inverter("Einv", "out", "inv")
        if plain(circuit)
        else Element("Xinv", ("out", "inv"), "inverter", passed_on, "inverter")
    )
    return Subcircuit(
        "amplifier",
        ("in", "out", "inv"),
        f"The {neuron.output} output stage, in both polarities.",
        tuple(elements),
        (*own, *(f"inverse_{name}" for name in own)),
    )


def _opamp(circuit: Circuit) -> Subcircuit:
    plus = "plus" if circuit.mismatch else "0"
    offset = [Element("Voffset", (plus, "0"), "{offset}")] if circuit.mismatch else []
    part = circuit.amplifier.opamp(plus)
    purpose = f"An {'' if circuit.amplifier.real else 'ideal '}op-amp, with its + input grounded."
    return Subcircuit("opamp", ("minus", "out"), purpose, (*offset, part), ("offset",) if offset else ())


def _noise(circuit: Circuit, noise: Noise, temperature_pins: tuple[str, ...]) -> Subcircuit:
    neuron, peak = circuit.neuron, noise.temperature.peak(circuit.duration)
    level, root_level = map(voltage, temperature_pins) if temperature_pins else (1.0, 1.0)
    v = _input(circuit).volts / (circuit.scales.input_volts * neuron.width * circuit.widening)
    if circuit.pins or circuit.transient.runaway:
        v = clamped(v)
    elements, source = [], "source"
    if corner := circuit.hardware.noise_bandwidth:
        source, farads = "filtered", circuit.scales.capacitance.min()
        elements += [
            Element("Rfilter", ("source", source), 1 / (2 * math.pi * corner * farads)),
            Element("Cfilter", (source, "0"), farads),
        ]
    # A source of 1 V RMS, held for NT, is white noise of intensity NT.
    root = math.sqrt(peak / noise.interval) * root_level
    kick = _parameter("gain") * noise_amplitude(v, root * voltage(source), neuron.width, neuron.half_range)
    elements.append(current_source("Bnoise", ("from", "to"), kick))
    purpose, parameters = "Wong's noise, sqrt(2 Temp / f(x))", ["gain"]
    if noise.diode_amps is None:
        pull = _parameter("drift") * extra_drift(v, peak * level, neuron.half_range)
        elements.append(current_source("Bdrift", ("to", "from"), pull))
        purpose += ", and the extra drift that a band-limited source needs"
        parameters.append("drift")
    return Subcircuit(
        "noise",
        ("in", "source", "from", "to", *temperature_pins),
        f"{purpose}.",
        tuple(elements),
        (*parameters, *(_ERRORS if circuit.mismatch else ())),
    )
