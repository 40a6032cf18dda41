"""Vendors' op-amp models, taken as they are published."""

import re

import numpy as np
import pytest
from networks import plain_ngspice, rms, scaled, scipy_path
from opamps import BLOCKS, BOYLE, one_pole, with_drive

import hoptank as ht

pytestmark = pytest.mark.usefixtures("short_law")
COUPLING, BIAS, START = np.array([[0, -1], [-1, 0]]), np.array([0.3, -0.2]), [0.1, -0.1]
DESIGN = ht.Design(ht.Quadratic(COUPLING, BIAS), anneal=ht.Anneal(duration=3, initial=START))
LINEAR = "G1 0 n INP INN 1e-3"


def ideal(times):
    return scipy_path(lambda x, t: COUPLING @ x + BIAS, START, times)


@pytest.fixture
def keys(tmp_path):
    """The settings for a model's text."""

    def settings(text, name="amp.lib", **more):
        (tmp_path / name).write_bytes(text.encode("latin-1"))
        own = {"amplifier": "opamp", "opamp_bandwidth": 1e6, "opamp_slew": 5e5, "opamp_file": tmp_path / name}
        return {f"circuit.{key}": value for key, value in (own | more).items()}

    return settings


PUBLISHED = {
    "plain": one_pole(),
    "Ctrl-Z": one_pole() + "\x1a",
    "bytes after Ctrl-Z": one_pole().rstrip() + "\x1a\0\0.include \xff",
    "bytes in comments": one_pole(
        above="* 5 \xb5V\x85R9 \x0c \x1a \0 at 25 \xb0C\n", below="R2 n 0 1T ; \xff\n"
    ),
    "title": "My amplifier model\n" + one_pole(),
    "title like a part": "\nR2R op-amp (c) \xa9\n+ more\n" + one_pole(),
    "test bench": one_pole() + "V1 a 0 1\nX1 a b c d b amp\n.options gmin=1e-13\n.tran 1u 1m\n.probe\n.end\n",
    "inverting input first": one_pole("-IN +IN V- V+ OUT", "+IN -IN V+ V- OUT"),
    "LIMIT": with_drive("G1 0 n VALUE={LIMIT(1e-3*V(INP,INN),-1e-4,1e-4)}"),
    "IF": with_drive("G1 0 n VALUE={IF(V(INP,INN)>1,1e-3,1e-3*V(INP,INN))}"),
    "definitions outside": with_drive(
        "G1 0 n VALUE={soft(V(INP,INN))}\nD1 n VCC DX",
        ".param gm=1m\n.func soft(x) {gm*tanh(x)}\n.model DX D\n",
    ),
    "nested": with_drive(
        ".func gm(x) {x*1m}\n.subckt opamp a b o\nG1 0 o VALUE={gm(V(a,b))}\n.ends opamp\nX1 INP INN n opamp"
    ),
    "Boyle": BOYLE.format(offset=0),
    "blocks": BLOCKS,
}


@pytest.mark.parametrize("name", PUBLISHED)
def test_a_model_ends_where_the_equation_does_in_plain_ngspice(name, keys, tmp_path):
    deck = ht.netlist(DESIGN, settings=keys(PUBLISHED[name]))
    (tmp_path / "amp.lib").unlink()
    saved = plain_ngspice(deck.text, tmp_path)
    assert [saved["v(x0)"][-1], saved["v(x1)"][-1]] == pytest.approx(ideal([0, 3])[-1], abs=3e-3)


@pytest.mark.parametrize("model", [BOYLE.format(offset="3m"), BLOCKS], ids=["Boyle", "blocks"])
@pytest.mark.parametrize(
    "more",
    [{"topology": "passive"}, {"topology": "active"}, {"amplifier": "bjt"}],
    ids=lambda more: str(*more.values()),
)
def test_the_check_passes_a_right_deck_and_names_a_wrong_part(model, more, keys):
    settings = keys(model, **more)
    verdict = ht.check(DESIGN, settings=settings)
    assert verdict.passed, verdict
    wrong = scaled(ht.netlist(DESIGN, settings=settings), r"R0_x1 \S+ \S+ ", 1.01)
    assert [fault.part for fault in ht.check(DESIGN, settings=settings, netlist=wrong).faults] == ["R0_x1"]


