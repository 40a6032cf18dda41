"""Tables and quantities, as plain text."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from quantiphy import Quantity
lazy from tabulate import DataRow, simple_separated_format, tabulate


def aligned(
    rows: Iterable[Sequence[str]], *, widths: Sequence[int] = (), sides: Sequence[str] = ()
) -> list[str]:
    """Rows of text as indented lines, in columns.

    Args:
        widths: the least width of each of the first columns.
        sides: "left" or "right", for each of the first columns. The default is left.
    """
    style = simple_separated_format("  ")._replace(datarow=DataRow(begin="  ", sep="  ", end=""))
    # tabulate has no least width, so a first row holds the columns open and is then dropped.
    cells = [["-" * width for width in widths], *rows]
    table = tabulate(cells, tablefmt=style, colalign=sides, disable_numparse=True, preserve_whitespace=True)
    return table.split("\n")[1:]


@lru_cache(maxsize=4096)
def engineering(value: float, unit: str = "") -> str:
    """Three digits and a prefix: `4.99k`, or with a unit `4.99 ms`."""
    return str(Quantity(value, unit).render(prec=2))
