"""Power, settling and energy, against circuits small enough to work by hand."""

import json
import math

import pytest
from scipy.optimize import brentq

import hoptank as ht

pytestmark = pytest.mark.filterwarnings("ignore:only ngspice models")
SCALES = {"capacitance": 1e-8, "time_unit": 1e-4, "input_volts": 0.1}


@pytest.mark.parametrize("engine", ["reference", "ngspice"])
@pytest.mark.parametrize("topology", ["passive", "active"])
def test_two_neurons_at_rest_dissipate_what_ohms_law_says(topology, engine):
    # S = C k / t0 is 10 uA, so each coupling is 1 V / 20 uA, which is 49.9k in E96. A node's whole leak is
    # t0 / C = 10k. On a passive one the coupling is part of that, and the rest, 12.5k, is 12.4k in E96.
    ohms, leak = 49.9e3, 12.4e3 if topology == "passive" else 10e3
    load = 1 / leak + (topology == "passive") / ohms
    node = brentq(lambda volts: math.tanh(volts / 0.1) / ohms - load * volts, 0.1, 0.3)
    u, out = node / 0.1, math.tanh(node / 0.1)
    amps = (out - node) / ohms if topology == "passive" else out / ohms
    integrator = 0 if topology == "passive" else amps * (15 - node)
    # ngspice has the board's own transistors, which are no exact tanh.
    near = 1e-4 if engine == "reference" else 5e-3
    design = ht.Design(
        ht.Quadratic([[0, -2], [-2, 0]]),
        anneal=ht.Anneal(initial=[u, -u]),
        circuit=ht.Hardware(topology=topology, **SCALES),
    )
    result = ht.power(design, engine=engine, runs=1)
    assert result.dissipation_watts == pytest.approx(2 * (amps**2 * ohms + node**2 / leak), rel=near)
    assert result.drive_watts == pytest.approx(2 * (amps * (15 - out) + integrator), rel=near)
    packages = ht.export(design).counts["quad op-amp"]
    assert result.opamp_watts == pytest.approx(4 * packages * 1e-3 * 30)
    assert result.solution_joules == pytest.approx(result.total_watts * 10 * 1e-4)


def test_a_decay_settles_and_dissipates_as_its_closed_form_says():
    design = ht.Design(
        ht.Quadratic([[0.0]]), anneal=ht.Anneal(duration=20, initial=1.0), circuit=ht.Hardware(**SCALES)
    )
    result = ht.power(design, runs=1)
    assert result.settling_seconds == pytest.approx(-math.log(math.atanh(0.02)) * 1e-4, rel=1e-3)
    # All that the capacitor held goes into the leak.
    assert result.dissipation_watts * result.run_seconds == pytest.approx(1e-8 * 0.1**2 / 2, rel=1e-4)
    assert (
        ht.power(design, runs=1, settings={"anneal.duration": 1, "neuron.output": "linear"}).settling_seconds
        is None
    )


def test_a_bus_dissipates_in_its_input_and_feedback_resistors():
    held = ht.Quadratic([[0.0]], penalties=[ht.Penalty([[1.0]], [0.0], 1e-9)])
    design = ht.Design(held, ht.Neuron(tau=math.inf), ht.Anneal(initial=1.0), ht.Hardware(**SCALES))
    assert ht.power(design, runs=1).dissipation_watts == pytest.approx(2 * math.tanh(1) ** 2 / 1e4, rel=1e-4)


def test_the_command_shows_its_assumptions_and_counts_the_runs_that_an_answer_takes(command):
    short = ("maxcut10", "--set", "anneal.duration=3")
    assert "Assumptions" in command("power", *short)[1]
    result = json.loads(command("power", *short, "--json")[1])
    assert 0 < result["success"] < 0.99
    repeats = math.log(0.01) / math.log(1 - result["success"])
    assert result["solution_joules"] == pytest.approx(repeats * result["total_watts"] * result["run_seconds"])
    assert json.loads(command("power", *short, "--optimum", 13, "--json")[1])["solution_joules"] is None


@pytest.mark.parametrize("name", ["maxcut10", "memory25"])
def test_the_runs_are_of_the_board_that_is_priced(name):
    board = ht.export(name)
    usual = ht.power(name, runs=2)
    stated = ht.power(
        name, runs=2, settings={f"circuit.{key}": value for key, value in board.choices.items()}
    )
    assert usual == stated
    assert usual.run_seconds == board.circuit.duration * board.circuit.scales.time_unit
