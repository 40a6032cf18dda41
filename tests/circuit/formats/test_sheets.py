"""CSV files: columns go by their headings, and whatever could mean two things is refused."""

import json

import numpy as np
import pytest

import hoptank

pytestmark = pytest.mark.filterwarnings("ignore::hoptank.DesignNote")

SQUARE = "0,0\n4,0\n4,3\n0,3\n"
RING = "1,2\n2,3\n3,4\n4,1\n1,3\n"
DISTANCES = [[0, 3, 5, 4], [3, 0, 4, 5], [5, 4, 0, 3], [4, 5, 3, 0]]
TURNED = [[0, 4, 5, 3], [4, 0, 3, 5], [5, 3, 0, 4], [3, 5, 4, 0]]
BARE = "0,3,5,4\n3,0,4,5\n5,4,0,3\n4,5,3,0\n"


@pytest.fixture
def load(tmp_path):
    def design(text, format=None, columns=None):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        return hoptank.load(
            tmp_path / "t.csv", format=format, settings=columns and {"problem.columns": columns}
        )

    return design


@pytest.mark.parametrize(
    ("text", "format", "columns", "labels"),
    [
        *[
            (f"{header}\n{SQUARE}", None, None, (1, 2, 3, 4))
            for header in ("X (km),Y [km]", "x_pos,Y-Coord.", "East,North", "#x,y")
        ],
        ("id,xcoord,ycoord,demand\n7,0,0,0\n8,4,0,90\n9,4,3,5\n5,0,3,80\n", None, None, (7, 8, 9, 5)),
        ("y;shop;x;id;name\n0;p;0;1;a\n0;q;4,0;2;b\n3;r;4;3;c\n3;s;0;4;d\n", None, None, tuple("abcd")),
        ("shop,x,y\n007,0,0\n8,4,0\n9,4,3\n5,0,3\n", None, "name=shop", ("007", "8", "9", "5")),
        ("shop,x,y\na,0,0\nb,4,0\na,4,3\n,0,3\n", None, None, ("a (line 2)", "b", "a (line 4)", "(line 5)")),
        (
            'Our towns\nSaved,2024\n\n,,\n,name,x,y\n,"#a",0,0\n,"b, c",4,0\n,c,4,3\n,d,0,3\n',
            None,
            None,
            ("#a", "b, c", "c", "d"),
        ),
        ("x,y,z\n0,0,1\n4,0,7\n4,3,2\n0,3,9\n", None, "z=", (1, 2, 3, 4)),
        ("x,across,y\n9,0,0\n1,4,0\n5,4,3\n2,0,3\n", None, {"x": "Across"}, (1, 2, 3, 4)),
        ("5,0,0\n6,4,0\n7,4,3\n8,0,3\n", None, {"name": 1, "x": 2, "y": 3}, (5, 6, 7, 8)),
        (SQUARE, "points", None, (1, 2, 3, 4)),
        (SQUARE, "tour", None, (1, 2, 3, 4)),
        ("a,0,0\nb,4,0\nc,4,3\nd,0,3\n", None, None, tuple("abcd")),
        (BARE, "tour", None, (1, 2, 3, 4)),
        ("Oak;Pine;Yew;Larch\n" + BARE.replace(",", ";"), "tour", None, ("Oak", "Pine", "Yew", "Larch")),
        (",a,b,c,d\na,0,,,\nb,3,0,,\nc,5,4,0,\nd,4,5,3,0\n", "tour", None, tuple("abcd")),
        (",a,b,c,d\na\nb,3\nc,5,4\nd,4,5,3\n", "tour", None, tuple("abcd")),
        ("km,a,b,c,d\na,-,3,5,4\nb,,-,4,5\nc,,,-,3\nd,,,,-\n", "tour", None, tuple("abcd")),
        (",a,b,c,d\na,-\nb,3,-\nc,5,4,-\nd,4,5,3,-\n", "tour", None, tuple("abcd")),
        (",,w,x,y,z\n0,w,0,3,5,4\n1,x,3,0,4,5\n2,y,5,4,0,3\n3,z,4,5,3,0\n", "tour", None, tuple("wxyz")),
        (",w,x,y,z\nw,99,3,5,4\nx,3,99,4,5\ny,5,4,99,3\nz,4,5,3,99\n", "tour", None, tuple("wxyz")),
        (",a,b,c,d\n0,0,3,5,4\n1,3,0,4,5\n2,5,4,0,3\n3,4,5,3,0\n", "tour", None, tuple("abcd")),
        (",10,20,30,40\n10,0,3,5,4\n20,3,0,4,5\n30,5,4,0,3\n40,4,5,3,0\n", "tour", None, (10, 20, 30, 40)),
        (",A,B,note,C,D\na,0,3,x,5,4\nb,3,0,,4,5\nc,5,4,,0,3\nd,4,5,,3,0\n", "tour", None, tuple("abcd")),
        (",shop,x,y\n0,a,0,0\n1,b,4,0\n2,c,4,3\n3,d,0,3\n", None, None, tuple("abcd")),
        ("id,x,y\n7.0,0,0\n8.0,4,0\n9.0,4,3\n5.0,0,3\n", None, None, (7, 8, 9, 5)),
        ("East,North,West,South\n" + BARE, "tour", None, ("East", "North", "West", "South")),
        ("0\n3,0\n5,4,0\n4,5,3,0\n", "tour", None, (1, 2, 3, 4)),
        ("0,3,5,4\n0,0,4,5\n0,0,0,3\n0,0,0,0\n", "tour", None, (1, 2, 3, 4)),
        ("from,to,distance\na,b,3\na,c,5\na,d,4\nb,c,4\nd,b,5\nc,d,3\nd,c,3\n", "tour", None, tuple("abcd")),
    ],
)
def test_the_corners_of_a_rectangle_however_they_are_given(load, text, format, columns, labels):
    tour = load(text, format, columns).problem
    assert (tour.distances.tolist(), tour.labels) == (DISTANCES if tour.points is None else TURNED, labels)


