"""Programs with real variables, against scipy, planted optima and answers worked by hand."""

import json
from itertools import product
from math import inf

import numpy as np
import pytest
import real_programs
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

import hoptank as ht


def real(low=0, high=inf):
    return {"real": [low, high]}


def integer(low=0, high=inf):
    return {"integer": [low, high]}


XY, FREE = {"x": real(), "y": real()}, {"x": "real", "y": "real"}
CONVEX = [
    (XY, "1000*x - y", ["x >= 1", "1 <= y <= 100000"], -99000),
    (FREE, "10000*(x-y)^2 + (y-5)^2", ["x + y <= 100"], 0),
    (dict.fromkeys("xyz", real(0, 1e9)), "x + y", ["z >= 4", "x == y", "x + y >= z"], 4),
    (
        dict.fromkeys("abcdef", real()),
        "2*a + 5*b + 253*c + 56*d + 2*e + 20*f",
        [
            "27*a + 3*b + 160*c + d + 15*e + 35*f >= 41060",
            "20*a + 739*d + 88*f >= 670",
            "123*a + c + 9*f >= 4847",
            "57*b + 26*c + 209*d + e + 132*f >= 1581",
        ],
        3174.001949,
    ),
    (
        dict.fromkeys("abcdef", real()),
        "54*a + 51*b + 42*c + 3*d + e + 78*f",
        [
            "17*a + b + c + 93*d + 4*e + 42*f >= 1147",
            "8*b + 43*c + 11*e + 2*f >= 2035",
            "10*b + 3*c + 36*d >= 210",
            "30*a + 86*e + 2*f >= 1315",
        ],
        202.5,
    ),
    (XY, "x + y", ["x == y"], 0),
    (FREE, "x^2 + y^2", ["x + y >= 0"], 0),
    (FREE, "(x-5)^2 + (y-5)^2", ["x + y >= 10"], 0),
    (FREE, "(x - 1e6)^2 + y", ["y >= 1"], 1),
    (XY, "1e-9*x + 2e-9*y", ["1e12*x + 1e12*y >= 3"], 3e-21),
    ({"x": real(0, 1e-199), "y": real(-1e30, 1e30)}, "x + y", ["x + 2*y >= 1"], 0.5),
    (XY | {"z": real(1)}, "1000*z - 0.001*x", ["x - y <= 0.001", "y <= 1e9"], -999000),
]


@pytest.mark.parametrize("engine", ["reference", "ngspice"])
@pytest.mark.parametrize(("variables", "objective", "constraints", "optimum"), CONVEX)
def test_a_convex_program_ends_on_its_optimum(variables, objective, constraints, optimum, engine):
    solution = ht.solve(ht.Constrained(variables, objective, constraints), engine=engine)
    assert solution.best.objective == pytest.approx(optimum, rel=1e-4, abs=0 if optimum else 1e-8)


@pytest.mark.parametrize(
    ("variables", "objective", "constraints", "optimum"),
    [
        ({"x": real(0, 1e5), "z": real(0, 1e5), "y": "binary"}, "2*x + 3*z + y", ["x + z >= 50"], 100),
        ({"x": real(0, 1e9), "z": real(0, 1e9), "y": "binary"}, "2*x + 3*z + y", ["x + z == 50"], 100),
        (XY | {"on": "binary"}, "2*x + 3*y + 20*on", ["x + y >= 50", "x <= 1e6*on"], 120),
        (
            {"x": real(-1e9, 1e9), "z": real(-1e9, 1e9), "y": "binary"},
            "2*x + 3*z + y",
            ["x + z >= 50", "x - z <= 10 + 5*y"],
            118.5,
        ),
        ({"m": integer(), "n": integer()}, "3*m + 2*n", ["2*m + n >= 7", "m + 3*n >= 9"], 12),
        ({"m": integer(-inf), "n": integer(0, 1e6)}, "(m - 3.2)^2 + n", ["n + m >= 7"], 3.64),
        (
            dict.fromkeys("xy", real(0, 1e4)) | {"k": "binary"},
            "10*k + x + y",
            ["x - y >= 1 - k", "2*y - x >= 1"],
            5,
        ),
        (
            dict.fromkeys("ab", real(0, 1000)) | {"first": "binary", "t": real()},
            "t",
            ["a + 3 <= b + 2000*first", "b + 4 <= a + 2000*(1 - first)", "t >= a + 3", "t >= b + 4"],
            7,
        ),
        (dict.fromkeys("xy", real(-1e9, 1e9)), "-x*y", ["x + y == 10", "x >= 0", "y >= 0"], -25),
    ],
)
def test_generous_bounds_cost_an_anneal_nothing(variables, objective, constraints, optimum):
    solution = ht.solve(ht.Constrained(variables, objective, constraints))
    assert solution.best.objective == pytest.approx(optimum, rel=1e-4)
    assert all(run.objective > optimum - 2e-4 * abs(optimum) for run in solution.runs if run.valid)


