"""Tables of figures, laid out once for the terminal and the report."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TextIO

from gricean.core.display import printable


@dataclass(frozen=True)
class TextTable:
    """Rows of text. The first `labels` columns say what a row is, and the others hold its figures."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1
    note: str = ""


def print_tables(tables: Iterable[TextTable], file: TextIO) -> None:
    """Print tables. Their text is never read as markup, and a narrow window wraps it."""
    from rich import box, console, table
    from rich.text import Text

    screen = console.Console(file=file, width=None if file.isatty() else 1000)
    for index, each in enumerate(tables):
        grid = table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for place, column in enumerate(each.columns):
            grid.add_column(
                Text(printable(column)), justify="left" if place < each.labels else "right", overflow="fold"
            )
        for row in each.rows:
            grid.add_row(*(Text(printable(cell)) for cell in row))
        screen.print(Text("\n" * (index > 0) + printable(each.title), style="bold"), grid)
        if each.note:
            screen.print(Text(printable(each.note), style="dim"))
