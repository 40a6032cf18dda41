"""Which reader a file or a model goes to, its sense and its names, and programs from other tools."""

import gzip
import itertools
import json

import dimod
import networkx
import numpy as np
import pytest
from samples import PROGRAMS, SAMPLES

import hoptank
from hoptank.circuit.formats.dimod_models import from_dimod
from hoptank.circuit.formats.files import read_problem

pytestmark = pytest.mark.filterwarnings("ignore::hoptank.DesignNote")

TRIPLES = "2 3\n1 1 -1\n1 2 2\n2 2 -3\n"


@pytest.fixture
def saved(tmp_path):
    def path(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return path


@pytest.mark.parametrize("name", [*SAMPLES, *PROGRAMS])
def test_any_format_may_be_compressed(saved, name):
    format, text = SAMPLES.get(name) or (None, PROGRAMS[name])
    plain = read_problem(saved(name, text), format)[1]
    packed = read_problem(saved(f"{name}.GZ", gzip.compress(text.encode())), format)[1]
    assert (packed.problem, packed.size) == (plain.problem, plain.size)


def test_gzip_that_is_cut_short_or_unpacks_past_the_limit_is_refused(saved, monkeypatch):
    packed = gzip.compress(b"\n" * 3_000_000)
    with pytest.raises(hoptank.InputError, match="not a whole gzip file"):
        hoptank.load(saved("a.tsp.gz", packed[:-9]))
    monkeypatch.setattr("hoptank.circuit.inputs.MAX_BYTES", 10**6)
    with pytest.raises(hoptank.InputError, match="limit of 1 MB"):
        hoptank.load(saved("a.tsp.gz", packed))


@pytest.mark.parametrize(
    ("name", "text", "objective", "names"),
    [
        ("G0", "4 4\n1 2 1\n2 3 1\n3 4 1\n4 1 1\n", 4, None),
        ("zero.rudy", "3 3\n0 1 1\n1 2 1\n0 2 1\n", 2, ("0", "1", "2")),
        ("q.qubo", "p qubo 0 2 2 1\n0 0 -1\n1 1 3\n0 1 2\n", -1, ("0", "1")),
        (
            "tiny.lp",
            "Maximize\n obj: 3 a + 2 B\nSubject To\n c1: a + B <= 1\nBinary\n a B\nEnd\n",
            3,
            ("a", "B"),
        ),
        ("no extension", PROGRAMS["plan.lp"], 19.5, ("a", "b", "c")),
        ("no extension", PROGRAMS["plan.mps"], 19.5, ("a", "b", "c")),
    ],
)
def test_a_file_is_solved_without_a_format(saved, name, text, objective, names):
    solution = hoptank.solve(saved(name, text))
    assert (solution.best.objective, solution.problem.names) == (pytest.approx(objective, rel=1e-2), names)


def test_a_loop_is_ignored_with_a_note(saved):
    with pytest.warns(hoptank.DesignNote, match="node 2 has an edge to itself"):
        assert hoptank.solve(saved("a.col", "p edge 3 4\ne 1 2\ne 2 3\ne 2 2\ne 2 2\n")).best.objective == 2


@pytest.mark.parametrize(
    ("name", "text", "options"),
    [
        ("b.sparse", TRIPLES, []),
        ("b.txt", TRIPLES, ["--format", "qubo"]),
        ("b.txt", TRIPLES, ["--format", "orlib"]),
        ("b.txt", "1\n" + TRIPLES, ["--format", "qubo"]),
    ],
)
def test_triples_need_their_sense_on_any_command(command, saved, name, text, options):
    path = saved(name, text)
    status, _, error = command("netlist", path, *options)
    assert (status, "give --minimise or --maximise" in error) == (2, True)
    assert command("netlist", path, *options, "--minimise")[0] == 0
    for sense, best in (("--minimise", -3), ("--maximise", 0)):
        assert json.loads(command("solve", path, *options, sense, "--json")[1])["best"]["objective"] == best


def test_triples_with_a_diagonal_are_not_taken_for_a_graph(saved):
    with pytest.raises(hoptank.InputError, match="could be a QUBO"):
        hoptank.load(saved("b.txt", TRIPLES))


@pytest.mark.parametrize(
    ("name", "content", "named"),
    [
        ("a.wcnf", "h 1 2 0\n", "weighted MaxSAT"),
        ("a.cnf", "c old style\np wcnf 2 1 10\n10 1 2 0\n", "weighted MaxSAT"),
        ("a.xlsx", b"PK\x03\x04\xff", "Excel"),
        ("a.csv", b"PK\x03\x04\xffxl/workbook.xml", "Excel"),
        ("a.tar.gz", gzip.compress(b"a"), "archive"),
        ("a.tsp", gzip.compress(b"a"), "gzip"),
        ("a.txt", '{"nodes": []}', "JSON"),
        ("a.lp", "/* a model */\nmax: 3x + 2y;\nc1: x + y <= 4;\n", "lp_solve"),
        ("a.graphml", "<graphml/>", "GraphML"),
    ],
)
def test_a_format_that_is_not_read_is_named(saved, name, content, named):
    with pytest.raises(hoptank.InputError, match=f"{named}.*not supported"):
        hoptank.load(saved(name, content))


def terms(program):
    limits = program.limits
    return (
        program.sense,
        [(v.name, v.low, v.high, v.stride) for v in program.variables],
        (program.quadratic + program.quadratic.T).toarray().tolist(),
        [*program.linear, program.offset],
        np.column_stack([limits.low, limits.matrix.toarray(), limits.high]).tolist(),
    )


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("plan.lp", "", ""),
        ("plan.lp", "\n", "\r"),
        ("plan.lp", "\\ a", "\ufeff\\ a"),
        ("plan.mps", "", ""),
        ("plan.mps", "OBJSENSE\n    MAX", "OBJSENSE MAXIMIZE"),
        ("plan.mps", "OBJSENSE\n    MAX", "*SENSE:Maximize"),
    ],
)
def test_a_program_keeps_every_term(saved, name, old, new):
    assert terms(read_problem(saved(name, PROGRAMS[name].replace(old, new)))[0]) == (
        "maximise",
        [("a", 0, 1, 1), ("b", 0, 4, 1), ("c", -1, 2.5, 0)],
        [[0, 1, 0], [1, 0, 0], [0, 0, 0]],
        [3, 2, 1, 5],
        [[-np.inf, 1, 1, 2, 4], [0.5, 0, 1, -1, np.inf]],
    )


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("plan.lp", PROGRAMS["plan.lp"], "", "number of variables is 0"),
        ("plan.lp", "End\n", "", "expected `end`"),
        ("plan.lp", "2 c <= 4", "2 c + 1 <= 4", "line 5: a constant"),
        ("plan.lp", "2 c <= 4", "1e-13 c <= 4", "ignored"),
        ("plan.lp", "2 c <= 4", "[ c^2 ] <= 4", "quadratic constraints"),
        ("plan.lp", "End", "Semi-continuous\n c\nEnd", "'c' is semi-continuous"),
        ("plan.mps", "c c2 -1", "c c3 -1", "declare every row"),
        ("plan.mps", "R c1 4", "R c3 4", '"c3" in RHS section is not defined'),
        ("plan.mps", "UP B b", "UP B d", "'d' is not declared"),
        ("plan.mps", "c1 2\n", "c1\n", "line 14"),
        ("plan.mps", "ENDATA\n", "", "HiGHS can't read"),
    ],
)
def test_a_program_is_refused_if_any_of_it_would_be_lost(saved, name, old, new, cause):
    with pytest.raises(hoptank.InputError, match=cause):
        hoptank.load(saved(name, PROGRAMS[name].replace(old, new)))


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
def test_a_binary_model_has_dimods_energy_at_every_state(vartype):
    model = dimod.generators.gnp_random_bqm(["b", ("a", 1), 7, "c"], 0.8, vartype, random_state=1)
    problem = hoptank.load(model).problem
    assert problem.names == ("b", "('a', 1)", "7", "c")
    for outputs in itertools.product((-1, 1), repeat=4):
        answer = problem.decode(np.array(outputs))
        assert answer.objective == pytest.approx(
            model.energy(dict(zip(problem.labels, answer.solution, strict=True)))
        )


