"""Sweeps: their statistics, and the same answer wherever they run and whatever is killed."""

import csv
import json
import math
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import psutil
import pytest
from scipy import stats

import hoptank as ht
from hoptank.api.scoring import clustered_interval
from hoptank.sim.ngspice.installation import find_ngspice
from hoptank.sweeping import jobs, provenance, workers

QUICK = {"anneal.duration": 20}
GRID = {"circuit.tolerance": [0.02, 0.6], "circuit.bits": [2, 6]}
# Unlike tolerances tip this tie the wrong way. Noise plays no part, so both engines see the same thing.
TIE = ht.Design(
    ht.Quadratic([[0, -3], [-3, 0]], bias=[1.0, 0.9]),
    ht.Neuron(width=0.2),
    ht.Anneal(duration=6, initial=0),
)


def small(**options):
    return ht.sweep("maxcut10", GRID, **{"boards": 6, "runs": 8, "settings": QUICK, "seed": 3} | options)


def rows_in(store):
    with closing(sqlite3.connect(store, timeout=30)) as connection:
        made = connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]
        return connection.execute("SELECT * FROM jobs").fetchall() if made else []


@pytest.fixture(scope="module")
def alone():
    return small(workers=1)


@pytest.fixture
def performed(monkeypatch):
    """The jobs that this process runs."""
    seen = []
    monkeypatch.setattr(workers, "perform", lambda study, job: seen.append(job) or jobs.perform(study, job))
    return seen


def test_a_row_is_what_solving_each_of_its_boards_gives(alone):
    row = alone.table[3]
    seeds = jobs.board_seeds(3, 6)
    hits = [ht.solve("maxcut10", runs=8, seed=s, settings=QUICK | row.settings).success.hits for s in seeds]
    assert 0 < sum(hits) < 48
    assert (row.success, row.board_yield) == (sum(hits) / 48, np.count_nonzero(hits) / 6)
    assert (row.yield_low, row.yield_high) == pytest.approx(
        stats.binomtest(np.count_nonzero(hits), 6).proportion_ci()
    )
    assert row.worst_seed == seeds[np.argmin(hits)]
    strict = small(workers=1, min_success=0.5).table[3]
    assert strict.board_yield == np.mean(np.array(hits) >= 4)


def test_two_processes_give_the_same_table_though_one_is_killed(alone, tmp_path):
    killed = []

    def kill_one(stage, share):
        if share > 0.3 and not killed:
            killed.append(
                next(p for p in psutil.Process().children() if "LokyProcess" in " ".join(p.cmdline()))
            )
            killed[0].kill()

    assert small(workers=2, store=tmp_path / "s", progress=kill_one).table == alone.table
    assert killed
    assert len(rows_in(tmp_path / "s")) == 4 * 6 + 1


def test_a_dask_cluster_gives_the_same_table_though_a_worker_is_killed(alone):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "n_workers": 2, "threads_per_worker": 1}
    with distributed.LocalCluster(
        **options, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}
    ) as cluster:
        victims = [cluster.workers[0].pid]

        def kill_one(stage, share):
            if share > 0.3 and victims:
                psutil.Process(victims.pop()).kill()

        assert small(scheduler=cluster.scheduler_address, progress=kill_one).table == alone.table
        assert not victims


# It kills itself, because a reader of the store can be locked out until a quick sweep has ended.
KILLED_AT_ITS_11TH_JOB = """
import itertools, signal
from hoptank.cli import main
from hoptank.sweeping.store import Store

def save(*arguments, save=Store.save, count=itertools.count(1)):
    save(*arguments)
    if next(count) == 11:
        signal.raise_signal(signal.SIGKILL)

Store.save = save
main()
"""


def test_a_killed_sweep_resumes_without_losing_or_repeating_a_board(command, tmp_path, performed):
    arguments = ["sweep", "maxcut10", "--vary", "circuit.tolerance=30%", "--boards", "150", "--runs", "8"]
    arguments += ["--set", "anneal.duration=20", "--json"]
    store = tmp_path / "maxcut10.sweep"
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_ITS_11TH_JOB, *arguments, "--workers", "2"])
    assert killed.returncode == -signal.SIGKILL
    before = rows_in(store)
    assert len(before) == 11

    resumed = json.loads(command(*arguments, "--workers", 1)[1])
    assert len(performed) == 151 - len(before)
    assert set(before) < set(rows_in(store))
    assert resumed["table"][0]["runs"] == 150 * 8
    assert resumed["table"] == json.loads(command(*arguments, "--workers", 1, "--store", "fresh")[1])["table"]


