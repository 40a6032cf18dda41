"""What interval arithmetic proves about a formula on the box: that it is smooth, and how far it ranges."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import sympy
from scipy.cluster.hierarchy import DisjointSet

from hoptank.circuit.errors import InputError
from hoptank.circuit.model.formulas import algebra
from hoptank.circuit.model.formulas.algebra import Evaluator, indices, shown, variable, written_size
from hoptank.circuit.model.formulas.interval import Interval, least
from hoptank.circuit.values import MAX_MAGNITUDE

Rails = tuple[float, float]
_CLEARANCE = 1 / MAX_MAGNITUDE
# A part may be larger than the whole, as exp is in log(1 + exp(100*x0)). The cube of this limit fits a double.
_MAX_PART = 1e90
# Beyond this many variables, halving boxes gains nothing within the budget.
_MAX_SEARCHED = 8


def check_smooth(expression: Any, rails: Rails) -> None:
    """Raise `InputError` unless a formula is proved to be smooth and bounded while each x is within `rails`."""
    box = f"for x in [{rails[0]:g}, {rails[1]:g}]"
    # Inner parts first, so that each is known to be defined before anything is built on it.
    nodes = [node for node in dict.fromkeys(sympy.postorder_traversal(expression)) if node.args]
    terms = set(sympy.Add.make_args(expression))
    whole_box = dict.fromkeys(indices(expression), Interval(np.array(rails[:1]), np.array(rails[1:])))
    for node, bounds in zip(nodes, Evaluator(nodes)(whole_box), strict=True):
        if hazard := _hazard(node, rails):
            part, rule = hazard
            lower, met = _clearance(part, rails)
            if lower < _CLEARANCE:
                verdict = "is not smooth" if met < _CLEARANCE else "can't be shown to be smooth"
                raise InputError(f"it {verdict} {box}: {shown(node.args[0])} {rule}")
        # A sum is bounded once its terms are, and they are far easier to search.
        limit = np.inf if node.is_Add else MAX_MAGNITUDE if node in terms else _MAX_PART
        if bounds.magnitude[0] > limit and _clearance(1 - (node / limit) ** 2, rails)[0] < _CLEARANCE:
            raise InputError(f"{shown(node)} may exceed {limit:g} {box}; scale it down")


def formula_range(expression: Any, rails: Rails) -> tuple[float, float]:
    """Bounds on sup - inf. Sums over separate variables are searched apart, and like ones only once."""
    groups = _separate_sums(expression)
    ranges = [np.multiply(count, _range(group, rails, len(groups))) for group, count in groups.items()]
    lower, upper = sum(ranges, np.zeros(2)).tolist()
    return lower, upper


def _hazard(node: Any, rails: Rails) -> tuple[Any, str] | None:
    """What must stay positive for one operation to be smooth, and the rule for its argument in words."""
    if node.func in (algebra.log, algebra.sqrt):
        return node.args[0], "must stay above 0, under a log, a root or a fractional power"
    if node.is_Pow and node.exp < 0:
        return _turned_positive(node.base, rails), "is a divisor, and must stay clear of 0"
    if node.func is algebra.tan:
        return _turned_positive(algebra.cos(node.args[0]), rails), "must stay clear of the poles of tan"
    return None


def _turned_positive(expression: Any, rails: Rails) -> Any:
    corner = dict.fromkeys(indices(expression), np.float64(rails[0]))
    with np.errstate(all="ignore"):
        return expression if Evaluator([expression])(corner)[0] > 0 else -expression


def _clearance(expression: Any, rails: Rails) -> tuple[float, float]:
    """Bounds on the least value, just close enough to tell whether it is positive."""
    used, value = indices(expression), Evaluator([expression])

    def bound(box: Sequence[Interval]) -> Any:
        return value(dict(zip(used, box, strict=True)))[0].low

    def enough(met: float) -> float:
        return _CLEARANCE if met >= _CLEARANCE else -np.inf

    return least(bound, len(used), rails, enough, written_size(expression))


def _separate_sums(expression: Any) -> Counter[Any]:
    """The terms, in groups that share no variable, with each group's variables renumbered from 0."""
    terms = [(term, used) for term in sympy.Add.make_args(expression) if (used := indices(term))]
    linked = DisjointSet(indices(expression))
    for _, used in terms:
        for i in used[1:]:
            linked.merge(used[0], i)
    groups: dict[int, list[Any]] = {}
    for term, used in terms:
        groups.setdefault(linked[used[0]], []).append(term)
    sums = (sympy.Add(*group) for group in groups.values())
    return Counter(
        each.xreplace({variable(i): variable(k) for k, i in enumerate(indices(each)) if i != k})
        for each in sums
    )


def _range(expression: Any, rails: Rails, groups: int) -> tuple[float, float]:
    """Bounds on sup - inf, within an even share of the budget among so many `groups`."""
    size, value = len(indices(expression)), Evaluator([expression])
    slopes = list(algebra.derivatives([expression])[0].values()) if size <= _MAX_SEARCHED else []
    cost = groups * sum(map(written_size, [expression, *slopes])) if slopes else np.inf
    gradient = Evaluator(slopes)
    tolerance = 1e-8 * float(np.ptp(value(list(np.random.default_rng(0).uniform(*rails, (size, 16))))[0]))

    def bound(sign: int, box: Sequence[Interval]) -> Any:
        """The better of the plain bound and the mean-value one, whose slack falls as the square of the box."""
        plain = (sign * value(box)[0]).low
        if not slopes:
            return plain
        middle = sign * value([(side.low + side.high) / 2 for side in box])[0]
        with np.errstate(invalid="ignore", over="ignore"):
            rates = (Interval.of(rate).magnitude for rate in gradient(box))
            slack = sum(rate * (side.high - side.low) / 2 for rate, side in zip(rates, box, strict=True))
        return np.fmax(plain, middle - slack)

    (floor, lowest), (ceiling, highest) = (
        least(partial(bound, sign), size, rails, lambda met: met - tolerance, cost) for sign in (1, -1)
    )
    return -(lowest + highest), -(floor + ceiling)
