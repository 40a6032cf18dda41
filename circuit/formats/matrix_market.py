"""MatrixMarket files, sparse or dense.

scipy's reader would add up an edge that is listed twice, and can't say where a short file ends.
"""

import numpy as np
from scipy import sparse

from hoptank.circuit.errors import InputError, located
from hoptank.circuit.formats.entries import declared_count, declared_size, mirrored, read_entries
from hoptank.circuit.formats.text import bad_line, expect_row, numbers, numeric_rows
from hoptank.circuit.values import MAX_COUPLINGS, Matrix, choice

_BANNER = "%%matrixmarket"


def parse_matrix_market(text: str) -> Matrix:
    """The whole matrix, with the other triangle of a symmetric one filled in."""
    layout, field, symmetry = _banner(text)
    lines, listed = numeric_rows(text), layout == "coordinate"
    names = ("the number of rows", "of columns", "of entries")
    line, sizes = expect_row(lines, *names[: 2 + listed])
    shape = declared_size(sizes[0], line, "rows"), declared_size(sizes[1], line, "columns")
    general = symmetry == "general"
    if not general and shape[0] != shape[1]:
        raise bad_line(line, f"a symmetric matrix can't be {shape[0]} by {shape[1]}")
    if listed:
        declared = declared_count(sizes[2], line, "entries")
        entries = read_entries(lines, shape, declared, line, directed=general, weighted=field != "pattern")
        return entries if general else mirrored(entries)
    if shape[0] * shape[1] > MAX_COUPLINGS:
        raise bad_line(line, f"{shape[0]:,} by {shape[1]:,} is over the limit of {MAX_COUPLINGS:,} entries")
    count = shape[0] * shape[1] if general else shape[0] * (shape[0] + 1) // 2
    values = np.fromiter(numbers(lines, count, "entries", line), float)
    # The values run down each column in turn.
    if general:
        return sparse.csr_array(values.reshape(shape, order="F"))
    return mirrored(sparse.csr_array((values, np.triu_indices(shape[0])), shape=shape))


def _banner(text: str) -> tuple[str, str, str]:
    before, found, after = text[:10_000].lower().partition(_BANNER)
    line, words = before.count("\n") + 1 if found else 1, after.partition("\n")[0].split()
    with located(f"line {line}: "):
        if len(words) != 4 or words[0] != "matrix":
            raise InputError("expected a banner such as `%%MatrixMarket matrix coordinate real symmetric`")
        return (
            choice("the layout", words[1], ("coordinate", "array")),
            choice("the field", words[2], ("real", "double", "integer", "pattern")),
            choice("the symmetry", words[3], ("general", "symmetric")),
        )