def test_a_constrained_model_and_its_lp_file_reach_dimods_optimum(saved):
    a, b, n = dimod.Binary("a"), dimod.Binary("b"), dimod.Integer("n", lower_bound=-2, upper_bound=5)
    model = dimod.ConstrainedQuadraticModel()
    model.set_objective(n * n - 7 * n + 2 * a * n - 9 * a - b + 1.5)
    model.add_constraint(a + b + 1 == 2)
    model.add_constraint(n - 2 * a >= 1)
    best = dimod.ExactCQMSolver().sample_cqm(model).filter(lambda run: run.is_feasible).first
    for source in (model, saved("m.lp", dimod.lp.dumps(model))):
        solution = hoptank.solve(source)
        assert solution.best.objective == best.energy
        assert solution.by_name == best.sample


def test_a_quadratic_model_keeps_its_spins_and_endless_bounds():
    _, variables, *_ = terms(from_dimod(dimod.Spin("s") - dimod.Real("r") + dimod.Integer("n")))
    assert variables == [("s", -1, 1, 2), ("r", 0, np.inf, 0), ("n", 0, np.inf, 1)]


def test_a_model_that_would_lose_a_constraint_is_refused():
    a, b = dimod.Binaries("ab")
    for constraint, weight in ((a * b <= 0, None), (a + b <= 1, 2.0)):
        model = dimod.ConstrainedQuadraticModel()
        model.add_constraint(constraint, label="pair", weight=weight)
        with pytest.raises(hoptank.InputError, match="'pair' is soft or quadratic"):
            hoptank.load(model)
    with pytest.raises(hoptank.InputError, match="DiscreteQuadraticModel is not supported"):
        hoptank.load(dimod.DiscreteQuadraticModel())


def test_a_networkx_graph_keeps_its_nodes():
    graph = networkx.Graph([("Zoe", "Max"), ("Max", "Abe")])
    assert hoptank.load(graph).problem.names == hoptank.Colouring(graph).names == ("Zoe", "Max", "Abe")


@pytest.mark.parametrize("table", ['file = "a\\u0000b"', "edges = [[0, 1], [1, 0]]\ntrying = [1]"])
def test_a_design_with_an_impossible_value_is_refused(saved, table):
    with pytest.raises(hoptank.InputError, match=r"can't read|has no key 'trying'"):
        hoptank.load(saved("d.toml", f"[problem]\n{table}\n"))
