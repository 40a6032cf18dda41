"""dimod's models, as problems. dimod is optional, and is loaded already by anyone who has a model."""

import math
import sys
from typing import Any

import numpy as np
from scipy import sparse

from hoptank.circuit.errors import InputError
from hoptank.circuit.formats.programs import bounded
from hoptank.circuit.problems.ising import Ising, Qubo
from hoptank.circuit.problems.labels import checked_labels
from hoptank.circuit.problems.problem import Problem
from hoptank.circuit.problems.programs.limits import Limits
from hoptank.circuit.problems.programs.program import Program
from hoptank.circuit.values import as_matrix

_STRIDES = {"REAL": 0, "INTEGER": 1, "BINARY": 1, "SPIN": 2}


def is_dimod_model(source: Any) -> bool:
    return any(kind.__module__.startswith("dimod.") for kind in type(source).__mro__)


def from_dimod(model: Any) -> Problem:
    """A binary, a general or a linearly constrained quadratic model, with its variables' own labels."""
    dimod = sys.modules["dimod"]
    supported = dimod.BinaryQuadraticModel | dimod.QuadraticModel | dimod.ConstrainedQuadraticModel
    if not isinstance(model, supported):
        raise InputError(
            f"dimod's {type(model).__name__} is not supported; pass a BinaryQuadraticModel, a QuadraticModel"
            " or a ConstrainedQuadraticModel"
        )
    if not (labels := list(model.variables)):
        raise InputError("the model has no variables")
    index = {label: k for k, label in enumerate(checked_labels("the model", labels, len(labels)))}
    if isinstance(model, dimod.BinaryQuadraticModel):
        quadratic, linear, offset = _terms(model, index)
        if model.vartype is dimod.SPIN:
            return Ising(quadratic, linear, offset, labels=labels)
        return Qubo(quadratic + sparse.diags_array(linear), offset, labels=labels)
    variables = tuple(_variable(model, label) for label in labels)
    return Program(variables, *_terms(getattr(model, "objective", model), index), _limits(model, index))


def _terms(model: Any, index: dict[Any, int]) -> tuple[Any, Any, float]:
    linear = np.zeros(len(index))
    for label, bias in model.iter_linear():
        linear[index[label]] = bias
    pairs = {(index[u], index[v]): float(bias) for u, v, bias in model.iter_quadratic()}
    return as_matrix(pairs, (len(index), len(index))), linear, float(model.offset)


def _variable(model: Any, label: Any) -> Any:
    kind = model.vartype(label).name
    # dimod has no infinite bound, and puts the largest that it allows in its place.
    endless = sys.modules["dimod"].vartype_info(kind).max if kind in ("REAL", "INTEGER") else math.inf
    low, high = (
        math.copysign(math.inf, end) if abs(end) >= endless else end
        for end in (model.lower_bound(label), model.upper_bound(label))
    )
    return bounded(str(label), low, high, _STRIDES[kind])


def _limits(model: Any, index: dict[Any, int]) -> Limits:
    entries: dict[tuple[int, int], float] = {}
    low, high = [], []
    for row, (name, constraint) in enumerate(getattr(model, "constraints", {}).items()):
        if constraint.lhs.is_soft() or any(bias for _, _, bias in constraint.lhs.iter_quadratic()):
            raise InputError(
                f"the constraint {name!r:.40} is soft or quadratic; only hard, linear ones are supported"
            )
        entries |= {(row, index[label]): bias for label, bias in constraint.lhs.iter_linear()}
        end = constraint.rhs - constraint.lhs.offset
        low.append(-math.inf if constraint.sense.value == "<=" else end)
        high.append(math.inf if constraint.sense.value == ">=" else end)
    return Limits(as_matrix(entries, (len(low), len(index))), np.array(low), np.array(high))
