"""Scoring a model on trials that it was not fitted to."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gricean.core.display import printable
from gricean.core.errors import InputError

if TYPE_CHECKING:
    from gricean.fitting.experiment import Experiment


@dataclass(frozen=True)
class CrossValidation:
    """Every trial, predicted by a fit that saw nothing of its group."""

    groups: pd.Series
    """Each group's held-out log-likelihood."""
    predictions: pd.DataFrame
    """For each trial, the held-out probability of each response."""
    folds: int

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
    experiment: "Experiment", by: str, folds: int, seed: int, train: Callable[[np.ndarray], np.ndarray]
) -> CrossValidation:
    """`train` is told which rows it may see, and returns a point."""
    group, labels = experiment.groups(by)
    fold = deal(len(labels), folds, seed)[group]
    scores, chances = np.zeros(len(labels)), None
    for number in range(fold.max() + 1):
        held = fold == number
        point = train(~held)
        known = experiment.person, experiment.evaluate(point, ~held).beliefs
        predictions, logs = experiment.predictions(point, known)
        if experiment.varying:  # one person's trials are not independent: P(group and training) / P(training)
            training = experiment.objective(~held)(point)[0]
            for each in np.unique(group[held]):
                scores[each] = training - experiment.objective(~held | (group == each))(point)[0]
        else:
            scores += np.bincount(group[held], logs[held], len(labels))
        chances = np.where(held[:, None], predictions, np.nan if chances is None else chances)
    groups = pd.Series(scores, labels, name="log_likelihood")
    predictions = pd.DataFrame(chances, predictions.index, predictions.columns)
    return CrossValidation(groups, predictions, int(fold.max()) + 1)
