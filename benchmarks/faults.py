"""Edits to a deck's text: one wrong part, chosen at random, or every value typed again to five digits."""

import re
from typing import NamedTuple

import numpy as np

import hoptank as ht

_NUMBER = r"[-+]?[\d.]+(?:e[-+]?\d+)?"
_VALUE = rf" \S+ \S+ )(?P<value>(?!0$){_NUMBER})"
_FORMULA = r" \S+ \S+ [VI]=)(?P<value>(?!0$).*)"
#: For each kind of fault, a pattern for the part's name, all of its line up to the value, and the value.
KINDS = {
    "coupling": rf"((?P<name>R\d+_\S+){_VALUE}",
    "bias": rf"((?P<name>Ibias\d+){_VALUE}",
    "leak": rf"((?P<name>Rleak\d+){_VALUE}",
    "bus": rf"((?P<name>[RI]bus\d+\S*){_VALUE}",
    "multiplier": rf"((?P<name>Bmul\d+){_FORMULA}",
    "capacitor": rf"((?P<name>C\d+){_VALUE}",
    "noise gain": rf"((?P<name>Xnoise\d+) .* gain=)(?P<value>{_NUMBER})",
    "extra drift": rf"((?P<name>Xnoise\d+|Ddrift\d+[ab]) .* (?:drift|area)=)(?P<value>{_NUMBER})",
    "noise source": r"((?P<name>Vnoise\d+) .*trrandom\(2 \S+ 0 )(?P<value>1)",
    "schedule": rf"((?P<name>Bheat|Broot_heat|Bgamma){_FORMULA}",
    "input": rf"((?P<name>Binput\d+){_FORMULA}",
    "force formula": rf"((?P<name>Bforce\d+){_FORMULA}",
}
#: The kinds that SPICE lets change in the course of a run.
CAN_START_LATE = ("coupling", "bias", "leak", "bus", "multiplier", "schedule", "input", "force formula")


class Planted(NamedTuple):
    deck: ht.Deck
    part: str


def planted(deck, kind, error, generator, onset=None):
    """The deck with the effect of a random part of that kind off by the share `error`, or None if it has none.

    With an `onset`, which is a share of the run, the part is right until then.
    """
    text = deck.text.replace("\n+", "")
    found = list(re.finditer(f"^{KINDS[kind]}", text, re.MULTILINE))
    if not found:
        return None
    match = found[generator.integers(len(found))]
    name, head, value = match["name"], match[1], match["value"]
    factor = 1 / (1 + error) if name[0] == "R" else 1 + error
    if onset is not None:
        factor = f"(time < {onset * deck.stop * deck.header.time_unit:.11g} ? 1 : {factor:.11g})"
    if name[0] == "B":
        line = f"{head}{factor}*({value})"
    elif onset is None:
        line = f"{head}{factor * float(value):.11g}"
    else:
        line = f"{head}r={{{factor}*({value})}}" if name[0] == "R" else f"B{head}I={factor}*({value})"
    return Planted(ht.Deck(text[: match.start()] + line + text[match.end() :], deck.header), name)


def retyped(deck):
    """Every number that has more than five digits, rounded to five. The seed is no value, and stays."""
    number = re.compile(r"(?<![\w.])(?<!seed=)\d+\.?\d*(?:e[-+]?\d+)?")
    return ht.Deck(number.sub(lambda match: f"{float(match[0]):.5g}", deck.text), deck.header)


def random_error(generator, least, most):
    """Too much or too little, by a share that is spread evenly over the decades."""
    return generator.choice([-1, 1]) * np.exp(generator.uniform(np.log(least), np.log(most)))
