"""Rows of cells under a header, whatever format they came in."""

import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from gricean.core.errors import listing
from gricean.files.headers import Names, plain
from gricean.files.missing import is_missing
from gricean.files.source import Row, RowError, Source, source_name

MAX_COLUMNS = 16_384
QUALTRICS_COLUMNS = ("startdate", "responseid", "recordeddate")

Cells = tuple[int, Sequence[Any]]


class Unreadable(NamedTuple):
    """A cell without a usable value. In a column that is read it is an error; elsewhere `text` is used."""

    text: str
    problem: str


def under_header(
    table: Iterator[Cells | RowError], names: Names, source: Source
) -> Iterator[tuple[int, Row] | RowError]:
    """Each row below the header, by column. Skips empty rows, and repeated headers with a warning."""
    first = next(table, (1, []))
    if isinstance(first, RowError):
        raise first
    header = [str(cell).strip() for cell in first[1]]
    titles = dict(zip(column_names(header, names, source, first[0]), header, strict=True))
    passed_over: list[int] = []
    keeps_gaps = names.as_written and len(titles) == 1
    gaps = 0  # the empty lines since the last row, which are cells only if another row follows
    for number, entry in enumerate(table):
        if isinstance(entry, RowError):
            yield entry
            continue
        line, cells = entry[0], [cell.strip() if isinstance(cell, str) else cell for cell in entry[1]]
        if keeps_gaps and cells:
            yield from ((line - gaps + n, dict.fromkeys(titles, "")) for n in range(gaps))
            yield _row(line, cells, titles, names, source)
            gaps = 0
        elif all(cell == "" for cell in cells):
            gaps += 1
        elif cells == header or (number < 2 and _is_qualtrics_metadata(cells, header)):
            passed_over.append(line)
        else:
            yield _row(line, cells, titles, names, source)
    if passed_over:
        problem = f"these lines repeat or describe the header, and are not read: {listing(passed_over)}."
        warnings.warn(f"{source_name(source)}: {problem}", stacklevel=1)


def _row(
    line: int, cells: list[Any], titles: dict[str, str], names: Names, source: Source
) -> tuple[int, Row] | RowError:
    if any(cell != "" for cell in cells[len(titles) :]):
        problem = f"{len(cells)} cells under a header of {len(titles)}."
        return RowError(source, line, f"{problem} Quote a cell that holds the delimiter.")
    row = {}
    for (column, title), cell in zip(titles.items(), cells + [""] * (len(titles) - len(cells)), strict=False):
        if isinstance(cell, Unreadable):
            fit = names.fit([column])
            if fit.essential or (fit.known and not (cell.text and is_missing(cell.text))):
                return RowError(source, line, f"{column}: {cell.problem}")
            cell = cell.text
        if title or cell != "":
            row[column] = cell
    return line, row


def _is_qualtrics_metadata(cells: list[Any], header: list[str]) -> bool:
    """Qualtrics puts the questions' wording under their names, and in CSV their identifiers under that."""
    return any(
        str(cell).startswith('{"ImportId":')
        or (plain(title) in QUALTRICS_COLUMNS and plain(str(cell)) == plain(title))
        for title, cell in zip(header, cells, strict=False)
    )


def column_names(header: list[str], names: Names, source: Source, line: int) -> list[str]:
    """A distinct name for every column."""
    if len(header) > MAX_COLUMNS:
        raise RowError(source, line, f"the header has more than the limit of {MAX_COLUMNS:,} columns.")
    columns = names.match(header)
    if repeated := names.repeated(columns):
        raise RowError(source, line, f"more than one column is named {listing(repeated)}.")
    uses = Counter(columns)
    return [
        name if name and uses[name] == 1 else f"{name} (column {position})".strip()
        for position, name in enumerate(columns, start=1)
    ]
