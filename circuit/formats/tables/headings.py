"""The roles that a table's columns can have, and the headings that give them."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from hoptank.circuit.errors import InputError
from hoptank.circuit.values import choice

_AXIS = "(coord(inate)?|pos(ition)?|loc(ation)?)?{}(co?ord(inate)?s?|pos(ition)?|val(ue)?|axis)?([kcm]?m|mi)?"
_THING = "(node|vertex|city|town|place|point|location)"
_END = f"{_THING}?({{}}){_THING}?(id|name)?|({_THING}|[nv]|id|end)[{{}}]"
_SPELLINGS = {
    "x": _AXIS.format("x") + "|east(ing)?",
    "y": _AXIS.format("y") + "|north(ing)?",
    "z": _AXIS.format("z"),
    "lat": "lat(itude)?(deg(rees)?)?",
    "lon": "(long?|lng|longitude)(deg(rees)?)?",
    "source": _END.format("source|src|from|origin|start|tail", "1a") + "|u|i",
    "target": _END.format("target|tgt|dst|to|dest(ination)?|end|head", "2b") + "|v|j",
    "weight": "(edge)?weight.*|w|wt|value",
    "distance": "distance.*|dist(k?m|mi)?|d|length|cost|km|miles",
    "name": f"{_THING}?(name|label)|{_THING}",
    "id": f"{_THING}?(id|no|number)|index",
}
_HEADING = re.compile("|".join(f"(?P<{role}>{spelling})" for role, spelling in _SPELLINGS.items()))
# The roles that may give a city its name or a pair its value, in order of preference.
_NAMES = ("name", "id")
_VALUES = {"maxcut": ("weight", "distance"), "tour": ("distance", "weight"), "colouring": ()}
# The pairs of roles that make a table a list, and the formats that it can then have.
_LISTS = {
    ("x", "y"): ("tour", "points"),
    ("lat", "lon"): ("tour", "points"),
    ("source", "target"): tuple(_VALUES),
}
_EXAMPLE = "--columns x=HEADING,y=HEADING or --columns source=1,target=2"


def role(heading: str) -> str | None:
    """Letter case, punctuation and a unit in brackets play no part."""
    match = _HEADING.fullmatch(re.sub(r"[(\[].*|[\W_]", "", heading.casefold()))
    return match and match.lastgroup


def key_pairs(roles: Collection[str | None]) -> list[tuple[str, str]]:
    """Those pairs among `roles` that make a table a list."""
    return [pair for pair in _LISTS if {*pair} <= {*roles}]


def named_columns(option: Any) -> dict[str, str]:
    """Each role's heading, or its position from 1, given as a table or as `role=heading,role=heading`."""
    if isinstance(option, str) and all("=" in part for part in option.split(",")):
        option = dict(part.split("=", 1) for part in option.split(","))
    if not isinstance(option, Mapping):
        raise InputError(f"columns is {option!r:.60}; expected roles and their columns, as in {_EXAMPLE}")
    return {choice("a role in columns", key, _SPELLINGS): str(word).strip() for key, word in option.items()}


def column_roles(header: Sequence[str], named: Mapping[str, str]) -> list[str | None]:
    """Each column's role: the one that it is `named` for, or else the one that its heading gives."""
    roles = [None if role(heading) in named else role(heading) for heading in header]
    for key, word in named.items():
        for k, heading in enumerate(header):
            if word and word.casefold() == (str(k + 1) if word.isdecimal() else heading.casefold()):
                roles[k] = key
    if lost := [f"{key}={word:.40}" for key, word in named.items() if word and key not in roles]:
        raise InputError(f"columns has {lost[0]}, but there is no such column, or it has two roles")
    return roles


def used_columns(
    header: Sequence[str], roles: Sequence[str | None], named: Collection[str], format: str | None
) -> dict[str, int]:
    """The column for each role that a list has a use for. Where there is a choice, a `named` role wins."""
    pairs = [pair for pair in key_pairs(roles) if format in (None, *_LISTS[pair])]
    pairs = [pair for pair in pairs if {*pair} & {*named}] or pairs
    if len(pairs) != 1:
        has = " as well as ".join(map(" and ".join, key_pairs(roles)))
        raise InputError(
            f"the header, {', '.join(header)!r:.80}, has {has or 'no x and y, lat and lon, or source and target'};"
            f" give a square matrix, or one pair that suits {format or 'the problem'}, as in {_EXAMPLE}"
        )
    keys = [*pairs[0], "z"] if "x" in pairs[0] and "z" in roles else [*pairs[0]]
    extras = [key for key in (_VALUES[format or "maxcut"] if "source" in keys else _NAMES) if key in roles]
    keys += ([key for key in extras if key in named] or extras)[:1]
    for key in _SPELLINGS:
        rivals = [f"{heading!r:.40}" for heading, each in zip(header, roles, strict=True) if each == key]
        if rivals and key in named and key not in keys:
            raise InputError(f"columns names {key}, but this problem takes only {', '.join(keys)}")
        if len(rivals) > 1 and key in keys and key not in _NAMES:
            raise InputError(f"{rivals[0]} and {rivals[1]} could both be {key}; give --columns {key}=HEADING")
    return {key: roles.index(key) for key in keys}
