"""The point of maximum likelihood, with random effects integrated as finely as the data call for."""

from dataclasses import dataclass
from math import isfinite, prod

import numpy as np

from gricean.core.errors import InputError
from gricean.core.table import without
from gricean.fitting.estimation.search import Optimiser, Optimum, approach
from gricean.fitting.likelihood.likelihood import Likelihood
from gricean.fitting.likelihood.marginal import Marginal, Objective, marginal
from gricean.fitting.likelihood.quadrature import rule
from gricean.fitting.trials.roles import variables_of

MAX_WORK = 100_000_000
"""The limit on nodes × numbers computed per node: a few seconds a step."""
LITTLE_WORK = 5_000_000
MAX_REFINEMENT = 4
SHIFT = 0.1
"""A rule's estimates are kept if the next rule would move them by fewer standard errors than this, or by
a fifth of it where that rule is `LITTLE_WORK`."""
DRIFT = 0.5
"""A rule's log-likelihood is reported if it differs from that of the rule before by less than this."""
ROUGH = (
    "The groups' likelihoods are far from normal, and the finest integration in reach still moved the "
    "estimates by more than a standard error. Check them with .posterior(), which does not approximate."
)


@dataclass(frozen=True)
class Maximum(Optimum):
    refinement: int = 0
    """That of the rule by which the search integrated."""
    finest: int = 0
    """That of the rule that gave the `log_likelihood`."""
    log_likelihood: float = 0.0
    notes: tuple[str, ...] = ()


def maximise(
    likelihood: Likelihood, optimiser: Optimiser, included: np.ndarray | bool = True
) -> tuple[Maximum, Marginal]:
    """The maximum on the `included` rows, and the objective that it is the optimum of.

    The search for the best of several optima runs without random effects. From there, Laplace's approximation
    leads to the maximum with them, and each finer rule either confirms that or takes the search further.
    """
    parameters, pooled = likelihood.parameters, Marginal(likelihood, included)
    start = parameters.start(np.random.default_rng(optimiser.seed))
    loss, gradient = pooled(start)
    if not (isfinite(loss) and np.isfinite(gradient).all()):
        raise InputError(
            "The likelihood or its gradient is undefined at the starting values. Check each Free's start=, "
            "and that a link can take a probability of exactly 0 or 1."
        )
    optimum, objective = (
        optimiser.run(pooled, parameters, pooled.terms.spreads),
        marginal(likelihood, included),
    )
    finest, notes = objective, list[str]()
    if likelihood.effects.varying:
        point, covariance = _first_guess(pooled, optimum.point, start)
        optimum = approach(objective, point, covariance, parameters.search_bounds, optimiser.steps)
        optimum, objective, finest, notes = _refined(optimum, objective, optimiser.steps)
    point = optimum.point
    before, log_likelihood = (parameters.decay @ point**2 / 2 - x for x in (optimum.loss, finest(point)[0]))
    while abs(log_likelihood - before) > DRIFT and _may_refine(finest):
        finest = finest.refined(finest.refinement + 1, point)
        before, log_likelihood = log_likelihood, finest.logs(point).sum()
    found = objective.refinement, finest.refinement, float(log_likelihood), tuple(notes)
    return Maximum(point, optimum.loss, optimum.finished, optimum.covariance, *found), objective


def curvature_of(
    objective: Objective, point: np.ndarray, scales: np.ndarray, central: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The Hessian and the gradient, in units of `scales`.

    Differences of the gradient are quicker than compiling second derivatives. A step is shortened until it is
    small relative to the likelihood's peak.
    """
    hessian, gradient = np.zeros((len(point), len(point))), objective(point)[1]
    for n, move in enumerate(np.diag(scales)):
        for step in 10.0 ** -np.arange(4, 14, 2):
            behind = objective(point - step * move)[1] if central else gradient
            change = (objective(point + step * move)[1] - behind) / (step * (1 + central))
            hessian[n] = np.nan_to_num(scales * change, posinf=0, neginf=0)
            if abs(hessian[n, n]) * step**2 < 1e-3:
                break
    return (hessian + hessian.T) / 2, scales * gradient


def firm_inverse(hessian: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """The inverse of a curvature, in which no direction has a variance above 1 in units of `scales`."""
    values, vectors = np.linalg.eigh(hessian * np.outer(scales, scales))
    return np.asarray(vectors / np.maximum(abs(values), 1) @ vectors.T * np.outer(scales, scales))


def _first_guess(pooled: Marginal, point: np.ndarray, start: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A start and its covariance, from the optimum without random effects.

    A parameter that this optimum leaves at a limit could not come back, so it begins anew.
    """
    parameters, terms = pooled.likelihood.parameters, pooled.terms
    scales = parameters.scales(point)
    hessian, _ = curvature_of(pooled, point, scales, central=False)
    lost = np.diag(np.linalg.inv(hessian + 1e-6 * np.eye(len(point)))) > 9
    lost[len(parameters.scalars) :] = False
    if np.delete(lost, terms.spreads).any():
        point = np.where(lost, start, point)
        scales = parameters.scales(point)
        hessian, _ = curvature_of(pooled, point, scales, central=False)
    point = np.where(np.isin(np.arange(len(point)), terms.spreads), start, point)
    covariance = firm_inverse(hessian / np.outer(scales, scales), scales)
    groups = np.concatenate([np.full(width, groups) for groups, width in terms.shapes])
    for name, spread, number, loading in zip(
        terms.names, terms.spreads, groups, terms.loadings(point).sum(axis=0), strict=True
    ):
        covariance[spread, spread] = 1 / number
        covariance[parameters.index(name), parameters.index(name)] += loading**2 / number
    return point, covariance


def _refined(
    optimum: Optimum, objective: Marginal, steps: int
) -> tuple[Optimum, Marginal, Marginal, list[str]]:
    """The optimum by the first rule that the next confirms, that objective, the next one, and any warning."""
    bounds, shift = objective.likelihood.parameters.search_bounds, 0.0
    while optimum.finished and optimum.covariance is not None and _may_refine(objective):
        finer = objective.refined(objective.refinement + 1, optimum.point)
        allowed = SHIFT / 5 if _work(finer, finer.refinement) <= LITTLE_WORK else SHIFT
        gradient = finer(optimum.point)[1]
        if (shift := np.sqrt(gradient @ optimum.covariance @ gradient)) < allowed:
            return optimum, objective, finer, []
        optimum = approach(finer, optimum.point, optimum.covariance, bounds, steps, allowed**2)
        objective = finer
    return optimum, objective, objective, [ROUGH] * bool(shift > 1)


def _work(objective: Marginal, refinement: int) -> int:
    """About how many numbers one evaluation computes with the rule of this refinement."""
    likelihood, work = objective.likelihood, 0
    for table, rows in zip(likelihood.tables, likelihood.merged, strict=True):
        cells = prod(map(len, without(variables_of(table.outline), getattr(table.outline, "contexts", ()))))
        work += cells * (np.ptp(rows.condition_unit) + 1) + rows.response.max()
    return int(work * len(likelihood.kinds) * len(rule(objective.terms.shapes[0][1], refinement).nodes))


def _may_refine(objective: Marginal) -> bool:
    done = objective.refinement
    return done == 0 or (done < MAX_REFINEMENT and _work(objective, done + 1) <= MAX_WORK)
