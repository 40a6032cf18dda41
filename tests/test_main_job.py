"""The README's commands, in the checkout and installed elsewhere."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import hoptank as ht

ROOT = Path(__file__).parent.parent


def test_doublewell_passes_every_leg_that_applies(command):
    status, out, _ = command("check", "doublewell", "--json")
    verdict = json.loads(out)
    assert status == 0
    assert verdict["rms_error"] < 1e-3
    assert [verdict["legs"][leg]["status"] for leg in ("path", "noise", "law")] == ["passed"] * 3


def test_the_ten_city_tour_passes(command):
    status, out, _ = command("check", "tsp10")
    assert (status, out[:6]) == (0, "PASSED")


def test_a_public_max_cut_passes(command, data):
    status, out, _ = command("check", data / "maxcut" / "g05_60.0", "--format", "maxcut")
    assert (status, out[:6]) == (0, "PASSED")


def test_arrays_and_graphs_are_sources():
    coupling = np.array([[0, -1.0], [-1.0, 0]])
    assert ht.netlist(coupling).text == ht.netlist(sparse.coo_matrix(coupling)).text
    assert ht.solve(nx.petersen_graph()).best.objective == 12


def files(folder):
    """The files under a folder, by their paths within the installed package."""
    paths = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder).as_posix().removeprefix("hoptank/") for path in paths}


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_it_runs_installed_elsewhere(route, tmp_path):
    """The wheel's install is also read-only, for a user with no home, so nothing can be cached."""
    source, site = tmp_path / "source", tmp_path / "site"
    for name in ("circuit", "sim", "hoptank"):
        shutil.copytree(
            ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__", "circuit", "sim")
        )
    written = files(source)
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)

    def run(*command, **options):
        return subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True, **options)

    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--no-compile"]
    environment = os.environ | {"PYTHONPATH": str(site)}
    if route == "wheel":
        # This builds the source distribution, and then the wheel from that.
        run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, source)
        run(*pip, "--target", site, *tmp_path.glob("*.whl"))
        # A file in a folder's place stops even root.
        for package in site.rglob("__init__.py"):
            (package.parent / "__pycache__").touch()
        environment |= dict.fromkeys(("HOME", "XDG_CACHE_HOME"), os.devnull)
    else:
        git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.com"]
        for step in (["init"], ["add", "."], ["commit", "-m", "source"]):
            run(*git, *step)
        run(*pip, "--target", site, f"git+{source.as_uri()}")
    shutil.rmtree(source)
    assert files(site / "hoptank") == written
    for name in ("sim.py", "circuit.py"):
        (tmp_path / name).write_text("raise SystemExit('shadowed')")
    where = run(sys.executable, "-c", "import hoptank.sim; print(hoptank.sim.__file__)", env=environment)
    assert where.stdout.startswith(str(site))
    done = run(
        sys.executable, "-m", "hoptank", "check", "tsp10", "--set", "anneal.duration=20", env=environment
    )
    assert done.stdout.startswith("PASSED")
    assert "compiling" in done.stderr
