"""Trials drawn from a model, in the layout that a fit reads."""

from typing import Any

import numpy as np
import pandas as pd

from gricean.core.errors import InputError
from gricean.core.table import shape_of
from gricean.fitting.likelihood.curvature import Terms
from gricean.fitting.likelihood.likelihood import Likelihood
from gricean.fitting.trials.observations import Observations
from gricean.fitting.trials.scales import ForcedChoice

MAX_RATINGS = 50_000_000


def draw(likelihood: Likelihood, point: np.ndarray, seed: int) -> Any:
    """A DataFrame, or a list with one for each of several tables. Every group's kind and effects are new."""
    random, terms = np.random.default_rng(seed), Terms(likelihood)
    deviations = terms.loadings(point) @ random.normal(size=terms.size)[terms.index]
    outcomes = likelihood.outcomes(point, deviations.reshape(likelihood.no_deviations().shape))
    kinds = np.zeros(len(likelihood.count), int)
    if by := likelihood.effects.latent:
        shares = np.exp(likelihood.conditional.log_shares(point))
        kinds = random.choice(len(shares), len(likelihood.groups[by]), p=shares)[likelihood.row_levels[0]]
    frames = []
    for table, rows, own, kind in zip(
        likelihood.tables, likelihood.merged, outcomes, likelihood.split(kinds), strict=True
    ):
        values, numbers, defined = (np.stack(part) for part in zip(*(x for x, _ in own), strict=True))
        table.refuse_undefined(~defined[kind, rows.condition])
        values, numbers = values[kind, rows.condition], numbers[kind, :, rows.condition].T
        if np.isnan(values).any():
            raise InputError("The model's predictions are undefined at these values.")
        if isinstance(table.task.scale, ForcedChoice):
            frames.append(_choices(random, table, np.exp(values)))
        else:
            frames.append(_ratings(random, table, values, numbers))
    return frames if frames[1:] else frames[0]


def _counts(table: Observations) -> np.ndarray:
    """How many responses each row stands for."""
    if not table.layout.count:
        return np.ones(table.size, int)
    counts = table.columns.numbers(table.layout.count, 0, 2**53)
    are_shares = (counts % 1 != 0) | (table.count % 1 != 0)  # the second, if they were points out of 100
    table.columns.refuse(are_shares, "the count is a share of one response, and shares cannot be simulated.")
    return counts.astype(int)


def _choices(random: np.random.Generator, table: Observations, chances: np.ndarray) -> pd.DataFrame:
    """With counts, rows that differed only in their response are one condition, with a row for each drawn."""
    layout, frame = table.layout, table.columns.original
    drawn = random.multinomial(_counts(table), chances / chances.sum(axis=1, keepdims=True))
    written = _response_columns(table)
    if not layout.count:
        return frame.assign(**{name: labels[drawn.argmax(axis=1)] for name, labels in written.items()})
    others = frame.drop(columns=[*written, layout.count], errors="ignore").astype(str)
    alike = np.asarray(
        pd.Series(table.cell).groupby([*others.to_numpy().T, table.cell], sort=False, dropna=False).ngroup()
    )
    totals = pd.DataFrame(drawn).groupby(alike).sum().to_numpy()
    group, response = totals.nonzero()
    columns = {name: labels[response] for name, labels in written.items()}
    columns[layout.count] = totals[group, response]
    return frame.iloc[np.unique(alike, return_index=True)[1][group]].assign(**columns).reset_index(drop=True)


def _response_columns(table: Observations) -> dict[str, pd.Index]:
    """For each column that holds the response, its label for each response."""
    layout, over = table.layout, table.task.over
    if table.task.categories:
        return {layout.endorsed or str(layout.response): table.responses}
    places = np.unravel_index(np.arange(table.task.options), shape_of(over))
    return {
        table.asked[x]: pd.Index(x.labels, tupleize_cols=False)[own]
        for x, own in zip(over, places, strict=True)
    }


def _ratings(
    random: np.random.Generator, table: Observations, values: np.ndarray, numbers: np.ndarray
) -> pd.DataFrame:
    """With counts, each rating gets a row of its own."""
    layout, counts = table.layout, _counts(table)
    if counts.sum() > MAX_RATINGS:
        raise InputError(f"That is {counts.sum():,} ratings; the limit is {MAX_RATINGS:,}.")
    rows, scale = np.arange(table.size).repeat(counts), table.task.scale
    rated = table.positions({} if table.task.judge else table.asked)
    drawn: Any = scale.draw(random, values[rows, rated[rows]], numbers[:, rows])  # type: ignore[union-attr]
    if layout.likert:
        drawn = pd.Index(layout.likert)[np.round(drawn * (len(layout.likert) - 1)).astype(int)]
    elif layout.rating:
        drawn = np.clip(layout.slider[0] + np.ptp(layout.slider) * drawn, *layout.slider)
    frame = table.columns.original.iloc[rows].assign(**{str(layout.answer): drawn})
    return frame.assign(**{layout.count: 1}).reset_index(drop=True) if layout.count else frame
