"""The exported board: read back by another parser, and simulated from what that parser saw."""

import csv
import json
import re
from dataclasses import replace
from xml.etree import ElementTree

import kinparse
import numpy as np
import pytest
from networks import plain_ngspice, random_design, rms
from scipy.integrate import solve_ivp

import hoptank as ht
from hoptank.circuit.board.layout import lay_out
from hoptank.circuit.board.rules import check_rules

# kinparse calls pyparsing by its older names.
pytestmark = pytest.mark.filterwarnings("ignore:.*deprecated - use")
# Each package as its datasheet numbers it, in SPICE. {n} is the net on pin n.
PACKAGES = {
    "OPA4192": "X@a {3} {2} {1} op\nX@b {5} {6} {7} op\nX@c {10} {9} {8} op\nX@d {12} {13} {14} op",
    "AD633JN": "B@ {7} 0 V=v({1},{2})*v({3},{4})/10+v({6})",
    "DG412DY": "S@a {2} {3} {1} 0 sw\nS@b {15} {14} {16} 0 sw\nS@c {10} {11} {9} 0 sw\nS@d {7} {6} {8} 0 sw",
    "BCM846BS": "Q@a {6} {2} {1} npn\nQ@b {3} {5} {4} npn",
    "MMBT3904": "Q@ {3} {1} {2} npn",
    "1N4148W": "D@ {2} {1} silicon",
    "Schottky": "D@ {2} {1} schottky",
    "BZT52C12": "D@ {2} {1} silicon",
}
MODELS = """
.subckt op plus minus out
Bin 0 pole I=2e-4*tanh(3*v(plus,minus))-0.1*(max(v(pole)-14.9,0)+min(v(pole)+14.9,0))
Cpole pole 0 1e-11
Rpole pole 0 1e9
Eout out 0 pole 0 1
.ends
.model npn npn(IS=1e-14 BF=290 VAF=100)
.model silicon d(IS=2.5e-9 N=1.75)
.model sw sw(VT=1.5 RON=1 ROFF=1e12)
Vpos P15V 0 15
Vneg N15V 0 -15
Vlogic VLOGIC 0 5
"""
COUPLING, BIAS = np.array([[0.0, -1.2], [-1.2, 0.4]]), np.array([0.5, 0.2])


def read_back(path):
    """Each part's value, and the net on each of its pins."""
    netlist = kinparse.parse_netlist(path.read_text())
    parts = {part.ref: (part.value, {}) for part in netlist.parts}
    for net in netlist.nets:
        for pin in net.pins:
            assert int(pin.num) not in parts[pin.ref][1]
            parts[pin.ref][1][int(pin.num)] = net.name
    return parts


def on_the_bench(design, folder, drive, times):
    """The outputs after reset falls. `drive` gives the volts on some nets, as formulas in model time t."""
    board = ht.export(design, kicad=folder / "board.net", bom=folder / "board.csv")
    unit, lines = board.circuit.scales.time_unit, []
    for reference, (value, pins) in read_back(folder / "board.net").items():
        nets = {pin: net.replace("+", "P").replace("-", "N") for pin, net in pins.items()}
        if value in PACKAGES:
            text = re.sub(r"\{(\d+)\}", lambda m, nets=nets: nets[int(m[1])], PACKAGES[value])
            # A generator takes the place of whatever amplifier drove its net.
            lines += [
                s
                for s in text.replace("@", reference).split("\n")
                if s[0] != "X" or s.split()[3] not in drive
            ]
        elif reference[0] in "RC":
            lines.append(f"{reference} {nets[1]} {nets[2]} {value.replace('M', 'meg')}")
    t = f"max(time/{unit}-1,0)"
    lines += [f"B{net} {net} 0 V={re.sub(r'(?<![a-z])t(?![a-z])', t, volts)}" for net, volts in drive.items()]
    if selected := re.search(r"Is = ([\d.]+) (\w)A", (folder / "board.csv").read_text()):
        lines.append(f".model schottky d(IS={selected[1]}{selected[2]})")
    saved = plain_ngspice(
        "\n".join(["bench", MODELS, *lines, f"Vreset reset 0 PWL(0 5 {unit} 5 {1.0001 * unit} 0)"])
        + f"\n.save v(x0) v(x1)\n.tran {unit / 1e4} {(1 + times[-1]) * unit} 0 {unit / 100} uic\n.end\n",
        folder,
    )
    return np.array([np.interp(times, saved["time"] / unit - 1, saved[f"v(x{i})"]) for i in (0, 1)]).T


