"""An amplifier and a stage that are added as docs/architecture.md says are built, run and checked like the others."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy import sparse
from scipy.integrate import solve_ivp

import hoptank as ht
from hoptank.circuit.amplifiers.opamp import OpAmpAmplifier, inverter
from hoptank.circuit.model.energy import Energy
from hoptank.circuit.model.mix import Mix
from hoptank.circuit.model.stages import Buses
from hoptank.circuit.netlist.wiring import Wiring
from hoptank.circuit.network.hardware import AMPLIFIERS
from hoptank.circuit.network.stages import BUILT, BuiltStage
from hoptank.circuit.spice.elements import Element, voltage_source
from hoptank.circuit.spice.text import voltage

ROWS, LEVELS = np.array([[2.0, -1.0], [0.5, 3.0], [-1.5, 0.0]]), np.array([0.3, -0.4, 0.2])
START = np.array([1.0, -0.7])


class Limiters(Buses):
    operation = "tanh"

    def outputs(self, inputs, t):
        return np.tanh(inputs)


class BuiltLimiters(BuiltStage):
    stem, noun, has_sources = "bus", "limiters", True

    def source(self, row, wires):
        signal = self.place.start + row
        return wires.volts[signal] * np.tanh(voltage(self.summed(wires.nodes[signal])) / wires.volts[signal])


class LogCosh(Energy):
    size = 2

    def __call__(self, x):
        return np.log(np.cosh(x @ ROWS.T + LEVELS)).sum(axis=-1)

    def pull(self, patch, factor=1.0, gain=None):
        patch.add(patch.stage(Limiters(Mix(sparse.csr_array(ROWS), LEVELS))).through(-factor * ROWS.T))


@dataclass(frozen=True, eq=False, kw_only=True)
class InvertingAmplifier(OpAmpAmplifier):
    def output_stage(self, neuron, source, input_volts, widening):
        volts = -self.curve(neuron, source.volts / (input_volts * widening))
        return [voltage_source("Bshape", "shape", volts), *inverter("shape", "out")]


@pytest.fixture
def design(monkeypatch):
    monkeypatch.setitem(BUILT, Limiters, BuiltLimiters)
    monkeypatch.setitem(AMPLIFIERS, "inverting", InvertingAmplifier)
    return ht.Design(LogCosh(), anneal=ht.Anneal(duration=3, initial=START))


@pytest.mark.filterwarnings("ignore::hoptank.DesignNote")
@pytest.mark.parametrize("engine", ["ngspice", "reference"])
@pytest.mark.parametrize("amplifier", ["ideal", "inverting"])
def test_both_engines_run_them(design, engine, amplifier):
    trace = ht.run(design, engine=engine, samples=31, settings={"circuit.amplifier": amplifier})

    def slope(t, u):
        return -ROWS.T @ np.tanh(ROWS @ np.tanh(u) + LEVELS) - u

    exact = solve_ivp(slope, (0, 3), START, t_eval=trace.time, rtol=1e-9, atol=1e-12).y.T
    # Real op-amps take a moment to power up.
    assert trace.x[1:] == pytest.approx(np.tanh(exact[1:]), abs=1e-3 if amplifier == "ideal" else 1e-2)


@pytest.mark.parametrize("settings", [{}, {"circuit.amplifier": "inverting", "circuit.tolerance": 0.05}])
def test_the_check_passes_them_and_names_a_wrong_one(design, settings):
    assert ht.check(design, settings=settings).passed
    deck = ht.netlist(design, settings=settings)
    wrong = replace(deck, text=deck.text.replace("Bbus1 bus1 0 V=", "Bbus1 bus1 0 V=1.1*"))
    fault = ht.check(design, settings=settings, netlist=wrong).faults[0]
    assert (fault.part, fault.error) == ("Bbus1", pytest.approx(0.1, abs=1e-4))


def test_a_stage_without_parts_is_not_exported(design):
    with pytest.raises(ht.InputError, match=r"Bbus0.*no parts stand for it"):
        ht.export(design)


def test_each_of_a_neurons_elements_and_parts_carries_that_neuron_and_a_role():
    design = ht.Design(ht.Quadratic([[0, -2], [-2, 0]], bias=0.3), anneal=ht.Anneal(temperature=0.1))
    board = ht.export(design)
    lines = [each for each in Wiring(board.circuit).elements() if isinstance(each, Element) and each.nodes]
    for elements in (lines, board.elements):
        first, second = (Counter(each.role for each in elements if each.neuron == i) for i in range(2))
        assert first == second
        assert None not in first
        assert 2 * first.total() == len(elements)
        fed = {(each.neuron, each.nodes[1]) for each in elements if each.role == "coupling"}
        assert fed == {(0, "sum0"), (1, "sum1")}
