"""Progress on standard error: a bar in a terminal, and now and then a line in a log."""

import sys
import time
from collections import deque
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import TypeVar

Item = TypeVar("Item")

LOG_SECONDS = 30
MARK_SECONDS = 0.5  # items that come closer than this count as one batch
PACE_SECONDS = 120


def tracked(items: Iterable[Item], total: int | None, *, printing: bool = False) -> Iterator[Item]:
    """Pass the items on, showing how many are done and the time left.

    If the caller is `printing` to the same terminal, the bar is hidden while the caller handles an item.
    """
    paced = _with_status(items, total)
    return _with_bar(paced, total, printing) if sys.stderr.isatty() else _with_lines(paced)


def _with_status(items: Iterable[Item], total: int | None) -> Iterator[tuple[Item, str]]:
    """Each item with a line such as "25 of 100 scenarios, 0:01:30 left".

    Items come in batches, so the rate is measured between the first items of two batches. That excludes the
    initial wait while models load. Only the last `PACE_SECONDS` count, so early cache hits do not skew it.
    """
    marks: deque[tuple[float, int]] = deque()
    for done, item in enumerate(items, start=1):
        now = time.monotonic()
        if not marks or now - marks[-1][0] > MARK_SECONDS:
            marks.append((now, done))
            while len(marks) > 2 and now - marks[0][0] > PACE_SECONDS:
                marks.popleft()
        (start, first), (end, last) = marks[0], marks[-1]
        status = _count(done, total)
        if total and last > first:
            status += f", {timedelta(seconds=round((end - start) / (last - first) * (total - done)))} left"
        yield item, status


def _count(done: int, total: int | None) -> str:
    return f"{done:,} scenarios" if total is None else f"{done:,} of {total:,} scenarios"


def _with_bar(items: Iterable[tuple[Item, str]], total: int | None, printing: bool) -> Iterator[Item]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TimeElapsedColumn(), BarColumn(), "{task.description}"
    console = Console(stderr=True)
    bar = Progress(*columns, console=console, transient=True, redirect_stdout=False, refresh_per_second=4)
    task = bar.add_task(_count(0, total), total=total)
    with bar:
        for item, status in items:
            bar.update(task, advance=1, description=status)
            if printing:
                bar.stop()
            yield item
            bar.start()


def _with_lines(items: Iterable[tuple[Item, str]]) -> Iterator[Item]:
    logged = time.monotonic()
    for item, status in items:
        if (now := time.monotonic()) - logged > LOG_SECONDS:
            print(status, file=sys.stderr)
            logged = now
        yield item
