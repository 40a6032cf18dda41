"""Which reader a problem file goes to.

A benchmark library's format says what problem it holds. A table of numbers may not, and then `format` does.
"""

import re
import tempfile
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from hoptank.circuit.errors import DesignNote, InputError, located
from hoptank.circuit.formats.dimacs import parse_cnf, parse_graph, parse_qbsolv
from hoptank.circuit.formats.edge_list import is_edge_list, parse_edge_list
from hoptank.circuit.formats.foreign import refuse_foreign
from hoptank.circuit.formats.matrix_market import parse_matrix_market
from hoptank.circuit.formats.programs import parse_program
from hoptank.circuit.formats.quadratic import counts_problems, parse_boxqp, parse_triples
from hoptank.circuit.formats.reading import Reading, described
from hoptank.circuit.formats.tables.arrays import parse_arrays
from hoptank.circuit.formats.tables.headings import named_columns
from hoptank.circuit.formats.tables.problem_arrays import MEANINGS, Stated, from_arrays, from_matrix
from hoptank.circuit.formats.tables.problem_sheets import from_sheet
from hoptank.circuit.formats.tables.sheet import parse_sheet
from hoptank.circuit.formats.tsplib import parse_tour, parse_tsplib
from hoptank.circuit.inputs import decoded, read_bytes, read_text
from hoptank.circuit.janitor import watched
from hoptank.circuit.problems.boxqp import BoxQP
from hoptank.circuit.problems.graphs.colouring import Colouring
from hoptank.circuit.problems.graphs.maxcut import MaxCut
from hoptank.circuit.problems.ising import Qubo
from hoptank.circuit.problems.problem import MAXIMISE, Problem
from hoptank.circuit.problems.sat import Sat
from hoptank.circuit.values import choice, whole


def _cut(text: str) -> MaxCut:
    weights, nodes = parse_edge_list(text)
    return MaxCut(weights, labels=None if nodes.start else nodes)


def _qbsolv(text: str) -> Qubo:
    matrix = parse_qbsolv(text)
    return Qubo(matrix, labels=range(matrix.shape[0]))


def _program(text: str, suffix: str) -> Problem:
    with tempfile.TemporaryDirectory(prefix="hoptank-") as folder, watched(Path(folder)):
        return parse_program(text, Path(folder, f"problem.{suffix}"))


_LIBRARIES: dict[str, Callable[[str], Problem]] = {
    "tsplib": parse_tsplib,
    "maxcut": _cut,
    "qubo": _qbsolv,
    "boxqp": lambda text: BoxQP(*parse_boxqp(text)),
    "colouring": lambda text: Colouring(parse_graph(text)),
    "sat": lambda text: Sat(*parse_cnf(text)),
    "lp": lambda text: _program(text, "lp"),
    "mps": lambda text: _program(text, "mps"),
}
_ARRAYS = ("npy", "npz")
# These stand in for an extension.
_CONTAINERS = ("csv", "mtx", *_ARRAYS)
FORMATS = (*(_LIBRARIES | MEANINGS), "orlib", *_CONTAINERS)
_SPELLINGS = {
    "tsp": "tsplib", "atsp": "tsplib", "mc": "maxcut", "rudy": "maxcut", "gset": "maxcut", "max-cut": "maxcut",
    "qbsolv": "qubo", "col": "colouring", "coloring": "colouring", "cnf": "sat", "qps": "mps", "tsv": "csv",
    "matrixmarket": "mtx", "mm": "mtx",
}  # fmt: skip
_SIGNATURES = {
    "tsplib": r"EDGE_WEIGHT_TYPE",
    "qubo": r"p\W+qubo",
    "colouring": r"p\W+(edges?|col)",
    "sat": r"p\W+cnf",
    "mtx": r"%%MatrixMarket",
    "visits": r"TOUR_SECTION",
    "lp": r"Subject To(?=[ \t]*$)",
    "mps": r"ROWS(?= *\n[ \t]+[NELG][ \t])",
}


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
        format = choice("format", _SPELLINGS.get(word, word), FORMATS)
    if format in _CONTAINERS:
        suffix, format = format, None
    content, named = read_bytes(path), {} if columns is None else named_columns(columns)
    layout, meaning = _SPELLINGS.get(suffix, suffix), "tour" if format == "tsplib" else format
    with located(f"{path}: "):
        if layout not in _ARRAYS:
            refuse_foreign(None if format else suffix, content)
            layout = _layout(text := decoded(content), layout, format, tabular=bool(named))
        if layout == "csv":
            stated, used, ignored = from_sheet(parse_sheet(text, named.values()), meaning, named)
            return _chosen([stated], instance, path), Reading(str(path), *described(stated), used, ignored)
        if named:
            raise InputError("columns is for CSV files, and this is none")
        found = (
            [from_arrays(parse_arrays(content), meaning)]
            if layout in _ARRAYS
            else _parsed(text, layout, meaning, sense)
        )
        stated = _chosen(found, instance, path)
    return stated, Reading(str(path), *described(stated))


