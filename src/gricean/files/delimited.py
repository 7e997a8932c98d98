"""Delimited text. Its delimiter, its quoting and its header are decided together, once, on parsed rows."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from gricean.files.headers import MAX_TITLE_LINES, HeaderMatch, Names, width
from gricean.files.source import MAX_LINE, Row, RowError, Source
from gricean.files.tables import Cells, under_header

ONE_COLUMN = "\ufffe"  # the delimiter for a single column: a Unicode noncharacter, so never in a text
DELIMITERS = ("\t", ";", ",", "|", ONE_COLUMN)
SAMPLE_LINES, SAMPLE_CHARACTERS = 1000, 200_000
QUOTING = "A cell that holds quotation marks must be quoted, with its own marks doubled."
NO_HEADER = "the file has no header: no line below its comments names a column. Add a line of names."

Headerless = Callable[[Iterator[str]], Iterator[tuple[int, Row]]]


class ParsedRow(NamedTuple):
    """The cells parsed from some lines of text, or no cells and an `error`. `start` counts lines from 0."""

    start: int
    lines: list[str]
    cells: list[str]
    error: str = ""


class Dialect(NamedTuple):
    """A delimiter, the header that it finds in a sample, and the share of rows as wide as that header."""

    delimiter: str
    header: ParsedRow
    fit: HeaderMatch
    regularity: float
    is_first: bool

    @property
    def merit(self) -> tuple[bool, int, float, int]:
        columns = len(self.header.cells)
        return self.fit.essential, self.fit.known, self.regularity / (1 + (columns == 1)), columns


def delimited_rows(
    lines: Iterator[str], names: Names, source: Source, headerless: Headerless | None
) -> Iterator[tuple[int, Row] | RowError]:
    """The rows of a CSV or TSV file. Text that has no header goes to `headerless`, if that is given."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    sample, size = [], 0
    for line in islice(lines, SAMPLE_LINES):
        sample.append(line)
        if (size := size + len(line)) > SAMPLE_CHARACTERS:
            break
    has_text = any(map(str.strip, sample))
    dialects = [_dialect(sample, delimiter, names) for delimiter in DELIMITERS if has_text]
    dialect = max(dialects, key=lambda dialect: dialect.merit, default=None)
    if headerless and not (dialect and _is_table(dialect)):
        yield from headerless(chain(sample, lines))
    elif dialect:
        start = dialect.header.start
        if not dialect.fit.known and sample[0].startswith(("# ", "#\n")):
            raise RowError(source, 1, NO_HEADER)
        yield from under_header(_cells(sample[start:], lines, dialect, source), names, source)


def _dialect(sample: Sequence[str], delimiter: str, names: Names) -> Dialect:
    # A quotation mark that a title leaves open must not swallow the header.
    whole = [r._replace(cells=r.cells or _split(r.lines[0], delimiter)) for r in _records(sample, delimiter)]
    top = sample[: 2 * MAX_TITLE_LINES]
    alone = [ParsedRow(n, [line], _alone(line, delimiter)) for n, line in enumerate(top)]
    found = []
    for records in (whole, alone):
        place = names.header([record.cells for record in records])
        header = records[place]
        fit = names.fit(header.cells)
        below = [len(row.cells) == len(header.cells) for row in records[place + 1 :] if width(row.cells)]
        above = [record for record in records[:place] if width(record.cells)]
        is_first = not above or (len(above) == 1 and not width(records[place - 1].cells))
        found.append(Dialect(delimiter, header, fit, (sum(below) + 0.5) / (len(below) + 1), is_first))
    best = max(found, key=lambda dialect: dialect.fit)
    return best if best.header.cells[1:] else best._replace(delimiter=ONE_COLUMN)


def _is_table(dialect: Dialect) -> bool:
    """Whether this is a table. In prose, a column's name may be alone or between commas, but not tabs."""
    if dialect.delimiter == ONE_COLUMN:
        return dialect.fit.essential and dialect.is_first
    named = dialect.fit.essential or (dialect.fit.known > 0 and dialect.delimiter == "\t")
    return named and dialect.regularity >= 0.5


def _cells(
    sample: list[str], rest: Iterator[str], dialect: Dialect, source: Source
) -> Iterator[Cells | RowError]:
    """Each row's line number and cells, from the header on."""
    delimiter, first, columns = dialect.delimiter, dialect.header.start + 1, len(dialect.header.cells)
    if _is_unquoted(sample, delimiter, columns):
        for line, text in enumerate(chain(sample, rest), start=first):
            cells = dialect.header.cells if line == first else _split(text, delimiter)
            if len(cells) < columns and text.count('"') % 2:
                yield RowError(source, line, "a cell is quoted, whereas those above are not.")
            else:
                yield line, cells if text.strip() else []
        return
    for record in _records(chain(sample, rest), delimiter):
        line, count = first + record.start, len(record.lines)
        if problem := record.error or _swallows_rows(record, delimiter, columns) * "they look like rows":
            span = f"lines {line} to {line + count - 1}" if count > 1 else "the row"
            yield RowError(source, line, f"cannot split {span} into cells ({problem}). {QUOTING}")
        else:
            yield line, record.cells


def _is_unquoted(sample: Sequence[str], delimiter: str, columns: int) -> bool:
    """Whether quotation marks are ordinary text: they fail as CSV quoting, and each line is a whole row."""
    if any(len(_split(line, delimiter)) != columns for line in sample if line.strip()):
        return False
    return any(
        _swallows_rows(record, delimiter, columns) or (bool(record.error) and len(record.lines) == 1)
        for record in _records(sample, delimiter)
        if not (columns == 1 and "end of data" in record.error)  # the sample may end within a cell
    )


def _swallows_rows(record: ParsedRow, delimiter: str, columns: int) -> bool:
    """Whether a quoted cell spans whole rows. As prose has commas too, CSV rows count only if numbered."""
    rows = [_split(line, delimiter) for line in record.lines] if record.lines[1:] else []
    if not rows or columns == 1 or any(len(cells) != columns for cells in rows):
        return False
    return delimiter == "\t" or all(cells[0].isdecimal() for cells in rows)


def _records(lines: Iterable[str], delimiter: str) -> Iterator[ParsedRow]:
    taken: list[str] = []

    def watched() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    reader = csv.reader(watched(), delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        start, taken = reader.line_num, []
        try:
            yield ParsedRow(start, taken, next(reader))
        except StopIteration:
            return
        except csv.Error as error:
            yield ParsedRow(start, taken, [], str(error).replace(f"'{ONE_COLUMN}'", "the end of the line"))


def _alone(line: str, delimiter: str) -> list[str]:
    return next(_records([line], delimiter)).cells or _split(line, delimiter)


def _split(line: str, delimiter: str) -> list[str]:
    return line.removesuffix("\n").split(delimiter)
