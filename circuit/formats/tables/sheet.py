"""CSV files, as spreadsheets and data frames save them: a header, and rows of numbers and names."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hoptank.circuit.errors import InputError
from hoptank.circuit.formats.tables.headings import key_pairs, role
from hoptank.circuit.formats.text import THOUSANDS, Row, bad_line, decimal_point, real
from hoptank.circuit.values import MAX_COUPLINGS, Array, is_number

GAPS = ("", "-")
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|average):?", re.IGNORECASE)
_WHOLE = re.compile(r"(0|-?[1-9][0-9]{0,14})(\.0)?")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")
_MOST_TITLE_ROWS = 100
_MOST_CELLS = 3 * MAX_COUPLINGS


@dataclass(frozen=True)
class Sheet:
    """Rows of equal length, under a `header` whose cells are empty if the file has none."""

    header: list[str]
    rows: list[Row]

    def column(self, place: int) -> list[str]:
        return [cells[place] for _, cells in self.rows]

    def labels(self, place: int) -> list[Any]:
        """A column of names. Rows that share one, or have none, are told apart by their lines."""
        uses = Counter(self.column(place))
        names = ((line, cells[place]) for line, cells in self.rows)
        return as_labels([n if n and uses[n] == 1 else f"{n} (line {line})".strip() for line, n in names])

    def numbers(self, places: Sequence[int], *, gaps: bool = False) -> Array:
        """These columns. With `gaps`, an empty or dashed cell is NaN."""
        with_commas = (cell for k in places for cell in self.column(k) if "," in cell)
        commas = any(is_numeric(cell) and not THOUSANDS.fullmatch(cell) for cell in with_commas)
        cells = ((line, row[k]) for line, row in self.rows for k in places)
        values = (np.nan if gaps and cell in GAPS else _number(cell, line, commas) for line, cell in cells)
        return np.fromiter(values, float).reshape(len(self.rows), len(places))

    def refuse_extra_lines(self, numbers: Sequence[int]) -> None:
        """A row or column that sums or numbers the others would pass for data."""
        (line, first), height, width = self.rows[0], len(self.rows), len(numbers)
        if _TOTAL.fullmatch(self.header[-1]):
            raise InputError("the last column holds totals; delete it")
        top = [first[k] for k in numbers]
        if 2 < height != width > 1 and not any(self.header) and counts_up(top) and top != ["1", "2"]:
            raise bad_line(line, "this could be data, or number the columns; delete it, or add a header")
        if 2 < height != width > 2 and 0 in numbers and counts_up(self.column(0)):
            raise InputError("the first column could be data, or number the rows; delete it, or head it id")


def parse_sheet(text: str, headings: Collection[str] = ()) -> Sheet:
    """The table in a file, without its title, comments and empty rows. Its header has `headings`, if given."""
    rows = _cells(text)
    header, body = _split(rows, {word.casefold() for word in headings if word and not word.isdecimal()})
    if not body:
        raise bad_line(1, "there is no table, only a header, comments or nothing")
    header = header or [""] * max(len(cells) for _, cells in body)
    if len(header) * len(body) > _MOST_CELLS:
        raise InputError(f"{len(body):,} rows of {len(header):,} are over the limit of {_MOST_CELLS:,} cells")
    for line, cells in body:
        if len(cells) > len(header):
            raise bad_line(line, f"found {len(cells)} cells, but the header has {len(header)}")
        if cells == header or (line == body[-1][0] and any(map(_TOTAL.fullmatch, cells))):
            raise bad_line(line, "this row repeats the header or holds totals; delete it")
    return Sheet(header, [(line, cells + [""] * (len(header) - len(cells))) for line, cells in body])


def is_numeric(cell: str) -> bool:
    return is_number(cell.replace(",", "."))


def as_labels(names: list[str]) -> list[Any]:
    """Whole numbers, if all the names are that and none would lose a leading zero."""
    return [int(float(name)) for name in names] if all(map(_WHOLE.fullmatch, names)) else names


def counts_up(cells: list[str]) -> bool:
    """Whether the cells count up from 0 or from 1."""
    return as_labels(cells) in ([*range(len(cells))], [*range(1, len(cells) + 1)])


def is_corner(heading: str) -> bool:
    """Whether a first column with this heading names the rows, even if it holds numbers."""
    return not heading or role(heading) in ("name", "id")


def _split(rows: list[Row], wanted: set[str]) -> tuple[list[str], list[Row]]:
    """The header and the rows below it. It is the row with a list's headings, or else the last above the numbers."""
    top = [cells for _, cells in rows[:_MOST_TITLE_ROWS]]
    first = next((k for k, cells in enumerate(top) if any(map(is_numeric, cells))), 0)
    if wanted:
        found = [k for k, cells in enumerate(top) if wanted <= {*map(str.casefold, cells)}]
    else:
        found = [k for k, cells in enumerate(top) if key_pairs([*map(role, cells)])]
        found += [k for k in reversed(range(first)) if any(cell not in GAPS for cell in top[k][1:])]
    if wanted and not found:
        raise InputError(f"no row has the headings that columns names: {', '.join(sorted(wanted)):.80}")
    if not found:
        numbered = len(rows) > first + 1 and _numbers_the_columns(rows[first], rows[first + 1 :])
        return (top[first], rows[first + 1 :]) if numbered else ([], rows[first:])
    k, (line, header) = found[0], rows[found[0]]
    if k and rows[k - 1][0] == line - 1 and sum(map(bool, top[k - 1])) == sum(map(bool, header)):
        raise bad_line(line - 1, "this could be data or a title; put an empty row under a title")
    return header, rows[k + 1 :]


