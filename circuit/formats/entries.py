"""Lists of `i j value` lines, which most sparse formats come down to."""

from collections.abc import Iterable

from scipy import sparse

from hoptank.circuit.formats.text import Row, bad_line, integer, real
from hoptank.circuit.values import MAX_COUPLINGS, MAX_NEURONS, Matrix, as_matrix, is_number


def declared_size(field: str, line: int, what: str) -> int:
    """A header's number of nodes or variables. It is checked before anything of that size is made."""
    return integer(field, line, f"the number of {what}", 1, MAX_NEURONS)


def declared_count(field: str, line: int, what: str) -> int:
    """A header's number of edges or entries."""
    return integer(field, line, f"the number of {what}", 0, MAX_COUPLINGS)


def read_entries(
    lines: Iterable[Row],
    shape: tuple[int, int],
    declared: int,
    after: int,
    *,
    base: int = 1,
    directed: bool = False,
    weighted: bool = False,
    repeats: bool = True,
) -> Matrix:
    """The matrix that `lines` list: upper triangular, unless it is `directed`.

    Args:
        declared: how many entries the header on line `after` promised.
        base: the number of the first row and column.
        weighted: whether a value is required. Otherwise a list without values stands for ones.
        repeats: whether the header's count may include entries listed twice. They count once. Where
            other programs would add them up, that is ambiguous.
    """
    entries: dict[tuple[int, int], float] = {}
    listed, columns, line, repeated = 0, 3 if weighted else 0, after, 0
    for line, fields in lines:
        if not (listed or any(map(is_number, fields))):
            continue
        columns = columns or len(fields)
        if len(fields) != columns or columns not in (2, 3):
            wanted = "`i j`" if columns == 2 else "`i j value`"
            raise bad_line(line, f"expected {wanted}, found {len(fields)} fields")
        i, j = (integer(fields[k], line, "an index", base, base + shape[k] - 1) - base for k in (0, 1))
        place, value = (i, j) if directed or i < j else (j, i), real(fields[2], line) if columns == 3 else 1.0
        repeated = repeated or (line if place in entries else 0)
        if (earlier := entries.setdefault(place, value)) != value:
            raise bad_line(line, f"entry {i + base} {j + base} is {value:g} here but {earlier:g} earlier")
        listed += 1
    if declared not in (listed, len(entries)):
        raise bad_line(line, f"the list ends after {listed:,} entries, but its header says {declared:,}")
    if declared != len(entries) and not repeats:
        remedy = "list it once, with its total"
        raise bad_line(repeated, f"this pair was listed before, and might count once or twice; {remedy}")
    return as_matrix(entries, shape)


def mirrored(upper: Matrix) -> Matrix:
    """The symmetric matrix that has this upper triangle."""
    return (upper + sparse.triu(upper, k=1).T).tocsr()
