"""The Gibbs law, Fokker-Planck evolution, the gap and z_t, against closed forms and quadrature."""

import numpy as np
import pytest
from scipy import integrate, special, stats

import hoptank as ht

TILTED = "x0**4 - x0**2 + 0.15*x0"


def tilted(x):
    return x**4 - x**2 + 0.15 * x


def leakless(energy, output="bipolar", width=1.0, **anneal):
    energy = ht.Smooth(energy) if isinstance(energy, str) else energy
    return ht.Design(energy, ht.Neuron(output=output, width=width, tau=np.inf), ht.Anneal(**anneal))


def flat(size):
    return ht.Quadratic(np.zeros((size, size)))


def mean(law, function, neuron=0):
    return law.marginal(neuron) @ function(law.grid.centres)


@pytest.mark.parametrize(("output", "low"), [("bipolar", -1), ("unipolar", 0)])
def test_z_and_the_density_match_quadrature_with_a_leak_gamma_and_an_input(output, low):
    anneal = ht.Anneal(temperature=0.2, auxiliary="self-coupling", gamma=ht.Linear(1, 0), inputs={0: 0.1})
    law = ht.gibbs_law(ht.Design(ht.Smooth(TILTED), ht.Neuron(output=output, width=0.5, tau=2), anneal), 7)

    def weight(x):
        centre, reach = (1 + low) / 2, (1 - low) / 2
        leak = integrate.quad(lambda y: 0.5 * np.arctanh((y - centre) / reach), centre, x)[0] / 2
        return np.exp(-(tilted(x) + 0.3 * x**2 / 2 - 0.1 * x + leak) / 0.2)

    z = integrate.quad(weight, low, 1)[0]
    assert law.z == pytest.approx(z, rel=1e-6)
    assert law.density[1234] == pytest.approx(weight(law.grid.centres[1234]) / z, rel=1e-6)
    assert law.cdf(0.4) == pytest.approx(integrate.quad(weight, low, 0.4)[0] / z, abs=1e-6)


def test_two_neurons_keep_their_order():
    law = ht.gibbs_law(leakless(ht.Quadratic(np.zeros((2, 2)), [1.0, -3.0]), temperature=1.0))
    assert law.z == pytest.approx(2 * np.sinh(1) * 2 * np.sinh(3) / 3, rel=1e-4)
    for neuron, field in enumerate([1, -3]):
        assert mean(law, lambda x: x, neuron) == pytest.approx(1 / np.tanh(field) - 1 / field, abs=1e-4)


def test_a_cold_law_gets_a_finer_grid_and_a_finite_log_z_or_else_a_note():
    law = ht.gibbs_law(leakless("(x0 - 0.3)**2/2 - 1", temperature=1e-7))
    assert law.log_z == pytest.approx(1e7 + np.log(2e-7 * np.pi) / 2, abs=1e-4)
    assert law.z == np.inf
    with pytest.warns(ht.DesignNote, match="too narrow"):
        ht.gibbs_law(leakless("(x0 - 0.3)**2/2", temperature=1e-14))


def test_the_distance_of_samples_is_scipys():
    law, samples = ht.gibbs_law(leakless(flat(1), temperature=1)), np.linspace(-0.7, 0.9, 50) ** 3
    assert law.distance(samples) == pytest.approx(stats.kstest(samples, "uniform", (-1, 2)).statistic, 1e-6)


@pytest.mark.parametrize("size", [1, 2])
@pytest.mark.parametrize(("temperature", "width"), [(0.3, 1.0), (2.0, 0.02), (1e-3, 7.0)])
def test_a_flat_energy_has_legendres_gap(size, temperature, width):
    gap = ht.spectral_gap(leakless(flat(size), width=width, temperature=temperature))
    assert gap == pytest.approx(2 * temperature / width, rel=1e-6)


def test_unipolar_outputs_double_that_gap():
    assert ht.spectral_gap(leakless(flat(1), "unipolar", temperature=0.3)) == pytest.approx(1.2, rel=1e-6)


def test_the_gap_is_the_least_of_eq_5_over_polynomials():
    design = leakless(TILTED, temperature=0.15, auxiliary="contraction", gamma=ht.Linear(0.8, 0))
    x, weights = special.roots_legendre(200)
    weights *= np.exp(-0.6 * tilted(x) / 0.15)
    weights /= weights.sum()
    basis = [np.polynomial.Legendre.basis(k) for k in range(1, 24)]
    values, slopes = np.array([p(x) for p in basis]), np.array([p.deriv()(x) for p in basis])
    values -= (values @ weights)[:, None]
    form, variance = 0.15 * (slopes * (1 - x**2) * weights) @ slopes.T, (values * weights) @ values.T
    expected = np.linalg.eigvals(np.linalg.solve(variance, form)).real.min()
    assert ht.spectral_gap(design, 5) == pytest.approx(expected, rel=1e-6)


def kramers(temperature):
    """The rate of hopping between the two wells of x^4 - x^2, exact as the temperature falls."""
    well = integrate.quad(lambda x: np.exp(-(x**4 - x**2) / temperature), 0, 1, points=[0.707])[0]
    barrier = integrate.quad(lambda x: np.exp((x**4 - x**2) / temperature) / (1 - x**2), -0.7, 0.7)[0]
    return 2 * temperature / (well * barrier)


