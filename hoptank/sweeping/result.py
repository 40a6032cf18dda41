"""What `sweep` returns."""

from dataclasses import dataclass, fields
from itertools import groupby
from typing import Any

lazy from matplotlib.figure import Figure

from hoptank.circuit.printing import aligned
from hoptank.designs.design import Design
from hoptank.output import csv_text
lazy from hoptank.sweeping.plot import plot_shares


@dataclass(frozen=True, kw_only=True)
class Row:
    """One point of a sweep. Shares are None where no run finished, and intervals are 95% ones.

    Attributes:
        settings: the value of each swept key.
        boards, runs: how many boards had a run finish, and how many runs finished in all.
        failed: runs that the simulator could not finish. No share counts them.
        valid: the share of runs that ended in a valid state.
        success: the share of runs that reached `target`, to within the problem's tolerance.
        board_yield: the share of boards that work. Tables call it `yield`.
        ideal_success: `success` with perfect parts, on the reference.
        worst_seed: the seed of the board with the least success, for `check` or `netlist`.
    """

    settings: dict[str, Any]
    boards: int
    runs: int
    failed: int
    valid: float | None = None
    success: float | None = None
    success_low: float | None = None
    success_high: float | None = None
    board_yield: float | None = None
    yield_low: float | None = None
    yield_high: float | None = None
    ideal_success: float | None = None
    target: float | None = None
    worst_seed: int | None = None

    def as_dict(self) -> dict[str, Any]:
        """The row of a tidy table: a column for each key, then one for each figure."""
        figures = {f.name.removeprefix("board_"): getattr(self, f.name) for f in fields(self)[1:]}
        return {key: _plain(value) for key, value in self.settings.items()} | figures


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Sweep:
    """Success and yield at every combination of the swept keys.

    Attributes:
        design: before any key was varied.
        boards, runs: asked for at each point, and of each board.
        criterion: what counts as a success, in words.
        min_success: the share of its runs that a working board wins; with None, one is enough.
        goal: the yield that `needs` looks for.
        failures: why runs failed, each reason once.
        resumed: how many runs came from the store.
        uncounted: how many runs the store keeps from another hoptank or ngspice. No figure counts them.
    """

    table: tuple[Row, ...]
    design: Design
    seed: int
    engine: str
    boards: int
    runs: int
    criterion: str
    min_success: float | None
    goal: float
    failures: tuple[str, ...]
    resumed: int
    uncounted: int
    seconds: float

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(self.table[0].settings)

    def values(self, key: str) -> list[Any]:
        """What a key was swept over: in rising order if all are numbers."""
        values = list({repr(row.settings[key]): row.settings[key] for row in self.table}.values())
        return sorted(values) if _all_numbers(values) else values

    @property
    def needs(self) -> dict[str, list[Any]]:
        """For each key, the values at which the yield meets the goal, with the other keys at their best."""
        good = [row.settings for row in self.table if (row.board_yield or 0) >= self.goal]
        return {
            key: [value for value in self.values(key) if any(repr(row[key]) == repr(value) for row in good)]
            for key in self.keys
        }

    @property
    def sentence(self) -> str:
        """What the design needs, in words."""
        aim = f"a yield of {self.goal:.4g}" if self.goal * 100 % 1 else f"a yield of {self.goal:.0%}"
        if all((row.board_yield or 0) < self.goal for row in self.table):
            return f"No point reaches {aim}."
        if not self.keys:
            return f"The design reaches {aim}."
        wants = "; ".join(f"{key} {_span(self.values(key), good)}" for key, good in self.needs.items())
        proviso = " (each with the other keys at their best)" if self.keys[1:] else ""
        return f"For {aim}: {wants}{proviso}."

    def csv(self) -> str:
        """The tidy table, a row a point."""
        return csv_text([row.as_dict() for row in self.table])

    def plot(self) -> Figure:
        """Yield and success against the first key, with a line for each setting of the others."""
        first, *others = self.keys or ("",)
        ticks = list(map(label, self.values(first))) if first else ["the design"]
        lines: dict[str, dict[int, dict[str, Any]]] = {}
        for row in self.table:
            name = ", ".join(f"{key} = {label(row.settings[key])}" for key in others)
            place = ticks.index(label(row.settings[first])) if first else 0
            lines.setdefault(name, {})[place] = row.as_dict()
        title = f"{self.boards:,} boards of {self.runs:,} runs a point, on {self.engine}"
        return plot_shares(lines, key=first, ticks=ticks, goal=self.goal, title=title)

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        asked = ("engine", "seed", "boards", "runs", "criterion", "min_success", "goal")
        done = ("failures", "resumed", "uncounted", "seconds")
        return {name: getattr(self, name) for name in (*asked, *done, "keys")} | {
            "needs": {key: list(map(_plain, values)) for key, values in self.needs.items()},
            "table": [row.as_dict() for row in self.table],
        }

    def cells(self) -> list[list[str]]:
        """The table as text, with its head first."""
        body = [
            [
                *map(label, row.settings.values()),
                _share(row.board_yield, row.yield_low, row.yield_high),
                _share(row.success, row.success_low, row.success_high),
                "-" if row.ideal_success is None else f"{row.ideal_success:.1%}",
                str(row.failed),
            ]
            for row in self.table
        ]
        return [[*self.keys, "yield (95% interval)", "success (95% interval)", "ideal", "failed"], *body]

    @property
    def remarks(self) -> list[str]:
        """What was run and how it was judged, a line each."""
        enough = "one run" if self.min_success is None else f"{100 * self.min_success:g}% of its runs"
        saved = f" {self.resumed:,} runs came from the store." if self.resumed else ""
        stale = f"{self.uncounted:,} runs from another hoptank or ngspice"
        hopeless = not any(row.ideal_success for row in self.table)
        return [
            f"{self.boards:,} boards of {self.runs:,} runs at each point, on {self.engine}, seed {self.seed},"
            f" in {self.seconds:.1f} s.{saved}",
            *[f"The store keeps {stale}, which are not counted."] * bool(self.uncounted),
            f"A success is {self.criterion}. A board works if it succeeds in {enough}.",
            *["Perfect parts never succeed here either, so look to the design first."] * hopeless,
            *(f"A run failed: {reason}" for reason in self.failures[:3]),
        ]

    def __repr__(self) -> str:
        return "\n".join([*self.remarks, *aligned(self.cells()), self.sentence])


def _all_numbers(values: list[Any]) -> bool:
    return all(isinstance(value, int | float) for value in values)


def label(value: Any) -> str:
    """A key's value, for a table or a legend."""
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def _plain(value: Any) -> Any:
    """A key's value, as JSON and a spreadsheet's cell can hold it."""
    finite = isinstance(value, float) and abs(value) < float("inf")
    return value if finite or isinstance(value, int | str | None) else str(value)


def _share(value: float | None, low: float | None, high: float | None) -> str:
    return "-" if value is None else f"{value:6.1%} ({low:.1%} to {high:.1%})"


def _span(tried: list[Any], good: list[Any]) -> str:
    pattern = [meets for meets, _ in groupby(value in good for value in tried)]
    if pattern == [True]:
        return "at any value tried"
    if _all_numbers(tried) and len(pattern) == 2:
        return f"up to {label(good[-1])}" if pattern[0] else f"of {label(good[0])} or more"
    return f"at {', '.join(map(label, good))}"
