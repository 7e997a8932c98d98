"""Where rows come from: a file or a pipe, and how the user says that it should be read."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import IO, Any

from gricean.core.errors import InputError

Source = str | os.PathLike[str]
Row = dict[str, Any]

MAX_LINE = 4_000_000
BLOCK = 1 << 16


@dataclass(frozen=True)
class InputFile:
    """A path, with how to read it. It may stand wherever a file of scenarios or trials is named.

    Args:
        path: The file, or "-" for standard input.
        sheet: The name of a workbook's sheet. By default, the one that has known columns.
        encoding: The encoding of a text file, such as "cp1250". By default it is detected.
    """

    path: Source
    _: KW_ONLY
    sheet: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding or "utf-8")
        except LookupError:
            raise InputError(
                f"Unknown encoding {self.encoding!r}. Name one such as utf-8 or cp1252."
            ) from None

    @classmethod
    def of(cls, source: Source) -> "InputFile":
        """`source` as an `InputFile`, if it is not one already."""
        return source if isinstance(source, InputFile) else cls(source)

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    __str__ = __fspath__


class RowError(InputError):
    """Something is wrong at one line of a file or, without a `source`, with one scenario of a list."""

    def __init__(self, source: Source | None, line: int, problem: str) -> None:
        super().__init__(source, line, problem)
        self.source, self.line, self.problem = source, line, problem

    def __str__(self) -> str:
        if self.source is None:
            return f"Scenario {self.line}: {self.problem}" if self.line else self.problem
        return f"{source_name(self.source)}, line {self.line}: {self.problem}"


def source_name(source: Source) -> str:
    """What a message calls the source."""
    return "standard input" if str(source) == "-" else os.fspath(source)


def suffix_of(source: Source) -> str:
    """The ending of the file's name that tells its format, in lower case.

    >>> suffix_of("Reviews.TXT.gz")
    '.txt'
    """
    return Path(os.fspath(source).lower().removesuffix(".gz")).suffix


@contextmanager
def opened(source: Source) -> Iterator[Iterator[bytes]]:
    """The bytes of a file, or of standard input for "-", a block at a time. gzip is unpacked."""
    try:
        file = nullcontext(sys.stdin.buffer) if str(source) == "-" else Path(source).expanduser().open("rb")
    except OSError as error:
        raise InputError(f"Cannot read {source_name(source)}: {error.strerror}.") from error
    stream: Any
    with file as stream:
        stream = stream if hasattr(stream, "peek") else io.BufferedReader(stream)
        yield _blocks(gzip.open(stream) if stream.peek(2).startswith(b"\x1f\x8b") else stream, source)  # noqa: SIM115


def _blocks(stream: IO[bytes] | gzip.GzipFile, source: Source) -> Iterator[bytes]:
    try:
        yield from iter(lambda: stream.read(BLOCK), b"")
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {source_name(source)}: {error}.") from error
