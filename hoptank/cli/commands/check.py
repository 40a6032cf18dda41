"""`hoptank check`."""

from argparse import ArgumentParser, Namespace

from hoptank.api import simulation
from hoptank.cli.options import add_file, add_loop, add_report, add_share, keywords
from hoptank.cli.outcome import Outcome, reporting, with_theorem
from hoptank.designs.design import Design
from hoptank.sim.check.verdict import PART_TOLERANCE
from hoptank.sim.progress import Progress


def configure(parser: ArgumentParser) -> None:
    add_file(parser, "--netlist", help="check this edited deck, with its own seed")
    parser.add_argument("--full", action="store_true", help="cover the whole run, however long it takes")
    summary = f"how far off a part may be, such as 0.01 or 1%% (default: {100 * PART_TOLERANCE:g}%%)"
    add_share(parser, "--part-tolerance", summary)
    add_loop(parser)
    add_report(parser)


def execute(design: Design, args: Namespace, progress: Progress) -> Outcome:
    with reporting(args, args.netlist) as report:
        options = keywords(args, "netlist", "full", "part_tolerance", "loop")
        verdict = simulation.check(design, progress=progress, **options)
        report(verdict)
    data = verdict.as_dict() | {"names": design.problem and design.problem.names}
    return with_theorem(Outcome(str(verdict), data, 0 if verdict.passed else 1), design.model)
