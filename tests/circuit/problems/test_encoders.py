"""Each encoder against brute force: its energy, its objective and its validity test, at every corner."""

from itertools import permutations, product

import networkx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hoptank

SENSES = ["minimise", "maximise"]
RANDOM = np.random.default_rng(4)
TABLE = RANDOM.integers(-9, 30, (4, 4)).astype(float)
FIELDS = RANDOM.normal(size=4)
GRAPH = np.triu(TABLE, 1) + np.triu(TABLE, 1).T


def corners(problem):
    """Each corner as 0 and 1, with its answer and its energy."""
    model = problem.model()
    bits = np.array(list(product((0, 1), repeat=model.size)))
    states = np.array(model.neuron.rails)[bits]
    return zip(bits, map(problem.decode, states), model.energy(states), strict=True)


def agrees(problem, objective):
    """`objective` gives a corner's value, or None where it is invalid."""
    energies = {True: [], False: [np.inf]}
    for bits, answer, energy in corners(problem):
        expected = objective(bits)
        energies[answer.valid].append(energy)
        if expected is None:
            assert answer == hoptank.Answer(valid=False)
        else:
            assert answer.objective == pytest.approx(expected)
            assert problem.sign * energy == pytest.approx(expected, abs=1e-7)
    assert min(energies[True]) < min(energies[False])


@pytest.mark.parametrize("sense", SENSES)
def test_unconstrained_problems(sense):
    agrees(hoptank.Qubo(TABLE, 2.5, sense=sense), lambda b: b @ TABLE @ b + 2.5)
    agrees(
        hoptank.Ising(TABLE, FIELDS, -1, sense=sense),
        lambda b: (2 * b - 1) @ (TABLE @ (2 * b - 1) + FIELDS) - 1,
    )
    graph = networkx.from_numpy_array(GRAPH)
    agrees(
        hoptank.MaxCut(graph, sense=sense),
        lambda b: networkx.cut_size(graph, b.nonzero()[0], weight="weight"),
    )


@pytest.mark.parametrize("sense", SENSES)
def test_boxqp_inside_the_box(sense):
    problem = hoptank.BoxQP(TABLE, FIELDS, sense=sense)
    for x in np.random.default_rng(0).random((20, 4)):
        assert problem.decode(x).objective == pytest.approx(x @ TABLE @ x / 2 + FIELDS @ x)
        assert problem.sign * problem.model().energy(x) == pytest.approx(problem.decode(x).objective)


@pytest.mark.parametrize("sense", SENSES)
def test_an_asymmetric_tour(sense):
    def length(bits):
        grid = bits.reshape(4, 4)
        if (grid.sum(axis=0) == 1).all() and (grid.sum(axis=1) == 1).all():
            order = grid.argmax(axis=0)
            return sum(TABLE[order[k - 1], order[k]] for k in range(4))
        return None

    agrees(hoptank.Tour(TABLE, sense=sense), length)


def test_the_papers_tour_network_has_the_papers_weights():
    problem = hoptank.load("tsp10-paper").problem
    model, same = problem.model(), np.eye(10)
    adjacent = np.roll(same, 1, axis=1) + np.roll(same, -1, axis=1)
    coupling = (
        -500 * (np.kron(same, 1 - same) + np.kron(1 - same, same) + np.kron(problem.distances, adjacent))
        - 200
    )
    x = np.random.default_rng(0).random((3, 100))
    assert model.force(x) == pytest.approx(x @ coupling + 200 * 15)
    assert (model.neuron.width, model.neuron.tau) == (0.02, 1)


@pytest.mark.parametrize("sense", SENSES)
@pytest.mark.parametrize("shape", [(3, 3), (2, 4), (4, 2)])
def test_assignment(sense, shape):
    costs = TABLE[: shape[0], : shape[1]]

    def total(bits):
        grid = bits.reshape(shape)
        fits = max(*grid.sum(axis=0), *grid.sum(axis=1)) == 1 and grid.sum() == min(shape)
        return (costs * grid).sum() if fits else None

    agrees(hoptank.Assignment(costs, sense=sense), total)


def test_a_colouring_has_no_energy_just_where_it_is_proper():
    graph = networkx.diamond_graph()
    for bits, answer, energy in corners(hoptank.Colouring(graph, colours=3)):
        grid = bits.reshape(4, 3)
        proper = (grid.sum(axis=1) == 1).all() and not any(grid[i] @ grid[j] for i, j in graph.edges)
        assert answer.valid == proper == (abs(energy) < 1e-9)
        assert energy > -1e-9


LITERALS = st.integers(-4, 4).filter(bool)


@given(st.lists(st.lists(LITERALS, min_size=1, max_size=4), min_size=1, max_size=8))
def test_a_formulas_energy_counts_its_true_clauses(clauses):
    for bits, answer, energy in corners(hoptank.Sat(clauses, 4)):
        true = sum(any(bits[abs(k) - 1] == (k > 0) for k in clause) for clause in clauses)
        assert -energy == pytest.approx(true)
        assert answer.valid == (true == len(clauses))


