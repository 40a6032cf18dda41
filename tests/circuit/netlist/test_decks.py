"""Written decks, run by plain ngspice, against scipy and against the Gibbs law."""

import os
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from networks import (
    CONVENTIONS,
    gibbs_distance,
    plain_ngspice,
    random_design,
    random_weights,
    rms,
    sampler,
    scipy_path,
)
from scipy import sparse

import hoptank as ht
from hoptank.circuit.spice.deck import Header


def outputs_of(design, folder, seed=0):
    deck = ht.netlist(design, seed=seed)
    saved, header = plain_ngspice(deck.text, folder), deck.header
    x = np.column_stack([saved[f"v(x{i})"] for i in range(header.neurons)])
    return saved["time"] / header.time_unit, x / header.output_volts


@pytest.mark.filterwarnings("ignore:this passive network")
@pytest.mark.parametrize("topology", ["passive", "active"])
@pytest.mark.parametrize(("output", "tau"), CONVENTIONS)
def test_a_noiseless_deck_follows_scipy(output, tau, topology, tmp_path):
    coupling, bias = random_weights(8, seed=1)
    start = np.linspace(-0.2, 0.3, 8)
    design = random_design(8, 1, output, tau, width=0.5, initial=start)
    times, x = outputs_of(ht.load(design, settings={"circuit.topology": topology}), tmp_path)
    assert rms(x - scipy_path(lambda x, t: coupling @ x + bias, start, times, output, tau, 0.5)) < 1e-3


@pytest.mark.parametrize("sense", ["==", ">=", "<="])
def test_buses_act_as_their_penalty(sense, tmp_path):
    coupling, bias = random_weights(5, seed=2)
    rows, target = np.array([[1.0, 1, 1, 0, 0], [0, -2, 0, 1, 0.5]]), np.array([0.5, -0.2])
    energy = ht.Quadratic(sparse.csr_array(coupling), bias, penalties=[ht.Penalty(rows, target, 3.0, sense)])
    low, high = {"==": (-np.inf, np.inf), ">=": (-np.inf, 0), "<=": (0, np.inf)}[sense]

    def force(x, t):
        return coupling @ x + bias - 3.0 * rows.T @ np.clip(rows @ x - target, low, high)

    times, x = outputs_of(ht.Design(energy, anneal=ht.Anneal(initial=0.1)), tmp_path)
    assert rms(x - scipy_path(force, np.full(5, 0.1), times)) < 1e-3


def test_an_asymmetric_coupling_is_built_as_given_and_says_so(tmp_path):
    coupling = np.array([[0.5, 2.0], [-1.0, 0.0]])
    with pytest.warns(ht.DesignNote, match="not an energy"):
        design = ht.Design(ht.Quadratic(coupling), anneal=ht.Anneal(initial=[0.5, -0.3]))
    times, x = outputs_of(design, tmp_path)
    assert rms(x - scipy_path(lambda x, t: coupling @ x, [0.5, -0.3], times)) < 1e-3


def test_in_unit_scales_the_parts_are_the_papers():
    units = {f"circuit.{key}": 1.0 for key in ("capacitance", "time_unit", "input_volts", "output_volts")}
    design = ht.Design(ht.Quadratic([[0, -0.25], [-0.25, 0.5]], [0.3, -0.2]))
    circuit = ht.build(design, settings=units | {"circuit.topology": "passive"})
    assert circuit.crossbar.ohms == pytest.approx([4, 4, 2])
    assert circuit.crossbar.inverted.tolist() == [True, True, False]
    assert circuit.crossbar.bias_amps == pytest.approx([0.3, -0.2])
    assert 1 / circuit.leak_ohms == pytest.approx([1 - 0.25, 1 - 0.75])


@pytest.mark.parametrize(
    ("output", "tau", "coupling"),
    [*((*each, [[0.6]]) for each in CONVENTIONS), ("bipolar", 1.0, [[0.3, -0.8], [-0.8, 0.0]])],
)
def test_ngspice_samples_the_gibbs_law(output, tau, coupling, tmp_path):
    design = sampler(coupling, output, tau, copies=8, duration=900 if output == "bipolar" else 450)
    times, x = outputs_of(design, tmp_path)
    samples = x[np.searchsorted(times, np.linspace(5, times[-1], 5000))]
    assert gibbs_distance(samples, coupling, output, tau) < 0.02


def test_a_seed_gives_the_same_bytes_in_any_process():
    def written(seed, **environment):
        command = [sys.executable, "-m", "hoptank", "netlist", "tsp10", "--seed", str(seed)]
        return subprocess.run(command, env=os.environ | environment, capture_output=True, check=True).stdout

    assert written(3, PYTHONHASHSEED="1") == written(3, PYTHONHASHSEED="2", OMP_NUM_THREADS="1")
    assert ht.netlist("tsp10", seed=3).text != ht.netlist("tsp10", seed=4).text


@pytest.mark.parametrize(
    "resave",
    [str.upper, lambda text: "\ufeff" + text.replace("\n", "\r\n"), lambda text: text.replace("\n", " \n\n")],
)
def test_a_deck_saved_another_way_checks_the_same(resave, tmp_path, short_law):
    design = random_design(3, 0, temperature=0.3, duration=3)
    (tmp_path / "deck.cir").write_bytes(resave(ht.netlist(design, seed=7).text).encode())
    assert ht.check(design, netlist=tmp_path / "deck.cir").rms_error == ht.check(design, seed=7).rms_error


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("* time_unit", "* unit", "no `\\* time_unit"),
        ("hoptank_deck = 1", "hoptank_deck = 99", "format is 99"),
        (".end\n", ".control\nrun\n.endc\n.end\n", "runs commands"),
        (".tran", "* .tran", "expected one `.tran"),
        ("neurons = 1", "neurons = 2", "has 2 neurons"),
    ],
)
def test_a_deck_that_cannot_be_checked_is_refused(old, new, message, tmp_path):
    (tmp_path / "deck.cir").write_text(ht.netlist("doublewell").text.replace(old, new))
    with pytest.raises(ht.InputError, match=message):
        ht.check("doublewell", netlist=tmp_path / "deck.cir")


@given(st.integers(0, 700), st.integers(0, 20), st.text(max_size=12))
def test_a_damaged_header_is_read_or_cleanly_refused(place, length, junk):
    text = ht.netlist("doublewell").text
    with suppress(ht.InputError):
        header = Header.parse(text[:place] + junk + text[place + length :])
        assert min(header.time_unit, header.input_volts, header.output_volts) > 0
