"""Results as HTML, for notebooks. Colours are translucent, so they suit light and dark themes alike."""

from html import escape
from math import isnan

import numpy as np

from gricean.core import display
from gricean.core.arrays import concrete
from gricean.core.distribution import Distribution

BLUE = "66, 133, 200"


def html(result: Distribution) -> str:
    """Bars for a distribution, or a shaded grid for a table."""
    values = concrete(result.array)
    if values is None:
        return f"<pre>{escape(display.text(result))}</pre>"
    rows, note = _grid(result, values) if result.rows else _bars(result, values)
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'  # or Jupyter would read "$5 to $10" as mathematics
        f"<p><b>{escape(display.printable(result.title))}</b></p>"
        f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>{note and f'<p>{note}</p>'}</div>"
    )


def _bars(result: Distribution, values: np.ndarray) -> tuple[list[str], str]:
    names, shown, note = display.likeliest(result.over, values)
    return [
        f'{_heading(name)}<td>{p:.3f}</td><td style="width: 16em">'
        f'<div style="width: {p:.1%}; height: 1em; background: rgb({BLUE})"></div></td>'
        for name, p in zip(names, shown, strict=True)
    ], note


def _grid(result: Distribution, values: np.ndarray) -> tuple[list[str], str]:
    names, columns, shown, note = display.corner(result, values)
    rows = [_heading(name) + "".join(map(_cell, row)) for name, row in zip(names, shown, strict=True)]
    return ["".join(map(_heading, ["", *columns])), *rows], note


def _heading(name: str) -> str:
    return f'<th style="text-align: right">{escape(name)}</th>'


def _cell(p: float) -> str:
    return "<td>–</td>" if isnan(p) else f'<td style="background: rgba({BLUE}, {0.8 * p:.2f})">{p:.3f}</td>'
