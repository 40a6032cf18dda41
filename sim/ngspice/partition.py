"""Partitioning a deck: its crossbar is reduced, and what is left is divided into sections that share no node.

ngspice walks every element several times a time point, and is many times faster while they fit the processor's
cache. Each section is small enough for that, and has a process of its own, so that a run uses every core.
"""

import math
import re
from dataclasses import dataclass
from itertools import compress

import numpy as np
from scipy import sparse
lazy from scipy.sparse.csgraph import connected_components, dijkstra

from hoptank.circuit.spice.cards import Card, Cards
from hoptank.circuit.spice.deck import Deck
from hoptank.circuit.spice.text import literal, parse_literal
from hoptank.circuit.values import Indices, Matrix
from hoptank.sim.ngspice.callbacks import source_name
from hoptank.sim.ngspice.reduction import Reduction

# Microsiemens beside a source's 1 would otherwise fail the pivot test, and force an order that fills in.
_PIVOTS = ".options sparse pivrel=1e-15"
# ngspice hands each point over and keeps none, so its memory doesn't grow.
_SAVE = ".save none"
# A deck is divided only if nothing but its nodes joins its elements, and only its noise sources draw random numbers.
_KINDS = "bcdegirvx"
_DOT_CARDS = (".option", ".model", ".param", ".func", ".temp")
_HIDDEN = re.compile(r"\.global|\.lib|\.inc|trrandom|trnoise|gauss|unif|\brand|\blimit\s*\(", re.IGNORECASE)
_BRANCH = re.compile(r"\bi\s*\(|@|\bpoly\b|\b[a-z]\w*\.\w")
_NOISE = re.compile(r"trrandom ?\( ?\d+ (\d[-+.\w]*) 0 \S+ \S+ ?\)")


@dataclass(frozen=True, eq=False)
class Partition:
    """What it takes to run a deck, or a copy with the same resistors, partitioned.

    Attributes:
        library: ngspice's shared library.
        sections: the most sections to divide it into.
        rate: the fastest rate of the couplings that are reduced, per second.
        bus_rate: the rate at which the neurons of a cut bus undo a change in it, through that bus and those couplings.
        miss: the volts by which a forecast of the outputs may miss, on a step of 1 / `rate`.
    """

    library: str
    reduction: Reduction
    sections: int
    rate: float
    bus_rate: float
    miss: float

    @property
    def reduced(self) -> int:
        """How many resistors leave the deck."""
        return len(self.reduction.resistors)


@dataclass(frozen=True, eq=False)
class Instructions:
    """What the worker is told.

    External source k carries row k of `siemens` times the voltages of `ports`. Those with later numbers
    hold the nodes `noise_nodes` at the samples that the deck `noise` draws for them.

    Attributes:
        decks: one for each section.
        saved: the nodes to record.
        interval: the seconds for which a noise sample is held; infinite without noise.
        stop: the second at which the run ends.
    """

    library: str
    decks: list[str]
    ports: list[str]
    siemens: Matrix
    buses: Indices
    saved: list[str]
    noise: str
    noise_nodes: list[str]
    interval: float
    stop: float
    rate: float
    bus_rate: float
    miss: float


def instructions(deck: Deck, partition: Partition) -> Instructions:
    reduction, header, cards = partition.reduction, deck.header, Cards(deck, klu=False)
    fed = [f"{source_name('i', k)} 0 {node} external" for k, node in enumerate(reduction.driven)]
    elements = [card for card in cards.elements if card[0] not in reduction.resistors]
    elements += [Card(line.lower().split()) for line in (*reduction.lines, *fed)]
    interval = header.noise_interval * header.time_unit or math.inf
    sources = [card for card in elements if _is_noise(card, interval)]
    groups, neurons = [], {*header.nodes(), *(card[1] for card in sources)}
    if partition.sections > 1 and _divisible(cards, elements, interval):
        groups = _sections(cards, elements, neurons, reduction.ports, partition.sections)
    noise, clock = "", []
    if len(groups) < 2:
        groups, sources = [elements], []
    elif sources:
        # ngspice draws a seed's numbers for all the sources in turn, so they have to run together.
        times = (interval, (deck.stop + 2 * header.noise_interval) * header.time_unit, 0, 2 * interval)
        noise = cards.only(sources, [f".tran {' '.join(map(literal, times))} uic", _SAVE])
        clock = [" ".join(["Vfed_clock fed_clock 0", *sources[0][3:]])]
        for k, card in enumerate(sources, start=len(fed)):
            card[:] = source_name("v", k), *card[1:3], "external"
    pivots = [] if any("pivrel" in line.lower() for line in cards.dot_cards) else [_PIVOTS]
    return Instructions(
        library=partition.library,
        decks=[cards.only(group, [*clock, *pivots, cards.transient, _SAVE]) for group in groups],
        ports=reduction.ports,
        siemens=reduction.siemens,
        buses=reduction.buses,
        saved=header.nodes(),
        noise=noise,
        noise_nodes=[card[1] for card in sources],
        interval=interval,
        stop=deck.stop * header.time_unit,
        rate=partition.rate,
        bus_rate=partition.bus_rate,
        miss=partition.miss,
    )


def _is_noise(card: Card, interval: float) -> bool:
    """Whether a card is a source that draws a sample at each multiple of `interval`."""
    source = card.kind == "v" and card[2:3] == ["0"] and _NOISE.fullmatch(" ".join(card[3:]))
    return bool(source and math.isclose(parse_literal(source[1]), interval, rel_tol=1e-10))


def _sections(
    cards: Cards, elements: list[Card], neurons: set[str], ports: list[str], most: int
) -> list[list[Card]]:
    """The elements in groups of like size, each with its own copy of those that the nodes `neurons` can't affect.

    Such are the control voltages and the cut buses. The first group has every one of them that is among the `ports`.
    """
    count, held = len(elements), cards.ideal_sources()
    number: dict[str, int] = {}
    causes, seeds = [], []
    for k, card in enumerate(elements):
        for node in sorted(card.nodes):
            place = number.setdefault(node, count + len(number))
            causes += [(place, k), (k, place)] if held.get(node, card) is card else [(place, k)]
            seeds += [k] * (node in neurons)
    graph = sparse.csr_array((np.ones(len(causes)), np.transpose(causes)), shape=(count + len(number),) * 2)
    affected = _reached(graph, seeds)
    own = np.flatnonzero(affected)
    island = connected_components(graph[own][:, own], directed=False)[1]
    sizes = np.bincount(island)
    # An island goes to the section in which its middle falls.
    section = ((np.cumsum(sizes) - sizes / 2) * most // len(own))[island]
    groups = [own[section == each].tolist() for each in np.unique(section)]
    if groups:
        groups[0] += [number[port] for port in ports if port in number and not affected[number[port]]]
    return [list(compress(elements, _reached(graph.T, group))) for group in groups]


def _reached(graph: Matrix, starts: list[int]) -> np.ndarray:
    return np.isfinite(dijkstra(graph, indices=starts, min_only=True))


def _divisible(cards: Cards, elements: list[Card], interval: float) -> bool:
    text = "\n".join(" ".join(card) for card in elements if not _is_noise(card, interval))
    return (
        all(card.kind in _KINDS and len(card) > 2 for card in elements)
        and all(line.lower().startswith(_DOT_CARDS) for line in cards.dot_cards)
        and not _HIDDEN.search("\n".join([text, *cards.statements]))
        and not _BRANCH.search(text)
    )
