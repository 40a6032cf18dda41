"""Partitioning a deck: the crossbar is driven by sources that follow the amplifiers, not by the amplifiers.

ngspice spends most of a large network's time factorising its matrix, at a cost of N^3. Cut between the
outputs and the crossbar, the matrix has no fill-in, and every part is still simulated. The cut is made
in the deck's text, so an edited deck keeps its edits.
"""

import re
from collections import defaultdict
from dataclasses import dataclass

from hoptank.circuit.spice.cards import Card, Cards
from hoptank.circuit.spice.deck import Deck
from hoptank.circuit.spice.text import literal, parse_literal

_SIGNAL = re.compile(r"(?:x|mul)(\d+)(?:_n)?")
_SUM = re.compile(r"(u|sum)\d+")
_OHMS = re.compile(r"(?:r ?= ?)?((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,2})?[a-z]*)")
# pivrel: microsiemens beside a source's 1 would otherwise fail the pivot test, and force an order that fills in.
# .save none: ngspice hands each point over and keeps none, so its memory doesn't grow.
_SETTINGS = [".options pivrel=1e-9", ".save none"]


@dataclass(frozen=True)
class Partition:
    """What it takes to run a deck partitioned.

    Attributes:
        library: ngspice's shared library.
        rate: the fastest rate of the couplings that are cut, per second.
        volts: half the range of the outputs.
    """

    library: str
    rate: float
    volts: float


@dataclass(frozen=True)
class Instructions(Partition):
    """What the worker is told. Source `Vfollow<k>` follows the node `followed[k]`."""

    followed: list[str]
    saved: list[str]


def partitioned_deck(deck: Deck, partition: Partition) -> tuple[str, Instructions] | None:
    """The text of the partitioned deck and how to drive it, or None unless most of its couplings can be cut."""
    followed: defaultdict[str, list[str]] = defaultdict(list)
    loads: defaultdict[str, float] = defaultdict(float)
    cards, cut, uncut = Cards(deck), 0, 0
    for card in cards.elements:
        if not (ends := _coupling(card)):
            continue
        node, target = ends
        value = _OHMS.fullmatch(" ".join(card[3:]))
        if not (_SUM.fullmatch(target) and value and (ohms := parse_literal(value[1]))):
            uncut += 1
            continue
        cut += 1
        loads[target] += 1 / ohms
        # Norton's equivalent of a resistor from an ideal source has one entry in the matrix, not four.
        followed[node].append(f"G{card[0]} 0 {target} {node}_copy 0 {literal(1 / ohms)}")
        card.clear()
    if cut <= uncut:
        return None
    # ngspice lays its matrix out in the deck's order and walks it by column, so this order halves its time.
    sources = [
        line
        for k, (node, couplings) in enumerate(followed.items())
        for line in (f"Vfollow{k} {node}_copy 0 external", *couplings)
    ]
    shunts = [f"Rnorton_{node} {node} 0 {literal(1 / siemens)}" for node, siemens in loads.items()]
    instructions = Instructions(**vars(partition), followed=list(followed), saved=deck.header.nodes())
    return cards.text([*sources, *shunts, *_SETTINGS]), instructions


def _coupling(card: Card) -> tuple[str, str] | None:
    """The ends of a resistor that leads from an output or a multiplier to another neuron, in that order."""
    if card.kind != "r" or len(card) < 4:
        return None
    for node, target in (card[1:3], card[2:0:-1]):
        if signal := _SIGNAL.fullmatch(node):
            # Buses are not cut: they are stiff, and fill in little.
            own = ("0", f"u{signal[1]}", f"sum{signal[1]}")
            return None if target in own or target.startswith(("bus", "colbus")) else (node, target)
    return None
