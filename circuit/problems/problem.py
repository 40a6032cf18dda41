"""What every problem offers: a model to run, and a reading of the outputs that the run ends on."""

import math
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from hoptank.circuit import values
from hoptank.circuit.errors import DesignNote, InputError
from hoptank.circuit.model.model import Model
from hoptank.circuit.problems.success import Success
from hoptank.circuit.values import Array, Matrix, set_fields

MINIMISE, MAXIMISE = "minimise", "maximise"
_ROUNDING = 1e-15
# The default `tolerance`. Real variables only approach their optimum, and whole ones miss it only by rounding.
_REAL_TOLERANCE, _WHOLE_TOLERANCE = 1e-3, 1e-6
_SPELLINGS = {"min": MINIMISE, "minimize": MINIMISE, "max": MAXIMISE, "maximize": MAXIMISE}


class Violation(NamedTuple):
    """By how much a point breaks a constraint: in that constraint's own units, and as a share of its largest term."""

    amount: float
    share: float


@dataclass(frozen=True)
class Answer:
    """The end of one run, in the problem's own units. An invalid state has neither objective nor solution.

    Attributes:
        reading: a program's variables as the outputs gave them, valid or not, for `retry` to choose ranges from.
    """

    valid: bool
    objective: float | None = None
    solution: list[Any] | None = None
    reading: Array | None = field(default=None, repr=False, compare=False)

    def as_dict(self) -> dict[str, Any]:
        return {"valid": self.valid, "objective": self.objective, "solution": self.solution}


