"""Roughly what a run will cost ngspice, and so whether to partition its deck.

The figures are estimates from the circuit alone, so that a choice made from them is repeatable.
"""

import math
import os
import warnings
from dataclasses import dataclass

import numpy as np

from hoptank.circuit.errors import DesignNote
from hoptank.circuit.model.model import Model
from hoptank.circuit.model.rates import measure_rates
from hoptank.circuit.netlist.wiring import Wiring
from hoptank.circuit.network.circuit import Circuit
from hoptank.circuit.spice.deck import Deck
from hoptank.circuit.spice.text import formula_text, voltage
from hoptank.sim.errors import SimulatorError
from hoptank.sim.ngspice.buses import choose_cut
from hoptank.sim.ngspice.installation import HOW_TO_INSTALL, find_library
from hoptank.sim.ngspice.partition import Partition
from hoptank.sim.ngspice.reduction import reduce_crossbar


@dataclass(frozen=True)
class _Timing:
    """A rough model of ngspice's speed. Figures are seconds for each time point, unless they say otherwise."""

    #: For the point itself. Partitioned, each one passes through Python.
    point: float = 4e-6
    partitioned_point: float = 8e-5
    #: For each resistor that ngspice simulates, and for each one that is reduced.
    resistor: float = 3e-7
    reduced: float = 2e-9
    #: What resistive wires multiply the resistors by, since each crossing then has three, and two nodes.
    wires: int = 6
    #: For each neuron's sources, and for each character of a force's formulas.
    neuron: float = 8e-6
    character: float = 1e-7
    #: For each card of a vendor's model, at each signal. It may have hundreds, and about three op-amps serve a signal.
    vendor_card: float = 2e-6
    #: For factorising the matrix, times the cube of the number of rows that fill in.
    factorising: float = 2.5e-9
    #: A row fills in for every so many resistors of a whole deck, or buses of a partitioned one.
    resistors_a_row: int = 4
    buses_a_row: int = 3
    #: What transistors multiply those rows by. Junctions take more iterations, and each one factorises again.
    junctions: int = 2
    #: The time points that each noise sample costs, beyond those of its steps.
    points_a_sample: int = 3
    #: How many more points a partitioned run takes, to keep its forecast accurate.
    more_points: float = 1.4
    #: "auto" partitions a deck only if that is this many times faster, and also saves the worker's seconds to start.
    margin: float = 1.3
    worker_start: float = 0.7


_TIMING = _Timing()
# A section of this many ideal neurons fits a cache of a megabyte. Real amplifiers take several times as much.
_SECTION_NEURONS, _REAL_SECTION_NEURONS = 64, 32
# Each section takes two open files, and macOS allows a process 256.
_MOST_SECTIONS = 96
# What a wrong forecast may add to u in one step, in widths. The second keeps a run as accurate as a closed one,
# which is all that can show beside the errors of real amplifiers.
_TOLERANCE, _REAL_TOLERANCE = 5e-4, 2e-3


def seconds_a_point(circuit: Circuit, *, partitioned: bool) -> float:
    """The cost of one time point: its sources, resistors and formulas, and factorising its matrix."""
    size, signals = circuit.size, circuit.scales.signal_volts.size
    reduced = len(circuit.crossbar.ohms) if partitioned else 0
    resistors = (circuit.resistors - reduced) * (_TIMING.wires if circuit.hardware.wire_ohms else 1)
    if partitioned:
        rows = min(sum(len(buses.bias_amps) for buses in circuit.crossbars[1:]), size) / _TIMING.buses_a_row
    else:
        rows = min(size, resistors / _TIMING.resistors_a_row)
    rows *= _TIMING.junctions if circuit.amplifier.transistors else 1
    formulas = (*term.formula([voltage("x0")] * signals) for term in circuit.terms)
    seconds = _TIMING.partitioned_point if partitioned else _TIMING.point
    seconds += _TIMING.neuron * size + _TIMING.resistor * resistors + _TIMING.reduced * reduced
    seconds += _TIMING.factorising * rows**3
    seconds += _TIMING.character * sum(len(formula_text(part)) for part in formulas)
    vendor = circuit.hardware.opamp_file
    return seconds + (_TIMING.vendor_card * len(vendor.cards) * signals if vendor else 0.0)


def points_a_unit(circuit: Circuit) -> float:
    """Time points in a unit of model time."""
    for_noise = _TIMING.points_a_sample / circuit.noise.interval if circuit.noise else 0
    return 1 / circuit.transient.max_step + for_noise


def choose_partition(loop: str, model: Model, circuit: Circuit, deck: Deck) -> Partition | None:
    """How to partition a circuit's deck, or None to run it whole. `loop` is one of `engines.LOOPS`."""
    if loop == "closed":
        return None
    rate, points = _coupling_rate(model), model.duration * points_a_unit(circuit)
    whole = seconds_a_point(circuit, partitioned=False) * points
    # An extrapolated coupling is stable only on short steps.
    points = max(_TIMING.more_points * points, model.duration * rate / 2)
    partitioned = seconds_a_point(circuit, partitioned=True) * points
    if loop == "auto" and _TIMING.margin * partitioned + _TIMING.worker_start > whole:
        return None
    sections, cut = _section_count(circuit), choose_cut(model.force)
    bus_rate = cut.gain * _duty(model) * model.neuron.half_range / model.neuron.width
    # A bus that is faster than the steps costs more of them, which only a network of many sections wins back.
    worth_cutting = sections > 1 and model.duration * bus_rate < math.sqrt(sections) * points
    buses = np.array(Wiring(circuit).signals)[cut.signals].tolist() if worth_cutting else []
    if (library := find_library()) and (reduction := reduce_crossbar(deck, buses)):
        volts = model.neuron.half_range * deck.header.output_volts
        return Partition(
            library=library,
            reduction=reduction,
            sections=sections,
            rate=rate / deck.header.time_unit,
            bus_rate=(bus_rate + rate) / deck.header.time_unit,
            miss=volts * (_REAL_TOLERANCE if circuit.amplifier.real else _TOLERANCE),
        )
    if loop == "auto":
        return None
    if not library:
        remedy = f"{HOW_TO_INSTALL}, or set NGSPICE_LIBRARY_PATH"
        raise SimulatorError(f"a partitioned run needs ngspice's shared library. {remedy}")
    note = "the deck is not partitioned: few or none of its couplings are plain resistors between two neurons"
    warnings.warn(note, DesignNote, stacklevel=2)
    return None


def _section_count(circuit: Circuit) -> int:
    """An even number, since cores come in pairs. It never depends on the machine's cores, nor does a result."""
    neurons = _REAL_SECTION_NEURONS if circuit.amplifier.real else _SECTION_NEURONS
    count = min(2 * (circuit.size // (2 * neurons)), _MOST_SECTIONS)
    return count if count and hasattr(os, "fork") else 1


def _duty(model: Model) -> float:
    """Where few outputs are high, as in a tour, the amplifiers work at this share of their gain."""
    return 4 * model.anneal.share_high * (1 - model.anneal.share_high)


def _coupling_rate(model: Model) -> float:
    """A bound on the rate of the couplings that don't go through a bus."""
    force, neuron = model.force, model.neuron
    direct = np.ones(force.signal_count)
    for place, stage in force.placed():
        direct[place] = 0 if stage.mix else model.gamma.peak(model.duration)
    bound = float((abs(force.mix.weights) @ direct).max()) * neuron.half_range / neuron.width
    return max(_duty(model) * min(bound, measure_rates(model).stiffness), 1 / model.duration)