def test_run_solve_and_power_take_a_model(keys):
    settings = keys(BLOCKS, topology="active")
    for loop in ("closed", "open"):
        trace = ht.run(DESIGN, settings=settings, loop=loop)
        assert trace.loop == loop
        assert rms(trace.x - ideal(trace.time)) < 4e-3
    solution = ht.solve(DESIGN, engine="ngspice", runs=1, settings=settings)
    assert solution.trace.final[0] == pytest.approx(trace.final, abs=1e-3)
    on_each = [ht.power(DESIGN, engine="ngspice", runs=1, settings=settings)]
    with pytest.warns(ht.DesignNote, match="only ngspice"):
        on_each.append(ht.power(ht.load(DESIGN, settings=settings), runs=1))
    assert on_each[0].dissipation_watts == pytest.approx(on_each[1].dissipation_watts, rel=0.02)


def test_a_subcircuit_of_a_vendors_op_amps_restarts_on_reset(keys, tmp_path):
    deck = ht.netlist(DESIGN, subckt=True, settings=keys(BOYLE.format(offset=0), topology="active"))
    t0, options = deck.header.time_unit, re.search(r"\.options.*", deck.text)[0]
    bench = (
        f"bench\n{deck.text}X1 0 0 reset a b hoptank\n{options}\n.tran {t0 / 1000} {6 * t0} 0 {t0 / 200} uic\n"
        f"Vreset reset 0 pulse(0 1 {2 * t0} {t0 / 1000} {t0 / 1000} {t0} 1)\n.end\n"
    )
    saved = plain_ngspice(bench, tmp_path)
    assert np.interp([2.9 * t0, 6 * t0], saved["time"], saved["v(a)"]) == pytest.approx(
        ideal([0, 3])[:, 0], abs=0.01
    )


def test_the_pyspice_circuit_carries_the_model(keys, tmp_path):
    settings = keys(BLOCKS)
    transient = re.search(r"\.tran.*", ht.netlist(DESIGN, settings=settings).text)[0]
    saved = plain_ngspice(f"{ht.to_pyspice(DESIGN, settings=settings)}{transient}\n.end\n", tmp_path)
    assert saved["v(x0)"][-1] == pytest.approx(ideal([0, 3])[-1, 0], abs=3e-3)


@pytest.mark.parametrize(
    ("card", "volts"),
    [
        ("E2 y 0 VALUE={LIMIT(V(x), 1, -1)}", -1),
        ("E2 y 0 VALUE={PWR(V(x), 3)}", 8),
        ("E2 y 0 VALUE={PWRS(V(x), 2)}", -4),
        ("B2 y 0 V=pwr(V(x), 2) + limit(V(x), -1, 1)", -5),
        ("E2 y 0 VALUE={STP(V(x)) + 2*STP(-V(x))}", 2),
        ("E2 y 0 VALUE={TABLE(V(x), -1, 5, 1, 7) + TABLE(V(x), -4, 0, 0, 1)}", 5.5),
        ("E2 y 0 TABLE {V(x)} = (-1, 5) (0, 6) (1, 9)", 5),
        ("E2 y 0 VALUE={IF(V(x) > 0 | ~(V(x) > -1), {TEMP}, 0)}", 27),
        (".param temp=4\nE2 y 0 VALUE={TEMP}", 4),
        (".func limit(a, b, c) {a + b + c}\nE2 y 0 VALUE={limit(V(x), 1, 4)}", 3),
        (".model twice RES(R=2 TC1=1m)\nR2 y 0 twice 1k\nI2 0 y 1m", 2),
        # Half-way, a switch has the geometric mean of its two resistances.
        (".model sw VSWITCH(RON=10 ROFF=1e5 VON=-3 VOFF=-1)\nS2 y 0 (x,0) sw\nI2 0 y 1m", 1),
        (".model sw ISWITCH(RON=10 ROFF=1e5 ION=3m IOFF=1m)\nR2 x 0 1k\nW2 y 0 Vx sw\nI2 0 y 1m", 1),
        (".model d D(IS=1e-12 RS=4k)\nD2 y 0 d 2\nI2 0 y 1m", 2 + 0.025865 * np.log(5e8)),
        ("R2 y 0 1k\nI2 0 y 2000\xb5", 2),
    ],
)
def test_pspices_cards_keep_their_meaning(card, volts, keys):
    deck = ht.netlist(DESIGN, settings=keys(with_drive(f"{LINEAR}\nVx x 0 -2\n{card}")))
    assert float(re.search(r"v\(xpart\.y\)=(\S+)", deck.text)[1]) == pytest.approx(volts, rel=1e-3)


