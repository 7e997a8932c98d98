"""Predictions for each row, averaged over what is unknown about its groups."""

from collections.abc import Iterator, Mapping
from math import inf
from typing import NamedTuple

import jax
import numpy as np
import pandas as pd

from gricean.fitting.likelihood.conditional import counted
from gricean.fitting.likelihood.curvature import Terms
from gricean.fitting.likelihood.likelihood import Likelihood
from gricean.fitting.likelihood.marginal import Beliefs, square_root
from gricean.fitting.likelihood.quadrature import rule
from gricean.fitting.likelihood.responses import Prediction
from gricean.fitting.trials.observations import Observations
from gricean.fitting.trials.scales import Likert, Slider

REFINEMENT = 2


class Averages(NamedTuple):
    """For one table."""

    predicted: np.ndarray
    """Conditions × responses: probabilities, or the number that is rated or measured. NaN if undefined."""
    means: np.ndarray
    """The same, as the response to expect. A rating runs from 0 to 1."""
    logs: np.ndarray
    """The log-likelihood of each distinct response."""


def averages(likelihood: Likelihood, point: np.ndarray, beliefs: Mapping[str, Beliefs]) -> list[Averages]:
    """Over each group's posterior in `beliefs`, by factor, or over the population for any group not in it."""
    totals = [[0.0, 0.0, 0.0, -inf] for _ in likelihood.tables]
    for deviations, weights in _nodes(likelihood, point, beliefs):
        parts = zip(
            likelihood.tables, likelihood.merged, likelihood.outcomes(point, deviations), totals, strict=True
        )
        for table, rows, outcomes, total in parts:
            for (prediction, logs), own in zip(outcomes, weights, strict=True):
                weight = own[rows.condition_unit]
                share = (weight * prediction.defined)[:, None]
                for n, values in enumerate([np.ones(1), *_expected(table, prediction)]):
                    total[n] += np.where(share > 0, values, 0) * share
                with np.errstate(divide="ignore", invalid="ignore"):
                    total[3] = np.logaddexp(total[3], logs + np.log(weight[rows.response_condition]))
    with np.errstate(invalid="ignore"):
        return [Averages(np.divide(x[1], x[0]), np.divide(x[2], x[0]), np.asarray(x[3])) for x in totals]


def by_row(likelihood: Likelihood, found: list[Averages]) -> tuple[pd.DataFrame, np.ndarray]:
    """Each row's prediction of each response, and count × the observed one's log-likelihood."""
    frames, logs = [], []
    for table, rows, own in zip(likelihood.tables, likelihood.merged, found, strict=True):
        low, high = table.expected_range if table.layout.expected else (0, 1)
        frames.append(
            pd.DataFrame(low + (high - low) * own.predicted[rows.condition], columns=table.responses)
        )
        logs.append(own.logs[rows.response])
    return likelihood.labelled(frames), counted(np.concatenate(logs), likelihood.count)


def _expected(table: Observations, prediction: Prediction) -> tuple[np.ndarray, np.ndarray]:
    scale, values = table.task.scale, prediction.values
    with jax.enable_x64(), np.errstate(all="ignore"):
        if isinstance(scale, Slider | Likert):
            return values, scale.mean(values, prediction.numbers[..., None])
        means = np.reshape(scale.mean(values.ravel(), prediction.numbers), values.shape)
    return means, means


def _nodes(
    likelihood: Likelihood, point: np.ndarray, beliefs: Mapping[str, Beliefs]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Deviations, and their weights as kinds × units.

    With crossed factors, a unit's deviations are normal, with the sum of its groups' means and covariances.
    """
    terms, shape = Terms(likelihood), likelihood.no_deviations().shape
    if not terms.factors:
        yield likelihood.no_deviations(), np.ones(shape[1:])
        return
    widths = [width for _, width in terms.shapes]
    loadings = np.split(terms.loadings(point), np.cumsum(widths)[:-1], axis=1)
    own = [
        _at_units(likelihood, point, by, width, beliefs.get(by))
        for by, width in zip(terms.factors, widths, strict=True)
    ]
    means = sum(x.modes @ loading.T for x, loading in zip(own, loadings, strict=True))
    roots = [loading @ x.roots for x, loading in zip(own, loadings, strict=True)]
    if own[1:]:
        standard, log_weights = rule(shape[0], 1)
        root, weights = (
            square_root(np.sum([x @ x.mT for x in roots], axis=0)),
            np.exp(log_weights)[:, None] * np.ones(shape[2]),
        )
    else:
        standard, root, weights = rule(widths[0], own[0].refinement).nodes, roots[0], own[0].weights
    for node, weight in zip(standard, weights, strict=True):
        if weight.max() > 1e-10:
            yield (means + root @ node).T.reshape(shape), weight.reshape(shape[1:])


def _at_units(
    likelihood: Likelihood, point: np.ndarray, by: str, width: int, known: Beliefs | None
) -> Beliefs:
    """The beliefs about each unit's group in one factor, through all the kinds."""
    kinds, refinement = len(likelihood.kinds), known.refinement if known else REFINEMENT
    shares = likelihood.conditional.log_shares(point)
    weights = np.exp(rule(width, refinement).log_weights[:, None] + shares)
    modes, roots = np.zeros((kinds, width)), np.tile(np.eye(width), (kinds, 1, 1))
    levels, kind = likelihood.levels[likelihood.effects.factors.index(by)], np.arange(kinds)[:, None]
    places = kind + 0 * levels
    if known:
        people = len(known.modes) // kinds
        places = np.where(levels < people, kinds + kind * people + levels, places)
        modes, roots = np.concatenate([modes, known.modes]), np.concatenate([roots, known.roots])
        weights = np.concatenate([weights, known.weights], axis=1)
    return Beliefs(modes[places.ravel()], roots[places.ravel()], refinement, weights[:, places.ravel()])
