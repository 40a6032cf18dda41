"""Real amplifiers and imperfect parts, in ngspice and in the as-built model."""

import json
import re

import numpy as np
import pytest
from networks import plain_ngspice, random_design, random_weights, rms, scipy_path
from scipy.integrate import cumulative_trapezoid

import hoptank as ht

pytestmark = [pytest.mark.usefixtures("short_law"), pytest.mark.filterwarnings("ignore::hoptank.DesignNote")]
ANNEALED = ht.Design(
    ht.Quadratic(*random_weights(4, seed=3), penalties=[ht.Penalty([[1, 1, -1, 0]], [0.5], 0.7)]),
    anneal=ht.Anneal(
        duration=3, temperature=ht.Linear(0.3, 0.1), auxiliary="self-coupling", gamma=ht.Linear(1, 0)
    ),
)


def circuit(**keys):
    return {f"circuit.{key}": value for key, value in keys.items()}


@pytest.mark.parametrize("output", ["bipolar", "unipolar"])
@pytest.mark.parametrize("topology", ["passive", "active"])
@pytest.mark.parametrize(("amplifier", "limit"), [("opamp", 2e-3), ("bjt", 3e-2)])
def test_real_amplifiers_follow_the_ideal_ode(amplifier, limit, topology, output):
    (coupling, bias), start = random_weights(6, seed=2), np.linspace(-0.6, 0.5, 6)
    design = random_design(6, seed=2, output=output, initial=start)
    trace = ht.run(design, settings=circuit(amplifier=amplifier, topology=topology))
    expected = scipy_path(lambda x, t: coupling @ x + bias, start, trace.time, output)
    assert rms((trace.x - expected)[1:]) < limit


def test_the_pair_with_its_diodes_samples_the_gibbs_law():
    design = ht.Design(
        ht.Quadratic([[1.5]], bias=0.3),
        anneal=ht.Anneal(duration=2500, temperature=1.0),
        circuit=ht.Hardware(amplifier="bjt"),
    )
    text = ht.netlist(design).text
    assert len(re.findall(r"^Ddrift", text, re.MULTILINE)) == 2
    assert "sinh" not in text
    assert "Bout" not in text
    grid = np.linspace(-1, 1, 2001)[1:-1]
    energy = -0.75 * grid**2 - 0.3 * grid + grid * np.arctanh(grid) + np.log1p(-(grid**2)) / 2
    law = cumulative_trapezoid(np.exp(-energy), grid, initial=0)
    samples = np.sort(ht.run(design, samples=20_000).x[100:, 0])
    assert np.abs(np.searchsorted(samples, grid) / len(samples) - law / law[-1]).max() < 0.03


def test_the_transistor_circuit_finds_a_shortest_tour():
    """Five cities. The ten of tsp10 take ngspice minutes, so benchmarks/bench_figures.py runs those."""
    corners = ht.Tour.through([(0, 0), (1, 1), (1, 0), (0, 1), (0.5, 1.0)])
    settings = circuit(amplifier="bjt", topology="active") | {"anneal.duration": 100}
    assert ht.solve(corners, engine="ngspice", runs=1, settings=settings).best.objective == pytest.approx(4)


@pytest.mark.parametrize("topology", ["passive", "active"])
def test_five_percent_parts_agree_with_the_as_built_model_and_not_with_the_ideal(topology):
    verdict = ht.check(
        ANNEALED, settings=circuit(tolerance=0.05, offset_volts=2e-3, topology=topology), seed=4
    )
    assert verdict.passed, verdict
    assert verdict.rms_error < 1e-3
    assert verdict.ideal_error > 30 * verdict.rms_error
    assert not verdict.only_in_ngspice


@pytest.mark.parametrize(
    "keys",
    [
        {"series": "E6"},
        {"bits": 2},
        {"capacitor_tolerance": 0.2},
        {"open_cells": 0.3},
        {"stuck_cells": 0.3},
        {"wire_ohms": 200.0, "topology": "active"},
        {"offset_volts": 5e-3},
        {"gain_spread": 0.1},
        {"multiplier_error": 0.05},
        {"diode_mismatch": 0.5},
        {"ambient": 85},
        {"noise_bandwidth": 1e4},
    ],
    ids=lambda keys: next(iter(keys)),
)
def test_each_imperfection_moves_the_circuit_and_the_as_built_model_alike(keys):
    verdict = ht.check(ANNEALED, settings=circuit(**keys), seed=1)
    assert verdict.passed, verdict
    assert verdict.ideal_error > 10 * verdict.rms_error


@pytest.mark.parametrize("topology", ["passive", "active"])
@pytest.mark.parametrize("design", [random_design(3, seed=1), ANNEALED], ids=["quiet", "noisy with a bus"])
def test_the_as_built_model_has_the_current_between_summing_nodes(design, topology):
    verdict = ht.check(design, settings=circuit(wire_ohms=1000.0, offset_volts=5e-3, topology=topology))
    assert verdict.passed, verdict
    assert verdict.ideal_error > 30 * verdict.rms_error
    assert not verdict.only_in_ngspice


@pytest.mark.parametrize("mode", ["sample", "search"])
def test_the_noisy_kernels_follow_ngspice_on_a_board_with_wires(mode):
    """The noise is too faint to matter, so the two engines' paths can be compared."""
    anneal = ht.Anneal(duration=5, temperature=1e-10, mode=mode, step=0.01, jitter=1)
    design = ht.Design(ANNEALED.energy, anneal=anneal)
    keys = circuit(wire_ohms=1000.0, offset_volts=5e-3, topology="passive")
    spice, fast = (ht.run(design, engine=engine, settings=keys).x for engine in ("ngspice", "reference"))
    assert rms(spice - fast) < 2e-4


