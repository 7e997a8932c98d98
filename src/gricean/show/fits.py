"""Plots of a model's predictions beside people's responses."""

from collections.abc import Mapping
from math import ceil
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes as Panel
from matplotlib.figure import Figure

from gricean.core.display import printable
from gricean.core.errors import InputError, unknown

PEOPLE = "#3b4048"
MODELS = ("#4285c8", "#e69f00", "#009e73", "#cc79a7", "#8c6d31")
MAX_PANELS = 60
MAX_ERROR_BARS = 150


def plot_fit(cells: pd.DataFrame, *, kind: str = "scatter", ax: Panel | None = None) -> Any:
    """From a fit's `cells`: a scatter plot's axes, or a figure of bars."""
    import matplotlib.pyplot as plt

    if kind not in (kinds := ("scatter", "bars")):
        raise unknown("kind", kind, kinds)
    if kind == "scatter":
        return _scatter(ax or plt.subplots(figsize=(4.2, 4.2), layout="constrained")[1], cells)
    if ax is not None:
        raise InputError("Bars fill a figure of their own, so they take no ax.")
    groups = cells.groupby(["task", "given"], sort=False)
    if len(groups) > MAX_PANELS:
        raise InputError(f"There are {len(groups):,} conditions, and bars show at most {MAX_PANELS}.")
    panels = {
        f"{task}\n{fill(printable(given), 34)}": group.set_index("response")[["people", "model", "error"]]
        for (task, given), group in groups
    }
    return side_by_side(plt.figure(), panels)


def side_by_side(figure: Figure, panels: Mapping[str, pd.DataFrame], across: int = 5) -> Figure:
    """Grouped bars, from a table for each title: a row for each response, and a column for people and then
    for each model. A column `error` holds the standard errors of people's."""
    down = ceil(len(panels) / across)
    across = ceil(len(panels) / down)
    figure.set_size_inches(max(2.3 * across, 3.5), 0.6 + 2.2 * down)
    figure.set_layout_engine("constrained")
    grid = figure.subplots(down, across, sharey=True, squeeze=False)
    for ax, (title, table) in zip(grid.flat, panels.items(), strict=False):
        series, places = table.drop(columns="error", errors="ignore"), np.arange(len(table))
        width = 0.84 / series.shape[1]
        for n, (name, colour) in enumerate(zip(series, (PEOPLE, *MODELS), strict=False)):
            errors = 1.96 * table["error"] if n == 0 and "error" in table else None
            shifted = places - 0.42 + (n + 0.5) * width
            ax.bar(shifted, series[name], width, yerr=errors, color=colour, ecolor="0.6", label=name)
        names = [printable(label)[:24] for label in table.index]
        ax.set_xticks(places, names, rotation=45, ha="right", rotation_mode="anchor", parse_math=False)
        ax.set_title(title, fontsize=9, parse_math=False)
        ax.tick_params(labelsize=8)
        ax.spines[["top", "right"]].set_visible(False)
    for ax in grid.flat[len(panels) :]:
        ax.remove()
    grid[0, 0].set_ylim(bottom=0)
    handles, labels = grid[0, 0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=len(labels), frameon=False, fontsize=9)
    return figure


def _scatter(ax: Panel, cells: pd.DataFrame) -> Panel:
    ax.axline((0, 0), slope=1, color="0.8", linewidth=1, zorder=0)
    few = len(cells) <= MAX_ERROR_BARS
    for n, (task, group) in enumerate(cells.groupby("task", sort=False)):
        ax.errorbar(
            group["model"],
            group["people"],
            1.96 * group["error"] if few else None,
            fmt="o",
            markersize=4 if few else 3,
            elinewidth=0.8,
            alpha=0.8 if few else 0.5,
            color=MODELS[n % len(MODELS)],
            label=printable(task).replace("$", r"\$"),
        )
    top = 1.05 * cells[["people", "model"]].max(axis=None)
    ax.set(xlabel="model", ylabel="people", xlim=(-0.03 * top, top), ylim=(-0.03 * top, top), aspect="equal")
    figures = [f"MAD {(cells['people'] - cells['model']).abs().mean():.3f}"]
    if (cells[["people", "model"]].std() > 1e-9).all():
        figures.append(f"r² {cells['people'].corr(cells['model']) ** 2:.3f}")
    ax.set_title(", ".join(figures), fontsize=10)
    ax.legend(frameon=False, fontsize=8, loc="upper left")
    ax.spines[["top", "right"]].set_visible(False)
    return ax
