"""A partitioned deck gives what the whole deck gives."""

import networkx as nx
import numpy as np
import pytest
from networks import CONVENTIONS, edited, random_design, random_weights, rms, scipy_path

import hoptank as ht
from hoptank.sim.ngspice import cost, process

pytestmark = pytest.mark.usefixtures("short_law")


@pytest.mark.parametrize(("output", "tau"), CONVENTIONS[::3])
def test_without_noise_it_follows_scipy(output, tau):
    coupling, bias = random_weights(20, seed=2)
    trace = ht.run(random_design(20, 2, output, tau, width=0.5), loop="open")
    exact = scipy_path(lambda x, t: coupling @ x + bias, trace.u[0], trace.time, output, tau, 0.5)
    assert trace.loop == "open"
    assert rms(trace.x - exact) < 1e-3


@pytest.mark.parametrize("auxiliary", ["homotopy", "kinetic"])
def test_noise_schedules_and_auxiliaries_pass_the_check(auxiliary):
    cooling = ht.Piecewise([0, 3, 4, 6], [0.3, 0, 0, 0.1])
    design = random_design(
        12, 4, duration=6, temperature=cooling, auxiliary=auxiliary, gamma=ht.Linear(0.1, 0)
    )
    verdict = ht.check(design, loop="open")
    assert verdict.passed, verdict
    assert verdict.loop == "open"


def test_a_seed_gives_both_loops_the_same_noise():
    design = random_design(6, 1, temperature=0.3, duration=3)
    assert rms(ht.run(design, loop="open").x - ht.run(design, loop="closed").x) < 1e-3


def test_a_large_network_is_partitioned_and_the_parts_leg_still_sees_its_loading(monkeypatch):
    monkeypatch.setattr("hoptank.sim.check.cross_check._PATH_SECONDS", 1.0)
    large = ht.load(nx.random_regular_graph(12, 150, seed=0))
    verdict = ht.check(large)
    assert (verdict.loop, ht.run("doublewell").loop) == ("open", "closed")
    assert verdict.passed
    weak = edited(ht.netlist(large), "^Bout out (.*)", r"Bout stiff \1\nRout stiff out 50")
    assert {fault.part for fault in ht.check(large, netlist=weak).faults} == {f"Xamp{i}" for i in range(150)}


@pytest.mark.parametrize(
    ("design", "keys"),
    [
        (ht.Quadratic([[1.5, 0], [0, 0.5]], 0.2), {}),
        (ht.Quadratic(np.zeros((2, 2)), penalties=[ht.Penalty([[1, 1]], [0.5], 1.0)]), {}),
        (random_design(3, 0), {"circuit.wire_ohms": 1}),
    ],
    ids=["uncoupled", "buses", "wires"],
)
def test_a_network_with_nothing_to_cut_says_that_it_ran_closed(design, keys):
    options = {"loop": "open", "settings": keys | {"anneal.duration": 2}}
    with pytest.warns(ht.DesignNote, match="not partitioned"):
        loops = [
            ht.run(design, **options).loop,
            ht.solve(design, engine="ngspice", runs=1, **options).trace.loop,
            ht.check(design, **options).loop,
        ]
    assert loops == ["closed"] * 3


@pytest.mark.filterwarnings("ignore::hoptank.DesignNote")
@pytest.mark.parametrize(
    ("retyped", "loop"),
    [
        (r"\1 \3 \2 \4", "open"),
        (r"  \1\t\2 \3\n+ R = \4 ; a coupling", "open"),
        (r"\1 \2 \3 {\4}", "closed"),
        (r"\1 \2 tap\1 \4\nV\1 tap\1 \3 0", "closed"),
    ],
)
def test_a_retyped_deck_is_called_open_only_if_ngspice_ran_it_open(retyped, loop, monkeypatch):
    design, commands = random_design(3, 0, duration=2), []
    deck = edited(ht.netlist(design), r"^(R\d_x\d) (\S+) (\S+) (\S+)$", retyped)
    supervise = process._supervise

    def spy(command, folder, *rest):
        commands.append((folder / "deck.cir").read_text().count(" external"))
        return supervise(command, folder, *rest)

    monkeypatch.setattr(process, "_supervise", spy)
    verdict = ht.check(design, netlist=deck, loop="open")
    assert verdict.passed, verdict
    assert (verdict.loop, max(commands) >= 3) == (loop, loop == "open")


def test_a_resistor_inside_a_subcircuit_is_no_coupling():
    design = random_design(3, 0, duration=2)
    deck = edited(ht.netlist(design), r"^\.save", ".subckt spare x0 u1\nRspare x0 u1 100\n.ends\n.save")
    verdict = ht.check(design, netlist=deck, loop="open")
    assert (verdict.passed, verdict.loop) == (True, "open")


def test_without_the_library_auto_stays_closed_and_open_says_what_to_install(monkeypatch):
    monkeypatch.setattr("hoptank.sim.ngspice.cost.find_library", lambda: None)
    monkeypatch.setattr(cost, "_TIMING", cost._Timing(worker_start=-np.inf))
    assert ht.run(random_design(3, 0)).loop == "closed"
    with pytest.raises(ht.SimulatorError, match="libngspice0"):
        ht.run(random_design(3, 0), loop="open")


@pytest.mark.parametrize("graph", [nx.complete_graph(60), nx.grid_2d_graph(8, 8)], ids=["stiff", "sparse"])
def test_a_stiff_mode_does_not_ring_and_a_sparse_network_keeps_a_margin(graph, monkeypatch):
    monkeypatch.setattr("hoptank.sim.check.cross_check._PATH_SECONDS", 1.5)
    verdict = ht.check(graph, loop="open")
    assert verdict.passed, verdict
    assert verdict.rms_error < 6e-4
