"""Adjusting a recording for the replay, where the circuit has real op-amps or a limited noise bandwidth."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from hoptank.circuit.network.circuit import Circuit
from hoptank.sim.trace import Trace

# Power-up lasts for this many of an op-amp's time constants after it has slewed. The time that is left out for it
# is at most the first piece's, divided by the second figure.
_TIME_CONSTANTS, _PIECE_DIVISOR = 10, 100


def after_power_up(pieces: Iterator[Trace], circuit: Circuit) -> Iterator[Trace]:
    """Real op-amps start at 0 V, so leave out the points at which they are still slewing to u(0)."""
    hardware = circuit.hardware
    if circuit.amplifier.real:
        first = next(pieces)
        slewing = np.abs(circuit.initial_volts).max() / hardware.opamp_slew
        seconds = slewing + _TIME_CONSTANTS / (2 * math.pi * hardware.opamp_bandwidth)
        kept = first.time >= min(seconds / circuit.scales.time_unit, first.time[-1] / _PIECE_DIVISOR)
        kept[0] = True
        noise = None if first.noise is None else first.noise[kept]
        yield replace(first, time=first.time[kept], u=first.u[kept], x=first.x[kept], noise=noise)
    yield from pieces


def band_limited(pieces: Iterable[Trace], circuit: Circuit) -> Iterator[Trace]:
    """Where the noise has a bandwidth, replace it by its mean over each step behind a one-pole filter."""
    bandwidth, filtered = circuit.hardware.noise_bandwidth, np.zeros(circuit.size)
    for piece in pieces:
        if not bandwidth or (held := piece.noise) is None:
            yield piece
            continue
        means, rate = np.zeros_like(held), 2 * math.pi * bandwidth * circuit.scales.time_unit
        for k, lags in enumerate(rate * np.diff(piece.time), start=1):
            rise = (held[k] - filtered) * -math.expm1(-lags)
            means[k] = held[k] - rise / lags if lags else filtered
            filtered += rise
        yield replace(piece, noise=means)
