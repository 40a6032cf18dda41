"""What problem a CSV file states: a list of cities or of pairs, by its headings, or else a matrix."""

from collections.abc import Mapping, Sequence

import numpy as np

from hoptank.circuit.errors import InputError
from hoptank.circuit.formats.entries import mirrored
from hoptank.circuit.formats.tables.array_problems import MEANINGS, Stated, from_matrix
from hoptank.circuit.formats.tables.distances import tour_from
from hoptank.circuit.formats.tables.headings import column_roles, key_pairs, role, used_columns
from hoptank.circuit.formats.tables.sheet import GAPS, Sheet, as_labels, counts_up, is_corner, is_numeric
from hoptank.circuit.formats.text import bad_line
from hoptank.circuit.problems.assignment import Assignment
from hoptank.circuit.problems.tours.tsp import Tour, city_count
from hoptank.circuit.values import as_matrix, is_number

_GRAPHS = ("maxcut", "colouring")
_LISTED = (None, "tour", "points", *_GRAPHS)


def from_sheet(
    sheet: Sheet, format: str | None, named: Mapping[str, str]
) -> tuple[Stated, dict[str, str], tuple[str, ...]]:
    """The problem, the heading of the column that had each role, and the headings of those ignored."""
    called = [heading or f"column {k}" for k, heading in enumerate(sheet.header, start=1)]
    names, numbers = _names_and_numbers(sheet)
    if not named and format in _GRAPHS and not _is_plainly_square(sheet, numbers):
        named = _bare_edges(sheet, format)
    if not named and _is_matrix(sheet, numbers, format):
        ignored = tuple(heading for k, heading in enumerate(called) if k not in {names, *numbers})
        return _matrix(sheet, names, numbers, format), {}, ignored
    roles = column_roles(sheet.header, named)
    if names is not None and not roles[names] and not {"name", "id"} & {*roles, *named}:
        roles[names] = "name"
    used = used_columns(sheet.header if any(sheet.header) else sheet.rows[0][1], roles, named, format)
    if "source" in used and "distance" in roles and not format:
        raise InputError("pairs with a distance could be roads or a graph; give --format tour or maxcut")
    stated = _pairs(sheet, [*used.values()], format or "maxcut") if "source" in used else _cities(sheet, used)
    ignored = tuple(heading for k, heading in enumerate(called) if k not in used.values())
    return stated, {key: called[k] for key, k in used.items()}, ignored


def _names_and_numbers(sheet: Sheet) -> tuple[int | None, list[int]]:
    """The column that names the rows, if any, and the columns after it that are not remarks."""
    header, first = sheet.header, sheet.column(0)
    names = 0 if _is_words(first) or (any(header) and is_corner(header[0])) or first == header[1:] else None
    if names == 0 and counts_up(first) and len(header) > 1 and _is_words(sheet.column(1)):
        names = 1  # They follow a data frame's index.
    rest = range(0 if names is None else names + 1, len(header))
    return names, [k for k in rest if not (header[k] and _is_remarks(sheet.column(k)))]


def _is_words(cells: Sequence[str]) -> bool:
    return not any(map(is_numeric, cells)) and any(cell not in GAPS for cell in cells)


def _is_remarks(cells: Sequence[str]) -> bool:
    """A column of `12 km` is damaged numbers, and must not be ignored."""
    return _is_words(cells) and not any(map(str.isdigit, "".join(cells)))


def _is_plainly_square(sheet: Sheet, numbers: Sequence[int]) -> bool:
    """Whether it has the same names both ways, or zeros on its diagonal. Then I and J, or X and Y, are only names."""
    if len(numbers) != len(sheet.rows):
        return False
    zeros = not any(cells[k].strip("-0.,") for k, (_, cells) in zip(numbers, sheet.rows, strict=True))
    return (zeros and len(numbers) > 2) or sorted(sheet.column(0)) == sorted(sheet.header[1:])


def _is_matrix(sheet: Sheet, numbers: Sequence[int], format: str | None) -> bool:
    if _is_plainly_square(sheet, numbers) or (format not in _LISTED and len(sheet.header) > 3):
        return True
    if key_pairs([*map(role, sheet.header)]):
        return False
    # An oblong table under words is a list whose headings are not known.
    worded = _is_words(sheet.header[1:]) or _is_words(sheet.rows[0][1])
    return len(numbers) == len(sheet.rows) or format not in _LISTED or not worded


