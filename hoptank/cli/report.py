"""The `--report` option of `check`, `solve` and `sweep`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hoptank.cli.outcome import output_file


def add_report(parser: ArgumentParser) -> None:
    parser.add_argument("--report", type=Path, metavar="FILE", help="write the result as one HTML page")


@contextmanager
def reporting(args: Namespace, *inputs: Path | None) -> Iterator[Callable[[Any], None]]:
    """A function that writes a result's page, if one was asked for. A bad path is refused before the run."""
    with output_file(args.report) as file:

        def write(result: Any) -> None:
            if file:
                from hoptank.reporting.page import report

                problem = Path(args.problem)
                read = [path for path in (problem, *inputs) if path and path.is_file()]
                file.write(report(result, title=problem.name, command=args.command, inputs=read))

        yield write