def _numbers_the_columns(row: Row, below: list[Row]) -> bool:
    """Whether a first row of numbers is a header. If it looks like one but may not be, it is refused."""
    line, (corner, *headings) = row
    names = [cells[0] for _, cells in below]
    if is_numeric(corner) or corner == "-" or not (is_corner(corner) or headings == names):
        return False
    if not any(map(is_numeric, names)):
        return True
    fractions = any(is_numeric(cell) and not _WHOLE.fullmatch(cell) for cell in headings)
    blank_diagonal = not corner and not any(below[0][1][1:2])
    if fractions or blank_diagonal or not (headings == names or counts_up(headings)):
        raise bad_line(line, "this could be a header or data; fill every cell, or name the columns")
    return True


def _cells(text: str) -> list[Row]:
    """The rows that hold anything, without an empty margin on either side."""
    lines = unicodedata.normalize("NFC", text).replace("\N{MINUS SIGN}", "-").split("\n")
    live = [re.sub(r'"[^"]*"', "", line) for line in lines if line.strip() and line[0] not in "#%"]
    uses = {mark: sum(mark in line for line in live) for mark in "\t;|,"}
    separator = max(uses, key=uses.__getitem__) if 2 * max(uses.values()) >= len(live) else " "
    bare = (_uncommented(line.strip(" "), k, separator) + "\n" for k, line in enumerate(lines, start=1))
    reader, rows = csv.reader(bare, delimiter=separator, skipinitialspace=True), []
    try:
        for cells in reader:
            if filled := [k for k, cell in enumerate(cells, start=1) if cell.strip()]:
                rows.append((reader.line_num, [" ".join(cell.split()) for cell in cells[: filled[-1]]]))
    except csv.Error as error:
        raise bad_line(reader.line_num, str(error)) from None
    margin = min((next(k for k, cell in enumerate(cells) if cell) for _, cells in rows), default=0)
    return [(line, cells[margin:]) for line, cells in rows]


def _uncommented(text: str, line: int, separator: str) -> str:
    """Nothing of a comment, unless it is a header on the first line, as numpy writes one."""
    if not text.startswith(("#", "%")):
        return text
    if line == 1 and key_pairs([*map(role, text.split(separator))]):
        return text.lstrip("#% ")
    if separator != " " and separator in text and text[1] not in "#% ":
        raise bad_line(line, f"this could be a comment or data; add a space after {text[0]}, or quotes")
    return ""


def _number(cell: str, line: int, commas: bool) -> float:
    """`commas` says that some cell has a comma that can only be a decimal one."""
    if commas and _GROUPED.fullmatch(cell):
        raise bad_line(line, f"beside decimal commas, {cell} could be thousands; drop the point")
    if "," in cell and is_numeric(cell):
        cell = cell.replace(",", ".") if commas else decimal_point(cell, line)
    return real(cell, line)
