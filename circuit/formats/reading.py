"""What was read from a problem file, so that its user can see that it is what they meant."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from hoptank.circuit.model.energy import Quadratic
from hoptank.circuit.problems.assignment import Assignment
from hoptank.circuit.problems.boxqp import BoxQP
from hoptank.circuit.problems.graphs.colouring import Colouring
from hoptank.circuit.problems.graphs.maxcut import MaxCut
from hoptank.circuit.problems.ising import Ising, Qubo
from hoptank.circuit.problems.programs.program import Program
from hoptank.circuit.problems.sat import Sat
from hoptank.circuit.problems.tours.tsp import Tour

_MOST_SHOWN = 12


@dataclass(frozen=True)
class Reading:
    """A file's kind of problem, and how many of each thing it has.

    Attributes:
        columns: for a CSV list, the heading of the column that had each role.
        ignored: the headings of its other columns.
    """

    file: str
    problem: str
    size: Mapping[str, int]
    columns: Mapping[str, str] = field(default_factory=dict)
    ignored: tuple[str, ...] = ()

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        size = ", ".join(
            f"{count:,} {things[: -1 if count == 1 else None]}" for things, count in self.size.items()
        )
        text = f"Read {self.file} as {self.problem}: {size}."
        if self.columns:
            text += f" Columns: {', '.join(f'{role} = {heading!r:.40}' for role, heading in self.columns.items())}."
        if self.ignored:
            shown = [f"{heading!r:.40}" for heading in self.ignored[:_MOST_SHOWN]]
            text += f" Ignored: {', '.join(shown)}{' and more' * (len(self.ignored) > _MOST_SHOWN)}."
        return text


def described(stated: object) -> tuple[str, dict[str, int]]:
    """The kind of problem, and its size."""
    match stated:
        case Tour():
            return "tour", {"cities": len(stated.labels)}
        case MaxCut(weights=graph) | Colouring(edges=graph):
            kind = "Max-Cut" if isinstance(stated, MaxCut) else "colouring"
            return kind, {"nodes": graph.shape[0], "edges": graph.nnz // 2}
        case Ising():
            return "Ising", {"spins": stated.interactions.shape[0]}
        case Qubo():
            return "QUBO", {"variables": stated.matrix.shape[0]}
        case BoxQP():
            return "BoxQP", {"variables": stated.quadratic.shape[0]}
        case Assignment():
            return "assignment", dict(zip(("rows", "columns"), stated.costs.shape, strict=True))
        case Sat():
            return "SAT", {"variables": stated.variables or 0, "clauses": len(stated.clauses)}
        case Program():
            integers = sum(variable.stride > 0 for variable in stated.variables)
            kind = "quadratic program" if stated.quadratic.nnz else "linear program"
            return kind, {
                "variables": len(stated.variables),
                "integers": integers,
                "constraints": len(stated.limits.low),
            }
        case Quadratic():
            return "coupling", {"neurons": stated.size}
    return type(stated).__name__, {}
