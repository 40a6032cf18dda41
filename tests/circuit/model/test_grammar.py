"""Energies, objectives and constraints read a formula alike, and as Python's own arithmetic does."""

import math
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hoptank as ht
from hoptank.circuit.model.formulas.to_quadratic import parse_constraint, parse_polynomial

VARIABLES = {"x0": 0, "x1": 1}
POINT = [0.31, -0.77]
PYTHON = vars(math) | dict(zip(VARIABLES, POINT, strict=True))


def as_energy(text):
    return float(ht.Smooth(text, size=2)(POINT))


def as_objective(text):
    terms = parse_polynomial(text, VARIABLES, 2)
    return sum(value * math.prod(POINT[i] for i in term) for term, value in terms.items())


def as_written(text):
    return parse_polynomial(text, VARIABLES, 0, POINT).get((), 0.0)


def shaped(shapes, *parts):
    return st.builds(str.format, st.sampled_from(shapes.split()), *parts)


def sums(terms):
    return st.recursive(terms, lambda inner: shaped("{}+{} {}-{} -{}+{} {}-({})", inner, inner), max_leaves=3)


# Each is a legal quadratic by construction, so a refusal fails the test. Most brackets are left to precedence.
NUMBERS = st.sampled_from(["1", "2", "3.", ".5", "1_0e-1", "2.5E-1", "pi", "e"])
POSITIVE = st.recursive(
    NUMBERS | shaped("{}^3 {}**-1 {}^.5^2 {}^-2^-1 {}**0 {}^2 exp(-{}) cosh({})", NUMBERS),
    lambda inner: shaped("{}*{} {}/{} ({}+{}) sqrt({}+{}) atan({}*{}) log(2+{}/{})", inner, inner),
    max_leaves=3,
)
CONSTANT = POSITIVE | shaped("-{} +{} --{} sin({}) cos({}) tan(tanh({})) sinh(-atan({}))", POSITIVE)
LINEAR = sums(shaped("{1}*{0} {0}/{1} -{0}^1 {1}", st.sampled_from(list(VARIABLES)), CONSTANT))
QUADRATIC = sums(shaped("({0})*({1}) -({0})^2 {2}*({0})**(3-1) ({0})^0*{2} {1}", LINEAR, LINEAR, CONSTANT))


@settings(max_examples=150)
@given(QUADRATIC)
def test_a_quadratic_has_pythons_value_as_an_energy_and_as_an_objective(text):
    found = [as_energy(text), as_objective(text), as_written(text)]
    assert found == pytest.approx([eval(text.replace("^", "**"), PYTHON)] * 3, rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("read", [as_energy, as_objective])
@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("10^3", 1000),
        ("2**-1", 0.5),
        ("2^3^2", 512),
        ("-2^2", -4),
        ("8/4/2 - 2 - 1", -2),
        ("PI - \N{GREEK SMALL LETTER PI} + Ln(E)", 1),
        ("2\N{MIDDLE DOT}3 # six\n \N{MINUS SIGN} 1", 5),
        ("sin(pi)", 0),
    ],
)
def test_a_constant_is_exact(read, text, value):
    assert read(text) == value


@pytest.mark.parametrize("read", [as_energy, as_objective])
@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("x0 + 2x1", r"before 'x1' \(near 'x0 \+ 2x1'\)"),
        ("x0 + " * 99 + "7/0" + " + x1" * 99, r"divides by zero \(near '.{10,20}7/0 \+ x1"),
        ("x0(x1 + 1)", r"a \* is missing"),
        ("(x0 + 1", "not closed"),
        ("x0 +", "it ends where"),
        ("1.2.3", "not a decimal number"),
        ("x0\N{ZERO WIDTH SPACE}", r"'x0\\u200b' is not a variable"),
        ("max(x0, x1)", "not smooth"),
        ("0^-1", "divides by zero"),
        ("1/sin(pi)", "divides by zero"),
        ("sqrt(-1)", "not a real number"),
        ("(-8)^(1/3)", "not a real number"),
        ("9^9^9^9", "not a real number"),
        ("1e31", "not a real number"),
        ("(x0 + x1)^999999999", r"1e\+09"),
        ("(" * 9000 + "x0" + ")" * 9000, "too deep"),
        ("2^" * 9000 + "2", "too deep"),
        ("1" * 2_000_001, "characters"),
        (3, "in quotes"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_both_refuse_with_the_same_reason(read, text, reason):
    with pytest.raises(ht.InputError, match=reason):
        read(text)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("x0^3", "power 3"),
        ("2^x0", "in an exponent"),
        ("sin(x0)", "sin of a variable"),
        ("X0", "not a variable"),
    ],
)
def test_what_only_an_energy_may_hold(text, reason):
    assert math.isfinite(as_energy(text))
    with pytest.raises(ht.InputError, match=reason):
        as_objective(text)


def test_a_users_own_variable_wins_over_a_constant():
    assert parse_polynomial("2*pi + e*exp", {"pi": 0, "e": 1, "exp": 2}, 2) == {(0,): 2, (1, 2): 1}
    for neighbour in "EdDf":
        with pytest.raises(ht.InputError, match="'e' is not a variable"):
            parse_polynomial("2*e", {neighbour: 0}, 2)


def test_a_constraint_has_the_same_grammar():
    forms = parse_constraint("sqrt(4)*x0 \N{LESS-THAN OR EQUAL TO} 10^3  # so x0 < 501", VARIABLES)
    assert forms == [({(0,): 2, (): -1000}, "<=")]


def test_a_long_sum_is_not_a_deep_one():
    assert as_energy("+".join(["x0"] * 6000)) == pytest.approx(6000 * POINT[0])
    assert as_objective("+".join(["x0"] * 60_000)) == pytest.approx(60_000 * POINT[0])


def test_stating_a_program_does_not_load_sympy():
    code = "import sys, hoptank; hoptank.Constrained(['a'], 'sqrt(pi)*a').model(); assert 'sympy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
