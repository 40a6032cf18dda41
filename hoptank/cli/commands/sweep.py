"""`hoptank sweep`."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import Any

from hoptank.circuit.errors import InputError
from hoptank.circuit.values import choice
from hoptank.cli import options
from hoptank.cli.options import add_file, add_share, keywords, setting, setting_value
from hoptank.cli.outcome import Outcome, output_file, reporting
from hoptank.designs.design import Design
from hoptank.output import refuse_duplicates
from hoptank.sim.progress import Progress
from hoptank.sweeping.sweep import sweep

_PLOTS = ("png", "svg", "pdf")


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--vary",
        type=_axis,
        action="append",
        default=[],
        metavar="TABLE.KEY=A,B,...",
        help="a key and its values; repeat it for a grid (default: tolerance and bits, if the design sets no"
        " imperfection)",
    )
    add("--boards", type=int, metavar="N", help="at each point (default: 32, or 8 on ngspice)")
    add("--runs", type=int, metavar="K", help="of each board (default: 32, or 2 on ngspice)")
    options.add_engine(parser, default="reference")
    options.add_loop(parser)
    options.add_report(parser)
    options.add_target(parser)
    add_share(parser, "--within", "how far short of it a success may fall")
    add_share(parser, "--min-success", "of its runs that a working board wins (default: one run)")
    add_share(parser, "--goal", "the yield to aim for (default: 0.9)")
    add_file(parser, "-o", "--table", help="write the table as CSV")
    add_file(parser, "--plot", help=f"draw it, as {', '.join(_PLOTS)}")
    add_file(parser, "--store", help="where finished runs are kept (default: PROBLEM.sweep, here)")
    places = parser.add_mutually_exclusive_group()
    places.add_argument("--workers", type=int, metavar="N", help="local processes (default: one a core)")
    places.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")


def execute(design: Design, args: Namespace, progress: Progress) -> Outcome:
    if len(vary := dict(args.vary)) < len(args.vary):
        raise InputError("--vary names a key twice; give all its values in one list")
    store = args.store or Path(f"{Path(args.problem).name}.sweep")
    refuse_duplicates(store, args.table, args.plot, args.report)
    kind = args.plot and choice("the plot's extension", args.plot.suffix[1:], _PLOTS)
    given = keywords(args, "runs", "engine", "loop", "optimum", "boards", "workers", "scheduler")
    given |= keywords(args, "within", "min_success", "goal", "settings")
    with output_file(args.table) as table, output_file(args.plot) as plot, reporting(args) as report:
        result = sweep(design, vary or None, store=store, progress=progress, **given)
        report(result)
        if table:
            table.write(result.csv())
        if plot:
            result.plot().savefig(plot.buffer, format=kind, dpi=150)
    wrote = [f"Wrote {path}." for path in (args.table, args.plot) if path]
    text = "\n".join([str(result), " ".join([f"The runs are kept in {store}.", *wrote])])
    return Outcome(text, result.as_dict() | {"store": str(store)})


def _axis(text: str) -> tuple[str, list[Any]]:
    """`key=1,2`, or `key=[1, 2]`. Values that are lists or tables keep their own commas."""
    if "=" not in text:
        raise ArgumentTypeError(f"{text!r} has no values; write it like circuit.tolerance=0.01,0.05")
    key, whole = setting(text)
    values = text.partition("=")[2]
    for listed in (whole, setting_value(f"[{values}]")):
        if isinstance(listed, list):
            return key, listed
    return key, [setting_value(word.strip()) for word in values.split(",") if word.strip()]