def solved(slope, start, times):
    return solve_ivp(slope, (0, times[-1]), start, t_eval=times, rtol=1e-8, atol=1e-10).y.T


@pytest.mark.parametrize("topology", ["passive", "active"])
@pytest.mark.parametrize("start", [[0.0, 0.0], [-0.5, 0.8]])
def test_the_netlist_read_back_and_simulated_follows_the_mathematics(topology, start, tmp_path):
    design = ht.Design(
        ht.Quadratic(COUPLING, BIAS),
        ht.Neuron(output="unipolar", width=0.5),
        ht.Anneal(duration=4, initial=start),
        ht.Hardware(topology=topology),
    )
    times = np.linspace(0, 4, 100)
    u = solved(lambda t, u: COUPLING @ (1 + np.tanh(2 * u)) / 2 + BIAS - u, start, times)
    assert rms(on_the_bench(design, tmp_path, {}, times) - (1 + np.tanh(2 * u)) / 2) < 3e-2


def test_buses_rectifiers_and_multipliers_become_parts_that_work(tmp_path):
    limit = ht.Penalty([[1.0, -1.0]], [0.2], 2.0, "<=")
    anneal = ht.Anneal(
        duration=4, initial=0, auxiliary="self-coupling", gamma=ht.Linear(2, 0), inputs={1: -0.3}
    )
    times = np.linspace(0, 4, 100)

    def slope(t, u):
        x = np.tanh(u)
        push = 2 * max(x[0] - x[1] - 0.2, 0) * np.array([-1, 1])
        return COUPLING @ x + BIAS + [0, -0.3] + push - (2 - t / 2) * x - u

    design = ht.Design(ht.Quadratic(COUPLING, BIAS, penalties=[limit]), anneal=anneal)
    seen = on_the_bench(design, tmp_path, {"gamma_drive": "10*(1-t/4)"}, times)
    assert rms(seen - np.tanh(solved(slope, [0, 0], times))) < 1e-2


@pytest.mark.parametrize("fall", [0.0, 0.2])
def test_the_noise_gain_and_the_extra_drift_become_parts_that_work(fall, tmp_path):
    """A sine stands in for each Zener diode's noise, inverted. Without a fall, diodes make the drift."""
    anneal = ht.Anneal(
        duration=4, initial=0, temperature=ht.Linear(0.4, 0.4 * (1 - 4 * fall)), noise_interval=0.04
    )
    drive = {"n0": "-0.8*sin(3*t)", "n1": "0.6*sin(2*t)"}
    if fall:
        drive |= {"heat": f"10*(1-{fall}*t)", "root_heat": f"10*sqrt(1-{fall}*t)"}
    times = np.linspace(0, 4, 100)

    def slope(t, u):
        heat, white = (
            0.4 * (1 - fall * t),
            np.array([0.8 * np.sin(3 * t), -0.6 * np.sin(2 * t)]) / (2.5 * 0.2),
        )
        noise = np.sqrt(2 * heat) * np.cosh(u) * white - heat / 2 * np.sinh(2 * u)
        return COUPLING @ np.tanh(u) + BIAS - u + noise

    seen = on_the_bench(ht.Design(ht.Quadratic(COUPLING, BIAS), anneal=anneal), tmp_path, drive, times)
    assert rms(seen - np.tanh(solved(slope, [0, 0], times))) < 3e-2


def test_the_three_files_agree_with_the_board_and_a_name_stays_text(command, tmp_path):
    name = '=HYPERLINK("a"); <b>'
    files = ("--bom", "b.csv", "--kicad", "b.net", "--schematic", "b.svg")
    status, out, _ = command("export", "doublewell", *files, "--set", f"circuit.opamp_part={name}", "--json")
    board = ht.export("doublewell", kicad=tmp_path / "plain.net")
    assert (status, json.loads(out)["parts"]) == (0, len(board.components))
    parts = read_back(tmp_path / "plain.net")
    assert parts == {
        part.reference: (part.value, {pin: board.net_name(net) for pin, net in part.pins.items()})
        for part in board.components
    }
    assert r'(value "=HYPERLINK(\"a\"); <b>")' in (tmp_path / "b.net").read_text()

    rows = list(csv.DictReader((tmp_path / "b.csv").read_text().splitlines()))
    assert [row["value"] for row in rows if "op-amp" in row["description"]] == [f"'{name}"]
    assert sorted(r for row in rows for r in row["references"].split()) == sorted(parts)
    assert all(int(row["quantity"]) == len(row["references"].split()) for row in rows)

    words = " ".join(ElementTree.parse(tmp_path / "b.svg").getroot().itertext()).split()
    assert {board.references[element.name] for element in board.elements} <= set(words)


