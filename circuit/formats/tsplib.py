"""TSPLIB's instances, symmetric or not, and its tours."""

import re
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

import numpy as np

from hoptank.circuit.errors import located
from hoptank.circuit.formats.tables.distances import refuse_negative
from hoptank.circuit.formats.text import Row, bad_line, integer, numbers, real, rows
from hoptank.circuit.inputs import read_text
from hoptank.circuit.problems.tours.metrics import TSPLIB_METRICS
from hoptank.circuit.problems.tours.tsp import MAX_MEASURED, Tour
from hoptank.circuit.values import Array, choice, is_number

_LARGEST_LABEL = 10**15
_REMARK = re.compile(r"^\W*(NAME|COMMENT)\b.*", re.IGNORECASE | re.MULTILINE)
# name: (whether the values fill the upper triangle row by row, whether they include the diagonal).
# The columns of one triangle are the rows of the other.
_TRIANGLES = {
    "upper_row": (True, False), "lower_col": (True, False),
    "lower_row": (False, False), "upper_col": (False, False),
    "upper_diag_row": (True, True), "lower_diag_col": (True, True),
    "lower_diag_row": (False, True), "upper_diag_col": (False, True),
}  # fmt: skip


@dataclass(frozen=True)
class _Entry:
    """A keyword's line, the words after it, and the rows of numbers under it."""

    line: int
    words: list[str]
    body: list[Row] = field(default_factory=list)

    @property
    def end(self) -> int:
        return self.body[-1][0] if self.body else self.line

    def choice(self, name: str, *choices: str) -> str:
        with located(f"line {self.line}: "):
            return choice(name, self.words[0] if self.words else "", choices)


def parse_tsplib(text: str) -> Tour:
    """An instance. Its cities keep the file's own numbers."""
    entries = _entries(text)
    kind = entries["TYPE"].choice("TYPE", "tsp", "atsp") if "TYPE" in entries else None
    size = _dimension(entries)
    if fixed := entries.get("FIXED_EDGES_SECTION"):
        raise bad_line(fixed.line, "fixed edges are not supported; remove them to solve without")
    metric = _needed(entries, "EDGE_WEIGHT_TYPE").choice("EDGE_WEIGHT_TYPE", "explicit", *TSPLIB_METRICS)
    if metric != "explicit":
        (dimensions,), _ = TSPLIB_METRICS[metric]
        cities = _cities(_needed(entries, "NODE_COORD_SECTION"), size, dimensions)
        return Tour.through(list(cities.values()), list(cities), metric=metric)
    layout = _needed(entries, "EDGE_WEIGHT_FORMAT").choice("EDGE_WEIGHT_FORMAT", "full_matrix", *_TRIANGLES)
    section = _needed(entries, "EDGE_WEIGHT_SECTION")
    distances = _weights(section, size, layout)
    if kind == "tsp" and len(uneven := np.argwhere(np.tril(distances != distances.T))):
        i, j = uneven[0]
        line = [line for line, fields in section.body for _ in fields][i * size + j]
        ways = f"city {i + 1} to {j + 1} is {distances[i, j]:g}, but the way back is {distances[j, i]:g}"
        raise bad_line(line, f"{ways}; write TYPE: ATSP if that is meant")
    refuse_negative(distances, range(1, size + 1))
    display = entries.get("DISPLAY_DATA_SECTION")
    return Tour(distances, points=list(_cities(display, size, 2).values()) if display else None)


def read_tour(path: str | Path) -> list[int]:
    """The cities of a TSPLIB `.tour` file's first tour, in order. `Tour.length` measures them."""
    text = read_text(Path(path))
    with located(f"{path}: "):
        section = _needed(entries := _entries(text), "TOUR_SECTION")
        listed = (integer(k, line, "a city", -1, _LARGEST_LABEL) for line, row in section.body for k in row)
        order = list(takewhile(lambda city: city != -1, listed))
        if "DIMENSION" in entries and len(order) != (size := _dimension(entries)):
            raise bad_line(section.end, f"the tour has {len(order):,} cities, but DIMENSION is {size:,}")
    return order


def _entries(text: str) -> dict[str, _Entry]:
    entries: dict[str, _Entry] = {}
    current = None
    # A remark's line stays, empty, so that the others keep their numbers.
    bare = _REMARK.sub(lambda remark: "\n" * remark[0].count("\n"), text)
    for line, fields in rows(bare.replace(":", " ")):
        keyword = fields[0].upper()
        if keyword.endswith("_SECTION") or keyword in ("TYPE", "DIMENSION") or keyword.startswith("EDGE_"):
            entry = _Entry(line, fields[1:])
            earlier = entries.setdefault(keyword, entry)
            if earlier is not entry and (earlier.body or earlier.words != entry.words):
                raise bad_line(line, f"{keyword} was already given on line {earlier.line}")
            current = earlier if keyword.endswith("_SECTION") else None
            if current and entry.words:
                current.body.append((line, entry.words))
        elif current and any(map(is_number, fields)):
            current.body.append((line, fields))
        elif is_number(keyword) and "DIMENSION" in entries:
            raise bad_line(line, "these numbers belong to no section, such as NODE_COORD_SECTION")
    return entries


def _needed(entries: dict[str, _Entry], keyword: str) -> _Entry:
    if keyword not in entries:
        end = max((entry.end for entry in entries.values()), default=1)
        raise bad_line(end, f"the file ends without giving {keyword}")
    return entries[keyword]


def _dimension(entries: dict[str, _Entry]) -> int:
    entry = _needed(entries, "DIMENSION")
    return integer(" ".join(entry.words), entry.line, "DIMENSION", 3, MAX_MEASURED)


def _cities(section: _Entry, size: int, dimensions: int) -> dict[int, list[float]]:
    cities: dict[int, list[float]] = {}
    for line, fields in section.body:
        if len(fields) != 1 + dimensions:
            expected = f"a city's number and {dimensions} coordinates"
            raise bad_line(line, f"expected {expected}, found {len(fields)} fields")
        city = integer(fields[0], line, "a city's number", 0, _LARGEST_LABEL)
        place = [real(field, line) for field in fields[1:]]
        if cities.setdefault(city, place) != place:
            raise bad_line(line, f"city {city} already has other coordinates")
    if len(cities) != size:
        raise bad_line(section.end, f"the list ends after {len(cities):,} cities, but DIMENSION is {size:,}")
    return dict(sorted(cities.items()))


def _weights(section: _Entry, size: int, layout: str) -> Array:
    filled = np.ones((size, size), dtype=bool)
    if layout in _TRIANGLES:
        upper, diagonal = _TRIANGLES[layout]
        filled = np.triu(filled, not diagonal) if upper else np.triu(filled, not diagonal).T
    distances = np.zeros((size, size))
    distances[filled] = np.fromiter(numbers(section.body, int(filled.sum()), "weights", section.line), float)
    return np.where(filled, distances, distances.T)
