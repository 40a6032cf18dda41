"""A partitioned run's forecast of the crossbar's currents over the next step, and the choice of that step."""

import math
from dataclasses import dataclass

import numpy as np

from hoptank.circuit.values import Array
from hoptank.sim.ngspice.partition import Instructions

#: How many times longer than the one before a step may be. A whole number would land on a breakpoint by chance.
GROWTH = 3.03


@dataclass(frozen=True)
class _StepControl:
    """How the error of the last forecast limits the next step."""

    #: The first step, times the fastest rate. It has no forecast, so it must be too short to matter.
    first_step: float = 1e-7
    #: The shortest that a step may be, as a share of the one before.
    least_ratio: float = 0.3
    #: Successive misses with a cosine below this alternate in sign: a stiff mode rings at the edge of stability.
    ringing_cosine: float = -0.5
    #: Such a miss counts this many times over. Without that, a complete graph fails the check's current balance.
    ringing_weight: float = 20
    #: A step within this factor of the limit is left alone, since it may be the one that ends on a breakpoint.
    slack: float = 1.1


_CONTROL = _StepControl()
# Keeps a perfect forecast from dividing by zero.
_TINY = 1e-30


class _Parabolas:
    """Extends some quantities through their last three points. Each has a row of `terms`: value, slope and bend."""

    def __init__(self, count: int) -> None:
        self.terms, self._step = np.zeros((count, 3)), 0.0
        self._chord: Array = np.zeros(count)

    def update(self, values: Array, step: float, known: int) -> None:
        """Take a point that comes `step` after the last. `known` of the earlier ones lie on the same smooth curve."""
        value, slope, bend = self.terms.T
        if known:
            chord = (values - value) / step
            bend[:] = (chord - self._chord) / (step + self._step) if known > 1 else 0
            slope[:], self._chord = chord + bend * step, chord
        value[:], self._step = values, step


class _Misses:
    """The misses of one kind of forecast, whose couplings have the rate `rate`."""

    def __init__(self, rate: float, count: int) -> None:
        self._rate = rate
        self._last: Array = np.zeros(count)

    def longest(self, miss: Array, step: float) -> float:
        """The longest next step, after one whose forecasts missed by `miss` times their tolerance."""
        squares = miss * miss
        # The 4-norm keeps the few neurons that are switching from being averaged away by those at rest.
        error = (squares @ squares / len(miss)) ** 0.25 * step * self._rate
        if miss @ self._last < _CONTROL.ringing_cosine * math.sqrt(squares.sum() * (self._last @ self._last)):
            error *= _CONTROL.ringing_weight
        self._last = miss
        # A parabola misses by step^3, so the error in u grows as step^4.
        return step * max(math.pow(error + _TINY, -0.25), _CONTROL.least_ratio)


class _Buses:
    """Makes the forecast of each cut bus's current implicit, so that it is stable on long steps.

    A bus's neurons work against it: any charge q that it passes lowers its later current by about `rate` * q. The
    parabola already allows for the charge that the last steps lead one to expect, so only the surplus counts.
    """

    def __init__(self, told: Instructions, currents: Array) -> None:
        self._rows, self._currents, self._rate = told.buses, currents, told.bus_rate
        self._tolerance = told.miss * told.siemens[told.buses].sum(axis=1)
        self._charges, self._misses = _Parabolas(len(told.buses)), _Misses(told.bus_rate, len(told.buses))
        self._amps: Array = np.zeros(len(told.buses))

    def update(self, step: float, known: int) -> None:
        """Count the charge that ngspice was given over its last step, before the forecast is renewed."""
        before, self._amps = self._amps, _ahead(self._currents[self._rows], step)
        self._charges.update(self._charges.terms[:, 0] + step * (before + self._amps) / 2, step, known)

    def longest(self, step: float) -> float:
        return self._misses.longest((self._amps - self._currents[self._rows, 0]) / self._tolerance, step)

    def correct(self, step: float) -> None:
        """Tilt the parabolas, so that at the end of `step` they allow for their own surplus."""
        _, slope, bend = self._charges.terms.T
        surplus = (self._amps + _ahead(self._currents[self._rows], step)) / 2 - (slope + step * bend)
        self._currents[self._rows, 1] -= self._rate * surplus / (1 + self._rate * step / 2)


class Forecast:
    """Extends ngspice's own last three points along parabolas, and limits the step by how well that did."""

    def __init__(self, told: Instructions, table: Array) -> None:
        """`table` is what the sources read: a time, then each current's value, slope and bend about it."""
        self._told, self._table, self._currents = told, table, table[1:].reshape(-1, 3)
        self._outputs = np.flatnonzero([not port.startswith(("u", "sum")) for port in told.ports])
        self._volts, self._misses = _Parabolas(len(told.ports)), _Misses(told.rate, len(self._outputs))
        self._buses = _Buses(told, self._currents) if told.buses.size else None
        self._points = 0
        self._longest = _CONTROL.first_step / max(told.rate, told.bus_rate)

    def update(self, time: float, volts: Array, jump: bool) -> None:
        """Take an accepted point. `jump` says that a new noise sample begins there."""
        step = time - self._table[0]
        miss = (_ahead(self._volts.terms, step) - volts)[self._outputs] / self._told.miss
        self._volts.update(volts, step, self._points)
        if self._buses:
            self._buses.update(step, self._points)
        self._table[0], self._currents[:] = time, self._told.siemens @ self._volts.terms
        if not self._points:
            self._longest = math.inf
        elif self._points > 2:
            for_buses = self._buses.longest(step) if self._buses else math.inf
            self._longest = min(self._misses.longest(miss, step), for_buses)
        self._points = 1 if jump else self._points + 1

    def next_step(self, proposed: float, left: float) -> float:
        """Settle on a step no longer than ngspice proposes. `left` is the time to the next noise sample."""
        step = min(proposed, _CONTROL.slack * self._longest)
        if math.isinf(left) or step > left * (1 - 1e-4):
            step = proposed if step == proposed else self._longest
        else:
            # Equal steps leave no sliver before the next sample.
            step = min(left / math.ceil(left / step), proposed)
        if self._buses and self._points > 1:
            self._buses.correct(step)
        return step


def _ahead(terms: Array, step: float) -> Array:
    return terms @ np.array([1, step, step * step])
