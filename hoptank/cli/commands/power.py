"""Estimate the board's power, settling time and energy to solution."""

from argparse import ArgumentParser, Namespace

from hoptank.cli.options import add_loop
from hoptank.cli.outcome import Outcome
from hoptank.designs.design import Design
from hoptank.sim.engines import ENGINES
from hoptank.sim.progress import Progress


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--runs", type=int, metavar="K", help="default: 32, or 2 on ngspice")
    parser.add_argument("--engine", choices=ENGINES, default="reference", help="default: reference")
    add_loop(parser)
    parser.add_argument(
        "--optimum",
        type=float,
        metavar="VALUE",
        help="the objective to reach (default: known, or the ideal network's best)",
    )


def execute(design: Design, args: Namespace, progress: Progress) -> Outcome:
    from hoptank.api.consumption import power

    result = power(
        design,
        runs=args.runs,
        engine=args.engine,
        loop=args.loop,
        optimum=args.optimum,
        seed=args.seed or 0,
        progress=progress,
    )
    return Outcome(str(result), result.as_dict())
