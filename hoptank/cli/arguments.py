"""The list of commands, and the parser of the command line."""

import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version

_COMMANDS = {
    "netlist": "Write the circuit's ngspice deck.",
    "run": "Simulate one run.",
    "check": "Run the circuit in ngspice and compare it with the mathematics.",
    "solve": "Run an ensemble and print the best answer.",
    "sweep": "Vary design keys over many boards, for success and yield.",
    "power": "Estimate the board's power, settling time and energy to solution.",
    "export": "Turn the circuit into real parts: a parts list, a KiCad netlist and a schematic.",
}


def parse(words: Sequence[str]) -> Namespace:
    """Only the command that is named is imported, so `hoptank --help` waits for no numerical library."""
    parser = ArgumentParser(
        prog="hoptank",
        description="Turn a Hopfield-Tank energy into a circuit, run it in ngspice, and cross-check it.",
        epilog="Exit status: 0 done, 1 the check failed, 2 bad input, 3 the simulator failed or is missing.",
    )
    parser.add_argument("--version", action="version", version=f"hoptank {version('hoptank')}")
    choices = parser.add_subparsers(required=True, metavar="COMMAND")
    parsers = {
        name: choices.add_parser(name, help=summary, description=summary)
        for name, summary in _COMMANDS.items()
    }
    if name := next((word for word in words if word in _COMMANDS), None):
        from hoptank.cli.options import add_shared

        command = import_module(f"hoptank.cli.commands.{name}")
        command.configure(parsers[name])
        add_shared(parsers[name])
        parsers[name].set_defaults(
            execute=command.execute, name=name, command=shlex.join(["hoptank", *words])
        )
    return parser.parse_args(words)
