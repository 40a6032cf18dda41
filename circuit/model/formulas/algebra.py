"""Formulas as sympy trees: their functions, their derivatives, and their values through numpy's ufuncs.

A tree holds numbers, variables, sums, products, whole powers and the functions below. Those know their
derivatives and nothing else. sympy's own would turn exp(log(x0)) into x0, which hides a singularity, and
can spend minutes deciding whether a nested one is real.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, reduce
from typing import Any

import numpy as np
import sympy

from hoptank.circuit.errors import InputError
from hoptank.circuit.model.formulas.grammar import UFUNCS

# Operands that a gradient may take to write down, by a quick estimate made before differentiating.
MAX_OPERANDS = 1_000_000


def _function(name: str, slope: Callable[[Any], Any]) -> Any:
    members = {"__module__": __name__, "ufunc": UFUNCS[name], "fdiff": lambda self, _=1: slope(self.args[0])}
    return type(name, (sympy.Function,), members)


sin: Any = _function("sin", lambda a: cos(a))
cos: Any = _function("cos", lambda a: -sin(a))
tan: Any = _function("tan", lambda a: 1 + tan(a) ** 2)
atan: Any = _function("atan", lambda a: 1 / (1 + a**2))
sinh: Any = _function("sinh", lambda a: cosh(a))
cosh: Any = _function("cosh", lambda a: sinh(a))
tanh: Any = _function("tanh", lambda a: 1 - tanh(a) ** 2)
exp: Any = _function("exp", lambda a: exp(a))
log: Any = _function("log", lambda a: 1 / a)
sqrt: Any = _function("sqrt", lambda a: 0.5 / sqrt(a))
FUNCTIONS = {each.__name__: each for each in (sin, cos, tan, atan, sinh, cosh, tanh, exp, log, sqrt)}


def variable(index: int) -> Any:
    return sympy.Symbol(f"x{index}")


def indices(expression: Any) -> list[int]:
    """Which of x0, x1, ... an expression holds."""
    return sorted(int(symbol.name[1:]) for symbol in expression.free_symbols)


def derivatives(expressions: Sequence[Any]) -> list[dict[int, Any]]:
    """Each expression's derivative by each variable in it. A term is differentiated by its own alone."""
    terms = [sympy.Add.make_args(expression) for expression in expressions]
    copies = ((term, max(_spread(term), len(term.free_symbols))) for each in terms for term in each)
    if sum(written_size(term) * count for term, count in copies) > MAX_OPERANDS:
        raise InputError(f"its derivatives would take more than {MAX_OPERANDS:,} operands; simplify it")
    slopes = []
    for each in terms:
        parts: dict[int, list[Any]] = {}
        for term in each:
            for i in indices(term):
                parts.setdefault(i, []).append(_derivative(term, variable(i)))
        slopes.append({i: sympy.Add(*parts[i]) for i in sorted(parts)})
    return slopes


class Evaluator:
    """Expressions as one list of ufunc calls, in which each shared part is done once.

    Call it on `x`, whose items are anything that numpy's ufuncs take, for each expression's value there.
    """

    def __init__(self, expressions: Sequence[Any]) -> None:
        # Each step is a number, a variable's index, or a ufunc with the earlier steps that it reads.
        self._steps: list[Any] = []
        self._known: dict[Any, int] = {}
        self._results = [self._place(expression) for expression in expressions]

    def __call__(self, x: Sequence[Any] | Mapping[int, Any]) -> list[Any]:
        done: list[Any] = []
        for step in self._steps:
            if type(step) is not tuple:
                done.append(x[step] if type(step) is int else step)
            else:
                done.append(step[0](done[step[1]], done[step[2]]) if step[2:] else step[0](done[step[1]]))
        return [done[k] for k in self._results]

    def _add(self, step: Any) -> int:
        self._steps.append(step)
        return len(self._steps) - 1

    def _place(self, node: Any) -> int:
        if (place := self._known.get(node)) is None:
            place = self._known[node] = self._work_out(node)
        return place

    def _work_out(self, node: Any) -> int:
        if not node.args:
            return self._add(int(node.name[1:]) if node.is_Symbol else float(node))
        if node.is_Add or node.is_Mul:
            return self._pairwise(np.add if node.is_Add else np.multiply, list(map(self._place, node.args)))
        if not node.is_Pow:
            return self._add((node.ufunc, self._place(node.args[0])))
        power = self._power(self._place(node.base), abs(int(node.exp)))
        return power if node.exp > 0 else self._add((np.divide, self._add(1.0), power))

    def _pairwise(self, operation: np.ufunc, parts: list[int]) -> int:
        """A balanced reduction, so that a long sum of growing operands doesn't cost its length squared."""
        if len(parts) > 8:
            half = len(parts) // 2
            parts = [self._pairwise(operation, parts[:half]), self._pairwise(operation, parts[half:])]
        return reduce(lambda left, right: self._add((operation, left, right)), parts)

    def _power(self, base: int, exponent: int) -> int:
        """By products, because ngspice's own power drops the sign of a negative base."""
        if exponent == 1:
            return base
        half = self._power(base, exponent // 2)
        return self._pairwise(np.multiply, [half, half, *[base] * (exponent % 2)])


def written_size(expression: Any) -> int:
    """How many operands an expression has once its powers are written as products."""
    if expression.is_Pow:
        return abs(int(expression.exp)) * written_size(expression.base)
    return sum(map(written_size, expression.args)) or 1


def shown(expression: Any) -> str:
    """The start of an expression, for a message."""
    text = sympy.sstr(expression, full_prec=False, order="none")
    return text if len(text) <= 80 else f"{text[:77]}..."


def _derivative(term: Any, by: Any) -> Any:
    """Only the factors that hold the variable go to sympy, whose product rule costs their number squared."""
    factors = sympy.sift(sympy.Mul.make_args(term), lambda factor: by in factor.free_symbols)
    return sympy.Mul(*factors[False], _diff(sympy.Mul(*factors[True]), by))


@lru_cache(maxsize=4096)
def _diff(expression: Any, by: Any) -> Any:
    return expression.diff(by)


def _spread(expression: Any) -> int:
    """About how many copies of an expression the product and chain rules make."""
    if not expression.args:
        return 1
    spreads = [_spread(part) for part in expression.args if not part.is_Number]
    return sum(spreads) if expression.is_Mul else max(spreads, default=0) + (not expression.is_Add)
