"""Users' named variables, and the neurons that stand for them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hoptank.circuit import values
from hoptank.circuit.errors import InputError
from hoptank.circuit.problems.labels import checked_labels

_MAX_RANGE = 10**9
_FORMS = '"binary", "spin", "real", {integer = [low, high]} or {real = [low, high]}'


@dataclass(frozen=True)
class Variable:
    """A name, and its values: from `low` to `high` in steps of `stride`, or every number between if that is 0."""

    name: str
    low: float = 0.0
    high: float = 1.0
    stride: int = 1


def neuron_weights(span: float, stride: float) -> list[float]:
    """What each of a variable's neurons adds to its lowest value when it is high.

    An integer's weights grow by a quarter at a time, not by doubling. That leaves many ways to write
    each value, so that going to the next never means flipping every neuron at once.
    """
    if not stride:
        return [span]
    weights: list[float] = []
    while (rest := span - sum(weights)) > 0:
        weights.append(min(max(sum(weights) // 4, stride), rest))
    return weights or [0.0]


def declared(variables: Any) -> tuple[Variable, ...]:
    """A list of names, which are binary, or a table of each name's kind."""
    if not isinstance(variables, Mapping | list | tuple) or not 1 <= len(variables) <= values.MAX_NEURONS:
        raise InputError(
            f"variables is {variables!r:.60}; expected a list of names, or a table of their kinds"
        )
    kinds = variables.items() if isinstance(variables, Mapping) else [(name, "binary") for name in variables]
    result = tuple(name if isinstance(name, Variable) else _variable(name, kind) for name, kind in kinds)
    checked_labels("variables", [variable.name for variable in result], len(result))
    return result


def _variable(name: Any, kind: Any) -> Variable:
    if not (isinstance(name, str) and name.isidentifier()):
        raise InputError(
            f"variables has {name!r:.40}; a name is letters, digits and _, and starts with no digit"
        )
    if isinstance(kind, Variable):
        return kind
    match kind.lower() if isinstance(kind, str) else kind:
        case "binary":
            return Variable(name)
        case "spin":
            return Variable(name, -1.0, 1.0, 2)
        case "real":
            return Variable(name, -math.inf, math.inf, 0)
        case {"integer": [low, high]} if len(kind) == 1:
            if low != -math.inf:
                low = values.whole(f"variables.{name}: the low end", _whole(low), -_MAX_RANGE, _MAX_RANGE)
            if high != math.inf:
                least = max(low, -_MAX_RANGE)
                high = values.whole(f"variables.{name}: the high end", _whole(high), least, _MAX_RANGE)
            return Variable(name, low, high)
        case {"real": [low, high]} if len(kind) == 1:
            if low != -math.inf:
                low = values.number(f"variables.{name}: the low end", low)
            if high != math.inf:
                high = values.number(f"variables.{name}: the high end", high, least=low)
            return Variable(name, low, high, 0)
    raise InputError(f"variables.{name} is {kind!r:.60}; expected {_FORMS}")


def _whole(end: Any) -> Any:
    """TOML reads 1e6 as a float."""
    return int(end) if isinstance(end, float) and end.is_integer() else end
