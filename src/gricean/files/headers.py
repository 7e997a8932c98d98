"""Matching a file's column names, as people type them, to the names that a caller knows."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from gricean.core.errors import InputError, listing

MAX_TITLE_LINES = 100


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A name without its case, spacing and invisible marks.

    >>> plain(" Meaning 1 ") == plain("meaning_1")
    True
    """
    return re.sub(r"[\s_\-\"\ufeff\u200b]+", "", unicodedata.normalize("NFKC", name)).casefold()


class Fit(NamedTuple):
    """Whether a row names an essential column, how many known ones it names, and whether it has any text."""

    essential: bool
    known: int
    filled: bool


class Names:
    """The columns that a caller knows. One of the `essential` ones is needed for a row to be of any use."""

    def __init__(self, expected: Collection[str], essential: Collection[str] = ()) -> None:
        self._essential = set(map(plain, essential))
        self._expected = set(expected)
        self._by_plain = {plain(name): name for name in expected}

    def fit(self, cells: Iterable[object]) -> Fit:
        """How much a row looks like the header."""
        mentioned = {plain(str(cell)[:200]) for cell in cells}
        return Fit(bool(mentioned & self._essential), len(mentioned & self._by_plain.keys()), any(mentioned))

    def header(self, rows: Sequence[Sequence[object]]) -> int:
        """Which row is the header: the first of those that fit best."""
        scores = list(map(self.fit, rows))
        return scores.index(max(scores))

    def match(self, names: Sequence[str]) -> list[str]:
        """The names, respelled where the caller knows them. A column that is spelled exactly comes first."""
        exact = self._expected.intersection(names)
        matched = [self._by_plain.get(plain(name), name.strip()) for name in names]
        return [
            name if name in exact or new in exact else new for name, new in zip(names, matched, strict=True)
        ]

    def respelled(self, row: Mapping[Any, Any]) -> dict[str, Any]:
        """The row under its matched names."""
        names = self.match(list(map(str, row)))
        if repeated := self.repeated(names):
            raise InputError(f"more than one field is named {listing(repeated)}.")
        return dict(zip(names, row.values(), strict=True))

    def repeated(self, names: Sequence[str]) -> list[str]:
        """Known names that stand more than once, so that it is unclear which column to read."""
        if len(set(names)) == len(names):
            return []
        return sorted(name for name in self._expected.intersection(names) if names.count(name) > 1)
