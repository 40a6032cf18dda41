"""The subcircuits of a deck, at each level of amplifier.

On a board with a `Spread`, each takes its own errors as parameters: `offset` in volts, `slope` as a share.
"""

import math
from collections.abc import Iterator
from typing import Any

from hoptank.circuit.amplifiers import opamp, pair
from hoptank.circuit.model.neuron import extra_drift, noise_amplitude
from hoptank.circuit.network.parts import Circuit, Noise, Summers
from hoptank.circuit.spice.elements import Element, Subcircuit, behavioural
from hoptank.circuit.spice.text import Formula, voltage

_IDEAL_GAIN = 1e12
_ERRORS = ("offset", "slope")


def subcircuits(circuit: Circuit, temperature_pins: tuple[str, ...]) -> Iterator[Subcircuit]:
    """Every subcircuit that the circuit's elements use."""
    if circuit.hardware.amplifier != "ideal":
        yield opamp.core(circuit.hardware)
    if not plain(circuit):
        yield _inverter(circuit)
    yield _amplifier(circuit)
    if circuit.topology == "active" or any(isinstance(stage, Summers) for stage in circuit.stages):
        yield _opamp(circuit)
    if circuit.noise:
        yield _noise(circuit, circuit.noise, temperature_pins)


def plain(circuit: Circuit) -> bool:
    """Whether an inverter is just a source of gain -1."""
    return circuit.hardware.amplifier == "ideal" and not circuit.spread


def ideal_inverter(name: str, source: str, inverse: str) -> Element:
    return Element(name, (inverse, "0", source, "0"), -1.0)


def _input(circuit: Circuit) -> Any:
    """The voltage on `in`, as a stage with its own offset and slope sees it."""
    volts = voltage("in")
    return (volts - _parameter("offset")) * (1 + _parameter("slope")) if circuit.spread else volts


def _parameter(name: str) -> Any:
    return Formula(f"{{{name}}}")


def _real_input(circuit: Circuit) -> tuple[list[Element], str]:
    """A source that lumps a real stage's errors at its input, if it has any, and the node to go on from."""
    return ([behavioural("Berror", "seen", _input(circuit))], "seen") if circuit.spread else ([], "in")


def _inverter(circuit: Circuit) -> Subcircuit:
    if circuit.hardware.amplifier == "ideal":
        elements = [behavioural("Bout", "out", -_input(circuit))]
    else:
        elements, source = _real_input(circuit)
        elements += opamp.inverter(source, "out")
    parameters = _ERRORS if circuit.spread else ()
    return Subcircuit("inverter", ("in", "out"), "A gain of -1.", tuple(elements), parameters)


def _amplifier(circuit: Circuit) -> Subcircuit:
    hardware, neuron, scales = circuit.hardware, circuit.neuron, circuit.scales
    output = scales.output_volts * neuron(_input(circuit) / (scales.input_volts * circuit.widening))
    if hardware.amplifier == "ideal":
        elements = [behavioural("Bout", "out", output)]
    elif hardware.amplifier == "opamp":
        elements = [behavioural("Bshape", "shape", output), *opamp.scaler("shape", "out", 1.0)]
    else:
        elements, source = _real_input(circuit)
        elements += pair.output_stage(hardware, neuron, scales.input_volts * neuron.width, source)
        elements += [*opamp.rails(hardware), *pair.models(hardware)]
    own = [name for name in _ERRORS if circuit.spread]
    passed_on = " ".join(f"{name}={{inverse_{name}}}" for name in own)
    elements.append(
        ideal_inverter("Einv", "out", "inv")
        if plain(circuit)
        else Element("Xinv", ("out", "inv"), "inverter", passed_on)
    )
    return Subcircuit(
        "amplifier",
        ("in", "out", "inv"),
        f"The {neuron.output} output stage, in both polarities.",
        tuple(elements),
        (*own, *(f"inverse_{name}" for name in own)),
    )


def _opamp(circuit: Circuit) -> Subcircuit:
    plus = "plus" if circuit.spread else "0"
    offset = [Element("Voffset", (plus, "0"), "{offset}")] if circuit.spread else []
    if circuit.hardware.amplifier != "ideal":
        kind, part = "An", Element("Xcore", (plus, "minus", "out"), opamp.CORE)
    elif offset:
        # A high gain would lift an offset's last bit past ngspice's tolerance. This says only that plus = minus.
        kind, part = (
            "An ideal",
            behavioural("Bideal", "out", voltage("out") + voltage(plus) - voltage("minus")),
        )
    else:
        kind, part = "An ideal", Element("Eideal", ("out", "0", plus, "minus"), _IDEAL_GAIN)
    purpose = f"{kind} op-amp, with its + input grounded."
    return Subcircuit("opamp", ("minus", "out"), purpose, (*offset, part), ("offset",) if offset else ())


def _noise(circuit: Circuit, noise: Noise, temperature_pins: tuple[str, ...]) -> Subcircuit:
    neuron, peak = circuit.neuron, noise.temperature.peak(circuit.duration)
    heat, root_heat = map(voltage, temperature_pins) if temperature_pins else (1.0, 1.0)
    v = _input(circuit) / (circuit.scales.input_volts * neuron.width * circuit.widening)
    elements, source = [], "source"
    if corner := circuit.hardware.noise_bandwidth:
        source, farads = "filtered", circuit.scales.capacitance.min()
        elements += [
            Element("Rfilter", ("source", source), 1 / (2 * math.pi * corner * farads)),
            Element("Cfilter", (source, "0"), farads),
        ]
    # A source of 1 V RMS, held for NT, is white noise of intensity NT.
    root = math.sqrt(peak / noise.interval) * root_heat
    kick = _parameter("gain") * noise_amplitude(v, root, neuron.width, neuron.half_range) * voltage(source)
    elements.append(Element("Bnoise", ("from", "to"), f"I={kick}"))
    purpose, parameters = "Wong's noise, sqrt(2 Temp / f(x))", ["gain"]
    if noise.diode_amps is None:
        pull = _parameter("drift") * extra_drift(v, peak * heat, neuron.half_range)
        elements.append(Element("Bdrift", ("to", "from"), f"I={pull}"))
        purpose += ", and the extra drift that a band-limited source needs"
        parameters.append("drift")
    return Subcircuit(
        "noise",
        ("in", "source", "from", "to", *temperature_pins),
        f"{purpose}.",
        tuple(elements),
        (*parameters, *(_ERRORS if circuit.spread else ())),
    )
