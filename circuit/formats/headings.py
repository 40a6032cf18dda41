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
# Each kind of list, what it can be read as, and the roles that may then give its rows a name or a value.
_LISTS: dict[tuple[str, str], dict[str, tuple[str, ...]]] = {
    ("x", "y"): {"tour": ("name", "id"), "points": ("name", "id")},
    ("lat", "lon"): {"tour": ("name", "id"), "points": ("name", "id")},
    ("source", "target"): {"maxcut": ("weight", "distance"), "tour": ("distance", "weight"), "colouring": ()},
}
NO_KEYS = "no x and y, lat and lon, or source and target"
EXAMPLE = "--columns x=HEADING,y=HEADING or --columns source=1,target=2"


def role(heading: str) -> str | None:
    """Letter case, punctuation and a unit in brackets play no part."""
    match = _HEADING.fullmatch(re.sub(r"[(\[].*|[\W_]", "", heading.casefold()))
    return match and match.lastgroup


def key_pairs(roles: Collection[str | None]) -> list[tuple[str, str]]:
    """Those pairs among `roles` that make a table a list: of cities, of places on the globe, or of edges."""
    return [pair for pair in _LISTS if {*pair} <= {*roles}]


def named_columns(option: Any) -> dict[str, str]:
    """Each role's heading, or its position from 1, given as a table or as `role=heading,role=heading`."""
    if isinstance(option, str) and all("=" in part for part in option.split(",")):
        option = dict(part.split("=", 1) for part in option.split(","))
    if not isinstance(option, Mapping):
        raise InputError(f"columns is {option!r:.60}; expected roles and their columns, as in {EXAMPLE}")
    return {choice("a role in columns", key, _SPELLINGS): str(word).strip() for key, word in option.items()}


def places(heading: Sequence[str], named: Mapping[str, str]) -> dict[str, list[int]]:
    """The columns that have each role: those that are `named`, and the rest by their headings."""
    found: dict[str, list[int]] = {}
    for k, cell in enumerate(heading):
        called = [str(k + 1), *[cell.casefold()] * bool(cell and not cell.isdecimal())]
        given = next((key for key, word in named.items() if word.casefold() in called), None)
        if key := given or (role(cell) not in named and role(cell)):
            found.setdefault(key, []).append(k)
    for key in (key for key, word in named.items() if word and key not in found):
        raise InputError(
            f"columns has {key}={named[key]:.40}, but there is no such column, or it has two roles"
        )
    return found


def chosen_columns(
    heading: Sequence[str], found: Mapping[str, list[int]], named: Collection[str], format: str | None
) -> tuple[str, dict[str, int]]:
    """What a list is read as, and the one column for each role that it then has a use for."""
    pairs = [pair for pair in key_pairs(found) if {*named} & {*pair}] or key_pairs(found)
    if len(pairs := [pair for pair in pairs if format in _LISTS[pair]] or pairs) != 1:
        have = " as well as ".join(map(" and ".join, pairs)) or NO_KEYS
        raise InputError(f"the table has {have}; name the two columns to use, as in {EXAMPLE}")
    roles, formats = [*pairs[0]], _LISTS[pairs[0]]
    if not format and "source" in roles and "distance" in found:
        raise InputError(
            "pairs with a distance could be roads or a graph to cut; give --format tour or maxcut"
        )
    if (format := format or next(iter(formats))) not in formats:
        raise InputError(f"a table of {' and '.join(roles)} can be {' or '.join(formats)}, not {format}")
    optional = sorted((key for key in formats[format] if key in found), key=lambda key: key not in named)
    roles += ["z"] * ("x" in roles and "z" in found) + optional[:1]
    for key, spots in found.items():
        if key in named and key not in roles:
            raise InputError(f"columns names {key}, but this problem takes only {', '.join(roles)}")
        if key in roles and len(spots) > 1 and key not in ("name", "id"):
            both = " and ".join(f"{heading[k]!r:.40}" for k in spots[:2])
            raise InputError(f"{both} could both be {key}; choose with --columns {key}=HEADING")
    return format, {key: found[key][0] for key in roles}
