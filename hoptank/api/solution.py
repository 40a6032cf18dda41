"""What `solve` returns."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from hoptank.circuit.network.scales import choose_scales
from hoptank.circuit.problems.problem import Answer, Problem, Violation
from hoptank.circuit.problems.success import Success
from hoptank.designs.design import Design
from hoptank.sim.trace import Trace

_MOST_SHOWN_VALUES = 60


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Solution:
    """Every run's answer, and where it came from.

    Attributes:
        trace: each run's first and last state. `trace.final[k]` decodes to `runs[k]`.
        seconds: the wall time of the simulation.
    """

    runs: tuple[Answer, ...]
    problem: Problem
    design: Design
    trace: Trace
    seconds: float

    @cached_property
    def best(self) -> Answer:
        """The best valid answer, or an invalid one with no solution where no run was valid."""
        return min(self.runs, key=self.problem.rank)

    @property
    def by_name(self) -> dict[str, Any] | None:
        """The best solution under the problem's own names, if it has them."""
        names, values = self.problem.names, self.best.solution
        return dict(zip(names, values, strict=False)) if names and values else None

    @property
    def violation(self) -> Violation | None:
        """The worst that the best answer breaks a constraint by, where a real variable lets constraints give."""
        return self.problem.violation(self.best)

    @property
    def obstacle(self) -> str | None:
        """Why there is no answer, if that can be shown: "infeasible" or "unbounded"."""
        return None if self.best.valid else self.problem.obstacle

    @property
    def valid_share(self) -> float:
        return sum(answer.valid for answer in self.runs) / len(self.runs)

    @property
    def success(self) -> Success | None:
        """How many runs reached the optimum, if that is known."""
        return None if self.problem.optimum is None else self.problem.success(self.runs)

    @cached_property
    def circuit_seconds(self) -> float:
        """How long the built circuit would take over one run."""
        model = self.design.model
        return model.duration * choose_scales(model, model.force, self.design.circuit)[1].time_unit

    @property
    def time_to_99(self) -> dict[str, float] | None:
        """The time to 99% success, in `circuit_seconds` and `wall_seconds`, if any run succeeded."""
        if self.success is None or math.isinf(repeats := self.success.runs_to_99):
            return None
        return {
            "circuit_seconds": repeats * self.circuit_seconds,
            "wall_seconds": repeats * self.seconds / len(self.runs),
        }

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        problem, success, violation = self.problem, self.success, self.violation
        return {
            "quantity": problem.quantity,
            "sense": problem.sense,
            "names": problem.names,
            "by_name": self.by_name,
            "best": self.best.as_dict(),
            "violation": violation and violation._asdict(),
            "obstacle": self.obstacle,
            "runs": [answer.as_dict() for answer in self.runs],
            "valid_share": self.valid_share,
            "optimum": problem.optimum,
            "success": success
            and {"hits": success.hits, "probability": success.probability, "interval": success.interval},
            "time_to_99": self.time_to_99,
            "seconds": self.seconds,
            "circuit_seconds": self.circuit_seconds,
            "engine": self.trace.engine,
            "loop": self.trace.loop,
            "reduced": self.trace.reduced,
            "seed": self.trace.seed,
        }

    @property
    def sentence(self) -> str:
        what = f"{self.problem.quantity} ({self.problem.sense}d)"
        if not self.best.valid:
            why = f"The problem is {self.obstacle}. " if self.obstacle else ""
            return f"{why}No run ended in a valid state, so there is no best {what}."
        return f"Best {what}: {self.best.objective:.10g}"

    @property
    def remarks(self) -> list[str]:
        """How the runs went, a line each."""
        lines, runs, optimum = [], len(self.runs), self.problem.optimum
        if worst := self.violation:
            size = f"{worst.amount:.2g}, which is {worst.share:.2g} of that constraint's largest term"
            lines.append(f"Worst violation: {size if worst.amount else 'none'}")
        ran = f"{runs} run{'s' * (runs > 1)} on {self.trace.ran_on}, seed {self.trace.seed}"
        lines.append(f"{ran}, in {self.seconds:.2f} s: {self.valid_share:.0%} valid")
        if success := self.success:
            low, high = success.interval
            share = f"{success.probability:.1%} (95% interval {low:.1%} to {high:.1%})"
            lines.append(f"Reached the optimum, {optimum:.10g}, in {success.hits} of {runs}: {share}")
        if times := self.time_to_99:
            circuit, wall = times["circuit_seconds"], times["wall_seconds"]
            lines.append(f"Time to 99% success: {circuit:.3g} s of circuit time, {wall:.3g} s of wall time")
        return lines

    def spelt_out(self) -> str:
        """The best solution, or the start of a long one."""
        values = self.best.solution or []
        words = [f"{value:.5g}" if isinstance(value, float) else str(value) for value in values]
        if self.problem.names:
            words = [f"{name} = {word}" for name, word in zip(self.problem.names, words, strict=False)]
        # A name is the user's text, and must not steer the terminal.
        words = [word if word.isprintable() else repr(word) for word in words]
        shown = (", " if any(" " in word for word in words) else " ").join(words[:_MOST_SHOWN_VALUES])
        return shown + (" ... (--json has them all)" if len(words) > _MOST_SHOWN_VALUES else "")

    def __repr__(self) -> str:
        return "\n".join([self.sentence, *[f"  {self.spelt_out()}"] * self.best.valid, *self.remarks])