def test_a_tiny_gap_keeps_its_digits_until_it_is_refused():
    assert ht.spectral_gap(leakless("x0**4 - x0**2", temperature=0.007)) / kramers(0.007) == pytest.approx(1)
    four_wells = leakless("x0**4 - x0**2 + 0.9*(x1**4 - x1**2)", temperature=0.01)
    assert ht.spectral_gap(four_wells, cells=160) / kramers(0.01) == pytest.approx(1, rel=1e-3)
    with pytest.raises(ht.InputError, match="too small to compute"):
        ht.spectral_gap(leakless("x0**4 - x0**2", temperature=0.002))


def test_a_deep_well_empties_at_kramers_rate_however_long_that_takes():
    design = leakless("x0**4 - x0**2", initial=0.9, temperature=0.007)
    law = ht.fokker_planck(design, [1 / kramers(0.007)]).laws[0]
    assert law.cdf(0.0) == pytest.approx((1 - 1 / np.e) / 2, abs=1e-4)


@pytest.mark.parametrize(
    "temperature",
    [ht.Logarithmic(0.2), ht.Power(0.5, 2), ht.Piecewise([0, 1, 2, 2.01, 2.02], [0.1, 0, 0, 5, 0])],
)
def test_legendre_modes_decay_with_the_integral_of_any_temperature(temperature):
    times = [0.5, 1.5, 3.0]
    evolution = ht.fokker_planck(leakless(flat(1), width=0.5, initial=0.4, temperature=temperature), times)
    orders = np.arange(60)
    for t, law, z in zip(times, evolution.laws, evolution.tracking, strict=True):
        heat = integrate.quad(temperature, 0, t, points=[p for p in (1, 2, 2.01, 2.02) if p < t] or None)[0]
        modes = special.eval_legendre(orders, np.tanh(0.8)) * np.exp(-orders * (orders + 1) * heat / 0.5)
        for k in (1, 2, 3):
            assert mean(law, special.legendre(k)) == pytest.approx(modes[k], abs=2e-4)
        assert z == pytest.approx((2 * orders + 1) @ modes**2 if temperature(t) else np.inf, rel=1e-3)


def test_two_neurons_each_start_from_their_own_jitter():
    design = leakless(flat(2), initial=[0.5, -1.0], jitter=0.7, temperature=0.2)
    law = ht.fokker_planck(design, [1.0]).laws[0]
    for neuron, u in enumerate([0.5, -1.0]):
        start = np.log(np.cosh(u + 0.7) / np.cosh(u - 0.7)) / 1.4
        assert mean(law, lambda x: x, neuron) == pytest.approx(start * np.exp(-0.4), abs=2e-4)


def test_without_noise_the_law_follows_the_flow():
    law = ht.fokker_planck(leakless(ht.Quadratic([[0.0]], 0.5), initial=0, jitter=1), [2.0]).laws[0]
    assert law.quantiles([0.25, 0.5, 0.75]) == pytest.approx(np.tanh([0.5, 1, 1.5]), abs=2e-3)


@pytest.mark.parametrize("energy", [TILTED, f"{TILTED} + x0*x1"])
def test_the_gibbs_law_is_at_rest(energy):
    design = leakless(energy, temperature=0.1)
    start = ht.gibbs_law(design)
    assert ht.fokker_planck(design, [0, 1, 100], start=start).tracking == pytest.approx(1, abs=1e-4)


def test_z_settles_at_twice_the_gap():
    design = leakless(TILTED, initial=0.7, temperature=0.1)
    early, late = ht.fokker_planck(design, [20, 30]).tracking - 1
    assert np.log(early / late) / 10 == pytest.approx(2 * ht.spectral_gap(design), rel=1e-3)


@pytest.mark.parametrize("auxiliary", ["homotopy", "contraction", "curvature", "kinetic"])
@pytest.mark.parametrize("gamma", [ht.Power(0.8), ht.Linear(0.8, 0, 5)])
def test_z_tends_to_1_as_gamma_falls(auxiliary, gamma):
    design = leakless(TILTED, initial=0.7, temperature=0.15, auxiliary=auxiliary, gamma=gamma)
    first, second, last = ht.fokker_planck(design, [1, 10, 1000]).tracking - 1
    assert first > second > 0.01
    assert last == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ht.gibbs_law("rastrigin3"), "1 or 2 neurons"),
        (lambda: ht.spectral_gap(flat(1)), "temperature is 0"),
        (lambda: ht.gibbs_law("doublewell", -1), "t is -1"),
        (lambda: ht.gibbs_law("manywells", cells=10**6), "cells"),
        (lambda: ht.gibbs_law("doublewell").marginal(1), "neuron is 1"),
        (lambda: ht.fokker_planck("doublewell", [2, 1]), "later than the last"),
        (lambda: ht.fokker_planck("doublewell", []), "one or more"),
        (lambda: ht.fokker_planck("manywells", np.arange(1e5)), "over the limit"),
        (lambda: ht.fokker_planck("manywells", start=ht.gibbs_law("doublewell")), "as many neurons"),
        (lambda: ht.fokker_planck(flat(1), settings={"neuron.output": "linear"}), "bounded outputs"),
    ],
)
def test_what_the_theory_cannot_do_is_refused(call, message):
    with pytest.raises(ht.InputError, match=message):
        call()
