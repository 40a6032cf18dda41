"""The check passes right circuits, and fails wrong ones by name."""

from dataclasses import replace

import numpy as np
import pytest
from networks import edited, random_design, scaled

import hoptank as ht
from hoptank.circuit.model.dynamics import Dynamics
from hoptank.sim.check import cross_check, law
from hoptank.sim.check.noise import judge_samples
from hoptank.sim.check.sources import Samples, run_sources
from hoptank.sim.progress import silent
from hoptank.sim.reference import integrator

pytestmark = pytest.mark.usefixtures("short_law")
NOISY = random_design(8, seed=3, temperature=0.3, duration=6)


def wrong_bias(design, deck, neuron):
    return scaled(deck, rf"Ibias{neuron} \S+ \S+ ", plus=0.1 * ht.build(design).scales.amps[neuron])


def strongest(design):
    i, j = np.unravel_index(abs(design.energy.coupling).argmax(), (8, 8))
    return int(i), int(j)


def coupling_off(design, deck):
    i, j = strongest(design)
    return scaled(deck, rf"R{i}_x{j} \S+ \S+ ", 1.1), i


def sign_flipped(design, deck):
    return edited(deck, r"^R2_x5 x5(_n)?", lambda m: "R2_x5 x5" + ("" if m[1] else "_n")), 2


FAULTS = {
    "coupling off by 10%": coupling_off,
    "flipped sign": sign_flipped,
    "bias off by 0.1": lambda design, deck: (wrong_bias(design, deck, 4), 4),
    "no extra drift": lambda design, deck: (scaled(deck, r"Xnoise6 .*drift=", 0), 6),
    "hot source": lambda design, deck: (scaled(deck, r"Vnoise1 .*\(2 \S+ 0 ", 2**0.5), 1),
    "hot gain": lambda design, deck: (scaled(deck, r"Xnoise7 .*gain=", 2**0.5), 7),
    "source wired to two": lambda design, deck: (edited(deck, r"^Xnoise5 u5 n5", "Xnoise5 u5 n2"), 5),
    "source copied": lambda design, deck: (edited(deck, r"^Vnoise5 .*", "Ecopy n5 0 n2 0 1"), 5),
    "source gone": lambda design, deck: (edited(deck, r"^Vnoise5 .*\nXnoise5 u5 n5", "Xnoise5 u5 n2"), 5),
    "wrong capacitor": lambda design, deck: (scaled(deck, r"C3 \S+ \S+ ", 1.05), 3),
}


