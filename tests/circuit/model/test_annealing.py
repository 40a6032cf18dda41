"""Schedules and auxiliary functions, in ngspice and in the reference, and the laws that they give."""

from dataclasses import replace

import numpy as np
import pytest
import sympy
from networks import random_weights, rms, scipy_path
from scipy import sparse, stats

import hoptank as ht
from hoptank.circuit.model.formulas import algebra
from hoptank.sim.check.theory import judge_theory
from hoptank.sim.progress import silent

pytestmark = [pytest.mark.usefixtures("short_law"), pytest.mark.filterwarnings("ignore::hoptank.DesignNote")]

# Each schedule, and its formula in a run of 3.
SCHEDULES = [
    (ht.Constant(0.3), lambda t: 0.3),
    (ht.Linear(0.4, 0.0, 2), lambda t: max(0.4 - 0.2 * t, 0)),
    (ht.Geometric(0.4, 0.05), lambda t: 0.4 / 2**t),
    (ht.Power(0.4, 1.5, 0.5), lambda t: 0.4 / (1 + 2 * t) ** 1.5),
    (ht.Piecewise([0.5, 1, 2], [0.1, 0.4, 0.2]), lambda t: np.interp(t, [0.5, 1, 2], [0.1, 0.4, 0.2])),
    (ht.Logarithmic(0.4), lambda t: 0.4 / np.log2(2 + t)),
    (ht.Sine(0.2, 2, 1, 0.2), lambda t: 0.2 + 0.2 * np.sin(np.pi * t + 1)),
]
OWN = "x0**3 - sin(2*x0)"
AUXILIARIES = ["homotopy", "self-coupling", "contraction", "curvature", "kinetic", "third-order", OWN]
EPSILON = [0.3, -0.2, 0.4]
START = [-0.8, 0.3, -0.5]


def network(kind, auxiliary):
    """An energy, and the same in plain sympy with its variables."""
    x = sympy.Matrix(sympy.symbols("x0:3"))
    if kind == "quadratic":
        coupling, bias = random_weights(3, seed=2)
        coupling += np.diag([0.2, -0.3, 0.1])
        energy = ht.Quadratic(coupling, bias, penalties=[ht.Penalty([[1, 1, 0]], -0.5, 0.3)])
        return energy, -x.dot(coupling @ x) / 2 - x.dot(bias) + 0.15 * (x[0] + x[1] + 0.5) ** 2, x
    formula = (x[0] ** 4 - x[0] ** 2) / 3 + 0.1 * x[0] ** 3
    if auxiliary == "third-order":
        return ht.Smooth(formula), formula, x[:1, :]
    formula += x[1] ** 4 / 4 + 0.3 * x[0] ** 3 * x[2] - 0.2 * x[1] * x[2] + x[2] ** 4 / 5
    return ht.Smooth(formula), formula, x


def papers_auxiliary(name, energy, x):
    hessian, slope = sympy.hessian(energy, x), sympy.Matrix([energy.diff(each) for each in x])
    epsilon = sympy.Matrix(EPSILON[: len(x)])
    curvature = -epsilon.dot(hessian * epsilon)
    kinetic = curvature - slope.dot(hessian * slope)
    return {
        "homotopy": energy - x.dot(x) / 2,
        "self-coupling": -x.dot(x) / 2,
        "contraction": energy,
        "curvature": curvature,
        "kinetic": kinetic,
        "third-order": kinetic - (epsilon[0] ** 2 + hessian[0] ** 2) * energy.diff(x[0], 3),
        OWN: x[0] ** 3 - sympy.sin(2 * x[0]),
    }[name]


def annealed(energy, k, temperature=0.0):
    """Auxiliary function k under schedule k, so that the two lists are covered together."""
    size = energy.size
    anneal = ht.Anneal(
        duration=3,
        initial=START[:size],
        temperature=temperature,
        auxiliary=AUXILIARIES[k],
        gamma=SCHEDULES[k][0],
        epsilon=EPSILON[:size],
    )
    return ht.Design(energy, ht.Neuron(tau=4), anneal)


@pytest.mark.parametrize("kind", ["quadratic", "quartic"])
@pytest.mark.parametrize("k", range(7), ids=AUXILIARIES)
def test_both_engines_follow_the_papers_equation(kind, k):
    energy, formula, x = network(kind, AUXILIARIES[k])
    design, gamma = annealed(energy, k), sympy.Symbol("gamma")
    auxiliary = papers_auxiliary(AUXILIARIES[k], formula, x)
    force = sympy.lambdify([list(x), gamma], [-(formula - gamma * auxiliary).diff(each) for each in x])
    times, start = np.linspace(0, 3, 61), START[: len(x)]
    expected = scipy_path(lambda state, t: np.array(force(state, SCHEDULES[k][1](t))), start, times, tau=4)
    assert expected[:, 0].max() < 0 or k == 6
    assert rms(ht.run(design, engine="reference", samples=61).x - expected) < 1e-6
    assert rms(ht.run(design, samples=61).x - expected) < 1e-4
    assert design.model.auxiliary(start) == pytest.approx(sympy.lambdify([list(x)], auxiliary)(start))


