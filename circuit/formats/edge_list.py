"""Weighted graphs as rudy, the G-set and Biq Mac write them: `n m`, then `i j weight` for each edge."""

from itertools import islice

from hoptank.circuit.formats.entries import declared_count, declared_size, mirrored, read_entries
from hoptank.circuit.formats.text import expect_row, numeric_rows
from hoptank.circuit.problems.graphs.maxcut import MaxCut
from hoptank.circuit.values import Matrix


def is_edge_list(text: str) -> bool:
    """Whether the numbers begin with a line of two and a line of three."""
    return [len(fields) for _, fields in islice(numeric_rows(text), 2)] == [2, 3]


def parse_cut(text: str) -> MaxCut:
    weights, nodes = parse_edge_list(text)
    return MaxCut(weights, labels=None if nodes.start else nodes)


def parse_edge_list(text: str) -> tuple[Matrix, range]:
    """The symmetric matrix of weights, and the nodes' numbers, which start at 1 unless there is a node 0.

    A missing weight is 1, and an edge listed twice counts once.
    """
    lines = numeric_rows(text)
    line, (nodes, edges) = expect_row(lines, "the number of nodes", "the number of edges")
    size, declared = declared_size(nodes, line, "nodes"), declared_count(edges, line, "edges")
    base = 0 if any("0" in fields[:2] for _, fields in islice(numeric_rows(text), 1, None)) else 1
    return mirrored(read_entries(lines, (size, size), declared, line, base=base)), range(base, base + size)
