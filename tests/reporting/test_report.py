"""Reports: whole, offline, safe with any text, and enough to repeat the run."""

import gzip
import html
import re
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from networks import random_design

import hoptank as ht

MARKUP = "<script>alert(1)</script>$\\bad{$"


def headings(page):
    return re.findall(r"<h2>(.*)</h2>", page)


def test_a_check_report_has_every_part_and_needs_no_other_file(command):
    status, out, _ = command("check", "doublewell", "--seed", 3, "--report", "out.html")
    page = Path("out.html").read_text()
    assert status == 0
    assert out.splitlines()[0] in page
    assert headings(page) == [
        "The check",
        "Circuit and reference",
        "Energy and schedules",
        "Samples against the law",
        "Parts",
        "To repeat it",
    ]
    assert "hoptank check doublewell --seed 3" in page
    assert re.search(r"Seed 3\. hoptank .* ngspice \d+", page)
    assert re.findall(r'(?:src|href)="(\w+)', page) == ["data"] * 3


@pytest.mark.parametrize(
    "design",
    [
        random_design(
            3, 0, tau=np.inf, duration=2, temperature=ht.Geometric(0.3, 0.01), inputs={1: ht.Sine(1, 1)}
        ),
        ht.Design(ht.Quadratic(np.eye(2), penalties=[ht.Penalty([[1, 2]], 1, 3, "<=")])),
        "tiltedwell",
        "maxcut10",
    ],
)
def test_the_design_in_a_report_rebuilds_the_same_circuit(design, tmp_path):
    page = ht.report(ht.solve(design, runs=2))
    text = re.search(r'<pre id="design">(.*?)</pre>', page, re.DOTALL)[1]
    (tmp_path / "again.toml").write_text(html.unescape(text))
    assert ht.netlist(tmp_path / "again.toml").text == ht.netlist(design).text


def test_users_text_stays_text(command):
    name = Path("<img src=x onerror=alert(1)>.csv")
    name.write_text(f"name,x,y\n{MARKUP},0,0\nb,0,1\nc,1,1\nd,1,0\n")
    assert command("solve", name, "--report", "out.html")[0] == 0
    page = Path("out.html").read_text()
    assert "<script" not in page
    assert "<img src=x" not in page
    assert html.escape(MARKUP) in page


def test_a_failed_check_is_reported_and_the_deck_is_never_overwritten(command, short_law):
    design = ("doublewell", "--set", "anneal.duration=5")
    command("netlist", *design, "--set", "energy.bias=0.5", "-o", "deck.cir")
    assert command("check", *design, "--netlist", "deck.cir", "--report", "deck.cir")[0] == 2
    assert command("check", *design, "--netlist", "deck.cir", "--report", "out.html")[0] == 1
    assert 'failed">FAILED: Ibias0, at neuron 0' in Path("out.html").read_text()


def test_900_neurons_make_a_small_page(monkeypatch):
    monkeypatch.setattr("hoptank.sim.check.cross_check._PATH_SECONDS", 2.0)
    assert len(ht.report(ht.check(nx.random_regular_graph(6, 900, seed=0)))) < 5e6


def test_a_sweep_report_holds_its_table(command):
    arguments = ("--vary", "circuit.tolerance=1%,20%", "--boards", 2, "--runs", 4, "--workers", 1)
    assert command("sweep", "maxcut10", *arguments, "--report", "out.html")[0] == 0
    assert re.findall(r"<tr><td>(0\.\d+)</td>", Path("out.html").read_text()) == ["0.01", "0.2"]


def test_a_drawn_tour_is_as_long_as_the_answer_says():
    solution = ht.solve("tsp10", runs=4)
    route = ht.plot_answer(solution.problem, solution.best).axes[0].lines[0].get_xydata()
    assert np.hypot(*np.diff(route, axis=0).T).sum() == pytest.approx(solution.best.objective)


def test_a_drawn_cut_has_the_answers_edges():
    solution = ht.solve(nx.petersen_graph(), runs=8)
    cut, uncut, _ = ht.plot_answer(solution.problem, solution.best).axes[0].collections
    assert (len(cut.get_segments()), len(uncut.get_segments())) == (12, 3)


@pytest.mark.parametrize(
    "problem",
    [
        ht.MaxCut(nx.Graph([("Ann", MARKUP), (MARKUP, "Cy")])),
        ht.Assignment([[1, 5], [4, 2], [9, 9]], column_labels=["Ann", MARKUP]),
    ],
)
def test_an_answer_is_drawn_with_its_own_names(problem):
    figure = ht.plot_answer(problem, ht.solve(problem, runs=8).best)
    figure.draw_without_rendering()
    (axes,) = figure.axes
    assert {"Ann", MARKUP[:20]} <= {text.get_text() for text in (*axes.texts, *axes.get_yticklabels())}


def test_a_packed_problem_is_quoted_as_text(command):
    Path("pair.col.gz").write_bytes(gzip.compress(b"p edge 2 1\ne 1 2\n"))
    assert command("solve", "pair.col.gz", "--report", "out.html")[0] == 0
    assert "p edge 2 1" in Path("out.html").read_text()
