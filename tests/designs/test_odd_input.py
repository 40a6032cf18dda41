"""Odd design files, settings and formulas are read as written, or refused with the reason."""

import math
import re
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hoptank as ht
from hoptank.circuit.model.formulas.to_quadratic import parse_polynomial
from hoptank.cli.options import setting_value

VARIABLES = {"a": 0, "B": 1, "e1": 2}
POLYNOMIALS = st.recursive(
    st.sampled_from([*VARIABLES, "0", "2", "0.5", ".25", "3.", "1e1"]),
    lambda inner: (
        st.builds("{}{}{}".format, inner, st.sampled_from(["+", " - ", "*", "/", "*-"]), inner)
        | st.builds(str.format, st.sampled_from(["({})", "-{}", "({})^2", "{}**2"]), inner)
    ),
    max_leaves=8,
)


@settings(max_examples=300)
@given(POLYNOMIALS)
def test_an_accepted_objective_has_pythons_value(text):
    try:
        terms = parse_polynomial(text, VARIABLES, 2)
    except ht.InputError:
        return
    point = [Fraction(3, 7), Fraction(-5, 3), Fraction(11, 2)]
    wanted = eval(text.replace("^", "**"), dict(zip(VARIABLES, point, strict=True)))
    found = sum(value * math.prod(point[i] for i in term) for term, value in terms.items())
    assert found == pytest.approx(wanted, rel=1e-9, abs=1e-9)


def test_the_work_of_multiplying_out_is_limited_in_all(monkeypatch):
    monkeypatch.setattr("hoptank.circuit.model.formulas.to_quadratic.MAX_COUPLINGS", 100)
    with pytest.raises(ht.InputError, match="more than 100 products"):
        parse_polynomial("(a + B + e1)" + "*1" * 40, VARIABLES, 2)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("2*x0 + 0x1", "'0x1' is not a decimal number"),
        ("x0/sin(pi)", "divides by zero"),
        ("x0/cos(-3*pi/2)", "divides by zero"),
        ("x0*tan(pi/2)", "divides by zero"),
    ],
)
def test_a_formula_that_python_would_misread_is_refused(text, reason):
    with pytest.raises(ht.InputError, match=reason):
        ht.Smooth(text)


@pytest.mark.parametrize("quarters", range(-5, 6))
def test_right_angles_keep_their_values(quarters):
    angle = quarters * math.pi / 2
    energy = ht.Smooth(f"x0*sin({quarters}*pi/2) + 2*cos({quarters}*pi/2)")
    assert energy([1.0]) == pytest.approx(math.sin(angle) + 2 * math.cos(angle))


@pytest.mark.parametrize(
    ("text", "value"),
    [("TRUE", True), (" -Inf", -math.inf), ("1E3", 1000), ("-.5", -0.5), ("{X=1}", {"X": 1}), ("'A'", "A")],
)
def test_a_settings_value(text, value):
    assert setting_value(text) == value


@pytest.mark.parametrize("text", ["1\nwidth = 2", "{X={real=[0,INF]}}", "9" * 5000], ids=range(3))
def test_what_is_not_one_toml_value_stays_text(text):
    assert setting_value(text) == text


def test_the_last_setting_wins(command):
    table, end = "anneal.temperature={kind='linear', start=1, end=0}", "anneal.temperature.end="
    decks = [
        command("netlist", "doublewell", *(f"--set={each}" for each in order))
        for order in ([table, end + "0.5"], [end + "0.2", table, end + "0.5"])
    ]
    assert decks[0][0] == 0
    assert decks[0] == decks[1]


def test_a_number_of_thousands_of_digits_is_refused(command):
    Path("d.toml").write_text(f"[problem]\nvalue = {'9' * 5000}")
    status, _, error = command("netlist", "d.toml")
    assert status == 2
    assert "d.toml: not valid TOML" in error


@pytest.mark.parametrize(
    ("name", "setting"), [("doublewell", {"energy.coupling": [[1e-320]]}), ("adc4", {"anneal.gamma": 1e-320})]
)
@pytest.mark.filterwarnings("ignore::hoptank.DesignNote")
def test_a_vanishing_number_makes_no_infinite_part(name, setting):
    assert not re.search(r"\b(inf|nan)\b", ht.netlist(name, settings=setting).text)
