"""A convex program in real variables, stated as arrays."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from hoptank.circuit import values
from hoptank.circuit.errors import InputError
from hoptank.circuit.problems.programs.convex import MAX_VARIABLES
from hoptank.circuit.problems.programs.limits import Limits
from hoptank.circuit.problems.programs.program import BaseProgram, Statement
from hoptank.circuit.problems.programs.standard_form import StandardForm
from hoptank.circuit.problems.programs.variables import Variable
from hoptank.circuit.values import Matrix, set_fields


@dataclass(frozen=True, eq=False)
class LinearProgram(BaseProgram):
    """cost'y + offset, for real y with `matrix @ y >= bounds`.

    Attributes:
        quadratic: Q, if the objective also has a term y'Qy. It must be convex, or concave if maximised.
    """

    cost: Any
    matrix: Matrix
    bounds: Any
    offset: float = 0.0
    quadratic: Any = None

    def __post_init__(self) -> None:
        matrix = values.matrix("matrix", self.matrix)
        size = values.whole("the number of variables", matrix.shape[1], 1, MAX_VARIABLES)
        empty = sparse.csr_array((size, size))
        quadratic = values.matrix("quadratic", empty if self.quadratic is None else self.quadratic)
        if quadratic.shape != empty.shape:
            raise InputError(f"quadratic has shape {quadratic.shape}; expected {size} by {size}")
        set_fields(
            self,
            cost=values.vector("cost", self.cost, size),
            matrix=matrix,
            bounds=values.vector("bounds", self.bounds, matrix.shape[0]),
            offset=values.number("offset", self.offset),
            quadratic=quadratic,
        )
        super().__post_init__()

    @cached_property
    def _form(self) -> StandardForm:
        if not (form := super()._form).convex:
            raise InputError("quadratic must be convex, or concave if it is maximised")
        return form

    def _stated(self) -> Statement:
        variables = tuple(Variable(f"y{i}", -np.inf, np.inf, 0) for i in range(len(self.cost)))
        limits = Limits(self.matrix, self.bounds, np.full(len(self.bounds), np.inf))
        return Statement(variables, self.quadratic, self.cost, self.offset, limits)
