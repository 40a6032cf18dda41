"""Any smooth energy, from a formula or from the terms of a polynomial. Importing this loads sympy."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import sympy

from hoptank.circuit import values
from hoptank.circuit.errors import InputError, located
from hoptank.circuit.model.energy import Energy
from hoptank.circuit.model.force import Patch, Term, signal_index
from hoptank.circuit.model.formulas import enclosure
from hoptank.circuit.model.formulas.algebra import Evaluator, derivatives, indices, shown, variable
from hoptank.circuit.model.formulas.to_sympy import MAX_EXPONENT, parse_energy
from hoptank.circuit.model.mix import Mix
from hoptank.circuit.values import Array, set_fields

MAX_TERMS = 50_000


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Smooth(Energy):
    """An energy written in x0, x1, ..., as text or as a sympy expression.

    The text is parsed, and never run as Python. `size` is the number of neurons, by default one more
    than the highest index in the formula.
    """

    expression: Any
    size: int = 0

    def __init__(self, expression: Any, size: int | None = None) -> None:
        with located("expression: "):
            formula = expression.tree if isinstance(expression, _Trusted) else parse_energy(expression)
        least_size = max(indices(formula), default=0) + 1
        size = values.whole("size", least_size if size is None else size, least_size, values.MAX_NEURONS)
        set_fields(self, expression=formula, size=size)

    @staticmethod
    def from_terms(terms: Iterable[Sequence[float]], size: int | None = None) -> Smooth:
        """A polynomial. Each term is a coefficient and then its variables: `[2.0, 0, 0, 3]` is 2 x0^2 x3."""
        terms = list(terms) if isinstance(terms, Iterable) else [terms]
        if not 1 <= len(terms) <= MAX_TERMS:
            raise InputError(f"terms has {len(terms):,} entries; expected 1 to {MAX_TERMS:,}")
        monomials, highest = [], 0
        for k, term in enumerate(terms):
            if not isinstance(term, list | tuple) or not 1 <= len(term) <= 1 + MAX_EXPONENT:
                raise InputError(
                    f"terms[{k}] must be a coefficient, then the indices of up to {MAX_EXPONENT} variables"
                )
            used = [values.whole(f"terms[{k}]: an index", i, 0, values.MAX_NEURONS - 1) for i in term[1:]]
            monomials.append(sympy.Mul(values.number(f"terms[{k}][0]", term[0]), *map(variable, used)))
            highest = max([highest, *used])
        return Smooth(_Trusted(sympy.Add(*monomials)), highest + 1 if size is None else size)

    @cached_property
    def gradient(self) -> list[Any]:
        slopes = derivatives([self.expression])[0]
        return [slopes.get(i, sympy.S.Zero) for i in range(self.size)]

    @cached_property
    def _value(self) -> Evaluator:
        return Evaluator([self.expression])

    @cached_property
    def _slopes(self) -> Evaluator:
        return Evaluator(self.gradient)

    def __call__(self, x: Any) -> Array:
        states = self.states(x)
        return self._value(list(np.moveaxis(states, -1, 0)))[0] + np.zeros(states.shape[:-1])

    def __repr__(self) -> str:
        return f"Smooth({shown(self.expression)!r}, size={self.size})"

    def pull(self, patch: Patch, factor: float = 1.0, gain: Mix | None = None) -> None:
        slopes = self._slopes

        def formula(signals: Sequence[Any]) -> list[Any]:
            scale = -factor if gain is None else -factor * signals[signal_index(gain)]
            return [scale * slope for slope in slopes(signals)]

        patch.add(Term(formula))

    def widened(self, size: int) -> Smooth:
        return Smooth(_Trusted(self.expression), size) if size > self.size else self

    def check_on(self, rails: tuple[float, float]) -> None:
        with located("expression: "):
            self.gradient  # noqa: B018  (one that is too large is refused before any search)
            enclosure.check_smooth(self.expression, rails)
            _check_slopes(self, rails)

    def range_on(self, rails: tuple[float, float]) -> tuple[float, float]:
        return enclosure.formula_range(self.expression, rails)


@dataclass(frozen=True)
class _Trusted:
    """An expression that this module made, which needs no parsing."""

    tree: Any


def _check_slopes(energy: Smooth, rails: tuple[float, float]) -> None:
    """Refuse a force that overflows at the centre, at either end of the diagonal, or at a few other states."""
    probes = np.random.default_rng(0).uniform(*rails, (energy.size, 16))
    probes[:, :3] = np.linspace(*rails, 3)
    try:
        with np.errstate(all="raise", under="ignore"):
            energy(probes.T)
            slopes = energy._slopes(list(probes))
    except FloatingPointError:
        slopes = [np.inf]
    if max(np.max(np.abs(slope)) for slope in slopes) > values.MAX_MAGNITUDE:
        raise InputError(f"its slope overflows, or exceeds {values.MAX_MAGNITUDE:g}; scale it down")


def hessian_auxiliary(name: str, energy: Energy, epsilon: Array, rails: tuple[float, float]) -> Smooth:
    """Kesidis's "curvature" (eq. 9), "kinetic" (eq. 10) or "third-order" function of a smooth energy."""
    if not isinstance(energy, Smooth):
        raise InputError(f"auxiliary {name} needs a quadratic energy or an expression")
    size, slopes = energy.size, energy.gradient
    if name == "third-order" and size > 1:
        raise InputError(
            f"auxiliary third-order is defined for one neuron, and this energy has {size}; try kinetic"
        )
    with located(f"auxiliary {name}: "):
        hessian = [(i, j, entry) for i, row in enumerate(derivatives(slopes)) for j, entry in row.items()]
        terms = [-float(epsilon[i] * epsilon[j]) * entry for i, j, entry in hessian]
        if name != "curvature":
            terms += [-slopes[i] * entry * slopes[j] for i, j, entry in hessian]
        if name == "third-order":
            for _, _, entry in hessian:
                terms.append(-(float(epsilon[0]) ** 2 + entry**2) * derivatives([entry])[0].get(0, 0))
        auxiliary = Smooth(_Trusted(sympy.Add(*terms)), size)
        _check_slopes(auxiliary, rails)
    return auxiliary
