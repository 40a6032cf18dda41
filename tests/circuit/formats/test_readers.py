"""Every reader: the right values, files as people save them, and clean refusals."""

import csv
import dataclasses
import inspect
import io
import re
import tracemalloc

import numpy as np
import pytest
import scipy.io
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import PROGRAMS, SAMPLES
from scipy import sparse

import hoptank
from hoptank.circuit.formats.files import read_problem
from hoptank.circuit.problems.registry import BY_KEY
from hoptank.designs.tables import problem_from

pytestmark = pytest.mark.filterwarnings("ignore::hoptank.DesignNote")


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def problem(name, content=None, format=None):
        usual, text = SAMPLES.get(name, (None, ""))
        content = text if content is None else content
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_problem(folder / name, format or usual)[0]

    return problem


def plain(value):
    return (value.toarray() if sparse.issparse(value) else np.array(value, dtype=object)).tolist()


def contents(problem):
    return [plain(getattr(problem, field.name)) for field in dataclasses.fields(problem)]


def saved(save, *arrays, **named):
    file = io.BytesIO()
    save(file, *arrays, **named)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "outputs", "objective", "sense"),
    [
        ("five.tsp", np.eye(5), 30 + 40 + 30 + 23 + 24, "minimise"),
        ("oneway.atsp", np.eye(4), 1 + 2 + 3 + 4, "minimise"),
        ("oneway.atsp", np.eye(4)[::-1], 40 + 70 + 90 + 30, "minimise"),
        ("graph.txt", [1, -1, -1, 1], 1 - 2 + 3 + 1, "maximise"),
        ("small.qubo", [1, 1, -1], -1 + 2.5 - 4, "minimise"),
        ("bqp.txt", [1, 1, -1], 5 - 2 * 3, "maximise"),
        ("box.in", [0.5, 1, 0], -1 + 3 + 1 + 1 - 1, "maximise"),
        ("ring.col", np.eye(3)[[0, 1, 0, 1, 2]], 3, "minimise"),
        ("three.cnf", [1, 1, -1, 1], 3, "maximise"),
        ("sparse.mtx", [1, 1, -1], 2 * 1.5 + 2 * 2 + 4, "minimise"),
        ("dense.mtx", [1, 1], 1 + 25 - 3 + 4, "minimise"),
        ("miles.csv", np.eye(4), 12.5 + 4 + 6 + 9, "minimise"),
        ("costs.csv", np.eye(4), 9 + 4 - 1 + 4, "minimise"),
        ("edges.csv", [1, -1, -1, -1], 1.5 + 3, "maximise"),
    ],
)
def test_a_sample_poses_the_problem_that_it_states(read, name, outputs, objective, sense):
    problem = read(name)
    assert (problem.decode(np.ravel(outputs)).objective, problem.sense) == (objective, sense)


def test_latitude_and_longitude_give_kilometres(read):
    tour = read("x.csv", "lon,lat,city\n0,0,Gulf\n0,90,Pole\n90,0,Ocean\n")
    assert tour.length(["Gulf", "Pole", "Ocean"]) == pytest.approx(3 * 10_007.557)


def _fields(separator):
    return lambda text: "\n".join(
        line if line.startswith("%%") else re.sub("[ ,]", separator, line) for line in text.split("\n")
    )


