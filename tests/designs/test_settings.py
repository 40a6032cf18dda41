"""A setting acts or is refused, names keep their case, and a retry keeps the user's edits."""

import json
import warnings
from dataclasses import fields, replace

import numpy as np
import pytest

import hoptank as ht

CHANGES = {
    "circuit": {
        "topology": "active", "amplifier": "opamp", "capacitance": 3e-9, "time_unit": 0.003, "input_volts": 0.011,
        "output_volts": 2, "max_step": 1e-4, "supply_volts": 12, "opamp_gain": 1e3, "opamp_bandwidth": 1e3,
        "opamp_slew": 10, "opamp_idle_amps": 0.1, "opamp_output_amps": 0.1, "opamp_part": "LM324",
        "multiplier_idle_amps": 0.1, "current_gain": 20, "series": "e12", "bits": 2, "tolerance": 0.1,
        "capacitor_tolerance": 0.1, "open_cells": 0.9, "stuck_cells": 0.9, "offset_volts": 0.01, "gain_spread": 0.1,
        "multiplier_error": 0.1, "diode_mismatch": 0.1, "wire_ohms": 100, "ambient": 90, "noise_bandwidth": 10,
    },
    "anneal": {
        "duration": 2, "initial": 0.3, "jitter": 0.5, "auxiliary": "self-coupling", "epsilon": 0.5,
        "unimodal": {"coupling": [[-3, 0], [0, -1]]}, "inputs": {"0": 1}, "noise_interval": 0.002, "step": 0.001,
    },
}  # fmt: skip
ENERGY = ht.Quadratic([[0.3, -2.1], [-2.1, 0.7]], [0.13, 0])
DESIGNS = {
    "quiet": ht.Design(ENERGY, anneal=ht.Anneal(duration=1)),
    "noisy": ht.Design(ENERGY, anneal=ht.Anneal(duration=1, temperature=0.2)),
    "searching": ht.Design(ENERGY, anneal=ht.Anneal(duration=1, temperature=0.2, mode="search")),
    "real": ht.Design(
        ENERGY, anneal=ht.Anneal(duration=1), circuit=ht.Hardware(amplifier="bjt", topology="active")
    ),
}
# The circuit that these describe obeys the same equation, so the reference is right not to change.
SCALES = {"topology", "capacitance", "time_unit", "input_volts", "output_volts", "supply_volts", "amplifier"}


def test_every_key_of_the_hardware_is_tried():
    assert {*CHANGES["circuit"], "opamp_file", "opamp_subckt"} == {
        field.name for field in fields(ht.Hardware)
    }


@pytest.mark.filterwarnings("ignore::hoptank.DesignNote")
@pytest.mark.parametrize("name", DESIGNS)
@pytest.mark.parametrize("work", ["netlist", "reference"])
def test_a_setting_changes_the_result_or_is_refused(name, work):
    def result(settings):
        if work == "netlist":
            return ht.netlist(DESIGNS[name], settings=settings).text
        return ht.run(DESIGNS[name], engine="reference", samples=3, settings=settings).u.round(11).tolist()

    usual, idle = result({}), []
    for table, changes in CHANGES.items():
        for key, value in changes.items():
            if getattr(getattr(DESIGNS[name], table), key) == value or (
                work == "reference" and key in SCALES
            ):
                continue
            try:
                idle += [key] * (result({f"{table}.{key}": value}) == usual)
            except ht.InputError as error:
                assert f"{table}.{key} would have no effect" in str(error)  # noqa: PT017
    assert idle == []


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("sweep maxcut10 --vary circuit.opamp_bandwidth=1,1e7", "the amplifiers are ideal"),
        ("sweep maxcut10 --set circuit.amplifier=opamp --vary circuit.opamp_slew=1,1e7", "only ngspice"),
        ("sweep maxcut10 --vary circuit.capacitance=1e-9,1e-8", "the same for every value"),
        ("sweep maxcut10 --vary circuit.tolerance=0,0.1 --set circuit.opamp_idle_amps=1", "only `power`"),
        ("sweep maxcut10 --vary problem.optimum=11,12 --optimum 12", "both varied and given"),
        ("solve maxcut10 --set circuit.opamp_gain=10", "the amplifiers are ideal"),
        (
            "sweep maxcut10 --vary circuit.time_unit=1e-6,1 --set circuit.tolerance=1%",
            "the same for every value",
        ),
        ("sweep maxcut10 --vary circuit.bits=2,8 --set circuit.bits=4", "both varied and given"),
        ("sweep knapsack5 --vary energy.offset=0,100", "neither the circuit nor"),
        ("sweep lp2 --vary anneal.share_high=0.1,0.9", "time steps"),
        ("solve maxcut10 --loop open", "loop"),
        ("solve tsp10-paper --set problem.strictness=3", "no constraints"),
        ("solve lp2 --set problem.variables.X=binary", "no formula has a variable X"),
        ("solve lp2 --set problem.readings=0.5", "has no key"),
        ("export maxcut10 --set circuit.open_cells=0.5", "not the parts"),
        ("power maxcut10 --set circuit.opamp_part=LM324", "only `export`"),
    ],
)
def test_a_command_refuses_what_it_would_ignore(command, arguments, reason):
    status, _, errors = command(*arguments.split())
    assert status == 2
    assert reason in errors


