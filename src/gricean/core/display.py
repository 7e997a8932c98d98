"""How a result is displayed. Text is made here; `gricean.show` is imported lazily for plots and HTML."""

from collections.abc import Iterable
from math import isnan, prod
from typing import TYPE_CHECKING, Any

import numpy as np

from gricean.core.arrays import concrete
from gricean.core.table import Axes, locate

if TYPE_CHECKING:
    from gricean.core.distribution import Distribution

MAX_ROWS = 30
MAX_COLUMNS = 10
BAR_WIDTH = 20


def text(result: "Distribution") -> str:
    """Bars for a distribution, or a grid for a table."""
    values = concrete(result.array)
    if values is None:
        return f"{result.title}, being traced"
    lines = _grid(result, values) if result.rows else _bars(result.over, values)
    return "\n".join([printable(result.title), *(f"  {line}".rstrip() for line in lines if line)])


def html(result: "Distribution") -> str:
    from gricean.show.notebook import html

    return html(result)


def plot(subject: Any, **options: Any) -> Any:
    from gricean.show.plots import plot

    return plot(subject, **options)


def printable(label: object) -> str:
    r"""A label as text, with terminal control characters escaped.

    >>> print(printable("red\x1b[0m"))
    red\x1b[0m
    """
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in str(label))


def bar(probability: float, width: int = BAR_WIDTH) -> str:
    """A bar that is `width` characters long at probability 1, to an eighth of a character."""
    whole, part = divmod(round(probability * width * 8), 8)
    return "█" * whole + " ▏▎▍▌▋▊▉"[part].strip()


def names(axes: Axes, cells: Iterable[int]) -> list[str]:
    """The display names of these cells of a table over `axes`."""
    labels = ([axis.labels[n] for axis, n in locate(axes, cell).items()] for cell in cells)
    return [", ".join(f"{x:.6g}" if isinstance(x, float) else printable(x) for x in each) for each in labels]


def likeliest(over: Axes, values: np.ndarray) -> tuple[list[str], np.ndarray, str]:
    """The names and probabilities of the likeliest labels, in declared order, and a note on the rest."""
    values = values.ravel()
    shown = np.sort(np.argsort(-values, stable=True)[:MAX_ROWS])
    rest = values.size - shown.size
    note = f"… and {rest:,} no likelier, with {np.delete(values, shown).sum():.3f} in all" if rest else ""
    return names(over, shown), values[shown], note


def corner(result: "Distribution", values: np.ndarray) -> tuple[list[str], list[str], np.ndarray, str]:
    """The names of a table's first rows and columns, their probabilities, and a note on any others."""
    values = values.reshape(prod(map(len, result.rows)), -1)
    shown = values[:MAX_ROWS, :MAX_COLUMNS]
    note = f"… of {len(values):,} rows and {values.shape[1]:,} columns" if shown.size < values.size else ""
    return names(result.rows, range(len(shown))), names(result.over, range(shown.shape[1])), shown, note


def _bars(over: Axes, values: np.ndarray) -> list[str]:
    labels, shown, note = likeliest(over, values)
    width = max(map(len, labels))
    return [*(f"{name:{width}}  {p:.3f}  {bar(p)}" for name, p in zip(labels, shown, strict=True)), note]


def _grid(result: "Distribution", values: np.ndarray) -> list[str]:
    rows, columns, shown, note = corner(result, values)
    grid = [["", *columns]]
    for name, row in zip(rows, shown, strict=True):
        grid.append([name, *("–" if isnan(p) else f"{p:.3f} {bar(p, 3)}" for p in row)])
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    return [*("  ".join(map(str.ljust, row, widths)) for row in grid), note]
