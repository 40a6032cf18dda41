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


class Forecast:
    """Extends ngspice's own last three points along parabolas, and limits the step by how well that did."""

    def __init__(self, told: Instructions, table: Array) -> None:
        """`table` is what the sources read: a time, then each current's value, slope and bend about it."""
        self._told, self._table = told, table
        self._parabolas = np.zeros((len(told.ports), 3))
        self._outputs = np.flatnonzero([not port.startswith(("u", "sum")) for port in told.ports])
        self._miss: Array = np.zeros(len(self._outputs))
        self._chord: Array = np.zeros(len(told.ports))
        self._points, self._step = 0, 0.0
        self._longest = _CONTROL.first_step / told.rate

    def update(self, time: float, volts: Array, jump: bool) -> None:
        """Take an accepted point. `jump` says that a new noise sample begins there."""
        value, slope, bend = self._parabolas.T
        step = time - self._table[0]
        if not self._points:
            self._longest = math.inf
        elif self._points > 2:
            self._judge((value + step * (slope + step * bend) - volts)[self._outputs] / self._told.miss, step)
        if self._points:
            chord = (volts - value) / step
            bend[:] = (chord - self._chord) / (step + self._step) if self._points > 1 else 0
            slope[:], self._chord = chord + bend * step, chord
        value[:], self._step = volts, step
        self._points = 1 if jump else self._points + 1
        self._table[0], self._table[1:] = time, (self._told.siemens @ self._parabolas).ravel()

    def next_step(self, proposed: float, left: float) -> float:
        """A step no longer than ngspice proposes. `left` is the time to the next noise sample."""
        step = min(proposed, _CONTROL.slack * self._longest)
        if math.isinf(left) or step > left * (1 - 1e-4):
            return proposed if step == proposed else self._longest
        # Equal steps leave no sliver before the next sample.
        return min(left / math.ceil(left / step), proposed)

    def _judge(self, miss: Array, step: float) -> None:
        squares = miss * miss
        # The 4-norm keeps the few neurons that are switching from being averaged away by those at rest.
        error = (squares @ squares / len(miss)) ** 0.25 * step * self._told.rate
        if miss @ self._miss < _CONTROL.ringing_cosine * math.sqrt(squares.sum() * (self._miss @ self._miss)):
            error *= _CONTROL.ringing_weight
        self._miss = miss
        # A parabola misses by step^3, so the error in u grows as step^4.
        ratio = float(error + _TINY) ** -0.25
        self._longest = step * max(ratio, _CONTROL.least_ratio)
