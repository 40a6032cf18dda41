"""Each command on a small and a large input, from the shell and as a second call in Python."""

import contextlib
import io
import json
import tempfile
from pathlib import Path

import numpy as np
from faults import planted
from measure import in_a_process, instance, show, timed

from hoptank import Deck
from hoptank.cli.entry import main

G05, G1 = ([str(instance("maxcut", name)), "--format", "maxcut"] for name in ("g05_60.0", "G1"))
BAYS = [str(instance("tsplib", "bays29.tsp"))]
JOBS = {
    "netlist tsp10": ["netlist", "tsp10"],
    "netlist bays29": ["netlist", *BAYS],
    "run tsp10": ["run", "tsp10"],
    "run G1 --engine reference": ["run", *G1, "--engine", "reference"],
    "check doublewell": ["check", "doublewell"],
    "check tsp10": ["check", "tsp10"],
    "check g05_60.0": ["check", *G05],
    "check G1 --report": ["check", *G1, "--report", "out.html"],
    "solve tsp10": ["solve", "tsp10"],
    "solve G1": ["solve", *G1],
    "solve bays29": ["solve", *BAYS],
    "export adc4 --bom --kicad": ["export", "adc4", "--bom", "out.csv", "--kicad", "out.net"],
    "power adc4": ["power", "adc4"],
}


def rows():
    # A child's peak memory starts from this process's own, so every child runs before anything large runs here.
    shell = {name: in_a_process("-m", "hoptank", *arguments)[:2] for name, arguments in JOBS.items()}
    yield "--help", *in_a_process("-m", "hoptank", "--help")[:2]
    for name, arguments in JOBS.items():
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            inside = timed(lambda arguments=arguments: main(arguments), 2)[0]
        yield name, *shell[name], inside


def wrong_resistors():
    """A default check of a large deck in which one coupling, chosen at random, is 0.2% off."""
    for name, problem in (("G1", G1), ("bays29", BAYS)):
        main(["netlist", *problem, "-o", "deck.cir"])
        deck, part = planted(Deck.read(Path("deck.cir")), "coupling", 0.002, np.random.default_rng(0))
        Path("deck.cir").write_text(deck.text)
        *cost, output = in_a_process(
            "-m", "hoptank", "check", *problem, "--netlist", "deck.cir", "--json", expected=1
        )
        yield name, part, ", ".join(fault["part"] for fault in json.loads(output)["faults"]), *cost


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        show("One wrong resistor", ["deck", "planted", "named", "s", "MB"], wrong_resistors())
        show("Commands", ["hoptank", "from the shell, s", "MB", "in Python, s"], rows())
