"""The `hoptank` command: its list of commands, and the message and exit status of each way in which it can fail."""

import json
import os
import shlex
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from importlib import import_module
from importlib.metadata import version

from hoptank.circuit.errors import InputError
from hoptank.cli.terminal import interruptible, show
from hoptank.sim.errors import SimulatorError
lazy from hoptank.cli.execution import execute
lazy from hoptank.cli.options import add_shared

BAD_INPUT, SIMULATOR_FAILED, INTERRUPTED = 2, 3, 130
_COMMANDS = {
    "netlist": "Write the circuit's ngspice deck.",
    "run": "Simulate one run.",
    "check": "Run the circuit in ngspice and compare it with the mathematics.",
    "solve": "Run an ensemble and print the best answer.",
    "sweep": "Vary design keys over many boards, for success and yield.",
    "power": "Estimate the board's power, settling time and energy to solution.",
    "export": "Turn the circuit into real parts: a parts list, a KiCad netlist and a schematic.",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    words = sys.argv[1:] if argv is None else argv
    as_json = "--json" in words

    def fail(message: str, status: int) -> int:
        # The terminal may be gone.
        with suppress(OSError):
            show(f"hoptank: error: {message}", sys.stderr)
            if as_json:
                show(json.dumps({"error": message}), sys.stdout)
        return status

    interrupted = partial(fail, "interrupted", INTERRUPTED)
    try:
        # The slow imports are inside the block, so that Ctrl-C during them ends the command cleanly.
        with interruptible(interrupted):
            args = _parse(words)
            # argparse also takes an abbreviation of the option.
            as_json = args.json
            return execute(args)
    except InputError as error:
        return fail(str(error), BAD_INPUT)
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return INTERRUPTED
    except (SimulatorError, OSError, MemoryError) as error:
        return fail(str(error) or "out of memory", SIMULATOR_FAILED)
    except ImportError as error:
        library = error.name or "a library"
        return fail(f"can't load {library}: {error}; install it again", SIMULATOR_FAILED)
    except KeyboardInterrupt:
        return interrupted()


def _parse(words: Sequence[str]) -> Namespace:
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
        command = import_module(f"hoptank.cli.commands.{name}")
        command.configure(parsers[name])
        add_shared(parsers[name])
        parser.set_defaults(execute=command.execute, name=name, command=shlex.join(["hoptank", *words]))
    return parser.parse_args(words)
