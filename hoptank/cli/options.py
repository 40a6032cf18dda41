"""Options that several commands share."""

import re
import tomllib
from argparse import ArgumentParser, ArgumentTypeError
from contextlib import suppress
from typing import Any

from hoptank.circuit.problems.problem import MAXIMISE, MINIMISE
from hoptank.sim.engines import LOOPS


def add_loop(parser: ArgumentParser) -> None:
    summary = (
        "open the loop between the amplifiers and the crossbar in ngspice (default: where that is faster)"
    )
    parser.add_argument("--loop", choices=LOOPS, default="auto", help=summary)


def add_problem_settings(parser: ArgumentParser) -> None:
    """Options that are short for `--set problem.KEY=VALUE`."""
    parser.add_argument(
        "--columns",
        type=lambda text: ("problem.columns", text),
        action="append",
        dest="set",
        metavar="ROLE=COLUMN,...",
        help="a CSV file's columns, by heading or by position from 1, such as x=east,y=north,name=1",
    )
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