@pytest.mark.parametrize(
    ("variables", "objective", "constraints", "obstacle"),
    [
        (XY, "1000*x - y", ["x >= 1"], "unbounded"),
        (XY | {"z": real(1)}, "1000*z - 0.000001*x", ["x - y <= 0.001"], "unbounded"),
        (FREE, "(x + y - 3)^2 + x", [], "unbounded"),
        ({"x": "real"}, "-x^2", [], "unbounded"),
        ({"x": real(), "n": integer()}, "-x - n", ["x - n <= 3"], "unbounded"),
        ({"x": "real"}, "x", ["x >= 1000", "x <= 999"], "infeasible"),
        (XY, "x + y", ["x + y >= 1000000", "x + y <= 999999"], "infeasible"),
        (XY, "x + y", ["x + y >= 2e-9", "x + y <= 1e-9"], "infeasible"),
        (XY, "-x", ["0*y >= 1"], "infeasible"),
        ({"x": real(), "n": integer()}, "x + n", ["2*n == 3"], "infeasible"),
        (["a", "b"], "a", ["a + b >= 3"], "infeasible"),
        (["a", "b"], "a", ["a + b >= 1e15"], "infeasible"),
    ],
)
def test_a_program_without_an_optimum_says_why(variables, objective, constraints, obstacle):
    solution = ht.solve(ht.Constrained(variables, objective, constraints))
    assert not any(run.valid for run in solution.runs)
    assert solution.as_dict()["obstacle"] == obstacle
    assert f"The problem is {obstacle}." in str(solution)


@pytest.mark.parametrize(
    ("objective", "constraints", "optimum"),
    [("-x", ["y >= x", "y <= 0.998*x + 1"], -500), ("x + 2*y - 999999", ["x + y >= 1e6"], 1)],
)
def test_an_optimum_that_hangs_on_a_constraints_last_digits(objective, constraints, optimum):
    assert ht.solve(ht.Constrained(XY, objective, constraints)).best.objective == pytest.approx(
        optimum, rel=1e-3
    )


@pytest.mark.parametrize(("kind", "count"), [("linear", 40), ("quadratic", 40), ("mixed", 8)])
def test_a_slice_of_the_campaign(kind, count):
    outcomes = [real_programs.outcome(real_programs.drawn(kind, seed)) for seed in range(count)]
    assert not [said for said in outcomes if said.startswith("wrong")]
    assert outcomes.count("no answer") <= 2
    assert outcomes.count("optimal") >= count / 2


@pytest.mark.parametrize("offset", [0, -36, 1e9])
def test_only_the_optimum_is_an_answer_whatever_the_offset(offset):
    problem = ht.Constrained(
        {"x": real(0, 4), "y": real(0, 6)}, f"3*x + 5*y + {offset}", ["3*x + 2*y <= 18"], sense="max"
    )
    solution = ht.solve(problem)
    scales = solution.best.solution / solution.trace.final[0]
    points = ([2, 6], [2.002, 6], [1.9, 6], [4, 3])
    assert [problem.decode(y / scales).valid for y in points] == [True, False, False, False]