RESAVED = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "tabs": _fields("\t"),
    "semicolons": _fields(";"),
    "decimal commas": lambda text: _fields(";")(text).replace(".", ","),
    "empty rows": lambda text: "\n" + text.replace("\n", "\n\n"),
    "comments": lambda text: text.replace("\n", "\n# checked, 2 of 3\n"),
    "title": lambda text: "My problem\n" + text,
    "no last line": lambda text: text.removesuffix("EOF\n").rstrip(),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, name):
    clean = contents(read(name))
    for change, resave in RESAVED.items():
        assert contents(read(name, resave(SAMPLES[name][1]))) == clean, change


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("five.tsp", SAMPLES["five.tsp"][1].lower()),
        ("graph.txt", SAMPLES["graph.txt"][1] + "2 1 1\n"),
        ("graph.txt", SAMPLES["graph.txt"][1].replace("4 5", "4 6") + "2 1 1\n"),
        ("ring.col", SAMPLES["ring.col"][1].replace("5 5", "5 7") + "e 2 1\ne 1 5\n"),
        ("three.cnf", "p cnf 4 3\n1 -2\n3 0 -1 4 0\n2 -3 -4 0\n%\n0\n"),
        ("cities.csv", SAMPLES["cities.csv"][1].replace("x,y\n", "X (km),Y (km)\n")),
        ("places.csv", "# " + SAMPLES["places.csv"][1]),
        ("points.csv", ",0,1\n0,0.5,0\n1,30,1.25\n2,31.5,40\n3,-3,40\n4,12,20.75\n"),
    ],
)
def test_other_spellings_of_the_same_numbers(read, name, text):
    assert contents(read(name, text))[:4] == contents(read(name))[:4]


def test_a_matrix_whose_cities_are_letters_has_no_x_or_y(read):
    letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    distances = np.abs(np.subtract.outer(range(26), range(26)))
    rows = [["", *letters], *([letter, *row] for letter, row in zip(letters, distances, strict=True))]
    tour = read("x.csv", "\n".join(",".join(map(str, row)) for row in rows), "tsp")
    assert tour.length(letters) == 50


@pytest.mark.parametrize(
    ("name", "old", "new", "line"),
    [
        ("five.tsp", "5 -12.5 20.25\nEOF\n", "", 10),
        ("five.tsp", "4 0.0 40.0", "3 0.0 40.0", 10),
        ("five.tsp", "2 30.0 0.0", "2 30.0", 8),
        ("five.tsp", "EUC_2D", "EUC_4D", 5),
        ("oneway.atsp", "TYPE: ATSP", "TYPE: TSP", 8),
        ("oneway.atsp", "4 80 90 9999", "4 80", 10),
        ("graph.txt", "3 4 1\n", "", 5),
        ("graph.txt", "3 4 1", "2 1 7", 6),
        ("graph.txt", "2 4 3", "2 5 3", 5),
        ("small.qubo", "1 2 2\n", "", 6),
        ("small.qubo", "1 2 2", "1 0 -4", 7),
        ("bqp.txt", "3 3 -1\n", "3 3", 6),
        ("box.in", "-3 -7 4\n", "", 4),
        ("box.in", "2 6", "2 nan", 4),
        ("ring.col", "e 5 1\n", "", 6),
        ("three.cnf", "-4 0\n", "", 5),
        ("three.cnf", "-1 4", "-1 5", 4),
        ("sparse.mtx", "3 3 4\n", "", 5),
        ("dense.mtx", "\n4\n", "\n4\n5\n", 7),
        ("cities.csv", "Ash,0.5", "Ash,n/a", 2),
        ("cities.csv", "Ash,0.5,0", "Ash,,", 2),
        ("cities.csv", "20.75\n", "20.75\nTotal,1270,102\n", 7),
        ("cities.csv", "x,y\n", "x,y\n,km,km\n", 2),
        ("points.csv", "0.5,0", "#DIV/0!,0", 1),
        ("costs.csv", "5,8,-1,8", "5,8", 3),
        ("miles.csv", "4,1100", '4,"1,100"', 3),
        ("miles.csv", "B,12.5,0,4,1100", 'B,"12,5",0,4,1.100', 3),
        ("edges.csv", "c,d", "c,", 4),
    ],
)
def test_a_short_or_contradictory_file_is_refused_at_its_line(command, tmp_path, name, old, new, line):
    format, text = SAMPLES[name]
    (tmp_path / name).write_text(text.replace(old, new))
    status, _, error = command("solve", name, *(["--format", format] if format else []))
    assert status == 2
    assert f"line {line}:" in error


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("five.tsp", "DIMENSION : 5", "DIMENSION : 2000000000"),
        ("graph.txt", "4 5", "4000000000 5"),
        ("graph.txt", "4 5", "4 1e15"),
        ("small.qubo", "0 3 3 2", "0 3000000000 3 2"),
        ("bqp.txt", "1\n3 4", "1\n3000000000 4"),
        ("box.in", "3\n2 -1", "100000\n2 -1"),
        ("ring.col", "edge 5", "edge 5000000000"),
        ("three.cnf", "cnf 4", "cnf 4000000000"),
        ("sparse.mtx", "3 3 3", "3000000000 3000000000 3"),
        ("dense.mtx", "2 2", "90000 90000"),
    ],
)
def test_an_absurd_size_is_refused_before_anything_is_made(read, name, old, new):
    tracemalloc.start()
    with pytest.raises(hoptank.InputError, match=r"line \d+:.*(limit|whole number)"):
        read(name, SAMPLES[name][1].replace(old, new))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1e6


