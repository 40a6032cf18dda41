"""A formula is read as written or refused with the reason, and is never run."""

import pickle
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hoptank as ht

NAMES = {
    name: getattr(np, name)
    for name in ["sin", "cos", "tan", "atan", "sinh", "cosh", "tanh", "exp", "log", "sqrt", "pi", "e"]
}
LEAVES = st.sampled_from(["x0", "x1", "x0", "x1", "0", "1", "2", "3", "0.5", "1.5", "(-1)", "(-2.5)", "pi"])
EXTREMES = st.sampled_from(["1e30", "1e-30", "1e-320", "999999", "32", "400", "1e999", "x99"])
TOKENS = [
    *[
        "x0",
        "x1",
        "x",
        "X1",
        "x[0]",
        "1",
        "0",
        "2.5",
        "1e30",
        "1j",
        "0x1f",
        "+",
        "-",
        "*",
        "/",
        "**",
        "^",
        "//",
        "%",
        "@",
        "(",
        ")",
        "[",
        "]",
        ",",
        ".",
        ":",
        "=",
        "<",
        "'",
        '"',
        "#",
        "\\",
        "_",
    ],
    *[
        "sin(",
        "log(",
        "sqrt(",
        "exp(",
        "abs(",
        "lambda",
        "if",
        "else",
        "for",
        "in",
        "not",
        "yield",
        "f'",
        "__import__(",
        "True",
    ],
    *" \n\t\0\ud800\N{MINUS SIGN}\N{SUPERSCRIPT TWO}",
]


def formulas(leaves):
    return st.recursive(
        leaves,
        lambda inner: (
            st.builds("({} {} {})".format, inner, st.sampled_from(["+", "-", "*", "/", "**"]), inner)
            | st.builds("{}({})".format, st.sampled_from([*list(NAMES)[:10], "-"]), inner)
        ),
        max_leaves=10,
    )


def loaded(text, **anneal):
    """The design, or None after a refusal that fits on a few lines."""
    try:
        return ht.load(ht.Design(ht.Smooth(text), anneal=ht.Anneal(**anneal)))
    except ht.InputError as error:
        message = str(error)
    assert message.isprintable()
    assert len(message) < 300
    return None


@settings(max_examples=300)
@given(formulas(LEAVES))
def test_an_accepted_formula_has_numpys_value_and_slope(text):
    if design := loaded(f"{text} + x1"):
        x = np.array([[0.31, -0.77], [-0.59, 0.13]])[:, : design.energy.size]

        def value(x):
            floats = re.sub(r"(?<![\w.])(\d+)(?![\w.])", r"\1.0", text)
            return eval(f"{floats} + x1", NAMES | {"x0": x[:, 0], "x1": x[:, -1]})

        assert design.energy(x) == pytest.approx(value(x), rel=1e-7, abs=1e-9)
        slopes = np.column_stack([value(x + 1e-30j * axis).imag * 1e30 for axis in np.eye(x.shape[1])])
        assert -design.model.force(x) == pytest.approx(slopes, rel=1e-6, abs=1e-7)


@pytest.mark.filterwarnings("ignore::hoptank.DesignNote")
@settings(max_examples=150)
@given(formulas(LEAVES | EXTREMES), st.sampled_from(["contraction", "kinetic"]))
def test_extreme_numbers_give_a_finite_network_or_a_refusal(text, auxiliary):
    if design := loaded(text, auxiliary=auxiliary, gamma=0.5):
        x = np.random.default_rng(5).uniform(-1, 1, (8, design.energy.size))
        assert np.isfinite(design.model.potential(x)).all()
        assert np.isfinite(design.model.force(x)).all()


@settings(max_examples=400)
@given(st.lists(st.sampled_from(TOKENS), max_size=12).map("".join) | st.text(max_size=20))
def test_any_text_gives_an_energy_or_a_refusal(text):
    if design := loaded(text):
        assert np.isfinite(design.energy(np.zeros(design.energy.size)))


