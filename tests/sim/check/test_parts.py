"""The parts leg names each wrong part with its error, and the energy leg holds the design's values to the energy."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from faults import CAN_START_LATE, KINDS, planted, retyped
from networks import edited, random_design, random_weights, scaled

import hoptank as ht
from hoptank.circuit.network import builder
from hoptank.sim.check.energy import judge_energy
from hoptank.sim.check.parts.leg import judge_parts
from hoptank.sim.progress import silent

pytestmark = pytest.mark.usefixtures("short_law")
PLAIN = random_design(6, seed=2, duration=4, jitter=1)
# Every kind of part at once. Its multipliers and buses follow from its outputs, so only a probe tells them apart.
EVERYTHING = ht.Design(
    ht.Quadratic(
        *random_weights(5, 1),
        penalties=[ht.Penalty([[1, 1, -1, 0, 1]], 0.5), ht.Penalty([[0, 1, 1, 1, 0]], 2.9, 1.0, "<=")],
    ),
    anneal=ht.Anneal(
        duration=5,
        temperature=ht.Geometric(0.3, 1e-4),
        auxiliary=ht.Smooth("x0^4 + x1*x2*x3"),
        gamma=0.2,
        inputs={1: ht.Sine(0.5, 1.3)},
    ),
)
MULTIPLIED = replace(
    EVERYTHING, anneal=replace(EVERYTHING.anneal, auxiliary=ht.Quadratic(np.ones((5, 5)), 0.3))
)


def on(design, **keys):
    return replace(design, circuit=ht.Hardware(**keys))


def parts(design, deck, tolerance=1e-3):
    return judge_parts(design.model, ht.build(design), deck, design.model.duration, tolerance, silent)


def errors(design, deck):
    return {fault.part.partition(":")[0]: fault.error for fault in parts(design, deck).faults}


@pytest.mark.parametrize("amplifier", ["ideal", "opamp", "bjt"])
@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "noise source"])
def test_each_kind_of_part_is_named_with_its_error(kind, amplifier):
    design = on(EVERYTHING if kind == "force formula" else MULTIPLIED, amplifier=amplifier)
    generator = np.random.default_rng(0)
    for error, onset in [(0.002, None), (-0.3, None), *[(-0.002, 0.95)] * (kind in CAN_START_LATE)]:
        deck, part = planted(ht.netlist(design), kind, error, generator, onset)
        assert errors(design, deck) == {part: pytest.approx(error, rel=0.2 if part[0] == "B" else 1e-3)}


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"topology": "passive"},
        {"amplifier": "opamp", "opamp_gain": 1e3, "output_volts": 10, "supply_volts": 12},
        {"amplifier": "bjt", "ambient": 125},
        {"amplifier": "bjt", "ambient": -40, "offset_volts": 2e-3, "gain_spread": 0.05},
        {"wire_ohms": 30, "tolerance": 0.1, "multiplier_error": 0.03, "noise_bandwidth": 3e4},
    ],
)
@pytest.mark.filterwarnings("ignore::hoptank.DesignNote")
def test_right_parts_pass_when_typed_to_five_digits(keys):
    for design in (on(EVERYTHING, **keys), on(MULTIPLIED, **keys), on(ht.load("lp2"), **keys)):
        leg = parts(design, retyped(ht.netlist(design)))
        assert leg.status == "passed", leg.detail


@pytest.mark.parametrize("seed", range(8))
def test_schedules_that_touch_or_cross_zero_pass_retyped_and_fail_when_slightly_off_late(seed):
    generator = np.random.default_rng(seed)
    a, b, c, d, duration = 10 ** generator.uniform(-1, 1, 5)
    inputs = {0: ht.Sine(a, duration / (4 * b), c, d / 3), 1: ht.Linear(b, -c), 2: ht.Linear(a / 1e4, d)}
    heat = ht.Linear(a / 10, 0) if seed % 2 else ht.Sine(a / 10, duration / b, offset=1.0001 * a / 10)
    design = random_design(3, seed, duration=duration, temperature=heat, inputs=inputs)
    assert errors(design, retyped(ht.netlist(design))) == {}
    for kind in ("schedule", "input"):
        deck, part = planted(ht.netlist(design), kind, 0.002, generator, onset=0.96)
        assert list(errors(design, deck)) == [part]


def test_the_weakest_coupling_of_twelve_decades_is_measured():
    coupling = np.zeros((5, 5))
    coupling[0, 1:] = coupling[1:, 0] = 10.0 ** -np.arange(0, 13, 4)
    design = ht.Design(ht.Quadratic(coupling, 0.1))
    for k in range(1, 5):
        deck = scaled(ht.netlist(design), rf"R0_x{k} \S+ \S+ ", 1 / 1.002)
        assert errors(design, deck) == {f"R0_x{k}": pytest.approx(0.002, rel=1e-2)}


@pytest.mark.parametrize("amplifier", ["ideal", "opamp", "bjt"])
@pytest.mark.parametrize("topology", ["passive", "active"])
def test_a_missing_a_reversed_and_a_stray_resistor_are_told_apart(topology, amplifier):
    design = on(PLAIN, topology=topology, amplifier=amplifier)
    deck = ht.netlist(design)
    assert errors(design, edited(deck, "^R0_x1 .*", "")) == {"R0_x1": pytest.approx(-1)}
    moved = edited(deck, r"^R0_x1 x1(_n)?", lambda m: "R0_x1 x1" + ("" if m[1] else "_n"))
    assert errors(design, moved) == {"R0_x1": pytest.approx(-2)}
    sparse = on(
        ht.Design(ht.Quadratic(np.eye(3, k=1) + np.eye(3, k=-1))), topology=topology, amplifier=amplifier
    )
    stray = edited(
        ht.netlist(sparse), r"^(R0_x1 \S+ (\S+) (\S+))", lambda m: f"{m[1]}\nRx x2 {m[2]} {100 * float(m[3])}"
    )
    (fault,) = parts(sparse, stray).faults
    assert (fault.part, fault.neuron) == ("R0_x2", 0)
    assert "not in the design" in fault.detail


@pytest.mark.parametrize(("resistor", "stage"), [("Rtail", ""), ("Rinvert_back", ":inverter")])
def test_a_wrong_resistor_inside_the_transistor_stage_is_found_at_every_neuron(resistor, stage):
    design = on(PLAIN, amplifier="bjt")
    faults = parts(design, scaled(ht.netlist(design), rf"{resistor} \S+ \S+ ", 1.002)).faults
    assert {fault.part for fault in faults} == {f"Xamp{i}{stage}" for i in range(6)}


def test_several_wrong_parts_at_one_neuron_are_each_named():
    deck = scaled(scaled(ht.netlist(PLAIN), r"R2_x[013] \S+ \S+ ", 1.25), r"C2 \S+ \S+ ", 0.99)
    deck = scaled(deck, r"C4 .*ic=", plus=0.1 * deck.header.input_volts)
    found = errors(PLAIN, deck)
    assert found.pop("C4") > 0.04
    assert found == pytest.approx({"R2_x0": -0.2, "R2_x1": -0.2, "R2_x3": -0.2, "C2": -0.01})


def test_a_node_with_more_parts_than_the_first_probe_has_states_gets_a_longer_one():
    coupling = np.zeros((200, 200))
    coupling[0] = coupling[:, 0] = np.random.default_rng(0).normal(0, 0.1, 200)
    design = ht.Design(ht.Quadratic(coupling))
    assert parts(design, ht.netlist(design)).figures["states"] < 200
    assert errors(design, scaled(ht.netlist(design), r"R0_x77 \S+ \S+ ", 0.5)) == {"R0_x77": pytest.approx(1)}


@pytest.mark.parametrize("part", ["R3_x1", "Rcol3_x1", "Rrow3_x1"])
def test_a_wire_and_the_resistor_on_it_are_told_apart(part):
    design = on(PLAIN, wire_ohms=100)
    assert errors(design, scaled(ht.netlist(design), rf"{part} \S+ \S+ ", 1 / 1.01)) == {
        part: pytest.approx(0.01, rel=1e-3)
    }


def test_a_deck_that_is_drawn_differently_but_does_the_same_passes():
    design = random_design(4, seed=0, temperature=ht.Linear(0.3, 0.1), duration=3)
    deck = ht.netlist(design)
    for pattern, replacement in {
        r"^R0_x1 (\S+) (\S+) (\S+)": lambda m: (
            f"Ra {m[1]} half {float(m[3]) / 2}\nRb half {m[2]} {float(m[3]) / 2}"
        ),
        r"^R1_x0 (\S+) (\S+) (\S+)": r"Xcell \1 \2 cell\n.subckt cell a b\nR a b \3\n.ends",
        r"^R2_x0 (\S+) (\S+) (\S+)": r".param mine=\3\nr2_X0 \2 \1 ; swapped\n* and folded\n+ {mine}",
        r"^C1 (\S+ \S+) (\S+) (\S+)": lambda m: "\n".join(
            f"C1{k} {m[1]} {float(m[2]) / 2} {m[3]}" for k in "ab"
        ),
        r"^X(noise|amp)2": r"Xmy\1",
        r"^Vnoise3": "Vhiss",
        r"^(C3 .*) ic=(\S+)": r"\1\n.ic v(u3)=\2",
        r"^\.options": "Rscope x0 0 1meg\n.options",
    }.items():
        deck = edited(deck, pattern, replacement)
    verdict = ht.check(design, netlist=replace(deck, text=deck.text.upper()))
    assert verdict.passed, verdict


def test_parts_in_an_included_file_are_measured_too(tmp_path):
    design = random_design(4, seed=0, temperature=ht.Linear(0.3, 0.1), duration=3)
    head, rest = scaled(ht.netlist(design), r"R1_x2 \S+ \S+ ", 1.01).text.split("* Neuron 0")
    network, tail = rest.split(".options")
    (tmp_path / "my parts").mkdir()
    (tmp_path / "my parts" / "Network.inc").write_text(network)
    (tmp_path / "deck.cir").write_text(f'{head}.include "my parts/Network.inc"\n.options{tail}')
    assert [fault.part for fault in ht.check(design, netlist=tmp_path / "deck.cir").faults] == ["R1_x2"]


@pytest.mark.parametrize("term", ["gain", "drift"])
def test_a_noise_term_that_goes_wrong_in_the_last_tenth_is_named(term):
    deck = ht.netlist(MULTIPLIED)
    late = edited(deck, rf"I=\{{{term}", f"I=(time < {4.6 * deck.header.time_unit} ? 1 : 1.002)*{{{term}")
    assert {fault.part for fault in parts(MULTIPLIED, late).faults} == {f"Xnoise{i}:{term}" for i in range(5)}


def test_a_part_that_is_wrong_for_a_while_is_named_once_with_the_times():
    deck = ht.netlist(PLAIN)
    spell = f"abs(time/{deck.header.time_unit} - 2) < 0.5"
    (fault,) = parts(PLAIN, edited(deck, r"^(R0_x1 \S+ \S+) (\S+)", rf"\1 r={{\2*({spell} ? 2 : 1)}}")).faults
    assert (fault.part, fault.error) == ("R0_x1", pytest.approx(-0.5))
    assert [float(t) for t in re.findall(r"t = (\S+)", fault.detail)] == pytest.approx([1.5, 2.5], abs=0.02)


def test_a_temperature_that_comes_back_in_the_last_hundredth_is_named():
    design = ht.load("maxcut10")
    deck = ht.netlist(design)
    late = edited(
        deck, "^Bheat heat 0 V=", f"Bheat heat 0 V=(time > {0.99 * deck.stop * deck.header.time_unit}) + "
    )
    assert list(errors(design, late)) == ["Bheat"]


def test_a_neuron_with_nothing_but_its_capacitor_and_its_noise_passes():
    design = ht.Design(
        ht.Quadratic(np.zeros((20, 20))), ht.Neuron(tau=np.inf), ht.Anneal(temperature=1e-4, duration=90)
    )
    leg = parts(design, ht.netlist(design))
    assert leg.status == "passed", leg.detail


def test_diodes_so_small_that_spices_own_leak_shows_pass():
    design = on(random_design(3, seed=0, temperature=1e-6), amplifier="bjt")
    leg = parts(design, ht.netlist(design))
    assert leg.status == "passed", leg.detail


def test_a_lost_node_is_named():
    deck = edited(ht.netlist(MULTIPLIED), r"\bmul3(_n)?\b", r"other\1")
    assert "no node mul3" in parts(MULTIPLIED, deck).detail


def test_the_command_lists_the_faults_and_takes_a_tolerance(command):
    Path("d.toml").write_text(
        "[energy]\ncoupling = [[0, -2, 1], [-2, 0, -1], [1, -1, 0]]\nbias = [0.3, -0.2, -0.4]"
    )
    Path("d.cir").write_text(scaled(ht.netlist("d.toml"), r"R[02]_x1 \S+ \S+ ", 1 / 1.02).text)
    check = ("check", "d.toml", "--netlist", "d.cir")
    status, out, _ = command(*check, "--json", "--report", "out.html")
    assert status == 1
    assert {each["part"]: each["error"] for each in json.loads(out)["faults"]} == pytest.approx(
        {"R0_x1": 0.02, "R2_x1": 0.02}
    )
    assert all(words in Path("out.html").read_text() for words in ("R0_x1", "R2_x1", "+2%"))
    assert "R2_x1, at neuron 2, passes 2% too much current" in command(*check)[1]
    assert [command(*check, "--part-tolerance", value)[0] for value in ("1.5%", "0.03", "0", "wide")] == [
        1,
        0,
        2,
        2,
    ]


BOARDS = [
    {},
    {"series": "e96"},
    {"tolerance": 0.05, "offset_volts": 1e-3},
    {"bits": 5, "open_cells": 0.02, "stuck_cells": 0.02},
    {"amplifier": "bjt"},
]


@pytest.mark.parametrize("keys", BOARDS)
@pytest.mark.parametrize("factor", [-1, 1.5])
def test_a_builder_that_gets_every_coupling_wrong_fails_on_any_board(keys, factor, monkeypatch):
    right = builder._crossbar
    monkeypatch.setattr(
        builder,
        "_crossbar",
        lambda mix, *rest, **more: right(replace(mix, weights=mix.weights * factor), *rest, **more),
    )
    verdict = ht.check(on(PLAIN, **keys))
    assert not verdict.passed
    assert len(verdict.leg("energy").faults) >= 20
    assert np.median([fault.error for fault in verdict.faults]) == pytest.approx(factor - 1, abs=0.1)


@pytest.mark.parametrize("topology", ["passive", "active"])
def test_a_board_may_be_only_as_far_from_the_energy_as_it_declares(topology):
    def failed(built, declared):
        circuit = ht.build(on(random_design(12, seed=0, temperature=0.1), topology=topology, **built), seed=3)
        circuit = replace(circuit, hardware=ht.Hardware(**declared))
        return judge_energy(random_design(12, seed=0, temperature=0.1).model, circuit).status == "failed"

    for key, worse, better in [
        ("tolerance", 0.05, 0.04),
        ("series", "e12", "e24"),
        ("bits", 4, 5),
        ("open_cells", 0.5, 0.05),
        ("stuck_cells", 0.5, 0.05),
        ("capacitor_tolerance", 0.2, 0.1),
        ("offset_volts", 2e-3, 1e-3),
        ("multiplier_error", 0.1, 0.05),
        ("diode_mismatch", 0.3, 0.1),
    ]:
        assert not failed({key: worse}, {key: worse}), key
        assert failed({key: worse}, {key: better}), key
