"""The `hoptank` command: its arguments, its messages and its exit status."""

import argparse
import json
import logging
import os
import shlex
import sys
import warnings
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import cache, partial
from importlib.metadata import version
from typing import Any

from hoptank.circuit.errors import DesignNote, InputError
from hoptank.circuit.formats.files import FORMATS
from hoptank.circuit.formats.reading import Reading
from hoptank.circuit.inputs import forget_inputs
from hoptank.cli.commands import check, export, netlist, power, run, solve, sweep
from hoptank.cli.options import add_problem_settings, setting
from hoptank.cli.outcome import Outcome
from hoptank.cli.progress_bar import ProgressBar
from hoptank.cli.terminal import interruptible, show
from hoptank.designs.builtins import BUILTINS
from hoptank.designs.design import Design
from hoptank.designs.effects import prepared
from hoptank.designs.loading import load
from hoptank.designs.tables import key_path
from hoptank.sim.errors import SimulatorError

BAD_INPUT, SIMULATOR_FAILED, INTERRUPTED = 2, 3, 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    args = _parser().parse_args(argv)
    args.command = shlex.join(["hoptank", *(sys.argv[1:] if argv is None else argv)])
    logging.basicConfig(format="%(name)s: %(message)s")
    logging.getLogger("hoptank").setLevel(logging.INFO)
    forget_inputs()
    interrupted = partial(_fail, args, "interrupted", INTERRUPTED)
    try:
        with interruptible(interrupted), warnings.catch_warnings(), closing(ProgressBar()) as progress:
            warnings.simplefilter("once", DesignNote)
            # Any library that touches the filters makes Python forget what it has shown.
            note = cache(lambda text: show(f"hoptank: note: {text}", sys.stderr))
            warnings.showwarning = lambda message, *_, **__: note(str(message))
            design = _design(args)
            outcome = args.execute(design, args, progress)
        if design.reading:
            outcome = _with_reading(outcome, design.reading)
        show(json.dumps(outcome.data) if args.json else outcome.text, sys.stdout)
    except InputError as error:
        return _fail(args, str(error), BAD_INPUT)
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return INTERRUPTED
    except (SimulatorError, OSError, MemoryError) as error:
        return _fail(args, str(error) or "out of memory", SIMULATOR_FAILED)
    except ImportError as error:
        library = error.name or "a library"
        return _fail(args, f"can't load {library}: {error}; install it again", SIMULATOR_FAILED)
    except KeyboardInterrupt:
        return interrupted()
    return outcome.status


def _design(args: argparse.Namespace) -> Design:
    settings: dict[str, Any] = {}
    for key, value in args.set:
        # A key that is set twice takes its later place, after any table that was set in between.
        settings.pop(key, None)
        settings[key] = value
    if args.name != "sweep":
        return prepared(args.name, args.problem, args.format, settings, getattr(args, "engine", None))
    # A setting may act at only some points of a sweep, so the sweep is left to judge it.
    args.settings = {
        key: value for key, value in settings.items() if key_path(key)[0] not in ("problem", "energy")
    }
    return load(args.problem, format=args.format, settings=settings)


def _with_reading(outcome: Outcome, reading: Reading) -> Outcome:
    data = outcome.data | {"read": reading.as_dict()}
    if "deck" not in data:
        return outcome._replace(text=f"{outcome.text}\n{reading}", data=data)
    # Standard output is the deck itself.
    show(str(reading), sys.stderr)
    return outcome._replace(data=data)


def _fail(args: argparse.Namespace, message: str, status: int) -> int:
    # The terminal may be gone.
    with suppress(OSError):
        show(f"hoptank: error: {message}", sys.stderr)
        if args.json:
            show(json.dumps({"error": message}), sys.stdout)
    return status


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="hoptank",
        description="Turn a Hopfield-Tank energy into a circuit, run it in ngspice, and cross-check it.",
        epilog="Exit status: 0 done, 1 the check failed, 2 bad input, 3 the simulator failed or is missing.",
    )
    parser.add_argument("--version", action="version", version=f"hoptank {version('hoptank')}")
    choices = parser.add_subparsers(required=True, metavar="COMMAND")

    for command in (netlist, run, check, solve, sweep, power, export):
        name = command.__name__.rpartition(".")[2]
        sub = choices.add_parser(name, help=command.__doc__, description=command.__doc__)
        sub.set_defaults(execute=command.execute, name=name)
        sub.add_argument(
            "problem",
            metavar="PROBLEM",
            help=f"a TOML design, a problem file, or one of {', '.join(BUILTINS)}",
        )
        command.configure(sub)
        sub.add_argument(
            "--format", help=f"the file's format, if its extension doesn't say: toml, {', '.join(FORMATS)}"
        )
        sub.add_argument(
            "--seed", type=int, metavar="N", help="of the start, the noise and the board (default 0)"
        )
        sub.add_argument(
            "--set",
            type=setting,
            action="append",
            default=[],
            metavar="TABLE.KEY=VALUE",
            help="override a key of the design",
        )
        add_problem_settings(sub)
        sub.add_argument("--json", action="store_true", help="print one JSON object")
    return parser
