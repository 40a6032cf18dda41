"""The path leg for a circuit that is not ideal: what its as-built model is to be held to."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from hoptank.circuit.model.model import Model
from hoptank.circuit.network.circuit import Circuit
from hoptank.sim.check.path.leg import BALANCE_LIMIT, judge_path
from hoptank.sim.check.path.replay import Replay
from hoptank.sim.check.verdict import Leg
from hoptank.sim.trace import Trace


def judge_as_built(model: Model, circuit: Circuit, found: Replay, slack: float) -> Leg:
    amplifier = circuit.amplifier
    # A real op-amp lags each jump of the noise, so the currents at an instant say nothing of the parts.
    balance = math.inf if model.noisy and amplifier.real else BALANCE_LIMIT
    if amplifier.real:
        # Nor does it follow the equation while it powers up. The parts leg reads each capacitor's start instead.
        found = replace(found, start=np.zeros(circuit.size))
    return judge_path(model, found, slack=slack * amplifier.slack, balance_limit=balance)


def after_power_up(pieces: Iterator[Trace], circuit: Circuit) -> Iterator[Trace]:
    """Real op-amps start at 0 V, so leave out the points at which they are still slewing to u(0)."""
    hardware = circuit.hardware
    if circuit.amplifier.real:
        first = next(pieces)
        slewing = np.abs(circuit.initial_volts).max() / hardware.opamp_slew
        seconds = slewing + 10 / (2 * math.pi * hardware.opamp_bandwidth)
        kept = first.time >= min(seconds / circuit.scales.time_unit, first.time[-1] / 100)
        kept[0] = True
        noise = None if first.noise is None else first.noise[kept]
        yield replace(first, time=first.time[kept], u=first.u[kept], x=first.x[kept], noise=noise)
    yield from pieces


def band_limited(pieces: Iterable[Trace], circuit: Circuit) -> Iterator[Trace]:
    """Where the noise has a bandwidth, its mean over each step behind that one pole."""
    bandwidth, level = circuit.hardware.noise_bandwidth, np.zeros(circuit.size)
    for piece in pieces:
        if not bandwidth or (held := piece.noise) is None:
            yield piece
            continue
        means = np.zeros_like(held)
        for k, lags in enumerate(
            2 * math.pi * bandwidth * circuit.scales.time_unit * np.diff(piece.time), start=1
        ):
            rise = (held[k] - level) * -math.expm1(-lags)
            means[k] = held[k] - rise / lags if lags else level
            level += rise
        yield replace(piece, noise=means)
