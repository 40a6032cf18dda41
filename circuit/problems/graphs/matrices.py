"""Users' graphs, as matrices."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
lazy import networkx

from hoptank.circuit.errors import DesignNote, InputError
from hoptank.circuit.problems.ising import off_diagonal
from hoptank.circuit.problems.problem import square
from hoptank.circuit.values import Matrix


def adjacency(name: str, graph: Any) -> Matrix:
    """The symmetric weights of a networkx graph, or of a matrix that is symmetric or has only one triangle."""
    # A networkx graph is known by its `adj`, to spare everyone else the import.
    weights = square(name, _from_networkx(graph) if hasattr(graph, "adj") else graph)
    rows, columns = weights.tocoo().coords
    if (rows <= columns).all() or (rows >= columns).all():
        return (weights + off_diagonal(weights).T).tocsr()
    if (uneven := (weights != weights.T).tocoo()).nnz:
        i, j = (int(axis[0]) for axis in uneven.coords)
        raise InputError(
            f"{name}[{i}][{j}] is {weights[i, j]:g} but [{j}][{i}] is {weights[j, i]:g};"
            " expected a symmetric matrix, as these edges have no direction"
        )
    return weights


def without_loops(weights: Matrix, names: Sequence[str] | None) -> Matrix:
    """No cut crosses an edge from a node to itself, and no colouring could suit one."""
    if len(loops := np.flatnonzero(weights.diagonal())):
        node = f"{names[loops[0]]!r:.40}" if names else loops[0] + 1
        others = f", and so do {len(loops) - 1:,} more" if len(loops) > 1 else ""
        note = f"node {node} has an edge to itself{others}; such loops are ignored"
        warnings.warn(note, DesignNote, stacklevel=2)
    return off_diagonal(weights)


def _from_networkx(graph: Any) -> Any:
    if not len(graph):
        raise InputError("the graph has no nodes")
    try:
        return networkx.to_scipy_sparse_array(graph, dtype=float)
    except TypeError, ValueError:
        raise InputError("every edge's `weight` must be a number") from None
