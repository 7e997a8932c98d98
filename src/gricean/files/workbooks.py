"""Excel workbooks: one sheet's cells, as a spreadsheet displays them."""

import datetime
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import IO, Any
from xml.etree.ElementTree import iterparse

from gricean.core.errors import InputError, listing, unknown
from gricean.files.headers import MAX_TITLE_LINES, Names, plain
from gricean.files.source import InputFile, Row, RowError, Source, source_name
from gricean.files.tables import Cells, Unreadable, under_header

MAX_WORKBOOK_BYTES = 1 << 30


def workbook_rows(file: IO[bytes], names: Names, source: Source) -> Iterator[tuple[int, Row] | RowError]:
    """The rows of the sheet that the source names, or else of the one visible sheet with known columns."""
    try:
        yield from under_header(_sheet_cells(file, names, source), names, source)
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML parsers raise
        raise InputError(
            f"Cannot read {source_name(source)} as an Excel workbook (.xlsx): {error}"
        ) from error


def _sheet_cells(file: IO[bytes], names: Names, source: Source) -> Iterator[Cells]:
    from openpyxl import load_workbook

    archive = zipfile.ZipFile(file)
    if sum(part.file_size for part in archive.infolist()) > MAX_WORKBOOK_BYTES:
        raise InputError(f"{source_name(source)} unpacks to more than the limit of 1 GiB. Save it as CSV.")
    with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
        workbook = load_workbook(file, read_only=True, data_only=True)
    with closing(workbook):
        sheet = _chosen(workbook.worksheets, names, source)
        with archive.open(sheet._worksheet_path) as xml:
            merged, unsaved = _merged_and_unsaved(xml)
        spanning: dict[int, tuple[int, Any]] = {}  # column: the last row of a merged cell, and its value
        rows = enumerate(_values(sheet, unsaved, names.as_written), start=1)
        for line, cells in islice(rows, _header(sheet, names)[0], None):
            if any(cell != "" for cell in cells):
                spanning = {column: span for column, span in spanning.items() if line <= span[0]}
                cells += [""] * (max(spanning, default=0) - len(cells))
                for column, (_, value) in spanning.items():
                    cells[column - 1] = value
                for column, last in merged.get(line, ()):
                    if column <= len(cells):
                        spanning[column] = last, cells[column - 1]
                yield line, cells
            else:
                yield line, []


def _chosen(sheets: list[Any], names: Names, source: Source) -> Any:
    if (wanted := InputFile.of(source).sheet) is not None:
        if named := [sheet for sheet in sheets if plain(sheet.title) == plain(wanted)]:
            return next((sheet for sheet in named if sheet.title == wanted), named[0])
        raise InputError(f"{source_name(source)}: {unknown('sheet', wanted, [s.title for s in sheets])}")
    fits = {sheet: names.fit(_header(sheet, names)[1]) for sheet in sheets if sheet.sheet_state == "visible"}
    best = max(fits, key=fits.__getitem__)
    rivals = [sheet.title for sheet, x in fits.items() if x.essential or (x.known and x == fits[best])]
    if rivals[1:]:
        raise InputError(
            f"{source_name(source)}: each of the sheets {listing(rivals)} could hold the rows. "
            "Name one, with --sheet or g.InputFile."
        )
    return best


def _header(sheet: Any, names: Names) -> tuple[int, list[Any]]:
    """The header's position, from 0, and its cells."""
    top = list(islice(_values(sheet, set()), 2 * MAX_TITLE_LINES)) or [[]]
    place = names.header(top)
    return place, top[place]


def _merged_and_unsaved(xml: IO[bytes]) -> tuple[dict[int, list[tuple[int, int]]], set[tuple[int, int]]]:
    """What openpyxl leaves out when it streams: merged cells, and formulas that were saved without a value.

    The first is (column, last row) by first row. The second is (row, column). Both count from 1.
    """
    from openpyxl.utils.cell import coordinate_to_tuple, range_boundaries

    merged: dict[int, list[tuple[int, int]]] = {}
    unsaved = set()
    for _, element in iterparse(xml):
        tag = element.tag.rpartition("}")[2]
        if tag == "mergeCell":
            column, first, _, last = range_boundaries(element.get("ref"))
            merged.setdefault(first, []).append((column, last))
        elif tag == "f":
            element.set("formula", "")
        elif tag == "c" and len(element) and element[0].get("formula") is not None:
            if not element.findtext("{*}v") and element.get("t") != "str" and element.get("r"):
                unsaved.add(coordinate_to_tuple(element.get("r")))
        elif tag == "row":
            element.clear()
    return merged, unsaved


def _values(sheet: Any, unsaved: set[tuple[int, int]], dates: bool = False) -> Iterator[list[Any]]:
    sheet.reset_dimensions()  # some programs record too small a size
    for line, row in enumerate(sheet.iter_rows(), start=1):
        yield [_value(cell, (line, column) in unsaved, dates) for column, cell in enumerate(row, start=1)]


def _value(cell: Any, unsaved: bool, dates: bool) -> Any:
    from openpyxl.utils.escape import unescape

    value = cell.value
    if unsaved:
        advice = "Open the workbook in a spreadsheet and save it, or put an apostrophe before text."
        return Unreadable("", f"the cell {cell.coordinate} is a formula with no saved value. {advice}")
    if cell.data_type == "e":
        return Unreadable(value, f"the cell {cell.coordinate} holds the error {value}.")
    if isinstance(value, str):
        return unescape(value).replace("\r\n", "\n")
    if type(value) in (int, float) and cell.number_format.endswith("%"):
        return f"{100 * value:.13g}%"
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta) and not dates:
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else value