def test_a_long_table_may_differ_by_direction(load):
    tour = load("from,to,km\na,b,1\nb,c,2\nc,a,3\nb,a,10\nc,b,20\na,c,30\n", "tour").problem
    assert (tour.length("abc"), tour.length("cba")) == (6, 60)


@pytest.mark.parametrize(
    ("text", "format", "columns"),
    [
        *[
            (f"{header}\n{RING}", None, None)
            for header in ("vertex1,vertex2", "From City,To City", "node_a,node_b", "u,v")
        ],
        ("left,right\n" + RING, "maxcut", None),
        (RING, "maxcut", None),
        (",0,1\n0,1,2\n1,2,3\n2,3,4\n3,4,1\n4,1,3\n", "maxcut", None),
        (RING.replace("\n", ",1\n"), "maxcut", None),
        ("Source,Target,Id\n" + RING.replace("\n", ",101\n"), None, None),
        ("a,b,c,weight\n" + RING.replace("\n", ",1,7\n"), None, "source=a,target=B,weight=3"),
        ("4,5\n" + RING.replace("\n", ",1\n"), "maxcut", None),
        ("G,H,I,J\n0,1,1,1\n1,0,1,0\n1,1,0,1\n1,0,1,0\n", "maxcut", None),
        ("0,1,1,1\n,0,1,\n,,0,1\n,,,0\n", "maxcut", None),
    ],
)
def test_a_ring_with_a_chord_however_it_is_given(load, text, format, columns):
    weights = load(text, format, columns).problem.weights.toarray()
    assert weights.tolist() == [[0, 1, 1, 1], [1, 0, 1, 0], [1, 1, 0, 1], [1, 0, 1, 0]]


