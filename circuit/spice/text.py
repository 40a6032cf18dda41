"""Numbers and formulas as ngspice reads them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from hoptank.circuit.errors import InputError

_SUM, _PRODUCT, _ATOM = range(3)
_OPERATORS = {
    "add": (" + ", _SUM),
    "subtract": (" - ", _SUM),
    "multiply": ("*", _PRODUCT),
    "divide": ("/", _PRODUCT),
}
_FUNCTIONS = {"minimum": "min", "maximum": "max", "log": "ln", "arctan": "atan", "power": "pow"}
_SUFFIXES = {
    "t": 1e12,
    "g": 1e9,
    "meg": 1e6,
    "k": 1e3,
    "": 1,
    "m": 1e-3,
    "u": 1e-6,
    "n": 1e-9,
    "p": 1e-12,
    "f": 1e-15,
}


def literal(value: float) -> str:
    """A number, to the 11 digits that ngspice keeps."""
    return f"{value + 0.0:.11g}"


def parse_literal(text: str) -> float:
    """A SPICE number such as `4.7k`, `1e-6` or `10us`."""
    match = re.fullmatch(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)(meg|[tgkmunpf]?)[a-z]*", text.lower())
    if not match:
        raise InputError(f"{text!r} is not a number")
    return float(match[1]) * _SUFFIXES[match[2]]


@dataclass(frozen=True, eq=False)
class Formula(NDArrayOperatorsMixin):
    """A behavioural source's expression. Pass one to a numpy formula, and that formula comes back as text."""

    text: str
    binding: int = _ATOM
    #: If it is a number times another formula, those two.
    factors: tuple[float, Formula] | None = None

    def __str__(self) -> str:
        return self.text

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any) -> Any:
        name = ufunc.__name__
        if name == "negative":
            return Formula(f"-{_operand(self, _PRODUCT)}", _SUM)
        if name not in _OPERATORS:
            return Formula(f"{_FUNCTIONS.get(name, name)}({', '.join(_operand(a, _SUM) for a in operands)})")
        symbol, binding = _OPERATORS[name]
        left, right = operands
        commutes = name in ("add", "multiply")
        neutral = 0 if binding == _SUM else 1
        if _is(right, neutral):
            return left
        if commutes and _is(left, neutral):
            return right
        if name == "multiply" and (_is(left, 0) or _is(right, 0)):
            return 0.0
        if binding == _PRODUCT and not isinstance(right, Formula) and right:
            return left.scaled(right if commutes else 1 / right)
        if name == "multiply" and not isinstance(left, Formula):
            return right.scaled(left)
        tail = _operand(right, binding + (not commutes))
        if name == "add" and tail.startswith("-"):
            symbol, tail = " - ", tail[1:]
        elif tail.startswith("-"):
            tail = f"({tail})"
        return Formula(_operand(left, binding) + symbol + tail, binding)

    def scaled(self, factor: float) -> Formula:
        """This times a number. Numbers in a row become one, as ngspice would work through each at every iteration."""
        known, core = self.factors or (1.0, self)
        factor = float(factor) * known
        if literal(factor) == "1":
            return core
        return Formula(f"{literal(factor)}*{_operand(core, _PRODUCT)}", _PRODUCT, (factor, core))

    def __array_function__(self, function: Callable[..., Any], types: Any, args: Any, kwargs: Any) -> Any:
        if function is not np.interp:
            return NotImplemented
        t, times, values = args
        # ngspice's pwl() extrapolates past its ends, where np.interp holds level.
        held = np.minimum(np.maximum(t, times[0]), times[-1])
        points = ", ".join(literal(number) for point in zip(times, values, strict=True) for number in point)
        return Formula(f"pwl({held}, {points})")


def voltage(node: str) -> Any:
    """A node's voltage, for use in a formula."""
    return Formula(f"v({node})")


def formula_text(value: Any) -> str:
    """A formula, or the number that one reduced to."""
    return _operand(value, _SUM)


def _is(operand: Any, value: float) -> bool:
    return not isinstance(operand, Formula) and operand == value


def _operand(value: Any, binding: int) -> str:
    if not isinstance(value, Formula):
        return literal(float(value))
    return value.text if value.binding >= binding else f"({value.text})"