def _bare_edges(sheet: Sheet, format: str | None) -> dict[str, str]:
    """The roles by position, where a graph has two columns or three bare ones. A headed third may be no weight."""
    header, (line, first) = sheet.header, sheet.rows[0]
    places = range(2 if any(header) and not header[0] else 1, len(header) + 1)
    fits = len(places) == 2 if _is_words(header) else len(places) in (2, 3) and not _is_words(first)
    if not fits or key_pairs([*map(role, header)]):
        return {}
    counted = not any(header) and first[:2] == [_nodes(sheet, [0])[-1], str(len(sheet.rows) - 1)]
    if counted or (len(places) == len(sheet.rows) and is_numeric(first[0])):
        readings = "an edge, a row of a matrix or a count of the nodes and edges"
        raise bad_line(line, f"this could be {readings}; head a list of edges source,target")
    roles = ("source", "target", "weight") if format == "maxcut" else ("source", "target")
    return dict(zip(roles, map(str, places), strict=False))


def _cities(sheet: Sheet, used: Mapping[str, int]) -> Tour:
    points = sheet.numbers([k for key, k in used.items() if key not in ("name", "id")])
    place = used.get("name", used.get("id"))
    labels = None if place is None else sheet.labels(place)
    return Tour.through(points, labels, metric="globe" if "lat" in used else "straight")


def _pairs(sheet: Sheet, used: Sequence[int], format: str) -> Stated:
    """A graph's edges, or a tour's distances. `used` has the columns of the two ends and of any value."""
    if format == "tour" and len(used) < 3:
        raise InputError("a tour needs a distance for each pair; give --columns distance=HEADING")
    nodes = _nodes(sheet, used[:2])
    index, shape = {node: k for k, node in enumerate(nodes)}, (len(nodes), len(nodes))
    weights = sheet.numbers(used[2:]).ravel().tolist() or [1.0] * len(sheet.rows)
    entries: dict[tuple[int, int], float] = {}
    for (line, cells), value in zip(sheet.rows, weights, strict=True):
        i, j = index[cells[used[0]]], index[cells[used[1]]]
        if (earlier := entries.setdefault((i, j) if format == "tour" or i < j else (j, i), value)) != value:
            pair = f"{nodes[i]!r:.40} to {nodes[j]!r:.40}"
            raise bad_line(line, f"{pair} is {value:g} here but {earlier:g} earlier")
    if format in _GRAPHS:
        return MEANINGS[format](mirrored(as_matrix(entries, shape)), labels=as_labels(nodes))
    city_count(len(nodes))
    table = np.full(shape, np.nan)
    table[tuple(zip(*entries, strict=True))] = list(entries.values())
    return tour_from(table, as_labels(nodes), gaps=True)


def _nodes(sheet: Sheet, ends: Sequence[int]) -> list[str]:
    """The nodes, sorted by number or by name. Two spellings of one name are ambiguous, so they are refused."""
    spellings: dict[str | float, str] = {}
    for line, node in ((line, cells[k]) for line, cells in sheet.rows for k in ends):
        if node in GAPS:
            raise bad_line(line, "this pair lacks an end")
        # A float can't tell longer numbers apart.
        number = node[0].isdigit() and len(node) < 16 and is_number(node)
        if (other := spellings.setdefault(float(node) if number else node.casefold(), node)) != node:
            how = "how the number is written" if number else "letter case"
            raise bad_line(line, f"{other!r:.40} and {node!r:.40} differ only in {how}; rename one")
    nodes = [*spellings.values()]
    return [node for _, node in sorted(zip(as_labels(nodes), nodes, strict=True))]


def _matrix(sheet: Sheet, names: int | None, numbers: Sequence[int], format: str | None) -> Stated:
    sheet.refuse_extra_lines(numbers)
    headings = [sheet.header[k] for k in numbers]
    rows = None if names is None else sheet.labels(names)
    columns = as_labels(headings) if all(headings) else None
    if format == "assignment":
        if len(numbers) < 2 or (len(sheet.header) == 3 and role(headings[-1]) in ("distance", "weight")):
            raise InputError("this looks like a list of pairs; give an assignment as a matrix of costs")
        return Assignment(sheet.numbers(numbers), columns, labels=rows)
    square = len(numbers) == len(sheet.rows)
    if square and columns:
        down, across = ([str(name).casefold() for name in side] for side in (rows or columns, columns))
        if down != across and {*down} & {*across}:
            raise InputError("the rows and the columns differ in their names or order; give both the same")
        if names is None or counts_up(sheet.column(names)):
            rows = columns
    table = sheet.numbers(numbers, gaps=square and format in (None, "tour", *_GRAPHS))
    if square and format == "tour":
        return tour_from(table, rows, gaps=True)
    return from_matrix(np.nan_to_num(table), format, rows)
