"""Model scores, computed once."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeVar

Request = TypeVar("Request", bound=Hashable)


class Cache:
    """Answers to requests, by scope."""

    def __init__(self, persistent: bool) -> None:
        self._answers: dict[tuple[str, Hashable], Any] = {}

    def fetch(
        self,
        scope: str,
        requests: Sequence[Request],
        compute: Callable[[list[Request]], Iterable[tuple[Request, Any]]],
    ) -> list[Any]:
        """The answer to each request, in order.

        `scope` names everything else that affects an answer: model, revision, precision. `compute` gets each
        distinct missing request once, is not called if none is missing, and yields (request, answer) in any
        order; answers are kept as they come. Requests and answers are JSON values, and tuples come back as
        lists.
        """
        if missing := [request for request in dict.fromkeys(requests) if (scope, request) not in self._answers]:
            for request, answer in compute(missing):
                self._answers[scope, request] = answer
        return [self._answers[scope, request] for request in requests]
