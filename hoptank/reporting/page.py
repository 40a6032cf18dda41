"""One offline HTML page for the result of `check`, `solve` or `sweep`."""

import base64
import hashlib
import io
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path

import jinja2
from matplotlib.figure import Figure

from hoptank.api.simulation import build, run
from hoptank.api.solution import Solution
from hoptank.circuit.inputs import protect, read_bytes
from hoptank.designs.design import Design
from hoptank.output import replacing
from hoptank.reporting import facts
from hoptank.reporting.answers import plot_answer, plot_runs
from hoptank.reporting.paths import plot_course, plot_law, plot_waveforms
from hoptank.sim.check.verdict import Verdict
from hoptank.sim.engines import ENGINES
from hoptank.sweeping.result import Sweep

_MOST_QUOTED_BYTES = 400_000
_MOST_FAULTS = 200
# These trade the figures' detail against the page's size.
_COURSE_SAMPLES, _DOTS_AN_INCH = 400, 140


@dataclass(frozen=True)
class Section:
    """A heading, and under it any of a caption, a figure and a table whose first row is its head."""

    heading: str
    caption: str = ""
    figure: Figure | None = None
    table: Sequence[Sequence[str]] = ()


def report(
    result: Verdict | Solution | Sweep,
    path: str | os.PathLike[str] | None = None,
    *,
    title: str = "",
    command: str = "",
    inputs: Sequence[Path] = (),
) -> str:
    """The page, which is also written to `path` if that is given.

    `command` and the files in `inputs` are quoted, for whoever wants to repeat the run.
    """
    if isinstance(result, Verdict):
        design = replace(Design.of(result.model), circuit=result.hardware)
        kind, seed, engine, sections = "check", result.seed, "ngspice", [*_check(result, design)]
    elif isinstance(result, Solution):
        kind, design, seed, engine = "solve", result.design, result.trace.seed, result.trace.engine
        sections = [*_solve(result)]
    else:
        kind, design, seed, engine = "sweep", result.design, result.seed, result.engine
        sections = [Section("Yield and success", " ".join(result.remarks), result.plot(), result.cells())]
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    environment.filters["image"] = _image
    page = environment.from_string(files(__package__).joinpath("page.html").read_text("utf-8")).render(
        title=f"hoptank {kind} {title}".strip(),
        sentence=result.sentence,
        status=("passed" if result.passed else "failed") if isinstance(result, Verdict) else "plain",
        sections=[*sections, Section("Parts", table=[("", ""), *facts.parts(build(design, seed=seed))])],
        command=command,
        seed=seed,
        versions=facts.versions(ngspice=ENGINES[engine].RUNS_DECK),
        design=facts.design_text(design),
        inputs=list(map(_quoted, inputs)),
    )
    # A file's name may hold bytes that are no text.
    page = page.encode(errors="replace").decode()
    if path is not None:
        with replacing(Path(path)) as file:
            file.write(page)
    return page


def _check(verdict: Verdict, design: Design) -> Iterator[Section]:
    legs = [("leg", "status", "finding"), *((leg.name, leg.status, leg.detail) for leg in verdict.legs)]
    yield Section("The check", " ".join(verdict.remarks), table=legs)
    if faults := verdict.faults:
        rows = [(fault.part, f"{100 * fault.error:+.3g}%", fault.detail) for fault in faults[:_MOST_FAULTS]]
        caption = f"The first {len(rows):,} of {len(faults):,}." if len(rows) < len(faults) else ""
        yield Section("Wrong parts", caption, table=[("part", "error", "finding"), *rows])
    if verdict.recorded is None:
        return
    yield Section(
        "Circuit and reference",
        "The reference is driven by the noise that ngspice recorded, and restarts from the circuit's state"
        " after each window. Without restarts a saddle amplifies any error, so the grey curve decides nothing.",
        plot_waveforms(verdict),
    )
    if verdict.sampled:
        yield _course(design, verdict.seed)
    else:
        yield Section("Energy and schedules", "Along ngspice's run.", plot_course(design, verdict.recorded))
    if verdict.histograms:
        yield Section("Samples against the law", f"{verdict.leg('law').detail}.", plot_law(verdict))
    if verdict.problem and verdict.answer and verdict.answer.valid:
        figure = plot_answer(verdict.problem, verdict.answer)
        yield Section("The answer", "Where ngspice's run ended.", figure)


def _solve(solution: Solution) -> Iterator[Section]:
    yield Section("The runs", ". ".join(solution.remarks) + ".", plot_runs(solution))
    if solution.best.valid:
        yield Section("The best answer", solution.spelt_out(), plot_answer(solution.problem, solution.best))
    yield _course(solution.design, solution.trace.seed)


def _course(design: Design, seed: int) -> Section:
    trace = run(design, engine="reference", samples=_COURSE_SAMPLES, seed=seed)
    caption = "Along one more run of this design, on the reference integrator."
    return Section("Energy and schedules", caption, plot_course(design, trace))


def _image(figure: Figure) -> str:
    """As pixels, so that the page's size doesn't grow with the network's."""
    data = io.BytesIO()
    figure.savefig(data, format="png", dpi=_DOTS_AN_INCH)
    return f"data:image/png;base64,{base64.b64encode(data.getvalue()).decode()}"


def _quoted(path: Path) -> dict[str, str]:
    data = read_bytes(protect(path))
    quotable = len(data) <= _MOST_QUOTED_BYTES and b"\0" not in data
    text = data.decode(errors="replace") if quotable else ""
    return {"name": path.name, "sha256": hashlib.sha256(path.read_bytes()).hexdigest(), "text": text}
