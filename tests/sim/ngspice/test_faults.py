"""When the machine or the simulator lets a run down: the right result or a clear message, and no debris."""

import json
import os
import re
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from hoptank.sim.ngspice.installation import find_ngspice

SHORT = ("doublewell", "--set", "anneal.duration=5")
ENDLESS = ("maxcut10", "--set", "anneal.duration=1e5")


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """The folder that runs keep their files in."""
    folder = tmp_path / "Scratch É"
    folder.mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr("tempfile.tempdir", None)
    return folder


@pytest.fixture
def fake_ngspice(tmp_path, monkeypatch):
    """Puts a shell script in ngspice's place. In it, $REAL is the real one and $4 is the raw file."""

    def install(script):
        path = tmp_path / "ngspice"
        path.write_text(f"#!/bin/sh\nREAL='{find_ngspice()}'\n{script}\n")
        path.chmod(0o755)
        monkeypatch.setenv("HOPTANK_NGSPICE", str(path))

    return install


def started(*arguments, **options):
    command = [sys.executable, "-m", "hoptank", *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def simulator_of(process, scratch):
    """The child process, once it is writing data."""
    while not any(path.stat().st_size > 10_000 for path in scratch.glob("*/out.raw")):
        assert process.poll() is None, process.communicate()
        time.sleep(0.05)
    (child,) = psutil.Process(process.pid).children()
    return child


def test_a_missing_simulator_says_how_to_install_it(command, monkeypatch):
    monkeypatch.delenv("HOPTANK_NGSPICE", raising=False)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr("sys.prefix", "nowhere")
    status, out, error = command("check", *SHORT, "--json")
    assert status == 3
    assert "apt-get install ngspice" in error
    assert "not installed" in json.loads(out)["error"]
    assert command("netlist", *SHORT)[0] == command("run", *SHORT, "--engine", "reference")[0] == 0


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("exit 0", "no transient data"),
        ("echo 'Error: out of luck'; exit 1", "exit status was 1.*out of luck"),
        ('echo rubbish > "$4"', "no transient data"),
        ('"$REAL" "$@"; head -c 20001 "$4" > "$4.cut"; mv "$4.cut" "$4"', "stopped at t = "),
        ("exec sleep 600", "no headway"),
    ],
)
def test_a_failed_run_keeps_its_deck_and_log_and_the_earlier_output(
    script, message, command, fake_ngspice, monkeypatch
):
    fake_ngspice(script)
    others = set(psutil.Process().children())
    monkeypatch.setattr("hoptank.sim.ngspice.process.STALL_SECONDS", 1.0 if "sleep" in script else 60.0)
    Path("out.csv").write_text("earlier")
    status, _, error = command("run", *SHORT, "--trace", "out.csv")
    assert status == 3
    assert re.search(message, error)
    kept = Path(error.strip().rpartition(" are in ")[2])
    assert {"deck.cir", "ngspice.log"} <= {path.name for path in kept.iterdir()}
    assert Path("out.csv").read_text() == "earlier"
    assert not list(Path().glob(".*"))
    assert set(psutil.Process().children()) <= others


def test_a_cut_short_run_is_no_pass(command, fake_ngspice, short_law):
    fake_ngspice('"$REAL" "$@"; head -c 20001 "$4" > "$4.cut"; mv "$4.cut" "$4"')
    assert command("check", *SHORT)[0] == 3


@pytest.mark.parametrize("loop", ["closed", "open"])
def test_a_killed_simulator_is_reported(loop, scratch):
    process = started("run", *ENDLESS, "--loop", loop)
    simulator_of(process, scratch).kill()
    error = process.communicate()[1]
    assert process.returncode == 3
    assert "signal 9" in error
    assert "Traceback" not in error


@pytest.mark.parametrize(("loop", "how"), [("closed", signal.SIGINT), ("open", signal.SIGTERM)])
def test_an_interrupt_stops_the_simulator_and_leaves_nothing(loop, how, scratch):
    Path("out.csv").write_text("earlier")
    process = started(
        *("run", *ENDLESS, "--loop", loop, "--trace", "out.csv"),
        # A test run that is itself in the background would pass on an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    child = simulator_of(process, scratch)
    process.send_signal(how)
    # A simulator that is slow to start leaves time for a line of progress.
    said = [line for line in process.communicate()[1].strip().splitlines() if not line.endswith("%")]
    assert said == ["hoptank: error: interrupted"]
    assert process.returncode == 130
    assert not child.is_running()
    assert sorted(path.name for path in Path().rglob("*")) == [scratch.name, "out.csv"]
    assert Path("out.csv").read_text() == "earlier"


@pytest.mark.parametrize(
    ("arguments", "status"), [(("netlist", "tsp10", "-o", "out"), 2), (("run", *SHORT, "--trace", "out"), 3)]
)
def test_a_full_disk_destroys_no_earlier_output(arguments, status):
    Path("out").write_text("earlier")
    process = started(*arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)))
    error = process.communicate()[1]
    assert process.returncode == status
    assert re.fullmatch(r"hoptank: error: .*(File too large|File size limit exceeded).*\n", error)
    assert Path("out").read_text() == "earlier"
    assert not list(Path().glob(".*"))


@pytest.mark.parametrize("loop", ["closed", "open"])
def test_odd_paths_and_an_included_file_work(loop, command, short_law, scratch):
    folder = Path("My Désigns (2)")
    folder.mkdir()
    design, deck = folder / "Réseau A.TOML", folder / "Deck Ü.cir"
    design.write_text("[energy]\ncoupling = [[0, -1], [-1, 0]]\n[anneal]\ntemperature = 0.2\nduration = 2")
    assert command("netlist", design, "-o", deck)[0] == 0
    (folder / "probe.lib").write_text("Rprobe x0 0 10k\n")
    deck.write_text(deck.read_text().replace("\n.options", "\n.include probe.lib\n.options"))
    assert command("check", design, "--netlist", deck, "--loop", loop)[0] == 0
    assert not list(scratch.iterdir())


def test_two_runs_at_once_in_one_folder_leave_one_whole_trace(command):
    runs = [started("run", *SHORT, "--seed", seed, "--trace", "out.csv") for seed in "12"]
    assert [run.communicate()[1] for run in runs] == ["", ""]
    for seed in "12":
        command("run", *SHORT, "--seed", seed, "--trace", seed)
    assert Path("out.csv").read_text() in (Path("1").read_text(), Path("2").read_text())


def test_a_users_spiceinit_is_ignored(command, monkeypatch):
    Path(".spiceinit").write_text("shell touch ran\n")
    monkeypatch.setenv("HOME", os.fspath(Path.cwd()))
    assert [command("run", *SHORT, "--loop", loop)[0] for loop in ("closed", "open")] == [0, 0]
    assert not list(Path().rglob("ran"))
