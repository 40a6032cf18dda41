"""The reference integrator: its orders, its limits, and its independence of the machine."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from networks import CONVENTIONS, gibbs_distance, random_design, random_weights, rms, sampler, scipy_path
from scipy import sparse

import hoptank as ht
from hoptank.circuit.model.dynamics import Dynamics
from hoptank.sim.compiling import kernel
from hoptank.sim.reference import integrator
from hoptank.sim.reference.kernels import normals, ode
from hoptank.sim.reference.tape import compile_tape


@pytest.mark.parametrize(("output", "tau"), CONVENTIONS)
def test_without_noise_it_follows_scipy(output, tau):
    coupling, bias = random_weights(9, seed=5)
    trace = ht.run(random_design(9, 5, output, tau, width=0.3), engine="reference")
    exact = scipy_path(lambda x, t: coupling @ x + bias, trace.u[0], trace.time, output, tau, 0.3)
    assert np.abs(trace.x - exact).max() < 1e-6


def test_a_stiff_network_is_followed():
    coupling, bias = random_weights(6, seed=6)
    energy = ht.Quadratic(coupling, bias, penalties=[ht.Penalty(np.ones((1, 6)), 1.0, 1e6)])
    trace = ht.run(energy, engine="reference", samples=20)
    exact = scipy_path(lambda x, t: coupling @ x + bias - 1e6 * (x.sum() - 1), trace.u[0], trace.time)
    assert np.abs(trace.x - exact).max() < 1e-5


@given(st.integers(1, 40), st.floats(0.02, 1), st.integers(0, 1000))
def test_the_compiled_force_is_the_matrix_product(size, density, seed):
    generator = np.random.default_rng(seed)
    half = sparse.random_array((size, size), density=density, random_state=seed).toarray()
    coupling = half + half.T if seed % 2 else np.sign(half + half.T)
    rows, u = generator.integers(-1, 2, (3, size)), generator.normal(size=(2, size))
    model = ht.Design(ht.Quadratic(coupling, 0.3, penalties=[ht.Penalty(rows, 1.0, 2.0)])).model
    x = np.tanh(u)
    exact = x @ coupling + 0.3 - 2 * (x @ rows.T - 1) @ rows - u
    assert integrator.slopes(compile_tape(Dynamics.of(model), 1.0), np.ones(2), u, 0 * u) == pytest.approx(
        exact, abs=1e-10
    )


@given(st.integers(1, 12), st.sampled_from(CONVENTIONS), st.integers(0, 1000))
def test_the_energy_plus_the_leak_term_never_rises(size, convention, seed):
    design = random_design(size, seed, *convention, width=0.5, jitter=2)
    potential = design.model.potential(ht.run(design, engine="reference", seed=seed).x)
    assert np.diff(potential).max() < 1e-9
    assert potential[-1] < potential[0]


def slope_of(steps, errors):
    return np.polyfit(np.log(steps), np.log(errors), 1)[0]


@pytest.mark.parametrize(("method", "order"), [("dormand_prince", 5), ("chebyshev", 2)])
def test_each_ode_step_has_its_stated_order(method, order):
    coupling, bias = random_weights(4, seed=7)
    program, start = compile_tape(Dynamics.of(random_design(4, 7).model), 2.0), np.linspace(-1, 1, 4)
    exact = scipy_path(lambda x, t: coupling @ x + bias, start, np.array([0, 2.0]))[-1]

    take_step = kernel(getattr(ode, f"{method}_step"))

    def final(steps):
        u, work, quiet, h = start.copy(), ode.Work.of(program), np.zeros(4), 2 / steps
        for k in range(steps):
            work.slopes[0] = integrator.slopes(program, np.array([k * h]), u[None], quiet[None])
            if method == "chebyshev":
                take_step(program, k * h, h, 20 / h, u, quiet, work)
            else:
                take_step(program, k * h, h, u, quiet, work)
            u = work.trial.copy()
        return np.tanh(u)

    counts, limit = np.array([64, 96, 128]), final(2048)
    assert -slope_of(counts, [rms(final(count) - limit) for count in counts]) == pytest.approx(order, abs=0.4)
    assert limit == pytest.approx(exact, abs=1e-6)


def test_the_ito_step_has_a_weak_order_of_two():
    steps = [0.4, 0.28, 0.2]
    dynamics = Dynamics.of(
        ht.Design(ht.Quadratic(-3 * np.eye(16)), ht.Neuron(tau=np.inf), ht.Anneal(temperature=1)).model
    )
    grid = np.linspace(-1, 1, 20001)
    weights = np.exp(-1.5 * grid**2)
    exact = np.trapezoid(grid**2 * weights) / np.trapezoid(weights)

    def bias(step):
        times = step * np.ceil(0.5 / step) * np.arange(2000)
        x = integrator.integrate(dynamics, np.zeros((256, 16)), times, step=step).x[:, 20:]
        return abs(np.mean(x**2) - exact)

    assert slope_of(steps, [bias(step) for step in steps]) == pytest.approx(2, abs=0.4)


@pytest.mark.parametrize(
    ("output", "tau", "coupling"),
    [*((*each, [[0.6]]) for each in CONVENTIONS), ("bipolar", 1.0, [[0.3, -0.8], [-0.8, 0.0]])],
)
def test_the_ensemble_samples_the_gibbs_law(output, tau, coupling):
    trace = ht.run(sampler(coupling, output, tau, duration=2000), engine="reference", runs=256, samples=2001)
    assert gibbs_distance(trace.x[:, 10:], coupling, output, tau) < 0.005


def test_an_as_built_model_with_too_much_extra_drift_has_the_predicted_law():
    dynamics = Dynamics.of(
        ht.Design(ht.Quadratic([[0.0]]), ht.Neuron(tau=np.inf), ht.Anneal(temperature=1)).model
    )
    built = replace(dynamics, drift_gain=np.array([3.0]))
    x = integrator.integrate(built, np.zeros((256, 1)), np.arange(500.0), step=0.01).x[:, 5:]
    # The density is 1 - x^2.
    assert np.mean(x**2) == pytest.approx(1 / 5, abs=0.004)


@pytest.mark.parametrize("mode", ["sample", "search"])
def test_a_huge_force_overflows_nothing(mode):
    anneal = ht.Anneal(temperature=1e-3, duration=50, step=0.5, mode=mode)
    design = ht.Design(ht.Quadratic([[0.0]], 1e6), ht.Neuron(tau=np.inf), anneal)
    trace = ht.run(design, engine="reference", runs=8)
    assert np.isfinite(trace.u).all()
    assert trace.final.min() > 0.99


@pytest.mark.parametrize("mode", ["sample", "search"])
def test_a_run_depends_on_neither_the_cores_nor_the_ensembles_size(mode, monkeypatch):
    def finals(cores, runs):
        monkeypatch.setattr("hoptank.sim.parallel.cores", lambda: cores)
        return ht.run(random_design(6, 0, temperature=0.3, mode=mode), engine="reference", runs=runs).final

    assert np.array_equal(finals(1, 100), finals(3, 100))
    assert np.array_equal(finals(1, 100)[:40], finals(2, 40))
    assert len(np.unique(finals(2, 100), axis=0)) == 100


@pytest.mark.parametrize("mode", ["sample", "search"])
@pytest.mark.parametrize("size", [1, 7, 16, 17, 70])
def test_a_single_run_is_the_first_of_an_ensemble_but_for_rounding(size, mode):
    """One has neurons in its lanes and the other has runs. The first 20 neurons are dense, and the rest sparse."""
    coupling, bias = random_weights(size, seed=size)
    i, j = np.indices(coupling.shape)
    energy = ht.Quadratic(coupling * ((np.maximum(i, j) < 20) | (i + j == size)), bias)
    design = ht.Design(energy, anneal=ht.Anneal(duration=2, temperature=0.1, mode=mode))
    alone, among = (ht.run(design, engine="reference", runs=runs, samples=9).x[0] for runs in (1, 3))
    assert np.abs(alone - among).max() < (1e-5 if mode == "search" else 1e-12)


def test_random_steps_have_the_normal_laws_moments():
    values = normals.normal(np.arange(4096.0))
    assert [np.mean(values**k) for k in range(1, 6)] == pytest.approx([0, 1, 0, 3, 0], abs=1e-6)


def test_runs_and_neurons_draw_independent_noise():
    design = sampler([[0.0]], "bipolar", np.inf, copies=12, duration=4000)
    x = ht.run(design, engine="reference", runs=8, samples=1001).x
    correlation = np.corrcoef(x.transpose(0, 2, 1).reshape(96, -1))
    assert np.abs(correlation - np.eye(96)).max() < 5 / np.sqrt(1000)
