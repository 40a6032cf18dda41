"""A partitioned deck gives what the whole deck gives."""

import os
import signal

import networkx as nx
import numpy as np
import psutil
import pytest
from networks import CONVENTIONS, edited, random_design, random_weights, rms, scaled, scipy_path
from opamps import BOYLE

import hoptank as ht
from hoptank.sim.ngspice import cost, process
from hoptank.sim.ngspice.partition import instructions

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
    assert verdict.reduced == 12 * 150
    assert "1,800 crossbar resistors reduced" in repr(verdict)
    assert verdict.passed
    weak = edited(ht.netlist(large), "^Bout out (.*)", r"Bout stiff \1\nRout stiff out 50")
    assert {fault.part for fault in ht.check(large, netlist=weak).faults} == {f"Xamp{i}" for i in range(150)}


@pytest.mark.parametrize(
    "design",
    [
        ht.Quadratic([[1.5, 0], [0, 0.5]], 0.2),
        ht.Quadratic(np.zeros((2, 2)), penalties=[ht.Penalty([[1, 1]], [0.5], 1.0)]),
    ],
    ids=["uncoupled", "buses"],
)
def test_a_network_with_nothing_to_cut_says_that_it_ran_closed(design):
    options = {"loop": "open", "settings": {"anneal.duration": 2}}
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
        commands.append(command[-2])
        return supervise(command, folder, *rest)

    monkeypatch.setattr(process, "_supervise", spy)
    verdict = ht.check(design, netlist=deck, loop="open")
    assert verdict.passed, verdict
    assert (verdict.loop, "hoptank.sim.ngspice.worker" in commands) == (loop, loop == "open")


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


@pytest.fixture
def small_sections(monkeypatch):
    monkeypatch.setattr(cost, "_SECTION_NEURONS", 2)
    monkeypatch.setattr(cost, "_REAL_SECTION_NEURONS", 2)


def partition_of(design, deck, loop="open"):
    design = ht.load(design)
    return cost.choose_partition(loop, design.model, ht.build(design), deck)


def both_loops(design, deck):
    """x from one deck, reduced and as written, and the number of sections."""
    partition, times = partition_of(design, deck), np.linspace(0, deck.stop, 50)[1:]
    paths = []
    for each in (partition, None):
        with process.run_deck(deck, deck.stop, partition=each) as run:
            run.verify()
            paths.append(run.sampled(times).x)
            assert "Traceback" not in run.raw.path.with_name("ngspice.log").read_text()
    return *paths, len(instructions(deck, partition).decks)


@pytest.mark.parametrize(
    "keys",
    [
        {"topology": "passive"},
        {"topology": "active", "offset_volts": 1e-3, "noise_bandwidth": 1e5},
        {"amplifier": "opamp", "wire_ohms": 30},
        {"amplifier": "bjt", "tolerance": 0.05},
        {"amplifier": "opamp", "opamp_file": "boyle.lib", "opamp_bandwidth": 1e6},
    ],
    ids=str,
)
@pytest.mark.filterwarnings("ignore::hoptank.DesignNote")
def test_sections_get_the_noise_and_the_schedules_of_the_whole_deck(
    keys, small_sections, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "runs"))
    (tmp_path / "boyle.lib").write_text(BOYLE.replace("{offset}", "1e-4"))
    schedules = {"temperature": ht.Linear(0.3, 0.1), "auxiliary": "homotopy", "gamma": ht.Linear(0.3, 0)}
    design = random_design(9, 5, duration=2, noise_interval=0.05, **schedules)
    design = ht.load(design, settings={f"circuit.{key}": value for key, value in keys.items()})
    reduced, closed, sections = both_loops(design, ht.netlist(design))
    assert rms(reduced - closed) < 1e-3
    assert sections == 4
    left = (each.info["cwd"] or "" for each in psutil.process_iter(["cwd"]))
    assert not any(folder.startswith(str(tmp_path / "runs")) for folder in left)


def test_a_weak_amplifier_is_loaded_as_in_the_whole_deck(small_sections):
    design = ht.load(random_design(9, 2, duration=3), settings={"circuit.topology": "passive"})
    deck = ht.netlist(design)
    weak = edited(deck, "^Bout out (.*)", r"Bout stiff \1\nRout stiff out 2e4")
    reduced, closed, _ = both_loops(design, weak)
    assert rms(reduced - closed) < 1e-3 < 1e-2 < rms(closed - both_loops(design, deck)[1])


def test_wires_are_reduced_beside_buses():
    penalty = ht.Penalty([[1, 1, 1, 0, 0, 0], [0, 0, 1, 1, 1, 1]], [1, 1], 3.0)
    energy = ht.Quadratic(*random_weights(6, 1), penalties=[penalty])
    design, wired = (
        ht.load(energy, settings={"anneal.duration": 2, "circuit.wire_ohms": ohms}) for ohms in (0, 100)
    )
    reduced, closed, _ = both_loops(wired, ht.netlist(wired))
    assert rms(reduced - closed) < 1e-3 < 3e-3 < rms(closed - both_loops(design, ht.netlist(design))[1])


def grid_of_buses(sense="==", **anneal):
    """Nine neurons, with a strong bus along each row and a weaker one down each column."""
    rows, columns = np.kron(np.eye(3), np.ones(3)), np.kron(np.ones(3), np.eye(3))
    penalties = [ht.Penalty(columns, [-1, 0, 1], 3.0, sense), ht.Penalty(rows, [1, 0, -1], 6.0)]
    anneal = {"duration": 2, "temperature": 0.2, "noise_interval": 0.1, "mode": "search"} | anneal
    return ht.Design(ht.Quadratic(*random_weights(9, 3), penalties=penalties), anneal=ht.Anneal(**anneal))


