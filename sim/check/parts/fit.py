"""From a current that was measured at many states, to the error of each part that feeds it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hoptank.circuit.values import Array
from hoptank.sim.check.verdict import Fault, how_far

# ngspice's rounding, as a share of the currents that meet at a node.
ROUNDING = 2e-14
# States that a fit needs beyond one a part, so that a current which no part explains is left over.
SPARE_STATES = 24
# No fit is made while the excess current is this many times less than a part at the tolerance would cause.
_NEGLIGIBLE = 10
_MOST_GUESSES = 3
# Each guess tries every signal, so guessing stops once this many faults have been found.
_MOST_EXPLAINED = 50
# A negative resistor from the other polarity explains nearly as much as a stray one, but is the less likely.
_NEGATIVE_SCORE = 0.99


class Guess(NamedTuple):
    """A current that might be left over: a stray part's, or that of the part numbered `part` from `onset` on."""

    name: str
    current: Array
    part: int | None = None
    onset: float = 0.0


@dataclass(frozen=True, eq=False, kw_only=True)
class Balance:
    """A measured current, and the parts that should add up to it. Arrays have a row for each state.

    Attributes:
        name: the node or the part that carries the current.
        expected: each part's current, were it right; a column a part.
        reversed: the same, were the part wired to the other polarity.
        blur: how far `measured` may be from the sum with no part to blame.
        strays: lists the parts that the design doesn't have, and that might be there.
    """

    name: str
    neuron: int | None
    measured: Array
    parts: list[str]
    expected: Array
    reversed: Array
    blur: Array
    strays: Callable[[], Iterable[Guess]] = tuple


@dataclass
class Tally:
    """The parts measured so far.

    Attributes:
        worst: the greatest error, as a share of the part's own effect.
        unmeasured: the parts whose current is too small beside the others' for the tolerance to show.
        states_needed: more than were read, where a node has too many parts to tell apart in those.
    """

    tolerance: float
    count: int = 0
    worst: float = 0.0
    states_needed: int = 0
    faults: list[Fault] = field(default_factory=list)
    unmeasured: list[str] = field(default_factory=list)

    def add(self, balances: Iterable[Balance], time: Array) -> None:
        for balance in balances:
            clear = _fit(balance, time, self)
            self.count += int(clear.sum())
            self.unmeasured += [balance.parts[k] for k in np.flatnonzero(~clear)]


def _fit(balance: Balance, time: Array, tally: Tally) -> NDArray[np.bool_]:
    """Tally each part's error, found by least squares, and return which parts could be measured."""
    sizes, tolerance = np.sqrt(np.mean(balance.expected**2, axis=0)), tally.tolerance
    clear = tolerance * sizes > np.median(balance.blur) / 2
    allowed = np.maximum(balance.blur, tolerance * sizes[clear].min() if clear.any() else 0.0)
    excess = balance.measured - balance.expected.sum(axis=1)
    # No two parts carry the same waveform, so their errors can't cancel at every state.
    if (np.abs(excess) <= np.maximum(allowed / _NEGLIGIBLE, balance.blur / 2)).all():
        return clear
    if len(time) < len(sizes) + SPARE_STATES:
        tally.states_needed = max(tally.states_needed, 2 * len(sizes) + SPARE_STATES)
        return clear

    most_guesses = _MOST_GUESSES if len(tally.faults) < _MOST_EXPLAINED else 0
    solved, guesses = _explained(balance, balance.expected, allowed, time, most_guesses)
    count = len(sizes)
    flipped = solved.shares[:count] < -1 - tolerance - solved.doubt[:count]
    flipped &= clear & (balance.reversed != balance.expected).any(axis=0)
    if flipped.any():
        columns = np.where(flipped, balance.reversed, balance.expected)
        solved, guesses = _explained(balance, columns, allowed, time, most_guesses)
    if (np.abs(solved.left) > allowed).any():
        tally.faults.append(_unexplained(balance, excess, time))
        return clear

    errors = np.where(flipped, -2 - solved.shares[:count], solved.shares[:count])
    wrong = np.abs(errors) > tolerance + solved.doubt[:count]
    clear &= wrong | (solved.doubt[:count] <= tolerance)
    changes: dict[int, list[tuple[float, float]]] = {}
    for guess, share in zip(guesses, solved.shares[count:].tolist(), strict=True):
        if guess.part is not None:
            changes.setdefault(guess.part, []).append((guess.onset, share))
            continue
        error = share * float(np.sqrt(np.mean(guess.current**2)) / (sizes.max(initial=0) or 1.0))
        detail = f"is not in the design, and passes {abs(error):.2g} times the strongest part's current"
        tally.faults.append(Fault(guess.name, error, detail, balance.neuron))
    when = dict.fromkeys(range(count), "")
    for part, steps in changes.items():
        errors[part], when[part] = _worst_spell(errors[part], sorted(steps))
        wrong[part] = abs(errors[part]) > tolerance
    tally.worst = max(tally.worst, float(np.abs(errors * clear).max(initial=0)))
    for k in np.flatnonzero(wrong).tolist():
        detail = _passes(errors[k]) + when[k]
        tally.faults.append(Fault(balance.parts[k], float(errors[k]), detail, balance.neuron))
    return clear