@pytest.mark.parametrize("loop", ["closed", "open"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_fails_and_is_named(fault, loop):
    deck, neuron = FAULTS[fault](NOISY, ht.netlist(NOISY, seed=5))
    verdict = ht.check(NOISY, netlist=deck, loop=loop)
    assert not verdict.passed
    assert verdict.worst_neuron == neuron
    assert f"neuron {neuron}" in str(verdict)


@pytest.mark.parametrize("fault", ["coupling off by 10%", "bias off by 0.1"])
def test_saturation_does_not_hide_a_fault(fault):
    cold = random_design(8, seed=1, tau=np.inf, temperature=0.01, duration=8, jitter=3)
    deck, neuron = FAULTS[fault](cold, ht.netlist(cold))
    assert ht.check(cold, netlist=deck).leg("path").neurons == (neuron,)


def test_faults_in_every_neuron_at_once_fail():
    deck = ht.netlist(NOISY)
    assert not ht.check(NOISY, netlist=edited(deck, r"^Bdrift .*\n", "")).passed
    assert not ht.check(NOISY, netlist=ht.netlist(NOISY, settings={"anneal.temperature": 0.6})).passed
    assert not ht.check(NOISY, netlist=ht.netlist(NOISY, settings={"anneal.temperature": 0})).passed
    assert "amplifier" in ht.check(NOISY, netlist=edited(deck, "V=tanh", "V=0.99*tanh")).leg("path").detail


@pytest.mark.parametrize("fault", ["bias", "gain", "start"])
def test_one_wrong_neuron_among_a_tours_hundred_is_named(fault):
    design = ht.load("tsp10", settings={"anneal.duration": 30, "anneal.noise_interval": 1.5})
    deck = ht.netlist(design)
    deck = {
        "bias": wrong_bias(design, deck, 37),
        "gain": scaled(deck, r"Xnoise37 .*gain=", 1.2),
        "start": scaled(deck, r"C37 .*ic=", 1.02),
    }[fault]
    assert ht.check(design, netlist=deck).leg("path").neurons == (37,)


@pytest.mark.parametrize("seed", range(6))
def test_a_right_circuit_passes(seed):
    verdict = ht.check(NOISY, seed=seed)
    assert verdict.passed, verdict
    assert verdict.rms_error < 1e-3


def test_harmless_edits_pass():
    deck = edited(ht.netlist(NOISY), r"^\.options", "Rprobe x0 0 10k\n.options method=gear")
    deck = edited(deck, r"^(\.tran \S+ \S+ 0 )(\S+)", lambda m: f"{m[1]}{float(m[2]) / 2.1}")
    assert ht.check(NOISY, netlist=deck).passed


ANNEAL = random_design(8, seed=3, temperature=ht.Geometric(0.3, 0.003), duration=60)


@pytest.fixture
def short_path(monkeypatch):
    monkeypatch.setattr(cross_check, "_PATH_SECONDS", 0.1)


@pytest.mark.parametrize("loop", ["closed", "open"])
@pytest.mark.parametrize("keys", [{}, {"circuit.amplifier": "opamp", "circuit.offset_volts": 1e-3}])
def test_a_long_run_is_sampled_early_in_the_middle_and_late_and_says_so(keys, loop, short_path):
    verdict = ht.check(ANNEAL, settings=keys, loop=loop)
    assert verdict.passed, verdict
    early, middle, late = verdict.stretches
    assert (early[0], late[1]) == (0, 60)
    assert early[1] < middle[0] < 30 < middle[1] < late[0]
    assert "sampled early, in the middle and late" in verdict.sentence
    assert 0 < verdict.covered < 30
    assert len(ht.plot_waveforms(verdict).axes) == 6


def test_a_run_without_noise_is_taken_up_deep_in_saturation(monkeypatch):
    monkeypatch.setattr(cross_check, "_PATH_SECONDS", 0.02)
    verdict = ht.check(random_design(8, seed=1, tau=np.inf, duration=3000))
    assert verdict.passed, verdict
    lengths = np.diff(verdict.stretches).ravel()
    assert lengths == pytest.approx(3 * [lengths[0]])


def test_full_covers_the_whole_run(short_path):
    verdict = ht.check(NOISY, full=True)
    assert verdict.stretches == ((0, 6),)
    assert "sampled" not in verdict.sentence


def test_a_late_stretch_runs_the_decks_own_late_behaviour(short_path):
    seconds = ht.netlist(ANNEAL).header.time_unit
    deck = edited(ht.netlist(ANNEAL), "V=tanh", f"V=(time < {55 * seconds} ? 1 : 0.9)*tanh")
    assert "amplifier" in ht.check(ANNEAL, netlist=deck).leg("path").detail


def test_a_schedule_from_a_waveform_generator_is_taken_up_late_too(short_path):
    design = random_design(8, seed=3, temperature=0.1, duration=60, inputs={2: ht.Linear(2, -1)})
    seconds = 60 * ht.netlist(design).header.time_unit
    deck = edited(ht.netlist(design), "^Binput2 .*", f"Vramp input2 0 PWL(0 1 {seconds} -0.5)")
    verdict = ht.check(design, netlist=deck)
    assert verdict.passed, verdict
    assert verdict.sampled


def test_the_decks_own_stop_time_counts():
    def stopping(design, factor):
        return ht.check(design, netlist=scaled(ht.netlist(design), r"\.tran \S+ ", factor))

    (fault,) = stopping("adc4", 0.1).faults
    assert (fault.part, fault.error) == (".tran", pytest.approx(-0.9))
    longer = stopping(NOISY, 2)
    assert longer.passed, longer
    assert longer.covered == pytest.approx(12)


def test_real_amplifiers_hide_no_wrong_start():
    keys = {"circuit.amplifier": "opamp"}
    deck = ht.netlist(NOISY, settings=keys)
    for part, wrong in (
        ("C3", scaled(deck, "C3 .*ic=", plus=0.003 * deck.header.input_volts)),
        (".tran", edited(deck, " uic", "")),
    ):
        assert [fault.part for fault in ht.check(NOISY, settings=keys, netlist=wrong).faults] == [part]


def test_the_first_line_says_that_a_run_ended_in_an_invalid_state():
    verdict = ht.check(ht.Sat([[1], [-1], [1, 2]]), settings={"anneal.duration": 20})
    assert verdict.passed
    assert verdict.sentence.endswith("but its run ended in an invalid state.")
    assert "invalid" not in ht.check("adc4").sentence


@pytest.mark.parametrize(
    "keys", [{"time_unit": 1e-6}, {"capacitance": 1e-10}, {"topology": "active"}, {"output_volts": 5}]
)
def test_a_deck_written_at_other_scales_is_read_at_those(keys):
    deck = ht.netlist(NOISY, settings={f"circuit.{key}": value for key, value in keys.items()})
    assert ht.check(NOISY, netlist=deck).passed
    assert [fault.part for fault in ht.check(NOISY, netlist=scaled(deck, r"C3 \S+ \S+ ", 1.01)).faults] == [
        "C3"
    ]


@pytest.mark.parametrize("size", [1, 3])
def test_the_law_leg_tells_a_wrong_temperature(size):
    design = random_design(size, seed=2, temperature=0.2, duration=3000)
    expected = law.expect_law(design.model, 3000, 0, silent)

    def judged(temperature):
        trace = ht.run(design, engine="reference", seed=9, settings={"anneal.temperature": temperature})
        return law.judge_law(expected, replace(trace, x=trace.x[np.searchsorted(trace.time, expected.times)]))

    assert judged(0.2).status == "passed"
    assert judged(0.4).status == "failed"


def test_the_law_leg_declines_a_network_that_does_not_mix():
    design = ht.load("doublewell", settings={"anneal.temperature": 0.02})
    assert "doesn't mix" in law.expect_law(design.model, 500, 0, silent).detail


def judged(volts):
    return judge_samples(Samples(volts, volts, np.arange(len(volts))))


def test_the_noise_leg_raises_no_false_alarm_and_sees_each_kind_of_fault():
    generator = np.random.default_rng(0)
    shapes = [(256, 8), (3, 500), (1, 1), (5000, 1)]
    assert all(judged(generator.normal(size=shape)).status == "passed" for shape in 75 * shapes)
    clean = generator.normal(size=(1000, 8))
    own, late = clean[:, 3], np.arange(1000) >= 930
    for column in (
        own + 0.3,
        np.repeat(own[:500], 2),
        -clean[:, 1],
        0 * own,
        own * (1 + 2 * late),
        own * ~late,
    ):
        samples = clean.copy()
        samples[:, 3] = column
        assert judged(samples).neurons == (3,)


def test_the_noise_leg_pools_what_no_one_source_would_show():
    generator = np.random.default_rng(1)
    clean, late = generator.normal(size=(200, 2000)), np.arange(200)[:, None] >= 185
    common, flat = generator.normal(size=(200, 1)), generator.uniform(-(3**0.5), 3**0.5, clean.shape)
    for samples in (1.02 * clean, clean * (1 + 0.05 * late), clean + 0.05 * common, flat):
        assert [fault.part for fault in judged(samples).faults] == ["Vnoise*"]


@pytest.mark.parametrize(
    ("pattern", "replacement", "words"),
    [
        (r"trrandom\(.*", "0", "stops changing at t = 0"),
        (r"(Vnoise2 .*\(2 )(\S+)", lambda m: f"{m[1]}{float(m[2]) / 2}", "doesn't hold"),
        (r"(Vnoise2 .*\(2 )(\S+)", lambda m: f"{m[1]}{float(m[2]) * 2}", "stops changing"),
        (r"(Vnoise2 .* 0) 1 0\)", r"\1 1.002 0)", "0.2% too high"),
        (r"Vnoise2 n2 (.*)", r"Vnoise2 own \1\nBgate n2 0 V=v(own)*(time < 0.057)", "Vnoise2"),
    ],
    ids=["all dead", "short hold", "long hold", "slightly hot", "dies late"],
)
def test_sources_are_tested_over_all_of_a_run_that_is_only_sampled(pattern, replacement, words, short_path):
    deck = ht.netlist(ANNEAL, settings={"circuit.time_unit": 1e-3})
    leg = ht.check(ANNEAL, netlist=edited(deck, pattern, replacement)).leg("noise")
    assert leg.status == "failed"
    assert words in leg.detail


def test_a_very_long_runs_sources_are_held_for_longer_and_still_span_it(monkeypatch):
    monkeypatch.setattr("hoptank.sim.check.sources._MOST_POINTS", 600)
    deck = ht.netlist(ANNEAL)
    samples = run_sources(deck, 60, silent)
    assert 50 < len(samples.time) <= 101
    assert samples.time[-1] > 59
    assert judge_samples(samples).status == "passed"


def test_a_replay_in_small_pieces_finds_the_same(monkeypatch):
    whole = ht.check(NOISY)
    monkeypatch.setattr("hoptank.sim.ngspice.recording._PIECE_VALUES", 500)
    pieces = ht.check(NOISY)
    assert (pieces.rms_error, pieces.max_error) == pytest.approx((whole.rms_error, whole.max_error), rel=1e-3)
    assert np.array_equal(pieces.recorded.x, whole.recorded.x)
    assert pieces.reference.x == pytest.approx(whole.reference.x, abs=1e-6)


def test_the_law_leg_tells_a_doubled_extra_drift_on_a_short_run():
    model = ht.load("doublewell").model
    expected = law.expect_law(model, 700, 0, silent)
    for gain, status in ((1.0, "passed"), (2.0, "failed")):
        dynamics = replace(Dynamics.of(model), drift_gain=np.array([gain]))
        runs = integrator.integrate(
            dynamics, np.zeros((8, 1)), np.append(0, expected.times), step=0.02, seed=4
        )
        assert {law.judge_law(expected, replace(runs, x=x[1:])).status for x in runs.x} == {status}
