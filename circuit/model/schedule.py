"""Functions of model time: the temperature, Gamma, and input waveforms.

Each formula uses numpy's functions alone, so the netlister prints the one that the integrator samples.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from hoptank.circuit.errors import InputError
from hoptank.circuit.values import (
    Array,
    check_fields,
    number,
    optional_positive,
    positive,
    set_fields,
    vector,
)


class Decay(NamedTuple):
    """A size of t^-power (log t)^-log_power for large t. Of two, the greater is o() of the lesser."""

    power: float = 0.0
    log_power: float = 0.0


#: The decay of a value that is 0 from some time on.
VANISHED = Decay(math.inf)


class Schedule(ABC):
    """A value at every time from 0 on."""

    @abstractmethod
    def __call__(self, t: Any) -> Any:
        """The value at model time `t`, a number or an array."""

    def over(self, duration: float) -> Self:
        """This schedule in a run of the given length."""
        return self

    def landmarks(self, stop: float) -> Array:
        """Times from 0 to `stop` between which the schedule is smooth and monotonic."""
        inner = self._turns(stop)
        return np.concatenate([[0.0], inner[(inner > 0) & (inner < stop)], [stop]])

    def extremes(self, stop: float) -> tuple[float, float]:
        """The least and greatest value up to `stop`."""
        values = self(self.landmarks(stop))
        return float(values.min()), float(values.max())

    def peak(self, stop: float) -> float:
        """The greatest magnitude up to `stop`."""
        return max(map(abs, self.extremes(stop)))

    @property
    def level(self) -> bool:
        """Whether the value never changes."""
        return False

    @property
    def decay(self) -> Decay | None:
        """How the value behaves as t grows without end, or None where the formula doesn't say."""
        return None

    def _turns(self, stop: float) -> Array:
        return np.empty(0)


@dataclass(frozen=True)
class Constant(Schedule):
    """`value` throughout."""

    value: float

    def __post_init__(self) -> None:
        check_fields(self, number, "value")

    def __call__(self, t: Any) -> Any:
        return self.value + 0 * t

    @property
    def level(self) -> bool:
        return True

    @property
    def decay(self) -> Decay:
        return Decay() if self.value else VANISHED


@dataclass(frozen=True)
class _Ramp(Schedule):
    start: float
    end: float
    duration: float | None = None

    def over(self, duration: float) -> Self:
        return replace(self, duration=self.duration or duration)

    @property
    def level(self) -> bool:
        return self.start == self.end

    @property
    def decay(self) -> Decay:
        return Decay() if self.end else VANISHED

    def _share(self, t: Any) -> Any:
        if self.duration is None:
            raise InputError(f"{self} has no duration yet; give it one, or call the model's schedule")
        return np.minimum(t / self.duration, 1)

    def _turns(self, stop: float) -> Array:
        return np.array([self.duration or stop])

    def __post_init__(self) -> None:
        check_fields(self, optional_positive, "duration")
        check_fields(self, positive if isinstance(self, Geometric) else number, "start", "end")


@dataclass(frozen=True)
class Linear(_Ramp):
    """A straight line from `start` to `end` over `duration` (the whole run if None), then `end`."""

    def __call__(self, t: Any) -> Any:
        return self.end + (self.start - self.end) * (1 - self._share(t))


@dataclass(frozen=True)
class Geometric(_Ramp):
    """An exponential from `start` to `end` over `duration` (the whole run if None), then `end`."""

    def __call__(self, t: Any) -> Any:
        return self.start * np.exp(math.log(self.end / self.start) * self._share(t))


@dataclass(frozen=True)
class Power(Schedule):
    """start / (1 + t/scale)^exponent."""

    start: float
    exponent: float = 1.0
    scale: float = 1.0

    def __post_init__(self) -> None:
        check_fields(self, number, "start")
        check_fields(self, positive, "exponent", "scale")

    def __call__(self, t: Any) -> Any:
        return self.start * np.exp(-self.exponent * np.log(1 + t / self.scale))

    @property
    def level(self) -> bool:
        return not self.start

    @property
    def decay(self) -> Decay:
        return Decay(self.exponent) if self.start else VANISHED


@dataclass(frozen=True)
class Logarithmic(Schedule):
    """start / log2(2 + t): the cooling schedule of the convergence theorem."""

    start: float

    def __post_init__(self) -> None:
        check_fields(self, number, "start")

    def __call__(self, t: Any) -> Any:
        return self.start * math.log(2) / np.log(2 + t)

    @property
    def level(self) -> bool:
        return not self.start

    @property
    def decay(self) -> Decay:
        return Decay(log_power=1) if self.start else VANISHED


@dataclass(frozen=True)
class Piecewise(Schedule):
    """Straight lines through (`times`, `values`), level before the first point and after the last."""

    times: tuple[float, ...]
    values: tuple[float, ...]

    def __post_init__(self) -> None:
        times = vector("times", self.times)
        if len(times) < 2 or times[0] < 0 or (np.diff(times) <= 0).any():
            raise InputError("times must be two or more, from 0 on, each later than the last")
        values = vector("values", self.values, len(times))
        set_fields(self, times=tuple(times.tolist()), values=tuple(values.tolist()))

    def __call__(self, t: Any) -> Any:
        return np.interp(t, self.times, self.values)

    @property
    def level(self) -> bool:
        return len(set(self.values)) == 1

    @property
    def decay(self) -> Decay:
        return Decay() if self.values[-1] else VANISHED

    def _turns(self, stop: float) -> Array:
        return np.array(self.times)


MAX_PERIODS = 10_000


@dataclass(frozen=True)
class Sine(Schedule):
    """offset + amplitude sin(2 pi t / period + phase), with the phase in radians."""

    amplitude: float
    period: float
    phase: float = 0.0
    offset: float = 0.0

    def __post_init__(self) -> None:
        check_fields(self, number, "amplitude", "phase", "offset")
        check_fields(self, positive, "period")

    def __call__(self, t: Any) -> Any:
        return self.offset + self.amplitude * np.sin(2 * math.pi / self.period * t + self.phase)

    @property
    def level(self) -> bool:
        return not self.amplitude

    @property
    def decay(self) -> Decay | None:
        return Decay() if abs(self.offset) > abs(self.amplitude) else None

    def _turns(self, stop: float) -> Array:
        if stop > MAX_PERIODS * self.period:
            raise InputError(f"period is {self.period:g}; a run holds at most {MAX_PERIODS:,} periods")
        quarters = np.arange(4 * stop / self.period + 2) - self.phase / (math.pi / 2) % 1
        return quarters * self.period / 4


KINDS: dict[str, type[Schedule]] = {
    kind.__name__.lower(): kind for kind in (Constant, Linear, Geometric, Power, Logarithmic, Piecewise, Sine)
}


def as_schedule(name: str, value: object) -> Schedule:
    """A schedule as it is, or a number as a constant one."""
    return value if isinstance(value, Schedule) else Constant(number(name, value))
