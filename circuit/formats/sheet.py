"""CSV files, as spreadsheets and data frames save them: a header, and rows of numbers and names."""

import csv
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hoptank.circuit.errors import InputError
from hoptank.circuit.formats.headings import key_pairs, role
from hoptank.circuit.formats.text import THOUSANDS, Row, decimal_point, is_number, real
from hoptank.circuit.values import MAX_COUPLINGS, Array

_MOST_TITLE_ROWS = 100
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")


@dataclass(frozen=True)
class Sheet:
    """Rows of equal length, under a `heading` whose cells are empty if the file has no header."""

    heading: list[str]
    rows: list[Row]

    def column(self, place: int) -> list[str]:
        return [cells[place] for _, cells in self.rows]

    def called(self, place: int) -> str:
        return self.heading[place] or f"column {place + 1}"

    def only(self, places: Sequence[int]) -> "Sheet":
        rows = [(line, [cells[k] for k in places]) for line, cells in self.rows]
        return Sheet([self.heading[k] for k in places], rows)

    def labels(self, place: int) -> list[Any]:
        """A column of names. Rows that share one, or have none, are told apart by their lines."""
        uses, names = Counter(self.column(place)), ((line, cells[place]) for line, cells in self.rows)
        return as_labels(
            [name if name and uses[name] == 1 else f"{name} (line {line})".strip() for line, name in names]
        )

    @property
    def labelled(self) -> bool:
        """Whether the first column names the rows: it holds no number, or its heading says so."""
        corner, names = self.heading[0], self.column(0)
        headed = any(self.heading) and (not corner or role(corner) in ("name", "id"))
        return headed or names == self.heading[1:] or (not any(map(numeric, names)) and any(names[1:]))

    @property
    def hollow(self) -> bool:
        """Whether the cells beside any names are a square with nothing but zeros on its diagonal."""
        size = len(self.rows)
        diagonal = (cells[k - size].strip("-0.,") for k, (_, cells) in enumerate(self.rows))
        return len(self.heading) - self.labelled == size and not any(diagonal)

    def numbers(self, places: Sequence[int], *, gaps: bool = False) -> Array:
        """These columns. With `gaps`, an empty or dashed cell is NaN."""
        with_commas = (cells[k] for _, cells in self.rows for k in places if "," in cells[k])
        commas = any(numeric(cell) and not THOUSANDS.fullmatch(cell) for cell in with_commas)
        values = (
            math.nan if gaps and cells[k] in ("", "-") else _number(cells, k, line, commas)
            for line, cells in self.rows
            for k in places
        )
        return np.fromiter(values, float).reshape(len(self.rows), len(places))


def parse_sheet(text: str, headings: Collection[str] = ()) -> Sheet:
    """The table in a file, without its title, comments and empty rows. Its header has `headings`, if given."""
    if not (rows := _cells(text)):
        raise InputError("line 1: there is no table; the file is empty, or all comments")
    heading, body = _divided(rows, {word.casefold() for word in headings if word and not word.isdecimal()})
    if not body:
        raise InputError(f"line {rows[-1][0]}: there is nothing under the header")
    width = max(len(cells) for _, cells in body)
    # A matrix's header may leave out the corner above the rows' names.
    heading = [""] * (len(heading) < width and heading[:1] == body[0][1][:1]) + heading or [""] * width
    for line, cells in body:
        if len(cells) > len(heading):
            raise InputError(f"line {line}: found {len(cells)} cells, but the header has {len(heading)}")
        if cells == heading:
            raise InputError(f"line {line}: this repeats the header; delete it")
    if len(heading) * len(body) > 3 * MAX_COUPLINGS:
        raise InputError(
            f"{len(body):,} rows of {len(heading):,} are over the limit of {3 * MAX_COUPLINGS:,} cells"
        )
    return Sheet(heading, [(line, cells + [""] * (len(heading) - len(cells))) for line, cells in body])


def numeric(cell: str) -> bool:
    return is_number(cell.replace(",", "."))


def as_labels(names: list[str]) -> list[Any]:
    """Whole numbers, if all the names are that and none would lose a leading zero."""
    if all(re.fullmatch(r"(0|-?[1-9][0-9]{0,14})(\.0)?", name) for name in names):
        return [int(float(name)) for name in names]
    return names