@pytest.mark.parametrize(
    "text",
    [
        "X0^2 - 3*X1",
        "x_0**2 \N{MINUS SIGN} 3\N{MULTIPLICATION SIGN}x_1",
        "x[0]**2.0 - 3*x[1]",
        "  x0**2   # the bowl\r\n\t- 3*x1  # the tilt\r\n",
        "\N{MATHEMATICAL ITALIC SMALL X}0^2 - sqrt(9,)*x [ 1 ]",
        "ln(e)*x0*x0 + -x1/(1/3)",
    ],
)
def test_a_formula_as_people_type_it(text):
    assert ht.Smooth(text)([0.5, 2.0]) == pytest.approx(-5.75)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("abs(x0)", "not smooth"),
        ("sqrt(x0**2)", "not smooth"),
        ("exp(log(x0))", "not smooth"),
        ("(x0 + 1)**1.5", "not smooth"),
        ("1/(x0 - x1 - 0.3)", "not smooth"),
        ("1/((x0 - 0.3)**2 + (x1 - 0.1)**2)", "smooth"),
        ("tan(2*x0)", "poles"),
        ("(-2)**x0", "not a real number"),
        ("x0/(1 - 1)", "divides by zero"),
        ("9**9**9**9", "not a real number"),
        ("9" * 400, "not a real number"),
        ("exp(100*x0)", "may exceed"),
        ("tanh(1e20*tanh(1e20*x0))", "slope"),
        ("x0**33", "limit of 32"),
        ("(x0**8)**8", "limit of 32"),
        ("exp(999999*log(999999*x0))", "not smooth"),
        ("(((x0**32 + x1)**32 + x1)**32 + x1)**32", "operands"),
        ("log(9 + " + " + ".join(f"x{i}*x{i + 1}" for i in range(1000)) + ")", "operands"),
        ("2x0", "near '2x0'"),
        ("x1\N{SUPERSCRIPT TWO}", "not a variable"),
        ("x[0.5]", "not a variable"),
        ("y", "not a variable"),
        ("sine(x0)", "Did you mean sin"),
        ("0,5*x0", "before ','"),
        ("", "empty"),
        ("x0 + " * 5000 + "x0", "characters"),
        ("sin(" * 41 + "x0" + ")" * 41, "deep"),
        ("(" * 5000 + "x0" + ")" * 5000, "nested"),
        ("-" * 19_000 + "x0", "deep"),
        ("x0**" * 4000 + "x0", "deep"),
    ],
    ids=lambda value: value[:30],
)
def test_a_refusal_gives_the_reason(text, reason):
    with pytest.raises(ht.InputError, match=reason):
        ht.load(ht.Smooth(text))


@pytest.mark.parametrize(
    "text",
    [
        "log(1.001 + x0**2 - 2*x0*x1 + x1**2)",
        " + ".join(f"log({1 + k / 1000} + x0**2 - 2*x0*x1 + x1**2)" for k in range(1, 30)),
        "log(1 + exp(100*x0))/100",
        "sinh(tanh(" * 19 + "x0" + "))" * 19,
        " + ".join(f"x{i}*x{i + 1}" for i in range(900)),
    ],
    ids=lambda value: value[:30],
)
def test_a_hard_but_smooth_formula_is_taken(text):
    energy = ht.load(ht.Smooth(text)).energy
    x = np.linspace(-0.9, 0.8, energy.size)
    assert energy(x) == pytest.approx(eval(text, NAMES | {f"x{i}": value for i, value in enumerate(x)}))


def test_smoothness_is_judged_on_the_outputs_own_box():
    energy = ht.Smooth("log(x0 + 0.5)")
    assert ht.load(energy, settings={"neuron.output": "unipolar"}).energy([0.5]) == 0
    with pytest.raises(ht.InputError, match=r"not smooth for x in \[-1, 1\]"):
        ht.load(energy)


@pytest.mark.parametrize("code", ["open('made', 'w')", "__import__('pathlib').Path('made').touch()"])
def test_a_formula_in_a_file_is_never_run(code, command, tmp_path):
    (tmp_path / "design.toml").write_text(f'[energy]\nexpression = "x0 + {code}"')
    status, _, error = command("netlist", "design.toml")
    assert (status, "is not a variable or a number" in error) == (2, True)
    assert not (tmp_path / "made").exists()


def test_terms_make_the_same_polynomial():
    energy = ht.Smooth.from_terms([[2.0, 0, 0, 2], [-1, 1], [0.5], [1.0, 2, 0, 0], [0.0, 3]])
    assert energy([0.5, 0.25, -1.0, 9.0]) == pytest.approx(-0.5)
    with pytest.raises(ht.InputError, match=r"terms\[1\]: an index"):
        ht.Smooth.from_terms([[1.0, 0], [1.0, 0.5]])
    with pytest.raises(ht.InputError, match="expected 4 outputs"):
        energy([0.5, 0.25])


def test_an_energy_can_go_to_another_process():
    assert pickle.loads(pickle.dumps(ht.Smooth("sin(x0)")))([0.5]) == pytest.approx(np.sin(0.5))
