"""One reader for every format, chosen by what the file holds."""

import re
from collections.abc import Callable, Collection, Iterator
from itertools import chain
from tempfile import TemporaryFile

from gricean.core.errors import InputError
from gricean.files.delimited import Headerless, delimited_rows
from gricean.files.encodings import decoded, lines_of
from gricean.files.headers import Names
from gricean.files.parquet import parquet_rows
from gricean.files.records import json_document, json_lines
from gricean.files.source import Row, RowError, Source, opened, source_name, suffix_of
from gricean.files.workbooks import workbook_rows

_BY_SIGNATURE = {b"PK\x03\x04": workbook_rows, b"PAR1": parquet_rows}
_ARRAY = re.compile(r"\s*\[\s*([{\[\]]|$)")
_OBJECT_ON_MANY_LINES = re.compile(r"\s*\{[ \t]*\n")
_OBJECT = re.compile(r"\s*\{\s*[\"}]")


def read_rows(
    source: Source,
    *,
    expected: Collection[str],
    essential: Collection[str] = (),
    on_error: Callable[[RowError], None] | None = None,
    headerless: Headerless | None = None,
    as_written: bool = False,
) -> Iterator[tuple[int, Row]]:
    """Stream (line number, row) from JSON Lines, JSON, CSV, TSV, Excel or Parquet; "-" is standard input.

    `expected` names the columns that the caller knows. They locate the header under a title, and come back in
    the caller's spelling however the file capitalises or pads them; none of them has to be present. A line
    that names one of the `essential` ones comes before any other as the header. Empty rows are skipped.
    Cells of delimited text stay text, trimmed, and an empty cell is "".

    A row that cannot be read raises `RowError`, or is handed to `on_error` and skipped. Text without such a
    header goes, as lines, to `headerless` if that is given.

    Cells are JSON values, unless the table is wanted `as_written`. Then dates and decimals keep their types,
    names keep their spelling, and a table of one column keeps its empty cells.
    """
    with opened(source) as blocks:
        for entry in _entries(blocks, Names(expected, essential, as_written), source, headerless):
            if not isinstance(entry, RowError):
                yield entry
            elif on_error:
                on_error(entry)
            else:
                raise entry


def _entries(
    blocks: Iterator[bytes], names: Names, source: Source, headerless: Headerless | None
) -> Iterator[tuple[int, Row] | RowError]:
    first = next(blocks, b"")
    blocks = chain([first], blocks)
    if first.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(
            f"{source_name(source)} is an old or encrypted Excel file. Save it as plain .xlsx or CSV."
        )
    if reader := _BY_SIGNATURE.get(first[:4]):
        with TemporaryFile() as copy:  # such a file is read from its end, which a pipe does not allow
            copy.writelines(blocks)
            yield from reader(copy, names, source)
        return

    pieces = decoded(blocks, source)
    start = next(pieces)
    pieces = chain([start], pieces)
    suffix = suffix_of(source)
    if suffix == ".json" or _ARRAY.match(start) or _OBJECT_ON_MANY_LINES.match(start):
        yield from json_document(pieces, names, source)
    elif suffix in (".jsonl", ".ndjson") or _OBJECT.match(start):
        yield from json_lines(lines_of(pieces, source), names, source)
    else:
        yield from delimited_rows(lines_of(pieces, source), names, source, headerless)
