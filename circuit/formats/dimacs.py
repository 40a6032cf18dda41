"""The DIMACS family, with `c` comments and a `p` line: graphs, formulas, and qbsolv's QUBO."""

from collections.abc import Iterator
from itertools import dropwhile

from hoptank.circuit.formats.entries import declared_count, declared_size, mirrored, read_entries
from hoptank.circuit.formats.text import Row, bad_line, integer, rows
from hoptank.circuit.problems.graphs.colouring import Colouring
from hoptank.circuit.problems.ising import Qubo
from hoptank.circuit.problems.sat import Sat
from hoptank.circuit.values import is_number


def parse_graph(text: str) -> Colouring:
    """A `.col` file's graph. Node weights, on `n` lines, play no part."""
    line, (nodes, edges), lines = _opened(text, "p edge NODES EDGES", "edge", "edges", "col")
    size = declared_size(nodes, line, "nodes")
    pairs = (_edge(row) for row in lines if row[1][0].lower() != "n")
    return Colouring(mirrored(read_entries(pairs, (size, size), declared_count(edges, line, "edges"), line)))


def parse_cnf(text: str) -> Sat:
    """A formula. A clause ends at a 0, on whichever line."""
    line, (variables, count), lines = _opened(text, "p cnf VARIABLES CLAUSES", "cnf")
    size, declared = declared_size(variables, line, "variables"), declared_count(count, line, "clauses")
    clauses: list[list[int]] = []
    clause: list[int] = []
    for line, fields in lines:
        for literal in (integer(field, line, "a literal", -size, size) for field in fields):
            # SATLIB's files end with a stray 0.
            if len(clauses) == declared and literal:
                raise bad_line(line, f"there are more than the {declared:,} clauses of the header")
            if literal:
                clause.append(literal)
            elif len(clauses) < declared:
                if not clause:
                    raise bad_line(line, f"clause {len(clauses) + 1} is empty, so nothing satisfies it")
                clauses.append(clause)
                clause = []
    if clause:
        raise bad_line(line, f"the file ends inside clause {len(clauses) + 1}; end it with 0")
    if (found := len(clauses)) < declared:
        raise bad_line(line, f"the file ends after {found:,} clauses, but its header says {declared:,}")
    return Sat(clauses, size)


def parse_qbsolv(text: str) -> Qubo:
    """The file lists the upper triangle of Q, in x'Qx. Variables are numbered from 0."""
    form = "p qubo TOPOLOGY VARIABLES DIAGONALS COUPLERS"
    line, (_, variables, *counts), lines = _opened(text, form, "qubo")
    size = declared_size(variables, line, "variables")
    declared = sum(declared_count(count, line, "entries") for count in counts)
    matrix = read_entries(lines, (size, size), declared, line, base=0, weighted=True, repeats=False)
    return Qubo(matrix, labels=range(size))


def _opened(text: str, form: str, *kinds: str) -> tuple[int, list[str], Iterator[Row]]:
    """The number and the values of the `p` line, and the rows after it."""
    # Comments go first, since one may hold anything, even the word EOF.
    bare = "\n".join("" if line.lstrip(' \t"')[:1] in ("c", "C") else line for line in text.split("\n"))
    lines = dropwhile(lambda row: not (row[1][0].lower() in ("p", "e") or is_number(row[1][0])), rows(bare))
    line, fields = next(lines, (1, []))
    if len(fields) != len(form.split()) or fields[0].lower() != "p" or fields[1].lower() not in kinds:
        raise bad_line(line, f"expected `{form}` before any data, found {' '.join(fields)[:40]!r}")
    return line, fields[2:], lines


def _edge(row: Row) -> Row:
    line, fields = row
    if fields[0].lower() != "e" or len(fields) < 3:
        raise bad_line(line, f"expected `e NODE NODE`, found {' '.join(fields)[:40]!r}")
    return line, fields[1:]
