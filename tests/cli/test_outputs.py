"""No output lands on an input, no name hides a file, and any text can be printed."""

import io
import os
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import hoptank as ht
from hoptank.cli.entry import main

TOWNS = "name,x,y\nA,0,0\nB,3,0\nC,3,4\nD,0,4\n"
PAIR = "[energy]\ncoupling = [[0, -1], [-1, 0]]\n[anneal]\nduration = 2\n"
AMP = ".subckt amp inp inn vp vn out\nG1 0 a inp inn 1\nR1 a 0 1e6\nC1 a 0 1e-8\nE1 out 0 a 0 1\n.ends\n"
SWEEP = ("sweep", "--boards", 1, "--runs", 1, "--workers", 1)


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    """Some designs in the working folder. Every file that is here at the start must end as it began."""
    monkeypatch.chdir(tmp_path)
    files = {
        "towns.csv": TOWNS,
        "d.toml": '[problem]\nfile = "towns.csv"\n',
        "pair.toml": PAIR,
        "amp.lib": AMP,
        "amp.toml": PAIR + '[circuit]\namplifier = "opamp"\nopamp_file = "amp.lib"\n',
        "corners.lib": ".lib typical\nRprobe x0 0 10k\n.endl\n",
    }
    for name, text in files.items():
        Path(name).write_text(text)
    yield
    assert {name: Path(name).read_text() for name in files} == files


@pytest.mark.parametrize("victim", ["d.toml", "towns.csv"])
@pytest.mark.parametrize(
    "arguments",
    [
        ("netlist", "-o"),
        ("run", "--trace"),
        ("check", "--report"),
        ("solve", "--report"),
        *(("export", option) for option in ("--bom", "--kicad", "--schematic")),
        *((*SWEEP, option) for option in ("--table", "--report", "--store")),
    ],
)
def test_no_command_writes_over_what_its_design_reads(arguments, victim, command):
    status, _, error = command(*arguments, victim, "d.toml")
    assert status == 2
    assert f"{victim} is the input" in error


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_nor_through_a_link(link, command):
    link("towns.csv", "other.svg")
    status, _, error = command(*SWEEP, "d.toml", "--plot", "other.svg")
    assert status == 2
    assert "other.svg is the input (the same file as" in error


@pytest.mark.parametrize(
    "derive",
    [
        lambda design: design,
        lambda design: design.problem,
        lambda design: design.model,
        lambda design: replace(design, circuit=ht.Hardware(topology="active")),
        lambda design: ht.load(design, settings={"problem.preset": "paper"}),
    ],
)
def test_nor_does_the_api_from_another_folder(derive, tmp_path, monkeypatch):
    derived = derive(ht.load("d.toml"))
    with monkeypatch.context() as elsewhere, pytest.raises(ht.InputError, match="is the input"):  # noqa: PT012
        elsewhere.chdir(tmp_path.parent)
        ht.export(derived, bom=tmp_path / "towns.csv")


def test_nor_does_a_report():
    with pytest.raises(ht.InputError, match="is the input"):
        ht.report(ht.solve("d.toml", runs=2), "towns.csv")


def test_one_command_may_write_what_the_last_one_read(command):
    Path("old.toml").write_text(PAIR)
    assert command("netlist", "old.toml")[0] == command("netlist", "pair.toml", "-o", "old.toml")[0] == 0


@pytest.mark.parametrize("name", ["tsp10", "rastrigin3"])
def test_a_file_comes_before_the_built_in_of_its_name(name):
    Path("beside").mkdir()
    Path("beside/d.toml").write_text(f'[problem]\nfile = "{name}"\n')
    for path, source in ((Path("beside", name), "beside/d.toml"), (Path(name), name)):
        path.write_text("p edge 2 1\ne 1 2\n")
        with pytest.warns(ht.DesignNote, match="read in place of the built-in"):
            assert isinstance(ht.load(source).problem, ht.Colouring)


def test_a_folder_hides_no_built_in():
    Path("tsp10").mkdir()
    assert ht.load("tsp10").model.size == 100


def test_what_a_terminal_cannot_encode_or_would_obey_is_escaped(monkeypatch):
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert main(["netlist", "pair.toml", "-o", "Łódź\x1b[2J.cir"]) == 0
    assert rb"\u0141" + "ó".encode("cp1252") + rb"d\u017a\x1b[2J.cir" in sys.stdout.buffer.getvalue()


@pytest.mark.parametrize(
    "arguments",
    [
        ("netlist", "amp.toml", "-o"),
        ("run", "pair.toml", "--set=circuit.amplifier=opamp", "--set=circuit.opamp_file=amp.lib", "--trace"),
        (*SWEEP, "pair.toml", "--set=circuit.amplifier=opamp", "--vary=circuit.opamp_file=amp.lib", "-o"),
    ],
)
def test_no_command_writes_over_an_op_amps_model(arguments, command):
    status, _, error = command(*arguments, "amp.lib")
    assert status == 2
    assert "amp.lib is the input" in error


def test_nor_over_one_that_was_named_in_python():
    ht.Hardware(amplifier="opamp", opamp_file="amp.lib")
    with pytest.raises(ht.InputError, match="is the input"):
        ht.export("pair.toml", kicad="amp.lib")


@pytest.mark.parametrize("card", [".include amp.lib", ".lib corners.lib typical"])
def test_no_report_replaces_a_checked_deck_or_what_it_includes(card, command, short_law):
    text = ht.netlist("pair.toml").text.replace("\n.options", f"\n{card}\n.options", 1)
    Path("deck.cir").write_text(text)
    for victim in ("deck.cir", card.split()[1]):
        status, _, error = command("check", "pair.toml", "--netlist", "deck.cir", "--report", victim)
        assert status == 2
        assert "is the input" in error
    assert Path("deck.cir").read_text() == text
