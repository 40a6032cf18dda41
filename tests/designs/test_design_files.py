"""Design files and the command line: the same result however they are typed, or an error that names the place."""

import json
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hoptank as ht

DESIGN = """\
[energy]
coupling = [[0.0, -1.0], [-1.0, 0.0]]
bias = [0.3, -0.2]
[neuron]
output = "bipolar"
width = 1.0
tau = 1.0
[anneal]
duration = 10.0
initial = [0.1, -0.1]
temperature = 0.5
auxiliary = "kinetic"
gamma = {kind = "linear", start = 0.1, end = 0}
[circuit]
topology = "auto"
amplifier = "ideal"
"""


def deck_of(command, text, *arguments):
    Path("d.toml").write_bytes(text.encode())
    return command("netlist", "d.toml", *arguments)


@pytest.mark.parametrize(
    "text", [DESIGN.upper(), "\ufeff" + DESIGN.replace("\n", "\r\n\r\n"), DESIGN.replace(".0", "")]
)
def test_a_design_typed_another_way_gives_the_same_deck(text, command):
    clean = deck_of(command, DESIGN)
    assert clean[0] == 0
    assert deck_of(command, text) == clean


def test_set_overrides_the_file(command):
    changed = DESIGN.replace("tau = 1.0", "tau = inf").replace("start = 0.1", "start = 0.05")
    by_option = deck_of(command, DESIGN, "--set", "neuron.tau=Inf", "--set", "anneal.gamma.start=.05")
    assert by_option == deck_of(command, changed) != deck_of(command, DESIGN)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("temperature", "temprature", "Did you mean temperature?"),
        ("[neuron]", "[neurons]", "Did you mean neuron?"),
        ("[-1.0, 0.0]]", "[nan, 0.0]]", "energy.coupling[1][0] is nan"),
        ("[-1.0, 0.0]]", "[-1.0]]", "energy.coupling[1] has 1 entries"),
        ("[0.3, -0.2]", "[0.3]", "energy.bias has shape (1,)"),
        ("[0.1, -0.1]", "[0.1, 0, 0]", "anneal.initial has shape (3,)"),
        ("= 0.5", "= -0.5", "anneal.temperature is -0.5"),
        ("= 0.5", "= 0,5", "line 11"),
        ("width = 1.0", "width = 0", "neuron.width is 0"),
        ("10.0", '"ten"', "anneal.duration is 'ten'"),
        ('"auto"', '"pasive"', "Did you mean passive?"),
        ('auxiliary = "kinetic"', "", "gamma has nothing to scale"),
        ("start =", "begin =", "anneal.gamma has no key 'begin'"),
    ],
)
def test_bad_input_exits_2_and_names_the_place(old, new, message, command):
    status, out, error = deck_of(command, DESIGN.replace(old, new))
    assert (status, out) == (2, "")
    assert error.startswith("hoptank: error: d.toml: ")
    assert message in error


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["check", "tsp1O"], "Did you mean tsp10?"),
        (["check", "missing.toml"], "can't read missing.toml"),
        (["run", "doublewell", "--seed", "-1"], "seed is -1"),
        (["run", "doublewell", "--set", "duration=3"], "write it like anneal.duration"),
        (["netlist", "doublewell", "-o", "no/such/folder"], "can't write no/such/folder"),
        (["run", "doublewell", "--samples", "999999999999"], "samples is"),
        (["run", "doublewell", "--set", "anneal.duration=1e15"], "the limit is"),
        (["solve", "doublewell", "--set", "anneal.duration=1e15"], "the limit is"),
    ],
)
def test_bad_arguments_exit_2(arguments, message, command):
    status, _, error = command(*arguments)
    assert status == 2
    assert message in error


def test_an_output_never_replaces_the_input(command):
    assert deck_of(command, DESIGN, "-o", "./d.toml")[0] == 2
    assert Path("d.toml").read_text() == DESIGN


def test_json_and_traces_hold_what_the_api_returns(command):
    header = json.loads(deck_of(command, DESIGN, "--json", "-o", "d.cir")[1])
    assert (header["neurons"], header["time_unit"]) == (2, ht.build("d.toml").scales.time_unit)
    assert command("run", "d.toml", "--trace", "t.csv", "--seed", 4)[0] == 0
    table, trace = np.genfromtxt("t.csv", delimiter=",", names=True), ht.run("d.toml", seed=4)
    assert np.column_stack([table["time"], table["x1"]]) == pytest.approx(
        np.c_[trace.time, trace.x[:, 1]], abs=1e-8
    )


def test_a_failed_check_exits_1(command, short_law):
    deck_of(command, DESIGN, "-o", "d.cir", "--set", "energy.bias=[0.3, 0.2]")
    status, out, _ = command("check", "d.toml", "--netlist", "d.cir", "--json")
    assert (status, json.loads(out)["worst_neuron"]) == (1, 1)


KEYS = [
    *(f"energy.{key}" for key in ("coupling", "bias", "offset", "penalties")),
    *(
        f"{table}.{key}"
        for table, kind in (("neuron", ht.Neuron), ("anneal", ht.Anneal), ("circuit", ht.Hardware))
        for key in kind.__dataclass_fields__
    ),
]
VALUES = st.recursive(
    st.floats()
    | st.integers()
    | st.booleans()
    | st.sampled_from(["", "linear", "kinetic", "passive", "search", "bjt"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["kind", "start", "end", "0", "matrix", "coupling"]), inner)
    ),
    max_leaves=4,
)


@pytest.mark.filterwarnings("ignore::hoptank.DesignNote")
@settings(max_examples=400)
@given(st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=2))
def test_any_setting_gives_a_finite_deck_or_a_clean_refusal(changes):
    with suppress(ht.InputError):
        words = ht.netlist("doublewell", settings=changes).text.replace("=", " ").split()
        assert not {"nan", "inf", "-inf"} & set(words)
