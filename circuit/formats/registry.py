"""Every file format, a row each."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from hoptank.circuit.formats.dimacs import parse_cnf, parse_graph, parse_qbsolv
from hoptank.circuit.formats.edge_list import parse_cut
from hoptank.circuit.formats.matrix_market import parse_matrix_market
from hoptank.circuit.formats.programs import parse_program
from hoptank.circuit.formats.quadratic import parse_boxqp
from hoptank.circuit.formats.tables.array_problems import Stated, from_arrays, from_matrix
from hoptank.circuit.formats.tables.arrays import parse_arrays
from hoptank.circuit.formats.tsplib import parse_tsplib


@dataclass(frozen=True)
class Format:
    """How to know a file, and how to read it. The row's key is both its `--format` and its extension.

    Attributes:
        parse: from the file's text, or its bytes if it is `binary`, to a problem.
        aliases: other words that serve both as `--format` and as the extension.
        signature: a regular expression for the start of a line that only this format has.
        extension: one more extension, which is too vague to serve as `--format`.
        interpret: where `parse` gives only numbers, what makes them the problem that `--format` names.
    """

    parse: Callable[[Any], Any]
    aliases: tuple[str, ...] = ()
    signature: str | None = None
    extension: str | None = None
    interpret: Callable[[Any, str | None], Stated] | None = None
    binary: bool = False


#: Signatures are tried in this order. CSV and the `i j value` layouts of a QUBO need options, so `files` has them.
READERS = {
    "tsplib": Format(parse_tsplib, ("tsp", "atsp"), r"EDGE_WEIGHT_TYPE"),
    "maxcut": Format(parse_cut, ("mc", "rudy", "gset", "max-cut")),
    "qubo": Format(parse_qbsolv, ("qbsolv",), r"p\W+qubo"),
    "boxqp": Format(parse_boxqp, extension="in"),
    "colouring": Format(parse_graph, ("col", "coloring"), r"p\W+(edges?|col)"),
    "sat": Format(parse_cnf, ("cnf",), r"p\W+cnf"),
    "mtx": Format(parse_matrix_market, ("matrixmarket", "mm"), r"%%MatrixMarket", interpret=from_matrix),
    "lp": Format(partial(parse_program, suffix="lp"), signature=r"Subject To(?=[ \t]*$)"),
    "mps": Format(partial(parse_program, suffix="mps"), ("qps",), r"ROWS(?= *\n[ \t]+[NELG][ \t])"),
    "npy": Format(parse_arrays, interpret=from_arrays, binary=True),
    "npz": Format(parse_arrays, interpret=from_arrays, binary=True),
}