def test_a_key_may_act_at_only_some_points_of_a_sweep():
    settings, vary = {"circuit.opamp_gain": 3}, {"circuit.amplifier": ["ideal", "opamp"]}
    with pytest.warns(ht.DesignNote, match="only ngspice"):
        table = ht.sweep("assignment4", vary, settings=settings, boards=1, runs=8, workers=1).table
    assert table[0].success > table[1].success


def test_a_design_file_keeps_keys_for_other_commands_and_notes_those_for_none(tmp_path):
    path, text = tmp_path / "d.toml", '[problem]\nfile = "maxcut10"\n[circuit]\nopamp_idle_amps = 2e-3\n'
    path.write_text(text)
    with warnings.catch_warnings(action="error"):
        assert ht.solve(path).best.objective == 12
    path.write_text(text + "[anneal]\nepsilon = 0.5\n")
    with pytest.warns(ht.DesignNote, match="anneal.epsilon has no effect"):
        ht.solve(path)


@pytest.mark.parametrize("variables", ['{X = {integer = [0, 3]}, x = "binary"}', '["X", "x"]'])
def test_a_setting_reaches_the_variable_of_that_case_and_leaves_the_others(tmp_path, command, variables):
    path = tmp_path / "d.toml"
    path.write_text(f'[problem]\nvariables = {variables}\nobjective = "X + x"\nsense = "max"\n')
    result = json.loads(command("solve", path, "--set", "Problem.Variables.X={Integer=[0,9]}", "--json")[1])
    assert result["by_name"] == {"X": 9, "x": 1}
    assert ht.solve(ht.load(path), settings={"problem.variables.X": {"integer": [0, 9]}}).by_name == {
        "X": 9,
        "x": 1,
    }
    vary = {"problem.variables.X": [{"integer": [0, top]} for top in (2, 5)]}
    assert [row.target for row in ht.sweep(path, vary, boards=1, runs=2, workers=1).table] == [3, 6]


def test_a_retry_keeps_edits_made_in_python():
    design = ht.load(ht.Constrained(dict.fromkeys("xy", "real"), "x + y", ["x + 2*y >= 3", "2*x + y >= 3"]))
    brief = replace(design, anneal=replace(design.anneal, duration=1e-9))
    assert ht.solve(design).best.valid
    assert not ht.solve(brief).best.valid

    wide = ht.Constrained(
        {"x": {"real": [-1e9, 1e9]}, "z": {"real": [-1e9, 1e9]}, "y": "binary"},
        "2*x + 3*z + y",
        ["x + z >= 50", "x - z <= 10 + 5*y"],
    )
    design = ht.load(wide, settings={"anneal.jitter": 0.7})
    edited = replace(
        design, anneal=replace(design.anneal, duration=777.0), circuit=ht.Hardware(time_unit=0.5)
    )
    used = ht.solve(edited).design
    assert used.problem.readings
    assert (used.anneal.duration, used.anneal.jitter, used.circuit.time_unit) == (777, 0.7, 0.5)


