"""The columns of a table of trials, read as labels or numbers, with errors that name the row."""

import unicodedata
from collections.abc import Collection, Sequence
from functools import partial
from math import inf
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_float_dtype, is_numeric_dtype

from gricean.core.errors import InputError, LabelError, unknown
from gricean.core.table import Axes
from gricean.files import source_name
from gricean.files.frames import read_cells, with_numbers
from gricean.files.headers import Names
from gricean.files.missing import is_missing, yes_or_no


class Columns:
    """A file or a data frame. `frame` has a file's numbers parsed, and `_cells` has the unparsed cells."""

    def __init__(
        self, data: Any, expected: Collection[str], as_text: Collection[str], counts: Collection[str]
    ) -> None:
        self._is_file, self._counts = isinstance(data, str | PathLike), counts
        if self._is_file:
            self._cells, self._place = read_cells(data, expected), f"{source_name(data)}, line"
            self.frame = with_numbers(
                self._cells, self._place, expected=expected, as_text=as_text, counts=counts
            )
        elif isinstance(data, pd.DataFrame):
            matched = Names(expected).match(list(map(str, data.columns)))
            names = [new if new in expected else old for old, new in zip(data.columns, matched, strict=True)]
            self._cells, self._place = data.set_axis(names, axis=1), "Row"
            self.frame = self._cells.copy()
        else:
            raise InputError(f"Give the trials as a DataFrame or a path, not as {type(data).__name__}.")

    @property
    def original(self) -> pd.DataFrame:
        """The rows as the user would want them back."""
        return self.frame if self._is_file else self._cells

    def keep(self, rows: np.ndarray) -> None:
        """Drop all but these rows."""
        self.frame, self._cells = self.frame[rows], self._cells[rows]

    def __getitem__(self, name: str) -> pd.Series:
        self.check(name)
        return self.frame[name]

    def check(self, name: str) -> None:
        names = list(self.frame.columns)
        if name not in names:
            raise unknown("column", name, names)
        if names.count(name) > 1:
            raise InputError(f"More than one column is called {name!r}.")

    def spell_out(self, name: str, labels: Sequence[Any]) -> None:
        """Treat words such as NA as missing, but keep labels such as None, "null", "1.10" or "50%"."""
        if name not in self.frame.columns:
            return
        cells, spellings = self[name], {spelling(label) for label in labels if isinstance(label, str)}
        if not is_numeric_dtype(texts := self._cells[name]):
            words = {cell for cell in texts.tolist() if isinstance(cell, str)}
            declared = {word for word in words if spelling(word) in spellings}
            for chosen, replacement in ((set(filter(is_missing, words)), None), (declared, texts.to_numpy())):
                if chosen:
                    among = [isinstance(cell, str) and cell in chosen for cell in texts.tolist()]
                    cells = cells.astype(object).mask(np.array(among), replacement)
        if None in labels and cells.isna().any():
            cells = cells.astype(object).fillna("None")
        self.frame[name] = cells

    def names(self, name: str) -> pd.Series:
        """A column of group names. In a file, 1.1 and 1.10 name different groups."""
        codes, values = self.distinct(name)
        if self._is_file and is_float_dtype(self[name]) and self._cells[name].nunique() > len(values):
            return self._cells[name]
        return pd.Series(values).take(codes)

    def place(self, row: int | np.integer) -> str:
        return f"{self._place} {self.frame.index[row]}"

    def refuse(self, faulty: np.ndarray, problem: str) -> None:
        """Raise an error about the first faulty row, if there is one."""
        if faulty.any():
            raise InputError(f"{self.place(np.argmax(faulty))}: {problem}")

    def distinct(self, name: str) -> tuple[np.ndarray, list[Any]]:
        """Each row's position among the column's distinct values, and those values. Lists become tuples."""
        column = self[name]
        if column.dtype == object:
            column = column.map(_hashable)
        codes, values = pd.factorize(column)
        self.refuse(codes < 0, f"{name!r} is empty.")
        return codes, values.tolist()

    def positions(self, name: str, labels: Sequence[Any], kind: str) -> np.ndarray:
        """Each row's position among the labels."""
        codes, members = self._members(name, LabelIndex(labels, kind), lambda value: [value])
        return np.take(members, codes)

    def search(self, name: str, labels: "LabelIndex") -> np.ndarray:
        """Each row's position among the labels, or -1 if it holds none of them or there is no such column."""
        if name not in self.frame.columns:
            return np.full(len(self.frame), -1)
        found = np.full(len(self.frame), -1)
        for column in (self[name], self._cells[name]):  # the unparsed cell comes last, so it takes priority
            codes, values = pd.factorize(column)
            places = np.array([*map(labels.position, values.tolist()), -1])[codes]
            found = np.where(places < 0, found, places)
        return found

    def subsets(
        self, name: str, labels: Sequence[Any], kind: str, axes: Axes
    ) -> tuple[np.ndarray, list[tuple[int, ...]]]:
        """For a column of lists: each row's place among the distinct lists, and their members' positions.

        A member that is listed several times is repeated. It may be a dict with a key for each axis.
        """
        if self[name].dtype == object:
            self.frame[name] = self[name].map(partial(_hashable, names=[axis.name for axis in axes]))
        return self._members(name, LabelIndex(labels, kind), _parts)

    def numbers(self, name: str, low: float, high: float = inf, advice: str = "") -> np.ndarray:
        """The column as numbers from `low` to `high`. A percentage is of `high`, or of 1 if there is none."""
        column = self[name]
        if not (self._is_file or is_numeric_dtype(column)):
            column = with_numbers(column.to_frame(), self._place, expected=[name], counts=self._counts)[name]
        values: np.ndarray = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
        if high not in (1, inf) and not is_numeric_dtype(texts := self._cells[name]):
            percentages = np.array([str(cell).rstrip().endswith(("%", "\uff05")) for cell in texts.tolist()])
            self.refuse(
                percentages & (low != 0 and high != 100),
                f"{name!r} is a percentage, on a scale from {low:g} to {high:g}.",
            )
            values = np.where(percentages, values * high, values)
        faulty = ~(np.isfinite(values) & (low <= values) & (values <= high))
        if faulty.any():
            wanted = f" from {low:g} to {high:g}" if high < inf else f" of at least {low:g}" * (low > -inf)
            found = self[name].tolist()[np.argmax(faulty)]
            self.refuse(faulty, f"{name!r} should be a number{wanted}, but is {found!r}.{advice}")
        return values

    def yes_or_no(self, name: str) -> np.ndarray:
        """The column as 1 for yes and 0 for no."""
        codes, values = self.distinct(name)
        answers = [yes_or_no(value) for value in values]
        faulty = np.array([answer is None for answer in answers])[codes]
        found = values[codes[np.argmax(faulty)]]
        self.refuse(faulty, f"{name!r} should be yes or no (or 1 or 0), but is {found!r}.")
        return np.take(np.array(answers, int), codes)

    def _members(
        self, name: str, labels: "LabelIndex", split: Any
    ) -> tuple[np.ndarray, list[tuple[int, ...]]]:
        codes, values = self.distinct(name)
        members: list[tuple[int, ...]] = []
        try:
            members.extend(tuple(sorted(map(labels.find, split(value)))) for value in values)
        except LabelError as error:
            place = self.place(np.argmax(codes == len(members)))
            raise LabelError(f"{place}, column {name!r}: {error}") from None
        return codes, members


