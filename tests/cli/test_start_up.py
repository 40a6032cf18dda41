"""What a fresh process imports, and what it sees of the package before anything is imported."""

import subprocess
import sys

import pytest

COMMAND = """
import runpy, sys
try:
    runpy.run_module("hoptank", run_name="__main__")
finally:
    print(*sys.modules, file=sys.stderr)
"""
CTRL_C_AT_AN_IMPORT = """
import runpy, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
module = sys.argv.pop(1)
sys.addaudithook(lambda event, about: event == "import" and about[0] == module and signal.raise_signal(signal.SIGINT))
runpy.run_module("hoptank", run_name="__main__")
"""


def python(script, *arguments, status=0):
    done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done


@pytest.mark.parametrize(("option", "text"), [("--help", "Simulate one run."), ("--version", "hoptank 0.")])
def test_help_and_version_load_no_numerical_library(option, text):
    done = python(COMMAND, option)
    assert text in done.stdout
    assert not {"numpy", "scipy"} & set(done.stderr.split())


@pytest.mark.parametrize("arguments", [["netlist", "tsp10"], ["check", "--help"], ["sweep", "--help"]])
def test_light_commands_load_no_heavy_library(arguments):
    loaded = set(python(COMMAND, *arguments).stderr.split())
    assert "numpy" in loaded
    assert not loaded & {
        "numba",
        "sympy",
        "matplotlib",
        "networkx",
        "PySpice",
        "dask",
        "schemdraw",
        "tabulate",
    }


@pytest.mark.parametrize("module", ["socket", "numpy", "scipy", "hoptank.cli.execution"])
def test_ctrl_c_during_start_up_gives_no_traceback(module):
    done = python(CTRL_C_AT_AN_IMPORT, module, "netlist", "tsp10", "--json", status=130)
    told = ('{"error": "interrupted"}\n', "hoptank: error: interrupted\n")
    assert (done.stdout, done.stderr) == (("", "") if module == "socket" else told)


def test_dir_lists_the_api_without_importing_it():
    script = "import sys, hoptank; print(*dir(hoptank)); assert 'numpy' not in sys.modules"
    names = set(python(script).stdout.split())
    assert {"Design", "Sampler", "check", "plot_law", "sweep"} <= names
    assert all(name[0] != "_" for name in names)


def test_every_name_but_the_sampler_works_without_dimod():
    script = (
        "import sys; sys.modules['dimod'] = None; from hoptank import *; import hoptank; help(hoptank); sweep"
    )
    assert "class Design" in python(script).stdout


def test_the_sampler_is_dimods_and_help_gives_a_signature():
    script = "import dimod, hoptank as ht; assert isinstance(ht.Sampler(), dimod.Sampler); help(ht.check)"
    assert "part_tolerance: float = 0.001" in python(script).stdout


def test_a_design_and_a_function_reach_a_worker_that_has_imported_nothing():
    script = """
import hoptank as ht, loky
design = ht.load("tsp10")
with loky.ProcessPoolExecutor(1) as pool:
    assert pool.submit(ht.netlist, design).result().text == ht.netlist(design).text
    assert pool.submit(lambda: ht.load("tsp10").energy.size).result() == 100
"""
    python(script)