def test_a_store_serves_a_wider_sweep_and_never_a_changed_design(tmp_path, performed):
    def new_jobs(source="maxcut10", settings=QUICK, **options):
        performed.clear()
        options = {"boards": 3, "runs": 4, "workers": 1, "store": tmp_path / "s"} | options
        ht.sweep(source, {"circuit.tolerance": [0.1]}, settings=settings, **options)
        return len(performed)

    assert [new_jobs(), new_jobs(), new_jobs(boards=5), new_jobs(optimum=11, min_success=1)] == [4, 0, 2, 0]
    assert [new_jobs(seed=1), new_jobs(runs=5), new_jobs(settings={"anneal.duration": 21})] == [4, 3, 4]
    assert [new_jobs(ht.Quadratic([[0, w], [w, 0]])) for w in (1, 1 + 1e-12, 1)] == [4, 4, 0]


# What the first release wrote for `on_sat`, but for the 128 runs with perfect parts.
FIRST_RELEASE = """
PRAGMA application_id = 1752200299; PRAGMA user_version = 1;
CREATE TABLE jobs (
    study TEXT, seed INTEGER, first INTEGER, runs INTEGER, objectives TEXT, failure TEXT,
    PRIMARY KEY (study, seed, first, runs)
);
INSERT INTO jobs VALUES ('6c1491d3b0f7f90dd2702ad84665e98d', 240985647329524, 0, 4, '[12.0, 12.0, 12.0, 12.0]', NULL);
INSERT INTO jobs VALUES ('6c1491d3b0f7f90dd2702ad84665e98d', 189066139806833, 0, 4, '[12.0, 12.0, 12.0, 12.0]', NULL);
"""


def on_sat(store, **options):
    options = {"boards": 2, "runs": 4, "workers": 1, "settings": QUICK} | options
    return ht.sweep("sat6", {"circuit.tolerance": [0.1]}, store=store, **options)


def test_results_of_the_first_release_are_kept_and_not_counted(tmp_path):
    with closing(sqlite3.connect(store := tmp_path / "s")) as old:
        old.executescript(FIRST_RELEASE)
    before, result = rows_in(store), on_sat(store)
    assert (result.resumed, result.uncounted) == (0, 8)
    assert "keeps 8 runs from another hoptank" in str(result)
    assert set(before) < set(rows_in(store))
    assert on_sat(store).resumed == 8


def test_a_change_to_the_integrators_source_is_a_change_of_what_computed_a_result(tmp_path):
    for package in (ht, ht.circuit, ht.sim):
        copy = tmp_path.joinpath(*package.__name__.split("."))
        shutil.copytree(
            package.__path__[0], copy, ignore=shutil.ignore_patterns("__pycache__", "circuit", "sim")
        )

    def source():
        script = "from hoptank.sweeping.provenance import SOURCE; print(SOURCE)"
        return subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).strip()

    assert source() == provenance.SOURCE
    kernel = tmp_path / "hoptank/sim/reference/kernels/held.py"
    kernel.write_text(kernel.read_text().replace("h / 4", "h / 5"))
    assert source() != provenance.SOURCE


def test_results_of_another_ngspice_are_kept_and_not_counted(tmp_path, monkeypatch):
    options = {"engine": "ngspice", "runs": 1}
    assert on_sat(tmp_path / "s", **options).uncounted == 0
    with monkeypatch.context() as patched:
        patched.setattr("hoptank.sim.ngspice.engine.version", lambda: "ngspice 99")
        newer = on_sat(tmp_path / "s", **options)
    assert (newer.resumed, newer.uncounted) == (0, 2)
    assert on_sat(tmp_path / "s", **options).resumed == 2


def test_a_worker_with_other_code_fails_its_job():
    study = jobs.Study.of(ht.load("sat6"), "reference", "auto", "hoptank 0123 on the reference")
    assert "a worker has hoptank" in jobs.perform(study, study.jobs(0, 1)[0]).failure


def test_yield_from_the_two_engines_agrees():
    fast, spice = (
        ht.sweep(
            TIE, {"circuit.tolerance": [0.2]}, boards=24, runs=1, within=0.03, engine=e, workers=1
        ).table[0]
        for e in ("reference", "ngspice")
    )
    assert 0.2 < fast.board_yield < 0.8
    assert spice == fast


def test_noisy_yields_from_the_two_engines_agree_within_their_intervals():
    noisy = {"anneal.temperature": ht.Linear(0.02, 0.001), "anneal.mode": "search"}
    options = {"boards": 24, "runs": 1, "within": 0.05, "settings": noisy, "workers": 1}
    fast, spice = (
        ht.sweep(TIE, {"circuit.tolerance": [0.05]}, engine=engine, **options).table[0]
        for engine in ("reference", "ngspice")
    )
    assert 0.2 < fast.board_yield < 0.9
    assert max(fast.yield_low, spice.yield_low) < min(fast.yield_high, spice.yield_high)


