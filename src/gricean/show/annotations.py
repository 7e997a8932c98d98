"""Annotated rows in each format: the user's columns, and then the added ones."""

from collections.abc import Iterable
from textwrap import shorten
from typing import TextIO

from gricean.core.display import printable
from gricean.files import Source
from gricean.show.formats import apart, write_records
from gricean.show.typed import holds_only_text, write_parquet, write_workbook
from gricean.text.documents.annotator import Annotated
from gricean.text.documents.document import message_in

OPENING = 160


def write_annotations(
    annotated: Iterable[Annotated], format: str, file: TextIO, source: Source | None
) -> None:
    """Write the rows as a "table", "csv", "xlsx", "parquet", "json" or "jsonl"."""
    records = (dict(zip(apart(e.row, note), e.row.values(), strict=True)) | note for e, note in annotated)
    if format == "table":
        _print(annotated, file)
    elif format == "xlsx":
        write_workbook(records, file.buffer, holds_only_text(source))
    elif format == "parquet":
        write_parquet(records, file.buffer, source)
    else:
        write_records(records, format, file)


def _print(annotated: Iterable[Annotated], file: TextIO) -> None:
    for number, (entry, note) in enumerate(annotated, start=1):
        opening = shorten(" ".join(message_in(entry.scenario).sentences), OPENING, placeholder=" …")
        strategy = note["strategy"]
        heard = f"{strategy} {note[f'p_{strategy}']:.2f}" if strategy else "none, as there are no words"
        lines = [f"[{number}] “{opening}”", f"  strategy: {heard}"]
        lines += [f"  {name}: {note[name]}" for name in ("evidence", "sentiment") if note.get(name)]
        print(*[""] * (number > 1), *map(printable, lines), sep="\n", file=file, flush=True)
