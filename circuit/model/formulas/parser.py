"""Users' formulas, read into sympy without ever being run."""

import ast
import math
import re
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import sympy

from hoptank.circuit.errors import InputError
from hoptank.circuit.model.formulas.algebra import FUNCTIONS, cos, exp, log, sin, sqrt, tan, variable
from hoptank.circuit.values import MAX_MAGNITUDE, MAX_NEURONS, alternatives

MAX_LENGTH = 20_000
MAX_DEPTH = 40
MAX_EXPONENT = 32

_SYNONYMS = {"ln": "log", "arctan": "atan"}
_KINKED = ("abs", "min", "max", "sign", "floor", "ceil", "round")
_CONSTANTS = {"pi": math.pi, "\N{GREEK SMALL LETTER PI}": math.pi, "e": math.e}
_TYPOGRAPHY = str.maketrans(
    {"^": "**", "\N{MINUS SIGN}": "-", "\N{MULTIPLICATION SIGN}": "*", "\N{MIDDLE DOT}": "*"}
)


def parse(text: str) -> Any:
    """A formula in x0, x1, ... with + - * / ** (or ^), pi, e and the usual smooth functions."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"it has {len(text):,} characters; the limit is {MAX_LENGTH:,}")
    # Comments go first: once the lines are joined, one would swallow all that follow it.
    lines = (line.partition("#")[0] for line in text.splitlines())
    source = " ".join(" ".join(lines).lower().translate(_TYPOGRAPHY).split())
    if not source:
        raise InputError("it is empty; expected a formula in x0, x1, ...")
    if stray := next((character for character in source if not character.isprintable()), None):
        raise InputError(f"it holds the unprintable character {stray!a}")
    # Python would read 0x1 as a number in base 16.
    if based := re.search(r"(?<![\w.])0[xob]\w+", source):
        raise InputError(f"{based[0][:40]!r} is not a decimal number; write a product with *, like 2*x1")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source, mode="eval").body
    except SyntaxError as error:
        place = source[max((error.offset or 1) - 10, 0) :][:30]
        raise InputError(f"{error.msg[:80]}, near {place!r}; write it like 2*x0**2 + sin(x1)") from None
    except (RecursionError, MemoryError):
        raise InputError("it is too deep or has too many terms; bracket the terms in groups") from None
    _check_depth(tree)
    return _convert(tree, lambda node: (ast.get_source_segment(source, node) or "")[:60])


def _check_depth(tree: ast.expr) -> None:
    level = [tree]
    for _ in range(MAX_DEPTH + 1):
        level = [part for node in level for _, part in _operands(node)]
    if level:
        raise InputError(f"it is nested more than {MAX_DEPTH} deep")


def _convert(node: ast.expr, quote: Callable[[ast.expr], str]) -> Any:
    """Constants are folded in floating point as they appear, so that 9**9**9 is never worked out."""
    try:
        with np.errstate(over="raise", divide="raise", invalid="raise"):
            result = _build(node, lambda part: _convert(part, quote))
        if result is not None and abs(result.as_coeff_Mul()[0]) > MAX_MAGNITUDE:
            raise OverflowError
    except ZeroDivisionError:
        raise InputError(f"{quote(node)} divides by zero") from None
    except ArithmeticError:
        raise InputError(f"{quote(node)} is not a real number within +-{MAX_MAGNITUDE:g}") from None
    if result is None:
        raise InputError(f"{quote(node)!r} is not arithmetic on x0, x1, ...")
    if any(part.is_Pow and abs(part.exp) > MAX_EXPONENT for part in sympy.Mul.make_args(result)):
        raise InputError(f"{quote(node)} makes a power beyond the limit of {MAX_EXPONENT}")
    return result


def _build(node: ast.expr, convert: Callable[[ast.expr], Any]) -> Any:
    match node:
        case ast.Constant(value=int() | float() as value):
            return sympy.Float(float(value))
        case ast.Name(id=name):
            return sympy.Float(_CONSTANTS[name]) if name in _CONSTANTS else _variable(name)
        case ast.Subscript(value=ast.Name(id="x"), slice=ast.Constant(value=int(i))) if i < MAX_NEURONS:
            return variable(i)
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
            return -convert(operand) if isinstance(sign, ast.USub) else convert(operand)
        case ast.BinOp(op=ast.Add() | ast.Sub()):
            return sympy.Add(*(sign * convert(part) for sign, part in _operands(node)))
        case ast.BinOp(op=ast.Mult() | ast.Div()):
            return sympy.Mul(*(_power(convert(part), sympy.Integer(sign)) for sign, part in _operands(node)))
        case ast.BinOp(op=ast.Pow(), left=left, right=right):
            return _power(convert(left), convert(right))
        case ast.Call(func=ast.Name(id=name)) if name in _KINKED:
            raise InputError(f"{name}() is not smooth; an energy needs two continuous derivatives")
        case ast.Call(func=ast.Name(id=name), args=[argument], keywords=[]):
            name = _SYNONYMS.get(name, name)
            if name not in FUNCTIONS:
                raise InputError(f"{name[:40]}() is not known; {alternatives(name[:40], FUNCTIONS)}")
            return _apply(FUNCTIONS[name], convert(argument))
    return None


def _variable(name: str) -> Any:
    digits = re.fullmatch(r"x_?([0-9]{1,6})", name)
    if not digits or int(digits[1]) >= MAX_NEURONS:
        raise InputError(f"{name[:40]!r} is not a variable; they are x0, x1, ... x{MAX_NEURONS - 1}")
    return variable(int(digits[1]))


def _apply(function: Any, argument: Any) -> Any:
    if not argument.is_Number:
        return function(argument)
    quarters = float(argument) / (math.pi / 2)
    if (
        function in (sin, cos, tan)
        and abs(quarters) < 1e6
        and math.isclose(quarters, round(quarters), rel_tol=1e-15)
    ):
        # Exactly, or 1/sin(pi) would pass for 8e15.
        sine, cosine = ((0, 1), (1, 0), (0, -1), (-1, 0))[round(quarters) % 4]
        return sympy.Float(sine / cosine if function is tan else sine if function is sin else cosine)
    return sympy.Float(float(function.ufunc(float(argument))))


def _power(base: Any, exponent: Any) -> Any:
    if base.is_Number and exponent.is_Number:
        if not float(base) and exponent < 0:
            raise ZeroDivisionError
        return sympy.Float(float(np.power(float(base), float(exponent))))
    if exponent.is_Number and float(exponent).is_integer():
        if abs(exponent) > MAX_EXPONENT:
            raise InputError(f"the exponent {float(exponent):g} is beyond the limit of {MAX_EXPONENT}")
        coefficient, rest = base.as_coeff_Mul()
        scale = (
            coefficient ** int(exponent) if abs(coefficient) is sympy.S.One else _power(coefficient, exponent)
        )
        return scale * rest ** int(exponent)
    if exponent.is_Number and float(exponent) == 0.5:
        return sqrt(base)
    return _apply(exp, exponent * _apply(log, base))


def _operands(node: ast.expr) -> list[tuple[int, ast.expr]]:
    """What a node acts on. In a + b - c ... or a * b / c ... each has 1 or -1: a long chain is not a deep one."""
    for forward, inverse in ((ast.Add, ast.Sub), (ast.Mult, ast.Div)):
        parts = []
        while isinstance(node, ast.BinOp) and isinstance(node.op, forward | inverse):
            parts.append((1 if isinstance(node.op, forward) else -1, node.right))
            node = node.left
        if parts:
            return [(1, node), *reversed(parts)]
    return [(1, part) for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)]
