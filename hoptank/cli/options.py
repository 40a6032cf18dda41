"""Options that several commands share."""

import re
import tomllib
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from hoptank.circuit.formats.files import FORMATS
from hoptank.circuit.problems.problem import MAXIMISE, MINIMISE
from hoptank.designs.builtins import BUILTINS
from hoptank.sim.engines import ENGINES, LOOPS

_TARGET = "the objective to reach (default: known, or the ideal network's best)"


def add_file(parser: ArgumentParser, *flags: str, help: str) -> None:
    parser.add_argument(*flags, type=Path, metavar="FILE", help=help)


def add_share(parser: ArgumentParser, flag: str, help: str, default: float | None = None) -> None:
    parser.add_argument(flag, type=setting_value, default=default, metavar="SHARE", help=help)


def add_report(parser: ArgumentParser) -> None:
    add_file(parser, "--report", help="write the result as one HTML page")


def add_loop(parser: ArgumentParser) -> None:
    summary = "open reduces the crossbar to a matrix product (default: where that is faster)"
    parser.add_argument("--loop", choices=LOOPS, default="auto", help=summary)


def add_engine(parser: ArgumentParser, default: str) -> None:
    parser.add_argument("--engine", choices=ENGINES, default=default, help=f"default: {default}")


def add_target(parser: ArgumentParser, help: str = _TARGET) -> None:
    parser.add_argument("--optimum", type=float, metavar="VALUE", help=help)


def add_shared(parser: ArgumentParser) -> None:
    """The problem, and the options that every command has."""
    add = parser.add_argument
    add("problem", metavar="PROBLEM", help=f"a TOML design, a problem file, or one of {', '.join(BUILTINS)}")
    add("--format", help=f"the file's format, if its extension doesn't say: toml, {', '.join(FORMATS)}")
    add("--seed", type=int, metavar="N", help="of the start, the noise and the board (default 0)")
    add_setting = partial(add, action="append", dest="set", default=[])
    add_setting("--set", type=setting, metavar="TABLE.KEY=VALUE", help="override a key of the design")
    # The next three are short for `--set problem.KEY=VALUE`.
    summary = "a CSV file's columns, by heading or by position from 1, such as x=east,y=north,name=1"
    add_setting("--columns", type=lambda t: ("problem.columns", t), metavar="ROLE=COLUMN,...", help=summary)
    senses = parser.add_mutually_exclusive_group()
    for sense in (MINIMISE, MAXIMISE):
        senses.add_argument(
            f"--{sense}",
            f"--{sense.replace('ise', 'ize')}",
            action="append_const",
            dest="set",
            const=("problem.sense", sense),
            help=f"{sense} the objective, whatever the format's own sense",
        )
    add("--json", action="store_true", help="print one JSON object")


def keywords(args: Namespace, *names: str) -> dict[str, Any]:
    """The seed and the named options, as keyword arguments. One that was not given is left to its default."""
    return {name: value for name in ("seed", *names) if (value := getattr(args, name)) is not None}


def setting(text: str) -> tuple[str, Any]:
    """`table.key=value`."""
    name, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"{text!r} has no value; write it like anneal.duration=50")
    return name, setting_value(value)


def setting_value(text: str) -> Any:
    """A value as TOML would read it, a percentage as a share, or else the text itself."""
    if percent := re.fullmatch(r"\s*([0-9]*\.?[0-9]+)\s*%\s*", text):
        return float(f"{percent[1]}e-2")
    # Only a lone word, such as True or INF, is put in lower case: a table or a list may hold the user's names.
    word = text.strip().lower() if re.fullmatch(r"\s*[-+]?\w+\s*", text) else text
    for spelling in (word, re.sub(r"^\s*([-+]?)\.", r"\g<1>0.", text)):
        with suppress(ValueError, RecursionError):
            # A second line could hold a second key.
            (value,) = tomllib.loads(f"value = {spelling}").values()
            return value
    return text
