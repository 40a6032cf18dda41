"""Users' objectives and constraints, read into coefficients without ever being run."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

from hoptank.circuit.errors import InputError
from hoptank.circuit.values import MAX_COUPLINGS, alternatives, is_number, number

#: Each term's coefficient, by its variables' indices in order: `{(): 1.0, (0, 2): -3.0}` is 1 - 3 y0 y2.
Polynomial: TypeAlias = dict[tuple[int, ...], float]

MAX_LENGTH = 2_000_000
_MAX_PRODUCTS = MAX_COUPLINGS // 10
_TYPOGRAPHY = str.maketrans(
    {
        "\N{MINUS SIGN}": "-",
        "\N{MULTIPLICATION SIGN}": "*",
        "\N{LESS-THAN OR EQUAL TO}": "<=",
        "\N{GREATER-THAN OR EQUAL TO}": ">=",
    }
)
_RELATION = re.compile(r"([<>=!]+)")
_SENSES = {"=": "==", "==": "==", "<=": "<=", "=<": "<=", ">=": ">=", "=>": ">="}
# A name, a number, or any other single character.
_TOKEN = re.compile(r"[^\W\d]\w*|[\d.]+(?:[eE][-+]?\d+)?|\S")


def parse_polynomial(text: str, variables: Mapping[str, int], degree: int) -> Polynomial:
    """A formula in + - * / ** (or ^) of at most the given degree."""
    return _parsed(text, variables, degree)


def evaluate(text: str, variables: Mapping[str, int], values: Sequence[float]) -> float:
    """A formula's value, worked out as it is written. Multiplied out, (x - 1e9)^2 would lose all its digits."""
    return _parsed(text, variables, 0, values).get((), 0.0)


def _parsed(text: str, variables: Mapping[str, int], degree: int, values: Sequence[float] = ()) -> Polynomial:
    if len(text) > MAX_LENGTH:
        raise InputError(f"it has {len(text):,} characters; the limit is {MAX_LENGTH:,}")
    tokens = _TOKEN.findall(text.translate(_TYPOGRAPHY).replace("**", "^"))
    try:
        return _Reader(tokens[::-1], variables, degree, values).whole()
    except RecursionError:
        raise InputError("its brackets are nested too deep") from None


def parse_constraint(text: str, variables: Mapping[str, int]) -> list[tuple[Polynomial, str]]:
    """Linear forms, each with its relation to 0. `1 <= a + b <= 2` gives two."""
    parts = _RELATION.split(text.translate(_TYPOGRAPHY))
    if len(parts) == 1 or not set(parts[1::2]) <= set(_SENSES):
        raise InputError(f"{text[:60]!r} needs ==, <= or >= between its sides")
    sides = [parse_polynomial(side, variables, 1) for side in parts[::2]]
    return [
        (_add(dict(left), right, -1.0), _SENSES[relation])
        for (left, right), relation in zip(pairwise(sides), parts[1::2], strict=True)
    ]


@dataclass
class _Reader:
    """Recursive descent. Python's own parser gives up on a sum of a few thousand terms. `tokens` is a stack."""

    tokens: list[str]
    variables: Mapping[str, int]
    degree: int
    values: Sequence[float]
    products: int = 0

    def whole(self) -> Polynomial:
        total = self._sum()
        if self.tokens:
            raise InputError(f"expected + - * or / before {self.tokens[-1][:40]!r}")
        return {term: number("a coefficient", value) for term, value in total.items() if value}

    def _sum(self) -> Polynomial:
        total = self._product()
        while sign := self._take("+", "-"):
            _add(total, self._product(), float(f"{sign}1"))
        return total

    def _product(self) -> Polynomial:
        product = self._power()
        while operator := self._take("*", "/"):
            factor = self._power()
            if operator == "/":
                if set(factor) != {()} or not factor[()]:
                    raise InputError("it divides by a variable or by zero; only a number may divide")
                factor = {(): 1 / factor[()]}
            product = self._times(product, factor)
        return product

    def _power(self) -> Polynomial:
        if sign := self._take("+", "-"):
            return self._times({(): float(f"{sign}1")}, self._power())
        base = self._atom()
        if not self._take("^"):
            return base
        if not self._take("2"):
            raise InputError("the only power allowed is 2")
        return self._times(base, base)

    def _atom(self) -> Polynomial:
        if not self.tokens:
            raise InputError("it ends where a number or a variable should be")
        token = self.tokens.pop()
        if token == "(":
            inner = self._sum()
            if not self._take(")"):
                raise InputError("a bracket is not closed, or a * is missing inside it")
            return inner
        if token in self.variables:
            index = self.variables[token]
            return {(): self.values[index]} if self.values else {(index,): 1.0}
        if token.isidentifier() or not is_number(token):
            raise InputError(
                f"{token[:40]!r} is not a variable; {alternatives(token, list(self.variables)[:30])}"
            )
        return {(): number("a constant", float(token))}

    def _take(self, *wanted: str) -> str | None:
        return self.tokens.pop() if self.tokens and self.tokens[-1] in wanted else None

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
            _add(product, {tuple(sorted(term + other)): factor for other, factor in right.items()}, value)
        return product


def _add(total: Polynomial, part: Polynomial, factor: float) -> Polynomial:
    for term, value in part.items():
        total[term] = total.get(term, 0.0) + factor * value
    return total