def fit(times, values, degree, bound=inf):
    """A least-squares polynomial, and its least sum of squares."""
    names = "abc"[: degree + 1]
    curves = (" + ".join(f"{float(t) ** k!r}*{name}" for k, name in enumerate(names)) for t in times)
    squares = " + ".join(f"({curve} - {value})^2" for curve, value in zip(curves, values, strict=True))
    least = np.polynomial.Polynomial.fit(times, values, degree, full=True)[1][0].sum()
    return ht.Constrained(dict.fromkeys(names, real(-bound, bound)), squares), least


@pytest.mark.parametrize("bound", [inf, 1e12])
@pytest.mark.parametrize(
    ("first", "degree"), [(1, 1), (1e4, 1), (1e7, 1), (1, 2), (100, 2), (3000, 2), (45000, 2)]
)
def test_a_narrow_valley_gets_the_right_answer_or_none(first, degree, bound):
    problem, least = fit(first + np.arange(8), [10, 12, 15, 13, 19, 25, 24, 31], degree, bound)
    solution = ht.solve(problem)
    assert solution.obstacle is None
    assert solution.best.valid or first > 1
    assert not solution.best.valid or solution.best.objective == pytest.approx(least, rel=1e-3)


@pytest.mark.parametrize(
    ("variables", "objective", "constraints", "wrong"),
    [
        (XY, "-x", ["y >= x", "y <= 0.9999999*x + 1"], ("infeasible", "unbounded")),
        (FREE, "(x-y)^2 + 1e-8*(x^2 + y^2) - x - y", [], ("infeasible", "unbounded")),
        (XY | {"on": "binary"}, "x - y", ["x <= 1e7*on", "x >= 5", "on == 0"], ("unbounded",)),
        ({"x": real(), "a": "spin", "b": "spin"}, "-x", ["a + b == 1"], ("unbounded", None)),
    ],
)
def test_a_solvers_tolerance_makes_no_obstacle(variables, objective, constraints, wrong):
    assert ht.Constrained(variables, objective, constraints).obstacle not in wrong


def test_a_judges_poor_point_is_no_evidence(monkeypatch):
    monkeypatch.setattr(
        "hoptank.circuit.problems.programs.optimality._clarabel", lambda form: np.full(form.size, 50.0)
    )
    assert not ht.solve(ht.Constrained(FREE, "(x - 3)^2 + (x - y)^2 + 1")).best.valid


@pytest.mark.parametrize(
    ("constraint", "cause"), [("1e-199*x + y >= 1", "as small as 1e-199"), ("x + y >= 1e28", "other units")]
)
def test_numbers_past_a_circuits_range_are_refused(constraint, cause):
    with pytest.raises(ht.InputError, match=cause):
        ht.load(ht.Constrained(XY, "x + 2*y", [constraint]))


@pytest.mark.parametrize("power", ["", "^2"])
def test_a_convex_program_that_is_too_large_to_judge_is_refused(power):
    names = [f"y{i}" for i in range(2500)]
    with pytest.raises(ht.InputError, match="the limit is 1,000"):
        ht.Constrained(dict.fromkeys(names, real(0, 1)), " + ".join(name + power for name in names))


def test_large_whole_numbers_stay_exact():
    near = {"x": integer(99999990, 10**8), "y": "binary"}
    best = ht.solve(ht.Constrained(near, "(x - 99999995)^2 + y", ["x + y >= 99999999"])).best
    assert (best.objective, best.solution) == (10, [99999998, 1])
    runs = ht.solve(
        ht.Constrained(dict.fromkeys("xy", integer(0, 5)), "-10*x - y", ["1e12*x + y <= 2e12"])
    ).runs
    assert all(10**12 * run.solution[0] + run.solution[1] <= 2 * 10**12 for run in runs if run.valid)


def test_no_solver_writes_to_the_terminal(capfd):
    spins = {"s": "spin", "a": "binary", "b": "binary"}
    ht.solve(ht.Constrained(spins, "-5*s - a - 5*b", ["0.9*s + 0.5*a - 0.3*b == 0.7"]))
    assert capfd.readouterr().out == ""


