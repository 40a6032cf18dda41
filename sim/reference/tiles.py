"""Rows of a matrix that read mostly the same columns, packed so that a kernel loads each column once for all."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse

from hoptank.circuit.values import Matrix

HEIGHT = 4


class Tiles(NamedTuple):
    """Tile k adds to the rows `targets[k]`, from the sources and weights at `start[k]:start[k + 1]`."""

    targets: NDArray[np.uint32]
    start: NDArray[np.uint32]
    source: NDArray[np.uint32]
    weight: NDArray[Any]


def split(matrix: Matrix, precision: DTypeLike) -> tuple[Tiles, Matrix]:
    """The tiles that are at least half full, and the matrix that is left."""
    size, columns = matrix.shape
    entries = matrix.tocoo()
    # Rows that share most of their columns tend to share the one that comes first in a shuffle.
    signature = np.full(size, columns)
    np.minimum.at(signature, entries.row, np.random.default_rng(0).permutation(columns)[entries.col])
    order = np.argsort(signature, kind="stable")
    tile, slot = np.divmod(np.argsort(order)[entries.row], HEIGHT)

    whole = size // HEIGHT
    pattern = sparse.csr_array((np.ones(entries.nnz), (tile, entries.col)), shape=(whole + 1, columns))
    chosen = pattern.sum(axis=1) > HEIGHT / 2 * np.diff(pattern.indptr)
    chosen[whole] = False
    pattern, packed = pattern[chosen], chosen[tile]
    _, place = np.unique(tile[packed] * columns + entries.col[packed], return_inverse=True)
    weight = np.zeros((pattern.nnz, HEIGHT), precision)
    np.add.at(weight, (place, slot[packed]), entries.data[packed])

    targets = order[: whole * HEIGHT].reshape(whole, HEIGHT)[chosen[:whole]]
    rest = (entries.data[~packed], (entries.row[~packed], entries.col[~packed]))
    rows, start, source = (each.astype(np.uint32) for each in (targets, pattern.indptr, pattern.indices))
    return Tiles(rows, start, source, weight), sparse.csr_array(rest, shape=matrix.shape)
