"""Roughly what a run will cost ngspice, and so whether to open its loop.

The figures are estimates from the circuit alone, so that a choice made from them is repeatable.
"""

import warnings

import numpy as np

from hoptank.circuit.errors import DesignNote
from hoptank.circuit.model.model import Model
from hoptank.circuit.model.rates import measure_rates
from hoptank.circuit.network.circuit import Circuit
from hoptank.circuit.spice.deck import Deck
from hoptank.circuit.spice.text import formula_text, voltage
from hoptank.circuit.values import choice
from hoptank.sim.engines import LOOPS
from hoptank.sim.errors import SimulatorError
from hoptank.sim.ngspice.installation import HOW_TO_INSTALL, find_library
from hoptank.sim.ngspice.partition import Partition, partitioned_deck

_WORKER_START_SECONDS = 1.0


def seconds_a_point(circuit: Circuit, *, opened: bool) -> float:
    """A time point's sources, resistors and formulas, and factorising what stays in the loop."""
    size, resistors = circuit.size, circuit.resistors
    looped = (
        min(circuit.scales.signal_volts.size - size, size) / 3
        if opened and resistors > len(circuit.crossbar.ohms)
        else 0
    )
    fill = looped if opened else min(size, resistors / 4)
    if circuit.amplifier.transistors:
        # Junctions take more iterations, and each one factorises again.
        fill *= 2
    signals = [voltage("x0")] * circuit.scales.signal_volts.size
    characters = sum(len(formula_text(part)) for term in circuit.terms for part in term.formula(signals))
    overhead, each = (4e-5, 1e-7) if opened else (4e-6, 3e-7)
    # A vendor's model may have hundreds of parts, and about three op-amps serve each signal.
    model = circuit.hardware.opamp_file
    vendor = 2e-6 * len(model.cards) * len(signals) if model else 0.0
    return overhead + 8e-6 * size + each * resistors + 2.5e-9 * fill**3 + 1e-7 * characters + vendor


def points_a_unit(circuit: Circuit) -> float:
    """Time points in a unit of model time. Each noise sample costs about three more than its steps."""
    return 1 / circuit.transient.max_step + (3 / circuit.noise.interval if circuit.noise else 0)


def choose_loop(loop: str, model: Model, circuit: Circuit, deck: Deck) -> Partition | None:
    """How to open the loop of a circuit's deck, or None to leave it closed.

    Ideal sources hide any loading of the amplifiers, so "auto" opens it only behind stiff outputs.
    """
    if choice("loop", loop, LOOPS) == "closed" or (loop == "auto" and not circuit.hardware.stiff_outputs):
        return None
    rate = _coupling_rate(model)
    points = model.duration * points_a_unit(circuit)
    # An extrapolated coupling is stable only on short steps.
    opened = seconds_a_point(circuit, opened=True) * max(points, model.duration * rate / 2)
    if (
        loop == "auto"
        and 1.3 * opened + _WORKER_START_SECONDS > seconds_a_point(circuit, opened=False) * points
    ):
        return None
    library = find_library()
    if library is None and loop == "open":
        raise SimulatorError(
            f"an open loop needs ngspice's shared library. {HOW_TO_INSTALL}, or set NGSPICE_LIBRARY_PATH"
        )
    if library is None:
        return None
    chosen = Partition(library=library, rate=rate, half_range=model.neuron.half_range)
    if partitioned_deck(deck, chosen):
        return chosen
    if loop == "open":
        note = (
            "the loop stays closed: few or none of this deck's couplings are one plain resistor, to cut it at"
        )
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
