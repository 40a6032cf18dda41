"""Which pin of a vendor's op-amp is which: by their names, or by the comments that label them."""

import re
from collections.abc import Iterator
from itertools import permutations

from hoptank.circuit.errors import InputError

#: What the pins do, in the order that SPICE models have by custom.
ROLES = ("in+", "in-", "v+", "v-", "out")
_NAMES = (
    r"\+|\+v?in|v?in?(\+|p|pos|plus)|(p|pos|plus)in|plus|ni|noninv(erting)?|noninvin",
    r"-|-v?in|v?in?(-|n|m|neg|minus)|(n|m|neg|minus)in|minus|inv(erting)?|invin",
    r"\+?v(cc|dd)[+p]?|\+vs?|v(s|sup|supply)?(\+|pos|plus)|vs?p|avdd",
    r"-?v(ee|ss)-?|-v(s|cc)?|v(s|cc|sup|supply)?(-|neg|minus)|v(s|cc)?[nm]|avss|gnd",
    r"v?o(ut(put)?)?",
)
_PHRASES = (
    r"non[- _]?inverting( input)?|(positive|\+) ?input",
    r"inverting( input)?|(negative|-) ?input",
    r"(positive|pos\.?|\+) ?(power[- ]?)?(supply|rail)",
    r"(negative|neg\.?|-) ?(power[- ]?)?(supply|rail)",
    r"output",
)
_LEAD = re.compile(r"^[\s*;]*((node |pin ?)?(connections?|assignments?|(out )?order|out|s)\b *:?)?")

#: The place of each role among the pins.
Order = tuple[int, ...]


def pin_order(pins: list[str], comments: list[str]) -> Order:
    """Where neither the names nor the comments say, the customary order holds."""
    meanings = [_meanings(pin) or range(len(ROLES)) for pin in pins]
    possible = [
        order
        for order in permutations(range(len(ROLES)))
        if all(role in meanings[place] for role, place in enumerate(order))
    ]
    if len(possible) == 1:
        return possible[0]
    lines = [_LEAD.sub("", " ".join(line[:200].lower().split()), count=1).strip(" *") for line in comments]
    readings = (*_rows(lines), _ladder(lines), _listed(lines, [pin.lower() for pin in pins]))
    stated = {order for roles in readings if (order := _order(roles))} or {tuple(range(len(ROLES)))}
    if len(stated) == 1 and stated.issubset(possible):
        return stated.pop()
    raise InputError(
        f"the pins {' '.join(pins):.100} can be read in more than one way, by their names and the comments on"
        " them; name them IN+, IN-, V+, V- and OUT, or put the model inside a subcircuit with such pins"
    )


def _meanings(pin: str) -> set[int]:
    """The roles that a pin's name allows. To some vendors VP and VM are the supplies, and to others the inputs."""
    if (role := _role(pin)) is None:
        return set()
    return {role, role - 2} if re.fullmatch(r"v[-+pnm]", pin.lower()) else {role}


def _role(label: str) -> int | None:
    """Of a pin's name, or of a phrase that describes it."""
    label = label.lower().strip()
    for role, (name, phrase) in enumerate(zip(_NAMES, _PHRASES, strict=True)):
        if re.fullmatch(name, label.replace("_", "")) or re.fullmatch(rf"({phrase})( ?\(.*\))?", label):
            return role
    return None


def _order(roles: list[int | None]) -> Order | None:
    if len(roles) != len(ROLES) or set(roles) != set(range(len(ROLES))):
        return None
    return tuple(map(roles.index, range(len(ROLES))))


def _rows(lines: list[str]) -> Iterator[list[int | None]]:
    """All five names on one line: `PINOUT ORDER +IN -IN +V -V OUT`."""
    for line in lines:
        yield [_role(word) for word in line.replace(",", " ").split()[-len(ROLES) :]]


def _ladder(lines: list[str]) -> list[int | None]:
    """A label a line, with a bar for each pin to its left, or else for each to its right."""
    rungs = [
        (before.count("|"), role, after.count("|"))
        for line in lines
        for before, label, after in re.findall(r"^([| ]*)([^|]*)([| ]*)$", line)
        if (role := _role(label)) is not None
    ]
    # A label without bars is the outermost rung, unless its role has a rung already, and then it is a heading.
    barred = {role for before, role, after in rungs if before or after}
    leftwards = any(before for before, _, _ in rungs)
    return _placed(
        {
            (before if leftwards else len(ROLES) - 1 - after, role)
            for before, role, after in rungs
            if before or after or role not in barred
        }
    )


def _listed(lines: list[str], pins: list[str]) -> list[int | None]:
    """A pin and its label a line: `2 - inverting input`, or `inverting input: 2`."""
    entries = [
        *(
            pair
            for line in lines
            for pair in re.findall(r"^(?:pin |node )?(\w+)(?: ?[:=.)] ?| - | )(.+)", line)
        ),
        *(pair[::-1] for line in lines for pair in re.findall(r"(.+?)(?: ?[:=] ?| - | )(\w+)$", line)),
    ]
    return _placed(
        {
            (pins.index(pin), role)
            for pin, label in entries
            if pin in pins and (role := _role(label)) is not None
        }
    )


def _placed(entries: set[tuple[int, int]]) -> list[int | None]:
    """The roles in the order of their places, if each place has one."""
    places = [place for place, _ in sorted(entries)]
    return [role for _, role in sorted(entries)] if places == list(range(len(ROLES))) else []
