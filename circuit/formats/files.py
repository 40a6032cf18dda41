"""Which reader a problem file goes to.

Most formats hold one kind of problem. A table of numbers could be several, and then `format` says which.
"""

import re
import warnings
from pathlib import Path
from typing import Any

from hoptank.circuit.errors import DesignNote, InputError, located
from hoptank.circuit.formats.edge_list import is_edge_list, parse_edge_list
from hoptank.circuit.formats.foreign import refuse_foreign
from hoptank.circuit.formats.quadratic import counts_problems, parse_triples
from hoptank.circuit.formats.reading import Reading
from hoptank.circuit.formats.registry import READERS
from hoptank.circuit.formats.tables.array_problems import MEANINGS, Stated
from hoptank.circuit.formats.tables.headings import named_columns
from hoptank.circuit.formats.tables.sheet import parse_sheet
from hoptank.circuit.formats.tables.sheet_problems import from_sheet
from hoptank.circuit.inputs import decoded, read_bytes
from hoptank.circuit.problems.ising import Qubo
from hoptank.circuit.problems.problem import MAXIMISE, Problem
from hoptank.circuit.values import choice, whole

# These hold only numbers. As a `format`, each stands in for an extension, and names no problem.
_CONTAINERS = [name for name, row in READERS.items() if row.interpret]
_PROBLEM_FORMATS = [name for name in READERS if name not in _CONTAINERS]
FORMATS = tuple(dict.fromkeys([*_PROBLEM_FORMATS, *MEANINGS, "orlib", "csv", *_CONTAINERS]))
_ALIASES = {"tsv": "csv"} | {alias: name for name, row in READERS.items() for alias in row.aliases}
_EXTENSIONS = _ALIASES | {row.extension: name for name, row in READERS.items() if row.extension}


def read_problem(
    path: Path, format: str | None = None, *, instance: Any = None, columns: Any = None, sense: Any = None
) -> tuple[Stated, Reading]:
    """The problem in a file, or its energy if it is a coupling matrix, and an account of what was read.

    Args:
        format: needed where neither the extension nor the content tells.
        instance: which one, from 1, of a file that holds several.
        columns: the roles of a CSV file's columns, where their headings don't tell.
        sense: needed where the layout doesn't tell.
    """
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix.removeprefix(".")
    if format is not None:
        refuse_foreign(word := str(format).lower())
        format = choice("format", _ALIASES.get(word, word), FORMATS)
    if format in ("csv", *_CONTAINERS):
        suffix, format = format, None
    content, named = read_bytes(path), {} if columns is None else named_columns(columns)
    layout, meaning = _EXTENSIONS.get(suffix, suffix), "tour" if format == "tsplib" else format
    with located(f"{path}: "):
        if format in READERS and READERS[format].binary:
            layout = format
        if not (binary := layout in READERS and READERS[layout].binary):
            refuse_foreign(None if format else suffix, content)
            layout = _layout(text := decoded(content), layout, format, tabular=bool(named))
        if layout == "csv":
            stated, used, ignored = from_sheet(parse_sheet(text, named.values()), meaning, named)
            found = [stated]
        elif named:
            raise InputError("columns is for CSV files, and this is none")
        else:
            found, used, ignored = _parsed(content if binary else text, layout, meaning, sense), {}, ()
        if instance is None and len(found) > 1:
            note = f"{path} holds {len(found)} problems, and this is the first"
            warnings.warn(f"{note}; --set problem.instance=2 is the next", DesignNote, stacklevel=2)
        stated = found[whole("instance", 1 if instance is None else instance, 1, len(found)) - 1]
    kind, size = stated.describe() if isinstance(stated, Problem) else ("coupling", {"neurons": stated.size})
    return stated, Reading(str(path), kind, size, used, ignored)


def _layout(text: str, suffix: str, format: str | None, tabular: bool) -> str:
    """The reader to use: the one that the content shows, or `format` names, or else the extension."""
    marks = {name: row.signature for name, row in READERS.items() if row.signature}
    signed = next((name for name, mark in marks.items() if _has_line(text, mark)), None)
    if not signed and _has_line(text, "TOUR_SECTION"):
        raise InputError("this is a tour, not a problem; give the file of the cities that it visits")
    if container := next((name for name in (signed, suffix) if name in _CONTAINERS), None):
        return container
    if signed and (format is None or (format, signed) == ("tour", "tsplib")):
        return signed
    if not signed and format != "orlib" and (tabular or suffix == "csv"):
        # A spreadsheet that has opened a G-set file saves it as CSV. A data frame's `,0,1` is no such count.
        counted = format == "maxcut" and not tabular and is_edge_list(text) and not re.match(r"\W+0\W1", text)
        return "maxcut" if counted else "csv"
    if format == "orlib" or (not signed and (format == "qubo" or (suffix == "sparse" and not format))):
        return "triples"
    if format is not None:
        return format if format in READERS else "csv"
    if suffix in READERS:
        return suffix
    if is_edge_list(text):
        return "graph or triples"
    raise InputError(f"can't tell the format from the name; give --format, one of {', '.join(FORMATS)}")


def _parsed(content: Any, layout: str, format: str | None, sense: Any) -> list[Stated]:
    if layout == "graph or triples":
        if parse_edge_list(content)[0].diagonal().any():
            raise InputError(
                "`i j value` lines with a diagonal could be a QUBO, as Biq Mac's are, or a graph with loops;"
                " give --format qubo with --minimise or --maximise, or --format maxcut"
            )
        layout = "maxcut"
    if row := READERS.get(layout):
        return [row.interpret(row.parse(content), format) if row.interpret else row.parse(content)]
    matrices = parse_triples(content)
    if sense is None and not (format == "orlib" and counts_problems(content)):
        raise InputError(
            "this layout doesn't say whether its QUBO is minimised, as Biq Mac's are, or maximised, as"
            " OR-Library's are; give --minimise or --maximise, or the setting problem.sense"
        )
    return [Qubo(matrix, sense=sense or MAXIMISE) for matrix in matrices]


def _has_line(text: str, start: str) -> bool:
    return bool(re.search(rf'^[ \t"]*{start}\b', text[:100_000], re.IGNORECASE | re.MULTILINE))