class LabelIndex:
    """Finds a cell among a model's labels, also where a file has turned 50 into "50" or True into "TRUE"."""

    def __init__(self, labels: Sequence[Any], kind: str) -> None:
        self._kind = kind
        self._exact = {label: n for n, label in enumerate(labels)}
        self._spelled: dict[str, list[int]] = {}
        for n, label in enumerate(labels):
            self._spelled.setdefault(spelling(label), []).append(n)

    def find(self, cell: Any) -> int:
        if (position := self.position(cell)) < 0:
            raise unknown(self._kind, cell, self._exact)
        return position

    def position(self, cell: Any) -> int:
        """-1 if the cell is none of the labels."""
        if cell in self._exact:
            return self._exact[cell]
        return matches[0] if len(matches := self._spelled.get(spelling(cell), [])) == 1 else -1


def _hashable(cell: Any, names: Sequence[str] = ()) -> Any:
    """A hashable cell: a list becomes a tuple, and a dict with the keys `names` becomes their values."""
    if isinstance(cell, list | tuple | set | np.ndarray):
        return tuple(_hashable(member, names) for member in cell)
    if isinstance(cell, dict) and names and cell.keys() >= set(names):
        return _hashable([cell[name] for name in names] if names[1:] else cell[names[0]])
    return str(cell) if isinstance(cell, dict) else cell


def spelling(label: Any) -> str:
    """A label as text, without the differences of case and spacing that typing it brings."""
    if isinstance(label, float):  # a spreadsheet writes 0.30000000000000004 as 0.3
        label = int(label) if label.is_integer() else f"{label:.12g}"
    return " ".join(unicodedata.normalize("NFKC", str(label)).replace("’", "'").casefold().split())


def _parts(cell: Any) -> Sequence[Any]:
    return cell if isinstance(cell, tuple) else [part for part in str(cell).split(";") if part.strip()]
