"""Random programs with real variables, against scipy and against planted optima.

    python benchmarks/real_programs.py [--count 300] [--seed 0] [--engine reference]

It fails if any answer is wrong, or if under 95% of the convex programs that have an optimum are answered.
"""

import argparse
import sys
import time
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import milp

import hoptank
from hoptank.circuit.values import Array

KINDS = ("linear", "quadratic", "mixed")
VIOLATION, GAP = 1e-4, 1e-3
# What scipy's statuses mean.
_OBSTACLES = {2: "infeasible", 3: "unbounded"}


@dataclass(frozen=True, kw_only=True)
class Drawn:
    """Minimise y'Qy + c'y + offset, with `floors <= rows @ y <= ceilings` and `low <= y <= high`."""

    quadratic: Array
    cost: Array
    offset: float
    rows: Array
    floors: Array
    ceilings: Array
    low: Array
    high: Array
    whole: Any
    planted: Array | None

    def objective(self, y: Array) -> float:
        return float(y @ (self.quadratic @ y + self.cost) + self.offset)

    def truth(self) -> float | str | None:
        """The least objective, or why there is none. None if scipy can't say."""
        if self.planted is not None:
            return self.objective(self.planted)
        limits = {"constraints": (self.rows, self.floors, self.ceilings), "bounds": (self.low, self.high)}
        found = milp(self.cost, integrality=self.whole, options={"mip_rel_gap": 0}, **limits)
        return found.fun + self.offset if found.status == 0 else _OBSTACLES.get(found.status)

    def violation(self, y: Array) -> float:
        """The worst, as a share of the constraint's largest term. A broken bound counts as 1."""
        sums, ends = self.rows @ y, np.where(np.isfinite(self.floors), self.floors, self.ceilings)
        terms = np.maximum(np.abs(self.rows * y).max(axis=1), np.abs(ends)) + 1e-300
        shares = np.maximum(self.floors - sums, sums - self.ceilings) / terms
        return float(max(shares.max(), 0, ((y < self.low) | (y > self.high)).any()))

    def posed(self) -> hoptank.Constrained:
        def words(row: Array) -> str:
            return " + ".join(f"{weight!r}*y{i}" for i, weight in enumerate(row.tolist()) if weight) or "0"

        squares = [f"y{i}*({words(row)})" for i, row in enumerate(self.quadratic) if row.any()]
        ends = zip(self.rows, self.floors.tolist(), self.ceilings.tolist(), strict=True)
        bounds = zip(self.whole, self.low.tolist(), self.high.tolist(), strict=True)
        return hoptank.Constrained(
            {f"y{i}": {"integer" if whole else "real": [a, b]} for i, (whole, a, b) in enumerate(bounds)},
            " + ".join([*squares, words(self.cost), repr(self.offset)]),
            [
                f"{words(row)} {'==' if a == b else '>=' if b == np.inf else '<='} {min(a, b, key=abs)!r}"
                for row, a, b in ends
            ],
        )


