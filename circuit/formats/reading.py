"""What was read from a problem file, so that its user can see that it is what they meant."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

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
    columns: Mapping[str, str]
    ignored: tuple[str, ...]

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        counts = [f"{count:,} {things[: -1 if count == 1 else None]}" for things, count in self.size.items()]
        size = f": {', '.join(counts)}" if counts else ""
        text = f"Read {self.file} as {self.problem}{size}."
        if self.columns:
            text += f" Columns: {', '.join(f'{role} = {heading!r:.40}' for role, heading in self.columns.items())}."
        if self.ignored:
            shown = [f"{heading!r:.40}" for heading in self.ignored[:_MOST_SHOWN]]
            text += f" Ignored: {', '.join(shown)}{' and more' * (len(self.ignored) > _MOST_SHOWN)}."
        return text
