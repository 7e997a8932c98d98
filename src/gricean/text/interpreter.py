"""The way in for text: load a listener once, then read scenarios with it."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from itertools import islice
from typing import Any, Protocol, Self

from gricean.core.errors import InputError, needs_extra
from gricean.files import Source
from gricean.files.headers import Names
from gricean.text.cache import Cache
from gricean.text.reading import Reading
from gricean.text.resources import Resources
from gricean.text.scenario import FIELDS, Scenario
from gricean.text.scenario_files import ScenarioFile
from gricean.text.settings import ENTAILMENT_METHODS, SETTING_NAMES, Settings, check_keywords

Scenarios = Source | Iterable[Scenario | Mapping[str, Any] | str]


class Listener(Protocol):
    """Reads scenarios, best `batch_size` at a time."""

    batch_size: int

    def read(self, scenarios: Sequence[Scenario]) -> list[Reading]: ...


class Interpreter:
    """Loads a listener's models when first needed, and keeps them. The keywords are those of `Settings`."""

    def __init__(self, method: str = "grounded", **settings: Any) -> None:
        check_keywords(settings)
        self.settings = Settings(method, **settings)
        self.settings.check_used_by([method])
        self._resources = Resources(Cache(persistent=self.settings.cache))

    def __reduce__(self) -> tuple[Any, ...]:
        """Only the settings are pickled. A copy loads its own models."""
        return partial(type(self), **vars(self.settings)), ()

    def variant(self, **changes: Any) -> Self:
        """An interpreter with other settings that shares this one's models and scores."""
        check_keywords(changes)
        other = object.__new__(type(self))
        other.settings = replace(self.settings, **changes)
        other._resources = self._resources
        if other.settings.cache != self.settings.cache:  # loaded models hold on to their cache
            other._resources = Resources(Cache(persistent=other.settings.cache))
        return other

    @cached_property
    def listener(self) -> Listener:
        with needs_extra("text"):
            if self.settings.method == "entailment":
                from gricean.text.listeners.entailed import EntailmentListener

                return EntailmentListener(self.settings, self._resources)
            if self.settings.method in ENTAILMENT_METHODS:
                from gricean.text.listeners.grounded import GroundedListener

                return GroundedListener(self.settings, self._resources)
            from gricean.text.listeners.prompted import PromptedListener

            return PromptedListener(self.settings, self._resources)

    def interpret(self, utterance: str, **scenario: Any) -> Reading:
        """Read one utterance. The keywords are the fields of `Scenario`."""
        check_keywords(scenario, Scenario.model_fields)
        checked = Scenario(utterance=utterance, **scenario)
        self.settings.check_readable(checked)
        return self.listener.read([checked])[0]

    def stream(self, scenarios: Scenarios) -> Iterator[Reading]:
        """Read any number of scenarios, in order, holding one batch at a time.

        They may be dicts, bare utterances, the rows of a data frame, or a file.
        """
        remaining = as_scenarios(scenarios, self.settings.check_readable)
        for first in remaining:
            yield from self.listener.read([first, *islice(remaining, self.listener.batch_size - 1)])


def as_scenarios(scenarios: Any, require: Callable[[Scenario], None] = lambda _: None) -> Iterator[Scenario]:
    """Whatever `Interpreter.stream` takes, as checked scenarios."""
    if isinstance(scenarios, str | os.PathLike):
        file = ScenarioFile(scenarios, require=require)
        file.check()
        yield from (entry.scenario for entry in file)
        return
    if isinstance(scenarios, Scenario | Mapping):
        scenarios = [scenarios]
    elif hasattr(scenarios, "itertuples"):
        scenarios = scenarios.astype(object).where(scenarios.notna(), None).to_dict("records")
    elif not isinstance(scenarios, Iterable):
        raise InputError(f"Give scenarios as a file, a data frame or a list, not {scenarios!r:.60}.")
    if isinstance(scenarios, Sequence):  # like a file, it is checked to its end before any model loads
        for _ in _checked(scenarios, require):
            pass
    yield from _checked(scenarios, require)


def _checked(scenarios: Iterable[Any], require: Callable[[Scenario], None]) -> Iterator[Scenario]:
    names = Names(FIELDS)
    for number, fields in enumerate(scenarios, start=1):
        try:
            scenario = Scenario.of(names.respelled(fields) if isinstance(fields, Mapping) else fields)
            require(scenario)
        except InputError as error:
            raise InputError(f"Scenario {number}: {error}") from None
        yield scenario


def interpret(utterance: str, **options: Any) -> Reading:
    """Read one utterance. The keywords are the fields of `Scenario` and of `Settings`.

    The models stay loaded for the next call that uses the same ones.
    """
    check_keywords(options, [*Scenario.model_fields, *SETTING_NAMES])
    scenario = {name: options.pop(name) for name in Scenario.model_fields if name in options}
    settings = Settings(**options)
    files = [path for path in (settings.weights, settings.prompts) if path and path.exists()]
    versions = (path.stat().st_mtime_ns for path in files)
    kept = _kept(replace(settings, depth=None, strategy_only=False, paraphrase=True, without=()), *versions)
    settings.check_used_by([settings.method])
    return kept.variant(**vars(settings)).interpret(utterance, **scenario)


@lru_cache(maxsize=1)
def _kept(settings: Settings, *file_versions: int) -> Interpreter:
    return Interpreter(**vars(settings))
