"""Scenarios from a user's file, each with the line that it came from."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from gricean.core.errors import InputError, listing, unknown
from gricean.files import RowError, Source, read_rows, source_name
from gricean.files.delimited import Headerless
from gricean.files.missing import is_blank, is_missing
from gricean.files.source import MAX_LINE, Row, suffix_of
from gricean.text import pragmega_plus
from gricean.text.scenario import FIELDS, STRATEGIES, Scenario

MAX_REPORTED = 20

OnError = Callable[[RowError], None]


@dataclass(frozen=True)
class Entry:
    """A scenario, the row that it was made from, and where that stands. `source` is None outside a file.

    `remapped` names the fields that were not read from the columns of their own names.
    """

    scenario: Scenario
    row: Row = field(default_factory=dict)
    source: Source | None = None
    line: int = 0
    remapped: Collection[str] = ()


@dataclass(frozen=True)
class ScenarioFile:
    """The scenarios of a file, streamed. Rows without an `id` are numbered from 1.

    `columns` maps a field to the file's name for it, or to "" if the column of the field's name means
    something else. `require` raises `InputError` for a scenario that will not do. A bad row raises
    `RowError`, or goes to `on_error` and is skipped. Each of `strategies` is a field too, for a yes or a no.
    """

    source: Source
    columns: Mapping[str, str] = field(default_factory=dict)
    sentences: bool = False
    require: Callable[[Scenario], None] = lambda _: None
    on_error: OnError | None = None
    strategies: Collection[str] = STRATEGIES

    def __post_init__(self) -> None:
        for name in self.columns:
            if name not in FIELDS and name not in self.strategies:
                raise unknown("field", name, [*Scenario.model_fields, "meaning_1", *self.strategies])

    def __iter__(self) -> Iterator[Entry]:
        return self._entries(self.on_error or _raise)

    def check(self) -> int | None:
        """Count the scenarios, and raise one error for the bad rows unless they are to be skipped.

        A pipe can be read only once, so it is not checked and has no count.
        """
        path = Path(self.source).expanduser()
        if str(self.source) == "-" or (path.exists() and not path.is_file() and not path.is_dir()):
            return None
        errors: list[RowError] = []

        def note(error: RowError) -> None:
            if len(errors) <= MAX_REPORTED:
                errors.append(error)
            elif not self.on_error:
                raise _summary(errors)

        try:
            count = sum(1 for _ in self._entries(note))
        except _NoScenariosError:
            if not errors:
                raise
            raise _summary(errors) from None
        if errors and not self.on_error:
            raise _summary(errors)
        return count

    def _entries(self, on_error: OnError) -> Iterator[Entry]:
        number, found, absent, names = 0, False, set(filter(None, self.columns.values())), {}

        def skip(error: RowError) -> None:
            nonlocal number
            number += 1  # so that mending a row does not renumber the others
            on_error(error)

        for line, row in self._rows(skip):
            if absent:
                absent -= row.keys()
                names = row
            try:
                for scenario, part in scenarios_of(row, str(number + 1), self.columns, self.sentences):
                    self.require(scenario)
                    found = True
                    yield Entry(scenario, part, self.source, line, self.columns)
                number += 1
            except InputError as error:
                skip(RowError(self.source, line, str(error)))
        if absent and names:
            raise InputError(f"{source_name(self.source)}: {unknown('column', min(absent), names)}")
        if not found:
            raise _NoScenariosError(f"There are no scenarios in {source_name(self.source)}.")

    def _rows(self, on_error: OnError) -> Iterator[tuple[int, Row]]:
        expected = [*FIELDS, pragmega_plus.STORY, *filter(None, self.columns.values())]
        essential = [self.columns.get("utterance") or "utterance", pragmega_plus.STORY]
        rows = read_rows(
            self.source, expected=expected, essential=essential, on_error=on_error, headerless=self._prose()
        )
        if "utterance" in self.columns:
            yield from rows
            return
        for key, group in groupby(rows, lambda entry: pragmega_plus.scenario_key(entry[1])):
            if key is None:
                yield from group
                continue
            lines, options = zip(*group, strict=True)
            try:
                yield lines[0], pragmega_plus.merged(options)
            except InputError as error:
                on_error(RowError(self.source, lines[0], str(error)))

    def _prose(self) -> Headerless | None:
        """How to read text without a header: whole if it is to be split into sentences, or else by line."""

        def whole(lines: Iterator[str]) -> Iterator[tuple[int, Row]]:
            text = ""
            for line in lines:
                if len(text := text + line) > MAX_LINE:
                    raise RowError(
                        self.source, 1, f"the text is longer than the limit of {MAX_LINE:,} characters."
                    )
            yield 1, {"utterance": text}

        def by_line(lines: Iterator[str]) -> Iterator[tuple[int, Row]]:
            return ((line, {"utterance": text.strip()}) for line, text in enumerate(lines, 1) if text.strip())

        suffix = suffix_of(self.source)
        if self.sentences and suffix in ("", ".txt", ".md"):
            return whole
        return by_line if suffix == ".txt" else None


def scenarios_of(
    row: Row, number: str, columns: Mapping[str, str], sentences: bool
) -> Iterator[tuple[Scenario, Row]]:
    """A row's scenario, or one for each of its sentences, with the row as the output should repeat it."""
    text_column = columns.get("utterance", "utterance")
    if text_column not in row:
        hint = f"The row has {listing(row)}; name the right one with --column utterance=NAME."
        raise InputError(f"utterance: there is no {text_column!r}. {hint}")
    fields = {
        name: value for name, value in row.items() if name not in columns.values() and name not in columns
    }
    fields |= {name: row[column] for name, column in columns.items() if column and column in row}
    if is_missing(fields.get("id")):
        fields["id"] = number
    text = fields.get("utterance")
    if not sentences or not isinstance(text, str) or is_blank(text):
        yield Scenario.of(fields), row
        return

    from gricean.text.sentences import in_context

    frame = Scenario.of(fields | {"utterance": "…"})  # its candidates and labels are about the whole text
    for place, (before, sentence, after) in enumerate(in_context(text), start=1):
        story = {"context": f"{frame.context} {before}", "after": f"{after} {frame.after}"}
        identifier = f"{frame.id}.{place}"
        scenario = Scenario.of(
            {"id": identifier, "speaker": fields.get("speaker"), "utterance": sentence} | story
        )
        yield scenario, row | {text_column: sentence}


class _NoScenariosError(InputError):
    pass


def _raise(error: RowError) -> None:
    raise error


def _summary(errors: list[RowError]) -> InputError:
    if len(errors) == 1:
        return errors[0]
    more = len(errors) > MAX_REPORTED
    if more and len({error.problem for error in errors}) == 1:
        return InputError(f"{errors[0]}\nAt least {MAX_REPORTED} more rows have the same fault.")
    closing = "There are more bad rows. " * more + "Mend these rows, or pass over them with --skip-bad-rows."
    return InputError("\n".join([*map(str, errors[:MAX_REPORTED]), closing]))
