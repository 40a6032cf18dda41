"""Reducing a deck's crossbar to a sparse matrix, which says what current each of its ends gets from the others.

A conductance between two nodes acts on each as that conductance to ground, beside a current that follows the
other node. Only the currents leave the deck, so the amplifiers and the summing nodes keep their whole loads. The
values are read from the deck's text, so an edited deck keeps its edits.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from scipy import sparse
lazy from scipy.sparse.csgraph import connected_components

from hoptank.circuit.network.parasitics import kron_reduced
from hoptank.circuit.spice.cards import Card, Cards
from hoptank.circuit.spice.deck import Deck
from hoptank.circuit.spice.text import literal, parse_literal
from hoptank.circuit.values import Array, Indices, Matrix

# Buses are stiff, so their nodes are neither of these, and their resistors stay in the deck unless they are cut.
_SIGNAL = re.compile(r"(?:x|mul)(\d+)(?:_n)?")
_SUM = re.compile(r"(?:u|sum)(\d+)")
_OHMS = re.compile(r"(?:r ?= ?)?((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,2})?[a-z]*)")
# Resistive wires join every end to every other. A path with less than this share of an end's conductance is no
# stiff one, so it goes in the matrix even if it leads to a bus.
_FAINT = 1e-3


@dataclass(frozen=True, eq=False)
class Reduction:
    """A crossbar, as its ends see it.

    Attributes:
        resistors: the names of the cards that it replaces.
        lines: the resistors that take their place.
        ports: the nodes whose voltages it reads.
        driven: the nodes into which it sends a current.
        siemens: the current into each driven node, for a volt on each port.
        buses: which of the driven nodes are the summing nodes of cut buses.
    """

    resistors: frozenset[str]
    lines: list[str]
    ports: list[str]
    driven: list[str]
    siemens: Matrix
    buses: Indices


def reduce_crossbar(deck: Deck, buses: Collection[str]) -> Reduction | None:
    """None unless most of the deck's couplings are plain resistors.

    The inputs of `buses` are reduced too, if ideal sources hold their outputs and the neurons'. Only then can each
    section have a copy of them.
    """
    cards = Cards(deck)
    plain = [(card, ohms) for card in cards.elements if (ohms := _plain_ohms(card))]
    taken = {id(card) for card, _ in plain}
    others = [card for card in cards.elements if id(card) not in taken]
    number: dict[str, int] = {}
    ends = [number.setdefault(node, len(number)) for card, _ in plain for node in card[1:3]]
    nodes, (one, other) = list(number), np.array(ends, np.int64).reshape(-1, 2).T
    signal, summing = _owners(_SIGNAL, nodes), _owners(_SUM, nodes)
    sources = cards.ideal_sources()
    held = np.array([node in sources for node in nodes], bool)
    if sources.keys() >= set(buses) and held[signal >= 0].all():
        # They count as one more neuron.
        summing[np.isin(nodes, [f"{bus}_sum" for bus in buses])] = deck.header.neurons
    named = set(re.findall(r"\w+", " ".join([*map(" ".join, others), *cards.statements]).lower()))
    taps = np.array([node.isidentifier() and node not in named for node in nodes], bool)
    taps = _anchored(taps & (signal < 0) & (summing < 0), one, other)

    def couples(a: Indices, b: Indices) -> np.ndarray:
        return (signal[a] >= 0) & (summing[b] >= 0) & (signal[a] != summing[b])

    replaced = taps[one] | taps[other] | couples(one, other) | couples(other, one)
    siemens = 1 / np.array([ohms for _, ohms in plain])[replaced]
    links = _between_ends(one[replaced], other[replaced], siemens, taps)
    a, b, total = links.row, links.col, links.sum(axis=1)
    owner = np.maximum(signal, summing)
    local = (owner[a] < 0) | (owner[b] < 0) | (owner[a] == owner[b])
    kept = local & (links.data > _FAINT * np.minimum(total[a], total[b]))
    left = sum(card.kind == "r" and any(map(_SIGNAL.fullmatch, card[1:3])) for card in others)
    if np.count_nonzero(~kept & couples(a, b)) <= left:
        return None

    cut = sparse.csr_array((links.data[~kept], (a[~kept], b[~kept])), shape=links.shape)
    loads = cut.sum(axis=1)
    # A load changes nothing at an ideal source.
    driven = np.flatnonzero((loads > 0) & ~held)
    ports = np.unique(cut[driven].indices)
    lines = [f"Rload_{nodes[k]} {nodes[k]} 0 {literal(1 / loads[k])}" for k in driven]
    for k in np.flatnonzero(kept & (a < b) & ~(held[a] & held[b])):
        lines.append(f"Rpath_{k} {nodes[a[k]]} {nodes[b[k]]} {literal(1 / links.data[k])}")
    return Reduction(
        resistors=frozenset(plain[k][0][0] for k in np.flatnonzero(replaced)),
        lines=lines,
        ports=[nodes[k] for k in ports],
        driven=[nodes[k] for k in driven],
        siemens=cut[driven][:, ports],
        buses=np.flatnonzero(summing[driven] == deck.header.neurons),
    )


def _plain_ohms(card: Card) -> float:
    """The value of a resistor between two nodes that is just a number, and 0 for any other card."""
    if card.kind != "r" or not (value := _OHMS.fullmatch(" ".join(card[3:]))):
        return 0.0
    return parse_literal(value[1]) if len({"0", "gnd", *card[1:3]}) == 4 else 0.0


def _owners(kind: re.Pattern[str], nodes: list[str]) -> Indices:
    """The neuron that each node of a kind belongs to, and -1 for the other nodes."""
    return np.array([int(match[1]) if (match := kind.fullmatch(node)) else -1 for node in nodes], np.int64)


def _anchored(taps: np.ndarray, one: Indices, other: Indices) -> np.ndarray:
    """Those of the taps that have a path to some other node. The rest have no voltage to solve for."""
    if not taps.any():
        return taps
    graph = sparse.coo_array((np.ones(len(one)), (one, other)), shape=(len(taps),) * 2)
    island = connected_components(graph, directed=False)[1]
    return taps & np.isin(island, island[~taps])


def _between_ends(one: Indices, other: Indices, siemens: Array, taps: np.ndarray) -> sparse.coo_array:
    """The conductance between each two nodes once the taps are eliminated, in both directions."""
    links = sparse.coo_array((siemens, (one, other)), shape=(len(taps),) * 2)
    if taps.any():
        ends = np.flatnonzero(~taps & np.isin(np.arange(len(taps)), [one, other]))
        upper = sparse.coo_array(np.triu(-kron_reduced(links, ends, np.flatnonzero(taps), len(ends)), 1))
        links = sparse.coo_array((upper.data, (ends[upper.row], ends[upper.col])), shape=links.shape)
    return (links + links.T).tocoo()