LABELS = ("Output", "Inverting input", "Non-inverting Input", "Negative supply", "Positive power supply")
LADDER = [f"* {'| ' * k}{label}\n" for k, label in enumerate(LABELS)]
LISTED = [f"* {pin} - {label}\n" for pin, label in zip("51234", LABELS, strict=True)]


@pytest.mark.parametrize(
    "comments",
    [
        {"above": "* connections: " + "".join(LADDER)[2:]},
        {"below": "* | | | | |\n" + "".join(reversed(LADDER)) + "*\n* OUTPUT\n"},
        {"below": "".join(f"* {label}{' |' * (4 - k)}\n" for k, label in enumerate(LABELS))},
        {"above": "* CONNECTIONS :\n" + "".join(sorted(LISTED)).upper().replace(" - ", " ")},
        {"above": "".join(f"* {label}: {pin}\n" for pin, label in zip("51234", LABELS, strict=True))},
        {"above": "* PINOUT ORDER OUT -IN +IN -V +V\n* PINOUT ORDER  5   1   2   3  4\n"},
        {"above": "* CONNECTIONS:  O  -  +  V- V+\n"},
    ],
)
def test_numbered_pins_are_read_from_their_comments(comments, keys):
    settings = keys(one_pole("5 1 2 3 4", "2 1 4 3 5", **comments))
    assert ht.load(DESIGN, settings=settings).circuit.opamp_file.pins == tuple("21435")


@pytest.mark.parametrize(
    "roles",
    [
        "IN+ IN- VCC VEE OUT",
        "inp inm vdd vss vout",
        "VP VM VCCP VCCN VS",
        "+ - vs+ vs- o",
        "IN_P IN_N VP VN Y",
    ],
)
def test_named_pins_are_read_in_any_order(roles, keys):
    settings = keys(one_pole(" ".join(reversed(roles.split())), roles))
    assert ht.load(DESIGN, settings=settings).circuit.opamp_file.pins == tuple(roles.split())


def test_a_file_of_several_models_gives_its_namesake(keys):
    family = one_pole(name="AB1") + one_pole(name="AB2") + ".subckt dual 1 2 3 4 5 6 7 8\n.ends\n"
    assert "* AB2 of circuit.opamp_file" in ht.netlist(DESIGN, settings=keys(family, "ab2.fam")).text
    with pytest.raises(ht.InputError, match=r"set opamp_subckt to one of AB1, AB2$"):
        ht.load(DESIGN, settings=keys(family))
    assert "* AB1 of circuit" in ht.netlist(DESIGN, settings=keys(family, "ab2.fam", opamp_subckt="ab1")).text


def test_a_design_file_finds_its_op_amp_beside_it(tmp_path):
    (tmp_path / "amp.lib").write_text(one_pole())
    (tmp_path / "d.toml").write_text(
        '[energy]\ncoupling = [[1]]\n[circuit]\namplifier = "opamp"\nopamp_file = "amp.lib"\nopamp_bandwidth = 1e6'
    )
    assert "G1 0 n INP INN" in ht.netlist(tmp_path / "d.toml").text


