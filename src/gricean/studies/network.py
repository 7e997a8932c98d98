"""The paper's rhetorical function for the weather: a small network, trained by Adam and stopped early."""

from collections.abc import Iterator
from itertools import count, islice
from typing import Any

import numpy as np
import pandas as pd

from gricean.core.model import Model
from gricean.fitting.estimation.validation import deal
from gricean.fitting.kinds import kinds_of
from gricean.fitting.likelihood.averages import averages, by_row
from gricean.fitting.likelihood.likelihood import Likelihood
from gricean.fitting.likelihood.marginal import Marginal, Objective
from gricean.fitting.parameters.tables import Network
from gricean.fitting.trials.layout import Trials

STEPS = 500
RATE = DECAY = 0.001
STRATEGIES = Network("rhetoric", hidden=16, decay=0).for_each(["literal", "irony"])

Predictions = dict[tuple[str, int], np.ndarray]
"""For each row of the results, by model and depth: an array of responses × states."""


class Learner:
    """A model with the `STRATEGIES`, and the weather trials, compiled once for any number of trainings."""

    def __init__(self, model: Model, trials: pd.DataFrame) -> None:
        self._trials, self._kinds = trials, kinds_of(model)
        self._likelihood = Likelihood.of(self._kinds, [_described(trials, depth=1)])

    def run(self, validating: np.ndarray, tested: np.ndarray, seed: int) -> Predictions:
        """Train on the other rows, keep the step that is best on those `validating`, and predict."""
        likelihood, trials = self._likelihood, self._trials
        training = ~(validating | tested)
        start = likelihood.parameters.start(np.random.default_rng(seed))
        validation = Marginal(likelihood, validating)
        steps = islice(adam(Marginal(likelihood, training), start, int(training.sum())), STEPS)
        best = min(steps, key=lambda point: validation(point)[0])

        others = trials["ironyRating"].mask(tested)
        means = others.groupby([trials["imageID"], trials["utterance"]]).transform("mean")
        unleaked = trials.assign(ironyRating=means.fillna(others.mean()))
        variants = [("rsa2", 0, trials), ("rsa2", 1, trials), ("rsa2-unleaked", 1, unleaked)]
        predictions = {}
        for name, depth, frame in variants:
            rows = Likelihood.of(self._kinds, [_described(frame, depth)])
            predictions[name, depth] = by_row(rows, averages(rows, best, {}))[0].to_numpy()
        return predictions

    def cross_validate(self, folds: int) -> Predictions:
        """Held-out predictions by folds of participants. The next two folds are used for early stopping."""
        person, people = self._likelihood.grouped("participant")
        fold = deal(len(people), folds, seed=0)[person]
        runs = [self.run(np.isin((fold - n) % folds, (1, 2)), fold == n, seed=0) for n in range(folds)]
        return {key: np.array([run[key] for run in runs])[fold, np.arange(len(fold))] for key in runs[0]}


def adam(objective: Objective, point: np.ndarray, rows: int) -> Iterator[np.ndarray]:
    """The point after each step of Adam on the mean loss, with the weight decay added to the gradient."""
    mean = square = np.zeros_like(point)
    for step in count(1):
        gradient = objective(point)[1] / rows + DECAY * point
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        point = point - RATE * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
        yield point


def _described(trials: pd.DataFrame, depth: int) -> Trials:
    columns: dict[str, Any] = {"context": "imageID", "response": "state", "participant": "workerID"}
    return Trials(trials, depth=depth, strategy_posterior={"irony": "ironyRating"}, **columns)
