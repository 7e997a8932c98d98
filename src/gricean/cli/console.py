"""Where a command's results and messages go."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, TextIO

import typer

from gricean.core.errors import InputError

OUTPUT = "Output"

Format = Annotated[
    Literal["table", "json", "jsonl", "csv"] | None,
    typer.Option(
        "--format",
        metavar="FORMAT",
        help="table, json, jsonl or csv. By default a table, or as -o's name ends.",
        rich_help_panel=OUTPUT,
    ),
]
Output = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE",
        help="Write the results here.",
        rich_help_panel=OUTPUT,
        readable=False,
    ),
]
Report = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE.html",
        help="Also write a self-contained web page.",
        rich_help_panel=OUTPUT,
        readable=False,
    ),
]

_FORMATS = {".json": "json", ".jsonl": "jsonl", ".ndjson": "jsonl", ".csv": "csv"}
_TYPED = {".xlsx": "xlsx", ".parquet": "parquet"}
_NOT_WRITTEN = (*_TYPED, ".xls", ".ods", ".tsv", ".html")


class Destination(NamedTuple):
    """The format and file of the results, and the file of the report if one is wanted."""

    format: str
    results: TextIO
    report: TextIO | None


@contextmanager
def destination(
    format: str | None,
    output: Path | None,
    report: Path | None,
    inputs: Sequence[str | Path | None] = (),
    typed: bool = False,
) -> Iterator[Destination]:
    """Open a command's outputs first, so that a bad path fails at once. Only success keeps them.

    With `typed`, the command writes Excel and Parquet too.
    """
    from gricean.files import replacing
    from gricean.files.output import REPORT, RESULTS

    output = None if str(output) == "-" else output
    suffix = output.suffix.lower() if output else ""
    format = format or (_FORMATS | _TYPED if typed else _FORMATS).get(suffix)
    if format is None and suffix in _NOT_WRITTEN:
        written = ".csv, " + ".xlsx, .parquet, " * typed + ".json or .jsonl"
        raise InputError(f"-o does not write {suffix} files. Name a {written} file, or use --report.")
    if format in _TYPED.values() and not output:
        raise InputError(f"--format {format} needs a file. Name one with -o.")
    if output and report and output.expanduser().resolve() == report.expanduser().resolve():
        raise InputError("-o and --report name the same file.")
    protected = list(filter(None, inputs))
    with ExitStack() as stack:
        results = stack.enter_context(replacing(output, inputs=protected, kind=RESULTS)) if output else None
        page = stack.enter_context(replacing(report, inputs=protected, kind=REPORT)) if report else None
        yield Destination(format or "table", results or sys.stdout, page)
        sys.stdout.flush()


def complain(kind: str, message: object) -> None:
    """Print an error or a warning to standard error, with control characters escaped."""
    from gricean.core.display import printable

    print(f"{kind}:", "\n".join(map(printable, str(message).split("\n"))), file=sys.stderr)