@pytest.mark.parametrize("name", ["tsp10", "maxcut10", "adc4", "lp2", "knapsack5", "memory25"])
def test_the_built_in_problems_pass_the_rules_and_draw(name, tmp_path):
    board = ht.export(name, schematic=tmp_path / "b.svg")
    assert "Crossbar" in (tmp_path / "b.svg").read_text()
    assert len({element.name for element in board.elements}) == len(board.elements)


@pytest.mark.parametrize(
    ("energy", "settings", "message"),
    [
        (
            ht.Quadratic(COUPLING),
            {"circuit.topology": "passive", "neuron.tau": np.inf},
            "negative resistance: Rleak0",
        ),
        (ht.Quadratic([[1, 1e-7], [1e-7, 1]]), {}, "unbuyable value: R0_x1"),
        (ht.Quadratic(COUPLING), {"circuit.capacitance": 1e-3}, "unbuyable value: C0 is 1 mF"),
        (ht.Quadratic([[1, 0], [0, 0]]), {"neuron.tau": np.inf}, "floating node: sum1"),
        (
            ht.Quadratic(COUPLING),
            {"circuit.capacitance": 1e-6, "circuit.time_unit": 1e-6},
            "overloaded output: .*x0",
        ),
        ("doublewell", {"circuit.supply_volts": 5}, "supply: vpos is 5 V"),
        ("doublewell", {"circuit.capacitance": 1e-9}, "noise bandwidth"),
        ("doublewell", {"circuit.topology": "passive"}, "no real parts stand for Xnoise0"),
        ("doublewell", {"circuit.input_volts": 0.2}, "no real parts stand for Xnoise0"),
        ("tiltedwell", {}, "no real parts stand for Bforce0"),
    ],
)
@pytest.mark.filterwarnings("ignore::hoptank.DesignNote")
def test_what_cannot_be_built_is_refused_by_name_and_nothing_is_written(energy, settings, message, tmp_path):
    with pytest.raises(ht.InputError, match=message):
        ht.export(energy, settings=settings, bom=tmp_path / "b.csv")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("bias", [1e-2, 1e-3, 0.0])
def test_a_small_bias_comes_through_a_tee_and_the_leak_allows_for_it(bias):
    scales = ht.Hardware(topology="passive", capacitance=1e-8, time_unit=1e-2, input_volts=5.0)
    ohms = {
        e.name: e.value for e in ht.export(ht.Design(ht.Quadratic([[0.0]], bias), circuit=scales)).elements
    }
    top, foot = ohms.get("Rbias0_top", np.inf), ohms.get("Rbias0_foot", 1.0)
    inner = ohms.get("Rbias0", np.inf) + 1 / (1 / top + 1 / foot)
    assert 15 * foot / (top + foot) / inner == pytest.approx(5e-6 * bias, rel=0.015)
    assert 1 / ohms["Rleak0"] + 1 / inner == pytest.approx(1e-6, rel=0.015)


def test_a_part_with_a_loose_end_is_found():
    board = lay_out(random_design(3, seed=1).model, ht.Hardware())
    loose = next(e for e in board.elements if e.name == "R0_x1")._replace(
        name="Rloose", nodes=("x0", "nowhere")
    )
    assert not check_rules(board)
    assert [f.where for f in check_rules(replace(board, elements=(*board.elements, loose)))] == ["nowhere"]


def test_the_options_that_export_prints_simulate_its_network(command):
    options = re.search(r"add (--set .*)", command("export", "doublewell")[1])[1].split()
    deck = command("netlist", "doublewell", *options, "--set", "energy.bias=-.1")[1]
    ohms = next(e.value for e in ht.export("doublewell").elements if e.name == "R0_x0")
    assert f"R0_x0 x0_n sum0 {ohms:g}\n" in deck
    assert "Qleft" in deck


def test_outputs_may_not_overwrite_the_input_or_each_other(command, tmp_path):
    (tmp_path / "d.toml").write_text(text := "[energy]\ncoupling = [[0, 1], [1, 0]]\n")
    assert command("export", "d.toml", "--bom", "d.toml")[0] == 2
    assert command("export", "d.toml", "--bom", "same", "--kicad", "./same")[0] == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == [text]
