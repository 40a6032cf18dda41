"""The reference in a search, where it integrates the circuit's own equation."""

from dataclasses import replace

import numpy as np
import pytest
from networks import CONVENTIONS, outputs, random_design, random_weights, rms
from scipy import sparse, stats
from scipy.integrate import solve_ivp

import hoptank as ht
from hoptank.circuit.model.dynamics import Dynamics
from hoptank.circuit.model.rates import noise_interval, reference_step
from hoptank.circuit.seeds import stream
from hoptank.sim.compiling import kernel
from hoptank.sim.reference import integrator
from hoptank.sim.reference.kernels import lanes, normals

SIZE, INTERVAL, DURATION = 5, 0.5, 4.0
COUPLING, BIAS = random_weights(SIZE, seed=2)
COOLING = ht.Linear(0.2, 0.02, DURATION)
draw_gaussians = kernel(normals.draw_gaussians)


def samples(seed, size, count, runs=1):
    """The noise that a seed's runs get, shape (count, neurons, runs)."""
    keys = stream(seed, "noise").integers(2**64, size=runs, dtype=np.uint64)
    rows, drawn = lanes.zeros(size + normals.GAUSSIANS_PER_WORD, runs, np.float32), []
    for k in range(count):
        draw_gaussians(keys, k, rows, size)
        drawn.append(rows["run"][:size].astype(float))
    return np.array(drawn)


def scipy_on_held_noise(slope, start, times):
    """The state at `times` under `slope(t, state, sample)`, with the first run's samples of seed 0."""
    path, state = [start], start
    for k, sample in enumerate(samples(0, SIZE, round(DURATION / INTERVAL))[:, :, 0]):
        span = (k * INTERVAL, (k + 1) * INTERVAL)
        found = solve_ivp(slope, span, state, args=(sample,), rtol=1e-9, atol=1e-11, dense_output=True)
        path += map(found.sol, times[(times > span[0]) & (times <= span[1])])
        state = found.y[:, -1]
    return np.array(path)


def search(output="bipolar", tau=1.0, **anneal):
    anneal = {"duration": DURATION, "temperature": COOLING, "noise_interval": INTERVAL, "jitter": 1} | anneal
    return random_design(SIZE, 2, output, tau, width=0.7, mode="search", **anneal)


@pytest.mark.parametrize(("output", "tau"), CONVENTIONS)
def test_it_follows_scipy_on_the_same_noise_with_an_error_of_order_two(output, tau):
    half_range = 1.0 if output == "bipolar" else 0.5

    def slope(t, u, sample):
        noise = np.sqrt(2 * COOLING(t) * 0.7 / half_range / INTERVAL) * np.cosh(u / 0.7) * sample
        drift = COOLING(t) / (2 * half_range) * np.sinh(2 * u / 0.7)
        return COUPLING @ outputs(u, output, 0.7) + BIAS - u / tau + noise - drift

    steps = [1 / 16, 1 / 32, 1 / 64]
    traces = [
        ht.run(search(output, tau, step=step), engine="reference", samples=38) for step in [None, *steps]
    ]
    exact = outputs(scipy_on_held_noise(slope, traces[0].u[0], traces[0].time), output, 0.7)
    usual, *errors = (rms(trace.x - exact) for trace in traces)
    assert usual < 0.02
    assert errors[-1] < 2e-4
    assert np.polyfit(np.log(steps), np.log(errors), 1)[0] == pytest.approx(2, abs=0.3)


