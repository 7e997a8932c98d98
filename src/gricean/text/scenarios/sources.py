"""Scenarios from a file, a data frame or any iterable, each with the row that it came from."""

import os
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any

from gricean.core.errors import InputError, listing, unknown
from gricean.files import InputFile, RowError, Source, read_rows, source_name
from gricean.files.delimited import Headerless
from gricean.files.headers import Names
from gricean.files.missing import is_blank, is_missing
from gricean.files.source import MAX_LINE, Row, suffix_of
from gricean.text.scenarios import pragmega_plus
from gricean.text.scenarios.scenario import FIELDS, Scenario
from gricean.text.scenarios.sentences import in_context
from gricean.text.settings import InputOptions
from gricean.text.strategies import STRATEGIES

MAX_REPORTED = 20

Scenarios = Source | Scenario | Iterable[Any]
OnError = Callable[[RowError], None]


@dataclass(frozen=True)
class Entry:
    """A scenario, the row that it was made from, and its `line` in the file or its number in a list.

    `remapped` names the fields that were not read from the columns of their own names.
    """

    scenario: Scenario
    row: Row = field(default_factory=dict)
    file: Source | None = None
    line: int = 0
    remapped: Collection[str] = ()


def is_file(scenarios: object) -> bool:
    return isinstance(scenarios, str | os.PathLike)


def parts_of(scenarios: Any) -> list[Any]:
    """A list or glob of files as its separate files; any other scenarios as a list of one part."""
    if isinstance(scenarios, Iterator):
        first = list(islice(scenarios, 1))
        scenarios = chain(first, scenarios)
        scenarios = list(scenarios) if first and isinstance(first[0], os.PathLike) else scenarios
    if not (isinstance(scenarios, list | tuple) and all(map(is_file, scenarios))):
        return [scenarios]
    paths = [Path(file).expanduser().resolve() for file in scenarios]
    if twice := [file for file, path in zip(scenarios, paths, strict=True) if paths.count(path) > 1]:
        raise InputError(f"{source_name(twice[0])} is named twice, which would count its scenarios twice.")
    return list(scenarios)


