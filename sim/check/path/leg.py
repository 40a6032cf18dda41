"""The path leg: the circuit's waveforms against a replay of its own noise."""

import numpy as np

from hoptank.circuit.model.model import Model
from hoptank.circuit.model.rates import measure_rates
from hoptank.circuit.network.circuit import Circuit
from hoptank.circuit.values import Array
from hoptank.sim.check.path.replay import Replay
from hoptank.sim.check.verdict import FAILED, PASSED, Leg, named

RMS_LIMIT = 1e-3
# For the worst single neuron: its RMS error in x, and in u as a share of (width + |u| / 10).
NEURON_LIMIT = 4e-3
INPUT_LIMIT = 3e-2
# As shares of the width, of the range of x, and of a typical force.
START_LIMIT = 1e-3
AMPLIFIER_LIMIT = 1e-3
BALANCE_LIMIT = 2e-3


def pooled(errors: Array) -> float:
    """The RMS over all neurons."""
    return float(np.sqrt(np.mean(errors**2)))


def judge_path(model: Model, circuit: Circuit, found: Replay, slack: float) -> Leg:
    """Hold a replay's errors to the limits, each multiplied by `slack` and by the amplifier's own."""
    real, slack = circuit.amplifier.real, slack * circuit.amplifier.slack
    rates, width, rms = measure_rates(model), model.neuron.width, pooled(found.in_x)
    force = width * max(rates.slew, rates.diffusion, 1 / model.neuron.tau, 1 / model.duration)
    # A real op-amp lags each jump of the noise, so the currents at an instant say nothing of the parts.
    balance_limit = np.inf if model.noisy and real else BALANCE_LIMIT
    # Nor does it follow the equation while it powers up. The parts leg reads each capacitor's start instead.
    start = np.zeros(circuit.size) if real else found.start
    start_limit = START_LIMIT * (width + np.abs(found.reference.u[0]))
    x_limit = NEURON_LIMIT if rms <= slack * RMS_LIMIT else RMS_LIMIT
    # A fault spreads through the network, so the first three tests, which each see one neuron alone, name it.
    tests = (
        (start, start_limit, "starts {:.2g} away from u(0)"),
        (found.amplifier, AMPLIFIER_LIMIT, "has an amplifier {:.2g} RMS away from g(u)"),
        (found.imbalance, balance_limit * force, "takes in a current that is {:.2g} off, in units of bias"),
        (found.in_x, x_limit, "strays from the reference by {:.2g} RMS in x"),
        (found.in_u, INPUT_LIMIT, "strays from the reference by {:.2g} widths RMS in u"),
    )
    figures = {
        "window": rates.time_scale,
        "limit": slack * RMS_LIMIT,
        "worst_in_x": float(found.in_x.max()),
        "worst_in_u": float(found.in_u.max()),
        "worst_imbalance": float(found.imbalance.max() / force),
    }
    summary = (
        f"{rms:.1e} RMS on windows of {rates.time_scale:.3g} (limit {slack * RMS_LIMIT:.0e}),"
        f" {pooled(found.whole):.1e} on the whole path"
    )
    for values, limit, complaint in tests:
        if (faulty := np.flatnonzero(~(values <= slack * limit))).size:
            neurons = tuple(faulty[np.argsort(-values[faulty])].tolist())
            detail = f"{named(neurons)} {complaint.format(values[neurons[0]])}; {summary}"
            return Leg("path", FAILED, detail, neurons, figures)
    return Leg("path", PASSED, summary, figures=figures)