@pytest.mark.parametrize("kind", ["quadratic", "quartic"])
@pytest.mark.parametrize("k", range(7), ids=AUXILIARIES)
def test_the_engines_agree_under_noise(kind, k):
    verdict = ht.check(annealed(network(kind, AUXILIARIES[k])[0], k, SCHEDULES[k - 3][0]), seed=k)
    assert verdict.passed, verdict
    assert max(verdict.rms_error, verdict.whole_path_error) < 1e-3


@pytest.mark.parametrize("kind", ["quadratic", "quartic"])
@pytest.mark.parametrize("tau", [1.0, np.inf])
def test_a_temperature_may_rest_at_zero_and_rise_again(kind, tau):
    anneal = ht.Anneal(duration=16, temperature=ht.Piecewise([0, 2, 12, 13], [0.3, 0, 0, 0.3]))
    design = ht.Design(network(kind, None)[0], ht.Neuron(tau=tau), anneal)
    verdict = ht.check(design)
    assert verdict.passed, verdict
    assert verdict.covered == 16
    runs = ht.run(design, engine="reference", runs=64, samples=17).x
    assert np.abs(runs[:, 16] - runs[:, 15]).mean() > 3 * np.abs(runs[:, 12] - runs[:, 11]).mean()


@pytest.mark.parametrize("initial", [7.0, -12.0, 40.0])
def test_a_noisy_run_may_start_deep_in_saturation(initial):
    verdict = ht.check("tiltedwell", settings={"anneal.initial": initial, "anneal.duration": 2})
    assert verdict.passed, verdict


def test_negative_outputs_keep_their_sign_under_odd_powers():
    energy = ht.Smooth("x0**4/4 + x0**6/6 + x0**2*x1**3 - 0.2/(x1 - 2)**2 + x1")

    def force(x, t):
        a, b = x
        return -np.array([a**3 + a**5 + 2 * a * b**3, 3 * a**2 * b**2 + 0.4 / (b - 2) ** 3 + 1])

    trace = ht.run(ht.Design(energy, anneal=ht.Anneal(duration=3, initial=[-1.5, -1.0])), samples=50)
    assert trace.x.max() < 0
    assert rms(trace.x - scipy_path(force, [-1.5, -1.0], trace.time)) < 1e-4


@pytest.mark.parametrize("engine", ["ngspice", "reference"])
def test_a_bias_follows_its_waveform(engine):
    coupling, bias = random_weights(2, seed=1)
    pulse = ([3, 3.01, 3.05, 3.06], [0, 20, 20, 0])
    anneal = ht.Anneal(duration=6, initial=0, inputs={0: ht.Sine(0.7, 1.5), 1: ht.Piecewise(*pulse)})
    trace = ht.run(ht.Design(ht.Quadratic(coupling, bias), anneal=anneal), engine=engine, samples=50)

    def force(x, t):
        return coupling @ x + bias + [0.7 * np.sin(2 * np.pi * t / 1.5), np.interp(t, *pulse)]

    assert rms(trace.x - scipy_path(force, [0, 0], trace.time)) < 1e-4


@pytest.mark.parametrize("auxiliary", ["homotopy", "self-coupling", "contraction", "kinetic"])
def test_a_sparse_coupling_stays_a_sparse_crossbar(auxiliary):
    # A star's square is dense.
    star = sparse.coo_array((np.ones(299), (np.zeros(299, int), np.arange(1, 300))), (300, 300)) / 20
    design = ht.Design(
        ht.Quadratic(star + star.T), anneal=ht.Anneal(auxiliary=auxiliary, gamma=ht.Linear(1, 0))
    )
    circuit = ht.build(design)
    assert not circuit.terms
    assert circuit.resistors < 4 * 598 + 4 * 300


@pytest.mark.parametrize("energy", [ht.Quadratic([[1.0]]), ht.Smooth("x0**2 - x0")])
def test_an_auxiliary_that_exerts_no_force_is_noted(energy):
    with pytest.warns(ht.DesignNote, match="exerts no force"):
        ht.load(energy, settings={"anneal.auxiliary": "curvature", "anneal.gamma": 1})


