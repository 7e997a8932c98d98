"""Rows under a header: delimited text and Excel workbooks."""

import csv
import datetime
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import chain, islice
from typing import IO, Any

from gricean.core.errors import InputError, listing
from gricean.files.headers import MAX_TITLE_LINES, Names
from gricean.files.source import MAX_LINE, Row, RowError, Source, source_name

MAX_COLUMNS = 16_384
MAX_WORKBOOK_BYTES = 1 << 30
DELIMITERS = "\t;,|"

Cells = tuple[int, Sequence[Any]]
Headerless = Callable[[Iterator[str]], Iterator[tuple[int, Row]]]


def delimited_rows(
    lines: Iterator[str], names: Names, source: Source, headerless: Headerless | None
) -> Iterator[tuple[int, Row] | RowError]:
    """The rows of a CSV or TSV file."""
    top = list(islice(lines, MAX_TITLE_LINES))
    words = [re.split(f"[{DELIMITERS}]", line, maxsplit=MAX_COLUMNS) for line in top]
    # Prose may hold a field's name too, as a heading or between two commas, but hardly beside a tab.
    if headerless and not any(
        fit.essential or (fit.known and "\t" in line.strip())
        for line, fit in zip(top, map(names.fit, words), strict=True)
    ):
        yield from headerless(chain(top, lines))
    elif top:
        start = names.header(words)
        yield from _under_header(_split(chain(top[start:], lines), top[start], start, source), names, source)


def _split(lines: Iterator[str], header: str, skipped: int, source: Source) -> Iterator[Cells | RowError]:
    # The header alone is sniffed: the commas and quotation marks of the prose below it would mislead.
    sniffer = csv.Sniffer()
    sniffer.preferred = list(DELIMITERS)
    try:
        delimiter = sniffer.sniff(header[:2000], DELIMITERS).delimiter
    except csv.Error:  # a single column
        delimiter = "\x1f"
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        line = skipped + reader.line_num + 1
        try:
            yield line, next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            last = skipped + reader.line_num
            span = f"lines {line} to {last}" if last > line else "the row"
            advice = "A cell that holds quotation marks must be quoted, with its own marks doubled."
            yield RowError(source, line, f"cannot split {span} into cells ({error}). {advice}")


def workbook_rows(file: IO[bytes], names: Names, source: Source) -> Iterator[tuple[int, Row] | RowError]:
    """The rows of the visible sheet whose header names the most known columns."""
    cells = _sheet_cells(file, names, source)
    try:
        yield from _under_header(cells, names, source)
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML parsers raise
        raise InputError(
            f"Cannot read {source_name(source)} as an Excel workbook (.xlsx): {error}"
        ) from error


def _sheet_cells(file: IO[bytes], names: Names, source: Source) -> Iterator[Cells]:
    from openpyxl import load_workbook

    if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > MAX_WORKBOOK_BYTES:
        raise InputError(f"{source_name(source)} unpacks to more than the limit of 1 GiB. Save it as CSV.")
    with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
        workbook = load_workbook(file, read_only=True, data_only=True)
    with closing(workbook):
        sheets = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
        tops = [list(islice(_values(sheet), MAX_TITLE_LINES)) or [[]] for sheet in sheets]
        scores = [max(map(names.fit, top)) for top in tops]
        best = scores.index(max(scores))
        rivals = [
            sheet.title
            for sheet, fit in zip(sheets, scores, strict=True)
            if fit.essential or (fit.known and fit == scores[best])
        ]
        if rivals[1:]:
            choice = f"of the sheets {listing(rivals)}, only {sheets[best].title!r} is read."
            warnings.warn(f"{source_name(source)}: {choice}", stacklevel=1)
        yield from islice(enumerate(_values(sheets[best]), start=1), names.header(tops[best]), None)


def _values(sheet: Any) -> Iterator[list[Any]]:
    sheet.reset_dimensions()  # some programs record too small a size
    for row in sheet.iter_rows(values_only=True):
        yield [_cell(value) for value in row]


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return value.replace("_x000D_", "").replace("\r\n", "\n")
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else value


def _under_header(
    table: Iterator[Cells | RowError], names: Names, source: Source
) -> Iterator[tuple[int, Row] | RowError]:
    first = next(table, (1, []))
    if isinstance(first, RowError):
        raise first
    header = [str(cell).strip() for cell in first[1]]
    columns = _columns(header, names, source, first[0])
    for entry in table:
        if isinstance(entry, RowError):
            yield entry
            continue
        line, cells = entry[0], [cell.strip() if isinstance(cell, str) else cell for cell in entry[1]]
        if cells == header or all(cell == "" for cell in cells):
            continue
        if any(cell != "" for cell in cells[len(header) :]):
            problem = (
                f"{len(cells)} cells under a header of {len(header)}. Quote a cell that holds the delimiter."
            )
            yield RowError(source, line, problem)
            continue
        cells += [""] * (len(header) - len(cells))
        yield (
            line,
            {
                column: cell
                for column, title, cell in zip(columns, header, cells, strict=False)
                if title or cell != ""
            },
        )


def _columns(header: list[str], names: Names, source: Source, line: int) -> list[str]:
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
