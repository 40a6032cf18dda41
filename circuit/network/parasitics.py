"""A crossbar's wires, where they have resistance.

Each polarity of each signal runs down a column from its driver, and each summing node collects a row.
Every resistor then has a tap of its own on both wires.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
lazy from scipy.sparse.linalg import splu

from hoptank.circuit.errors import InputError
from hoptank.circuit.network.parts import Crossbar
from hoptank.circuit.values import Array, Indices, Matrix

#: Resistors times wires: the size of the dense solution that reading such a crossbar back takes.
MAX_WORK = 30_000_000
_ROWS_AT_ONCE = 16


class Segments(NamedTuple):
    """For each tap, the wire that leads to it: from the tap `before`, or from the wire's end where that is -1."""

    before: Indices
    ohms: Array


def segments(crossbar: Crossbar) -> tuple[Segments, Segments]:
    """Along the columns, and along the rows."""
    place = np.unique(crossbar.signals, return_inverse=True)[1]
    return (
        _along(columns(crossbar), crossbar.rows + 1, crossbar.wire_ohms),
        # The two polarities of a signal lie half a pitch apart.
        _along(crossbar.rows, place + 1 - crossbar.inverted / 2, crossbar.wire_ohms),
    )


def columns(crossbar: Crossbar) -> Indices:
    """Each resistor's column: twice its signal, plus 1 for the inverse."""
    return 2 * crossbar.signals + crossbar.inverted


def conductances(crossbar: Crossbar, signals: int) -> tuple[Matrix, Matrix]:
    """The crossbar as its ends see it, in siemens.

    Returns the current into each summing node for a volt on each column, and the current out of each for a
    volt on each summing node. Only wires with resistance let one summing node feel another.
    """
    nodes, siemens = len(crossbar.bias_amps), 1 / crossbar.ohms
    if not crossbar.wire_ohms or not len(siemens):
        transfer = sparse.csr_array((siemens, (crossbar.rows, columns(crossbar))), shape=(nodes, 2 * signals))
        return transfer, sparse.diags_array(transfer.sum(axis=1), format="csr")
    used, column = np.unique(columns(crossbar), return_inverse=True)
    count, ends = len(siemens), nodes + len(used)
    if count * nodes > MAX_WORK:
        raise InputError(
            f"circuit.wire_ohms on {count:,} resistors in {nodes:,} rows is past the limit of {MAX_WORK:,}"
            " for their product; set it to 0, or take a smaller network"
        )
    # Nodes: the rows' ends, the columns' ends, the taps on the columns, the taps on the rows.
    down, across = segments(crossbar)
    on_column, on_row = ends + np.arange(count), ends + count + np.arange(count)
    one = np.concatenate([on_column, on_column, on_row])
    other = np.concatenate([
        on_row,
        np.where(down.before < 0, nodes + column, on_column[down.before]),
        np.where(across.before < 0, crossbar.rows, on_row[across.before]),
    ])  # fmt: skip
    branches = np.concatenate([siemens, 1 / down.ohms, 1 / across.ohms])
    links = sparse.coo_array((branches, (one, other)), shape=(ends + 2 * count,) * 2)
    # It is symmetric, so the rows' share of it holds all that is wanted.
    reduced = kron_reduced(links, np.arange(ends), np.append(on_column, on_row), nodes)
    spread = sparse.eye_array(2 * signals, format="csr")[used]
    return sparse.csr_array(-reduced[:, nodes:]) @ spread, sparse.csr_array(reduced[:, :nodes])


def kron_reduced(links: sparse.coo_array, ends: Indices, taps: Indices, rows: int) -> Array:
    """The first `rows` of the nodal matrix that a network's `ends` see. `links` has each branch's siemens once."""
    both = links + links.T
    nodal = (sparse.diags_array(both.sum(axis=1)) - both).tocsr()
    factors = splu(nodal[taps][:, taps].tocsc(), permc_spec="MMD_AT_PLUS_A")
    across, reduced = nodal[ends][:, taps], nodal[ends[:rows]][:, ends].toarray()
    for first in range(0, rows, _ROWS_AT_ONCE):
        some = slice(first, min(first + _ROWS_AT_ONCE, rows))
        reduced[some] -= (across @ factors.solve(across[some].T.toarray())).T
    return reduced


def _along(wire: Indices, place: Array | Indices, pitch_ohms: float) -> Segments:
    order = np.lexsort((place, wire))
    before = np.full(len(wire), -1)
    follows = wire[order[1:]] == wire[order[:-1]]
    before[order[1:][follows]] = order[:-1][follows]
    pitches = place - np.where(before < 0, 0, place[before])
    return Segments(before, pitch_ohms * pitches.astype(float))
