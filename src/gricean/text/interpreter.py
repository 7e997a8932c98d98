"""The way in for text: load a listener once, then read scenarios with it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any, Protocol, Self

from gricean.core.errors import needs_extra
from gricean.text.cache import Cache
from gricean.text.reading import Reading
from gricean.text.resources import Resources
from gricean.text.scenario import Scenario
from gricean.text.settings import ENTAILMENT_METHODS, Settings


class Listener(Protocol):
    """Reads scenarios, best `batch_size` at a time."""

    batch_size: int

    def read(self, scenarios: Sequence[Scenario]) -> list[Reading]: ...


class Interpreter:
    """Loads a listener's models when first needed, and keeps them. The keywords are those of `Settings`."""

    def __init__(self, method: str = "grounded", **settings: Any) -> None:
        self.settings = Settings(method, **settings)
        self._resources = Resources(Cache(persistent=self.settings.cache))

    def variant(self, **changes: Any) -> Self:
        """An interpreter with other settings that shares this one's models and scores."""
        other = copy(self)
        other.settings = replace(self.settings, **changes)
        vars(other).pop("listener", None)
        return other

    @cached_property
    def listener(self) -> Listener:
        with needs_extra("text"):
            if self.settings.method in ENTAILMENT_METHODS:
                from gricean.text.listeners.grounded import GroundedListener

                return GroundedListener(self.settings, self._resources)
            from gricean.text.listeners.prompted import PromptedListener

            return PromptedListener(self.settings, self._resources)

    def interpret(self, utterance: str, **scenario: Any) -> Reading:
        """Read one utterance. The keywords are the fields of `Scenario`."""
        return next(self.stream([{"utterance": utterance, **scenario}]))

    def stream(self, scenarios: Iterable[Scenario | Mapping[str, Any]]) -> Iterator[Reading]:
        """Read any number of scenarios, in order, holding one batch at a time."""
        remaining = map(Scenario.model_validate, scenarios)
        for first in remaining:
            yield from self.listener.read([first, *islice(remaining, self.listener.batch_size - 1)])


def interpret(utterance: str, **options: Any) -> Reading:
    """Read one utterance. The keywords are the fields of `Scenario` and of `Settings`."""
    scenario = {name: options.pop(name) for name in Scenario.model_fields if name in options}
    return Interpreter(**options).interpret(utterance, **scenario)
