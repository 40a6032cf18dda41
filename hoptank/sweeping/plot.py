"""A sweep's yield and success, drawn."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

_PANELS = {"yield": "boards that work", "success": "runs that reach the target"}
_MOST_NAMED = 12


def plot_shares(
    lines: dict[str, dict[int, dict[str, Any]]], *, key: str, ticks: list[str], goal: float, title: str
) -> Figure:
    """Yield and success against one key, with their 95% intervals.

    Args:
        lines: by its name in the legend, each line's rows of the tidy table, by their index in `ticks`.
        ticks: the key's values, which are spaced evenly.
    """
    figure = Figure(figsize=(10, 4), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, (column, meaning) in zip(panels, _PANELS.items(), strict=True):
        columns = column, f"{column}_low", f"{column}_high"
        for k, (name, rows) in enumerate(lines.items()):
            places = sorted(rows)
            share, low, high = np.array([[rows[at][each] for at in places] for each in columns], float)
            # A nudge keeps the bars of different lines apart.
            nudged = np.array(places) + 0.2 * (k - (len(lines) - 1) / 2) / len(lines)
            bars = np.maximum([share - low, high - share], 0)
            axes.errorbar(nudged, share, bars, marker="o", markersize=4, capsize=2, label=_literal(name))
        step = 1 + len(ticks) // _MOST_NAMED
        axes.set_xticks(range(0, len(ticks), step), list(map(_literal, ticks[::step])))
        axes.set(title=f"{column}: {meaning}", xlabel=key, ylim=(-0.03, 1.03))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(alpha=0.3)
    panels[0].axhline(goal, color="grey", linestyle="--", linewidth=1)
    if any(lines) and len(lines) <= _MOST_NAMED:
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")
    figure.suptitle(title)
    return figure


def _literal(text: str) -> str:
    """matplotlib reads mathematics between dollar signs."""
    return text.replace("$", r"\$")