def test_a_search_models_the_noise_bandwidth_and_sampling_says_that_it_does_not():
    anneal = ht.Anneal(duration=8, temperature=1e-3, noise_interval=0.5, mode="search")
    design, keys = (
        ht.Design(ht.Quadratic(-3 * np.eye(40)), anneal=anneal),
        circuit(time_unit=1e-3, noise_bandwidth=200),
    )
    spice, fast = (
        ht.run(design, engine=engine, runs=runs, samples=9, settings=keys).x[:, 3:].std()
        for engine, runs in (("ngspice", 4), ("reference", 64))
    )
    assert fast == pytest.approx(spice, rel=0.1)
    assert fast < 0.7 * ht.run(design, engine="reference", runs=64).final.std()
    with pytest.warns(ht.DesignNote, match="only ngspice models noise bandwidth"):
        ht.run(ht.load(design, settings=keys | {"anneal.mode": "sample"}), engine="reference")


def test_a_tour_with_offsets_runs_with_the_loop_open(monkeypatch):
    monkeypatch.setattr("hoptank.sim.check.cross_check._PATH_SECONDS", 0.5)
    verdict = ht.check("tsp10", loop="open", settings=circuit(tolerance=0.05, offset_volts=1e-3))
    assert verdict.passed, verdict
    assert verdict.covered > 1


def test_the_reference_shortens_its_step_for_a_board_that_is_faster_than_its_model():
    """At the model's own step, a small capacitor would make this stiff neuron ring."""
    anneal = ht.Anneal(duration=20, temperature=1e-4, mode="search")
    design, keys = ht.Design(ht.Quadratic([[-10.0]]), anneal=anneal), circuit(capacitor_tolerance=0.8)
    seed = min(range(20), key=lambda seed: ht.build(design, seed=seed, settings=keys).capacitance[0])
    assert rms(ht.run(design, engine="reference", runs=8, samples=2, settings=keys, seed=seed).final) < 0.02


def test_a_wrong_part_on_an_imperfect_board_still_fails():
    keys = circuit(tolerance=0.05)
    deck = ht.netlist(ANNEALED, settings=keys, seed=3)
    text = re.sub(
        r"^(C2 \S+ \S+ )(\S+)", lambda m: f"{m[1]}{1.05 * float(m[2])}", deck.text, flags=re.MULTILINE
    )
    assert ht.check(ANNEALED, settings=keys, netlist=ht.Deck(text, deck.header)).leg("path").neurons[0] == 2


def test_effects_that_only_ngspice_has_are_named(command):
    bjt = ("doublewell", "--set", "circuit.amplifier=bjt", "--set", "anneal.duration=5")
    verdict = json.loads(command("check", *bjt, "--json")[1])
    assert verdict["passed"]
    assert any("base current" in effect for effect in verdict["only_in_ngspice"])
    assert "only ngspice models op-amp bandwidth" in command("run", *bjt, "--engine", "reference")[2]


def test_a_board_is_drawn_once_from_its_seed_and_within_its_tolerance():
    design = random_design(30, seed=0)
    exact = ht.build(design).crossbar.ohms
    one, again, other = (
        ht.build(design, seed=s, settings=circuit(tolerance=0.05)).crossbar.ohms for s in (1, 1, 2)
    )
    assert (one == again).all()
    assert (one != other).all()
    assert 0.049 < np.abs(one / exact - 1).max() <= 0.05
    assert (
        ht.build(design, seed=1, settings=circuit(tolerance=0.05, gain_spread=0.1)).crossbar.ohms == one
    ).all()


def test_series_and_bits_leave_only_their_own_values():
    design = random_design(30, seed=0)
    ohms = ht.build(design, settings=circuit(series="E6")).crossbar.ohms
    assert set(np.round(ohms / 10 ** np.floor(np.log10(ohms) + 1e-9), 6)) == {1.0, 1.5, 2.2, 3.3, 4.7, 6.8}
    siemens = 1 / ht.build(design, settings=circuit(bits=3)).crossbar.ohms
    assert set(np.round(7 * siemens / siemens.max(), 6)) == set(range(1, 8))


def test_the_macromodel_has_the_gain_bandwidth_slew_rate_and_rails_that_were_asked_for(tmp_path):
    def step(volts, gain):
        keys = circuit(
            amplifier="opamp", opamp_gain=gain, opamp_slew=1e6, opamp_bandwidth=1e6, supply_volts=9
        )
        core = re.search(
            r"(?s)\.subckt opamp_core.*?\.ends opamp_core", ht.netlist(ANNEALED, settings=keys).text
        )
        deck = f"test\n{core[0]}\nVa a 0 {volts}\nXa a 0 b opamp_core\n.tran 10n 100u 0 50n uic\n.end\n"
        saved = plain_ngspice(deck, tmp_path)
        return saved["time"], saved["v(b)"]

    time, out = step(1e-3, gain=100)
    assert out == pytest.approx(0.1 * -np.expm1(-2 * np.pi * 1e4 * time), abs=1e-4)
    time, out = step(3, gain=1e6)
    assert out == pytest.approx(np.minimum(1e6 * time, 9), abs=0.05)


@pytest.mark.parametrize("setting", ["tolerance=5", "bits=0", "series=E7", "ambient=300", "amplifier=valve"])
def test_a_bad_key_is_named(setting, command):
    status, _, error = command("netlist", "doublewell", "--set", f"circuit.{setting}")
    assert status == 2
    assert f"circuit.{setting.partition('=')[0]} is" in error