def _worst_spell(first: float, steps: list[tuple[float, float]]) -> tuple[float, str]:
    """The worst error of a part that changes, and in words when that is. Each step is a time and a change."""
    levels = first + np.cumsum([0.0, *(change for _, change in steps)])
    k = int(np.abs(levels).argmax())
    since = f" from about t = {steps[k - 1][0]:.4g}" if k else ""
    return float(levels[k]), since + (f" until about t = {steps[k][0]:.4g}" if k < len(steps) else "")


def _explained(
    balance: Balance, columns: Array, allowed: Array, time: Array, most_guesses: int
) -> tuple[_Solved, list[Guess]]:
    """Fit `columns`, and then one guess after another for as long as more is left over than is `allowed`."""
    excess, guesses = balance.measured - columns.sum(axis=1), list[Guess]()
    solved = _solve(columns, excess, balance.blur)
    while len(guesses) < most_guesses and (np.abs(solved.left) > allowed).any():
        guesses.append(_best_guess(balance, columns, solved.left, time))
        columns = np.column_stack([columns, guesses[-1].current])
        solved = _solve(columns, excess, balance.blur)
    return solved, guesses


class _Solved(NamedTuple):
    """Each column's share of the excess, the most that the blur could have moved it, and the current left over."""

    shares: Array
    doubt: Array
    left: Array


def _solve(columns: Array, excess: Array, blur: Array) -> _Solved:
    weighted = columns / blur[:, None]
    lengths = np.linalg.norm(weighted, axis=0) + 1e-300
    inverse = np.linalg.pinv(weighted / lengths, rcond=1e-12) / lengths[:, None]
    shares = inverse @ (excess / blur)
    return _Solved(shares, np.linalg.norm(inverse, axis=1), excess - columns @ shares)


def _best_guess(balance: Balance, columns: Array, left: Array, time: Array) -> Guess:
    """The one current that, fitted beside `columns`, would explain the most of what they `left`."""
    weights = 1 / balance.blur
    basis = np.linalg.qr(columns * weights[:, None])[0]
    left = left * weights

    def explained(overlap: Array, length: Array, shared: Array) -> Array:
        return overlap**2 / (np.maximum(length - np.sum(shared**2, axis=-1), 0) + 1e-12 * length + 1e-300)

    def from_each_state(values: Array) -> Array:
        return np.cumsum(values[::-1], axis=0)[::-1]

    scored = []
    for k, name in enumerate(balance.parts):
        part = columns[:, k] * weights
        scores = explained(*map(from_each_state, (part * left, part**2, part[:, None] * basis)))
        first = int(scores.argmax())
        scored.append((scores[first], Guess(name, columns[:, k] * (time >= time[first]), k, time[first])))
    for stray in balance.strays():
        current = stray.current * weights
        score = explained(current @ left, current @ current, current @ basis)
        scored.append((score * (1 if current @ left > 0 else _NEGATIVE_SCORE), stray))
    # Any part could explain a change at the very last state. Blaming the weakest lets no fault through.
    best = max(score for score, _ in scored)
    tied = [guess for score, guess in scored if score >= best * (1 - 1e-9)]
    return min(tied, key=lambda guess: (guess.part is None, abs(guess.current[-1])))


def _unexplained(balance: Balance, excess: Array, time: Array) -> Fault:
    worst = int(np.abs(excess / balance.blur).argmax())
    usual = np.sqrt(np.mean(balance.expected.sum(axis=1) ** 2)) or abs(excess[worst])
    share = float(excess[worst] / usual)
    detail = f"carries a current that is off by {abs(share):.2g} of its usual size at t = {time[worst]:.4g}"
    return Fault(balance.name, share, detail, balance.neuron)


def _passes(error: float) -> str:
    if abs(error + 1) < 1e-4:
        return "passes no current"
    if error < -1:
        return "is reversed" + ("" if abs(error + 2) < 1e-4 else f", and {_passes(-2 - error)}")
    return how_far(error, "passes {} too much current", "passes {} too little current")
