"""What problem a CSV file states: a list of cities or of pairs, by its headings, or else a matrix."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from hoptank.circuit.errors import InputError
from hoptank.circuit.formats.distances import tour_from
from hoptank.circuit.formats.entries import as_matrix, mirrored
from hoptank.circuit.formats.headings import EXAMPLE, NO_KEYS, chosen_columns, key_pairs, places, role
from hoptank.circuit.formats.sheet import Sheet, as_labels, counts, numeric
from hoptank.circuit.problems.assignment import Assignment
from hoptank.circuit.problems.tsp import MAX_MEASURED, Tour
from hoptank.circuit.values import whole
from hoptank.problem_arrays import MEANINGS, Stated, from_matrix

_GRAPHS = ("maxcut", "colouring")
_LISTED = (None, "tour", "points", *_GRAPHS)
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|average):?", re.IGNORECASE)


def from_sheet(
    sheet: Sheet, format: str | None, named: Mapping[str, str]
) -> tuple[Stated, dict[str, str], tuple[str, ...]]:
    """The problem, the heading of the column that had each role, and the headings of those ignored."""
    found, width = places(sheet.heading, named), len(sheet.heading)
    if not named and (not key_pairs(found) or _names_a_matrix(sheet, format)):
        if not _bare_edges(sheet, format):
            remarks = [k for k in range(1, width) if sheet.heading[k] and _is_remark(sheet.column(k))]
            kept = sorted({*range(width)} - {*remarks})
            # An assignment's header doesn't name its rows, so a column in which no two cells match does.
            if (
                format == "assignment"
                and remarks
                and not sheet.labelled
                and len({*sheet.column(remarks[0])}) == len(sheet.rows)
            ):
                kept.insert(0, remarks.pop(0))
            return _matrix(sheet.only(kept), format), {}, tuple(map(sheet.called, remarks))
        found = {key: [k] for k, key in enumerate(("source", "target", "weight")[:width])}
    if sheet.labelled and [0] not in found.values() and "name" not in named:
        found.setdefault("name", [0])
    format, used = chosen_columns(sheet.heading, found, named, format)
    stated = _pairs(sheet, [*used.values()], format) if "source" in used else _cities(sheet, used)
    ignored = tuple(sheet.called(k) for k in range(width) if k not in used.values())
    return stated, {key: sheet.called(k) for key, k in used.items()}, ignored


def _names_a_matrix(sheet: Sheet, format: str | None) -> bool:
    """Whether headings such as I and J, or East and North, only name the columns of a matrix."""
    if len(sheet.rows) > 2 and (sheet.hollow or sorted(sheet.column(0)) == sorted(sheet.heading[1:])):
        return True
    return format not in _LISTED and len(sheet.heading) > 3


def _bare_edges(sheet: Sheet, format: str | None) -> bool:
    """Whether two or three columns that no heading explains are edges. A file that leaves it open is refused."""
    heading, (line, first), size = sheet.heading, sheet.rows[0], len(sheet.rows)
    if format not in _LISTED or len(heading) > 3 + sheet.labelled:
        return False
    square = len(heading) - size == sheet.labelled
    if square and (any(heading) or sheet.hollow):
        return False
    edges = format in _GRAPHS and 2 <= len(heading) <= 3
    worded = not counts(heading[sheet.labelled :], 0) if any(heading) else not any(map(numeric, first))
    if worded and not (edges and len(heading) == 2 and any(heading)):
        header = ", ".join(heading if any(heading) else first)
        raise InputError(f"the header, {header!r:.80}, has {NO_KEYS}; name the columns, as in {EXAMPLE}")
    counted = edges and not any(heading) and first[1] == str(size - 1) and first[0] == _nodes(sheet, [0])[-1]
    if counted or (edges and square):
        rival = "a count of the nodes and edges" if counted else "a row of a matrix"
        raise InputError(f"line {line}: this could be an edge or {rival}; head a list of edges source,target")
    return edges


def _cities(sheet: Sheet, used: Mapping[str, int]) -> Tour:
    _refuse_totals(sheet.rows[-1][1], f"line {sheet.rows[-1][0]}")
    points = sheet.numbers([k for key, k in used.items() if key not in ("name", "id")])
    place = used.get("name", used.get("id"))
    labels = None if place is None else sheet.labels(place)
    return Tour.through(points, labels, metric="globe" if "lat" in used else "straight")


def _pairs(sheet: Sheet, used: Sequence[int], format: str) -> Stated:
    """A graph's edges, or a tour's distances. `used` has the columns of the two ends and of any value."""
    if format == "tour" and len(used) < 3:
        raise InputError(
            "a tour needs a distance for each pair; name the column with --columns distance=HEADING"
        )
    nodes = _nodes(sheet, used[:2])
    index, shape = {node: k for k, node in enumerate(nodes)}, (len(nodes), len(nodes))
    # The product of no columns is 1, the weight of a bare edge.
    weights, entries = sheet.numbers(used[2:]).prod(axis=1).tolist(), dict[tuple[int, int], float]()
    for (line, cells), value in zip(sheet.rows, weights, strict=True):
        i, j = index[cells[used[0]]], index[cells[used[1]]]
        if (earlier := entries.setdefault((i, j) if format == "tour" or i < j else (j, i), value)) != value:
            pair = f"{nodes[i]!r:.40} to {nodes[j]!r:.40}"
            raise InputError(f"line {line}: {pair} is {value:g} here but {earlier:g} earlier")
    if format in _GRAPHS:
        return MEANINGS[format](mirrored(as_matrix(entries, shape)), labels=as_labels(nodes))
    whole("the number of cities", len(nodes), 3, MAX_MEASURED)
    table = np.full(shape, np.nan)
    table[tuple(zip(*entries, strict=True))] = list(entries.values())
    return tour_from(table, as_labels(nodes), gaps=True)


def _nodes(sheet: Sheet, ends: Sequence[int]) -> list[str]:
    """In order of number or of name. Two spellings of one name may or may not mean one node."""
    spellings: dict[str, str] = {}
    for line, cells, node in ((line, cells, cells[k]) for line, cells in sheet.rows for k in ends):
        if not node:
            raise InputError(f"line {line}: {','.join(cells)!r:.60} is no pair, as it lacks an end")
        identity = node.removesuffix(".0").lstrip("0") if node[0].isdigit() else node
        if (other := spellings.setdefault(identity.casefold(), node)) != node:
            how = "how the number is written" if numeric(node) else "letter case"
            raise InputError(f"line {line}: {other!r:.40} and {node!r:.40} differ only in {how}; rename one")
    return [
        node for _, node in sorted(zip(as_labels([*spellings.values()]), spellings.values(), strict=True))
    ]


def _matrix(sheet: Sheet, format: str | None) -> Stated:
    (line, first), start, height = sheet.rows[0], int(sheet.labelled), len(sheet.rows)
    order, headings = range(start, len(sheet.heading)), sheet.heading[start:]
    _refuse_totals(sheet.rows[-1][1], f"line {sheet.rows[-1][0]}")
    _refuse_totals(headings[-1:], "the last column")
    if 2 < height != len(order) > 1 and not any(headings) and counts(first[start:], 0, int(len(order) > 2)):
        raise InputError(
            f"line {line}: this could be data, or number the columns; delete it, or add a header"
        )
    if 2 < height != len(order) > 2 and not start and counts(sheet.column(0), 0, 1):
        raise InputError("the first column could be data, or number the rows; delete it, or head it id")
    if all(headings) and len({*headings}) < len(headings):
        raise InputError(f"the header, {', '.join(headings)!r:.80}, repeats a name; delete any row of units")
    rows, columns = sheet.labels(0) if start else None, as_labels(headings) if all(headings) else None
    if format == "assignment":
        if len(order) < 2 or (len(sheet.heading) == 3 and role(headings[-1]) in ("distance", "weight")):
            raise InputError("this looks like a list of pairs; give an assignment as a matrix of costs")
        return Assignment(sheet.numbers(order), columns, labels=rows)
    headed = {str(label).casefold(): k for k, label in enumerate(columns or (), start)}
    by_name = [headed.get(str(label).casefold()) for label in rows or ()]
    if any(k is not None and k != place for place, k in enumerate(by_name, start)) and {*by_name} != {*order}:
        raise InputError("the rows and the columns share only some of their names; give each name both")
    if (
        columns
        and len(columns) == height
        and (not rows or counts(sheet.column(0), 0, 1))
        and not any(by_name)
    ):
        rows = columns
    gaps = format in (None, "tour", *_GRAPHS) and height == len(order)
    table = sheet.numbers([k for k in by_name if k] if {*by_name} == {*order} else order, gaps=gaps)
    if gaps and format == "tour":
        return tour_from(table, rows, gaps=True)
    return from_matrix(np.nan_to_num(table), format, rows)


def _is_remark(cells: Sequence[str]) -> bool:
    return any(cell.strip("-") for cell in cells) and not any(
        numeric(cell) or re.search(r"\d", cell) for cell in cells
    )


def _refuse_totals(cells: Sequence[str], place: str) -> None:
    if any(map(_TOTAL.fullmatch, cells)):
        raise InputError(f"{place}: this looks like totals; delete it")
