"""Records as JSON, JSON Lines and CSV, one at a time."""

import csv
import json
import pickle
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from tempfile import TemporaryFile
from typing import IO, Any, TextIO

from gricean.files.records import as_json

Record = Mapping[str, Any]

_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d[\d.,]*)?")


def write_records(records: Iterable[Record], format: str, file: TextIO) -> None:
    """Write records as "json", "jsonl" or "csv". For CSV they should be flat."""
    if format == "csv":
        with spooled(records) as kept:
            columns = columns_of(kept)
            write_csv(columns, lambda: ([record.get(name) for name in columns] for record in kept), file)
    elif format == "jsonl":
        for record in records:
            print(_json(record), file=file, flush=True)
    else:
        opening = "["
        for record in records:
            file.write(f"{opening}\n{_json(record)}")
            opening = ","
        file.write("[]\n" if opening == "[" else "\n]\n")


def columns_of(records: Iterable[Record]) -> list[str]:
    """Every name in the records. One that only a later record has stands after its neighbour there."""
    columns: list[str] = []
    known: set[str] = set()
    for record in records:
        if not known.issuperset(record):
            place = 0
            for name in record:
                if name not in known:
                    columns.insert(place, name)
                place = columns.index(name) + 1
            known.update(record)
    return columns


def apart(names: Collection[Any], taken: Collection[str]) -> list[Any]:
    """The names, with "input_" put before any that is taken.

    >>> apart(["strategy", "stars", "input_strategy"], ["strategy"])
    ['input_input_strategy', 'stars', 'input_strategy']
    """
    free = []
    for name in names:
        new = name
        while new in taken or (new != name and new in names):
            new = f"input_{new}"
        free.append(new)
    return free


class Spool:
    """A list in a temporary file, to fill and then iterate over repeatedly with little memory."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._count = file, 0

    def append(self, value: Any) -> None:
        pickle.dump(value, self._file)
        self._count += 1

    def __iter__(self) -> Iterator[Any]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._count))


@contextmanager
def spooled(values: Iterable[Any] = ()) -> Iterator[Spool]:
    """The values as a `Spool`, whose file is deleted afterwards."""
    with TemporaryFile() as file:
        spool = Spool(file)
        for value in values:
            spool.append(value)
        yield spool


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
    text = as_text(value)
    if not isinstance(value, str):
        return text
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def as_text(value: Any) -> str:
    """A cell as harmless text. A list or a dict is JSON."""
    value = as_json(value)
    if isinstance(value, str):
        return harmless(value.replace("\r\n", "\n"))
    return "" if value is None else _json(value)


def _json(value: Any) -> str:
    return harmless(json.dumps(as_json(value), ensure_ascii=False))


def harmless(text: str) -> str:
    """The text with its control characters escaped, and the marks that reverse the direction of writing."""
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
