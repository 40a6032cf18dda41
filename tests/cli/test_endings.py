"""However hoptank is ended, it goes at once, takes its simulators and workers with it, and leaves no files."""

import ctypes
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import partial

import numpy as np
import psutil
import pytest

import hoptank as ht
from hoptank.sim.ngspice.installation import find_ngspice
from hoptank.sim.parallel import cores, run_all
from hoptank.sim.progress import silent

ENDLESS = ("maxcut10", "--set", "anneal.duration=1e5")
RUN = ("-m", "hoptank", "run", *ENDLESS, "--trace", "out.csv", "--loop")
SWEEP = ("-m", "hoptank", "sweep", *ENDLESS, "--engine", "ngspice", "--workers", "2", "-o", "out.csv")
IN_A_THREAD = """
import threading, hoptank
options = {"runs": 2, "loop": "closed", "settings": {"anneal.duration": 1e5}}
threading.Thread(target=hoptank.run, args=["doublewell"], kwargs=options).start()
threading.Event().wait()
"""
DEAF = """
import hashlib, sys, hoptank.api.simulation, hoptank.cli.entry
def deaf(*_, **__):
    print(flush=True)
    hashlib.pbkdf2_hmac("sha256", b"", b"", 10**9)
hoptank.api.simulation.run = deaf
sys.exit(hoptank.cli.entry.main(["run", "doublewell", "--trace", "out.csv"]))
"""


@pytest.fixture
def start(tmp_path):
    """Starts Python as a shell starts a job, in a group of its own, with its temporary files in its folder."""
    jobs = []

    def started(*arguments, hangup=signal.SIG_DFL):
        def as_from_a_terminal():
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            signal.signal(signal.SIGHUP, hangup)

        job = subprocess.Popen(
            [sys.executable, *arguments],
            cwd=tmp_path,
            env=os.environ | {"TMPDIR": str(tmp_path)},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            preexec_fn=as_from_a_terminal,
        )
        jobs.append(job)
        return job

    yield started
    for job in jobs:
        with job:
            job.kill()


def soon(condition, seconds):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def simulating(folder):
    return soon(lambda: any(path.stat().st_size > 10_000 for path in folder.glob("**/out.raw")), 60)


def survivors(folder):
    """Every live process that the job started, orphans too."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("TMPDIR") == str(folder) and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process.cmdline())
    return found


@pytest.mark.parametrize(
    ("arguments", "send", "how"),
    [
        ((*RUN, "closed"), os.kill, signal.SIGKILL),
        ((*RUN, "open"), os.killpg, signal.SIGKILL),
        ((*RUN, "closed"), os.killpg, signal.SIGHUP),
        (("-c", IN_A_THREAD), os.killpg, signal.SIGHUP),
        (SWEEP, os.kill, signal.SIGKILL),
        (SWEEP, os.killpg, signal.SIGINT),
    ],
)
def test_nothing_outlives_hoptank(arguments, send, how, start, tmp_path):
    job = start(*arguments)
    assert simulating(tmp_path)
    assert len(survivors(tmp_path)) > 1
    send(job.pid, how)
    assert "Traceback" not in job.communicate(timeout=10)[1]
    assert soon(lambda: not survivors(tmp_path), 10), survivors(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} <= {"maxcut10.sweep"}


def test_a_simulator_behind_a_script_ends_too(start, tmp_path, tmp_path_factory, monkeypatch):
    script = tmp_path_factory.mktemp("bin") / "ngspice"
    script.write_text(f"#!/bin/sh\n'{find_ngspice()}' \"$@\"\necho done\n")
    script.chmod(0o755)
    monkeypatch.setenv("HOPTANK_NGSPICE", str(script))
    job = start(*RUN, "closed")
    assert simulating(tmp_path)
    job.kill()
    assert soon(lambda: not survivors(tmp_path), 10)


def test_of_runs_that_fail_together_only_the_reported_one_keeps_its_files(tmp_path):
    together = threading.Barrier(min(cores(), 2))

    def fail(name, _):
        error = ht.SimulatorError(name)
        error.folder = tmp_path / name
        error.folder.mkdir()
        together.wait(10)
        raise error

    with pytest.raises(ht.SimulatorError) as raised:
        run_all(fail, ["a", "b"], silent)
    assert list(tmp_path.iterdir()) == [raised.value.folder]


def test_a_run_under_nohup_outlasts_its_terminal(start, tmp_path):
    job = start(*RUN, "closed", hangup=signal.SIG_IGN)
    assert simulating(tmp_path)
    os.killpg(job.pid, signal.SIGHUP)
    with pytest.raises(subprocess.TimeoutExpired):
        job.wait(1)


def test_ctrl_c_ends_a_command_that_is_inside_a_library(start, tmp_path):
    job = start("-c", DEAF)
    job.stdout.readline()
    time.sleep(0.2)
    job.send_signal(signal.SIGINT)
    assert job.communicate(timeout=3)[1] == "hoptank: error: interrupted\n"
    assert job.returncode == 130
    assert not list(tmp_path.iterdir())


def test_an_interrupt_that_a_compiler_swallows_still_counts(command, monkeypatch):
    def compiling(*_, **__):
        ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGTERM))()
        raise RuntimeError("no compiled object yet")

    monkeypatch.setattr("hoptank.api.simulation.run", compiling)
    assert command("run", "doublewell") == (130, "", "hoptank: error: interrupted\n")


@pytest.mark.parametrize("runs", [1, 3])
@pytest.mark.parametrize(
    ("self_coupling", "anneal"),
    [(-1e4, {}), (-1, {"temperature": 0.3}), (-1, {"temperature": 0.3, "mode": "search", "step": 0.03})],
)
def test_every_kernel_pauses_between_samples_and_takes_the_same_path(
    self_coupling, anneal, runs, monkeypatch
):
    design = ht.Design(ht.Quadratic([[self_coupling, 1], [1, -1]], bias=0.3), anneal=ht.Anneal(**anneal))
    run = partial(ht.run, design, engine="reference", samples=4, runs=runs)
    whole, reports = run(), []
    monkeypatch.setattr("hoptank.sim.reference.integrator._WORK_TO_FIRST_PAUSE", 1)
    monkeypatch.setattr("hoptank.sim.reference.integrator._PAUSE_SECONDS", 0)
    paused = run(progress=lambda *report: reports.append(report))
    assert len(reports) > 100
    np.testing.assert_array_equal(paused.u, whole.u)


def test_ctrl_c_leaves_a_long_factorisation_behind(monkeypatch):
    released = threading.Event()

    def endless(*_, **__):
        signal.raise_signal(signal.SIGINT)
        assert threading.current_thread() is not threading.main_thread()
        released.wait(20)
        raise MemoryError

    monkeypatch.setattr("hoptank.sim.theory.spectrum.splu", endless)
    previous, began = signal.signal(signal.SIGINT, signal.default_int_handler), time.monotonic()
    try:
        with pytest.raises(KeyboardInterrupt):
            ht.spectral_gap("doublewell")
    finally:
        released.set()
        signal.signal(signal.SIGINT, previous)
    assert time.monotonic() - began < 10
