"""What counts as a success: the ideal network's best or the known optimum, whatever the offset."""

import numpy as np
import pytest

import hoptank as ht

MATRIX = np.random.default_rng(3).normal(size=(24, 24)).round(3)


def posed(kind, offset):
    if kind == "qubo":
        return ht.Qubo(MATRIX, offset)
    if kind == "ising":
        return ht.Ising(MATRIX + offset / 24 * np.eye(24))
    if kind == "energy":
        return ht.Design(ht.Quadratic(MATRIX + MATRIX.T, offset=offset), anneal=ht.Anneal(duration=5))
    terms = " + ".join(f"{weight}*y{i}*y{i + 1}" for i, weight in enumerate(MATRIX[0, :-1]))
    return ht.Constrained({f"y{i}": {"real": [-1, 1]} for i in range(24)}, f"{terms} + {offset}")


@pytest.mark.parametrize("kind", ["qubo", "ising", "energy", "formula"])
def test_a_board_without_couplings_fails_and_an_offset_changes_nothing(kind):
    def successes(offset):
        vary = {"circuit.open_cells": [0, 0.1, 1]}
        return [row.success for row in ht.sweep(posed(kind, offset), vary, boards=2, runs=8, workers=1).table]

    plain = successes(0)
    assert plain[0] > 0
    assert plain[2] == 0
    assert successes(1e8) == plain


def test_boards_that_are_all_broken_do_not_set_their_own_target():
    broken = {"circuit.open_cells": 1}
    assert ht.sweep(ht.Qubo(MATRIX), settings=broken, boards=2, runs=4, workers=1).table[0].success == 0
    with pytest.warns(ht.DesignNote, match="only ngspice"):
        assert ht.power(ht.Qubo(MATRIX), runs=4, settings=broken).success == 0


@pytest.mark.parametrize("offset", [0, 0.25, -1e7, 1e12])
def test_the_next_whole_value_is_never_the_optimum(offset):
    problem = ht.Qubo(np.diag([-1e7, -1.0]), offset, optimum=offset - 1e7 - 1)
    reached = [problem.reaches_optimum(problem.decode(np.array([1.0, last]))) for last in (1, -1)]
    assert reached == [True, False]


@pytest.mark.parametrize("name", ["solve", "power", "sweep"])
def test_an_answer_better_than_the_optimum_gets_a_note(command, name):
    few = ["--vary", "circuit.tolerance=0,1%", "--boards", 1, "--workers", 1] * (name == "sweep")
    low, right = (command(name, "maxcut10", "--runs", 4, *few, "--optimum", cut)[2] for cut in (11, 12))
    assert "reached 12, which is better than the optimum given, 11" in low
    assert "better" not in right


@pytest.mark.parametrize("centre", [3, 1003, 1e6])
@pytest.mark.parametrize("unit", [1e-7, 1, 1e7])
def test_neither_a_shifted_square_nor_the_units_make_a_miss_a_success(centre, unit):
    from hoptank.circuit.problems.problem import Answer

    variables = {"x": {"real": [centre - 20, centre + 20]}, "k": "binary"}
    shifted = ht.Constrained(variables, f"{unit}*((x - {centre})^2 + 10*k + 1)", optimum=unit)
    zero = ht.Constrained(["a", "b"], f"{unit}*(a + b + a*b)", optimum=0)
    for problem in (shifted, zero, ht.Qubo(unit * np.eye(2), optimum=0)):
        reached = [problem.reaches_optimum(Answer(True, problem.optimum + unit * more)) for more in (1e-9, 1)]
        assert reached == [True, False]


def test_a_sweep_says_when_there_is_nothing_to_find():
    problem = ht.Constrained(["a"], "a", ["a >= 2"])
    assert "infeasible" in ht.sweep(problem, {}, boards=1, runs=1, workers=1).criterion
