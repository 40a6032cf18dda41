"""A deck taken apart into its cards, so that a test fixture can be wired into a copy of it."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import compress
from pathlib import Path

from hoptank.circuit.errors import InputError
from hoptank.circuit.spice import includes
from hoptank.circuit.spice.deck import KLU_OPTIONS, Deck
from hoptank.circuit.spice.text import literal

_COMMENT = re.compile(r"^[ \t]*\*.*|(;|[ \t]\$[ \t]).*", re.MULTILINE)
_CONTINUATION = re.compile(r"\n\s*\+")
_END = re.compile(r"^[ \t]*\.end[ \t]*$", re.IGNORECASE | re.MULTILINE)
_VOLTAGE = re.compile(r"\bv\(([^()]*)\)")
# The copy runs an analysis of its own, and may lack the nodes that these name.
_ANALYSIS = (".tran", ".save", ".print", ".plot", ".probe", ".meas", ".four")
_SENSING = re.compile(r"^[fhw]|\bi ?\(|@", re.MULTILINE)
_PINS = {"e": 4, "g": 4, "s": 4, "m": 4, "q": 3, "j": 3}


class Card(list[str]):
    """The words of one element outside any subcircuit, in lower case. An empty card is left out of the deck."""

    @property
    def kind(self) -> str:
        return self[0][0]

    @property
    def pins(self) -> list[str]:
        if self.kind != "x":
            return [word for word in self[1 : 1 + _PINS.get(self.kind, 2)] if re.fullmatch(r"[^=({]+", word)]
        return re.split(r"params:|\S+\s*=", " ".join(self))[0].split()[1:-1]

    @property
    def nodes(self) -> set[str]:
        """Its pins, and the nodes that its formula reads."""
        read = " ".join(_VOLTAGE.findall(" ".join(self))).replace(",", " ").split()
        return {*self.pins, *read} - {"0", "gnd"}

    @property
    def drives(self) -> bool:
        """Whether it sets the voltage of its first pin."""
        return len(self) > 3 and (self.kind in "veh" or (self.kind == "b" and self[3][0] == "v"))

    def move(self, node: str, to: str) -> None:
        """Take its pins off one node, and put them on another."""
        for k, pin in enumerate(self.pins, start=1):
            if pin == node:
                self[k] = to


class Cards:
    """An editable copy of a deck, with the files that it includes. Subcircuits and dot cards stay as text."""

    def __init__(self, deck: Deck, *, klu: bool = True) -> None:
        """Without `klu`, the options with which hoptank asks for that solver are left out."""
        self._deck = deck
        title, _, body = (deck.text if klu else deck.text.replace(f" {KLU_OPTIONS}", "")).partition("\n")
        self._lines: list[Card | str] = [title]
        self._analysis: list[str] = []
        self._subcircuits: dict[str, list[Card]] = {}
        #: The dot cards outside any subcircuit, but for those of the analysis.
        self.dot_cards: list[str] = []
        depth, within = 0, []
        for line in _flattened(body, deck.folder or Path()).split("\n"):
            words = line.lower().split()
            if not words:
                continue
            if words[0].startswith(_ANALYSIS):
                self._analysis.append(line)
                continue
            if words[0] == ".end":
                break
            if words[0] == ".subckt" and not depth:
                within = self._subcircuits["".join(words[1:2])] = []
            depth += (words[0] == ".subckt") - (words[0] == ".ends")
            if depth == 1 and words[0] != ".ends":
                within.append(Card(words))
            elif not depth and words[0][0] == "." and words[0] != ".ends":
                self.dot_cards.append(line.strip())
            self._lines.append(line if depth or words[0][0] == "." else Card(words))
        self.elements = [line for line in self._lines if isinstance(line, Card)]
        #: Every line but the title, the elements and the analysis.
        self.statements = [line for line in self._lines[1:] if isinstance(line, str)]

    @property
    def transient(self) -> str:
        """The deck's own `.tran` line."""
        return next(line for line in self._analysis if line.split()[0].lower() == ".tran")

    def ideal_sources(self) -> dict[str, Card]:
        """For each node that is held whatever its load, the element that holds it. None is, where a current is read."""
        pins: dict[str, list[bool]] = {}

        def held(cards: list[Card]) -> dict[str, Card]:
            if _SENSING.search("\n".join(map(" ".join, cards))):
                return {}
            found = {card[1]: card for card in cards if card.drives and card[2] == "0"}
            for card in (card for card in cards if card.kind == "x"):
                own = card.pins
                found |= dict.fromkeys(compress(own, pins.get(card[len(own) + 1], ())), card)
            return found

        # A subcircuit that is used before its definition counts as holding nothing.
        for name, (heading, *cards) in self._subcircuits.items():
            nodes = held(cards)
            pins[name] = [pin in nodes for pin in heading[2:]]
        return held(self.elements)

    def deck(self, added: Iterable[str], *, first_step: float, max_step: float, stop: float) -> Deck:
        """The copy as it now stands, with more lines and a transient of its own, whose times are in seconds.

        It saves every node: ngspice takes a time that grows as their square to look up a list of them.
        """
        transient = f".tran {' '.join(map(literal, (first_step, stop, 0, max_step)))} uic"
        lines = [line if isinstance(line, str) else " ".join(line) for line in self._lines]
        return replace(self._deck, text="\n".join([*lines, *added, ".save all", transient, ".end\n"]))

    def only(self, elements: Iterable[Card], added: Iterable[str]) -> str:
        """A deck with the same statements and no analysis, of these elements and then more lines."""
        return "\n".join([str(self._lines[0]), *self.statements, *map(" ".join, elements), *added, ".end\n"])


def _flattened(text: str, folder: Path, within: tuple[Path, ...] = ()) -> str:
    """One card a line, without comments. A file that can't be found is left for ngspice to look for."""

    def spliced(card: re.Match[str]) -> str:
        if card[1].lower() == "lib" or not (file := includes.included(card, folder)):
            return card[0]
        path, lines = file
        if path in within:
            raise InputError(f"{path} includes itself")
        return _flattened(_END.sub("", lines), path.parent, (*within, path))

    return includes.CARD.sub(spliced, _CONTINUATION.sub(" ", _COMMENT.sub("", text)))