def test_a_run_that_is_cut_short_gives_no_answer():
    assert not ht.solve("lp2", settings={"anneal.duration": 1e-4}).best.valid


def test_the_worst_violation_is_shown_in_the_constraints_own_units(command):
    result = json.loads(command("solve", "lp2", "--json")[1])
    x, y = result["best"]["solution"]
    assert result["violation"] == pytest.approx(
        {"amount": 3 * x + 2 * y - 18, "share": (3 * x + 2 * y) / 18 - 1}
    )
    assert f"Worst violation: {3 * x + 2 * y - 18:.2g}" in command("solve", "lp2")[1]


def test_a_wider_slack_lets_real_resistors_answer():
    board = {"circuit.tolerance": 0.002}
    assert not ht.solve("lp2", settings=board | {"problem.slack": 1e-6}).best.valid
    loose = ht.solve("lp2", settings=board | {"problem.slack": 0.01})
    assert loose.best.objective == pytest.approx(36, rel=0.01)


ROWS = st.tuples(
    st.tuples(*[st.integers(-4, 4)] * 3), st.sampled_from(["<=", ">=", "=="]), st.integers(-6, 9)
)


@settings(max_examples=25)
@given(st.lists(ROWS, max_size=3), st.tuples(*[st.integers(-3, 3)] * 5))
def test_narrowing_keeps_the_optimum(rows, weights):
    objective = "{}*p + {}*q + {}*b + {}*p^2 + {}*p*q".format(*weights)
    constraints = [f"{a}*p + {b}*q + {9 * c}*b {sign} {end}" for (a, b, c), sign, end in rows]
    # On a grid of whole values, wide integers are narrowed as real variables are.
    variables = {"p": integer(-2, 1100), "q": integer(-1100, 2), "b": "binary"}
    problem = ht.Constrained(variables, objective, constraints)

    def least(form):
        axes = (np.arange(low, high + 1) for low, high in zip(form.low, form.high, strict=True))
        y = np.array(np.meshgrid(*axes, sparse=False)).reshape(3, -1)
        sums = (form.limits.matrix @ y).T
        y = y[:, ((form.limits.low <= sums) & (sums <= form.limits.high)).all(axis=1)]
        return (y * (form.hessian @ y / 2 + form.linear[:, None])).sum(axis=0).min(initial=inf)

    assert least(problem._network.form) == least(problem._form)


@pytest.mark.parametrize(("seed", "tolerance"), list(product(range(2), (0, 0.05))))
def test_a_stiff_networks_path_against_scipy(seed, tolerance):
    from hoptank.circuit.network.as_built import as_built

    draw = np.random.default_rng(seed)
    walls = [
        ht.Penalty(draw.normal(size=(4, 3)), -draw.random(4), 1e5, ">="),
        ht.Penalty([[1, 1, 1]], 0.2, 1e5),
    ]
    pulse = ht.Piecewise([0, 4, 4.01, 4.02, 10], [0, 0, 20, 0, 0])
    design = ht.Design(
        ht.Quadratic(-0.3 * np.eye(3), draw.normal(size=3), penalties=walls),
        ht.Neuron(output="linear", width=2, tau=30),
        ht.Anneal(duration=10, initial=0.0, inputs={1: pulse}),
        ht.Hardware(topology="active", tolerance=tolerance),
    )
    trace, board = ht.run(design, engine="reference", samples=41), as_built(ht.build(design)).dynamics

    def slope(t, u):
        return (board.force(board.outputs(u)[None], t)[0] - board.leak * u) / board.capacitance

    u, path = np.zeros(3), []
    for span in ((0, 4), (4, 4.02), (4.02, 10)):
        piece = solve_ivp(slope, span, u, "LSODA", rtol=1e-8, atol=1e-10, dense_output=True)
        u = piece.y[:, -1]
        path += [piece.sol(t) for t in trace.time if span[0] < t <= span[1]]
    assert trace.u[1:] == pytest.approx(np.array(path), abs=2e-4)