def counts(cells: Sequence[str], *bases: int) -> bool:
    """Whether the cells count up from one of `bases`."""
    return any(all(cell.removesuffix(".0") == str(k) for k, cell in enumerate(cells, base)) for base in bases)


def _divided(rows: list[Row], wanted: set[str]) -> tuple[list[str], list[Row]]:
    """The header, if any, and the rows of data. What comes before both is a title."""
    for k, (line, cells) in enumerate(rows[:_MOST_TITLE_ROWS]):
        if wanted <= {*map(str.casefold, cells)} if wanted else key_pairs({*map(role, cells)}):
            if k and rows[k - 1][0] == line - 1 and sum(map(bool, rows[k - 1][1])) == len(cells):
                raise InputError(
                    f"line {line - 1}: this could be data or a title; leave an empty row under a title"
                )
            return cells, rows[k + 1 :]
    if wanted:
        raise InputError(f"no row has the headings that columns names: {', '.join(sorted(wanted)):.80}")
    # Any other header is the last row above the numbers that has several cells, or else it numbers the columns.
    first = next((k for k, (_, cells) in enumerate(rows) if any(map(numeric, cells))), 0)
    for k in (k for k in reversed(range(first)) if len(rows[k][1]) > 1):
        return rows[k][1], rows[k + 1 :]
    (line, (corner, *rest)), body = rows[first], rows[first + 1 :]
    names = [cells[0] for _, cells in body]
    if numeric(corner) or corner == "-" or not body:
        return [], rows[first:]
    if not corner and numeric(names[0]) and not any(body[0][1][1:2]):
        raise InputError(f"line {line}: this could be a header or data; write 0 on the diagonal")
    headed = (not corner or role(corner) in ("name", "id")) and (
        counts(rest, 0, 1) or not any(map(numeric, names))
    )
    return (
        ([corner, *rest], body)
        if rest == names or (headed and all(map(numeric, rest)))
        else ([], rows[first:])
    )


def _cells(text: str) -> list[Row]:
    lines = unicodedata.normalize("NFC", text).replace("\N{MINUS SIGN}", "-").split("\n")
    live = [re.sub(r'"[^"]*"', "", line) for line in lines if line.strip() and line[0] not in "#%"]
    uses = {mark: sum(mark in line for line in live) for mark in "\t;|,"}
    separator = max(uses, key=uses.__getitem__) if 2 * max(uses.values()) >= len(live) else " "
    bare = (_uncommented(line.strip(" "), k, separator) + "\n" for k, line in enumerate(lines, start=1))
    reader, rows = csv.reader(bare, delimiter=separator, skipinitialspace=True), []
    try:
        for cells in reader:
            cells = [" ".join(cell.split()) for cell in cells]
            while cells and not cells[-1]:
                cells.pop()
            rows += [(reader.line_num, cells)] if cells else []
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}") from None
    margin = min((next(k for k, cell in enumerate(cells) if cell) for _, cells in rows), default=0)
    return [(line, cells[margin:]) for line, cells in rows] if margin else rows


def _uncommented(text: str, line: int, separator: str) -> str:
    """Nothing of a comment, unless it is a header on the first line, as numpy writes one."""
    if not text.startswith(("#", "%")):
        return text
    if line == 1 and key_pairs({*map(role, (bare := text.lstrip("#% ")).split(separator))}):
        return bare
    if separator != " " and separator in text and text[1] not in "#% ":
        raise InputError(
            f"line {line}: {text!r:.40} could be a comment or data; add a space after {text[0]}, or quotes"
        )
    return ""


def _number(cells: list[str], place: int, line: int, commas: bool) -> float:
    """`commas` says that some cell has a comma that can only be a decimal one."""
    cell = cells[place]
    if commas and _GROUPED.fullmatch(cell):
        raise InputError(
            f"line {line}: beside decimal commas, {cell} could be {cell.replace('.', '')}; drop the point"
        )
    if "," in cell and numeric(cell):
        cell = cell.replace(",", ".") if commas else decimal_point(cell, line)
    try:
        return real(cell, line)
    except InputError as error:
        raise InputError(f"{error}, in the row {' | '.join(cells)!r:.60}") from None
