"""A run, drawn: its waveforms, its error, its energy and its law."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hoptank.circuit.errors import InputError
from hoptank.circuit.model.model import Model
from hoptank.circuit.model.rates import measure_rates
from hoptank.circuit.values import Array
from hoptank.designs.design import Design
from hoptank.sim.check.verdict import Verdict
from hoptank.sim.trace import Trace

WIDTH = 10
_MOST_NEURONS = 5
_LEGIBLE_TIME_SCALES = 20
_BINS = 400


def plot_waveforms(verdict: Verdict, neurons: list[int] | None = None, until: float | None = None) -> Figure:
    """ngspice's outputs over the reference's, and below them the error of all neurons over the whole run.

    By default it draws the worst neuron and those that move most, and only the start of a steady noisy run.
    A run that was sampled gets a column for each stretch.
    """
    recorded, model = verdict.recorded, verdict.model
    if recorded is None or verdict.reference is None or verdict.error is None:
        raise InputError(f"this check compared no path: {verdict.sentence}")
    if until is None:
        stationary = model.noisy and model.steady
        until = _LEGIBLE_TIME_SCALES * measure_rates(model).time_scale if stationary else np.inf
    if neurons is None:
        movement = recorded.x[: np.searchsorted(recorded.time, until) + 1].std(axis=0)
        neurons = [*dict.fromkeys([verdict.worst_neuron, *np.argsort(-movement).tolist()])][:_MOST_NEURONS]
    errors = {
        "without restarts": (_rms(recorded.x - verdict.reference.x), "silver"),
        "worst neuron": (np.abs(verdict.error).max(axis=1), "tab:orange"),
        "all neurons": (_rms(verdict.error), "tab:blue"),
    }
    figure = Figure(figsize=(WIDTH, 6), layout="constrained")
    panels = figure.subplots(2, len(verdict.stretches), sharey="row", squeeze=False, height_ratios=(3, 2))
    firsts = np.searchsorted(recorded.time, [begin for begin, _ in verdict.stretches[1:]], side="right") - 1
    for (above, below), rows in zip(panels.T, np.split(np.arange(len(recorded.time)), firsts), strict=True):
        # A real amplifier's first point is from before it has powered up.
        shown = rows[1 : np.searchsorted(recorded.time[rows] - recorded.time[rows[0]], until) + 1]
        time, x = recorded.time[shown], recorded.x[shown]
        for i in neurons:
            above.plot(time, x[:, i], linewidth=3, alpha=0.55, label=f"ngspice, x{i}")
        replayed = above.plot(time, (x - verdict.error[shown])[:, neurons], color="black", linewidth=0.6)
        replayed[0].set_label("reference")
        for name, (error, colour) in errors.items():
            curve = _binned(recorded.time[rows[1:]], error[rows[1:]])
            below.semilogy(*curve, color=colour, linewidth=1, label=name)
        limit = verdict.leg("path").figures["limit"]
        below.axhline(limit, color="tab:red", linestyle="--", label="limit on the mean")
    below.set_ylim(bottom=max(below.get_ylim()[0], 1e-7))
    _finish(panels[0], "output x")
    _finish(panels[1], "RMS error in x")
    return figure


def plot_course(design: Design | Model, trace: Trace) -> Figure:
    """The energy along one run, and the temperature, Gamma and inputs that drove it."""
    model = design.model if isinstance(design, Design) else design
    time, x = trace.time, trace.x if trace.x.ndim == 2 else trace.x[0]
    drives = {"temperature": model.temperature, "Gamma": model.gamma}
    drives |= {f"input {i}": wave for i, wave in list(model.inputs.items())[:3]}
    curves = {name: drive(time) for name, drive in drives.items() if drive.peak(model.duration)}
    if not model.energy.asymmetry:
        curves = {"energy": model.energy(x)} | curves
    curves = curves or {"mean output": x.mean(axis=1)}
    heights = [2 if name == "energy" else 1 for name in curves]
    figure = Figure(figsize=(WIDTH, 0.8 + 1.1 * sum(heights)), layout="constrained")
    panels = figure.subplots(len(curves), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    for k, (axes, (name, values)) in enumerate(zip(panels, curves.items(), strict=True)):
        axes.plot(time, values, color=f"C{k}", linewidth=1)
        axes.set_ylabel(name)
        axes.grid(alpha=0.3)
    panels[-1].set_xlabel("model time")
    return figure


def plot_law(verdict: Verdict) -> Figure:
    """Histograms of ngspice's samples against the law that they should follow, the worst neurons first."""
    if (law := verdict.histograms) is None:
        raise InputError("this check did not run the law leg, so it has no samples to draw")
    misses = np.abs(np.cumsum(law.found - law.expected, axis=0)).max(axis=0)
    neurons = np.argsort(-misses)[:3]
    figure = Figure(figsize=(WIDTH, 3.2), layout="constrained")
    widths, centres = np.diff(law.edges), (law.edges[1:] + law.edges[:-1]) / 2
    for axes, i in zip(figure.subplots(1, len(neurons), squeeze=False)[0], neurons, strict=True):
        axes.stairs(law.found[:, i] / widths, law.edges, fill=True, alpha=0.5, label="ngspice")
        axes.plot(centres, law.expected[:, i] / widths, color="black", linewidth=1.2, label=law.source)
        axes.set_xlabel(f"x{i}")
    figure.axes[0].set_ylabel("density")
    figure.axes[0].legend()
    return figure


def _rms(errors: Array) -> Array:
    return np.sqrt(np.mean(errors**2, axis=1))


def _binned(time: Array, error: Array) -> tuple[Array, Array]:
    """The RMS over short stretches, since the error itself drops to 0 at each restart."""
    starts = np.arange(0, len(time), max(len(time) // _BINS, 1))
    counts = np.diff(starts, append=len(time))
    return time[starts], np.sqrt(np.add.reduceat(error**2, starts) / counts).clip(1e-9)


def _finish(row: Sequence[Axes], label: str) -> None:
    for axes in row:
        axes.set_xlabel("model time")
        axes.margins(x=0)
        axes.grid(alpha=0.3)
    row[0].set_ylabel(label)
    row[-1].legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
