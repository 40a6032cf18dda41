"""`hoptank check`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from hoptank.api import simulation
from hoptank.cli.options import add_loop, setting_value
from hoptank.cli.outcome import Outcome, with_theorem
from hoptank.cli.report import add_report, reporting
from hoptank.designs.design import Design
from hoptank.sim.check.verdict import PART_TOLERANCE
from hoptank.sim.progress import Progress


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--netlist", type=Path, metavar="FILE", help="check this edited deck, with its own seed"
    )
    parser.add_argument("--full", action="store_true", help="cover the whole run, however long it takes")
    parser.add_argument(
        "--part-tolerance",
        type=setting_value,
        default=PART_TOLERANCE,
        metavar="SHARE",
        help=f"how far off a part may be, such as 0.01 or 1%% (default: {100 * PART_TOLERANCE:g}%%)",
    )
    add_loop(parser)
    add_report(parser)


def execute(design: Design, args: Namespace, progress: Progress) -> Outcome:
    with reporting(args, args.netlist) as report:
        verdict = simulation.check(
            design,
            netlist=args.netlist,
            full=args.full,
            part_tolerance=args.part_tolerance,
            seed=args.seed,
            loop=args.loop,
            progress=progress,
        )
        report(verdict)
    data = verdict.as_dict() | {"names": design.problem and design.problem.names}
    return with_theorem(Outcome(str(verdict), data, 0 if verdict.passed else 1), design.model)
