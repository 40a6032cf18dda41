"""A deck's noise sources, run by themselves. Without the network, a whole anneal of them takes little time."""

import math
import re
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hoptank.circuit.spice.cards import Card, Cards
from hoptank.circuit.spice.deck import Deck
from hoptank.circuit.spice.text import literal, parse_literal
from hoptank.circuit.values import Array
from hoptank.sim.ngspice.process import run_deck
from hoptank.sim.progress import Progress

# ngspice takes about this many points for each sample. Past the most that it may take, or the most values
# that those may hold, every hold is lengthened alike, so that the samples still span the run.
_POINTS_A_SAMPLE = 6
_MOST_POINTS, _MOST_VALUES = 600_000, 20_000_000
# A little over three steps to a sample. A whole number of them would freeze trrandom.
_STEP = 0.3217
_HOLD = re.compile(r"(\btrrandom\s*\(\s*\d+[\s,]+)([-+.\d]\w*[-+.\w]*)")


class Samples(NamedTuple):
    """Each source's volts early and late in each hold, shape (samples, neurons), and when each hold starts."""

    early: Array
    late: Array
    time: Array


def run_sources(deck: Deck, stop: float, progress: Progress) -> Samples | str:
    """Every sample up to the model time `stop`, or else the name of a source's node that the deck lacks."""
    header, cards = deck.header, Cards(deck, klu=False)
    sources = [f"n{i}" for i in range(header.neurons)]
    kept = _behind(sources, cards.elements, {f"u{i}" for i in range(header.neurons)})
    points = _POINTS_A_SAMPLE * stop / header.noise_interval
    longer = math.ceil(points / min(_MOST_POINTS, _MOST_VALUES / header.neurons))
    for card in cards.elements:
        text = " ".join(card) if id(card) in kept else ""
        card[:] = _HOLD.sub(lambda hold: hold[1] + literal(longer * parse_literal(hold[2])), text).split()
    if missing := sorted(set(sources).difference(*(card.pins for card in cards.elements if card))):
        return missing[0]
    interval = longer * header.noise_interval
    step = _STEP * interval * header.time_unit
    alone = cards.deck([], first_step=step, max_step=step, stop=stop * header.time_unit)
    # The last hold is run to its end, so that it can be read like the others.
    starts: Array = interval * np.arange(math.ceil(stop / interval - 1e-6), dtype=np.float64)
    alone = replace(alone, header=replace(header, noise_interval=interval))
    with run_deck(alone, starts[-1] + interval, progress=progress) as recording:
        recording.verify_end()
        return Samples(*recording.noise_between(starts + 0.25 * interval, starts + 0.75 * interval), starts)


def _behind(nodes: list[str], elements: list[Card], inputs: set[str]) -> set[int]:
    """The ids of the elements that `nodes` are wired to, however indirectly, short of the neurons' `inputs`."""
    on_node = defaultdict(list)
    for card in elements:
        if inputs.isdisjoint(touched := card.nodes):
            for node in touched:
                on_node[node].append(card)
    kept, waiting = set(), list(nodes)
    while waiting:
        for card in on_node.pop(waiting.pop(), ()):
            kept.add(id(card))
            waiting += card.nodes
    return kept
