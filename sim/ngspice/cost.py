"""Roughly what a run will cost ngspice, and so whether to partition its deck.

The figures are estimates from the circuit alone, so that a choice made from them is repeatable.
"""

import warnings
from dataclasses import dataclass

import numpy as np

from hoptank.circuit.errors import DesignNote
from hoptank.circuit.model.model import Model
from hoptank.circuit.model.rates import measure_rates
from hoptank.circuit.network.circuit import Circuit
from hoptank.circuit.spice.deck import Deck
from hoptank.circuit.spice.text import formula_text, voltage
from hoptank.sim.errors import SimulatorError
from hoptank.sim.ngspice.installation import HOW_TO_INSTALL, find_library
from hoptank.sim.ngspice.partition import Partition, partitioned_deck


@dataclass(frozen=True)
class _Timing:
    """A rough model of ngspice's speed. Figures are seconds for each time point, unless they say otherwise."""

    #: For the point itself, and for each resistor of a crossbar. Partitioned, each point passes through Python.
    whole: tuple[float, float] = (4e-6, 3e-7)
    partitioned: tuple[float, float] = (4e-5, 1e-7)
    #: For each neuron's sources, and for each character of a force's formulas.
    neuron: float = 8e-6
    character: float = 1e-7
    #: For each card of a vendor's model, at each signal. It may have hundreds, and about three op-amps serve a signal.
    vendor_card: float = 2e-6
    #: For factorising the matrix, times the cube of the number of rows that fill in.
    factorising: float = 2.5e-9
    #: A row fills in for every so many resistors of a whole deck, or signals of the stages of a partitioned one.
    resistors_a_row: int = 4
    signals_a_row: int = 3
    #: What transistors multiply those rows by. Junctions take more iterations, and each one factorises again.
    junctions: int = 2
    #: The time points that each noise sample costs, beyond those of its steps.
    points_a_sample: int = 3
    #: "auto" partitions a deck only if that is this many times faster, and also saves the worker's seconds to start.
    margin: float = 1.3
    worker_start: float = 1.0


_TIMING = _Timing()


def seconds_a_point(circuit: Circuit, *, partitioned: bool) -> float:
    """The cost of one time point: its sources, resistors and formulas, and factorising its matrix."""
    size, resistors, signals = circuit.size, circuit.resistors, circuit.scales.signal_volts.size
    if partitioned:
        has_buses = resistors > len(circuit.crossbar.ohms)
        rows = min(signals - size, size) / _TIMING.signals_a_row if has_buses else 0
    else:
        rows = min(size, resistors / _TIMING.resistors_a_row)
    rows *= _TIMING.junctions if circuit.amplifier.transistors else 1
    formulas = (*term.formula([voltage("x0")] * signals) for term in circuit.terms)
    overhead, a_resistor = _TIMING.partitioned if partitioned else _TIMING.whole
    seconds = overhead + _TIMING.neuron * size + a_resistor * resistors + _TIMING.factorising * rows**3
    seconds += _TIMING.character * sum(len(formula_text(part)) for part in formulas)
    vendor = circuit.hardware.opamp_file
    return seconds + (_TIMING.vendor_card * len(vendor.cards) * signals if vendor else 0.0)


def points_a_unit(circuit: Circuit) -> float:
    """Time points in a unit of model time."""
    for_noise = _TIMING.points_a_sample / circuit.noise.interval if circuit.noise else 0
    return 1 / circuit.transient.max_step + for_noise


def choose_partition(loop: str, model: Model, circuit: Circuit, deck: Deck) -> Partition | None:
    """How to partition a circuit's deck, or None to run it whole. `loop` is one of `engines.LOOPS`.

    Ideal sources hide any loading of the amplifiers, so "auto" partitions only behind stiff outputs.
    """
    if loop == "closed" or (loop == "auto" and not circuit.hardware.stiff_outputs):
        return None
    rate, points = _coupling_rate(model), model.duration * points_a_unit(circuit)
    whole = seconds_a_point(circuit, partitioned=False) * points
    # An extrapolated coupling is stable only on short steps.
    partitioned = seconds_a_point(circuit, partitioned=True) * max(points, model.duration * rate / 2)
    if loop == "auto" and _TIMING.margin * partitioned + _TIMING.worker_start > whole:
        return None
    if library := find_library():
        volts = model.neuron.half_range * deck.header.output_volts
        if partitioned_deck(deck, partition := Partition(library, rate / deck.header.time_unit, volts)):
            return partition
    if loop == "auto":
        return None
    if not library:
        remedy = f"{HOW_TO_INSTALL}, or set NGSPICE_LIBRARY_PATH"
        raise SimulatorError(f"a partitioned run needs ngspice's shared library. {remedy}")
    note = "the deck is not partitioned: few or none of its couplings are one plain resistor, to cut it at"
    warnings.warn(note, DesignNote, stacklevel=2)
    return None


def _coupling_rate(model: Model) -> float:
    """A bound on the rate of the couplings that don't go through a bus."""
    force, neuron = model.force, model.neuron
    direct = np.ones(force.signal_count)
    for place, stage in force.placed():
        direct[place] = 0 if stage.mix else model.gamma.peak(model.duration)
    bound = float((abs(force.mix.weights) @ direct).max()) * neuron.half_range / neuron.width
    # Where few outputs are high, as in a tour, the amplifiers work at a fraction of their gain.
    high = model.anneal.share_high
    return max(4 * high * (1 - high) * min(bound, measure_rates(model).stiffness), 1 / model.duration)
