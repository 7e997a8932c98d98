"""Matching a file's column names, as people type them, to the names that a caller knows."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

MAX_TITLE_LINES = 100


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A name without its case, spacing and invisible marks.

    >>> plain(" Meaning 1 ") == plain("meaning_1")
    True
    """
    return re.sub(r"[\s_\-\"\ufeff\u200b]+", "", unicodedata.normalize("NFKC", name)).casefold()


class Names:
    """The columns that a caller knows."""

    def __init__(self, expected: Collection[str]) -> None:
        self._expected = set(expected)
        self._by_plain = {plain(name): name for name in expected}

    def count(self, cells: Iterable[object]) -> int:
        """How many of them a row mentions."""
        return len(self._by_plain.keys() & {plain(str(cell)[:200]) for cell in cells})

    def header(self, rows: Sequence[Sequence[object]]) -> int:
        """Which row is the header: the one that mentions most, or else the first that is not empty."""
        scores = [(self.count(row), any(str(cell).strip() for cell in row)) for row in rows]
        return scores.index(max(scores))

    def match(self, names: Sequence[str]) -> list[str]:
        """The names, respelled where the caller knows them. A column that is spelled exactly comes first."""
        exact = self._expected.intersection(names)
        matched = [self._by_plain.get(plain(name), name.strip()) for name in names]
        return [
            name if name in exact or new in exact else new for name, new in zip(names, matched, strict=True)
        ]

    def repeated(self, names: Sequence[str]) -> list[str]:
        """Known names that stand more than once, so that it is unclear which column to read."""
        if len(set(names)) == len(names):
            return []
        return sorted(name for name in self._expected.intersection(names) if names.count(name) > 1)
