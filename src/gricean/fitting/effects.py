"""How parameters differ between trials: random effects of groups, and regressions on columns.

Both add to a parameter on its unconstrained scale: its log with one bound, and its log odds with two.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype

from gricean.core.errors import InputError
from gricean.files.missing import is_missing
from gricean.fitting.parameters.expressions import Free
from gricean.fitting.trials.columns import spelling
from gricean.fitting.trials.observations import Observations

MAX_LEVELS = 100

Varying: TypeAlias = str | Sequence[str] | Mapping[str, str | Sequence[str]]
Predictors: TypeAlias = Mapping[str, str | Sequence[str]]
Pairs: TypeAlias = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Regression:
    """A parameter's dependence on one column: a slope, or a difference from the first of its `levels`."""

    parameter: str
    column: str
    levels: tuple[Any, ...] = ()
    size: float = 1.0
    """The root mean square of a numeric column."""

    @classmethod
    def read(cls, parameter: str, column: str, tables: Sequence[Observations]) -> Self:
        cells = pd.concat([table.columns[table.column_of(column)] for table in tables])
        if cells.nunique() < 2:
            raise InputError(f"The column {column!r} never changes, so it cannot predict {parameter!r}.")
        if isinstance(cells.dtype, pd.CategoricalDtype):
            levels = cells.cat.remove_unused_categories().cat.categories.tolist()
        elif is_bool_dtype(cells) or pd.to_numeric(cells, errors="coerce").notna().mean() < 0.5:
            typed = {spelling(x): x for x in reversed(cells.dropna().unique().tolist()) if not is_missing(x)}
            levels = [typed[key] for key in sorted(typed)]
        else:
            numbers = np.concatenate([cls(parameter, column).design(table) for table in tables], axis=1)
            return cls(parameter, column, size=float(np.sqrt(np.mean(numbers**2))))
        if len(levels) > MAX_LEVELS:
            raise InputError(
                f"The column {column!r} has {len(levels):,} levels; a predictor may have {MAX_LEVELS}. "
                "Let the parameter vary by it instead."
            )
        return cls(parameter, column, tuple(levels))

    @property
    def coefficients(self) -> list[Free]:
        suffixes = [f"[{level}]" for level in self.levels[1:]] or [""]
        return [Free(f"{self.parameter}:{self.column}{suffix}", 0.0) for suffix in suffixes]

    def design(self, table: Observations) -> np.ndarray:
        """Coefficients × rows: what multiplies each coefficient."""
        name = table.column_of(self.column)
        if not self.levels:
            return table.columns.numbers(name, -inf)[None]
        return np.eye(len(self.levels))[1:, table.columns.positions(name, self.levels, name)]


@dataclass(frozen=True)
class Effects:
    """Which parameters differ between trials, and by what."""

    varying: Pairs = ()
    """Each random effect: its parameter, and the column by which it varies."""
    regressions: tuple[Regression, ...] = ()
    latent: str | None = None
    """In a mixture, the column whose groups are each of one kind."""

    @classmethod
    def read(
        cls, varying: Pairs, predictors: Pairs, latent: str | None, tables: Sequence[Observations]
    ) -> Self:
        """Two names for one column, such as "participant" and "subject", become the first of them."""
        names: dict[str, str] = {}
        renamed = ((name, names.setdefault(tables[0].column_of(by), by)) for name, by in varying)
        varying = tuple(dict.fromkeys(renamed))
        latent = latent and names.setdefault(tables[0].column_of(latent), latent)
        if latent and len(names) > 1:
            raise InputError(
                f"In a Mixture, parameters may vary only by {latent!r}, whose groups are of the kinds. "
                "For another column, use predictors=."
            )
        return cls(varying, tuple(Regression.read(*pair, tables) for pair in predictors), latent)

    @cached_property
    def factors(self) -> list[str]:
        """The columns that group the trials."""
        return list(dict.fromkeys([*(by for _, by in self.varying), *filter(None, [self.latent])]))

    @cached_property
    def random(self) -> list[str]:
        """The parameters that have a random effect."""
        return list(dict.fromkeys(name for name, _ in self.varying))

    @cached_property
    def changing(self) -> list[str]:
        """The parameters that differ between trials: the `random` ones first."""
        return list(dict.fromkeys([*self.random, *(each.parameter for each in self.regressions)]))

    @property
    def spreads(self) -> list[Free]:
        """The standard deviation of each random effect."""
        times = Counter(name for name, _ in self.varying)
        return [
            Free(f"sd({name}|{by})" if times[name] > 1 else f"sd({name})", low=0) for name, by in self.varying
        ]

    @property
    def coefficients(self) -> list[Free]:
        return [free for each in self.regressions for free in each.coefficients]

    @property
    def units(self) -> dict[str, float]:
        """For each coefficient, a value that makes a difference of about 1."""
        return {free.name: 1 / each.size for each in self.regressions for free in each.coefficients}


def pairs_of(named: Varying | None, keyword: str) -> Pairs:
    """(parameter, column) for each column that a dict gives a parameter. A list varies by participant."""
    if keyword == "varying" and isinstance(named, str | Sequence):
        named = dict.fromkeys([named] if isinstance(named, str) else named, "participant")
    if isinstance(named, Mapping | None):
        lists: dict[str, Any] = {
            name: by if isinstance(by, list | tuple) and by else [by] for name, by in (named or {}).items()
        }
        if all(isinstance(column, str) for columns in lists.values() for column in columns):
            return tuple((name, column) for name in lists for column in dict.fromkeys(lists[name]))
    raise InputError(
        f"Give {keyword} as a dict from a parameter's name to a column's, or to a list of columns."
    )
