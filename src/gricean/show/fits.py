"""Plots of a model's predictions beside people's responses."""

from collections.abc import Sequence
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
MAX_WIDTH, TITLE_WIDTH = 11.5, 30
"""Of a figure, in inches, and of a panel's title, in characters."""
MAX_ERROR_BARS = 150


def plot_fit(cells: pd.DataFrame, quantity: str, *, kind: str = "scatter", ax: Panel | None = None) -> Any:
    """From a fit's `summary`: a scatter plot's axes, or a figure of bars. `quantity` names what is drawn."""
    import matplotlib.pyplot as plt

    if kind not in (kinds := ("scatter", "bars")):
        raise unknown("kind", kind, kinds)
    if kind == "scatter":
        return _scatter(ax or plt.subplots(figsize=(4.2, 4.2), layout="constrained")[1], cells)
    if ax is not None:
        raise InputError("Bars fill a figure of their own, so they take no ax.")
    panels, along = {}, set()
    for task, own in cells.groupby("task", sort=False):
        *by, across = _roles(own)
        along.add(across)
        for labels, group in own.groupby(by, sort=False, observed=True) if by else [((), own)]:
            names = [
                str(x) if name in ("given", "response") else f"{name}: {x}"
                for name, x in zip(by, labels, strict=True)
            ]
            lines = [task] * (cells["task"].nunique() > 1) + names
            title = "\n".join(fill(printable(line), TITLE_WIDTH, max_lines=4) for line in lines)
            panels[task, labels] = title, group.set_index(across)[["people", "model", "error"]]
    if len(panels) > MAX_PANELS:
        raise InputError(
            f"That is {len(panels):,} panels, and bars show at most {MAX_PANELS}. Group the trials with by=."
        )
    figure = side_by_side(plt.figure(), list(panels.values()))
    figure.supylabel(printable(quantity), fontsize=9, parse_math=False)
    if len(along) == 1 and along != {"given"}:
        figure.supxlabel(printable(along.pop()), fontsize=9, parse_math=False)
    return figure


def _roles(cells: pd.DataFrame) -> list[str]:
    """The columns that make the panels, and last the one that runs along each.

    That is the response, unless each group has just one.
    """
    by = list(cells.columns[1 : cells.columns.get_loc("response")])
    if cells.duplicated(by).any():
        return [*by, "response"]
    return ["response", *by] if cells["response"].nunique() > 1 else by


def side_by_side(figure: Figure, panels: Sequence[tuple[str, pd.DataFrame]]) -> Figure:
    """Grouped bars, from titles and tables: a row for each label, and a column for people and then for each
    model. A column `error` holds the standard errors of people's, which are drawn as 95% intervals."""
    names = [[shorten(printable(label), 40) for label in table.index] for _, table in panels]
    width = max(2.3, 0.26 * max(map(len, names)))
    down = ceil(len(panels) / max(int(MAX_WIDTH / width), 1))
    across = ceil(len(panels) / down)
    longest = max(len(name) for own in names for name in own)
    slanted = any(len(own) * (max(map(len, own)) + 1) > 13 * width for own in names)
    height = 1.6 + 0.17 * max(title.count("\n") + 1 for title, _ in panels) + 0.05 * longest * slanted
    figure.set_size_inches(max(width * across + 0.4, 3.5), 0.7 + height * down)
    figure.set_layout_engine("constrained")
    grid = figure.subplots(down, across, sharey=True, squeeze=False)
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    for ax, (title, table), own in zip(grid.flat, panels, names, strict=False):
        series, places = table.drop(columns="error", errors="ignore"), np.arange(len(table))
        bar = 0.84 / series.shape[1]
        for n, (name, colour) in enumerate(zip(series, (PEOPLE, *MODELS), strict=False)):
            errors = 1.96 * table["error"] if n == 0 and "error" in table else None
            shifted = places - 0.42 + (n + 0.5) * bar
            ax.bar(shifted, series[name], bar, yerr=errors, color=colour, ecolor="0.6", label=name)
        ax.set_xticks(places, own, parse_math=False, **slant)
        ax.set_title(title, fontsize=9, parse_math=False)
        ax.tick_params(labelsize=8)
        ax.spines[["top", "right"]].set_visible(False)
    for ax in grid.flat[len(panels) :]:
        ax.remove()
    if all((table >= 0).all(axis=None) for _, table in panels):
        grid[0, 0].set_ylim(bottom=0)
    handles, labels = grid[0, 0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=len(labels), frameon=False, fontsize=9)
    return figure


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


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
    low, high = min(cells[["people", "model"]].min(axis=None), 0), cells[["people", "model"]].max(axis=None)
    limits = low - 0.03 * (high - low), high + 0.05 * (high - low)
    ax.set(xlabel="model", ylabel="people", xlim=limits, ylim=limits, aspect="equal")
    figures = [f"MAD {(cells['people'] - cells['model']).abs().mean():.3f}"]
    if (cells[["people", "model"]].std() > 1e-9).all():
        figures.append(f"r² {cells['people'].corr(cells['model']) ** 2:.3f}")
    ax.set_title(", ".join(figures), fontsize=10)
    ax.legend(frameon=False, fontsize=8, loc="upper left")
    ax.spines[["top", "right"]].set_visible(False)
    return ax
