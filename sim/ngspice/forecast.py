"""The open loop's guess at the outputs over the next step, and the step control that keeps it good."""

from collections import deque

import numpy as np

from hoptank.circuit.values import Array

# What a wrong guess may add to u in one step, in widths.
TOLERANCE = 5e-4
_RINGING = 20


class Forecast:
    """Extends ngspice's own last three points along parabolas, and limits the step by how well that did.

    `memory` is what the compiled callback reads: a time, then each node's value, slope and bend about it.
    """

    def __init__(self, nodes: int, *, rate: float, volts: float) -> None:
        self.memory = np.zeros(1 + 3 * nodes)
        self._rate, self._volts = rate, volts
        self._points: deque[tuple[float, Array]] = deque(maxlen=3)
        self._miss: Array = np.zeros(nodes)
        # Nothing is known of the first step, so it has to be too short to matter.
        self.longest_step = 1e-7 / rate

    def learn(self, time: float, volts: Array, kinked: bool) -> None:
        """Take an accepted point. `kinked` says that a new noise sample began at the one before."""
        value, slope, bend = self.memory[1:].reshape(-1, 3).T
        step = time - self.memory[0]
        if not self._points:
            self.longest_step = np.inf
        elif len(self._points) == 3 and len(volts) and not kinked:
            miss = (value + step * (slope + step * bend) - volts) / self._volts
            # The fourth power lets a few neurons that are switching speak for a network at rest.
            error = np.mean(miss**4) ** 0.25 * step * self._rate
            # Misses that alternate in sign mean that a stiff mode is ringing, at the edge of stability.
            if miss @ self._miss < -0.5 * np.linalg.norm(miss) * np.linalg.norm(self._miss):
                error *= _RINGING
            self._miss = miss
            self.longest_step = step * max((TOLERANCE / (error + 1e-30)) ** 0.25, 0.3)
        while kinked and len(self._points) > 1:
            self._points.popleft()
        self._points.append((time, volts))
        times, levels = zip(*self._points, strict=True)
        self.memory[0], value[:], slope[:], bend[:] = time, volts, 0, 0
        if len(times) > 1:
            slope[:] = (volts - levels[-2]) / step
        if len(times) > 2:
            bend[:] = (slope - (levels[1] - levels[0]) / (times[1] - times[0])) / (time - times[0])
            slope += bend * step
