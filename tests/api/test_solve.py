"""`solve` with its defaults: good answers, honest statistics, and the same on either engine."""

import csv
import json
import math
import unittest

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment, linprog
from scipy.stats import binomtest

import hoptank
from hoptank.circuit.problems.registry import EXAMPLES, TEN_CITIES


def optima(folder):
    rows = list(csv.reader((folder / "optima.csv").read_text().splitlines()))
    return {row[0]: float(row[1]) for row in rows[1:]}


@pytest.mark.parametrize("name", [name for name in EXAMPLES if name != "tsp10-paper"])
def test_every_example_is_solved(name):
    solution = hoptank.solve(name)
    assert solution.best.valid
    assert solution.problem.optimum is None or solution.success.hits


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_examples_circuit_passes_the_check(name, monkeypatch):
    monkeypatch.setattr("hoptank.sim.check.cross_check._PATH_SECONDS", 1.5)
    verdict = hoptank.check(name)
    assert verdict.passed, str(verdict)


def test_the_papers_network_is_mostly_invalid_and_ours_is_not():
    paper = hoptank.solve("tsp10-paper")
    assert 0.05 < paper.valid_share < 0.4
    assert all(run.solution is None and run.objective is None for run in paper.runs if not run.valid)
    assert hoptank.solve("tsp10").success.probability >= 0.9


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_the_scale_of_the_data_does_not_matter(scale):
    tour = hoptank.Tour.through(scale * (np.array(TEN_CITIES) + 5), optimum=2.690671 * scale)
    cut = hoptank.MaxCut(scale * hoptank.load("maxcut10").problem.weights, optimum=12 * scale)
    for problem in (tour, cut):
        assert hoptank.solve(problem, runs=32).success.probability >= 0.9


@pytest.mark.parametrize(
    ("problem", "objective"),
    [
        (hoptank.Tour.through([[0, 0]] * 4), 0),
        (hoptank.Tour.through([[0, 0], [3, 0], [3, 4]]), 12),
        (hoptank.Tour.through([[k, 0] for k in range(7)]), 12),
        (hoptank.Tour.through([[0, 0], [1, 0], [2, 0], [3, 0], [4, 0], [90, 0]]), 180),
        (hoptank.Tour(np.where(np.eye(6, k=2), 1e9, 1 + np.abs(np.subtract.outer(range(6), range(6))))), 16),
        (hoptank.MaxCut(np.zeros((3, 3))), 0),
        (hoptank.MaxCut(1 - np.eye(80)), 1600),
        (hoptank.Qubo([[-2.0]]), -2),
        (hoptank.Ising([[0, 1e-9], [0, 0]], [1, -1]), -2),
        (hoptank.BoxQP(np.zeros((2, 2)), [1, -1]), 1),
        (hoptank.Colouring(np.zeros((3, 3))), 1),
        (hoptank.Colouring(1 - np.eye(5)), 5),
        (hoptank.Assignment([[7]]), 7),
        (hoptank.Sat([[1], [-2]]), 2),
        (hoptank.Constrained(["a", "b"], constraints="a + b == 1"), 0),
    ],
)
def test_degenerate_instances(problem, objective):
    assert hoptank.solve(problem, runs=32).best.objective == pytest.approx(objective, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "format", "sense", "best", "median"),
    [
        ("tsplib/burma14.tsp", None, "min", 0.01, 0.03),
        ("tsplib/gr17.tsp", None, "min", 0.01, 0.03),
        ("tsplib/br17.atsp", None, "min", 0.01, 0.03),
        ("tsplib/bays29.tsp", None, "min", 0.01, 0.03),
        ("maxcut/g05_60.0", "maxcut", "max", 0, 0),
        ("maxcut/G43", "maxcut", "max", 0.001, 0.003),
        ("qubo/bqp50_1.qubo", None, "max", 0, 0),
        ("qubo/bqp100_1.qubo", None, "max", 0, 0.05),
        ("boxqp/spar100-050-1.in", None, "max", 0.001, 0.05),
        ("dimacs/queen5_5.col", None, "min", 0, 0),
    ],
)
def test_published_optima(data, name, format, sense, best, median):
    path = data / name
    optimum = optima(path.parent)[path.name if format else path.stem]
    solution = hoptank.solve(path, format=format, settings={"problem.sense": sense})
    gaps = [solution.problem.rank(run) / optimum - solution.problem.sign for run in solution.runs]
    assert -1e-9 <= min(gaps) <= best
    assert np.median(gaps) <= median


