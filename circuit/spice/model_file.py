"""A SPICE model file, read into its subcircuits. No card that could run a command or open a file gets through."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from hoptank.circuit.errors import InputError, located

_DEVICES = "bcdefghijklmqrstvwxz"
_DEFINITIONS = (".model", ".param", ".func", ".nodeset")
# A test bench's own cards. The deck has an analysis and options of its own.
_BENCH = re.compile(
    r"\.(end|ic|title|temp|op|ac|dc|tran|probe|print|plot|save|backanno|opt\w*(?!.*scale))(\s|$)"
)
# PSpice's schematics name their nodes $N_0001. After any other dollar sign comes a comment.
_COMMENT = re.compile(r"^\s*\*.*|;.*|(^|\s)\$(?![NnGg]_).*")
_MICRO = re.compile("[\N{MICRO SIGN}\N{GREEK SMALL LETTER MU}\udcb5]")
_FOREIGN = re.compile(r'[^ -~]|[`"\\]')
_END_OF_FILE = "\x1a"
_DEEPEST = 20
LONGEST_CARD = 20_000


@dataclass(eq=False)
class Scope:
    """A subcircuit, or the file around them all.

    Attributes:
        defaults: the parameters on its `.subckt` line.
        comments: the comment lines just above that line, and those just below it.
    """

    name: str = ""
    pins: list[str] = field(default_factory=list)
    defaults: str = ""
    comments: list[str] = field(default_factory=list)
    parent: Scope | None = None
    cards: list[str] = field(default_factory=list)
    models: dict[str, str] = field(default_factory=dict)
    subcircuits: dict[str, Scope] = field(default_factory=dict)

    def outwards(self) -> Iterator[Scope]:
        """Itself, and then each scope around it."""
        yield self
        if self.parent:
            yield from self.parent.outwards()

    def inwards(self) -> Iterator[Scope]:
        """Itself, and every scope inside it."""
        yield self
        for inner in self.subcircuits.values():
            yield from inner.inwards()

    def model(self, name: str) -> str | None:
        """The type and parameters of the `.model` that goes by a name here."""
        key = name.lower()
        return next((scope.models[key] for scope in self.outwards() if key in scope.models), None)

    def subcircuit(self, name: str) -> Scope | None:
        key = name.lower()
        return next((scope.subcircuits[key] for scope in self.outwards() if key in scope.subcircuits), None)


def read_model_file(text: str) -> Scope:
    """Outside the subcircuits only definitions count, so a title or a test bench does no harm."""
    scope = file = Scope()
    for number, card, comments in _cards(text):
        first = card.split()[0].lower()
        if scope.name and not scope.cards and not scope.models:
            scope.comments += comments
        if _BENCH.match(card.lower()) or (scope is file and not re.match(r"\.[a-z]", first)):
            continue
        with located(f"line {number}: "):
            if foreign := _FOREIGN.search(card):
                raise InputError(f"{foreign[0]!a} has no meaning in SPICE; take it out, or make it a comment")
            if len(card) > LONGEST_CARD:
                raise InputError(
                    f"this card is longer than the limit of {LONGEST_CARD:,} characters; split it up"
                )
            if first == ".subckt":
                scope = _opened(card, comments, scope)
            elif first == ".ends" and scope.parent:
                scope = scope.parent
            elif first == ".ends":
                raise InputError("this .ends closes no .subckt; take it out")
            else:
                _add(card, first, scope)
    if scope is not file:
        raise InputError(f".subckt {scope.name:.60} has no .ends; add one")
    return file


def split_parameters(card: str) -> tuple[list[str], str]:
    """The words of a `.subckt` or an X card before its parameters, and those parameters."""
    words, *rest = re.split(r"(?i)(?<!\S)(?=params:|[^\s=]+\s*=)", card, maxsplit=1)
    return re.findall(r"[^\s,()]+", words), re.sub(r"(?i)params:", "", "".join(rest)).strip()


def _cards(text: str) -> Iterator[tuple[int, str, list[str]]]:
    """Each card on one line, with the number of the line that it starts on and the comments above it."""
    cards: list[tuple[int, list[str], list[str]]] = []
    comments: list[str] = []
    # Not splitlines, which also breaks at bytes that a comment may hold.
    for number, line in enumerate(re.split(r"\r\n?|\n", text), start=1):
        code, ended, _ = _MICRO.sub("u", _COMMENT.sub("", line)).replace("$", "_").partition(_END_OF_FILE)
        code = code.strip()
        if code.startswith("+") and cards:
            cards[-1][1].extend(code[1:].split())
        elif code:
            cards.append((number, code.split(), comments))
            comments = []
        elif line.strip():
            comments.append(line)
        if ended:
            break
    return ((number, " ".join(words), above) for number, words, above in cards)


def _opened(card: str, comments: list[str], parent: Scope) -> Scope:
    # ST's models end the line with a word for the Eldo simulator.
    words, defaults = split_parameters(re.sub(r"(?i)\(analog\)", "", card))
    if len(words) < 2:
        raise InputError("this .subckt has no name; give it one")
    if words[1].lower() in parent.subcircuits:
        raise InputError(f"a second .subckt is named {words[1]:.60}; keep one of them")
    if len(list(parent.outwards())) > _DEEPEST:
        raise InputError(f"subcircuits are nested over {_DEEPEST} deep; look for a missing .ends")
    scope = parent.subcircuits[words[1].lower()] = Scope(words[1], words[2:], defaults, comments, parent)
    return scope


def _add(card: str, first: str, scope: Scope) -> None:
    if model := re.fullmatch(r"(?i)\.model (\S+) ([a-z].*)", card):
        scope.models.setdefault(model[1].lower(), model[2])
    elif first[0] == "x" and len(split_parameters(card)[0]) < 2:
        raise InputError(f"`{card:.60}` names no subcircuit; expected its nodes, and then that name")
    elif first in _DEFINITIONS or first[0] in _DEVICES:
        scope.cards.append(card)
    else:
        raise InputError(
            f"`{card.split()[0]:.30}` can't go in a deck; expected an unencrypted PSpice or ngspice model in one"
            " file, made of subcircuits of plain devices and .model, .param and .func cards"
        )
