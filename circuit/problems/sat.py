"""Satisfiability, as a polynomial energy that counts the clauses left false."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from hoptank.circuit import values
from hoptank.circuit.errors import InputError
from hoptank.circuit.model.energy import Energy
from hoptank.circuit.model.force import Patch, Term, signal_index
from hoptank.circuit.model.mix import Mix
from hoptank.circuit.model.model import Model
from hoptank.circuit.model.stages import Buses
from hoptank.circuit.problems.problem import MAXIMISE, Answer, Problem, listed
from hoptank.circuit.problems.search import Recipe, search
from hoptank.circuit.values import Array, set_fields

# Each literal's force is a product of the others in its clause.
MAX_FACTORS = 300_000
# A hotter anneal would gather the runs in broad wells that miss by one clause. The self-term hardens the
# outputs, since variables that no clause depends on would otherwise drift to mid-range.
_RECIPE = Recipe(
    times=(0, 0.95, 1),
    softening=(0.082, 0.111, 0),
    temperature=(0.1, 0.019, 1e-5),
    length=390,
    length_limits=(2600, math.inf),
    budget=2.6e8,
    jitter=1.4,
    noise_interval=0.9,
)


@dataclass(frozen=True, eq=False)
class FalseClauses(Energy):
    """`offset` plus the sum over clauses of the product of their literals' falsities, (1 -+ x) / 2.

    The products stay factored: multiplied out, a clause of k literals would have 2^k terms.
    """

    clauses: tuple[tuple[int, ...], ...]
    size: int = 0
    offset: float = 0.0

    def __call__(self, x: Any) -> Array:
        outputs = np.moveaxis(np.asarray(x, dtype=float), -1, 0)
        falsities = np.concatenate([1 - outputs, 1 + outputs]) / 2
        products = (falsities[[self._place(k) for k in clause]].prod(axis=0) for clause in self.clauses)
        return sum(products, np.full(outputs.shape[1:], self.offset))[()]

    def pull(self, patch: Patch, factor: float = 1.0, gain: Mix | None = None) -> None:
        half, halves = sparse.eye_array(self.size) / 2, Mix.constant(np.full(2 * self.size, 0.5))
        falsities = patch.outputs.through(sparse.vstack([-half, half])) + halves
        first = signal_index(patch.stage(Buses(falsities)))

        def formula(signals: Sequence[Any]) -> list[Any]:
            forces: list[Any] = [0.0] * self.size
            for clause in self.clauses:
                for literal in clause:
                    others = [signals[first + self._place(k)] for k in clause if k != literal]
                    push = math.prod(others[1:], start=others[0]) if others else 1.0
                    i = abs(literal) - 1
                    forces[i] = forces[i] + math.copysign(0.5, literal) * factor * push
            return forces if gain is None else [signals[signal_index(gain)] * force for force in forces]

        patch.add(Term(formula))

    def _place(self, literal: int) -> int:
        return abs(literal) - 1 + self.size * (literal < 0)


@dataclass(frozen=True, eq=False)
class Sat(Problem):
    """Clauses as DIMACS writes them: 3 is the third variable, and -3 its negation.

    A solution has one value a variable, 1 for true, and is valid only if it satisfies every clause.
    """

    clauses: Any
    variables: int | None = None
    quantity = "number of true clauses"
    senses = (MAXIMISE,)

    def __post_init__(self) -> None:
        super().__post_init__()
        most = values.MAX_NEURONS
        if self.variables is not None:
            most = values.whole("variables", self.variables, 1, most)
        stated = listed("clauses", self.clauses)
        clauses = tuple(_literals(f"clauses[{k}]", clause, most) for k, clause in enumerate(stated))
        highest = max((abs(literal) for clause in clauses for literal in clause), default=1)
        set_fields(self, clauses=clauses, variables=self.variables or highest)

    @cached_property
    def _energy(self) -> FalseClauses:
        # A clause that holds a literal and its negation is always true.
        open_ = tuple(clause for clause in self.clauses if len(set(map(abs, clause))) == len(clause))
        return FalseClauses(open_, self.variables or 1, -float(len(self.clauses)))

    def describe(self) -> tuple[str, dict[str, int]]:
        return "SAT", {"variables": self._energy.size, "clauses": len(self.clauses)}

    def model(self) -> Model:
        energy = self._energy
        factors = sum(len(clause) ** 2 for clause in energy.clauses)
        if factors > MAX_FACTORS:
            raise InputError(
                f"the squares of the clauses' lengths add up to {factors:,}; the limit is {MAX_FACTORS:,}"
            )
        return search(energy, _RECIPE, unit=1.0, size=energy.size, couplings=factors, softness=-1.0)

    def decode(self, x: Array) -> Answer:
        truths = (x > 0).tolist()
        if not all(any(truths[abs(k) - 1] == (k > 0) for k in clause) for clause in self.clauses):
            return Answer(valid=False)
        return Answer(True, float(len(self.clauses)), [int(truth) for truth in truths])


def _literals(name: str, clause: Any, most: int) -> tuple[int, ...]:
    literals = [values.whole(f"{name}: a literal", each, -most, most) for each in listed(name, clause)]
    if not literals or 0 in literals:
        raise InputError(f"{name} is {literals}; expected one or more literals, none of them 0")
    return tuple(dict.fromkeys(literals))
