"""Quadratic programs as their benchmark libraries write them: OR-Library's and Biq Mac's QUBO, and BoxQP."""

import math
from itertools import islice

import numpy as np

from hoptank.circuit.formats.entries import declared_count, declared_size, mirrored, read_entries
from hoptank.circuit.formats.text import expect_row, integer, numbers, numeric_rows
from hoptank.circuit.problems.boxqp import BoxQP
from hoptank.circuit.values import MAX_COUPLINGS, Matrix

MAX_DENSE = math.isqrt(MAX_COUPLINGS)


def counts_problems(text: str) -> bool:
    """Whether a file of triples begins with the number of its problems."""
    return len(next(numeric_rows(text), (1, []))[1]) == 1


def parse_triples(text: str) -> list[Matrix]:
    """The symmetric Q of x'Qx for each problem in the file, so that an off-diagonal line counts twice.

    OR-Library's files begin with the number of problems. Biq Mac's hold one, and leave that line out.
    """
    listed = list(numeric_rows(text))
    lines, count, last = iter(listed), 1, listed[-1][0] if listed else 1
    if counts_problems(text):
        line, (field,) = next(lines)
        count = declared_size(field, line, "problems")
    problems = []
    for k in range(count):
        names = f"the number of variables of problem {k + 1}", "its number of entries"
        line, (variables, entries) = expect_row(lines, *names, last=last)
        size, declared = declared_size(variables, line, "variables"), declared_count(entries, line, "entries")
        own = lines if k == count - 1 else islice(lines, declared)
        problems.append(mirrored(read_entries(own, (size, size), declared, line, weighted=True)))
    return problems


def parse_boxqp(text: str) -> BoxQP:
    """The file gives n, then c, then Q, of x'Qx/2 + c'x."""
    lines = numeric_rows(text)
    line, (field,) = expect_row(lines, "the number of variables")
    size = integer(field, line, "the number of variables", 1, MAX_DENSE)
    table = np.fromiter(numbers(lines, size * (size + 1), "coefficients", line), float).reshape(-1, size)
    return BoxQP(table[1:], table[0])