def test_a_formulas_force_is_its_energys_slope():
    model = hoptank.load("sat6").model
    x, nudge = np.random.default_rng(0).uniform(-1, 1, 6), 1e-6 * np.eye(6)
    slope = (model.energy(x + nudge) - model.energy(x - nudge)) / 2e-6
    assert model.force(x[None], model.duration)[0] == pytest.approx(-slope, abs=1e-6)


def test_only_the_nearest_code_is_valid():
    for bits, answer, energy in corners(hoptank.Converter(11.2)):
        code = bits @ [1, 2, 4, 8]
        assert energy == pytest.approx((11.2 - code) ** 2 / 2)
        assert answer.valid == (code == 11)


@pytest.mark.parametrize("rule", ["hebb", "projection"])
def test_only_a_stored_pattern_is_a_memory(rule):
    patterns = [[1, 1, 0, 0, 1, 1, 0, 0], [1, 0, 1, 0, 1, 0, 1, 0]]
    for bits, answer, energy in corners(hoptank.Memory(patterns, patterns[0], rule)):
        overlaps = (2 * np.array(patterns) - 1) @ (2 * bits - 1)
        assert energy == pytest.approx(1 - overlaps @ overlaps / 16)
        assert answer.valid == (bits.tolist() in patterns)


@pytest.mark.parametrize("sense", SENSES)
def test_a_users_problem_reaches_just_the_values_that_it_allows(sense):
    problem = hoptank.Constrained(
        {"a": "binary", "s": "spin", "n": {"integer": [-2, 9]}, "m": {"integer": [0, float("inf")]}},
        "(n - 1.5)^2 - 3*a*n + s*m/2 + 7",
        ["1 <= n + 2*a <= 6.5", "m + s == 2*a + 1"],
        sense=sense,
    )
    allowed = {
        (a, s, n, m): (n - 1.5) ** 2 - 3 * a * n + s * m / 2 + 7
        for a, s, n, m in product((0, 1), (-1, 1), range(-2, 10), range(20))
        if 1 <= n + 2 * a <= 6.5 and m + s == 2 * a + 1
    }
    reached = {}
    for _, answer, energy in corners(problem):
        if answer.valid:
            reached[tuple(answer.solution)] = answer.objective
            assert problem.sign * energy == pytest.approx(answer.objective, abs=1e-7)
    assert reached == allowed


ROWS = st.tuples(
    st.tuples(*[st.integers(-4, 4)] * 2), st.sampled_from(["<=", ">=", "=="]), st.integers(-6, 9)
)


@given(st.lists(ROWS, max_size=3), st.sampled_from([1, 0.1, 1e6]))
def test_constraints_keep_every_allowed_value_and_no_other(rows, scale):
    constraints = [f"{a * scale}*p + {b * scale}*q {sign} {end * scale}" for (a, b), sign, end in rows]
    problem = hoptank.Constrained({"p": {"integer": [-1, 3]}, "q": {"integer": [0, 3]}}, "p - q", constraints)
    signs = {"<=": (-1, 0), ">=": (0, 1), "==": (0,)}
    allowed = {
        (p, q)
        for p, q in product(range(-1, 4), range(4))
        if all(np.sign(a * p + b * q - end) in signs[sign] for (a, b), sign, end in rows)
    }
    valid = [(answer, energy) for _, answer, energy in corners(problem) if answer.valid]
    assert {tuple(answer.solution) for answer, _ in valid} == allowed
    assert [energy for _, energy in valid] == pytest.approx(
        [answer.objective for answer, _ in valid], abs=1e-6
    )


@pytest.mark.parametrize(
    ("objective", "constraint", "cause"),
    [
        ("a*b*a", "a <= 1", "linear or quadratic"),
        ("a + c", "a <= 1", "'c' is not a variable"),
        ("2a", "a <= 1", "expected . - . or / before 'a'"),
        ("__import__('os')", "a <= 1", "not a variable"),
        ("a / b", "a <= 1", "divides by a variable"),
        ("a", "a*b <= 1", r"constraints\[0\]: it must be linear"),
        ("a", "a < 1", "needs ==, <= or >="),
    ],
)
def test_a_wrong_formula_names_its_fault(objective, constraint, cause):
    with pytest.raises(hoptank.InputError, match=cause):
        hoptank.Constrained(["a", "b"], objective, [constraint])


@given(st.text("ab012.e+-*/^()<>= ", max_size=14))
def test_any_text_is_a_formula_or_cleanly_refused(text):
    try:
        model = hoptank.Constrained(["a", "b"], text).model()
    except hoptank.InputError:
        return
    assert np.isfinite(model.energy(np.ones(2)))


@pytest.mark.parametrize("name", ["maxcut10", "ising8", "qubo8", "sat6", "assignment4", "knapsack5"])
def test_an_examples_optimum_is_the_best_corner(name):
    problem = hoptank.load(name).problem
    assert min((answer for _, answer, _ in corners(problem)), key=problem.rank).objective == problem.optimum


def test_the_ten_cities_optimum():
    problem = hoptank.load("tsp10").problem
    orders = np.array([(0, *rest, 0) for rest in permutations(range(1, 10))])
    lengths = problem.distances[orders[:, :-1], orders[:, 1:]].sum(axis=1)
    assert lengths.min() == pytest.approx(problem.optimum, abs=5e-7)
