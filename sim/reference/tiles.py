"""Rows of a matrix that read mostly the same columns, packed so that a kernel loads each column once for all."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse

from hoptank.circuit.model.mix import Mix
from hoptank.circuit.values import Indices, Matrix
from hoptank.sim.reference.kernels import lanes

# The rows in a tile for several runs. For a single run, a tile is a band.
_HEIGHT = 4
# A tile pays where its columns hold more entries than this, on average. Each row's own cost counts as an entry.
_LEAST_IN_COLUMN = 2


class Tiles(NamedTuple):
    """Tile k makes the rows `targets[k]`, from `bias[k]` and the sources and weights at `start[k]:start[k + 1]`."""

    targets: NDArray[np.uint32]
    start: NDArray[np.uint32]
    source: NDArray[np.uint32]
    weight: NDArray[Any]
    bias: NDArray[Any]


def split(mix: Mix, precision: DTypeLike, width: int) -> tuple[Tiles, Matrix, NDArray[np.bool_]]:
    """The tiles that pay for `width` runs side by side, the weights that are left, and which rows are in tiles."""
    size, columns = mix.weights.shape
    entries = mix.weights.tocoo()
    if width == 1:
        height = lanes.rows_in_band(width, precision)
        order = np.arange(size + -size % height)
    else:
        height, order = _HEIGHT, _like_rows_together(entries)
    whole = len(order) // height
    tile_of_row, slot = np.divmod(np.argsort(order)[:size], height)
    tile = tile_of_row[entries.row]

    pattern = sparse.csr_array((np.ones(entries.nnz), (tile, entries.col)), shape=(whole + 1, columns))
    chosen = pattern.sum(axis=1) + height > _LEAST_IN_COLUMN * np.diff(pattern.indptr)
    chosen[whole] = False
    pattern, packed = pattern[chosen], chosen[tile]
    targets = order[: whole * height].reshape(whole, height)[chosen[:whole]]
    _, place = np.unique(tile[packed] * columns + entries.col[packed], return_inverse=True)
    weight, bias = (lanes.zeros(count, height, precision) for count in (pattern.nnz, len(targets)))
    np.add.at(weight["run"], (place, slot[entries.row[packed]]), entries.data[packed])
    bias["run"] = np.pad(mix.bias, (0, height))[targets]

    rest = (entries.data[~packed], (entries.row[~packed], entries.col[~packed]))
    rows, start, source = (each.astype(np.uint32) for each in (targets, pattern.indptr, pattern.indices))
    tiles = Tiles(rows, start, source, weight, bias)
    return tiles, sparse.csr_array(rest, shape=entries.shape), chosen[tile_of_row]


def _like_rows_together(entries: sparse.coo_array) -> Indices:
    """Rows that share most of their columns tend to share the one that comes first in a shuffle."""
    size, columns = entries.shape
    signature = np.full(size, columns)
    np.minimum.at(signature, entries.row, np.random.default_rng(0).permutation(columns)[entries.col])
    return np.argsort(signature, kind="stable")
