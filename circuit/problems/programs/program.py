"""Linear, quadratic and mixed programs: which network each goes to, and what counts as an answer."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, reduce
from typing import ClassVar, NamedTuple, Self

import numpy as np
from scipy import sparse

from hoptank.circuit import values
from hoptank.circuit.errors import InputError, located
from hoptank.circuit.model.model import Model
from hoptank.circuit.problems.problem import Answer, Problem, Violation, stricter
from hoptank.circuit.problems.programs.convex import MAX_VARIABLES, Convex
from hoptank.circuit.problems.programs.limits import Limits
from hoptank.circuit.problems.programs.optimality import INFEASIBLE, ZERO_SHARE, Judge
from hoptank.circuit.problems.programs.penalised import Penalised
from hoptank.circuit.problems.programs.presolve import narrowed
from hoptank.circuit.problems.programs.ranges import finest_term, zoomed
from hoptank.circuit.problems.programs.standard_form import StandardForm
from hoptank.circuit.problems.programs.variables import Variable
from hoptank.circuit.values import Array, Matrix, set_fields

_MOST_RESCALINGS = 8
# An anneal is worth repeating with some variable's range this many times narrower.
_ZOOM = 10.0
# The next network's ranges are chosen from this share of the runs, the best.
_BEST_SHARE = 0.25
# While under 25% of the runs are valid, `solve` triples the strictness.
_ENOUGH_VALID, _STRICTER = 0.25, 3
# A convex program's objective may miss its optimum by this many times the slack.
_OBJECTIVE_SLACK = 10


class Statement(NamedTuple):
    """y'Qy + c'y + offset, within `limits`."""

    variables: tuple[Variable, ...]
    quadratic: Matrix
    linear: Array
    offset: float
    limits: Limits


@dataclass(frozen=True, eq=False, kw_only=True)
class BaseProgram(Problem):
    """A quadratic objective with linear constraints, however it was stated. A solution has one value a variable.

    Attributes:
        strictness: how much more than usual the constraints count against the objective. `solve` raises
            it by itself if few runs end valid.
        slack: how far a valid state may break a constraint that has a real variable, as a share of the
            constraint's largest term. A convex program's objective may miss its optimum by ten times that share.
        readings: where earlier networks' runs ended. `solve` adds to them, to scale the next network better.
    """

    strictness: float = 1.0
    slack: float = 1e-4
    readings: tuple[Array, ...] = field(default=(), repr=False)
    quantity = "objective"
    options: ClassVar[tuple[str, ...]] = ("strictness", "slack")
    network_options = options
    retry_fields = ("readings",)

    def __post_init__(self) -> None:
        super().__post_init__()
        set_fields(self, strictness=values.positive("strictness", self.strictness))
        if not 1e-9 <= values.number("slack", self.slack) <= 0.5:
            raise InputError(f"slack is {self.slack}; expected 1e-9 to 0.5, where 0.05 is 5%")
        # `replace` carries the readings over even to a program with other variables.
        if self.readings and self.readings[0].shape[1] != self._form.size:
            set_fields(self, readings=())
        self._network  # noqa: B018  (choosing it checks the statement)

    @abstractmethod
    def _stated(self) -> Statement:
        """The program as arrays."""

    @property
    def continuous(self) -> bool:
        return bool(self._form.real.any())

    @property
    def constrained(self) -> bool:
        """Whether its network has a constraint to hold."""
        form = self._form
        has_bounds = isinstance(self._network, Convex) and np.isfinite([form.low, form.high]).any()
        return bool(len(form.limits) or has_bounds)

    @property
    def usual_runs(self) -> int:
        return 1 if isinstance(self._network, Convex) else super().usual_runs

    @property
    def obstacle(self) -> str | None:
        return INFEASIBLE if (self._form.low > self._form.high).any() else self._judge.obstacle

    def model(self) -> Model:
        with located("the program is out of a circuit's range, so restate it in other units: "):
            return self._network.model()

    def decode(self, x: Array) -> Answer:
        readings = self._network.readings(x)
        for y in readings:
            if self._form.violation(y).share <= self.slack and self._is_answer(y):
                whole = ~self._form.real
                solution = [int(v) if exact else v for v, exact in zip(y.tolist(), whole, strict=True)]
                return Answer(True, self._value(y) + 0.0, solution, y)
        return Answer(valid=False, reading=readings[-1])

    def violation(self, answer: Answer) -> Violation | None:
        if not (answer.valid and self.continuous and len(self._form.limits)):
            return None
        return self._form.violation(np.array(answer.solution, dtype=float))

    def retry(self, answers: Sequence[Answer]) -> Self | None:
        valid = sorted((answer for answer in answers if answer.valid), key=self.rank)
        if not valid and self.obstacle:
            return None
        best = valid[: math.ceil(_BEST_SHARE * len(answers))] or answers
        ends = np.array([answer.reading for answer in best])
        rescaled = partial(replace, self, readings=(*self.readings, ends))
        may_rescale = len(self.readings) < _MOST_RESCALINGS
        if isinstance(self._network, Convex):
            return rescaled() if may_rescale and not valid else None
        before, after = self._network.form, zoomed(self._network.form, ends)
        if may_rescale and (before.high - before.low > _ZOOM * (after.high - after.low)).any():
            return rescaled()
        strictness = stricter(self.strictness, answers, by=_STRICTER, enough=_ENOUGH_VALID)
        return replace(self, strictness=strictness) if strictness else None

    def _value(self, y: Array) -> float:
        return self.sign * self._form.objective(y)

    def _size_of(self, optimum: float) -> float:
        """Multiplying out (x - 1000)^2 makes a large constant, which must not make every answer look near."""
        form, least = self._form, self.sign * optimum
        size = min(abs(least - form.offset), abs(least - form.objective(form.origin)))
        size = min(size, max(abs(least - form.vertex), 1e-4 * size))
        finest = finest_term(self._network.form)
        return size if size > 1e-9 * finest else ZERO_SHARE * finest

    @cached_property
    def _form(self) -> StandardForm:
        variables, quadratic, linear, offset, limits = self._stated()
        sizes = np.abs(np.concatenate([quadratic.data, linear, limits.matrix.data, limits.low, limits.high]))
        smallest = 1 / values.MAX_MAGNITUDE
        if (least := sizes[sizes > 0].min(initial=1)) < smallest:
            raise InputError(f"a coefficient is as small as {least:g}; expected 0, or {smallest:g} or more")
        low, high, stride = np.array([(v.low, v.high, v.stride) for v in variables], dtype=float).T
        return StandardForm(
            hessian=sparse.csr_array(self.sign * (quadratic + quadratic.T)),
            linear=self.sign * linear,
            offset=self.sign * offset,
            limits=limits.one_sided(),
            low=low,
            high=high,
            stride=stride,
        ).bounded()

    @cached_property
    def _judge(self) -> Judge:
        return Judge(self._form)

    @cached_property
    def _network(self) -> Convex | Penalised:
        """The linear-programming circuit where it applies, and otherwise saturating neurons with penalties."""
        # Where there is no answer to find, any range will do.
        form = replace(self._form, high=np.maximum(self._form.low, self._form.high))
        if form.real.all() and form.convex:
            if form.size > MAX_VARIABLES:
                raise InputError(
                    f"the convex program has {form.size:,} variables; the limit is {MAX_VARIABLES:,}"
                )
            return Convex(form, self.strictness, tuple(ends[0] for ends in self.readings))
        form = reduce(zoomed, self.readings, narrowed(form))
        endless = np.isinf(form.high - form.low)
        if endless.any() and not self.obstacle:
            raise InputError(
                f"variables.{self._stated().variables[endless.argmax()].name} needs finite bounds, as in"
                " {real = [0, 10]} or {integer = [0, 10]}; only a convex program in real variables can do without"
            )
        low, high = (np.where(endless, form.origin, end) for end in (form.low, form.high))
        return Penalised(replace(form, low=low, high=high), self.strictness)

    def _is_answer(self, y: Array) -> bool:
        """Whether a point that meets the constraints is an answer. A convex program's must also be optimal."""
        spans = self._form.high - self._form.low
        # Whole variables that are within finite bounds, and meet every constraint, need no solver to confirm them.
        if (self.continuous or ((spans < 0) | np.isinf(spans)).any()) and self.obstacle:
            return False
        return isinstance(self._network, Penalised) or self._judge.accepts(y, _OBJECTIVE_SLACK * self.slack)


@dataclass(frozen=True, eq=False)
class Program(BaseProgram):
    """y'Qy + c'y + offset within `limits`, as a file or a model states it."""

    variables: tuple[Variable, ...]
    quadratic: Matrix
    linear: Array
    offset: float
    limits: Limits

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.variables)

    def describe(self) -> tuple[str, dict[str, int]]:
        kind = "quadratic program" if self.quadratic.nnz else "linear program"
        integers = sum(variable.stride > 0 for variable in self.variables)
        return kind, {"variables": len(self.variables), "integers": integers, "constraints": len(self.limits)}

    def _stated(self) -> Statement:
        low, high = np.array([(v.low, v.high) for v in self.variables], dtype=float).T
        ranges = {"bounds": (low, high), "right-hand sides": (self.limits.low, self.limits.high)}
        for name, (lower, upper) in ranges.items():
            values.vector(name, np.append(lower[lower != -np.inf], upper[upper != np.inf]))
        return Statement(
            self.variables,
            values.matrix("quadratic", self.quadratic),
            values.vector("linear", self.linear, len(self.variables)),
            values.number("offset", self.offset),
            replace(self.limits, matrix=values.matrix("constraints", self.limits.matrix)),
        )
