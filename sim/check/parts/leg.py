"""Probe a deck, and judge each of its parts."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from hoptank.circuit.amplifiers import opamp
from hoptank.circuit.model.model import Model
from hoptank.circuit.netlist.writer import spice_lines, write_deck
from hoptank.circuit.network.circuit import Circuit
from hoptank.circuit.network.hardware import Hardware
from hoptank.circuit.spice.deck import Deck
from hoptank.circuit.values import Array
from hoptank.sim.check.offsets import with_opamp_offsets
from hoptank.sim.check.parts.currents import LATER, Currents
from hoptank.sim.check.parts.fit import SPARE_STATES, Tally
from hoptank.sim.check.parts.outputs import Output, amplifier_outputs, formula_outputs
from hoptank.sim.check.parts.probe import MissingNodeError, Readings, probe
from hoptank.sim.check.verdict import FAILED, PASSED, Fault, Leg
from hoptank.sim.ngspice.cost import seconds_a_point
from hoptank.sim.progress import Progress

# A small network gets as many states as fit in this many seconds, by `seconds_a_point`.
_SECONDS = 0.08
_LEAST_STATES, _MOST_STATES = 96, 1000
# A node with more parts than this many states can tell apart gets a longer probe only if something is wrong there.
_FIRST_STATES = 160
# Real op-amps are read again at a few states, with this many of their time constants to each.
_SLOW_STATES, _SETTLING = 48, 1e8
# A vendor's model can't jump from state to state: it needs smaller steps, and short enough for its capacitors to act.
_VENDOR_SETTLING, _SUBSTEPS = 1e5, 8
_CORE = re.compile(rf"(?ims)^\.subckt {opamp.CORE}\b.*?^\.ends {opamp.CORE}\b")


def judge_parts(
    model: Model, circuit: Circuit, deck: Deck, stop: float, tolerance: float, progress: Progress
) -> Leg:
    """Hold each part of `deck` to within `tolerance` of the circuit's, from the start to the model time `stop`."""
    corners = np.unique(np.concatenate([schedule.landmarks(stop) for schedule in model.schedules]))
    states, quick = _first_states(circuit), _with_macromodel(deck, circuit.hardware)
    try:
        while states:
            readings = probe(quick, circuit, stop, states, corners, progress)
            tally = _measure(model, circuit, readings, tolerance)
            states = tally.states_needed
        if not circuit.amplifier.real:
            _compare(tally, amplifier_outputs(model, circuit, readings, tolerance), readings.time)
        else:
            _compare(tally, _real_amplifiers(model, circuit, deck, tolerance, progress), None)
    except MissingNodeError as missing:
        detail = f"the deck has no node {missing}; keep the names that `hoptank netlist` gave"
        return Leg("parts", FAILED, detail)
    figures = {
        "parts": tally.count,
        "unmeasured": len(tally.unmeasured),
        "states": len(readings.time),
        "tolerance": tolerance,
        "worst": tally.worst,
    }
    if tally.faults:
        return Leg.of_faults("parts", tally.faults, figures)
    detail = f"{tally.count:,} parts within {100 * tolerance:g}%, at {len(readings.time):,} states over the whole run"
    if weak := tally.unmeasured:
        detail += f"; {len(weak):,} more, such as {weak[0]}, passed too little current to measure"
    return Leg("parts", PASSED, detail, figures=figures)


def _with_macromodel(deck: Deck, hardware: Hardware) -> Deck:
    """Some vendors' models can't follow the probe's jumps. Op-amps are judged by the slow probe alone."""
    if not hardware.opamp_file:
        return deck
    macromodel = hardware.without("opamp_file", "opamp_subckt").chosen_amplifier.subcircuits()
    return replace(deck, text=_CORE.sub("\n".join(spice_lines(macromodel, [])), deck.text))


def _real_amplifiers(
    model: Model, circuit: Circuit, deck: Deck, tolerance: float, progress: Progress
) -> list[Output]:
    """Probe real amplifiers slowly, so that they settle. Where no formula is exact, the design's own deck is used."""
    settling, substeps = (_VENDOR_SETTLING, _SUBSTEPS) if circuit.hardware.opamp_file else (_SETTLING, 1)
    seconds = settling / (2 * math.pi * circuit.hardware.opamp_bandwidth)
    stop = _SLOW_STATES * seconds / circuit.scales.time_unit

    def read(deck: Deck) -> list[Output]:
        readings = probe(deck, circuit, stop, _SLOW_STATES, np.zeros(1), progress, substeps).settled()
        return list(amplifier_outputs(model, with_opamp_offsets(circuit), readings, tolerance))

    outputs = read(deck)
    if all(each.limit == tolerance for each in outputs) or (own := write_deck(circuit)).text == deck.text:
        return outputs
    return [each.held_to(twin, tolerance) for each, twin in zip(outputs, read(own), strict=True)]


def _first_states(circuit: Circuit) -> int:
    most_parts = max(int(np.bincount(crossbar.rows, minlength=1).max()) for crossbar in circuit.crossbars)
    affordable = min(int(_SECONDS / seconds_a_point(circuit, partitioned=True)), _MOST_STATES)
    return max(min(2 * most_parts + SPARE_STATES, _FIRST_STATES), affordable, _LEAST_STATES)


def _measure(model: Model, circuit: Circuit, readings: Readings, tolerance: float) -> Tally:
    tally, currents = Tally(tolerance), Currents(model, circuit, readings, tolerance)
    tally.add(currents.balances(), readings.time[LATER])
    if not tally.faults:
        tally.add(currents.wire_balances(), readings.time[LATER])
    _compare(tally, formula_outputs(model, circuit, readings, tolerance), readings.time)
    tally.faults += _starts(currents, tolerance)
    return tally


def _compare(tally: Tally, outputs: Iterable[Output], time: Array | None) -> None:
    for output in outputs:
        error, faults = output.judged(time)
        tally.count += 1
        tally.worst = max(tally.worst, abs(error) if output.limit == tally.tolerance else 0.0)
        tally.faults += faults


def _starts(currents: Currents, tolerance: float) -> Iterator[Fault]:
    """The charge that each capacitor took on the first step shows the voltage that it started from."""
    circuit, readings = currents.circuit, currents.readings
    width = circuit.neuron.width * circuit.scales.input_volts
    for i, wanted in enumerate(circuit.initial_volts):
        if (amps := readings.metered(f"C{i}", currents.wiring.sums[i])) is None or not amps.any():
            continue
        volts, charge = currents.across(i), amps * np.diff(readings.seconds, prepend=0)
        # The capacitor as it is, so that a wrong one doesn't look like a wrong start too.
        steps = np.diff(volts[:4])
        start = volts[0] - charge[0] * (steps @ steps) / (charge[1:4] @ steps)
        if abs(error := float(start - wanted) / (width + abs(wanted))) > tolerance:
            yield Fault(f"C{i}", error, f"starts at {start:.5g} V, and should start at {wanted:.5g} V", i)
