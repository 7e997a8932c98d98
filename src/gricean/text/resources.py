"""What several listeners share: loaded models and the scores that they have given."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

from gricean.text.cache import Cache

Backend = TypeVar("Backend")


class Resources:
    """A score cache, and one instance of each backend however many listeners ask for it."""

    def __init__(self, cache: Cache) -> None:
        self.cache = cache
        self._backends: dict[Hashable, Any] = {}

    def shared(self, build: Callable[..., Backend], *arguments: Hashable) -> Backend:
        """`build(*arguments)`, called the first time only."""
        key = (build, arguments)
        if key not in self._backends:
            self._backends[key] = build(*arguments)
        return cast(Backend, self._backends[key])
