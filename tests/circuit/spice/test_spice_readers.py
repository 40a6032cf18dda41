"""Damaged decks and model files get a message, and never a traceback or an endless run."""

import re
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from networks import edited, plain_ngspice, random_design
from opamps import BLOCKS, BOYLE
from scipy import sparse

import hoptank as ht
from hoptank.circuit.spice.cards import Cards

DESIGN = random_design(2, 0, duration=1)
DECK = ht.netlist(DESIGN)
STRAY = [
    "",
    "(",
    "}",
    "=",
    "\n",
    "\n+",
    "\0",
    "\xff",
    "\x1a",
    "1e999",
    ".ends",
    ".subckt",
    "VSWITCH",
    "\nX=1\n",
]
STRAY += ["\n.include .\n", "\n.include " + "9" * 400, "\n.include a\0b\n", "AKO:QUIET"]
DAMAGE = st.lists(st.tuples(st.integers(0, 2000), st.sampled_from(STRAY)), min_size=1, max_size=3)


def damaged(text, damage, path):
    words = re.split(r"(\s+)", text)
    for place, stray in damage:
        words[place % len(words)] = stray
    path.write_bytes("".join(words).encode("latin-1"))
    return path


@given(st.sampled_from([BLOCKS, BOYLE.format(offset=0)]), DAMAGE)
@example(BLOCKS.replace("QUIET RES", "QUIET VSWITCH"), [(0, "*")])
def test_a_damaged_model_is_refused_or_has_only_harmless_cards(tmp_path_factory, text, damage):
    path = damaged(text, damage, tmp_path_factory.getbasetemp() / "damaged.lib")
    with suppress(ht.InputError):
        cards = ht.Hardware(amplifier="opamp", opamp_file=path).opamp_file.cards
        assert all(re.fullmatch(r"(?i)([b-z]|\.subckt|\.ends|\.model|\.param)[ -~]*", card) for card in cards)


@given(DAMAGE)
def test_a_damaged_deck_is_refused_or_taken_apart(tmp_path_factory, damage):
    path = damaged(DECK.text, damage, tmp_path_factory.getbasetemp() / "damaged.cir")
    with suppress(ht.InputError):
        deck = ht.Deck.read(path)
        assert deck.stop > 0
        assert all("0" not in card.nodes for card in Cards(deck).elements)


@pytest.mark.parametrize("place", [r"(\* time_unit = )\S+", r"(\.tran \S+ )\S+"])
@pytest.mark.parametrize("value", ["1e-30", "1e30"])
def test_a_deck_whose_times_are_absurd_is_refused_at_once(place, value, tmp_path):
    (tmp_path / "deck.cir").write_text(edited(DECK, place, rf"\g<1>{value}").text)
    with pytest.raises(ht.InputError, match="limit is a factor of 10,000"):
        ht.check(DESIGN, netlist=tmp_path / "deck.cir")


@pytest.mark.parametrize("card", [".include 'a b.lib' ; ours", '.LIB "a b.lib" typical'])
def test_commands_in_an_included_file_are_refused(card, tmp_path):
    (tmp_path / "deck.cir").write_text(edited(DECK, r"^\.save", f"{card}\n.save").text)
    (tmp_path / "a b.lib").write_text(".inc inner.lib\n")
    (tmp_path / "inner.lib").write_text("* more\n.control\necho\n.endc\n")
    with pytest.raises(ht.InputError, match=r"inner\.lib: line 2: `\.control`"):
        ht.Deck.read(tmp_path / "deck.cir")


def test_a_subcircuit_runs_up_to_501_neurons_and_past_that_says_what_it_needs(tmp_path):
    def subcircuit(size):
        return ht.netlist(ht.Quadratic(sparse.eye_array(size), 0.3), subckt=True)

    deck, outputs = subcircuit(501), " ".join(f"y{i}" for i in range(501))
    t0 = deck.header.time_unit
    bench = f"bench\n{deck.text}X1 {'0 ' * 502}{outputs} hoptank\n.save v(y500)\n.tran {t0 / 10} {20 * t0} uic\n.end\n"
    x = plain_ngspice(bench, tmp_path)["v(y500)"][-1]
    assert x == pytest.approx(np.tanh(x + 0.3), abs=1e-3)
    with pytest.warns(ht.DesignNote, match="1,005 pins.*ngspice 41 or later"):
        assert "ngspice 41 or later" in subcircuit(502).text