@dataclass(frozen=True, eq=False, kw_only=True)
class Problem(ABC):
    """An optimisation problem that a network can encode.

    At a valid state, the energy equals the objective, or minus the objective if that is maximised.

    Attributes:
        sense: "minimise" or "maximise"; the problem's usual one if None.
        optimum: the best objective, if it is known. It is used to count successes, and for nothing else.
        tolerance: how far short of `optimum` a success may fall, as a share of it without the objective's constant.
            If None, 1e-3 for real variables, and otherwise no more than rounding.
    """

    sense: str | None = None
    optimum: float | None = None
    tolerance: float | None = None

    #: What `Answer.objective` measures, such as "tour length".
    quantity: ClassVar[str]
    #: The senses that mean something, the usual one first.
    senses: ClassVar[tuple[str, ...]] = (MINIMISE, MAXIMISE)
    #: The fields, beyond the three above, that a design's `[problem]` table may set.
    options: ClassVar[tuple[str, ...]] = ()
    #: Those of `options` that change only the network, so that a known optimum still holds.
    network_options: ClassVar[tuple[str, ...]] = ()
    #: The fields that only `retry` sets. A design file can't.
    retry_fields: ClassVar[tuple[str, ...]] = ()

    def __post_init__(self) -> None:
        sense = self.senses[0] if self.sense is None else self.sense
        set_fields(
            self,
            sense=values.choice("sense", _SPELLINGS.get(str(sense).lower(), sense), self.senses),
            optimum=None if self.optimum is None else values.number("optimum", self.optimum),
            tolerance=None if self.tolerance is None else values.number("tolerance", self.tolerance, least=0),
        )

    @property
    def sign(self) -> float:
        """What turns the objective into the energy."""
        return -1.0 if self.sense == MAXIMISE else 1.0

    @property
    def continuous(self) -> bool:
        """Whether any variable is real."""
        return False

    @property
    def names(self) -> tuple[str, ...] | None:
        """What the entries of a solution are called, if the user named them."""
        return None

    @property
    def constant(self) -> float:
        """The part of the objective that no answer changes. Success is measured from it."""
        return 0.0

    @property
    def usual_runs(self) -> int:
        """The size of an ensemble: 1 where every run ends alike."""
        return 64

    @property
    def obstacle(self) -> str | None:
        """Why no run can be valid, where that can be shown: "infeasible" or "unbounded"."""
        return None

    @abstractmethod
    def model(self) -> Model:
        """The encoding, with an anneal derived from the instance."""

    @abstractmethod
    def decode(self, x: Array) -> Answer:
        """Read one run's final outputs."""

    def describe(self) -> tuple[str, dict[str, int]]:
        """What to call the problem when a file is read as one, and how many of each thing it has."""
        return type(self).__name__, {}

    def afresh(self) -> Self:
        """The problem with its `retry_fields` at their defaults, since they don't hold for a changed problem."""
        learnt = [name for name in self.retry_fields if getattr(self, name)]
        return replace(self, **{name: getattr(type(self), name) for name in learnt}) if learnt else self

    def violation(self, answer: Answer) -> Violation | None:
        """The worst that a valid answer breaks a constraint by, where constraints may give."""
        return None

    def retry(self, answers: Sequence[Answer]) -> Problem | None:
        """The same problem on another network, if an ensemble's `answers` show that one may do better."""
        return None

    def rank(self, answer: Answer) -> float:
        """What sorts answers, the best first and the invalid last."""
        return math.inf if answer.objective is None else self.sign * answer.objective

    def success(self, answers: Sequence[Answer]) -> Success:
        """How many of `answers` reach the known optimum."""
        return Success(sum(map(self.reaches_optimum, answers)), len(answers))

    @cached_property
    def allowance(self) -> float:
        """How far short of the optimum a success may fall, in the objective's units."""
        usual = _REAL_TOLERANCE if self.continuous else _WHOLE_TOLERANCE
        tolerance, optimum = usual if self.tolerance is None else self.tolerance, self.optimum or 0.0
        return tolerance * self._size_of(optimum) + _ROUNDING * abs(optimum)

    def _size_of(self, optimum: float) -> float:
        """What a tolerance is a share of. Where no part of the optimum varies, the network's own unit stands in."""
        return abs(optimum - self.constant) or self.model().neuron.width

    def reaches_optimum(self, answer: Answer) -> bool:
        """Whether an answer is as good as the known optimum."""
        if answer.objective is None or self.optimum is None:
            return False
        return not self._beyond_allowance(self.sign * (answer.objective - self.optimum))

    def note_if_beaten(self, objectives: Iterable[float | None]) -> None:
        """Warn where some run did better than the optimum that was given."""
        best = min((self.sign * value for value in objectives if value is not None), default=math.inf)
        if self.optimum is not None and self._beyond_allowance(self.sign * self.optimum - best):
            note = f"a run reached {self.sign * best:.10g}, which is better than the optimum given, {self.optimum:.10g}"
            warnings.warn(f"{note}. Check that value and the sense", DesignNote, stacklevel=2)

    def _beyond_allowance(self, gap: float) -> bool:
        # With whole variables, a gap that is a whole number is a real miss, however large the objective is.
        if self.tolerance is None and not self.continuous and 0.5 < gap < math.inf:
            return gap > self.allowance or abs(gap - round(gap)) <= _ROUNDING * (gap + abs(self.optimum or 0))
        return gap > self.allowance


def stricter(strictness: float, answers: Sequence[Answer], *, by: float, enough: float) -> float | None:
    """The next strictness to try, or None once the share `enough` of `answers` is valid or after three rises."""
    valid = sum(answer.valid for answer in answers) / len(answers)
    return None if valid >= enough or strictness >= by**3 else by * max(strictness, 1)


def listed(name: str, value: Any) -> list[Any]:
    """The entries of a list or an array, as plain Python values."""
    entries = value.tolist() if isinstance(value, np.ndarray) else value
    if isinstance(entries, str) or not isinstance(entries, Iterable):
        raise InputError(f"{name} is {value!r:.60}; expected a list")
    return list(entries)


def square(name: str, value: Any) -> Matrix:
    """A finite square matrix with at least one row."""
    matrix = values.matrix(name, value)
    if matrix.shape[0] != matrix.shape[1] or not matrix.shape[0]:
        raise InputError(f"{name} has shape {matrix.shape}; expected a square matrix")
    return matrix