def test_an_as_built_model_with_every_kind_of_error_follows_scipy():
    draw = np.random.default_rng(0)
    capacitance, width, leak, noise_gain, drift_gain = draw.uniform(0.6, 1.4, (5, SIZE))
    offset, crosstalk, lag = draw.normal(0, 0.2, SIZE), draw.normal(0, 0.2, (SIZE, SIZE)), 0.3
    built = replace(
        Dynamics.of(search().model),
        capacitance=capacitance,
        width=width,
        leak=leak,
        offset=offset,
        noise_gain=noise_gain,
        drift_gain=drift_gain,
        crosstalk=sparse.csr_array(crosstalk),
        noise_lag=lag,
    )

    def slope(t, state, sample):
        u, filtered = np.split(state, 2)
        v = (u - offset) / width
        noise = noise_gain * np.sqrt(2 * COOLING(t) * width / INTERVAL) * np.cosh(v) * filtered
        force = COUPLING @ np.tanh(v) + BIAS - leak * u - crosstalk @ u
        drift = drift_gain * COOLING(t) / 2 * np.sinh(2 * v)
        return np.append((force + noise - drift) / capacitance, (sample - filtered) / lag)

    times = np.linspace(0, DURATION, 38)
    trace = integrator.integrate(built, np.zeros((1, SIZE)), times, step=0.005, noise_interval=INTERVAL)
    assert np.abs(trace.u[0] - scipy_on_held_noise(slope, np.zeros(2 * SIZE), times)[:, :SIZE]).max() < 1e-4


@pytest.mark.parametrize("rate", [0.3, 3, 30])
def test_a_cold_well_has_the_variance_of_a_filter_on_held_noise(rate):
    """At the end of a sample, x is a geometric sum of the samples so far."""
    temperature, interval, kept = 1e-4, 1.0, np.exp(-rate)
    anneal = ht.Anneal(duration=30, temperature=temperature, noise_interval=interval, mode="search")
    design = ht.Design(ht.Quadratic(-rate * np.eye(16)), ht.Neuron(tau=np.inf), anneal)
    final = ht.run(design, engine="reference", runs=2048, samples=2).final
    assert final.var() == pytest.approx(
        2 * temperature / (interval * rate**2) * (1 - kept) / (1 + kept), rel=0.05
    )


def test_the_samples_are_normal_and_independent():
    drawn = samples(3, size=6, count=4000, runs=8)
    assert stats.kstest(drawn.ravel(), "norm").pvalue > 1e-3
    assert np.mean(np.abs(drawn) > 3) == pytest.approx(2 * stats.norm.sf(3), rel=0.2)
    series = np.hstack([drawn[1:], drawn[:-1]]).reshape(3999, -1)
    assert np.abs(np.corrcoef(series.T) - np.eye(96)).max() < 5 / np.sqrt(4000)


def test_a_run_is_the_same_however_it_is_sampled():
    few, many = (ht.run("sat6", engine="reference", runs=40, samples=count).u for count in (3, 2999))
    assert np.array_equal(few, many[:, ::1499])


def test_the_noise_goes_on_after_a_cold_spell():
    temperature = ht.Piecewise((0, 1.1, 2.3, 4), (0.2, 0, 0, 0.2))

    def slope(t, u, sample):
        noise = np.sqrt(2 * temperature(t) * 0.7 / INTERVAL) * np.cosh(u / 0.7) * sample
        return COUPLING @ np.tanh(u / 0.7) + BIAS - u + noise - temperature(t) / 2 * np.sinh(2 * u / 0.7)

    trace = ht.run(search(temperature=temperature, step=0.01), engine="reference", samples=38)
    assert np.abs(trace.u - scipy_on_held_noise(slope, trace.u[0], trace.time)).max() < 1e-3


def test_the_step_allows_for_a_rectifier_that_is_off_at_mid_range():
    wall = ht.Penalty(np.ones((1, 4)), 2.0, 300.0, "<=")
    anneal = ht.Anneal(duration=20, temperature=1e-4, mode="search")
    design = ht.Design(ht.Quadratic(np.zeros((4, 4)), 1.0, penalties=[wall]), ht.Neuron(tau=np.inf), anneal)
    total = ht.run(design, engine="reference", runs=32, samples=2).final.sum(axis=1)
    assert total == pytest.approx(2 + 1 / 300, abs=1e-3)
    steps = noise_interval(design.model) / reference_step(design.model)
    assert steps == pytest.approx(round(steps))
