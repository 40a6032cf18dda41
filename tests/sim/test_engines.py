"""The contract that every engine keeps."""

import re
import subprocess
import sys

import numpy as np
import pytest
from networks import random_design, rms
from scipy.optimize import brentq

import hoptank as ht
from hoptank.sim.engines import ENGINES, Engine
from hoptank.sim.progress import silent

NOISY = random_design(3, 0, temperature=0.3, duration=1)
QUIET = random_design(5, seed=1, jitter=1)
IMPERFECT = {"circuit.tolerance": 0.1, "circuit.offset_volts": 5e-3, "circuit.topology": "active"}


@pytest.fixture(params=ENGINES)
def engine(request):
    return request.param


def test_it_has_every_member_of_the_interface(engine):
    members = {name for name in (*vars(Engine), *Engine.__annotations__) if not name.startswith("_")}
    assert members <= set(dir(ENGINES[engine]))
    assert engine == ENGINES[engine].NAME
    assert engine in ENGINES[engine].version()


@pytest.mark.parametrize(("runs", "shape"), [(None, (7, 3)), (1, (1, 7, 3)), (2, (2, 7, 3))])
def test_a_trace_has_the_shape_and_the_times_that_were_asked_for(engine, runs, shape):
    trace = ht.run(NOISY, engine=engine, runs=runs, samples=7, seed=5)
    assert trace.u.shape == trace.x.shape == shape
    assert trace.time == pytest.approx(np.arange(7) / 6)
    assert (trace.engine, trace.seed) == (engine, 5)
    assert trace.x == pytest.approx(np.tanh(trace.u), abs=1e-3)


def test_uncoupled_neurons_decay_from_their_start_as_rc_circuits_do(engine):
    start, bias, tau = np.array([0.8, -0.5, 0.0]), np.array([0.0, 0.2, -0.4]), 2.0
    design = ht.Design(ht.Quadratic(np.zeros((3, 3)), bias), ht.Neuron(tau=tau), ht.Anneal(initial=start))
    trace = ht.run(design, engine=engine, samples=21)
    exact = bias * tau + (start - bias * tau) * np.exp(-trace.time[:, None] / tau)
    assert trace.u[0] == pytest.approx(start, abs=1e-5)
    assert trace.u == pytest.approx(exact, abs=1e-3)


@pytest.mark.parametrize(("start", "bracket"), [(0.5, (1, 3)), (-0.5, (-3, -1))])
def test_one_bistable_neuron_ends_at_the_fixed_point_on_its_side(engine, start, bracket):
    design = ht.Design(ht.Quadratic([[2.0]], 0.1), anneal=ht.Anneal(initial=start, duration=30))
    exact = brentq(lambda u: 2 * np.tanh(u) + 0.1 - u, *bracket)
    assert ht.run(design, engine=engine, samples=2).u[-1] == pytest.approx([exact], abs=1e-5)


def test_a_seed_repeats_and_each_seed_and_each_run_has_its_own_noise(engine):
    design = random_design(2, 0, temperature=0.3, initial=0.0)
    first, again, other = (ht.run(design, engine=engine, runs=2, seed=seed).x for seed in (0, 0, 1))
    assert np.array_equal(first, again)
    assert rms(first[0] - first[1]) > 0.1
    assert rms(first - other) > 0.1


def test_a_run_does_not_depend_on_which_others_are_run(engine):
    def paths(runs):
        return (
            ENGINES[engine]
            .simulate(NOISY.model, ht.Hardware(), np.linspace(0, 1, 5), runs, 0, "auto", silent)
            .u
        )

    every = paths(range(5))
    assert np.array_equal(paths(range(3)), every[:3])
    assert np.array_equal(paths(range(3, 4)), every[3:4])
    # The reference takes a lone run through other instructions, which may round differently.
    assert paths(range(1)) == pytest.approx(every[:1], abs=1e-9)


def test_the_engines_share_each_runs_start_and_one_sample_of_the_parts():
    spice, reference = (ht.run(QUIET, engine=each, runs=2, settings=IMPERFECT, seed=7).x for each in ENGINES)
    assert rms(spice - reference) < 1e-4
    assert rms(spice[0, 0] - spice[1, 0]) > 0.1
    assert rms(spice - ht.run(QUIET, engine="reference", runs=2, seed=7).x) > 1e-2


@pytest.mark.parametrize("design", [QUIET, NOISY], ids=["quiet", "noisy"])
@pytest.mark.parametrize("runs", [1, 3])
def test_progress_rises_to_the_end(engine, design, runs):
    reports = []
    ht.run(design, engine=engine, runs=runs, samples=2, progress=lambda *report: reports.append(report))
    tasks, shares = zip(*reports, strict=True)
    assert set(tasks) == {engine}
    assert list(shares) == sorted(shares)
    assert (shares[0] >= 0, shares[-1]) == (True, 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"runs": 0}, "runs is 0; expected a whole number from 1 to 1,000,000"),
        ({"runs": 1.5}, "runs is 1.5; expected a whole number"),
        ({"runs": 10**6, "samples": 1000}, "runs x samples x neurons is over the limit"),
        ({"samples": 1}, "samples is 1; expected a whole number from 2"),
        ({"seed": -1}, "seed is -1; expected a whole number from 0"),
        ({"loop": "shut"}, "loop is 'shut'; expected one of auto, open, closed"),
    ],
)
def test_bad_arguments_are_refused_alike(engine, arguments, message):
    with pytest.raises(ht.InputError, match=re.escape(message)):
        ht.run(NOISY, engine=engine, **arguments)


def test_only_a_deck_can_be_partitioned():
    with pytest.raises(ht.InputError, match="only ngspice's loop can be opened"):
        ht.run(QUIET, engine="reference", loop="open")


def test_the_letter_case_of_its_name_changes_nothing(engine):
    usual, shouted = (ht.solve(NOISY, engine=name).trace for name in (engine, engine.upper()))
    assert np.array_equal(usual.x, shouted.x)


def test_an_unknown_engine_is_refused_with_the_choices():
    assert "spice" not in ENGINES
    with pytest.raises(ht.InputError, match="expected one of ngspice, reference"):
        ht.run(QUIET, engine="spice")


def test_running_a_deck_does_not_load_numba():
    script = "import sys, hoptank; hoptank.solve('adc4', engine='ngspice'); sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