def drawn(kind: str, seed: int, size: int | None = None) -> Drawn:
    """A covering, packing or general program, whose coefficients span up to six decades."""
    draw = np.random.default_rng([KINDS.index(kind), seed])
    count = 2 * size // 3 if size else 0
    size = size or int(draw.integers(2, 13 if kind == "mixed" else 31))
    count, decades = count or int(draw.integers(1, size + 6)), draw.choice([1, 3, 6, 6])

    def sizes(*shape: int) -> Any:
        return 10 ** draw.uniform(-decades / 2, decades / 2, shape)

    present = draw.random((count, size)) < draw.choice([0.3, 0.6, 1])
    present[np.arange(count), draw.integers(size, size=count)] = True
    rows, cost, point = present * sizes(count, size), sizes(size), sizes(size) * (draw.random(size) < 0.8)
    whole = (draw.random(size) < 0.4) & (kind == "mixed")
    whole[:2] = kind == "mixed", False
    generous = draw.choice([1e6, 1e9] if kind == "mixed" else [1e6, 1e9, np.inf])
    low, high = np.zeros(size), np.where(whole, draw.choice([1, 1, 10, 100], size), generous)
    point = np.where(whole, draw.integers(2, size=size), point)

    # 1 for a floor, -1 for a ceiling and 0 for an equality.
    side = np.full(count, draw.choice([1, -1]))
    cost *= side[0]
    if draw.random() < 0.5:
        side = draw.choice([1, -1, 0], count, p=[0.4, 0.45, 0.15])
        rows, cost = rows * draw.choice([1, -1], rows.shape, p=[0.7, 0.3]), cost * draw.choice([1, -1], size)
        low = np.where(~whole & (draw.random(size) < 0.15), -high, low)
    tight = (draw.random(count) < 0.3) | (side == 0)
    ends = rows @ point - side * ~tight * (np.abs(rows) @ point) * draw.random(count)

    quadratic, planted = np.zeros((size, size)), None
    if draw.random() < 0.12 and kind != "quadratic":
        ends *= draw.choice([1, -1], count)
    elif kind == "quadratic":
        root = (
            draw.normal(size=(draw.choice([size, size // 2]), size)) if draw.random() < 0.7 else np.eye(size)
        )
        root = root * np.sqrt(sizes(size))
        quadratic, planted = root.T @ root, point
        # The cost at which Karush, Kuhn and Tucker's conditions hold at `point`.
        prices = tight * sizes(count) * np.where(side, side, draw.choice([1, -1], count))
        cost = rows.T @ prices + (point == low) * sizes(size) - 2 * quadratic @ point
    return Drawn(
        quadratic=quadratic,
        cost=cost,
        offset=float(draw.choice([0, 0, 1]) * sizes()),
        rows=rows,
        floors=np.where(side < 0, -np.inf, ends),
        ceilings=np.where(side > 0, np.inf, ends),
        low=low,
        high=high,
        whole=whole,
        planted=planted,
    )


def outcome(program: Drawn, engine: str = "reference") -> str:
    """How `solve` did, in words that start with "wrong" if it claimed what is not so."""
    solution, truth = hoptank.solve(program.posed(), engine=engine), program.truth()
    if truth is None:
        return "undecided by scipy"
    if not solution.best.valid:
        if solution.obstacle:
            return "named as having no answer" if solution.obstacle == truth else "wrong: no such obstacle"
        return "no answer, and none exists" if isinstance(truth, str) else "no answer"
    y = np.array(solution.best.solution, dtype=float)
    if isinstance(truth, str) or program.violation(y) > VIOLATION:
        return "wrong: not feasible, or no optimum exists"
    if abs(program.objective(y) - truth) <= GAP * (abs(truth) or 1e-3):
        return "optimal"
    return "valid, but not optimal" if program.whole.any() else "wrong: not optimal"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=300, help="programs of each kind")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--size", type=int, help="the number of variables; by default it is drawn")
    parser.add_argument("--engine", default="reference")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    args, good = parser.parse_args(), True
    for kind in args.kinds:
        began, tally = time.perf_counter(), Counter[str]()
        for seed in range(args.seed, args.seed + args.count):
            tally[said := outcome(drawn(kind, seed, args.size), args.engine)] += 1
            if said.startswith("wrong"):
                print(f"{kind} {seed}: {said}")
        print(f"{kind}, in {time.perf_counter() - began:.0f} s: {dict(tally.most_common())}", flush=True)
        answered = kind == "mixed" or tally["no answer"] <= 0.05 * (tally["no answer"] + tally["optimal"])
        good &= answered and not any(said.startswith("wrong") for said in tally)
    seconds = []
    for seed in range(args.seed, args.seed + 10):
        problem, began = drawn("linear", seed, 100).posed(), time.perf_counter()
        hoptank.solve(problem, engine=args.engine)
        seconds.append(time.perf_counter() - began)
    print(
        f"Ten linear programs of 100 variables: a median of {np.median(seconds):.2f} s, at most {max(seconds):.2f} s"
    )
    return int(not good)


if __name__ == "__main__":
    sys.exit(main())
