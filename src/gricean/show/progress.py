"""Progress on standard error: a bar in a terminal, and now and then a line in a log."""

import sys
import time
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import TypeVar

Item = TypeVar("Item")

LOG_SECONDS = 30


def tracked(items: Iterable[Item], total: int | None, *, printing: bool = False) -> Iterator[Item]:
    """Pass the items on, showing how many are done and the time left.

    If the caller is `printing` to the same terminal, the bar makes way while it handles each item.
    """
    return _with_bar(items, total, printing) if sys.stderr.isatty() else _with_lines(items, total)


def _status(done: int, total: int | None, seconds: float) -> str:
    """
    >>> _status(25, 100, 30)
    '25 of 100 scenarios, 0:01:30 left'
    """
    if total is None:
        return f"{done:,} scenarios"
    left = f", {timedelta(seconds=round(seconds / done * (total - done)))} left" if done else ""
    return f"{done:,} of {total:,} scenarios{left}"


def _with_bar(items: Iterable[Item], total: int | None, printing: bool) -> Iterator[Item]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TimeElapsedColumn(), BarColumn(), "{task.description}"
    bar = Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False, refresh_per_second=4
    )
    task, start = bar.add_task(_status(0, total, 0), total=total), time.monotonic()
    with bar:
        for done, item in enumerate(items, start=1):
            bar.update(task, completed=done, description=_status(done, total, time.monotonic() - start))
            if printing:
                bar.stop()
            yield item
            bar.start()


def _with_lines(items: Iterable[Item], total: int | None) -> Iterator[Item]:
    start = logged = time.monotonic()
    for done, item in enumerate(items, start=1):
        if (now := time.monotonic()) - logged > LOG_SECONDS:
            print(_status(done, total, now - start), file=sys.stderr)
            logged = now
        yield item
