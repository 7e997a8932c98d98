"""A whole file as a data frame, with its numbers parsed."""

from collections.abc import Collection, Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any

from gricean.core.errors import InputError
from gricean.files.numbers import number
from gricean.files.rows import read_rows
from gricean.files.source import RowError, Source, source_name

if TYPE_CHECKING:
    import pandas as pd

MAX_CELLS = 50_000_000
MISSING = {"", "na", "n/a", "#n/a", "nan", "null"}

Spellings = dict[str, float | None]


def read_frame(source: Source, *, expected: Collection[str], as_text: Collection[str] = ()) -> "pd.DataFrame":
    """The rows of `read_rows`, indexed by line number.

    A column in which every cell is a number, or missing, becomes numeric, unless it is named in `as_text`.
    Empty cells are NaN.
    """
    import pandas as pd

    stream = read_rows(source, expected=expected)
    rows = list(islice(stream, 1))
    if not rows:
        raise InputError(f"{source_name(source)} has no rows.")
    rows += islice(stream, MAX_CELLS // max(1, len(rows[0][1])) - 1)
    if next(stream, None):
        raise InputError(f"{source_name(source)} has more than the limit of {MAX_CELLS:,} cells.")
    lines = pd.Index([line for line, _ in rows], name="line")
    names = dict.fromkeys(name for _, row in rows for name in row)
    columns = {name: [row.get(name) for _, row in rows] for name in names}

    readings = {name: {} if name in as_text else _readings(cells) for name, cells in columns.items()}
    evident = {next(iter(marks)) for marks in readings.values() if len(marks) == 1}
    for name, cells in columns.items():
        marks = readings[name]
        mark = _decimal_mark(marks, evident)
        if mark is None and name in expected and marks:
            text = next(text for text in marks["."] if marks["."][text] != marks[","][text])
            problem = (
                f"{name}: {text!r} may mean {marks['.'][text]} or {marks[','][text]}. Write one of those."
            )
            raise RowError(source, lines[cells.index(text)], problem)
        spellings: Mapping[str, Any] = marks[mark] if mark else {"": None}
        columns[name] = [spellings.get(cell, cell) if isinstance(cell, str) else cell for cell in cells]
    return pd.DataFrame(columns, index=lines)


def _readings(cells: list[Any]) -> dict[str, Spellings]:
    """For each decimal mark under which the whole column is numeric, what each distinct text stands for."""
    texts = dict.fromkeys(cell for cell in cells if isinstance(cell, str))
    gaps: Spellings = {text: None for text in texts if text.strip().casefold() in MISSING}
    readings = {}
    for mark in ".,":
        spellings = dict(gaps)
        for text in texts:
            if text not in gaps and spellings.setdefault(text, number(text, mark)) is None:
                break
        else:
            readings[mark] = spellings
    return readings


def _decimal_mark(marks: dict[str, Spellings], evident: set[str]) -> str | None:
    """The column's decimal mark: by its own cells, or else by the file's other columns."""
    if len(marks) < 2:
        return next(iter(marks), None)
    if len(evident) == 1:
        return next(iter(evident))
    return None if any("," in text for text in marks["."]) else "."
