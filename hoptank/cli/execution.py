"""Running a command: loading its design, and showing its notes, its progress and its outcome."""

import json
import logging
import sys
import warnings
from argparse import Namespace
from contextlib import closing
from functools import cache
from typing import Any

from hoptank.circuit.errors import DesignNote
from hoptank.circuit.formats.reading import Reading
from hoptank.circuit.inputs import forget_inputs
from hoptank.cli.outcome import Outcome
from hoptank.cli.progress_bar import ProgressBar
from hoptank.cli.terminal import show
from hoptank.designs.design import Design
from hoptank.designs.effects import prepared
from hoptank.designs.loading import load
from hoptank.designs.tables import key_path


def execute(args: Namespace) -> int:
    """Run the command that `args` names, print its outcome, and return its exit status."""
    logging.basicConfig(format="%(name)s: %(message)s")
    logging.getLogger("hoptank").setLevel(logging.INFO)
    forget_inputs()
    with warnings.catch_warnings(), closing(ProgressBar()) as progress:
        warnings.simplefilter("once", DesignNote)
        # Any library that touches the filters makes Python forget what it has shown.
        note = cache(lambda text: show(f"hoptank: note: {text}", sys.stderr))
        warnings.showwarning = lambda message, *_, **__: note(str(message))
        design = _design(args)
        outcome = args.execute(design, args, progress)
    if design.reading:
        outcome = _with_reading(outcome, design.reading)
    show(json.dumps(outcome.data) if args.json else outcome.text, sys.stdout)
    return outcome.status


def _design(args: Namespace) -> Design:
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