def test_a_model_far_slower_than_the_design_expects_gets_a_note(keys):
    with pytest.warns(ht.DesignNote, match=r"near 9.9e\+05 Hz"):
        ht.netlist(DESIGN, settings=keys(one_pole(), opamp_bandwidth=1e7))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (one_pole("1 2 3 4 5", "2 1 3 4 5"), "as a follower"),
        (".subckt amp 1 2 3 4 5\nE1 5 0 2 1 1e6\n.ends", "inputs are swapped"),
        (one_pole("1 2 3 4 5", "1 2 4 3 5"), "into -15, -15, -15 V|into 15, 15, 15 V"),
        (".subckt amp 1 2 3 4 5\nE1 5 0 1 2 4\n.ends", "into 0, 0.8, -0.8 V"),
        (".subckt amp 1 2 3 4 5\nE1 5 0 1 0 1\n.ends", "as an inverter"),
        (with_drive("V1 INP p 0.2\nG1 0 n p INN 1e-3"), "into -0.2, 0.8, -1.2 V"),
        (with_drive("G1 0 n VALUE={nothing(V(INP,INN))}"), "ngspice left no transient data"),
        (
            with_drive(
                "G1 0 a INP INN 1m\nCa a 0 1n\nRa a 0 1G\nG2 0 b a 0 1m\nCb b 0 1n\nRb b 0 1G\nG3 0 n b 0 1m"
            ),
            "oscillates",
        ),
    ],
)
def test_a_model_that_is_no_op_amp_is_refused_with_the_reason(text, reason, keys, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with pytest.raises(ht.InputError, match=f"amp doesn't behave as an op-amp: .*({reason})"):
        ht.netlist(DESIGN, settings=keys(text))


def test_every_way_into_ngspice_refuses_it(keys):
    settings = keys(".subckt amp 1 2 3 4 5\nE1 5 0 1 2 4\n.ends")
    for call, options in (
        (ht.run, {}),
        (ht.check, {}),
        (ht.to_pyspice, {}),
        (ht.netlist, {"subckt": True}),
        (ht.solve, {"engine": "ngspice"}),
        (ht.power, {"engine": "ngspice"}),
        (ht.sweep, {"engine": "ngspice", "boards": 1, "runs": 1, "workers": 1}),
    ):
        with pytest.raises(ht.InputError, match="doesn't behave"):
            call(DESIGN, settings=settings, **options)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (one_pole() + ".control\necho\n.endc\n", "line 7: `.control`"),
        (one_pole() + ".include other.lib\n", "`.include`"),
        (one_pole() + ".options scale=1u\n", "`.options`"),
        (one_pole(below="A1 %v(n) source\n"), "`A1`"),
        (one_pole(below="R2 n 0 `date`\n"), "'`' has no meaning"),
        (one_pole(below="D2 n 0 d\n.model d numd\n"), "of type numd"),
        (one_pole(below="X2 n 0 missing\n"), "uses .subckt missing, which the file lacks"),
        (one_pole(below="X2 n a\n") + ".subckt a 1\nX1 1 a\n.ends\n", "a uses itself"),
        (one_pole(below="E2 y 0 VALUE={1 + (2}\n"), "E2 in amp: a bracket is never closed"),
        (one_pole(below="E2 y 0 VALUE={" + "pwrs(" * 40 + "1" + ",2)" * 40 + "}\n"), "longer than the limit"),
        (one_pole(below="X=1\n"), "line 2: `X=1` names no subcircuit"),
        (one_pole(below="R3 n 0" + " 1" * 20_000 + "\n"), "line 2: this card is longer"),
        (one_pole().replace(" VCC VEE", ""), "has 3 pins"),
        (one_pole("OUT a b VCC VEE"), "more than one way"),
        (one_pole("1 2 3 4 5", above="* + - V+ V- O\n* - + V+ V- O\n"), "more than one way"),
        (one_pole().removesuffix(".ends\n"), "has no .ends"),
        ("* nothing\n", "found none"),
        (one_pole().encode("utf-16").decode("latin-1"), "ASCII or UTF-8"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused(text, message, keys):
    with pytest.raises(ht.InputError, match=message):
        ht.load(DESIGN, settings=keys(text))


def test_no_comment_reaches_the_deck(keys, tmp_path):
    marker = tmp_path / "ran"
    text = f"*ng_script\n*#shell touch {marker}\n" + one_pole(below=f" *# shell touch {marker}\n")
    assert "touch" not in ht.netlist(DESIGN, settings=keys(text)).text
    assert not marker.exists()
