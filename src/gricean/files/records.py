"""Rows as JSON objects: one a line, or in an array."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

from gricean.core.errors import InputError
from gricean.files.headers import Names
from gricean.files.source import MAX_LINE, Row, RowError, Source

_BETWEEN = re.compile(r"[\s,\ufeff]*")
_DECODER = json.JSONDecoder(
    strict=False,
    parse_constant=lambda _: None,  # Python writes a missing value as NaN
    parse_float=lambda text: text if math.isinf(number := float(text)) else number,
)


def json_lines(lines: Iterator[str], names: Names, source: Source) -> Iterator[tuple[int, Row] | RowError]:
    """The rows of a JSON Lines file."""
    for line, text in enumerate(lines, start=1):
        if text := text.lstrip("\ufeff").strip().removesuffix(","):
            try:
                yield _row(_DECODER.decode(text), names, source, line)
            except (ValueError, RecursionError) as error:
                yield RowError(source, line, _invalid(error))


def json_document(
    pieces: Iterator[str], names: Names, source: Source
) -> Iterator[tuple[int, Row] | RowError]:
    """The objects of an array, or objects that follow each other, holding a window of the text at a time."""
    text, position, line, in_array = "", 0, 1, False
    while True:
        if len(text) - position < MAX_LINE:
            text, position = _filled(text[position:], pieces), 0
        start = _BETWEEN.match(text, position).end()  # type: ignore[union-attr]
        line += text.count("\n", position, start)
        if start == len(text) == position:
            break
        if start > position:
            position = start
        elif text[start] == ("]" if in_array else "["):
            position, in_array = start + 1, not in_array
        else:
            try:
                value, position = _DECODER.raw_decode(text, start)
            except (ValueError, RecursionError) as error:
                line += text.count("\n", start, getattr(error, "pos", start))
                size = f" One object may hold {MAX_LINE:,} characters." * (len(text) - start >= MAX_LINE)
                raise RowError(source, line, _invalid(error) + size) from error
            items = [value] if in_array else _unwrapped(value, names)
            yield from (_row(item, names, source, line) for item in items)
            line += text.count("\n", start, position)
    if in_array:
        raise RowError(source, line, "the file ends before its array is closed.")


def as_json(value: Any) -> Any:
    """The value as a JSON file would give it: a date or a decimal is text, and NaN is None."""
    if isinstance(value, list | tuple):
        return list(map(as_json, value))
    if isinstance(value, dict):
        return {name: as_json(item) for name, item in value.items()}
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if value is None or value != value:
        return None
    return value if isinstance(value, str | int | float) else str(value).removesuffix(" 00:00:00")


def _filled(text: str, pieces: Iterator[str]) -> str:
    parts, size = [text], len(text)
    while size < MAX_LINE * 1.25 and (piece := next(pieces, None)) is not None:
        parts.append(piece)
        size += len(piece)
    return "".join(parts)


def _unwrapped(value: Any, names: Names) -> list[Any]:
    """The rows of a wrapper such as {"scenarios": [...]}, or else the value itself."""
    if isinstance(value, dict) and not (own := names.fit(value)).essential:
        lists = [v for v in value.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
        if len(lists) == 1 and names.fit(lists[0][0]) > own:
            return lists[0]
    return [value]


def _row(value: Any, names: Names, source: Source, line: int) -> tuple[int, Row] | RowError:
    if not isinstance(value, dict):
        return RowError(source, line, f"a row must be a JSON object, not {json.dumps(value)[:40]}.")
    try:
        return line, names.respelled(value)
    except InputError as error:
        return RowError(source, line, str(error))


def _invalid(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})."
    return "not valid JSON (it is nested too deeply, or holds too long a number)."