def test_a_published_formula_is_satisfied(data):
    solution = hoptank.solve(data / "dimacs/uf20-03.cnf")
    true = {k + 1 if value else -k - 1 for k, value in enumerate(solution.best.solution)}
    assert len(solution.problem.clauses) == 91
    assert all(true & set(clause) for clause in solution.problem.clauses)


@pytest.mark.parametrize("shape", [(9, 9), (4, 7), (7, 4)])
def test_assignment_against_scipy(shape):
    costs = np.random.default_rng(1).integers(1, 100, shape)
    assert (
        hoptank.solve(hoptank.Assignment(costs)).best.objective == costs[linear_sum_assignment(costs)].sum()
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_badly_scaled_linear_program_against_scipy(seed):
    draw = np.random.default_rng(seed)
    units = 10 ** draw.uniform(-2, 2, 4)
    matrix, cost = np.vstack([-draw.random((3, 4)) * units, np.eye(4)]), -draw.random(4) * units
    bounds = np.append(-draw.uniform(100, 900, 3), np.zeros(4))
    best = hoptank.solve(hoptank.LinearProgram(cost, matrix, bounds)).best
    assert best.objective == pytest.approx(linprog(cost, -matrix, -bounds).fun, rel=5e-4)


@pytest.mark.parametrize(
    ("variables", "objective", "constraints", "solution"),
    [
        ({"x": "real", "y": "real"}, "x^2 + 3*y^2", ["x + y == 40"], [30, 10]),
        ({"x": "real", "y": "real"}, "(x - 1000)^2 + 3*(y + 0.02)^2", [], [1000, -0.02]),
        (
            {name: {"integer": [0, 10**6]} for name in "xy"},
            "-5*x - 8*y",
            ["x + y <= 6", "5*x + 9*y <= 45"],
            [0, 5],
        ),
        ({"on": "binary", "x": {"real": [0, 10]}}, "4*on - x", ["x <= 7*on"], [1, 7]),
        (["a", "b", "c"], "1000*a + 1001*b + c", ["a + b >= 1", "c >= b"], [1, 0, 0]),
    ],
)
def test_users_own_problems(variables, objective, constraints, solution):
    problem = hoptank.Constrained(variables, objective, constraints)
    # The integer program's optimum is a lone corner, which under 2% of the runs find.
    best = hoptank.solve(problem, runs=8 * problem.usual_runs).best
    assert best.solution == pytest.approx(solution, rel=2e-3)


@pytest.mark.parametrize(
    "problem",
    [
        hoptank.Constrained(["a", "b"], "a", ["a + b >= 3"]),
        hoptank.Constrained({"x": "real"}, "x", ["x >= 2", "x <= 1"]),
        hoptank.Constrained({"x": "real"}, "x", ["x <= 1"]),
        hoptank.Sat([[1], [-1]]),
        hoptank.Colouring(1 - np.eye(4), colours=3),
    ],
)
def test_a_problem_without_an_answer_is_shown_none(problem):
    solution = hoptank.solve(problem)
    assert solution.as_dict()["best"] == {"valid": False, "objective": None, "solution": None}
    assert "No run ended in a valid state" in str(solution)


def test_the_converter_gives_every_code_in_ngspice():
    for code in range(16):
        value = code + 0.4 * (code % 3 - 1)
        best = hoptank.solve(hoptank.Converter(value), engine="ngspice").best
        assert best.solution == [code >> bit & 1 for bit in range(4)]


def test_a_memory_gives_back_the_pattern_behind_its_cue():
    patterns = np.random.default_rng(0).integers(0, 2, (8, 64))
    cue = patterns[3] ^ (np.arange(64) % 8 == 0)
    assert hoptank.solve(hoptank.Memory(patterns, cue), runs=4).best.solution == patterns[3].tolist()


@pytest.mark.parametrize("hits", [0, 1, 40, 64])
def test_the_interval_is_scipys(hits):
    assert hoptank.Success(hits, 64).interval == pytest.approx(binomtest(hits, 64).proportion_ci())


def test_the_time_to_99_percent(command):
    report = json.loads(command("solve", "qubo8", "--json", "--runs", 200)[1])
    share = np.mean([run["objective"] == 0 for run in report["runs"]])
    assert 0 < share == report["success"]["probability"] < 0.99
    times = report["time_to_99"]
    assert (1 - share) ** (times["wall_seconds"] / report["seconds"] * 200) == pytest.approx(0.01)
    seconds = hoptank.load("qubo8").anneal.duration * hoptank.netlist("qubo8").header.time_unit
    assert times["circuit_seconds"] == pytest.approx(seconds * math.log(0.01, 1 - share))


def test_the_sense_follows_the_format_can_be_overridden_and_is_printed(command, tmp_path):
    (tmp_path / "q.qubo").write_text("p qubo 0 2 2 1\n0 0 -1\n1 1 3\n0 1 2\n")
    assert "(minimised): -1\n  0 = 1, 1 = 0" in command("solve", "q.qubo")[1]
    assert (
        "(maximised): 4\n  0 = 1, 1 = 1"
        in command("solve", "q.qubo", "--maximise", "--set", "problem.optimum=4")[1]
    )


def test_a_tour_lists_the_files_own_cities(command, tmp_path):
    (tmp_path / "t.tsp").write_text(
        "DIMENSION: 4\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n10 0 0\n20 3 4\n30 3 0\n40 0 4\n"
    )
    best = json.loads(command("solve", "t.tsp", "--json")[1])["best"]
    assert best["objective"] == 14
    assert best["solution"] in ([10, 30, 20, 40], [10, 40, 20, 30])


@pytest.mark.parametrize("loop", ["open", "closed"])
def test_ngspice_solves_too(command, loop):
    arguments = ("--engine", "ngspice", "--loop", loop, "--runs", 2, "--set", "anneal.duration=500")
    report = json.loads(command("solve", "ising8", "--json", *arguments)[1])
    assert (report["best"]["objective"], report["loop"]) == (-8, loop)


def test_a_network_past_the_limit_is_refused():
    with pytest.raises(hoptank.InputError, match="at most 150"):
        hoptank.solve(hoptank.Tour.through(np.random.default_rng(0).random((151, 2))))


@pytest.mark.parametrize("engine", ["reference", "ngspice"])
def test_the_sampler_finds_dimods_own_exact_answer(engine):
    dimod = pytest.importorskip("dimod")
    model = dimod.generators.gnp_random_bqm([0, "a", (1, 2), "z", 7], 0.8, "BINARY", random_state=3)
    model.add_linear_from((name, -0.9) for name in model.variables)
    samples = hoptank.Sampler(engine).sample(model, num_reads=3, seed=1)
    assert len(samples) == 3
    assert samples.first.sample == dimod.ExactSolver().sample(model).first.sample


def test_the_sampler_passes_dimods_own_tests():
    testing = pytest.importorskip("dimod.testing")
    testing.assert_sampler_api(hoptank.Sampler())
    case = testing.load_sampler_bqm_tests(hoptank.Sampler)(type("Case", (unittest.TestCase,), {}))
    result = unittest.defaultTestLoader.loadTestsFromTestCase(case).run(unittest.TestResult())
    assert result.testsRun > 20
    assert result.errors + result.failures == []
