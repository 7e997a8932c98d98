"""A model together with all the trials that it is to explain. Rows are numbered through all the tables."""

from collections.abc import Mapping, Sequence
from math import inf, prod
from typing import NamedTuple, Self

import jax
import numpy as np
import pandas as pd

from gricean.core.errors import InputError
from gricean.core.game import Game
from gricean.core.table import shape_of
from gricean.fitting.effects import Effects, Pairs
from gricean.fitting.kinds import Kind
from gricean.fitting.likelihood.agents import told
from gricean.fitting.likelihood.conditional import Batch, TaskBlock, conditional
from gricean.fitting.likelihood.responses import Prediction, conditions_of
from gricean.fitting.trials.columns import LabelIndex
from gricean.fitting.trials.layout import Trials
from gricean.fitting.trials.observations import Observations
from gricean.fitting.trials.shares import POINTS


class Merged(NamedTuple):
    """Equal rows of a table are merged, so that the cost grows with the number of distinct trials only."""

    condition: np.ndarray
    """Each row's position among the table's distinct conditions."""
    response: np.ndarray
    """Each row's position among its distinct responses."""
    response_condition: np.ndarray
    condition_unit: np.ndarray
    """Each condition's position among the units of all tables."""


class Likelihood:
    """The trials, as the arrays that a `Conditional` takes. `views` has each table as each kind sees it.

    `groups` gives the labels of each of the effects' factors, where they come from a fit to other trials.
    Any other label then belongs to one further, new group.

    Attributes:
        levels: Factors × units: each unit's group.
    """

    def __init__(
        self,
        kinds: tuple[Kind, ...],
        views: Sequence[Sequence[Observations]],
        effects: Effects,
        groups: Mapping[str, pd.Index] | None = None,
    ) -> None:
        self.kinds, self.effects, self.tables = kinds, effects, [own[0] for own in views]
        if any(not own[0].responses.equals(other.responses) for own in views for other in own):
            raise InputError("Every kind of a Mixture must have the same responses, in the same order.")
        points = [table for table in self.tables if table.holds_points()]
        for table in () if effects.factors else points:  # participants who differ may explain the dispersion
            table.count = table.count / POINTS
        self.count = np.concatenate([table.count for table in self.tables])
        self.has_shares = bool(points or (self.count % 1).any())
        self._ends = np.cumsum([table.size for table in self.tables])[:-1]

        found = {
            by: self.grouped(by) if groups is None else self._among(groups[by], by) for by in effects.factors
        }
        self.groups = {by: labels for by, (_, labels) in found.items()}
        self.row_levels = np.array([codes for codes, _ in found.values()], int).reshape(
            len(found), len(self.count)
        )
        self.levels = np.zeros((len(found), 0), int)
        self.merged: list[Merged] = []
        parts = [self._merge(*pair) for pair in zip(views, self.split(self.row_levels), strict=True)]
        in_order = [own[kind] for kind in range(len(kinds)) for own in parts]
        self._batches = [batch for _, batch in in_order]
        self.conditional = conditional(kinds, tuple(block for block, _ in in_order), effects)
        self.parameters = self.conditional.parameters

    @classmethod
    def of(
        cls,
        kinds: tuple[Kind, ...],
        trials: Sequence[Trials],
        varying: Pairs = (),
        predictors: Pairs = (),
        latent: str | None = None,
        answers: bool = True,
    ) -> Self:
        """With these (parameter, column) effects. Without `answers`, rows need no responses."""
        columns = [column for _, column in (*varying, *predictors)] + [*filter(None, [latent])]
        views = [[Observations(kind, table, answers, columns) for kind in kinds] for table in trials]
        return cls(kinds, views, Effects.read(varying, predictors, latent, [own[0] for own in views]))

    def split(self, rows: np.ndarray) -> list[np.ndarray]:
        """An array whose last dimension is all the rows, cut into one for each table."""
        return np.split(rows, self._ends, axis=-1)

    def grouped(self, by: str) -> tuple[np.ndarray, pd.Index]:
        """Each row's group, and the groups. `by` is "participant", a variable of the model or a column."""
        codes, values = pd.factorize(pd.concat([table.groups(by) for table in self.tables]))
        return codes, values.rename(by)

    def labelled(self, parts: Sequence[pd.DataFrame | pd.Series]) -> pd.DataFrame | pd.Series:
        """One part for each table, joined into one, with the index of that table's rows."""
        parts = [x.set_axis(table.columns.frame.index) for x, table in zip(parts, self.tables, strict=True)]
        return pd.concat(parts, keys=range(len(parts))) if parts[1:] else parts[0]

    def batches(self, included: np.ndarray | bool = True) -> list[Batch]:
        """The data, counting only the `included` rows. Their shapes never change, so nothing recompiles."""
        counts = zip(self.merged, self.split(self.count * included), strict=True)
        parts = zip(self._batches, list(counts) * len(self.kinds), strict=True)
        return [x._replace(count=np.bincount(rows.response, n, len(x.count))) for x, (rows, n) in parts]

    def no_deviations(self) -> np.ndarray:
        return np.zeros((len(self.effects.random), len(self.kinds), self.levels.shape[1]))

    def outcomes(
        self, point: np.ndarray, deviations: np.ndarray
    ) -> list[list[tuple[Prediction, np.ndarray]]]:
        """For each table and kind: the prediction, and the log-likelihood of each distinct response."""
        with jax.enable_x64(), np.errstate(all="ignore"):
            found = jax.device_get(self.conditional.outcomes(point, deviations, self._batches))
        return [found[n :: len(self.tables)] for n in range(len(self.tables))]

    def check(self, point: np.ndarray, when: str) -> None:
        """Refuse a point at which a table is invalid, or a row is impossible for every kind, and name it."""
        for kind in self.kinds:
            if isinstance(kind.model, Game):
                self.parameters.fill(kind.model, point, when)
        outcomes = self.outcomes(point, self.no_deviations())
        for table, rows, own in zip(self.tables, self.merged, outcomes, strict=True):
            defined = np.any([prediction.defined for prediction, _ in own], axis=0)
            table.refuse_undefined(~defined[rows.condition] & (table.count > 0))
            impossible = np.all([logs == -inf for _, logs in own], axis=0)
            table.refuse_impossible(impossible[rows.response] & (table.count > 0))

    def _among(self, labels: pd.Index, by: str) -> tuple[np.ndarray, pd.Index]:
        index = LabelIndex(labels.tolist(), by)
        found = np.concatenate([table.columns.search(table.column_of(by), index) for table in self.tables])
        return np.where(found < 0, len(labels), found), labels

    def _merge(self, views: Sequence[Observations], levels: np.ndarray) -> list[tuple[TaskBlock, Batch]]:
        first = views[0]
        cells = [np.divmod(x.cell, prod(shape_of(told(x.outline, x.task)))) for x in views]
        design = np.concatenate(
            [np.zeros((0, first.size)), *(x.design(first) for x in self.effects.regressions)]
        )
        unit, units = _distinct([*(setting for setting, _ in cells), *levels, *design])
        keys = [key for x in views for key in (x.cell, x.judged, *x.mixture.T)]
        condition, conditions = _distinct([unit, *keys, *first.inputs.T], padded=True)
        response, responses = _distinct([condition, first.response, first.rating], padded=True)
        before = self.levels.shape[1]
        self.merged.append(Merged(condition, response, condition[responses], before + unit[conditions]))
        self.levels = np.concatenate([self.levels, levels[:, units]], axis=1)
        opening = ~pd.Index(self.levels[0] if len(levels) else np.zeros(before + len(units))).duplicated()
        answers = [column[responses] for column in (condition, first.response, first.rating, first.count)]
        parts = []
        for kind, (view, (setting, within)) in enumerate(zip(views, cells, strict=True)):
            own = conditions_of(view, conditions, unit[conditions], within[conditions])
            batch = Batch(design[:, units], opening[before:] * 1.0, own, *answers)
            parts.append((TaskBlock(kind, view.task, tuple(setting[units].tolist())), batch))
        return parts


def _distinct(columns: Sequence[np.ndarray], padded: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Each row's group of equal rows, and one row of each group. Padding lets similar data share a shape."""
    group = np.zeros(len(columns[0]), int)
    for column in columns:
        codes, values = pd.factorize(column, sort=True)
        group = pd.factorize(group * len(values) + codes, sort=True)[0] if len(values) > 1 else group
    number = int(group.max()) + 1
    step = 2 ** max(4, number.bit_length() - 3) if padded else 1
    examples = np.zeros(-(-number // step) * step, int)
    examples[group] = np.arange(len(group))
    return group, examples
