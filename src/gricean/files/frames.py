"""A whole file as a data frame, with its numbers parsed."""

from collections.abc import Collection, Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any

from gricean.core.errors import InputError
from gricean.files.missing import is_missing
from gricean.files.numbers import number
from gricean.files.rows import read_rows
from gricean.files.source import Source, source_name

if TYPE_CHECKING:
    import pandas as pd

MAX_CELLS = 50_000_000

Spellings = dict[str, float | None]


def read_cells(source: Source, expected: Collection[str]) -> "pd.DataFrame":
    """The rows of `read_rows` as they stand, indexed by line number."""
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
    return pd.DataFrame({name: [row.get(name) for _, row in rows] for name in names}, lines, dtype=object)


def with_numbers(
    cells: "pd.DataFrame",
    place: str,
    *,
    expected: Collection[str],
    as_text: Collection[str] = (),
    counts: Collection[str] = (),
) -> "pd.DataFrame":
    """The cells, with every column of only numbers and missing values made numeric, except for `as_text`.

    Empty cells are NaN. An ambiguous number in an `expected` column is refused, at `place` and its row's
    label. In `counts`, 1.200 is as ambiguous as 1,200.
    """
    import pandas as pd

    columns = {name: column.tolist() for name, column in cells.items()}
    readings = {name: {} if name in as_text else _readings(column) for name, column in columns.items()}
    evident = {next(iter(marks)) for marks in readings.values() if len(marks) == 1}
    for name, column in columns.items():
        marks = readings[name]
        mark = _decimal_mark(marks, evident, name in counts)
        if mark is None and name in expected and marks:
            text = next(text for text in marks["."] if marks["."][text] != marks[","][text])
            raise InputError(
                f"{place} {cells.index[column.index(text)]}: {name}: {text!r} may mean {marks['.'][text]} or "
                f"{marks[','][text]}. Write one of those."
            )
        spellings: Mapping[str, Any] = marks[mark] if mark else {"": None}
        columns[name] = [spellings.get(cell, cell) if isinstance(cell, str) else cell for cell in column]
    return pd.DataFrame(columns, index=cells.index)


def _readings(cells: list[Any]) -> dict[str, Spellings]:
    """For each decimal mark under which the whole column is numeric, what each distinct text stands for."""
    texts = dict.fromkeys(cell for cell in cells if isinstance(cell, str))
    gaps: Spellings = {text: None for text in texts if is_missing(text)}
    readings = {}
    for mark in ".,":
        spellings = dict(gaps)
        for text in texts:
            if text not in gaps and spellings.setdefault(text, number(text, mark)) is None:
                break
        else:
            readings[mark] = spellings
    return readings


def _decimal_mark(marks: dict[str, Spellings], evident: set[str], is_count: bool) -> str | None:
    """The column's decimal mark: by its own cells, or else by the file's other columns."""
    if len(marks) < 2:
        return next(iter(marks), None)
    if len(evident) == 1:
        return next(iter(evident))
    differ = marks["."] != marks[","]
    return None if differ and (is_count or any("," in text for text in marks["."])) else "."
