"""Matplotlib pictures of results and of models."""

from math import ceil, prod
from numbers import Real
from textwrap import fill
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes as Panel
from matplotlib.axis import Axis as Edge

from gricean.core import display
from gricean.core.distribution import Distribution
from gricean.core.model import Model
from gricean.core.table import Axes

COLOUR = "#4285c8"
MAX_TICKS = 30
MAX_LETTERS = 32
TITLE_WIDTH = 40
MAX_NUMBERED = 10
"""A heat map with longer sides has a colour bar, in place of a number in each cell."""


def plot(subject: Distribution | Model, **options: Any) -> Any:
    return plot_model(subject, **options) if isinstance(subject, Model) else plot_result(subject, **options)


def plot_result(result: Distribution, *, ax: Panel | None = None, title: str | None = None) -> Panel:
    """Bars for a distribution. A heat map for a table, or a large joint distribution of two variables."""
    if ax is None:
        _, ax = plt.subplots(figsize=_size(result), layout="constrained")
    if sides := _sides(result):
        _heat_map(ax, result, *sides)
    elif _is_scale(result):
        _histogram(ax, result)
    else:
        _bars(ax, result)
    heading = fill(display.printable(result.title), TITLE_WIDTH, max_lines=3) if title is None else title
    ax.set_title(heading, fontsize=10, parse_math=False)
    return ax


def plot_model(model: Model, *, depth: int = 1, axes: Any = None, **given: Any) -> Any:
    """L0, S(depth) and L(depth) on three `axes`. Each gets those `given` variables that it can know."""
    meanings = {axis.name for axis in model.game.meanings}
    heard = {name: label for name, label in given.items() if name not in meanings}
    meant = {name: label for name, label in given.items() if name != "utterance"}
    results = [
        model.listener(depth=0, **heard),
        model.speaker(depth=depth, **meant),
        model.listener(depth=depth, **heard),
    ]
    if axes is None:
        widths, heights = zip(*map(_size, results), strict=True)
        size = sum(widths), max(heights)
        _, axes = plt.subplots(1, 3, figsize=size, width_ratios=widths, layout="constrained")
    for ax, result in zip(axes, results, strict=True):
        plot_result(result, ax=ax)
    return axes


def _sides(result: Distribution) -> tuple[Axes, Axes] | None:
    """The variables down and across a heat map, if the result calls for one."""
    if result.rows:
        return result.rows, result.over
    if len(result.over) == 2 and len(result) > display.MAX_ROWS:
        return result.over[:1], result.over[1:]
    return None


def _is_scale(result: Distribution) -> bool:
    """Whether the labels are many numbers, which belong on a number line."""
    labels = result.over[0].labels
    many = len(result.over) == 1 and len(labels) > MAX_NUMBERED
    numeric = many and all(isinstance(label, Real) for label in labels)
    return numeric and bool(np.isfinite(np.array(labels, float)).all())


def _size(result: Distribution) -> tuple[float, float]:
    """Inches, with room for the names down the side."""
    if _is_scale(result) and not result.rows:
        return 4.5, 2.6
    down, across = _sides(result) or (result.over, ())
    rows, columns = prod(map(len, down)), prod(map(len, across))
    margin = 0.075 * max(map(len, _ticks(down).values()))
    if across:
        return margin + min(1.5 + 0.45 * max(columns, 5), 6.0), min(1.6 + 0.35 * rows, 6.0)
    return margin + 4.0, 1.1 + 0.25 * min(rows, display.MAX_ROWS)


def _bars(ax: Panel, result: Distribution) -> None:
    names, shown, note = display.likeliest(result.over, result.to_numpy())
    ax.bar_label(ax.barh(range(len(names)), shown, color=COLOUR), fmt="%.2f", padding=3, fontsize=8)
    ax.set_yticks(range(len(names)), list(map(_shorten, names)), parse_math=False)
    ax.set(xlim=(0, 1.15 * shown.max()), ylim=(len(names) - 0.4, -0.6), xlabel=f"probability\n{note}".strip())
    ax.spines[["top", "right"]].set_visible(False)


def _histogram(ax: Panel, result: Distribution) -> None:
    places, values = np.array(result.over[0].labels, float), result.to_numpy()
    if (width := 0.8 * np.diff(np.sort(places)).min()) > np.ptp(places) / 200:
        ax.bar(places, values, width, color=COLOUR)
    else:  # bars would be too thin to see, and slow to draw
        ax.vlines(places, 0, values, color=COLOUR)
    ax.set_xlabel(display.printable(result.over[0].name), parse_math=False)
    ax.set(ylabel="probability", ylim=(0, None))
    ax.spines[["top", "right"]].set_visible(False)


def _heat_map(ax: Panel, result: Distribution, down: Axes, across: Axes) -> None:
    values = result.to_numpy().reshape(prod(map(len, down)), -1)
    numbered = max(values.shape) <= MAX_NUMBERED
    top = 1.0 if numbered and result.rows else np.nanmax(values, initial=0) or 1.0
    colours = plt.get_cmap("Blues").with_extremes(bad="0.85")  # grey for a row that is impossible
    image = ax.imshow(values, cmap=colours, vmin=0, vmax=top, aspect="auto", interpolation="nearest")
    _label(ax.yaxis, down)
    if max(map(len, names := _label(ax.xaxis, across))) * len(names) > MAX_LETTERS:
        plt.setp(ax.get_xticklabels(), rotation=45, ha="right", rotation_mode="anchor")
    ax.spines[:].set_visible(False)
    if not numbered:
        ax.figure.colorbar(image, ax=ax, label="probability")
        return
    for (row, column), p in np.ndenumerate(values):
        number = "–" if np.isnan(p) else f"{p:.2f}" if p else "0"
        colour = "w" if p > 0.6 * top else "k"
        ax.text(column, row, number, ha="center", va="center", fontsize=8, color=colour)


def _ticks(axes: Axes) -> dict[int, str]:
    """The name of every cell, or if those would crowd, of a few at even steps."""
    size = prod(map(len, axes))
    cells = range(0, size, 1 if size <= MAX_TICKS else ceil(2 * size / MAX_TICKS))
    return dict(zip(cells, map(_shorten, display.names(axes, cells)), strict=True))


def _label(edge: Edge, axes: Axes) -> list[str]:
    ticks = _ticks(axes)
    edge.set_ticks(list(ticks), names := list(ticks.values()), fontsize=8, parse_math=False)
    edge.set_label_text(display.printable(", ".join(axis.name for axis in axes)), parse_math=False)
    return names


def _shorten(name: str) -> str:
    return name if len(name) <= MAX_LETTERS else f"{name[: MAX_LETTERS // 2]}…{name[-MAX_LETTERS // 2 + 1 :]}"
