"""Answers, drawn: a tour on its map, a cut or a colouring on its graph, and the spread of an ensemble."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy import sparse

from hoptank.api.solution import Solution
from hoptank.circuit.errors import InputError
from hoptank.circuit.problems.assignment import Assignment
from hoptank.circuit.problems.graphs.colouring import Colouring
from hoptank.circuit.problems.graphs.maxcut import MaxCut
from hoptank.circuit.problems.problem import Answer, Problem
from hoptank.circuit.problems.tours.tsp import Tour
from hoptank.circuit.values import Array, Matrix
from hoptank.reporting.paths import WIDTH

_MOST_LABELS = 60
_MOST_DRAWN_EDGES = 1500
_PIXELS = 200


def plot_answer(problem: Problem, answer: Answer) -> Figure:
    """A valid answer, in the form that suits its problem. One with no form of its own gets a bar an entry."""
    if answer.solution is None:
        raise InputError("this answer is not valid, so there is nothing to draw")
    figure = Figure(figsize=(WIDTH, 5.5), layout="constrained")
    axes = figure.subplots()
    if isinstance(problem, Tour):
        _tour(axes, problem, answer.solution)
    elif isinstance(problem, MaxCut):
        _graph(axes, problem.weights, (np.array(answer.solution) > 0).astype(int), "cut", problem.names)
    elif isinstance(problem, Colouring):
        _graph(axes, problem.edges, np.array(answer.solution) - 1, "between colours", problem.names)
    elif isinstance(problem, Assignment) and problem.column_labels:
        _named_bars(axes, answer.solution, problem.names, problem.column_labels)
        axes.set(xlabel="row", ylabel="column")
    elif not all(isinstance(entry, Real) for entry in answer.solution):
        words = [*map(str, answer.solution)]
        _named_bars(axes, words, problem.names, sorted({*words}))
    else:
        figure.set_figheight(3.5)
        _bars(axes, answer.solution, problem.names)
    axes.set_title(f"{problem.quantity}: {answer.objective:.10g}", parse_math=False)
    return figure


def plot_runs(solution: Solution) -> Figure:
    """The objective of each valid run, from the best to the worst."""
    problem = solution.problem
    objectives = [run.objective or 0.0 for run in sorted(solution.runs, key=problem.rank) if run.valid]
    figure = Figure(figsize=(WIDTH, 3), layout="constrained")
    axes = figure.subplots()
    axes.plot(np.arange(len(objectives)) + 1, objectives, ".")
    if problem.optimum is not None:
        axes.axhline(problem.optimum, color="grey", linestyle="--", linewidth=1, label="optimum")
        axes.legend()
    axes.set_xlabel(f"the {len(objectives)} valid runs of {len(solution.runs)}, best first")
    axes.set_ylabel(problem.quantity)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.grid(alpha=0.3)
    return figure


def _tour(axes: Axes, tour: Tour, labels: list[Any]) -> None:
    points = _scaled_map(tour.distances) if tour.points is None else tour.points[:, :2]
    route = points[[tour.labels.index(label) for label in [*labels, labels[0]]]]
    axes.plot(*route.T, "o-", markersize=5)
    for label, point in zip(tour.labels[:_MOST_LABELS], points, strict=False):
        axes.annotate(f"{label}"[:20], point, xytext=(4, 4), textcoords="offset points", parse_math=False)
    axes.set_aspect("equal", adjustable="datalim")
    if tour.points is None:
        axes.set(xticks=[], yticks=[], xlabel="cities placed to fit their distances")


def _scaled_map(distances: Array) -> Array:
    """Classical multidimensional scaling."""
    centring = np.eye(len(distances)) - 1 / len(distances)
    scales, directions = np.linalg.eigh(-centring @ (distances + distances.T) ** 2 @ centring)
    return directions[:, -2:] * np.sqrt(np.abs(scales[-2:]))


def _graph(axes: Axes, weights: Matrix, groups: Any, crossing: str, names: tuple[str, ...] | None) -> None:
    """Nodes round a circle by group. Too many edges for that are drawn as the sorted matrix instead."""
    size, edges = len(groups), sparse.triu(weights).tocoo()
    place = np.argsort(np.argsort(groups, kind="stable"))
    ends = np.column_stack(edges.coords)
    if edges.nnz > _MOST_DRAWN_EDGES:
        both = place[np.vstack([ends, ends[:, ::-1]])]
        counts = np.histogram2d(both[:, 0], both[:, 1], bins=min(size, _PIXELS), range=[(0, size)] * 2)[0]
        darkest = np.quantile(counts[counts > 0], 0.9)
        axes.imshow(counts, cmap="Blues", extent=(0, size, size, 0), vmax=darkest)
        for border in np.cumsum(np.bincount(groups))[:-1]:
            axes.axhline(border, color="black", linewidth=1)
            axes.axvline(border, color="black", linewidth=1)
        axes.set_xlabel(
            f"edges, with the nodes sorted by group; those off the diagonal blocks are {crossing}"
        )
        return
    angles = 2 * np.pi * (place + 2 * groups) / (size + 2 * groups.max() + 2)
    points = np.column_stack([-np.sin(angles), np.cos(angles)])
    across = groups[ends[:, 0]] != groups[ends[:, 1]]
    thickness = float(np.clip(10 / np.sqrt(edges.nnz + 1), 0.3, 1.5))
    for chosen, colour, name in ((across, "slategrey", crossing), (~across, "tab:red", f"not {crossing}")):
        if chosen.any():
            lines, label = list(points[ends[chosen]]), f"{chosen.sum():,} edges {name}"
            axes.add_collection(LineCollection(lines, colors=colour, linewidths=thickness, label=label))
    colours = [f"C{group}" for group in groups]
    axes.scatter(points[:, 0], points[:, 1], c=colours, s=min(3000 / size, 120), zorder=2)
    for node in range(size if size <= _MOST_LABELS else 0):
        label = names[node][:20] if names else str(node + 1)
        axes.annotate(label, 1.09 * points[node], ha="center", va="center", fontsize=8, parse_math=False)
    axes.set(aspect="equal", xlim=(-1.15, 1.15), ylim=(-1.15, 1.15))
    axes.set_axis_off()
    if edges.nnz:
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def _named_bars(axes: Axes, chosen: list[Any], names: tuple[str, ...] | None, choices: Sequence[Any]) -> None:
    """Bars for entries that are not numbers. Each rises to its place among `choices`, and None has no height."""
    heights = {label: k for k, label in enumerate([None, *choices])}
    _bars(axes, [heights[label] for label in chosen], names)
    if len(heights) <= _MOST_LABELS:
        axes.set_yticks(range(1, len(heights)), [f"{label}"[:20] for label in choices], parse_math=False)


def _bars(axes: Axes, values: list[Any], names: tuple[str, ...] | None) -> None:
    places = np.arange(len(values))
    if len(values) > _MOST_LABELS:
        axes.stairs(values, fill=True)
    else:
        axes.bar(places, values)
    if names and len(names) <= _MOST_LABELS:
        axes.set_xticks(places, [name[:20] for name in names], rotation=45, ha="right", parse_math=False)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="variable", ylabel="value")
