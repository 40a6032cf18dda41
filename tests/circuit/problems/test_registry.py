"""The registries of problems and formats, and what a new problem gets without code of its own."""

import inspect
from dataclasses import dataclass

import numpy as np
import pytest

import hoptank
from hoptank.circuit.formats.foreign import refuse_foreign
from hoptank.circuit.formats.registry import READERS
from hoptank.circuit.formats.tables.array_problems import MEANINGS
from hoptank.circuit.problems.registry import BY_KEY, PROBLEMS, selecting_key


@dataclass(frozen=True, eq=False)
class Verdicts(hoptank.Problem):
    """A problem that takes no labels, and whose solution is words."""

    marks: object
    quantity = "passes"

    def model(self):
        return hoptank.Ising(self.marks).model()

    def decode(self, x):
        return hoptank.Answer(True, float((x > 0).sum()), ["pass" if each > 0 else "fail" for each in x])


@pytest.mark.parametrize("make", PROBLEMS)
def test_every_problem_is_public_and_selected_whichever_of_its_keys_are_given(make):
    parameters = inspect.signature(make).parameters
    needed = [name for name, each in parameters.items() if each.default is each.empty]
    for keys in (parameters, *([*needed, name] for name in parameters)):
        assert BY_KEY[selecting_key(keys)] == make
    assert make.__qualname__.partition(".")[0] in hoptank.__all__


def test_a_linear_program_with_a_quadratic_term_is_no_boxqp(tmp_path):
    """y^2 - 4y is least at 2, which y >= 3 rules out."""
    keys = {"cost": [-4], "matrix": [[1]], "bounds": [3], "quadratic": [[1]]}
    (tmp_path / "p.toml").write_text("[problem]\n" + "".join(f"{k} = {v}\n" for k, v in keys.items()))
    np.savez(tmp_path / "p.npz", **keys)
    for name in ("p.toml", "p.npz"):
        assert hoptank.solve(tmp_path / name).best.objective == pytest.approx(-3, rel=1e-3)


def test_a_tour_keeps_its_distances_where_it_also_has_points(tmp_path):
    np.savez(tmp_path / "t.npz", distances=7 * (1 - np.eye(3)), points=[[0, 0], [0, 1], [1, 0]])
    assert hoptank.load(tmp_path / "t.npz").problem.length([1, 2, 3]) == 21


def test_a_problem_that_states_no_size_is_only_named(tmp_path):
    np.savez(path := tmp_path / "m.npz", patterns=[[1, 0, 1]], cue=[1, 0, 0])
    assert str(hoptank.load(path).reading) == f"Read {path} as Memory."


def test_a_format_has_words_of_its_own_and_is_not_refused_as_foreign():
    words = [word for name, row in READERS.items() for word in (name, *row.aliases, row.extension) if word]
    assert len(set(words)) == len(words)
    for word in words:
        refuse_foreign(word)


def test_a_problem_without_labels_is_read_from_a_table_with_names(tmp_path, monkeypatch):
    monkeypatch.setitem(MEANINGS, "ising", Verdicts)
    (tmp_path / "m.csv").write_text(",a,b\na,0,1\nb,1,0\n")
    assert hoptank.load(tmp_path / "m.csv", format="ising").reading.problem == "Verdicts"


def test_a_solution_of_words_is_drawn_at_any_size():
    answer = hoptank.Answer(True, 50.0, ["pass", "fail"] * 50)
    (axes,) = hoptank.plot_answer(Verdicts([[0]]), answer).axes
    names = {tick.get_position()[1]: tick.get_text() for tick in axes.get_yticklabels()}
    assert [names[height] for height in axes.patches[0].get_data().values] == answer.solution
