"""M against brute force, and the report on the convergence theorem's conditions."""

import json

import numpy as np
import pytest
from networks import random_weights
from scipy import optimize, sparse

import hoptank as ht
from hoptank.sim.theory import energy_range


def searched(energy, low=-1):
    """sup - inf, by a local search from the best of many random states."""
    states = np.random.default_rng(1).uniform(low - 0.5, 1.5, (20_000, energy.size)).clip(low, 1)
    box = [(low, 1)] * energy.size
    return -sum(
        min(
            optimize.minimize(lambda x, sign=sign: sign * energy(x), start, bounds=box, tol=1e-13).fun
            for start in states[np.argsort(sign * energy(states))[:5]]
        )
        for sign in (1, -1)
    )


def quadratic(seed, sense):
    generator = np.random.default_rng(seed)
    coupling, bias = random_weights(4, seed)
    rows = [ht.Penalty(generator.normal(size=(2, 4)), [0.3, -0.2], 1.5, sense)] if sense else []
    return ht.Quadratic(coupling - np.diag(generator.uniform(-1, 4, 4)) * (seed > 0), bias, 7.0, rows)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("sense", [None, "==", ">=", "<="])
@pytest.mark.parametrize(("output", "low"), [("bipolar", -1), ("unipolar", 0)])
def test_a_small_quadratic_is_exact_and_its_bounds_hold(seed, sense, output, low, monkeypatch):
    energy = quadratic(seed, sense)
    exact = ht.energy_range(energy, settings={"neuron.output": output})
    assert exact.exact
    assert exact.upper == pytest.approx(searched(energy, low), rel=1e-6)
    monkeypatch.setattr(energy_range, "_MAX_FACES", 0)
    monkeypatch.setattr(energy_range, "_MAX_CORNERS", 0)
    bounded = ht.energy_range(energy, settings={"neuron.output": output})
    assert 0.5 * exact.upper < bounded.lower <= exact.upper + 1e-9
    assert exact.upper <= bounded.upper < 3 * exact.upper


@pytest.mark.parametrize(
    "formula",
    [
        "x0**4 - x0**2 + 0.15*x0",
        "sin(5*x0*x1) + exp(x0)/(3 + x1) - tanh(x0 - x1)**2",
        "(x0 - 0.2)**2*x1 + x1*x2**3 + cos(4*x3) + log(2 + x3)",
    ],
)
def test_a_small_formula_is_exact(formula):
    found = ht.energy_range(ht.Smooth(formula))
    assert found.exact
    assert found.upper == pytest.approx(searched(ht.Smooth(formula)), rel=1e-6)


def test_a_needle_is_not_missed():
    assert ht.energy_range(ht.Smooth("-exp(-1e10*(x0 - 0.1234)**2)")).lower == pytest.approx(1)


def test_a_sum_over_separate_variables_is_exact_at_any_size():
    assert repr(ht.energy_range("rastrigin200")) == "M = 52.5 (exact)"


def test_a_large_energy_gets_a_bound_that_says_so():
    ring = sparse.eye_array(1001, k=1) + sparse.eye_array(1001, k=-1000)
    chain = ht.Smooth.from_terms([[-1.0, i, (i + 1) % 21] for i in range(21)])
    # An odd ring can't have every bond broken.
    for energy, truth in ((ht.Quadratic(ring + ring.T), 2000), (chain, 40)):
        found = ht.energy_range(energy)
        assert truth / 2 < found.lower <= truth <= found.upper == truth + 2
        assert "a bound" in repr(found)


MEETING = {
    "neuron.tau": np.inf,
    "anneal.temperature": ht.Logarithmic(4.1),
    "anneal.auxiliary": "contraction",
    "anneal.gamma": ht.Power(0.5, 0.01),
}


@pytest.mark.parametrize(
    ("changes", "unmet"),
    [
        ({}, {}),
        ({"anneal.gamma": ht.Linear(1, 0)}, {}),
        ({"anneal.gamma": ht.Piecewise([0, 50], [1, 0])}, {}),
        ({"anneal.temperature": ht.Logarithmic(4.0)}, {"Temp(0) > 2M": False}),
        ({"neuron.tau": 1e9}, {"no leak": False}),
        ({"anneal.temperature": 5}, {"logarithmic cooling": False}),
        ({"anneal.temperature": ht.Power(5, 0.01)}, {"logarithmic cooling": False, "Gamma = o(Temp)": False}),
        ({"anneal.gamma": 0.1}, {"Gamma = o(Temp)": False}),
        ({"anneal.gamma": ht.Logarithmic(0.1)}, {"Gamma = o(Temp)": False}),
        ({"anneal.gamma": ht.Geometric(1, 1e-3)}, {"Gamma = o(Temp)": False}),
        ({"anneal.gamma": ht.Sine(0.1, 3, offset=0.1)}, {"Gamma = o(Temp)": None}),
        ({"anneal.inputs.0": ht.Sine(0.1, 3)}, {"no inputs": False}),
        ({"neuron.output": "linear", "anneal.temperature": 0}, {"a bounded energy": False}),
    ],
)
def test_each_condition_is_judged_apart(changes, unmet):
    report = ht.theorem_conditions(ht.Quadratic([[0.0]], 1.0), settings=MEETING | changes)
    assert {each.name: each.met for each in report.conditions if not each.met} == unmet
    assert report.met is next(iter(unmet.values()), True)


def test_a_start_between_the_bounds_on_m_is_undecided():
    energy = ht.Quadratic(*random_weights(40, seed=0))
    found = ht.energy_range(energy)
    start = {"anneal.temperature": ht.Logarithmic(found.lower + found.upper)}
    assert ht.theorem_conditions(energy, settings=MEETING | start).met is None


@pytest.mark.parametrize("name", ["run", "check"])
def test_the_commands_report_the_conditions(name, command):
    cooling = "anneal.temperature={kind = 'logarithmic', start = 1.1}"
    arguments = (name, "tiltedwell", "--set", cooling, "--set", "anneal.duration=2")
    status, text, _ = command(*arguments)
    assert status == 0
    assert "theorem applies" in text
    assert "M = 0.508743 (exact)" in text
    report = json.loads(command(*arguments, "--json")[1])["theorem"]
    assert report["met"] is True
    assert report["energy_range"]["upper"] == pytest.approx(0.508743, rel=1e-6)
