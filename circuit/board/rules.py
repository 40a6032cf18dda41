"""What must hold before a board is worth ordering."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from hoptank.circuit.board import catalogue, cells
from hoptank.circuit.board.catalogue import FULL_SCALE, GROUND, NEGATIVE, POSITIVE, kind_of
from hoptank.circuit.board.layout import Board
from hoptank.circuit.board.lowering import noise_lag
from hoptank.circuit.network.hardware import DEFAULT_OPAMP
from hoptank.circuit.printing import engineering

#: What is sold, by the kind of element: the least, the most, and the unit.
BUYABLE = {"R": (1.0, 1e8, "ohm"), "C": (1e-11, 1e-5, "F")}
DIODE_AMPS = (1e-9, 1e-4)
_MOST_SUPPLY = 18.0
_RESCALE = "circuit.capacitance over circuit.time_unit scales every conductance"
_REMEDIES = {
    "negative resistance": 'set circuit.topology to "active", which needs none',
    "unbuyable value": f"{_RESCALE}, and circuit.bits drops the smallest weights",
    "floating node": "give the neuron a leak (neuron.tau), a bias or a coupling",
    "overloaded output": f"{_RESCALE}; circuit.opamp_output_amps is the limit",
    "supply": "change circuit.supply_volts",
    "noise bandwidth": "raise circuit.capacitance to slow the board, or set circuit.noise_bandwidth",
}


class BrokenRule(NamedTuple):
    """A broken rule, and the element or net that breaks it."""

    rule: str
    where: str
    detail: str


def check_rules(board: Board) -> tuple[BrokenRule, ...]:
    return (*_values(board), *_floating(board), *_loads(board), *_limits(board))


def summary(broken_rules: tuple[BrokenRule, ...]) -> str:
    """A line for each broken rule, with its first cases and a remedy."""
    by_rule = defaultdict(list)
    for broken in broken_rules:
        by_rule[broken.rule].append(f"{broken.where} {broken.detail}")
    return "\n".join(
        f"  {rule}: {'; '.join(cases[:3])}{f'; and {len(cases) - 3:,} more' if cases[3:] else ''}."
        f" Remedy: {_REMEDIES[rule]}."
        for rule, cases in by_rule.items()
    )


def _values(board: Board) -> Iterator[BrokenRule]:
    sizes = [(e.name, e.value, *BUYABLE[e.kind]) for e in board.elements if not isinstance(e.value, str)]
    if (noise := board.circuit.noise) and noise.diode_amps is not None:
        sizes += [(f"Ddrift{i}a's Is", amps, *DIODE_AMPS, "A") for i, amps in enumerate(noise.diode_amps[0])]
    for name, value, least, most, unit in sizes:
        if value < 0:
            yield BrokenRule("negative resistance", name, f"is {engineering(value, unit)}")
        elif not least * 0.999 <= value <= most * 1.001:
            span = f"{engineering(least, unit)} to {engineering(most, unit)}"
            yield BrokenRule("unbuyable value", name, f"is {engineering(value, unit)}, outside {span}")


def _floating(board: Board) -> Iterator[BrokenRule]:
    """A net needs a second pin, and a path for DC to a supply, an output or a control."""
    number = {net: k for k, net in enumerate(board.nets)}
    driven = [POSITIVE, NEGATIVE, catalogue.LOGIC, catalogue.RESET, *board.controls, *_outputs(board)]
    links = [(GROUND, net) for net in driven]
    links += [(e.nodes[0], net) for e in board.elements if e.kind in "RDQ" for net in e.nodes[1:]]
    ends = np.array([(number[a], number[b]) for a, b in links]).T
    graph = sparse.coo_array((np.ones(len(links)), tuple(ends)), shape=(len(number),) * 2)
    islands = connected_components(graph, directed=False)[1]
    used = {*element.nodes for element in board.elements}
    for net, pins in board.nets.items():
        if net in used and islands[number[net]] != islands[number[GROUND]]:
            yield BrokenRule("floating node", net, "has no path for DC")
        elif len(pins) < 2 and net not in driven:
            yield BrokenRule("floating node", net, "has only one pin")


def _loads(board: Board) -> Iterator[BrokenRule]:
    """Each output's current with every signal at its peak. An integrator takes all of its summing node's."""
    hardware = board.circuit.hardware
    peaks = board.peaks | {GROUND: 0.0, POSITIVE: hardware.supply_volts, NEGATIVE: hardware.supply_volts}
    drawn: defaultdict[str, float] = defaultdict(float)
    taken: defaultdict[str, float] = defaultdict(float)
    for part in board.elements:
        if part.kind == "R":
            for near, far in (part.nodes[:2], part.nodes[1::-1]):
                amps = peaks.get(near, hardware.output_volts) / abs(float(part.value))
                drawn[near] += amps
                taken[far] += amps
    for i in range(board.circuit.size):
        drawn[f"u{i}"] += taken[f"sum{i}"]
    for net in _outputs(board):
        if drawn[net] > hardware.opamp_output_amps:
            yield BrokenRule("overloaded output", net, f"may have to drive {engineering(drawn[net], 'A')}")


def _limits(board: Board) -> Iterator[BrokenRule]:
    circuit, hardware = board.circuit, board.circuit.hardware
    full_scale = any(e.value == catalogue.MULTIPLIER or e.role == "steady control" for e in board.elements)
    # A Zener diode needs some volts above its own 12, and a full-scale signal needs headroom.
    least = 14.0 if circuit.noise else FULL_SCALE + 2 if full_scale else 5.0
    most = _MOST_SUPPLY if hardware.opamp_part == DEFAULT_OPAMP else math.inf
    if not least <= hardware.supply_volts <= most:
        yield BrokenRule(
            "supply", POSITIVE, f"is {hardware.supply_volts:g} V; these parts need {least:g} to {most:g}"
        )
    if circuit.noise:
        corner = 1 / (2 * math.pi * noise_lag(circuit))
        if corner > (limit := hardware.opamp_bandwidth / cells.NOISE_GAIN):
            detail = f"needs {engineering(corner, 'Hz')}, and its amplifier gives {engineering(limit, 'Hz')}"
            yield BrokenRule("noise bandwidth", "n0", detail)


def _outputs(board: Board) -> list[str]:
    return [e.nodes[2] for e in board.elements if kind_of(e) in (catalogue.OPAMP, catalogue.PRODUCT)]