def read_tour(path: str | Path) -> list[int]:
    """The cities of a TSPLIB `.tour` file, in order. `Tour.length` measures them."""
    text = read_text(Path(path))
    with located(f"{path}: "):
        return parse_tour(text)


def _layout(text: str, suffix: str, format: str | None, tabular: bool) -> str:
    """The reader to use: the one that the content shows, or `format` names, or else the extension."""
    signed = next((name for name, mark in _SIGNATURES.items() if _has_line(text, mark)), None)
    if signed == "visits":
        raise InputError("this is a tour, not a problem; give the file of the cities that it visits")
    if "mtx" in (signed, suffix):
        return "mtx"
    if signed and (format is None or (format, signed) == ("tour", "tsplib")):
        return signed
    if not signed and format != "orlib" and (tabular or suffix == "csv"):
        # A spreadsheet that has opened a G-set file saves it as CSV. A data frame's `,0,1` is no such count.
        counted = format == "maxcut" and not tabular and is_edge_list(text) and not re.match(r"\W+0\W1", text)
        return "maxcut" if counted else "csv"
    if format == "orlib" or (not signed and (format == "qubo" or (suffix == "sparse" and not format))):
        return "triples"
    if format is not None:
        return format if format in _LIBRARIES else "csv"
    if suffix in _LIBRARIES or suffix == "in":
        return "boxqp" if suffix == "in" else suffix
    if is_edge_list(text):
        return "graph or triples"
    raise InputError(f"can't tell the format from the name; give --format, one of {', '.join(FORMATS)}")


def _parsed(text: str, layout: str, format: str | None, sense: Any) -> Sequence[Stated]:
    if layout == "mtx":
        return [from_matrix(parse_matrix_market(text), format)]
    if layout == "graph or triples":
        if parse_edge_list(text)[0].diagonal().any():
            raise InputError(
                "`i j value` lines with a diagonal could be a QUBO, as Biq Mac's are, or a graph with loops;"
                " give --format qubo with --minimise or --maximise, or --format maxcut"
            )
        layout = "maxcut"
    if layout != "triples":
        return [_LIBRARIES[layout](text)]
    matrices = parse_triples(text)
    if sense is None and not (format == "orlib" and counts_problems(text)):
        raise InputError(
            "this layout doesn't say whether its QUBO is minimised, as Biq Mac's are, or maximised, as"
            " OR-Library's are; give --minimise or --maximise, or the setting problem.sense"
        )
    return [Qubo(matrix, sense=sense or MAXIMISE) for matrix in matrices]


def _chosen(found: Sequence[Stated], instance: Any, path: Path) -> Stated:
    if instance is None and len(found) > 1:
        warnings.warn(
            f"{path} holds {len(found)} problems, and this is the first; --set problem.instance=2 is the next",
            DesignNote,
            stacklevel=2,
        )
    return found[whole("instance", 1 if instance is None else instance, 1, len(found)) - 1]


def _has_line(text: str, start: str) -> bool:
    return bool(re.search(rf'^[ \t"]*{start}\b', text[:100_000], re.IGNORECASE | re.MULTILINE))
