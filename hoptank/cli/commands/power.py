"""`hoptank power`."""

from argparse import ArgumentParser, Namespace

from hoptank.api.consumption import power
from hoptank.cli.options import add_engine, add_loop, add_target, keywords
from hoptank.cli.outcome import Outcome
from hoptank.designs.design import Design
from hoptank.sim.progress import Progress


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--runs", type=int, metavar="K", help="default: 32, or 2 on ngspice")
    add_engine(parser, default="reference")
    add_loop(parser)
    add_target(parser)


def execute(design: Design, args: Namespace, progress: Progress) -> Outcome:
    result = power(design, progress=progress, **keywords(args, "runs", "engine", "loop", "optimum"))
    return Outcome(str(result), result.as_dict())