@pytest.mark.parametrize(
    ("text", "format", "columns", "cause"),
    [
        (RING, None, None, "could be edges or cities"),
        ("1,2,0.5\n3,1,1.5\n2,3,2\n4,1,1\n", None, None, "could be edges or cities"),
        ("0.5,0,90\n4,0.5,5\n4,3,80\n0,3,1\n", None, None, "column 3 of the 3 has only whole numbers"),
        ("1,0.5,0\n2,4,0\n3,4,3\n4,0,3\n", "points", None, "number the rows"),
        ("0,1\n0.5,0\n4,0\n4,3\n", None, None, "number the columns"),
        ("left,right\n" + RING, None, None, "the header, 'left, right', has no"),
        ("a,b,id\n1,2,7\n2,3,8\n3,4,9\n4,1,5\n", "maxcut", None, "the header"),
        ("person,friend\nZoe,Max\nMax,Abe\n", "maxcut", None, "the header"),
        ("a,b\nb,c\nu,v\nv,a\n", None, None, "line 2: this could be data or a title"),
        ("4,5\n" + RING, "maxcut", None, "a count of the nodes and edges"),
        ("1,2,1\n2,3,1\n1,3,1\n", "maxcut", None, "a row of a matrix"),
        ("source,target\nAbe,Max\nmax,Kim\n", None, None, "'Max' and 'max' differ only in letter case"),
        ("source,target\n1,2.0\n2,3.0\n", None, None, "'2.0' and '2' differ"),
        ("source,target\na,b\n#b,c\n", None, None, "comment or data"),
        ("source,target\na,b\nsource,target\nb,c\n", None, None, "repeats the header"),
        ("source,target,w\na,b,1\nb,a,2\n", None, None, "'b' to 'a' is 2 here but 1 earlier"),
        ("source,target,weight,value\na,b,1,2\n", None, None, "'weight' and 'value' could both be weight"),
        ("source,target,weight\na,b,1\nb,c,2\nc,a,3\n", "qubo", None, "suits qubo"),
        ("x,y,lat,lon\n1,2,3,4\n", None, None, "x and y as well as lat and lon"),
        ("x,y\n0,0\n1,5,2\n3,3\n", None, None, "line 3: found 3 cells"),
        ("x,y\n" + SQUARE, None, "x=east", "no row has the headings"),
        ("x,y\n" + SQUARE, None, "x=3", "no such column"),
        ("x,y\n" + SQUARE, None, "x=1,y=1", "two roles"),
        ("x,y\n" + SQUARE, None, "x,y", "expected roles and their columns"),
        ("x,y,a,b\n1,2,3,4\n", None, "weight=a", "takes only x, y"),
        ("from,to,distance\na,b,3\n", None, None, "give --format tour or maxcut"),
        ("from,to\na,b\nb,c\nc,a\n", "tour", None, "needs a distance"),
        ("from,to,d\na,b,3\nb,c,4\n", "tour", None, "no distance from 'a' to 'c'"),
        ("from,to,d\na,b,3\nb,a,9\nb,c,4\na,c,5\n", "tour", None, "differ by direction"),
        (",p,q,r\np,-1,3,-1\nq,3,-1,5\nr,-1,5,-1\n", "tour", None, "from 'p' to 'r' is negative"),
        ("3\n5,4\n4,5,3\n", "tour", None, "diagonal"),
        (",1,2,3\n1,,4,5\n2,4,,6\n3,5,6,\n", "tour", None, "header or data"),
        (",a,b,c\nb,3,0,4\na,0,3,5\nd,5,4,0\n", "tour", None, "differ in their names or order"),
        (",b,a,c\na,3,0,4\nb,0,3,5\nc,5,4,0\n", "tour", None, "differ in their names or order"),
        ("a,b,c\na,0,3,5\nb,3,0,4\nc,5,4,0\n", "tour", None, "found 4 cells, but the header has 3"),
        ("n/a,3,5.5\n3,0,4\n5.5,4,0\n", "tour", None, "header or data"),
        (",2,7\n6,4,3\n5,8,1\n", "assignment", None, "header or data"),
        (",0,1\n0,1,2\n1,2,3\n2,3,4\n3,4,1\n", None, None, "could be edges or cities"),
        ("left,right\nZoe,Max\nMax,7\n7,Zoe\n", "maxcut", None, "line 1: this could be data or a title"),
        ("0,5\n5,0\n", "maxcut", None, "a row of a matrix"),
        ("u,v\n1,2E+00\n2,3\n", None, None, "differ only in how the number is written"),
        ("u,v\n-,-\n1,2\n", None, None, "line 2: this pair lacks an end"),
        ("who,a,b,c\nAnn,1,2,3 km\nBob,4,5,6 km\n", "assignment", None, "'3 km' is not a finite number"),
        ("c,b,a\n5,3,0\n4,0,3\n0,4,5\n", "tour", None, "in one order"),
        (",a,b,c,d\na,0,3,5,4\nb,3,0,4,5\nc,5,4,0,3\n", "tour", None, "square"),
        ("0,1,2,3\n" + BARE, "assignment", None, "number the columns"),
        (",a,b,Total\np,1,2,3\nq,4,5,9\n", "assignment", None, "totals"),
        ("worker,job,hours\nAnn,Saw,1\nBob,Saw,2\nAnn,Sand,3\n", "assignment", None, "list of pairs"),
        ("worker,job,cost\n1,1,1\n2,1,2\n1,2,3\n2,2,5\n", "assignment", None, "list of pairs"),
        ("9,2,7\n6,,3\n5,8,1\n", "assignment", None, "line 2"),
    ],
)
def test_what_could_mean_two_things_is_refused_with_the_cause(load, text, format, columns, cause):
    with pytest.raises(hoptank.InputError) as refusal:
        load(text, format, columns)
    assert cause in str(refusal.value)


