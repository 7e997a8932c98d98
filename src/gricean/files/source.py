"""Where rows come from: opening a file or a pipe, and streaming its text."""

import codecs
import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import chardet

from gricean.core.errors import InputError

Source = str | os.PathLike[str]
Row = dict[str, Any]

MAX_LINE = 4_000_000
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
BLOCK = 1 << 16


class RowError(InputError):
    """Something is wrong at one line of a file."""

    def __init__(self, source: Source, line: int, problem: str) -> None:
        super().__init__(source, line, problem)
        self.source, self.line, self.problem = source, line, problem

    def __str__(self) -> str:
        return f"{source_name(self.source)}, line {self.line}: {self.problem}"


def source_name(source: Source) -> str:
    """What a message calls the source."""
    return "standard input" if str(source) == "-" else os.fspath(source)


@contextmanager
def opened(source: Source) -> Iterator[BinaryIO]:
    """The bytes of a file, or of standard input for "-"."""
    try:
        file = nullcontext(sys.stdin.buffer) if str(source) == "-" else Path(source).expanduser().open("rb")
    except OSError as error:
        raise InputError(f"Cannot read {source_name(source)}: {error.strerror}.") from error
    with file as stream:
        yield stream


def blocks_of(stream: BinaryIO) -> Iterator[bytes]:
    """A stream, a piece at a time."""
    return iter(lambda: stream.read(BLOCK), b"")


def decoded(blocks: Iterator[bytes], source: Source) -> Iterator[str]:
    """The text of `blocks`, with every line ending turned into a line feed."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    line = 1
    try:
        for piece in _characters(blocks):
            text = newlines.decode(piece)
            line += text.count("\n")
            yield text
    except UnicodeError as error:
        problem = (
            "from about here on, this is not text in one of UTF-8, UTF-16 and Windows-1252. Save it as UTF-8."
        )
        raise RowError(source, line, problem) from error
    yield newlines.decode("", final=True)


def _characters(blocks: Iterator[bytes]) -> Iterator[str]:
    for block in blocks:
        if block.isascii() and b"\0" not in block:  # says nothing about the encoding yet
            yield block.decode()
            continue
        sample = block + next(blocks, b"")
        encoding = chardet.detect(sample, include_encodings=ENCODINGS, no_match_encoding=None)["encoding"]
        if encoding is None:
            raise UnicodeError
        yield from codecs.iterdecode(chain([sample], blocks), encoding)


def lines_of(pieces: Iterable[str], source: Source) -> Iterator[str]:
    """Whole lines, each with its line feed."""
    count, rest = 0, ""
    for piece in pieces:
        *whole, rest = (rest + piece).split("\n")
        if len(whole[0] if whole else rest) > MAX_LINE:
            raise RowError(
                source, count + 1, f"the line is longer than the limit of {MAX_LINE:,} characters."
            )
        count += len(whole)
        yield from (line + "\n" for line in whole)
    if rest:
        yield rest + "\n"