def test_an_array_header_is_checked_before_the_array_is_made(read):
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    with pytest.raises(hoptank.InputError, match="over the limit"):
        read("x.npy", saved(np.lib.format.write_array_header_1_0, header), "qubo")


def test_an_array_of_objects_is_never_unpickled(read):
    with pytest.raises(hoptank.InputError, match="not a whole file of numbers"):
        read("x.npy", saved(np.save, np.array([{}])), "qubo")


MATRIX = np.array([[0, 2.5, 0], [2.5, 0, -1], [0, -1, 4]])
WRITTEN = {
    "a.npy": saved(np.save, MATRIX),
    "b.npz": saved(np.savez_compressed, MATRIX),
    "c.npz": saved(sparse.save_npz, sparse.csr_array(MATRIX), compressed=False),
    "d.mtx": saved(scipy.io.mmwrite, MATRIX),
    "e.mtx": saved(scipy.io.mmwrite, sparse.coo_array(MATRIX)),
    "f.mtx": saved(scipy.io.mmwrite, sparse.coo_array(MATRIX), symmetry="general"),
    "g.csv": saved(np.savetxt, MATRIX, delimiter=","),
}


@pytest.mark.parametrize("name", WRITTEN)
def test_what_numpy_and_scipy_write(read, name):
    assert plain(read(name, WRITTEN[name], "qubo").matrix) == MATRIX.tolist()
    with pytest.raises(hoptank.InputError, match="give --format"):
        read(name, WRITTEN[name])


def test_named_arrays_state_their_own_problem(read):
    problem = read("x.npz", saved(np.savez, J=MATRIX, h=[1, 2, 3]))
    assert problem.decode(np.ones(3)).objective == MATRIX.sum() + 6


@pytest.mark.parametrize("side", ["UPPER", "LOWER"])
@pytest.mark.parametrize("diagonal", ["", "DIAG_"])
@pytest.mark.parametrize("way", ["ROW", "COL"])
def test_every_matrix_layout(read, side, diagonal, way):
    distances = np.add.outer(*[2 ** np.arange(5)] * 2) * (1 - np.eye(5))
    places = [(i, j) if way == "ROW" else (j, i) for i in range(5) for j in range(5)]
    listed = [distances[i, j] for i, j in places if (diagonal if i == j else (i < j) == (side == "UPPER"))]
    text = (
        f"DIMENSION: 5\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {side}_{diagonal}{way}\n"
        f"EDGE_WEIGHT_SECTION\n{' '.join(map(str, listed))}"
    )
    assert plain(read("x.tsp", text).distances) == distances.tolist()


