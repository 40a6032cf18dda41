"""`hoptank solve`."""

from argparse import ArgumentParser, Namespace

from hoptank.api.solving import solve
from hoptank.cli.options import add_engine, add_loop, add_report, add_target, keywords
from hoptank.cli.outcome import Outcome, reporting
from hoptank.designs.design import Design
from hoptank.sim.progress import Progress


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--runs", type=int, metavar="K", help="default: 64, or 4 on ngspice")
    add_engine(parser, default="reference")
    add_loop(parser)
    add_report(parser)
    add_target(parser, "the best objective, if known, to count successes")


def execute(design: Design, args: Namespace, progress: Progress) -> Outcome:
    with reporting(args) as report:
        solution = solve(design, progress=progress, **keywords(args, "runs", "engine", "loop", "optimum"))
        report(solution)
    return Outcome(str(solution), solution.as_dict())
