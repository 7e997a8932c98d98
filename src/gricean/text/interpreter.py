"""Interpreting text: load a listener once, then read scenarios with it, a batch at a time."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any, Self, Unpack

from gricean.core.errors import GriceanError, InputError
from gricean.core.signatures import keywords_of, spelled_out
from gricean.text.backends.runtimes import Runtimes
from gricean.text.methods import Listener, Method, check_used, method_of
from gricean.text.reading import Reading
from gricean.text.scenarios.scenario import Scenario
from gricean.text.scenarios.sources import Entry, Scenarios, ScenarioSource
from gricean.text.settings import InputOptions, Settings, check_keywords, completed, described

Answered = tuple[Entry, Sequence[Reading]]
"""An entry, with each interpreter's reading of it."""

BATCH_CHARACTERS = 40_000
"""A batch of long texts ends here, so that results and progress come every few seconds."""

_READABLE = Scenario(utterance="Yes.", meanings=("They agree.", "They disagree."))


@spelled_out(described(Settings))
class Interpreter:
    """Reads scenarios by one method. It loads its models when they are first needed, and keeps them.

    Args:
        method: A method's name, or a `Listener` of your own.
    """

    def __init__(self, method: str | Listener | Method = "grounded", **settings: Unpack[Settings]) -> None:
        self.method, self.settings = method_of(method), completed(Settings, settings, ["method"])
        check_used(self.settings, [self.method])
        self._runtimes = Runtimes(self.settings["cache"])

    def __reduce__(self) -> tuple[Any, ...]:
        """Only the method and the settings are pickled. A copy loads its own models."""
        return partial(type(self), self.method, **self.settings), ()

    @cached_property
    def listener(self) -> Listener:
        """The method's listener."""
        return self.method.build(self.settings, self._runtimes)

    @spelled_out(described(Settings))
    def variant(self, method: str | Listener | Method | None = None, **changes: Unpack[Settings]) -> Self:
        """Change the method or some settings. Those that are not given stay as they are here.

        Args:
            method: A method's name, or a `Listener` of your own.

        Returns:
            A new interpreter, which shares this one's models and scores.
        """
        other = object.__new__(type(self))
        other.method = self.method if method is None else method_of(method)
        other.settings = completed(Settings, self.settings | changes, ["method"])
        same_cache = other.settings["cache"] == self.settings["cache"]
        other._runtimes = self._runtimes if same_cache else Runtimes(other.settings["cache"])
        return other

    @spelled_out(keywords_of(Scenario))
    def interpret(self, utterance: str, **fields: Any) -> Reading:
        """Read one utterance.

        Args:
            utterance: What was said.

        Returns:
            The probability of each meaning and each strategy, with the reasons.
        """
        check_keywords(fields, Scenario.model_fields)
        return next(self.stream(Scenario(utterance=utterance, **fields)))

    @spelled_out(described(InputOptions))
    def stream(
        self, scenarios: Scenarios, *, sentences: bool = False, **options: Unpack[InputOptions]
    ) -> Iterator[Reading]:
        """Read any number of scenarios, holding one batch at a time.

        Args:
            scenarios: A file, a data frame, or any iterable of dicts, `Scenario`s or bare utterances.
            sentences: Read each sentence of an utterance, with its three neighbours as its story.

        Returns:
            The readings, in order, as they are made. A skipped row is a warning or, if `skip_bad_rows` is a
            function, its argument.
        """
        source = ScenarioSource(scenarios, completed(InputOptions, options), self.method.require, sentences)
        source.check()
        yield from (reading for _, [reading] in read_in_batches([self], source))


def read_in_batches(interpreters: Sequence[Interpreter], source: ScenarioSource) -> Iterator[Answered]:
    """Each entry with every interpreter's reading of it. A row that a listener refuses is named, or skipped.

    All of them read a batch before the next is begun, while the scores that they share are still in memory.
    """
    remaining, any_read = iter(source), False
    for first in remaining:
        size = min(getattr(interpreter.listener, "batch_size", 32) for interpreter in interpreters)
        batch, characters = [first], characters_in(first.scenario)
        while len(batch) < size and characters < BATCH_CHARACTERS and (entry := next(remaining, None)):
            batch.append(entry)
            characters += characters_in(entry.scenario)
        answered: Iterable[Answered]
        try:
            answered = _read(interpreters, batch)
        except InputError:
            if not first.line:
                raise
            built_in = [each for each in interpreters if each.method.model]
            if built_in:  # they can all read this scenario, so an error now is a fault in the settings
                _read(built_in, [Entry(_READABLE)])
            answered = _one_by_one(interpreters, batch, source)
        for answer in answered:
            any_read = True
            yield answer
    if not any_read and source.skipped:  # otherwise an empty output would replace a good one
        raise InputError("Every row was skipped.")


def characters_in(scenario: Scenario) -> int:
    """About how much is read for a scenario: its story and remark alone, and again with each meaning."""
    told = len(scenario.context) + len(scenario.utterance) + len(scenario.after)
    return told + sum(told + len(meaning) for meaning in scenario.meanings)


def _read(interpreters: Sequence[Interpreter], batch: Sequence[Entry]) -> list[Answered]:
    readings = [list(each.listener.read([entry.scenario for entry in batch])) for each in interpreters]
    for each, own in zip(interpreters, readings, strict=True):
        if len(own) != len(batch) or not all(isinstance(reading, Reading) for reading in own):
            raise GriceanError(f"The listener {each.method.name!r} must give a Reading for each scenario.")
    return list(zip(batch, zip(*readings, strict=True), strict=True))


def _one_by_one(
    interpreters: Sequence[Interpreter], batch: Sequence[Entry], source: ScenarioSource
) -> Iterator[Answered]:
    for entry in batch:
        try:
            yield from _read(interpreters, [entry])
        except InputError as cause:
            source.refuse(source.error_at(entry.line, cause))


@spelled_out(keywords_of(Scenario), described(Settings))
def interpret(utterance: str, *, method: str | Listener = "grounded", **keywords: Any) -> Reading:
    """Read one utterance. The models stay loaded for the next call that uses the same ones.

    Args:
        utterance: What was said.
        method: A method's name, or a `Listener` of your own.

    Returns:
        The probability of each meaning and each strategy, with the reasons.
    """
    settings = completed(Settings, keywords, ["method", *Scenario.model_fields])
    check_used(settings, [method_of(method)])
    fields = {name: value for name, value in keywords.items() if name not in settings}
    return kept_interpreter(method, settings).interpret(utterance, **fields)


def kept_interpreter(method: str | Listener, settings: Settings) -> Interpreter:
    """An interpreter that shares its models with that of the last call, if they are the same ones."""
    names = [value for value in settings.values() if isinstance(value, str | Path)]
    versions = (name.stat().st_mtime_ns for name in names if isinstance(name, Path) and name.exists())
    return _kept(settings["cache"], *names, *versions).variant(method, **settings)


@lru_cache(maxsize=1)
def _kept(cache: bool, *models_and_files: object) -> Interpreter:
    """The holder of the loaded models. It is replaced when a model's name or a file changes."""
    return Interpreter(cache=cache)
