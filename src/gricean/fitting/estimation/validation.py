"""Scoring a model on trials that it was not fitted to."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gricean.core.display import printable
from gricean.core.errors import InputError

if TYPE_CHECKING:
    from gricean.fitting.estimation.search import Optimiser
    from gricean.fitting.likelihood.likelihood import Likelihood


@dataclass(frozen=True)
class CrossValidation:
    """Every trial, predicted by a fit that saw nothing of its group."""

    groups: pd.Series
    """Each group's held-out log-likelihood."""
    predictions: pd.DataFrame
    """For each trial, the held-out probability of each response."""
    folds: int
    unfinished: int = 0
    """In how many folds the search ran out of steps."""

    @property
    def log_likelihood(self) -> float:
        return float(self.groups.sum())

    @property
    def error(self) -> float:
        return error_of_sum(self.groups)

    def __repr__(self) -> str:
        return (
            f"Held-out log-likelihood {self.log_likelihood:,.1f} ± {self.error:,.1f} "
            f"({len(self.groups):,} groups by {printable(self.groups.index.name)}, in {self.folds} folds)"
        )


def error_of_sum(groups: pd.Series) -> float:
    """The standard error of the sum of independent terms."""
    with np.errstate(invalid="ignore"):
        return float(groups.std() * np.sqrt(len(groups)))


def deal(groups: int, folds: int, seed: int) -> np.ndarray:
    """A fold for each group, at random and as evenly as can be."""
    if not (isinstance(folds, int) and folds >= 2):
        raise InputError(f"Cross-validation needs at least 2 folds, not {folds!r}.")
    if groups < 2:
        raise InputError("Cross-validation needs at least two groups, and this column has only one.")
    return np.random.default_rng(seed).permutation(groups) % folds


def cross_validate(
    likelihood: "Likelihood", optimiser: "Optimiser", by: str, folds: int, seed: int
) -> CrossValidation:
    """Fit without each fold of groups in turn, and score those groups."""
    from gricean.fitting.estimation.maximum import maximise
    from gricean.fitting.likelihood.averages import REFINEMENT, averages, by_row
    from gricean.fitting.likelihood.marginal import marginal

    group, labels = likelihood.grouped(by)
    fold = deal(len(labels), folds, seed)[group]
    scores, chances, unfinished = np.zeros(len(labels)), None, 0
    for number in range(fold.max() + 1):
        held = fold == number
        maximum, training = maximise(likelihood, optimiser, ~held)
        point, unfinished = maximum.point, unfinished + (not maximum.optimum.finished)
        beliefs = training.refined(max(maximum.finest, REFINEMENT)).beliefs(point)
        predictions, logs = by_row(likelihood, averages(likelihood, point, beliefs))
        chances = np.where(held[:, None], predictions, np.nan if chances is None else chances)
        if not likelihood.effects.factors:
            scores += np.bincount(group[held], logs[held], len(labels))
            continue

        # One person's trials are not independent, so the score is log P(group and training) / P(training).
        def of(rows: np.ndarray, point: np.ndarray = point, finest: int = maximum.finest) -> np.ndarray:
            single = len(likelihood.effects.factors) == 1
            return marginal(likelihood, rows).refined(finest * single).logs(point)

        before, owner = of(~held), _owners(likelihood.row_levels, group)
        if owner is not None:
            scores += np.bincount(
                owner, (of(held | True) - before) * np.isin(owner, group[held]), len(labels)
            )
        for each in np.unique(group[held]) if owner is None else ():
            scores[each] = (of(~held | (group == each)) - before).sum()
    groups = pd.Series(scores, labels, name="log_likelihood")
    predictions = pd.DataFrame(chances, predictions.index, predictions.columns)
    return CrossValidation(groups, predictions, int(fold.max()) + 1, unfinished)


def _owners(levels: np.ndarray, group: np.ndarray) -> np.ndarray | None:
    """If there is one factor, and each of its levels lies within one group: those groups."""
    owner = np.zeros(levels[0].max() + 1, int)
    owner[levels[0]] = group
    return owner if len(levels) == 1 and np.array_equal(owner[levels[0]], group) else None
