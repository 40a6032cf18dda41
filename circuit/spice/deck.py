"""A deck's text, and the header that tells a reader how to turn its volts and seconds into model units."""

import re
from dataclasses import dataclass, field, fields
from pathlib import Path

from hoptank.circuit.errors import InputError, located
from hoptank.circuit.inputs import protect, read_text
from hoptank.circuit.seeds import MAX_SEED
from hoptank.circuit.spice.includes import every_included
from hoptank.circuit.spice.text import literal, parse_literal
from hoptank.circuit.values import positive, whole

FORMAT = 1
#: KLU is the faster solver, where ngspice has it. It keeps its first pivots for good, so none may be the slope of a
#: formula, which can vanish later. With a shunt at every node, and no test of their size, they are the diagonal's.
KLU_OPTIONS = "klu pivrel=1e-15 rshunt=1e30"
_TRAN = re.compile(r"^([ \t]*\.tran[ \t]+\S+[ \t]+)(\S+)", re.IGNORECASE | re.MULTILINE)
_SCRIPT = re.compile(r"^[^\S\n]*(\.control|\*#|\*ng_script)", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True, kw_only=True)
class Header:
    """What `check --netlist` must know about a deck."""

    neurons: int = field(metadata={"meaning": "outputs x0, x1, ...; inputs u0, u1, ..."})
    seed: int = field(metadata={"meaning": "of the start and the noise"})
    time_unit: float = field(metadata={"meaning": "t0: seconds in one unit of model time"})
    input_volts: float = field(metadata={"meaning": "k: volts in one unit of u"})
    output_volts: float = field(metadata={"meaning": "Vo: volts in one unit of x"})
    noise_interval: float = field(
        metadata={"meaning": "NT: model time that n0, n1, ... hold a sample; 0 if none"}
    )

    def nodes(self) -> list[str]:
        """What the deck saves: each x, each u, and each noise source."""
        return [
            f"{stem}{i}" for stem in ("xun" if self.noise_interval else "xu") for i in range(self.neurons)
        ]

    def lines(self) -> list[str]:
        entries = [(f"{f.name} = {getattr(self, f.name)}", f.metadata["meaning"]) for f in fields(self)]
        return [f"* hoptank_deck = {FORMAT}", *(f"* {entry:<26} ({meaning})" for entry, meaning in entries)]

    @staticmethod
    def parse(text: str) -> Header:
        pairs = re.findall(r"^[ \t]*\*[ \t]*(\w+)[ \t]*=[ \t]*(\S+)", text, re.MULTILINE)
        found = {key.lower(): value for key, value in reversed(pairs)}
        for key in ("hoptank_deck", *(f.name for f in fields(Header))):
            if key not in found:
                raise InputError(f"no `* {key} = ...` line; keep the header that `hoptank netlist` wrote")
        if found["hoptank_deck"] != str(FORMAT):
            raise InputError(f"the deck's format is {found['hoptank_deck']}; this hoptank reads {FORMAT}")

        def integer(key: str) -> int:
            return whole(
                key, int(found[key]) if re.fullmatch(r"[0-9]{1,19}", found[key]) else found[key], 0, MAX_SEED
            )

        def real(key: str) -> float:
            with located(f"{key}: "):
                value = parse_literal(found[key])
            return 0.0 if key == "noise_interval" and value == 0 else positive(key, value)

        return Header(**{f.name: (integer if f.type is int else real)(f.name) for f in fields(Header)})  # type: ignore[arg-type]


@dataclass(frozen=True, repr=False)
class Deck:
    """A netlist that `ngspice -n -b -r out.raw deck.cir` runs as it stands.

    `folder` is where a deck that was read from a file looks for the files that it includes.
    """

    text: str
    header: Header
    folder: Path | None = None

    @staticmethod
    def read(path: Path) -> Deck:
        """A deck that hoptank wrote and a user may have edited."""
        text, folder = read_text(protect(path)), path.resolve().parent
        for file, lines in ((path, text), *every_included(text, folder)):
            if script := _SCRIPT.search(lines):
                line = lines.count("\n", 0, script.start()) + 1
                raise InputError(
                    f"{file}: line {line}: `{script[1]}` runs commands and hides failures; take it out"
                )
        with located(f"{path}: "):
            if len(_TRAN.findall(text)) != 1:
                raise InputError("expected one `.tran step stop ...` line")
            return Deck(text, Header.parse(text), folder)

    @property
    def stop(self) -> float:
        """The model time at which its transient ends."""
        if not (transient := _TRAN.search(self.text)):
            raise InputError("the deck has no `.tran step stop ...` line")
        with located("the deck's .tran line needs its stop time as a plain number: "):
            return positive("it", parse_literal(transient[2].partition(";")[0])) / self.header.time_unit

    @property
    def starts_charged(self) -> bool:
        """Whether its transient starts from the capacitors' own voltages, and not from an operating point."""
        return bool(
            re.search(r"^[ \t]*\.tran\b(.|\n[ \t]*\+)*\buic\b", self.text, re.IGNORECASE | re.MULTILINE)
        )

    def until(self, stop: float) -> Deck:
        """The same deck, run to the model time `stop`."""
        seconds = literal(stop * self.header.time_unit)
        return Deck(_TRAN.sub(lambda tran: tran[1] + seconds, self.text), self.header, self.folder)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<deck of {self.header.neurons} neurons, {len(self.text):,} characters>"
