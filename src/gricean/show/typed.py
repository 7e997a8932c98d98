"""Records in the forms whose cells have types: data frames, Excel workbooks and Parquet files."""

import datetime
import math
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from gricean.core.errors import InputError, needs_extra
from gricean.files.output import STAMP
from gricean.files.source import Source, suffix_of
from gricean.show.formats import Record, as_text, columns_of, spooled

if TYPE_CHECKING:
    import pandas as pd

EXCEL_ROWS, EXCEL_CHARACTERS, EXCEL_DIGITS = 1_048_575, 32_767, 15
ROW_GROUP = 4096

_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")


def holds_only_text(source: Source | None) -> bool:
    """Whether the source is delimited text, whose numbers come as text too."""
    return source is not None and suffix_of(source) in (".csv", ".tsv")


def data_frame(records: Sequence[Record], from_text: bool) -> "pd.DataFrame":
    """The records as a data frame. See `_columns` for `from_text`."""
    import pandas as pd

    columns = _columns(records, from_text)
    return pd.DataFrame(list(_rows(records, columns)), columns=list(columns))


def write_workbook(records: Iterable[Record], file: IO[bytes], from_text: bool) -> None:
    """Write one sheet, with a header that stays in view and filters. Text is never a formula."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter
    from openpyxl.writer.excel import ExcelWriter

    def cell(value: Any, **style: Any) -> Any:
        made = WriteOnlyCell(sheet, value := _for_excel(value))
        made.data_type = "s" if isinstance(value, str) else made.data_type
        for name, setting in style.items():
            setattr(made, name, setting)
        return made

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("Annotated")
    with spooled(_within_excel(records)) as kept:
        columns = _columns(kept, from_text)
        sample = [list(columns), *islice(_rows(kept, columns), 100)]
        for place, values in enumerate(zip(*sample, strict=True), start=1):
            longest = max(len(value) if isinstance(value, str) else 8 for value in values)
            sheet.column_dimensions[get_column_letter(place)].width = min(longest + 4, 60)
        sheet.freeze_panes = "A2"
        sheet.append([cell(name, font=Font(bold=True)) for name in columns])
        styles = [{"number_format": "0.00"} if name.startswith("p_") else {} for name in columns]
        count = 1
        for row in _rows(kept, columns):
            sheet.append([cell(value, **style) for value, style in zip(row, styles, strict=True)])
            count += 1
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(columns))}{count}"
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = STAMP
        ExcelWriter(workbook, archive).write_data()


def write_parquet(records: Iterable[Record], file: IO[bytes], source: Source | None) -> None:
    """Write Parquet. A Parquet source's columns keep their types, and a column of mixed types is text."""
    with needs_extra("parquet"):
        import pyarrow as pa
        import pyarrow.parquet

    def groups() -> Iterator[Iterator[Sequence[Any]]]:
        rows = _rows(kept, columns)
        while group := list(islice(rows, ROW_GROUP)):
            yield zip(*group, strict=True)

    known = pa.schema([])
    if source is not None and Path(source).expanduser().is_file():
        with suppress(pa.ArrowException):
            known = pyarrow.parquet.read_schema(Path(source).expanduser())
    with spooled(records) as kept:
        columns = _columns(kept, holds_only_text(source))
        kinds = dict.fromkeys(columns, pa.null())
        for group in groups():
            kinds = {
                name: _common_type(kinds[name], cells) for name, cells in zip(columns, group, strict=True)
            }
        given = {name: known.field(name).type for name in known.names if f"input_{name}" not in columns}
        fields = [(name, given.get(name) or kind or pa.string()) for name, kind in kinds.items()]
        schema = pa.schema(fields, {**(known.metadata or {}), b"origin": STAMP})
        with pyarrow.parquet.ParquetWriter(file, schema) as writer:
            for group in groups():
                arrays = [
                    cells if kinds[name] or name in given else [x if x is None else as_text(x) for x in cells]
                    for name, cells in zip(columns, group, strict=True)
                ]
                writer.write_table(pa.table(dict(zip(columns, arrays, strict=True)), schema))


def _common_type(kind: Any, cells: Sequence[Any]) -> Any:
    """The Arrow type that holds `kind` and the cells, or None if there is none."""
    import pyarrow as pa

    try:
        schemas = [pa.schema([("cell", each)]) for each in (kind, pa.array(cells).type)]
        common = pa.unify_schemas(schemas, promote_options="permissive")[0].type
    except (pa.ArrowException, TypeError, ValueError, OverflowError):
        return None
    return None if "struct<>" in str(common) else common  # Parquet has no empty struct


def _columns(records: Iterable[Record], from_text: bool) -> dict[str, bool]:
    """Each column, and whether it holds no text. `from_text`, plain numerals are not text; "007" is."""
    wordy = {
        name
        for record in records
        for name, value in record.items()
        if isinstance(value, str) and value and not (from_text and _is_numeral(value))
    }
    return {name: name not in wordy for name in columns_of(records)}


def _is_numeral(text: str) -> bool:
    return len(text) <= EXCEL_DIGITS and _PLAIN_NUMBER.fullmatch(text) is not None


def _rows(records: Iterable[Record], columns: dict[str, bool]) -> Iterator[list[Any]]:
    for record in records:
        yield [_number(record.get(name)) if typed else record.get(name) for name, typed in columns.items()]


def _number(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return None if not value else float(value) if "." in value else int(value)


def _within_excel(records: Iterable[Record]) -> Iterator[Record]:
    """The records, or an error where Excel would cut them short."""
    advice = "Write CSV, Parquet or JSON Lines instead."
    for number, record in enumerate(records, start=1):
        if number > EXCEL_ROWS:
            raise InputError(f"An Excel sheet holds {EXCEL_ROWS:,} rows below its header. {advice}")
        for name, value in record.items():
            if isinstance(text := _for_excel(value), str) and len(text) > EXCEL_CHARACTERS:
                problem = f"{name} has more than the {EXCEL_CHARACTERS:,} characters that an Excel cell holds"
                raise InputError(f"Row {number}: {problem}. {advice}")
        yield record


def _for_excel(value: Any) -> Any:
    """The value itself if Excel can hold it exactly, and otherwise as text."""
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        is_exact = getattr(value, "tzinfo", None) is None and getattr(value, "year", 1900) >= 1900
    else:
        is_number = isinstance(value, int | float | Decimal) and abs(value) < 10**EXCEL_DIGITS
        is_exact = is_number and math.isfinite(value)
    return value if is_exact else re.sub("[\ufffe\uffff]", "\ufffd", as_text(value)) or None
