"""Partitioning a deck: its crossbar is reduced, and what is left is divided into sections that share no node.

ngspice walks every element several times a time point, and is many times faster while they fit the processor's
cache. Each section is small enough for that, and has a process of its own, so that a run uses every core.
"""

import math
import os
import re
from dataclasses import dataclass

import numpy as np
from scipy import sparse
lazy from scipy.sparse.csgraph import connected_components

from hoptank.circuit.spice.cards import Card, Cards
from hoptank.circuit.spice.deck import Deck
from hoptank.circuit.spice.text import literal, parse_literal
from hoptank.circuit.values import Matrix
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
        miss: the volts by which a forecast of the outputs may miss, on a step of 1 / `rate`.
    """

    library: str
    reduction: Reduction
    sections: int
    rate: float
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
    saved: list[str]
    noise: str
    noise_nodes: list[str]
    interval: float
    stop: float
    rate: float
    miss: float


def instructions(deck: Deck, partition: Partition) -> Instructions:
    reduction, header, cards = partition.reduction, deck.header, Cards(deck, klu=False)
    fed = [f"{source_name('i', k)} 0 {node} external" for k, node in enumerate(reduction.driven)]
    elements = [card for card in cards.elements if card[0] not in reduction.resistors]
    elements += [Card(line.lower().split()) for line in (*reduction.lines, *fed)]
    interval = header.noise_interval * header.time_unit or math.inf
    sources = [card for card in elements if _is_noise(card, interval)]
    groups = _sections(cards, elements, sources, partition.sections)
    noise, clock = "", []
    if len(groups) == 1:
        sources = []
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
        saved=header.nodes(),
        noise=noise,
        noise_nodes=[card[1] for card in sources],
        interval=interval,
        stop=deck.stop * header.time_unit,
        rate=partition.rate,
        miss=partition.miss,
    )


def _is_noise(card: Card, interval: float) -> bool:
    """Whether a card is a source that draws a sample at each multiple of `interval`."""
    source = card.kind == "v" and card[2:3] == ["0"] and _NOISE.fullmatch(" ".join(card[3:]))
    return bool(source and math.isclose(parse_literal(source[1]), interval, rel_tol=1e-10))


def _sections(cards: Cards, elements: list[Card], noise: list[Card], most: int) -> list[list[Card]]:
    """The elements in groups of like size. Each has its own copy of the sources that follow only the time."""
    if most == 1 or not hasattr(os, "fork") or not _divisible(cards, elements, noise):
        return [elements]
    drawn, nodes = set(map(id, noise)), [card.nodes for card in elements]
    shared: dict[str, Card] = {}
    for node, card in cards.ideal_sources().items():
        if id(card) not in drawn and card.nodes.difference(shared) == {node}:
            shared[node] = card
    number: dict[str, int] = {}
    edges = [
        (k, len(elements) + number.setdefault(node, len(number)))
        for k, own in enumerate(nodes)
        for node in sorted(own.difference(shared))
    ]
    graph = sparse.coo_array(
        (np.ones(len(edges)), np.transpose(edges)), shape=(len(elements) + len(number),) * 2
    )
    island = connected_components(graph, directed=False)[1][: len(elements)]
    sizes = np.bincount(island)
    # An island goes to the section in which its middle falls.
    section = ((np.cumsum(sizes) - sizes / 2) * most // len(elements))[island]
    copied, groups = set(map(id, shared.values())), []
    for each in np.unique(section):
        members = [k for k in np.flatnonzero(section == each) if id(elements[k]) not in copied]
        read = {*nodes[k] for k in members}
        for node in reversed(shared):
            if node in read:
                read |= shared[node].nodes
        groups.append(
            [*(card for node, card in shared.items() if node in read), *(elements[k] for k in members)]
        )
    return [group for group in groups if group]


def _divisible(cards: Cards, elements: list[Card], noise: list[Card]) -> bool:
    drawn = set(map(id, noise))
    text = "\n".join(" ".join(card) for card in elements if id(card) not in drawn)
    return (
        all(card.kind in _KINDS and len(card) > 2 for card in elements)
        and all(line.lower().startswith(_DOT_CARDS) for line in cards.dot_cards)
        and not _HIDDEN.search("\n".join([text, *cards.statements]))
        and not _BRANCH.search(text)
    )