def test_an_auxiliary_without_gamma_is_noted():
    with pytest.warns(ht.DesignNote, match="gamma is 0"):
        ht.load("doublewell", settings={"anneal.auxiliary": "kinetic"})


def test_a_schedule_that_moves_only_after_the_run_has_no_fixed_law():
    late = {"anneal.duration": 20, "anneal.temperature": ht.Piecewise([20, 21], [0.5, 0.05])}
    assert "follows a schedule" in ht.check("doublewell", settings=late).leg("law").detail


def test_ngspice_samples_the_law_of_eq_4():
    anneal = ht.Anneal(
        duration=6000, temperature=1.0, auxiliary="self-coupling", gamma=1.0, noise_interval=0.03
    )
    design = ht.Design(ht.Quadratic([[3.0]], 0.3), ht.Neuron(tau=np.inf), anneal)
    grid = np.linspace(-1, 1, 4001)
    below = np.cumsum(np.exp(grid**2 + 0.3 * grid))
    x = ht.run(design, samples=60_000).x[:, 0]
    assert stats.kstest(x, lambda y: np.interp(y, grid, below / below[-1])).statistic < 0.02


JOINT = {
    "anneal.duration": 4,
    "anneal.initial": 0.6,
    "anneal.jitter": 0.2,
    "anneal.temperature": ht.Logarithmic(0.3),
    "anneal.auxiliary": "homotopy",
    "anneal.gamma": ht.Linear(1, 0),
}


@pytest.mark.parametrize(
    ("source", "changes"),
    [
        ("tiltedwell", {"anneal.auxiliary": "kinetic", "anneal.gamma": ht.Power(0.1)}),
        ("manywells", {}),
        ("doublewell", {"neuron.output": "unipolar", "neuron.width": 0.5, "anneal.inputs.0": ht.Sine(1, 3)}),
    ],
)
def test_the_reference_ensemble_follows_fokker_planck(source, changes):
    design = ht.load(source, settings=JOINT | changes)
    trace = ht.run(design, engine="reference", runs=50_000, samples=5)
    for k, law in enumerate(ht.fokker_planck(design, trace.time[1:]).laws, start=1):
        assert law.distance(trace.x[:, k]) < 0.01


def test_an_ngspice_ensemble_follows_fokker_planck_and_not_the_gibbs_law():
    design = ht.load("tiltedwell", settings=JOINT | {"anneal.duration": 2})
    trace = ht.run(design, runs=150, samples=5)
    limit = stats.kstwo(150).isf(0.002)
    for k, law in enumerate(ht.fokker_planck(design, trace.time[1:]).laws, start=1):
        assert (
            law.distance(trace.x[:, k]) < limit < ht.gibbs_law(design, trace.time[k]).distance(trace.x[:, k])
        )


def theory_leg(design, circuit=None):
    return judge_theory(design.model, [ht.run(circuit or design, engine="reference")], 0, 1.0, silent)


@pytest.mark.parametrize("source", ["tiltedwell", "manywells"])
def test_the_theory_leg_passes_a_right_anneal(source):
    leg = ht.check(source, settings=JOINT).leg("theory")
    assert leg.status == "passed"
    assert "Fokker-Planck" in leg.detail


def test_only_the_theory_leg_sees_a_wrong_derivative(monkeypatch):
    right = algebra._diff
    monkeypatch.setattr(algebra, "_diff", lambda term, by: right(term, by) * (1.3 if term == by**2 else 1))
    verdict = ht.check("tiltedwell", settings={"anneal.duration": 10})
    assert [leg.name for leg in verdict.legs if leg.status == "failed"] == ["theory"]


def test_the_theory_leg_fails_a_long_step_and_a_path_where_the_law_has_no_mass():
    assert "anneal.step" in theory_leg(ht.load("manywells", settings={"anneal.step": 0.3})).detail
    cold = ht.load(
        "tiltedwell", settings={"anneal.temperature": 0.01, "anneal.initial": 1, "anneal.jitter": 0}
    )
    leg = theory_leg(cold, replace(cold, anneal=replace(cold.anneal, initial=-1)))
    assert (leg.status, leg.neurons) == ("failed", (0,))


def test_the_theory_leg_declines_a_start_on_a_ridge_that_the_grid_would_smear():
    anneal = ht.Anneal(duration=20, initial=1e-5, temperature=ht.Piecewise([10, 11], [0, 0.02]))
    leg = theory_leg(ht.Design(ht.Smooth("x0**4 - x0**2"), ht.Neuron(tau=np.inf), anneal))
    assert (leg.status, "too cold" in leg.detail) == ("not run", True)
