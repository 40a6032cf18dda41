"""Cached machine code is dropped when anything that is compiled into it changes, and only then."""

import os
import shutil
import subprocess
import sys
from importlib import import_module

import pytest

import hoptank as ht
from hoptank import circuit, sim
from hoptank.sim.compiling import cache_key

PROBE = """
from hoptank.sim.compiling import kernel
from hoptank.sim.relay import VALUE

@kernel
def compiled():
    return VALUE
"""


@pytest.fixture
def tree(tmp_path):
    """A copy of the package, which Python imports when it runs in `tmp_path`."""
    for package in (ht, circuit, sim):
        copy = tmp_path.joinpath(*package.__name__.split("."))
        shutil.copytree(
            package.__path__[0], copy, ignore=shutil.ignore_patterns("__pycache__", "circuit", "sim")
        )
    return tmp_path / "hoptank"


def printed(tree, script):
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.check_output(
        [sys.executable, "-c", script], cwd=tree.parent, env=environment, text=True
    ).split()


def append(path, line):
    path.write_text(f"{path.read_text()}{line}\n")


def test_a_constant_from_two_imports_away_is_never_stale(tree):
    (tree / "sim/probe.py").write_text(PROBE)
    (tree / "sim/relay.py").write_text(
        "from hoptank.circuit import (\n    errors,\n    far,\n)\nVALUE = far.VALUE"
    )
    (tree / "circuit/far.py").write_text("VALUE = 1\n")
    script = """
from hoptank.sim.probe import compiled
print(compiled(), len(compiled.stats.cache_hits))
"""
    assert printed(tree, script) == ["1", "0"]
    append(tree / "sim/trace.py", "UNRELATED = 1")
    assert printed(tree, script) == ["1", "1"]
    append(tree / "circuit/far.py", "VALUE = 2")
    assert printed(tree, script) == ["2", "0"]


@pytest.mark.parametrize(
    ("edited", "changed"),
    [
        ("circuit/model/neuron.py", {"reference.kernels.ode"}),
        ("sim/reference/tiles.py", {"reference.kernels.ode"}),
        ("sim/compiling.py", {"reference.kernels.ode", "theory.hopping"}),
        ("sim/reference/integrator.py", set()),
    ],
)
def test_an_edit_changes_the_keys_of_the_kernels_that_it_can_reach(edited, changed, tree):
    append(tree / edited, "EDITED = 1")
    names = ["reference.kernels.ode", "theory.hopping"]
    script = (
        f"from hoptank.sim.compiling import cache_key\nfor n in {names}: print(cache_key('hoptank.sim.' + n))"
    )
    keys = zip(names, printed(tree, script), strict=True)
    assert {name for name, key in keys if key != cache_key(f"hoptank.sim.{name}")} == changed


@pytest.mark.parametrize("library", ["llvmlite", "numpy", "scipy"])
def test_another_version_of_a_library_changes_the_key(library, monkeypatch):
    before = cache_key("hoptank.sim.reference.kernels.normals")
    monkeypatch.setattr(import_module(library), "__version__", "99")
    assert cache_key("hoptank.sim.reference.kernels.normals") != before
