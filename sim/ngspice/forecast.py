"""A partitioned run's forecast of the outputs over the next step, and the step control that keeps it accurate."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from hoptank.circuit.values import Array


@dataclass(frozen=True)
class _StepControl:
    """How the error of the last forecast limits the next step."""

    #: What a wrong forecast may add to u in one step, in widths. It trades speed against the check's margin.
    tolerance: float = 5e-4
    #: The first step, times the fastest rate. It has no forecast, so it must be too short to matter.
    first_step: float = 1e-7
    #: The shortest that a step may be, as a share of the one before.
    least_ratio: float = 0.3
    #: Successive misses with a cosine below this alternate in sign: a stiff mode rings at the edge of stability.
    ringing_cosine: float = -0.5
    #: Such a miss counts this many times over. Without that, a complete graph fails the check's current balance.
    ringing_weight: float = 20


_CONTROL = _StepControl()
# Keeps a perfect forecast from dividing by zero.
_TINY = 1e-30


class Forecast:
    """Extends ngspice's own last three points along parabolas, and limits the step by how well that did.

    `memory` is what the compiled callback reads: a time, then each node's value, slope and bend about it.
    """

    def __init__(self, nodes: int, rate: float, volts: float) -> None:
        self.memory = np.zeros(1 + 3 * nodes)
        self._rate, self._volts = rate, volts
        self._points: deque[tuple[float, Array]] = deque(maxlen=3)
        self._miss: Array = np.zeros(nodes)
        self.longest_step = _CONTROL.first_step / rate

    def update(self, time: float, volts: Array, new_noise: bool) -> None:
        """Take an accepted point. `new_noise` says that a noise sample began at the one before."""
        value, slope, bend = self.memory[1:].reshape(-1, 3).T
        step = time - self.memory[0]
        if not self._points:
            self.longest_step = np.inf
        elif len(self._points) == 3 and len(volts) and not new_noise:
            miss = (value + step * (slope + step * bend) - volts) / self._volts
            # The 4-norm keeps the few neurons that are switching from being averaged away by those at rest.
            error = np.mean(miss**4) ** 0.25 * step * self._rate
            lengths = np.linalg.norm(miss) * np.linalg.norm(self._miss)
            if miss @ self._miss < _CONTROL.ringing_cosine * lengths:
                error *= _CONTROL.ringing_weight
            self._miss = miss
            # A parabola misses by step^3, so the error in u grows as step^4.
            ratio = (_CONTROL.tolerance / (error + _TINY)) ** 0.25
            self.longest_step = step * max(ratio, _CONTROL.least_ratio)
        while new_noise and len(self._points) > 1:
            self._points.popleft()
        self._points.append((time, volts))
        times, levels = zip(*self._points, strict=True)
        self.memory[0], value[:], slope[:], bend[:] = time, volts, 0, 0
        if len(times) > 1:
            slope[:] = (volts - levels[-2]) / step
        if len(times) > 2:
            bend[:] = (slope - (levels[1] - levels[0]) / (times[1] - times[0])) / (time - times[0])
            slope += bend * step
