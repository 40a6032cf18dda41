"""What each active part should put out: amplifiers, inverters, multipliers, rectifiers and schedules."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hoptank.circuit.model.model import Model
from hoptank.circuit.model.schedule import Linear, Schedule, Sine
from hoptank.circuit.netlist.wiring import Wiring
from hoptank.circuit.network.circuit import Circuit
from hoptank.circuit.values import Array
from hoptank.sim.check.parts.probe import Readings
from hoptank.sim.check.verdict import Fault, how_far

#: How far a transistor pair, or a part made of a vendor's op-amps, may be from its formula, as a share of its range.
CURVE_LIMIT = 5e-2
# A small output is judged against this share of the part's range, and not against itself.
_SMALL = 0.2
# A typed number may be off by this share of the tolerance. A piece of a schedule with this many states is fitted.
_DIGITS, _LEAST_STATES = 0.12, 16
# The fit takes states whose bend is this many times less than their play, and then allows this many times less.
_STRAIGHT, _TIGHTER = 100, 300


class Output(NamedTuple):
    """A part's output voltage at each state, the right one, and the size that their difference is a share of."""

    part: str
    neuron: int | None
    found: Array
    wanted: Array
    size: Array | float
    limit: float

    def judged(self, time: Array | None) -> tuple[float, list[Fault]]:
        """Its worst error, and a fault if that is past the limit. `time` dates the states, if they are in the run."""
        errors = (self.found - self.wanted) / self.size * np.where(self.wanted < 0, -1, 1)
        worst = int(np.abs(errors).argmax())
        error = float(errors[worst])
        if abs(error) <= self.limit:
            return error, []
        when = "" if time is None else f" at t = {time[worst]:.4g}"
        detail = how_far(error, "is {} too high", "is {} too low") + when
        return error, [Fault(self.part, error, detail, self.neuron)]

    def held_to(self, twin: Output, tolerance: float) -> Output:
        """For a part that only approximates its formula, want the curve of the same part in the design's own deck."""
        if self.limit == tolerance or not np.ptp(twin.wanted) > CURVE_LIMIT * np.max(twin.size):
            return self
        order = np.argsort(twin.wanted)
        departure = np.interp(self.wanted, twin.wanted[order], (twin.found - twin.wanted)[order])
        return self._replace(wanted=self.wanted + departure, limit=tolerance)


def seen(circuit: Circuit, neuron: int, volts: Array) -> Array:
    """The u that a neuron's amplifier acts on, behind its own offset and slope, at the ambient temperature."""
    if circuit.mismatch:
        errors = circuit.mismatch.amplifiers
        volts = (volts - errors.offset_volts[neuron]) * (1 + errors.slope[neuron])
    return volts / (circuit.scales.input_volts * circuit.widening)


def formula_outputs(model: Model, circuit: Circuit, readings: Readings, tolerance: float) -> Iterator[Output]:
    """The parts that are formulas with every kind of amplifier, so that they follow any state at once."""
    wiring, units, full = Wiring(circuit), circuit.scales.signal_volts, circuit.scales.output_volts

    def scheduled(node: str, schedule: Schedule, found: Array, power: int = 1) -> Output:
        """`found` is in the schedule's own units, and is this `power` of the node's voltage."""
        size, explained = _as_typed(schedule, readings.time, found, power * tolerance)
        limit = tolerance if explained else 0.0
        return Output(f"B{node}", None, found, schedule(readings.time), power * size, limit)

    if wiring.temperature_pins:
        peak = model.temperature.peak(model.duration)
        share, root = map(readings.driven, wiring.temperature_pins)
        yield scheduled("heat", model.temperature, peak * share)
        yield scheduled("root_heat", model.temperature, peak * root * np.abs(root), power=2)
    for (place, stage), built in zip(model.force.placed(), circuit.stages, strict=True):
        names = wiring.signals[place]
        if stage.schedule:
            yield scheduled(names[0], stage.schedule, readings.driven(names[0]) / units[place.start])
        elif built.has_sources:
            read = place if stage.mix else slice(place.start)
            nodes = map(built.summed, names) if stage.mix else wiring.signals[read]
            inputs = np.array([readings.volts(node) for node in nodes]) / units[read, None]
            volts = units[place, None] * stage.outputs(inputs, readings.time)
            if errors := built.errors(circuit.errors):
                volts = volts * (1 + errors.slope[place, None]) + errors.offset_volts[place, None]
            for name, wanted in zip(names, volts, strict=True):
                size = np.maximum(np.abs(wanted), _SMALL**2 * full)
                yield Output(f"B{name}", None, readings.driven(name), wanted, size, tolerance)


