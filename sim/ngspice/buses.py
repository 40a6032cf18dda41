"""Which buses to cut, so that a network that its buses join can still be divided into sections.

The input resistors of a cut bus are reduced with the crossbar, and each section that the bus feeds gets a copy of
its amplifier. The stiffer a bus is, the shorter the steps that its forecast needs, so the stiffest are left whole.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
lazy from scipy.sparse.csgraph import connected_components

from hoptank.circuit.model.force import Force
from hoptank.circuit.values import Indices


class Cut(NamedTuple):
    """The signals of the buses to cut, and a bound on the force that a unit of every output sends through them."""

    signals: Indices
    gain: float


def choose_cut(force: Force) -> Cut:
    """Leave no more than half of the neurons joined. Of a tour's rows and columns, this cuts the weaker."""
    stages = [(place, stage.mix) for place, stage in force.placed() if stage.mix]
    size, signals = force.size, np.r_[:0, *(place for place, _ in stages)]
    # Where a bus feeds another stage, the gains below would say nothing of its stiffness.
    if not stages or any(np.isin(stage.operands.weights.indices, signals).any() for stage in force.stages):
        return Cut(signals[:0], 0.0)
    reads = abs(sparse.vstack([mix.widened(force.signal_count) for _, mix in stages], format="csr")[:, :size])
    feeds = abs(force.mix.weights[:, signals])
    members = sparse.csr_array(reads + feeds.T)
    group = connected_components(sparse.block_array([[None, members.T], [members, None]]))[1]
    cut = np.bincount(group[:size], minlength=group.max() + 1)[group[size:]] > size / 2
    taken = np.zeros(size, bool)
    for bus in np.argsort(-(reads * feeds.T).sum(axis=1), kind="stable"):
        own = members.indices[members.indptr[bus] : members.indptr[bus + 1]]
        if cut[bus] and len(own) <= size / 2 and not taken[own].any():
            taken[own], cut[bus] = True, False
    return Cut(signals[cut], float((feeds @ (cut * reads.sum(axis=1))).max()))
