"""What a command hands back, and the files that it writes on the way."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from hoptank.circuit.model.model import Model
from hoptank.output import replacing
from hoptank.sim.theory.theorem import theorem_conditions
lazy from hoptank.reporting.page import report


class Outcome(NamedTuple):
    """What to print for a person, what to print under `--json`, and the exit status."""

    text: str
    data: dict[str, Any]
    status: int = 0


def with_theorem(outcome: Outcome, model: Model) -> Outcome:
    """Add the convergence theorem's conditions: always to the JSON, and to the text if a sampling run cools."""
    conditions = theorem_conditions(model)
    low, high = model.temperature.extremes(model.duration)
    cools = low < high and model.anneal.mode == "sample"
    text = f"{outcome.text}\n{conditions}" if cools else outcome.text
    return Outcome(text, outcome.data | {"theorem": conditions.as_dict()}, outcome.status)


def output_file(path: Path | None) -> AbstractContextManager[TextIO | None]:
    """The file that an option names, if it was given."""
    return nullcontext() if path is None else replacing(path)


@contextmanager
def reporting(args: Namespace, *inputs: Path | None) -> Iterator[Callable[[Any], None]]:
    """A function that writes a result's page, if one was asked for. A bad path is refused before the run."""
    with output_file(args.report) as file:

        def write(result: Any) -> None:
            if file:
                problem = Path(args.problem)
                read = [path for path in (problem, *inputs) if path and path.is_file()]
                file.write(report(result, title=problem.name, command=args.command, inputs=read))

        yield write