class ScenarioSource:
    """Scenarios, streamed. A file's rows without an `id` are numbered from 1.

    A field that `columns` maps to "" is not read, even if a column has its name. `require` raises
    `InputError` for an unusable scenario. `further` names fields besides a scenario's own.
    """

    FIELDS: Sequence[str] = FIELDS

    def __init__(
        self,
        scenarios: Any,
        options: InputOptions,
        require: Callable[[Scenario], None] = lambda _: None,
        sentences: bool = False,
        further: Collection[str] = STRATEGIES,
    ) -> None:
        self.columns, self._skip = options.get("columns") or {}, options.get("skip_bad_rows")
        self._require, self._sentences, self.skipped = require, sentences, 0
        if invalid := [name for name in self.columns if name not in (*self.FIELDS, *further)]:
            known = [name for name in self.FIELDS if name == "meaning_1" or not name[-1].isdigit()]
            raise unknown("field", invalid[0], [*known, *further])
        self._expected = [*self.FIELDS, pragmega_plus.STORY, *filter(None, self.columns.values())]
        self.text_column, self._names = self.columns.get("utterance") or "utterance", Names(self._expected)
        self.file: InputFile | None = None
        self._is_single = isinstance(scenarios, Scenario | Mapping)
        if is_file(scenarios):
            file = InputFile.of(scenarios)
            sheet, encoding = options.get("sheet") or file.sheet, options.get("encoding") or file.encoding
            self.file = InputFile(file.path, sheet=sheet, encoding=encoding)
        elif hasattr(scenarios, "itertuples"):
            scenarios = scenarios.astype(object).where(scenarios.notna(), None).to_dict("records")
        elif not isinstance(scenarios, Iterable):
            raise InputError(f"Give scenarios as a file, a data frame or a list, not {scenarios!r:.60}.")
        self._items = [scenarios] if self._is_single else scenarios

    def __iter__(self) -> Iterator[Entry]:
        return self._entries(self.refuse)

    def error_at(self, line: int, cause: InputError) -> RowError:
        """The error, with the place of its row."""
        return RowError(self.file, line, str(cause))

    def refuse(self, error: RowError) -> None:
        """Raise the error about a bad row or, if such rows are skipped, report it."""
        if not self._skip:
            raise error
        self.skipped += 1
        if callable(self._skip):
            self._skip(error)
        else:
            warnings.warn(f"Skipped: {error}", stacklevel=1)

    def check(self) -> int | None:
        """Count the scenarios, and raise one error for the bad rows unless they are to be skipped.

        A pipe or an iterator can be read only once, so it is not checked and has no count.
        """
        if self.file is None:
            if not isinstance(self._items, Sequence):
                return None
        elif str(self.file) == "-" or _is_pipe(Path(self.file).expanduser()):
            return None
        errors: list[RowError] = []

        def note(error: RowError) -> None:
            if len(errors) <= MAX_REPORTED:
                errors.append(error)
            elif not self._skip:
                raise _summary(errors)

        try:
            count = sum(1 for _ in self._entries(note))
        except _NoScenariosError:
            if not errors:
                raise
            raise _summary(errors) from None
        if errors and not self._skip:
            raise _summary(errors)
        return count

    def _entries(self, on_error: OnError) -> Iterator[Entry]:
        number, found, absent, names = 0, False, set(filter(None, self.columns.values())), {}

        def skip(error: RowError) -> None:
            nonlocal number
            number += 1  # so that mending a row does not renumber the others
            on_error(error)

        for line, row in self._rows(skip):
            if absent and isinstance(row, dict):
                absent, names = absent - set(self._names.match(list(map(str, row)))), row
            try:
                for scenario, part in self._scenarios_of(row, str(number + 1)):
                    self._require(scenario)
                    found = True
                    yield Entry(scenario, part, self.file, line, self.columns)
                number += 1
            except InputError as error:
                skip(self.error_at(line, error))
        name = source_name(self.file) if self.file else "the rows"
        if absent and names:
            raise InputError(f"In {name}: {unknown('column', min(absent), names)}")
        if not found and (self.file or number):
            raise _NoScenariosError(f"There are no scenarios in {name}.")

    def _rows(self, on_error: OnError) -> Iterator[tuple[int, Any]]:
        if self.file is None:
            yield from self._rows_in_memory(self._names, on_error)
            return
        for key, group in groupby(
            self._rows_in_file(self.file, on_error), lambda entry: pragmega_plus.scenario_key(entry[1])
        ):
            if key is None or "utterance" in self.columns:
                yield from group
                continue
            lines, options = zip(*group, strict=True)
            try:
                yield lines[0], pragmega_plus.merged(options)
            except InputError as error:
                on_error(self.error_at(lines[0], error))

    def _rows_in_file(
        self, file: Source, on_error: OnError, as_written: bool = False
    ) -> Iterator[tuple[int, Row]]:
        read = partial(read_rows, expected=self._expected, essential=[self.text_column, pragmega_plus.STORY])
        return read(file, on_error=on_error, headerless=self._prose(file), as_written=as_written)

    def _rows_in_memory(self, names: Names, on_error: OnError) -> Iterator[tuple[int, Any]]:
        for number, item in enumerate(self._items, start=not self._is_single):
            row = self._row_of(item)
            try:
                yield number, names.respelled(row) if isinstance(row, Mapping) else Scenario.of(row)
            except InputError as error:
                on_error(self.error_at(number, error))

    def _row_of(self, item: Any) -> Any:
        return {self.text_column: item} if isinstance(item, str) else item

    def _scenarios_of(self, row: Row | Scenario, number: str) -> Iterator[tuple[Scenario, Row]]:
        """A row's scenario, or one for each of its sentences, with the row as the output should repeat it."""
        if isinstance(row, Scenario):
            if not (self.columns or self._sentences):
                yield row, {}
                return
            row = row.model_dump(exclude_unset=True)
        fields = self._fields_of(row)
        if is_missing(fields.get("id")) and (self.file or self._sentences):
            fields["id"] = number
        text = fields.get("utterance")
        if not self._sentences or not isinstance(text, str) or is_blank(text):
            yield Scenario.of(fields), row
            return
        whole = Scenario.of(fields | {"utterance": "…"})  # its candidates and labels are about the whole text
        for place, (before, sentence, after) in enumerate(in_context(text), start=1):
            story = {"context": f"{whole.context} {before}", "after": f"{after} {whole.after}"}
            said = {"id": f"{whole.id}.{place}", "speaker": fields.get("speaker"), "utterance": sentence}
            yield Scenario.of(said | story), row | {self.text_column: sentence}

    def _fields_of(self, row: Row) -> Row:
        """The row, with each column that is named in `columns` under its field's name."""
        columns, text_column = self.columns, self.columns.get("utterance", "utterance")
        if text_column not in row:
            hint = "name the right one with --column utterance=NAME, or columns=."
            raise InputError(f"utterance: there is no {text_column!r}. The row has {listing(row)}; {hint}")
        fields = {name: x for name, x in row.items() if name not in columns.values() and name not in columns}
        return fields | {name: row[column] for name, column in columns.items() if column and column in row}

    def _prose(self, file: Source) -> Headerless | None:
        """How to read text without a header: whole if it is to be split into sentences, or else by line."""

        def whole(lines: Iterator[str]) -> Iterator[tuple[int, Row]]:
            text = ""
            for line in lines:
                if len(text := text + line) > MAX_LINE:
                    raise RowError(file, 1, f"the text is longer than the limit of {MAX_LINE:,} characters.")
            yield 1, {"utterance": text}

        def by_line(lines: Iterator[str]) -> Iterator[tuple[int, Row]]:
            return ((line, {"utterance": text.strip()}) for line, text in enumerate(lines, 1) if text.strip())

        suffix = suffix_of(file)
        if self._sentences and suffix in ("", ".txt", ".md"):
            return whole
        return by_line if suffix == ".txt" else None


class _NoScenariosError(InputError):
    pass


def _is_pipe(path: Path) -> bool:
    return path.exists() and not path.is_file() and not path.is_dir()


def _summary(errors: list[RowError]) -> InputError:
    if len(errors) == 1:
        return errors[0]
    more = len(errors) > MAX_REPORTED
    if more and len({error.problem for error in errors}) == 1:
        return InputError(f"{errors[0]}\nAt least {MAX_REPORTED} more rows have the same fault.")
    closing = "There are more bad rows. " * more + "Mend these rows, or pass over them with --skip-bad-rows."
    return InputError("\n".join([*map(str, errors[:MAX_REPORTED]), closing]))
