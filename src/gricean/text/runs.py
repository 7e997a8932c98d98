"""Running listeners over the rows of a file, so that a failure names its row."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from gricean.core.errors import InputError
from gricean.files import RowError
from gricean.text.interpreter import Interpreter
from gricean.text.reading import Reading
from gricean.text.scenario import Scenario
from gricean.text.scenario_files import Entry, OnError

_HARMLESS = Scenario(utterance="Yes.", meanings=("They agree.", "They disagree."))

Answered = tuple[Entry, Sequence[Reading]]


def run(
    interpreters: Sequence[Interpreter], entries: Iterable[Entry], on_error: OnError | None = None
) -> Iterator[Answered]:
    """Each entry with every interpreter's reading of it.

    All of them read a batch before the next is begun, while the scores that they share are still in memory.
    """
    remaining, any_read = iter(entries), False
    for first in remaining:
        size = min(interpreter.listener.batch_size for interpreter in interpreters)
        batch = [first, *islice(remaining, size - 1)]
        try:
            answered = _read(interpreters, batch)
        except InputError:
            if first.source is None:
                raise
            _read(interpreters, [Entry(_HARMLESS)])  # raises again if the fault is in the settings
            answered = _one_by_one(interpreters, batch, on_error)
        any_read |= bool(answered)
        yield from answered
    if not any_read and on_error:  # or an empty output would take the place of a good one
        raise InputError("Every row was skipped.")


def _read(interpreters: Sequence[Interpreter], batch: Sequence[Entry]) -> list[Answered]:
    scenarios = [entry.scenario for entry in batch]
    readings = [interpreter.listener.read(scenarios) for interpreter in interpreters]
    return list(zip(batch, zip(*readings, strict=True), strict=True))


def _one_by_one(
    interpreters: Sequence[Interpreter], batch: Sequence[Entry], on_error: OnError | None
) -> list[Answered]:
    answered = []
    for entry in batch:
        try:
            answered += _read(interpreters, [entry])
        except InputError as cause:
            error = RowError(entry.source or "-", entry.line, str(cause))
            if on_error is None:
                raise error from cause
            on_error(error)
    return answered
