"""The columns of a table of trials, read as labels or numbers, with errors that name the row."""

import unicodedata
from collections.abc import Collection, Sequence
from math import inf
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_float_dtype, is_numeric_dtype

from gricean.core.errors import InputError, LabelError, unknown
from gricean.files import read_frame, read_rows, source_name
from gricean.files.frames import MISSING


class Columns:
    def __init__(self, data: Any, expected: Collection[str], as_text: Collection[str] = ()) -> None:
        self._path, self._expected = data if isinstance(data, str | PathLike) else None, expected
        if isinstance(data, str | PathLike):
            self.frame = read_frame(data, expected=expected, as_text=as_text)
            self._place = f"{source_name(data)}, line"
        elif isinstance(data, pd.DataFrame):
            self.frame, self._place = data.copy(), "Row"
        else:
            raise InputError(f"Give the trials as a DataFrame or a path, not as {type(data).__name__}.")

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
        """Keep labels such as None, "null", "1.10" or "50%" from being taken for gaps or numbers."""
        if name not in self.frame.columns:
            return
        cells, spellings = self[name], {_spelling(label) for label in labels if isinstance(label, str)}
        gaps = cells.isna().any()
        if self._path and (spellings if is_numeric_dtype(cells) else gaps and spellings & MISSING):
            texts = self._texts(name)
            cells = cells.astype(object).mask(texts.map(_spelling).isin(spellings), texts)
        self.frame[name] = cells.astype(object).fillna("None") if gaps and None in labels else cells

    def names(self, name: str) -> pd.Series:
        """A column that names groups, in which 1.1 and 1.10 are two."""
        codes, values = self.distinct(name)
        if self._path and is_float_dtype(self[name]) and (texts := self._texts(name)).nunique() > len(values):
            return texts
        return pd.Series(values).take(codes)

    def _texts(self, name: str) -> pd.Series:
        """The column as its file has it."""
        rows = read_rows(self._path or "", expected=self._expected)
        return pd.Series({line: row.get(name) for line, row in rows}, dtype=object).reindex(self.frame.index)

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
            column = column.map(
                lambda cell: tuple(cell) if isinstance(cell, list | set | np.ndarray) else cell
            )
        codes, values = pd.factorize(column)
        self.refuse(codes < 0, f"{name!r} is empty.")
        return codes, values.tolist()

    def positions(self, name: str, labels: Sequence[Any], kind: str) -> np.ndarray:
        """Each row's position among the labels."""
        codes, members = self._members(name, Labels(labels, kind), lambda value: [value])
        return np.take(members, codes)

    def subsets(
        self, name: str, labels: Sequence[Any], kind: str
    ) -> tuple[np.ndarray, list[tuple[int, ...]]]:
        """For a column of lists: each row's place among the distinct lists, and their members' positions."""
        return self._members(name, Labels(labels, kind), _parts)

    def numbers(self, name: str, low: float, high: float = inf, advice: str = "") -> np.ndarray:
        values: np.ndarray = pd.to_numeric(self[name], errors="coerce").to_numpy(float, na_value=np.nan)
        faulty = ~(np.isfinite(values) & (low <= values) & (values <= high))
        if faulty.any():
            wanted = f"of at least {low:g}" if high == inf else f"from {low:g} to {high:g}"
            found = self[name].tolist()[np.argmax(faulty)]
            self.refuse(faulty, f"{name!r} should be a number {wanted}, but is {found!r}.{advice}")
        return values

    def _members(self, name: str, labels: "Labels", split: Any) -> tuple[np.ndarray, list[tuple[int, ...]]]:
        codes, values = self.distinct(name)
        members: list[tuple[int, ...]] = []
        try:
            members.extend(tuple(sorted({labels.find(part) for part in split(value)})) for value in values)
        except LabelError as error:
            place = self.place(np.argmax(codes == len(members)))
            raise LabelError(f"{place}, column {name!r}: {error}") from None
        return codes, members


class Labels:
    """Finds a cell among a model's labels, also where a file has turned 50 into "50" or True into "TRUE"."""

    def __init__(self, labels: Sequence[Any], kind: str) -> None:
        self._kind = kind
        self._exact = {label: n for n, label in enumerate(labels)}
        self._spelled: dict[str, list[int]] = {}
        for n, label in enumerate(labels):
            self._spelled.setdefault(_spelling(label), []).append(n)

    def find(self, cell: Any) -> int:
        if cell in self._exact:
            return self._exact[cell]
        if len(matches := self._spelled.get(_spelling(cell), [])) != 1:
            raise unknown(self._kind, cell, self._exact)
        return matches[0]


def _spelling(label: Any) -> str:
    if isinstance(label, float):  # a spreadsheet writes 0.30000000000000004 as 0.3
        label = int(label) if label.is_integer() else f"{label:.12g}"
    return unicodedata.normalize("NFC", str(label)).replace("’", "'").strip().casefold()


def _parts(cell: Any) -> Sequence[Any]:
    return cell if isinstance(cell, tuple) else [part for part in str(cell).split(";") if part.strip()]
