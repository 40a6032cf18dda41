"""The circuit as a PySpice object, and as a subcircuit in someone else's deck."""

import os
import subprocess
import sys

import numpy as np
import pytest
from networks import plain_ngspice, random_weights, rms, scipy_path

import hoptank as ht
from hoptank.sim.ngspice.installation import find_library

# A process of its own, because a crash in the shared library would take the test run with it.
PYSPICE = """
import numpy as np, hoptank as ht
from PySpice.Spice.NgSpice.Shared import NgSpiceCommandError
built = ht.build("design.toml")
circuit = ht.to_pyspice(built)
circuit.R("top", "x0", "half", 1e3)
circuit.R("bottom", "half", circuit.gnd, 1e3)
t0, step = built.scales.time_unit, built.transient
simulator = circuit.simulator(simulator="ngspice-shared")
try:
    result = simulator.transient(
        step_time=step.first_step * t0, end_time=built.duration * t0, max_time=step.max_step * t0,
        use_initial_condition=True)
except NgSpiceCommandError:  # PySpice takes any note on stderr for a failure.
    result = simulator.ngspice.plot(simulator, simulator.ngspice.last_plot).to_analysis()
np.save("out.npy", [np.array(result.time) / t0, *(np.array(result[node]) for node in ("x0", "x1", "half"))])
"""
DESIGN = """
[energy]
coupling = [[0.0, -1.0], [-1.0, 0.5]]
bias = [0.3, -0.2]
penalties = [{matrix = [[1, 2]], target = [0.5], weight = 0.4}]
[anneal]
duration = 4
temperature = %s
[circuit]
topology = "%s"
"""


@pytest.mark.parametrize(
    ("temperature", "topology"), [("0", "passive"), ('{kind = "linear", start = 0.3, end = 0.1}', "active")]
)
def test_pyspice_simulates_the_same_circuit_and_takes_more_parts(temperature, topology, tmp_path):
    (tmp_path / "design.toml").write_text(DESIGN % (temperature, topology))
    environment = os.environ | {"NGSPICE_LIBRARY_PATH": find_library()}
    subprocess.run([sys.executable, "-c", PYSPICE], cwd=tmp_path, env=environment, check=True)
    time, x0, x1, half = np.load(tmp_path / "out.npy")
    deck = ht.run(tmp_path / "design.toml")
    assert rms([np.interp(deck.time, time, x) for x in (x0, x1)] - deck.x.T) < 1e-3
    assert half == pytest.approx(x0 / 2, abs=1e-9)


@pytest.mark.parametrize("topology", ["passive", "active"])
def test_a_subcircuit_takes_inputs_and_restarts_its_schedule_on_reset(topology, tmp_path):
    coupling, bias = random_weights(2, seed=4)
    start = [0.4, -0.3]
    anneal = ht.Anneal(duration=4, initial=start, auxiliary="self-coupling", gamma=ht.Linear(1.0, 0.0))
    deck = ht.netlist(
        ht.Design(ht.Quadratic(coupling, bias), anneal=anneal, circuit=ht.Hardware(topology=topology)),
        subckt=True,
    )
    t0 = deck.header.time_unit
    (tmp_path / "network.sub").write_text(deck.text)
    saved = plain_ngspice(
        "host\n.include network.sub\nXnet a b rst p q hoptank\nVa a 0 0.7\nVb b 0 -0.2\n"
        f"Vreset rst 0 PWL(0 0 {3 * t0} 0 {3.0001 * t0} 1 {3.9999 * t0} 1 {4 * t0} 0)\n"
        f".options reltol=1e-6\n.tran {t0 / 1000} {8 * t0} 0 {t0 / 200} uic\n.end\n",
        tmp_path,
    )
    times = np.linspace(0, 3, 100)
    expected = scipy_path(lambda x, t: coupling @ x + bias + [0.7, -0.2] - (1 - t / 4) * x, start, times)
    for released in (0, 4):
        seen = [np.interp(times + released, saved["time"] / t0, saved[node]) for node in ("v(p)", "v(q)")]
        assert rms(seen - expected.T) < 1e-3
