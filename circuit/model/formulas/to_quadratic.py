"""An objective's or a constraint's formula as the coefficients of its terms. This does not load sympy."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from hoptank.circuit.errors import InputError
from hoptank.circuit.model.formulas import grammar
from hoptank.circuit.values import MAX_COUPLINGS, alternatives, number

#: Each term's coefficient, by its variables' indices in order: `{(): 1.0, (0, 2): -3.0}` is 1 - 3 y0 y2.
type Polynomial = dict[tuple[int, ...], float]

MAX_LENGTH = 2_000_000
_MAX_PRODUCTS = MAX_COUPLINGS // 10
_RELATION = re.compile(r"([<>=!≤≥]+)")
_SENSES = {"=": "==", "==": "==", "<=": "<=", "=<": "<=", "≤": "<=", ">=": ">=", "=>": ">=", "≥": ">="}


def parse_polynomial(
    text: str, variables: Mapping[str, int], degree: int, values: Sequence[float] = ()
) -> Polynomial:
    """A formula of at most the given degree. Any `values` take the variables' places before it is multiplied out."""
    terms = _PolynomialParser(variables, degree, values).parse(grammar.one_line(text, MAX_LENGTH))
    return {term: number("a coefficient", value) for term, value in terms.items() if value}


def parse_constraint(text: str, variables: Mapping[str, int]) -> list[tuple[Polynomial, str]]:
    """Linear forms, each with its relation to 0. `1 <= a + b <= 2` gives two."""
    parts = _RELATION.split(grammar.one_line(text))
    if len(parts) == 1 or not set(parts[1::2]) <= set(_SENSES):
        raise InputError(f"{text[:60]!r} needs ==, <= or >= between its sides")
    sides = [parse_polynomial(side, variables, 1) for side in parts[::2]]
    return [
        (_add(dict(left), right, -1.0), _SENSES[relation])
        for (left, right), relation in zip(pairwise(sides), parts[1::2], strict=True)
    ]


@dataclass
class _PolynomialParser(grammar.Parser[Polynomial]):
    variables: Mapping[str, int]
    degree: int
    values: Sequence[float]
    products: int = 0

    def leaf(self, token: float | str) -> Polynomial:
        if isinstance(token, float):
            return {(): number("a constant", token)}
        if (index := self.variables.get(token)) is not None:
            return {(): self.values[index]} if self.values else {(index,): 1.0}
        # Beside a variable E, or d or f, e is more likely a slip than Euler's number.
        near = {name := grammar.plain(token), *("df" if name == "e" else "")}
        slip = any(form in self.variables for each in near for form in (each, each.upper(), each.title()))
        if slip or name not in grammar.CONSTANTS:
            known = alternatives(token[:40], list(self.variables)[:30])
            raise InputError(f"{token!r:.40} is not a variable; {known}")
        return {(): grammar.CONSTANTS[name]}

    def unary(self, operator: str, operand: Polynomial) -> Polynomial:
        if operator in grammar.UFUNCS:
            argument = _constant(operand, f"takes {operator} of a variable")
            return {(): grammar.constant_call(operator, argument)}
        return self._times({(): -1.0 if operator == "-" else 1.0}, operand)

    def binary(self, left: Polynomial, operator: str, right: Polynomial) -> Polynomial:
        if operator in "+-":
            return _add(left, right, -1.0 if operator == "-" else 1.0)
        if operator == "*":
            return self._times(left, right)
        if operator == "/":
            return self._times(left, {(): 1 / _constant(right, "divides by a variable")})
        exponent = _constant(right, "has a variable in an exponent")
        if exponent in (0, 1, 2):
            return self._times(left, left) if exponent == 2 else left if exponent else {(): 1.0}
        base = _constant(left, f"raises a variable to the power {exponent:g}")
        return {(): grammar.constant_power(base, exponent)}

    def _times(self, left: Polynomial, right: Polynomial) -> Polynomial:
        if max(map(len, left)) + max(map(len, right)) > self.degree:
            raise InputError(f"it must be {'linear' if self.degree == 1 else 'linear or quadratic'}")
        if len(left) * len(right) > _MAX_PRODUCTS:
            raise InputError(f"multiplied out, it has more than {_MAX_PRODUCTS:,} terms")
        self.products += len(left) * len(right)
        if self.products > MAX_COUPLINGS:
            raise InputError(
                f"multiplying it out takes more than {MAX_COUPLINGS:,} products; collect its terms"
            )
        product: Polynomial = {}
        for term, value in left.items():
            for other, factor in right.items():
                both = term + other if term <= other else other + term
                product[both] = product.get(both, 0.0) + value * factor
        return product


def _constant(part: Polynomial, fault: str) -> float:
    if set(part) != {()}:
        raise InputError(f"it {fault}; only a number may stand there")
    return part[()]


def _add(total: Polynomial, part: Polynomial, factor: float) -> Polynomial:
    for term, value in part.items():
        total[term] = total.get(term, 0.0) + factor * value
    return total
