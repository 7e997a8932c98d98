"""How a result shows itself. Text is made here; plots and HTML come from `gricean.show`, when asked for."""

from collections.abc import Iterable
from itertools import islice, product
from math import isnan, prod
from typing import TYPE_CHECKING, Any

import numpy as np

from gricean.core.arrays import concrete
from gricean.core.table import Axes

if TYPE_CHECKING:
    from gricean.core.distribution import Distribution

MOST_ROWS = 30
MOST_COLUMNS = 10
BAR_WIDTH = 20


def text(result: "Distribution") -> str:
    """Bars for a distribution, or a grid for a table."""
    values = concrete(result.array)
    if values is None:
        return f"{result.title}, being traced"
    lines = _grid(result, values) if result.rows else _bars(result.over, values.ravel())
    return "\n".join([printable(result.title), *(f"  {line}".rstrip() for line in lines)])


def html(result: "Distribution") -> str:
    return "<pre>" + __import__("html").escape(text(result)) + "</pre>"


def plot(subject: Any, **options: Any) -> Any:
    from gricean.show.plots import plot

    return plot(subject, **options)


def printable(label: object) -> str:
    r"""A label as text that cannot steer a terminal.

    >>> print(printable("red\x1b[0m"))
    red\x1b[0m
    """
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in str(label))


def bar(probability: float, width: int = BAR_WIDTH) -> str:
    """A bar that is `width` characters long at probability 1, to an eighth of a character."""
    whole, part = divmod(round(probability * width * 8), 8)
    return "█" * whole + " ▏▎▍▌▋▊▉"[part].strip()


def _bars(over: Axes, values: np.ndarray) -> list[str]:
    shown = np.sort(np.argsort(-values, stable=True)[:MOST_ROWS])
    cells = zip(*np.unravel_index(shown, [len(axis) for axis in over]), strict=True)
    names = [_name(axis.labels[n] for axis, n in zip(over, cell, strict=True)) for cell in cells]
    width = max(map(len, names))
    lines = [f"{name:{width}}  {p:.3f}  {bar(p)}" for name, p in zip(names, values[shown], strict=True)]
    if rest := values.size - shown.size:
        lines.append(f"… and {rest:,} no likelier, with {np.delete(values, shown).sum():.3f} in all")
    return lines


def _grid(result: "Distribution", values: np.ndarray) -> list[str]:
    values = values.reshape(prod(map(len, result.rows)), -1)
    grid = [["", *_names(result.over, MOST_COLUMNS)]]
    for name, row in zip(_names(result.rows, MOST_ROWS), values[:, :MOST_COLUMNS], strict=False):
        grid.append([name, *("–" if isnan(p) else f"{p:.3f} {bar(p, 3)}" for p in row)])
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)) for row in grid]
    if len(values) > MOST_ROWS or values.shape[1] > MOST_COLUMNS:
        lines.append(f"… of {values.shape[0]:,} rows and {values.shape[1]:,} columns")
    return lines


def _names(axes: Axes, most: int) -> list[str]:
    return [_name(labels) for labels in islice(product(*(axis.labels for axis in axes)), most)]


def _name(labels: Iterable[Any]) -> str:
    return ", ".join(f"{label:.6g}" if isinstance(label, float) else printable(label) for label in labels)
