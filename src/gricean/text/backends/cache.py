"""Model scores, computed once."""

import hashlib
import json
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from gricean.text.backends.score_file import ScoreFile

Request = TypeVar("Request", bound=Hashable)

MEMORY_BYTES = 12 << 20
ENTRY_BYTES = 170  # what Python spends on an entry, besides the answer's own length
SAVE_SECONDS = 0.5


class Cache:
    """Answers to requests: the latest in memory, and all of them on disk if `persistent`.

    >>> Cache(persistent=False).fetch("squares", [3, 2, 3], lambda missing: ((n, n * n) for n in missing))
    [9, 4, 9]
    """

    def __init__(self, persistent: bool) -> None:
        self._file = ScoreFile() if persistent else None
        self._recent: OrderedDict[bytes, bytes] = OrderedDict()
        self._recent_bytes = 0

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
        keys = {request: _key(scope, request) for request in dict.fromkeys(requests)}
        answers = {key: answer for key in keys.values() if (answer := self._recent.get(key)) is not None}
        if self._file and len(answers) < len(keys):
            answers |= self._file.get([key for key in keys.values() if key not in answers])
        if missing := [request for request, key in keys.items() if key not in answers]:
            unsaved: dict[bytes, bytes] = {}
            saved_at = time.monotonic()
            try:
                for request, answer in compute(missing):
                    answers[keys[request]] = unsaved[keys[request]] = json.dumps(answer).encode()
                    if time.monotonic() - saved_at > SAVE_SECONDS:
                        self._save(unsaved)
                        unsaved, saved_at = {}, time.monotonic()
            finally:
                self._save(unsaved)
        self._remember(answers)
        return list(json.loads(b"[%s]" % b",".join(answers[keys[request]] for request in requests)))

    def _save(self, answers: Mapping[bytes, bytes]) -> None:
        if self._file and answers:
            self._file.put(answers)

    def _remember(self, answers: Mapping[bytes, bytes]) -> None:
        for key, answer in answers.items():
            if self._recent.pop(key, None) is None:
                self._recent_bytes += ENTRY_BYTES + len(answer)
            self._recent[key] = answer
        while self._recent_bytes > MEMORY_BYTES and self._recent:
            self._recent_bytes -= ENTRY_BYTES + len(self._recent.popitem(last=False)[1])


def _key(scope: str, request: Hashable) -> bytes:
    """A digest, so that the cache holds none of the user's text."""
    return hashlib.sha256(json.dumps([scope, request]).encode()).digest()[:16]