@pytest.mark.parametrize(
    ("design", "keys", "count"),
    [
        (grid_of_buses(), {"topology": "passive"}, 3),
        (grid_of_buses(">=", temperature=0, noise_interval=None), {"wire_ohms": 1}, 3),
        (grid_of_buses("<="), {"amplifier": "opamp", "offset_volts": 1e-3}, 3),
        (grid_of_buses(inputs={4: ht.Sine(1, 1)}), {"amplifier": "bjt"}, 3),
        (grid_of_buses(auxiliary="kinetic", gamma=ht.Linear(1e-4, 0)), {}, 1),
        (grid_of_buses(), {"offset_volts": 1e-3}, 1),
    ],
)
@pytest.mark.filterwarnings("ignore::hoptank.DesignNote")
def test_a_network_that_buses_join_is_divided_along_the_stiffer_ones(design, keys, count, small_sections):
    design = ht.load(design, settings={f"circuit.{key}": value for key, value in keys.items()})
    deck = ht.netlist(design)
    reduced, closed, sections = both_loops(design, deck)
    assert rms(reduced - closed) < 1e-3
    assert sections == count
    reduction = partition_of(design, deck).reduction
    cut = {reduction.driven[k] for k in reduction.buses}
    assert cut == ({"bus0_sum", "bus1_sum", "bus2_sum"} if count > 1 else set())


def test_a_cut_bus_keeps_its_edits(small_sections):
    design = grid_of_buses()
    deck = ht.netlist(design)
    wrong = scaled(scaled(deck, r"Rbus0 \S+ \S+ ", 1.5), r"Rbus1_x4 \S+ \S+ ", 0.5)
    reduced, closed, sections = both_loops(design, wrong)
    assert rms(reduced - closed) < 1e-3 < 1e-2 < rms(closed - both_loops(design, deck)[1])
    assert sections == 3


def test_cutting_a_tours_buses_takes_few_more_points_and_is_repeatable(monkeypatch):
    tour = ht.load(ht.Tour.through(np.random.default_rng(1).random((6, 2))))
    deck, tables = ht.netlist(tour), []
    for neurons in (64, 6, 6):
        monkeypatch.setattr(cost, "_SECTION_NEURONS", neurons)
        with process.run_deck(deck, 100, partition=partition_of(tour, deck)) as run:
            tables.append(np.array(run.raw.table))
    whole, cut, again = tables
    assert len(whole) != len(cut) < 1.3 * len(whole)
    np.testing.assert_array_equal(cut, again)


@pytest.mark.parametrize(
    "edit",
    [
        "Vsense x8 tap 0\nRtap tap 0 2e4\nFmirror 0 u0 Vsense 1",
        "Vsense x8 tap 0\nRtap tap 0 2e4\nBmirror 0 u0 I=i(Vsense)",
        "Bspy 0 u0 I=5e-5*v(x8)",
        "Cstray u0 u8 1e-8",
        ".global x8\n.subckt spy to\nGspy 0 to x8 0 5e-5\n.ends\nXspy u0 spy",
    ],
    ids=["mirror", "current", "voltage", "capacitor", "global"],
)
def test_neurons_that_an_edit_joins_stay_in_one_section(edit, small_sections):
    design = ht.load(
        random_design(9, 2, duration=2, temperature=0.1), settings={"circuit.topology": "passive"}
    )
    deck = edited(ht.netlist(design), r"^\.save", f"{edit}\n.save")
    reduced, closed, _ = both_loops(design, deck)
    assert rms(reduced - closed) < 1e-3


def test_a_section_that_dies_ends_the_run_and_the_others(small_sections):
    design, family = random_design(9, 2, duration=1e4, temperature=0.1), []

    def kill_one(task, share):
        if share and not family:
            family.extend(
                each for each in psutil.Process().children(True) if "worker" in " ".join(each.cmdline())
            )
            os.kill(max(family, key=lambda each: each.pid).pid, signal.SIGKILL)

    with pytest.raises(ht.SimulatorError, match="ngspice stopped at t") as caught:
        ht.run(design, loop="open", progress=kill_one)
    caught.value.discard_files()
    assert len(family) == 5
    left = psutil.wait_procs(family, timeout=5)[1]
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in left)


@pytest.mark.parametrize("keys", [{"amplifier": "opamp"}, {"amplifier": "bjt"}, {"wire_ohms": 1}], ids=str)
def test_real_parts_are_partitioned_by_default_where_that_is_faster(keys):
    settings = {f"circuit.{key}": value for key, value in keys.items()}
    large, small = (ht.load(name, settings=settings) for name in ("tsp10", "adc4"))
    assert partition_of(large, ht.netlist(large), "auto")
    assert not partition_of(small, ht.netlist(small), "auto")


def test_a_full_check_of_a_tour_in_sections_is_one_run_with_an_answer(small_sections):
    tour = ht.Tour.through(np.random.default_rng(0).random((4, 2)))
    verdict = ht.check(tour, loop="open", full=True)
    assert verdict.passed, verdict
    assert verdict.stretches == ((0, verdict.duration),)
    assert verdict.answer.valid
    # The distances between the cities, and the inputs of four buses.
    assert verdict.reduced == 4 * 3 * 8 + 4 * 4