def _as_typed(schedule: Schedule, time: Array, found: Array, tolerance: float) -> tuple[Array, bool]:
    """The size that a schedule's error is a share of, and whether the tolerance and its typing explain that error.

    Its formula is made of typed numbers, and where it nears 0 their last digits are a large share of it. So
    each smooth piece may be a little early, late or shifted, as a whole and by no more than they explain.
    """
    digits = _DIGITS * tolerance
    early, wanted, late = (schedule(time * (1 + k * digits)) for k in (-1, 0, 1))
    constant = 2 * digits * _constant_term(schedule) + 1e-12 * schedule.peak(time[-1]) + 0 * time
    play = constant + np.maximum(abs(early - wanted), abs(late - wanted))
    bend = abs(early + late - 2 * wanted)
    shapes = np.column_stack([late - early, (late - early) * time[-1] / time, digits * wanted, constant])
    pieces = np.searchsorted([] if isinstance(schedule, Sine) else schedule.landmarks(time[-1]), time)
    left, allowed = found - wanted, play.copy()
    for piece in np.flatnonzero(np.bincount(pieces) >= _LEAST_STATES):
        k = np.flatnonzero((pieces == piece) & (bend <= play / _STRAIGHT))
        shift = shapes[k] @ np.linalg.lstsq(shapes[k], left[k], rcond=1e-6)[0]
        left[k] -= np.clip(shift, -play[k], play[k])
        allowed[k] /= _TIGHTER
    within = np.abs(left) <= np.maximum(tolerance * np.abs(wanted), allowed + 1e-12 * np.abs(wanted).max())
    return np.maximum(np.abs(wanted), play / tolerance), bool(within.all())


def _constant_term(schedule: Schedule) -> float:
    """The size of the numbers in a schedule's formula that don't shrink as its value does."""
    if isinstance(schedule, Sine):
        return abs(schedule.offset) + abs(schedule.phase * schedule.amplitude)
    return abs(schedule.end) if isinstance(schedule, Linear) else 0.0


def amplifier_outputs(
    model: Model, circuit: Circuit, readings: Readings, tolerance: float
) -> Iterator[Output]:
    """The parts that may be made of real op-amps, at states where those have settled."""
    wiring, hardware, neuron, mismatch = Wiring(circuit), circuit.hardware, model.neuron, circuit.errors
    full = circuit.scales.output_volts
    shortfall = 1 / hardware.opamp_gain if circuit.amplifier.real else 0.0

    def output(
        part: str, k: int, found: Array, wanted: Array, half: float = full, pair: bool = False
    ) -> Output:
        at = k if k < circuit.size else None
        if pair or hardware.opamp_file:
            return Output(part, at, found, wanted, half, max(tolerance, CURVE_LIMIT))
        return Output(part, at, found, wanted, np.maximum(abs(wanted), _SMALL * half), tolerance)

    def amplifier(i: int) -> Output:
        """Its swing about the centre of its range."""
        pair, centre = circuit.amplifier.transistors, neuron.centre * full
        wanted = circuit.amplifier.curve(neuron, seen(circuit, i, readings.volts(wiring.inputs[i])))
        found, half = readings.driven(wiring.outputs[i]), neuron.half_range * full
        return output(f"Xamp{i}", i, found - centre, wanted / (1 + shortfall) - centre, half, pair)

    def inverter(part: str, k: int, source: Array) -> Output:
        wanted = -(source - mismatch.inverters.offset_volts[k]) * (1 + mismatch.inverters.slope[k])
        return output(part, k, readings.driven(f"{wiring.signals[k]}_n"), wanted / (1 + 2 * shortfall))

    def virtual_ground(part: str, k: int, node: str, out: str) -> Output:
        wanted = mismatch.opamp_volts[k] - readings.volts(out) * shortfall
        return output(part, k, readings.volts(node), wanted)

    for i, (u, x) in enumerate(zip(wiring.inputs, wiring.outputs, strict=True)):
        yield amplifier(i)
        yield inverter(f"Xamp{i}:inverter", i, readings.driven(x))
        if wiring.active:
            yield virtual_ground(f"Xint{i}", i, wiring.sums[i], u)
    for stage in circuit.stages:
        for k, name in enumerate(wiring.signals[stage.place], start=stage.place.start):
            if stage.summers:
                yield virtual_ground(f"X{name}", k, f"{name}_sum", stage.summed(name))
            if wiring.inverted[k]:
                yield inverter(wiring.inverter_name(name), k, readings.volts(name))
