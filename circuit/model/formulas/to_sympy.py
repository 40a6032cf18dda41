"""An energy's formula as a sympy tree, with its constants worked out in floating point."""

import re
from dataclasses import dataclass
from typing import Any

import sympy

from hoptank.circuit.errors import InputError
from hoptank.circuit.model.formulas import grammar
from hoptank.circuit.model.formulas.algebra import FUNCTIONS, shown, sqrt, variable
from hoptank.circuit.values import MAX_MAGNITUDE, MAX_NEURONS

MAX_LENGTH = 20_000
MAX_DEPTH = 40
MAX_EXPONENT = 32


def parse_energy(formula: object) -> Any:
    """Text, or a sympy expression, in x0, x1, ... These may also be written X0, x_0 or x[0]."""
    line = grammar.one_line(str(formula) if isinstance(formula, sympy.Expr) else formula, MAX_LENGTH)
    if not line:
        raise InputError("it is empty; expected a formula in x0, x1, ...")
    return _EnergyParser().parse(line).joined()


@dataclass(frozen=True)
class _Part:
    """One expression, or the operands of a sum or product. sympy is slow to join these one at a time."""

    operands: list[Any]
    depth: int = 0
    join: Any = None

    def joined(self) -> Any:
        if self.depth > MAX_DEPTH:
            raise InputError(f"it is nested more than {MAX_DEPTH} deep")
        result = self.join(*self.operands) if self.join else self.operands[0]
        if abs(result.as_coeff_Mul()[0]) > MAX_MAGNITUDE:
            raise InputError(f"{shown(result)} {grammar.NOT_REAL}")
        if any(part.is_Pow and abs(part.exp) > MAX_EXPONENT for part in sympy.Mul.make_args(result)):
            raise InputError(f"{shown(result)} has a power beyond the limit of {MAX_EXPONENT}")
        return result


class _EnergyParser(grammar.Parser[_Part]):
    def leaf(self, token: float | str) -> _Part:
        if isinstance(token, float):
            return _Part([sympy.Float(token)])
        if (name := grammar.plain(token)) in grammar.CONSTANTS:
            return self.leaf(grammar.CONSTANTS[name])
        if name == "x" and self.take("["):
            name += shown(self.closed(self.chain(), "]").joined()).removesuffix(".0")
        digits = re.fullmatch(r"x_?([0-9]{1,6})", name)
        if not digits or int(digits[1]) >= MAX_NEURONS:
            raise InputError(f"{name!r:.40} is not a variable; they are x0, x1, ... x{MAX_NEURONS - 1}")
        return _Part([variable(int(digits[1]))])

    def unary(self, operator: str, operand: _Part) -> _Part:
        value = operand.joined()
        result = _call(operator, value) if operator in FUNCTIONS else -value if operator == "-" else value
        return _Part([result], operand.depth + 1)

    def binary(self, left: _Part, operator: str, right: _Part) -> _Part:
        if operator == "^":
            return _Part([_power(left.joined(), right.joined())], max(left.depth, right.depth) + 1)
        join, signed = (sympy.Add, sympy.Mul) if operator in "+-" else (sympy.Mul, _power)
        if left.join is not join:
            left = _Part([signed(left.joined(), sympy.S.One)], left.depth + 1)
        left.operands.append(signed(right.joined(), sympy.Integer(1 if operator in "+*" else -1)))
        return _Part(left.operands, max(left.depth, right.depth + 1), join)


def _call(name: str, argument: Any) -> Any:
    if argument.is_Number:
        return sympy.Float(grammar.constant_call(name, float(argument)))
    return FUNCTIONS[name](argument)


def _power(base: Any, exponent: Any) -> Any:
    if base.is_Number and exponent.is_Number:
        return sympy.Float(grammar.constant_power(float(base), float(exponent)))
    if exponent.is_Number and float(exponent).is_integer():
        if abs(exponent) > MAX_EXPONENT:
            raise InputError(f"the exponent {float(exponent):g} is beyond the limit of {MAX_EXPONENT}")
        factor, rest = base.as_coeff_Mul()
        scale = factor ** int(exponent) if abs(factor) is sympy.S.One else _power(factor, exponent)
        return scale * rest ** int(exponent)
    if exponent.is_Number and float(exponent) == 0.5:
        return sqrt(base)
    return _call("exp", exponent * _call("log", base))