def test_a_comma_before_three_digits_is_decimal_where_another_number_shows_it(load):
    assert load("x;y\n0,5;1,125\n2;0\n3;1\n").problem.points[0].tolist() == [0.5, 1.125]


def test_a_free_leg_gets_a_note(load):
    with pytest.warns(hoptank.DesignNote, match="from 1 to 3 is 0"):
        load(BARE.replace("5,4\n3", "0,4\n3"), "tour")


def test_the_output_says_what_was_read_and_answers_by_name(command, tmp_path):
    (tmp_path / "e.csv").write_text("Id,who,whom\n101,Zoe,Max\n102,Max,Abe\n103,Abe,Kim\n")
    arguments = ("e.csv", "--columns", "source=who,target=whom")
    read = (
        "Read e.csv as Max-Cut: 4 nodes, 3 edges. Columns: source = 'who', target = 'whom'. Ignored: 'Id'.\n"
    )
    out = command("solve", *arguments)[1]
    assert out.endswith(read)
    assert "Abe = 1, Kim = -1, Max = -1, Zoe = 1" in out or "Abe = -1, Kim = 1, Max = 1, Zoe = -1" in out
    data = json.loads(command("solve", *arguments, "--json")[1])
    assert data["names"] == ["Abe", "Kim", "Max", "Zoe"]
    assert data["read"] == {
        "file": "e.csv",
        "problem": "Max-Cut",
        "size": {"nodes": 4, "edges": 3},
        "columns": {"source": "who", "target": "whom"},
        "ignored": ["Id"],
    }
    _, deck, error = command("netlist", *arguments)
    assert (deck.splitlines()[-1], error) == (".end", read)


def test_rows_columns_and_variables_keep_their_names(load):
    jobs = load("worker,Saw,Paint\nAnn,9,2\nBob,3,4\nCy,8,8\n", "assignment").problem
    answer = jobs.decode(np.array([0, 1, 1, 0, 0, 0]))
    assert dict(zip(jobs.names, answer.solution, strict=True)) == {"Ann": "Paint", "Bob": "Saw", "Cy": None}
    for format in ("qubo", "ising", "boxqp", "maxcut", "colouring"):
        assert load(",p,q\np,0,1\nq,1,0\n", format).problem.names == ("p", "q")
    assert load("source,target\n10,9\n9,200\n").problem.labels == (9, 10, 200)
