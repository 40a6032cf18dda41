"""The numbers in a text file's lines."""

import math
import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile

from hoptank.circuit.errors import InputError
from hoptank.circuit.values import is_number

_COMMENT = re.compile(r"#|%|//")
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")
#: A number whose comma may be a decimal one, or may mark thousands.
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")

#: A line's number, and its fields.
type Row = tuple[int, list[str]]


def bad_line(line: int, fault: str) -> InputError:
    return InputError(f"line {line}: {fault}")


def rows(text: str) -> Iterator[Row]:
    """Each line that has any fields, without comments, up to a line that says EOF.

    Spaces, tabs, semicolons and commas all separate fields. Beside tabs or semicolons, though, a
    comma is a decimal comma.
    """
    for number, line in enumerate(text.split("\n"), start=1):
        line = _COMMENT.split(line, maxsplit=1)[0].replace('"', " ").replace("\N{MINUS SIGN}", "-").strip()
        if "," in line and (";" in line or "\t" in line):
            line = " ".join(decimal_point(field, number) for field in line.replace(";", " ").split())
        fields = line.replace(",", " ").replace(";", " ").split()
        if len(fields) == 1 and fields[0].upper() in ("EOF", "\x1a"):
            return
        if fields:
            yield number, fields


def decimal_point(field: str, line: int) -> str:
    """A number that may have a decimal comma, with a point instead."""
    if THOUSANDS.fullmatch(field):
        thousands, decimal = field.replace(",", ""), field.replace(",", ".")
        raise bad_line(line, f"{field} could be {thousands} or {decimal}; write one of those")
    return _DECIMAL_COMMA.sub(".", field)


def numeric_rows(text: str) -> Iterator[Row]:
    """The rows after any title."""
    return dropwhile(lambda row: not all(map(is_number, row[1])), rows(text))


def expect_row(lines: Iterator[Row], *names: str, last: int = 1) -> Row:
    """The next row, which must hold one field for each of `names`. `last` is the line to blame if there is none."""
    line, fields = next(lines, (last, []))
    if len(fields) != len(names):
        found = f"{len(fields)} fields" if fields else "no more numbers"
        raise bad_line(line, f"expected {' and '.join(names)}, found {found}")
    return line, fields


def numbers(lines: Iterable[Row], count: int, what: str, after: int) -> Iterator[float]:
    """Exactly `count` numbers, however they are spread over `lines`, which follow line `after`."""
    found, line = 0, after
    for line, fields in lines:
        found += len(fields)
        if found > count:
            raise bad_line(line, f"there are more than the {count:,} {what} that the header implies")
        yield from (real(field, line) for field in fields)
    if found < count:
        raise bad_line(line, f"the {what} end after {found:,}, but the header implies {count:,}")


def real(field: str, line: int) -> float:
    """A finite number."""
    value = float(field) if is_number(field) else math.nan
    if not math.isfinite(value):
        raise bad_line(line, f"{field[:40]!r} is not a finite number")
    return value


def integer(field: str, line: int, what: str, least: int, most: int) -> int:
    """A whole number in a range. Spreadsheets write 3 as 3.0, so that counts."""
    value = real(field, line)
    if not (value.is_integer() and least <= value <= most):
        raise bad_line(line, f"{what} is {field[:40]}; expected a whole number from {least:,} to {most:,}")
    return int(value)
