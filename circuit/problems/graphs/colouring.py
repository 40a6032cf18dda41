"""Graph colouring: give neighbours different colours, and use few."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

import numpy as np
from scipy import sparse

from hoptank.circuit import values
from hoptank.circuit.errors import InputError
from hoptank.circuit.model.energy import Penalty
from hoptank.circuit.model.model import Model
from hoptank.circuit.problems.graphs.matrices import adjacency, without_loops
from hoptank.circuit.problems.labels import Labelled
from hoptank.circuit.problems.problem import MINIMISE, Answer
from hoptank.circuit.problems.search import Recipe, hardened, high_in_each_row, line_sums, search
from hoptank.circuit.values import Array, Matrix, set_fields

# The unit is one edge whose ends match. The penalty on each node outweighs the load of its neighbours on a colour.
_PENALTY, _HARDNESS = 2.0, 1.0
# The fastest mode's rate is estimated as this multiple of the penalty plus that load.
_STIFFNESS = 1.3
# Where no run is valid, the next network offers one colour more, and another for each this many that it had.
_COLOURS_PER_EXTRA = 10
_RECIPE = Recipe(
    times=(0, 0.9, 1),
    softening=(1.73, 1.03, 0),
    temperature=(0.095, 0.033, 1e-4),
    length=104,
    budget=5.2e8,
    centre=0.5,
    output="unipolar",
    noise_interval=1.0,
    cooling=(5, 5),
)


@dataclass(frozen=True, eq=False)
class Colouring(Labelled):
    """A graph, as a matrix or from networkx. A solution has each node's colour, numbered from 1.

    Neuron `node * colours + colour` is high when the node has that colour. The energy counts the edges
    whose ends match, so it is 0 at every valid state; the objective is the number of colours used.

    Attributes:
        colours: how many the network offers. If None, as many as a greedy colouring needs, and `solve`
            then takes one away at a time for as long as a run succeeds.
    """

    edges: Matrix
    colours: int | None = None
    #: The number on offer while `solve` is taking them away.
    trying: int | None = None
    quantity = "number of colours"
    senses = (MINIMISE,)
    options = network_options = ("colours",)
    retry_fields = ("trying",)

    def __post_init__(self) -> None:
        super().__post_init__()
        edges = (adjacency("edges", self.edges) != 0).astype(float)
        self._set_labels(edges.shape[0], self.edges)
        for name, number in (("colours", self.colours), ("trying", self.trying)):
            if number is not None:
                values.whole(name, number, 1, values.MAX_NEURONS)
        set_fields(self, edges=without_loops(edges, self.names))

    @cached_property
    def offered(self) -> int:
        return min(self.colours or self.trying or _greedy_colours(self.edges), self.edges.shape[0])

    def describe(self) -> tuple[str, dict[str, int]]:
        return "colouring", {"nodes": self.edges.shape[0], "edges": self.edges.nnz // 2}

    def model(self) -> Model:
        nodes, colours = self.edges.shape[0], self.offered
        size, clashes = nodes * colours, self.edges.nnz * colours
        if size > values.MAX_NEURONS or clashes > values.MAX_COUPLINGS:
            raise InputError(
                f"{colours} colours take {size:,} neurons and {clashes:,} couplings; the limits are"
                f" {values.MAX_NEURONS:,} and {values.MAX_COUPLINGS:,}"
            )
        load = max(self.edges.sum() / size, 1.0)
        weight = _PENALTY * load
        one_each = Penalty(line_sums(nodes, colours)[0], 1.0, weight)
        coupling = -sparse.kron(self.edges, sparse.eye_array(colours), format="csr")
        energy, rate = hardened(coupling, 0.0, 0.0, [one_each], _HARDNESS), _STIFFNESS * (weight + load)
        return search(energy, _RECIPE, unit=1.0, size=size, couplings=clashes, stiffness=rate, one_in=colours)

    def decode(self, x: Array) -> Answer:
        colours = high_in_each_row(x.reshape(-1, self.offered))
        if colours is None or np.equal(*(colours[ends] for ends in self.edges.nonzero())).any():
            return Answer(valid=False)
        used, numbered = np.unique(colours, return_inverse=True)
        return Answer(True, float(len(used)), (numbered + 1).tolist())

    def retry(self, answers: Sequence[Answer]) -> Colouring | None:
        if self.colours:
            return None
        greedy, best = _greedy_colours(self.edges), min(answers, key=self.rank)
        if best.objective is None:
            more = self.offered + 1 + self.offered // _COLOURS_PER_EXTRA
            may_add = greedy <= self.offered < min(2 * greedy, self.edges.shape[0])
            return replace(self, trying=more) if may_add else None
        fewer = int(best.objective) - 1
        return replace(self, trying=fewer) if _greedy_clique(self.edges) <= fewer < greedy else None


def _greedy_colours(edges: Matrix) -> int:
    """How many colours Brelaz's rule needs: it next colours the node whose neighbours have the most."""
    neighbours = list(edges.tolil().rows)
    seen: list[set[int]] = [set() for _ in neighbours]
    colours: dict[int, int] = {}
    queue = sorted((0, -len(others), node) for node, others in enumerate(neighbours))
    while queue:
        node = heapq.heappop(queue)[2]
        if node in colours:
            continue
        colours[node] = colour = next(k for k in count() if k not in seen[node])
        for other in neighbours[node]:
            if other not in colours and colour not in seen[other]:
                seen[other].add(colour)
                heapq.heappush(queue, (-len(seen[other]), -len(neighbours[other]), other))
    return 1 + max(colours.values())


def _greedy_clique(edges: Matrix) -> int:
    """The size of some clique. No colouring has fewer colours, so a search for one can be spared."""
    neighbours, size = list(edges.tolil().rows), 0
    candidates = set(range(len(neighbours)))
    while candidates:
        busiest = max(candidates, key=lambda node: len(candidates.intersection(neighbours[node])))
        candidates &= set(neighbours[busiest])
        size += 1
    return size