@pytest.mark.parametrize(
    ("kind", "place", "distance"),
    [
        ("EUC_2D", "1.5 2", 3),
        ("CEIL_2D", "3 4.1", 6),
        ("MAN_2D", "3 -4.4", 7),
        ("MAX_2D", "3 -4.5", 5),
        ("ATT", "30 40", 16),
        ("GEO", "0.30 0", 56),
        ("EUC_3D", "2 3 6", 7),
        ("MAN_3D", "2 3 -6", 11),
        ("MAX_3D", "2 3 -6", 6),
        ("XRAY1", "350 3 6", 1000),
        ("XRAY2", "350 3 6", 800),
    ],
)
def test_every_weight_type(read, kind, place, distance):
    origin = " 0" * len(place.split())
    text = f"DIMENSION: 3\nEDGE_WEIGHT_TYPE: {kind}\nNODE_COORD_SECTION\n1{origin}\n2 {place}\n3{origin}"
    assert read("x.tsp", text).distances[0, 1] == distance


def test_every_published_tour_measures_its_optimum(data):
    optima = dict(csv.reader((data / "tsplib/optima.csv").read_text().splitlines()))
    names = [path.name.removesuffix(".opt.tour") for path in (data / "tsplib").glob("*.opt.tour")]
    assert len(names) >= 10
    for name in names:
        tour = read_problem(data / f"tsplib/{name}.tsp")[0]
        assert tour.length(hoptank.read_tour(data / f"tsplib/{name}.opt.tour")) == float(optima[name]), name


def test_the_two_spellings_of_a_published_qubo_agree(data):
    for instance in (1, 2, 3):
        listed = read_problem(data / "qubo/bqp50.txt", "orlib", instance=instance)[0].matrix
        single = read_problem(data / f"qubo/bqp50_{instance}.qubo")[0].matrix
        assert plain(listed) == plain((single + single.T) / 2)


WORDS = [
    b"",
    b"\n",
    b" ",
    b",",
    b";",
    b'"',
    b"-",
    b"0",
    b"-1",
    b"1e400",
    b"1e300",
    b"nan",
    b"9" * 30,
    b"EOF",
    b"\0",
]
EDITS = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 12), st.sampled_from(WORDS) | st.binary(max_size=3)),
    min_size=1,
    max_size=3,
)


@pytest.mark.parametrize("name", [*SAMPLES, *PROGRAMS, *WRITTEN])
@settings(max_examples=60)
@given(edits=EDITS)
def test_a_damaged_file_is_read_or_cleanly_refused(read, name, edits):
    content = WRITTEN.get(name) or (PROGRAMS.get(name) or SAMPLES[name][1]).encode()
    for share, length, word in edits:
        place = int(share * len(content))
        content = content[:place] + word + content[place + length :]
    try:
        outcome = read(name, content, "qubo" if name in WRITTEN else None)
    except hoptank.InputError as error:
        outcome = str(error)
    assert isinstance(outcome, hoptank.Problem) or name in outcome


VALUES = st.recursive(
    st.sampled_from([0, 1, -1, 2.5, True, "a", "", {}]), lambda inner: st.lists(inner, max_size=3)
)


@pytest.mark.parametrize("key", BY_KEY)
@settings(max_examples=25)
@given(data=st.data())
def test_any_problem_table_is_read_or_cleanly_refused(key, data):
    parameters = inspect.signature(BY_KEY[key]).parameters
    needed = [name for name, each in parameters.items() if each.default is each.empty]
    table = {name: data.draw(VALUES) for name in (*needed, data.draw(st.sampled_from(list(parameters))))}
    if data.draw(st.booleans()):
        table[key] = [[0, 1, 1], [1, 0, 1], [1, 1, 0]]
    try:
        outcome = problem_from(table)
    except hoptank.InputError as error:
        outcome = str(error)
    assert isinstance(outcome, hoptank.Problem) or outcome.startswith("problem")


def test_an_array_header_that_is_no_python_is_refused(read):
    with pytest.raises(hoptank.InputError, match="not a whole file of numbers"):
        read("x.npy", WRITTEN["a.npy"].replace(b"'<f8'", b"',,8'"), "qubo")
