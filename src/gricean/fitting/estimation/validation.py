"""Scoring a model on trials that it was not fitted to."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gricean.core.display import printable
from gricean.core.errors import InputError

if TYPE_CHECKING:
    from gricean.fitting.estimation.maximum import Maximum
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
        if likelihood.effects.factors:
            scores += _joint_scores(likelihood, maximum, group, held)
        else:
            scores += np.bincount(group[held], logs[held], len(labels))
    groups = pd.Series(scores, labels, name="log_likelihood")
    predictions = pd.DataFrame(chances, predictions.index, predictions.columns)
    return CrossValidation(groups, predictions, int(fold.max()) + 1, unfinished)


def _joint_scores(
    likelihood: "Likelihood", maximum: "Maximum", group: np.ndarray, held: np.ndarray
) -> np.ndarray:
    """For each held group, log P(group and training) / P(training), as a person's trials go together."""
    from gricean.fitting.likelihood.marginal import marginal

    levels, is_single = likelihood.row_levels[0], len(likelihood.effects.factors) == 1

    def logs_of(rows: np.ndarray | bool) -> np.ndarray:
        return marginal(likelihood, rows).refined(maximum.finest * is_single).logs(maximum.point)

    training, scores, owner = logs_of(~held), np.zeros(group.max() + 1), np.zeros(levels.max() + 1, int)
    owner[levels] = group
    if is_single and np.array_equal(owner[levels], group):  # no person is in two groups, so one pass does all
        return np.bincount(
            owner, np.where(np.isin(owner, group[held]), logs_of(True) - training, 0), len(scores)
        )
    for each in np.unique(group[held]):
        scores[each] = (logs_of(~held | (group == each)) - training).sum()
    return scores