def test_one_failed_ngspice_run_is_recorded_and_stops_nothing(tmp_path, monkeypatch):
    flaky = tmp_path / "ngspice"
    flaky.write_text(
        f'#!/bin/sh\n[ "$1" != -v ] && mkdir "{tmp_path}/once" && exit 1\nexec "{find_ngspice()}" "$@"\n'
    )
    flaky.chmod(0o755)
    monkeypatch.setenv("HOPTANK_NGSPICE", str(flaky))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    options = {"boards": 3, "runs": 2, "engine": "ngspice", "workers": 1, "store": tmp_path / "s"}
    first = ht.sweep(TIE, {}, **options)
    assert (first.table[0].failed, first.table[0].runs, first.table[0].success) == (1, 5, 1)
    assert "exit status was 1" in str(first)
    assert sum(row[-1] is not None for row in rows_in(tmp_path / "s")) == 1
    again = ht.sweep(TIE, {}, **options)
    assert (again.resumed, again.table[0].failed, again.table[0].runs) == (5, 0, 6)


@pytest.mark.parametrize("spread", [0.3, 3, 3000])
@pytest.mark.parametrize("boards", [8, 50])
def test_the_success_interval_covers_the_truth_however_much_boards_differ(boards, spread):
    generator, runs = np.random.default_rng(0), np.full(boards, 32.0)
    hits = generator.binomial(32, generator.beta(0.7 * spread, 0.3 * spread, (400, boards)))
    low, high = np.array([clustered_interval(each, runs) for each in hits]).T
    assert np.mean((low <= 0.7) & (high >= 0.7)) > 0.95 - 2 * math.sqrt(0.05 * 0.95 / 400)
    assert np.mean(high - low) < 1.6 * 3.92 * np.std(hits.mean(axis=1) / 32)


def test_the_command_says_what_a_problem_needs_and_writes_a_table_and_a_plot(command, tmp_path):
    # Loose parts cut the triangle's close weights wrongly, and one bit loses the tail's light ones.
    tail = "".join(f"{k} {k + 1} 2\n" for k in range(3, 10))
    (tmp_path / "g.txt").write_text(f"10 10\n1 2 10\n2 3 10\n1 3 9\n{tail}")
    status, out, _ = command(
        *(
            "sweep",
            "g.txt",
            "--format",
            "maxcut",
            "--vary",
            "circuit.tolerance=0.001, 60%",
            "--vary",
            "circuit.bits=[1,8]",
        ),
        *("--set", "anneal.duration=200", "--boards", 6, "--runs", 4),
        *("--workers", 1, "-o", "t.csv", "--plot", "p.png"),
    )
    assert status == 0
    assert "circuit.tolerance up to 0.001; circuit.bits of 8 or more" in out
    rows = list(csv.DictReader((tmp_path / "t.csv").read_text().splitlines()))
    assert [(row["circuit.tolerance"], row["circuit.bits"]) for row in rows[1:3]] == [
        ("0.001", "8"),
        ("0.6", "1"),
    ]
    assert rows[1]["yield"] == "1.0"
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")


def test_a_users_formula_is_text_in_the_table():
    table = ht.sweep("lp2", {"problem.objective": ["-x", "+y"]}, boards=1, runs=1, workers=1).csv()
    assert [row["problem.objective"] for row in csv.DictReader(table.splitlines())] == ["'-x", "'+y"]


def test_the_plot_shows_the_table(alone):
    drawn = alone.plot().axes[1].containers[1].lines[0].get_ydata()
    assert list(drawn) == [alone.table[1].success, alone.table[3].success]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--vary", "circuit.tolerence=0.1"), "Did you mean tolerance"),
        (("--vary", "circuit.tolerance=0.1,5"), "at circuit.tolerance = 5"),
        (("--vary", "circuit.bits="), "no values"),
        (("--vary", "circuit.bits=2", "--vary", "circuit.bits=3"), "twice"),
        (("--boards", 2_000_000), "over the limit"),
        (("--goal", 90), "expected a share"),
        (("--plot", "p.doc"), "png, svg, pdf"),
        (("--store", "notes"), "notes"),
        (("--store", "byte"), "not a sweep's store"),
        (("--store", "newer"), "format 2"),
        (("--store", "t", "-o", "t"), "two outputs"),
    ],
)
def test_bad_input_is_refused_before_any_run_and_harms_no_file(
    arguments, message, command, tmp_path, performed
):
    (tmp_path / "notes").write_text("my own notes\n" * 20)
    (tmp_path / "byte").write_text("x")
    with closing(sqlite3.connect(tmp_path / "newer")) as newer:
        newer.executescript(f"PRAGMA application_id = {int.from_bytes(b'hptk')}; PRAGMA user_version = 2")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, _, error = command("sweep", "adc4", "--workers", 1, *arguments)
    assert (status, performed) == (2, [])
    assert message in error
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
