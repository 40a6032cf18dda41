"""What users call their cities, nodes and variables."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from hoptank.circuit.errors import InputError
from hoptank.circuit.problems.problem import Problem, listed
from hoptank.circuit.values import set_fields


@dataclass(frozen=True, eq=False, kw_only=True)
class Labelled(Problem):
    """A problem whose solution has one entry for each of its `labels`, if it has any."""

    labels: Any = None

    @property
    def names(self) -> tuple[str, ...] | None:
        return self.labels and tuple(map(str, self.labels))

    def _set_labels(self, size: int, graph: Any = None) -> None:
        """A networkx graph's nodes are their own labels."""
        labels = list(graph) if self.labels is None and hasattr(graph, "adj") else self.labels
        set_fields(self, labels=None if labels is None else checked_labels("labels", labels, size))


def checked_labels(name: str, labels: Any, size: int) -> tuple[Any, ...]:
    """`size` labels, no two of which print alike."""
    entries = tuple(listed(name, labels))
    if not all(isinstance(label, Hashable) for label in entries):
        raise InputError(f"{name} must be names or numbers")
    if len(entries) != size:
        raise InputError(f"{name} has {len(entries)} entries; expected {size}")
    label, uses = Counter(map(str, entries)).most_common(1)[0]
    if uses > 1:
        raise InputError(f"{name} has {label!r:.40} twice")
    return entries
