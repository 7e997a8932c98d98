"""Records as JSON, JSON Lines and CSV, one at a time."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from tempfile import TemporaryFile
from typing import Any, TextIO

Record = Mapping[str, Any]

_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d[\d.,]*)?")


def write_records(records: Iterable[Record], format: str, file: TextIO) -> None:
    """Write records as "json", "jsonl" or "csv". For CSV they should be flat."""
    if format == "csv":
        with spooled(records) as again:
            columns = list(dict.fromkeys(name for record in again() for name in record))
            write_csv(columns, lambda: ([record.get(name) for name in columns] for record in again()), file)
    elif format == "jsonl":
        for record in records:
            print(_json(record), file=file, flush=True)
    else:
        opening = "["
        for record in records:
            file.write(f"{opening}\n{_json(record)}")
            opening = ","
        file.write("[]\n" if opening == "[" else "\n]\n")


@contextmanager
def spooled(values: Iterable[Any]) -> Iterator[Callable[[], Iterator[Any]]]:
    """Store JSON values in a temporary file, to iterate over them repeatedly with little memory."""
    with TemporaryFile("w+", encoding="ascii") as file:
        file.writelines(json.dumps(value) + "\n" for value in values)

        def again() -> Iterator[Any]:
            file.seek(0)
            return map(json.loads, file)

        yield again


def write_csv(columns: Sequence[str], rows: Callable[[], Iterable[Sequence[Any]]], file: TextIO) -> None:
    """Write CSV, escaped so that a spreadsheet runs no formula and a terminal obeys no control character."""

    def table() -> Iterator[list[str]]:
        yield [_cell(column) for column in columns]
        yield from ([_cell(value) for value in row] for row in rows())

    # Excel garbles UTF-8 without a byte-order mark, but a program that reads a pipe may not expect one.
    starts_file = file.seekable() and not file.isatty() and file.tell() == 0
    if starts_file and not all("".join(row).isascii() for row in table()):
        file.write("\ufeff")
    csv.writer(file).writerows(table())


def _cell(value: Any) -> str:
    if not isinstance(value, str):
        return "" if value is None else _json(value)
    text = harmless(value.replace("\r\n", "\n"))
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _json(value: Any) -> str:
    return harmless(json.dumps(value, ensure_ascii=False))


def harmless(text: str) -> str:
    """The text with its control characters escaped, and the marks that reverse the direction of writing."""
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