@pytest.fixture(scope="module")
def rescaled():
    """The optimum is 118.5, at x = 32.5, z = 17.5 and y = 1."""
    wide = {"real": [-1e9, 1e9]}
    constraints = ["x + z >= 50", "x - z <= 10 + 5*y"]
    problem = ht.Constrained({"x": wide, "z": wide, "y": "binary"}, "2*x + 3*z + y", constraints)
    solution = ht.solve(problem, runs=8)
    assert solution.problem.readings
    return solution


@pytest.mark.parametrize(
    "changes", [{"sense": "min"}, {"optimum": 118.5}, {"sense": "min", "tolerance": 0.1}]
)
def test_a_rescaled_network_is_decoded_with_its_own_scales(rescaled, changes):
    design, ends = rescaled.design, rescaled.trace.final[rescaled.runs.index(rescaled.best)]
    by_settings = ht.load(design, settings={f"problem.{key}": value for key, value in changes.items()})
    in_python = ht.load(replace(design, problem=replace(design.problem, **changes)))
    for each in (by_settings, in_python):
        assert each.energy is design.energy
        assert each.problem.decode(ends).objective == pytest.approx(118.5, rel=1e-3)


@pytest.mark.parametrize(
    "changes",
    [
        {"sense": "max"},
        {"slack": 1e-3},
        {"objective": "x", "constraints": ["x + z >= 5e6", "z <= 1e6*y"]},
        {"variables": {"x": {"real": [0, 9]}, "y": "binary"}, "objective": "x*y", "constraints": []},
    ],
)
def test_a_changed_program_is_scaled_as_if_it_had_never_been_solved(rescaled, changes):
    design = rescaled.design
    expected = ht.netlist(replace(design.problem, readings=(), **changes)).text
    assert ht.netlist(replace(design, problem=replace(design.problem, **changes))).text == expected
    assert ht.netlist(design, settings={f"problem.{k}": v for k, v in changes.items()}).text == expected


def test_a_changed_graph_is_not_held_to_the_colours_that_were_tried_on_the_old_one():
    design = ht.load(ht.Colouring(np.roll(np.eye(6), 1, axis=1) + np.roll(np.eye(6), -1, axis=1), trying=2))
    complete = replace(design, problem=replace(design.problem, edges=1 - np.eye(6)))
    assert ht.solve(complete, runs=8).best.objective == 6


def test_a_problem_replaced_in_python_gets_its_own_network():
    design = ht.load("knapsack5")
    assert (
        ht.solve(replace(design, problem=replace(design.problem, sense="min", optimum=None))).best.objective
        == 0
    )
    other = ht.Constrained(["a", "b"], "a + 2*b", ["a + b >= 1"])
    assert ht.solve(replace(design, problem=other)).best.solution == [1, 0]


def test_an_energy_edited_in_python_is_never_swapped_for_the_problems_own():
    design = ht.load(ht.Constrained(["a", "b"], "a + b", ["a + b >= 1"]))
    edited = replace(design, energy=ht.Quadratic(np.zeros((2, 2)), -100.0))
    solution = ht.solve(edited)
    assert solution.design.energy is edited.energy
    assert not solution.best.valid
    with pytest.raises(ht.InputError, match="no longer its problem's"):
        ht.load(edited, settings={"problem.strictness": 2})


@pytest.mark.parametrize(
    "name", ["tsp10", "maxcut10", "qubo8", "boxqp3", "sat6", "lp2", "knapsack5", "colouring10"]
)
def test_a_design_that_nobody_edited_takes_a_new_problem(name):
    from hoptank.designs.tables import refitted

    design = ht.load(name, settings={"anneal.duration": 7})
    assert ht.netlist(refitted(design, design.problem)).text == ht.netlist(design).text
