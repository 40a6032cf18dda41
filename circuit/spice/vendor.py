"""A vendor's op-amp model, read once and carried inside every deck."""

import math
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from hoptank.circuit.errors import InputError, located
from hoptank.circuit.inputs import protect, read_bytes
from hoptank.circuit.spice.model_file import Scope, read_model_file, split_parameters
from hoptank.circuit.spice.pinout import ROLES, pin_order
from hoptank.circuit.spice.pspice import CONSTANTS, Translator

#: The op-amp's subcircuit in a deck. Its pins are in the order of `ROLES`.
NAME = "vendor_opamp"
_MAX_BYTES = 20_000_000
_MOST_PARTS, _DEEPEST = 100_000, 50


@dataclass(frozen=True, kw_only=True)
class Measured:
    """What a trial in ngspice found.

    Attributes:
        rest: each node's voltage at the operating point of a follower of 0 V. A deck starts every op-amp there.
            Asked for the operating point of a whole network, ngspice often finds none, or a false one.
        offset_volts: how far above its + input the op-amp holds its - input.
        bias_amps: the current into its - input.
        bandwidth: its gain-bandwidth in Hz, which is `inf` for a model without a pole.
    """

    rest: tuple[tuple[str, float], ...]
    offset_volts: float = 0.0
    bias_amps: float = 0.0
    bandwidth: float = math.inf


@dataclass(frozen=True, repr=False)
class VendorOpAmp:
    """An op-amp from a model file.

    Attributes:
        name: its subcircuit's, in the file.
        pins: what the file calls the pins that were taken for `ROLES`.
        cards: that subcircuit and all that it uses, in plain ngspice.
        measured: None until it has been tried.
    """

    name: str
    pins: tuple[str, ...]
    cards: tuple[str, ...]
    measured: Measured | None = None

    def __repr__(self) -> str:
        return f"<op-amp model {self.name}>"

    @staticmethod
    def of(source: object, subckt: str | None = None) -> VendorOpAmp:
        """From a path. `subckt` names the op-amp, where the file has several."""
        if isinstance(source, VendorOpAmp):
            if subckt and subckt.lower() != source.name.lower():
                raise InputError(
                    f"opamp_subckt is {subckt!r:.60}, but {source.name} was read; set opamp_file too"
                )
            return source
        if not isinstance(source, str | os.PathLike):
            raise InputError(f"opamp_file is {source!r:.60}; expected a path in quotes")
        with located("opamp_file: "):
            content = read_bytes(protect(Path(source)))
        with located(f"opamp_file: {source}: "):
            if len(content) > _MAX_BYTES:
                raise InputError(
                    f"it is larger than the limit of {_MAX_BYTES // 10**6} MB; keep just the op-amp's part"
                )
            # Comments may be in any encoding, and the cards are ASCII.
            file = read_model_file(content.decode("utf-8-sig", "surrogateescape"))
            opamp = _chosen(file, subckt, Path(source).stem)
            if len(opamp.pins) != len(ROLES):
                raise InputError(
                    f"{opamp.name:.60} has {len(opamp.pins)} pins; expected five: {' '.join(ROLES)}."
                    " Put it inside a subcircuit with those, and wire its other pins there"
                )
            order = pin_order(opamp.pins, opamp.comments)
            opamp.pins = [opamp.pins[place] for place in order]
            return VendorOpAmp(opamp.name, tuple(opamp.pins), _Linker(file).linked(opamp))


def _chosen(file: Scope, subckt: str | None, stem: str) -> Scope:
    """The one that is asked for; else the only one with five pins that no other uses; else the file's namesake."""
    used = {scope.subcircuit(call[0][-1]) for scope in file.inwards() for call in _calls(scope)}
    outermost = [scope for scope in file.subcircuits.values() if scope not in used]
    found = [scope for scope in outermost if len(scope.pins) == len(ROLES)]
    namesake = file.subcircuit(stem)
    if subckt is None and len(found) == 1:
        return found[0]
    if chosen := file.subcircuit(subckt) if subckt else namesake:
        return chosen
    if subckt is None and len(outermost) == 1:
        return outermost[0]
    if not outermost:
        raise InputError(
            "expected an outermost .subckt, and found none; give a SPICE model in ASCII or UTF-8"
        )
    names = ", ".join(scope.name for scope in found or outermost)
    lacking = f"it has no .subckt {subckt!r:.60}" if subckt else "it holds several models"
    raise InputError(f"{lacking}; set opamp_subckt to one of {names:.200}")


def _calls(scope: Scope) -> Iterator[tuple[list[str], str]]:
    return (split_parameters(card) for card in scope.cards if card[0] in "xX")


class _Linker:
    """Writes an op-amp and the subcircuits that it uses side by side, under names that no deck has."""

    def __init__(self, file: Scope) -> None:
        self.file, self.cards = file, list[str]()
        self.names: dict[Scope, str] = {}
        self.parts: dict[Scope, int] = {}
        declared = [scope.defaults for scope in file.inwards()]
        declared += [card for scope in file.inwards() for card in scope.cards if card[0] == "."]
        defined = set(re.findall(r"\b(\w+) ?=(?!=)", " ".join(declared).lower()))
        self.constants = {name: value for name, value in CONSTANTS.items() if name not in defined}

    def linked(self, opamp: Scope) -> tuple[str, ...]:
        translator = Translator(self.file, self.constants)
        self.cards += [
            translator.assignments(card) for card in self.file.cards if re.match(r"(?i)\.(param|func)", card)
        ]
        self._write(opamp, ())
        return tuple(self.cards)

    def _write(self, scope: Scope, callers: tuple[Scope, ...]) -> None:
        if scope in callers or len(callers) > _DEEPEST:
            raise InputError(f"{scope.name:.60} uses itself, or lies over {_DEEPEST} subcircuits deep")
        if scope in self.names:
            return
        name = self.names[scope] = f"{NAME}_{len(self.names)}_" if callers else NAME
        translator, self.parts[scope] = Translator(scope, self.constants), len(scope.cards)
        # It no longer stands inside the subcircuits that it was defined in, so it takes their functions along.
        functions = [
            card
            for outer in list(scope.outwards())[1:-1]
            for card in outer.cards
            if card.lower().startswith(".func")
        ]
        body = []
        for card in (*functions, *scope.cards):
            if card[0] in "xX":
                card = self._call(card, (*callers, scope))
            with located(f"{card.split()[0]:.40} in {scope.name:.60}: "):
                body += translator.cards(card)
        head = translator.assignments(_with_parameters([".subckt", name, *scope.pins], scope.defaults))
        cards = [head, *translator.models.values(), *body, ".ends"]
        if "gnd" in map(str.lower, scope.pins):
            # To ngspice that name is ground itself.
            cards = [re.sub(r"(?i)(?<=[ (,])gnd(?![^ ),])", "gnd_pin", card) for card in cards]
        self.cards += cards

    def _call(self, card: str, callers: tuple[Scope, ...]) -> str:
        (*words, name), parameters = split_parameters(card)
        caller = callers[-1]
        if (called := caller.subcircuit(name)) is None:
            raise InputError(f"{caller.name:.60} uses .subckt {name:.60}, which the file lacks; copy it in")
        self._write(called, callers)
        self.parts[caller] += self.parts[called]
        if self.parts[caller] > _MOST_PARTS:
            raise InputError(f"{caller.name:.60} has more parts than the limit of {_MOST_PARTS:,}")
        return _with_parameters([*words, self.names[called]], parameters)


def _with_parameters(words: list[str], parameters: str) -> str:
    return " ".join([*words, "params:", parameters] if parameters else words)
