"""Users' own problems: named variables, a quadratic objective, and linear constraints."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hoptank.circuit.errors import located
from hoptank.circuit.model.formulas.to_quadratic import Polynomial, parse_constraint, parse_polynomial
from hoptank.circuit.problems.programs.limits import Limits
from hoptank.circuit.problems.programs.program import BaseProgram, Statement
from hoptank.circuit.problems.programs.variables import declared
from hoptank.circuit.values import Array, Matrix, as_matrix, set_fields


@dataclass(frozen=True, eq=False)
class Constrained(BaseProgram):
    """A problem in your own words. A solution has one value a variable, in their order.

    Attributes:
        variables: a list of names, which are binary, or a table that gives each name "binary", "spin",
            "real", `{"integer": [low, high]}` or `{"real": [low, high]}`.
        objective: a linear or quadratic formula, such as "3*a + 2*b - a*b".
        constraints: linear relations, such as "a + b <= 1".
    """

    variables: Any
    objective: str = "0"
    constraints: Any = ()
    options = ("variables", "objective", "constraints", *BaseProgram.options)

    def __post_init__(self) -> None:
        listed = isinstance(self.constraints, list | tuple)
        constraints = tuple(self.constraints) if listed else (self.constraints,)
        set_fields(self, variables=declared(self.variables), constraints=constraints)
        super().__post_init__()

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.variables)

    def _value(self, y: Array) -> float:
        value = super()._value(y)
        if self._form.rounding(y) <= 1e-9 * abs(value):
            return value
        # Work it out as it is written. Multiplied out, (x - 1e9)^2 loses all its digits.
        index = {name: i for i, name in enumerate(self.names)}
        return parse_polynomial(self.objective, index, 0, y.tolist()).get((), 0.0)

    def _stated(self) -> Statement:
        index, size = {name: i for i, name in enumerate(self.names)}, len(self.variables)
        with located("objective: "):
            terms = parse_polynomial(self.objective, index, 2)
        forms: list[tuple[Polynomial, str]] = []
        for k, constraint in enumerate(self.constraints):
            with located(f"constraints[{k}]: "):
                forms += parse_constraint(constraint, index)
        quadratic = as_matrix(
            {(term[0], term[1]): c for term, c in terms.items() if len(term) == 2}, (size, size)
        )
        linear, offset = _rows([terms], size).toarray()[0], terms.get((), 0.0)
        matrix, targets = (
            _rows([form for form, _ in forms], size),
            -np.array([f.get((), 0.0) for f, _ in forms]),
        )
        senses = np.array([sense for _, sense in forms], dtype=str)
        low, high = np.where(senses == "<=", -np.inf, targets), np.where(senses == ">=", np.inf, targets)
        return Statement(self.variables, quadratic, linear, offset, Limits(matrix, low, high))


def _rows(forms: list[Polynomial], size: int) -> Matrix:
    """The coefficients of each form's linear terms."""
    entries = {(k, term[0]): c for k, form in enumerate(forms) for term, c in form.items() if len(term) == 1}
    return as_matrix(entries, (len(forms), size))
