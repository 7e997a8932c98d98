"""Matching a file's column names, as people type them, to the names that a caller knows."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from operator import attrgetter
from statistics import median_low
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


def width(cells: Sequence[object]) -> int:
    """The number of cells up to the last that holds something."""
    return next((n for n in range(len(cells), 0, -1) if str(cells[n - 1]).strip()), 0)


class HeaderMatch(NamedTuple):
    """Whether a row names an essential column, how many known ones it names, and whether it has any text."""

    essential: bool
    known: int
    filled: bool


class Names:
    """The columns that a caller knows. One of the `essential` ones is needed for a row to be of any use.

    A caller that will write the table out again asks for it `as_written`.
    """

    def __init__(
        self, expected: Collection[str], essential: Collection[str] = (), as_written: bool = False
    ) -> None:
        self.as_written = as_written
        self._essential = set(map(plain, essential))
        self._expected = set(expected)
        self._by_plain = {plain(name): name for name in expected}

    def fit(self, cells: Iterable[object]) -> HeaderMatch:
        """How much a row looks like the header."""
        mentioned = {plain(str(cell)[:200]) for cell in cells}
        essential, known = mentioned & self._essential, mentioned & self._by_plain.keys()
        return HeaderMatch(bool(essential), len(known), any(mentioned))

    def header(self, rows: Sequence[Sequence[object]]) -> int:
        """Which row is the header: the first that names a wanted column and is as wide as the rows below.

        A row as wide as the two just above it counts as data, whatever words it holds, unless it consists
        only of known names. A row of only known names also beats an earlier row that names fewer.
        """
        widths = list(map(width, rows[: 2 * MAX_TITLE_LINES]))
        fits = list(map(self.fit, rows[:MAX_TITLE_LINES]))

        def is_all_names(n: int) -> bool:
            return fits[n].known == widths[n] > 1

        def could_be(n: int) -> bool:
            in_body = n > 1 and widths[n - 2] == widths[n - 1] == widths[n]
            return fits[n].filled and (is_all_names(n) or not in_body)

        places = list(filter(could_be, range(len(fits))))
        wide = [n for n in places if widths[n] >= median_low([*filter(None, widths[n + 1 :])] or [0])]
        for wanted in (attrgetter("essential"), attrgetter("known")):
            if named := [n for n in wide if wanted(fits[n])] or [n for n in places if wanted(fits[n])]:
                return max([named[0], *filter(is_all_names, named)], key=fits.__getitem__)
        return next(iter(wide or places), 0)

    def match(self, names: Sequence[str]) -> list[str]:
        """The names, in the caller's spelling where known. A column that is spelled exactly has priority."""
        if self.as_written:
            return list(names)
        exact = self._expected.intersection(names)
        matched = [self._by_plain.get(plain(name), name.strip()) for name in names]
        pairs = zip(names, matched, strict=True)
        return [name if name in exact or new in exact else new for name, new in pairs]

    def respelled(self, row: Mapping[Any, Any]) -> dict[str, Any]:
        """The row under its matched names."""
        names = self.match(list(map(str, row)))
        if repeated := self.repeated(names):
            raise InputError(f"more than one field is named {listing(repeated)}.")
        return dict(zip(names, row.values(), strict=True))

    def repeated(self, names: Sequence[str]) -> list[str]:
        """Known names that occur more than once, so that it is unclear which column to read."""
        if len(set(names)) == len(names):
            return []
        return sorted(name for name in self._expected.intersection(names) if names.count(name) > 1)
