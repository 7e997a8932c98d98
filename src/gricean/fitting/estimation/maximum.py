"""The point of maximum likelihood, with random effects integrated as finely as the data call for."""

from dataclasses import dataclass
from math import isfinite, prod

import numpy as np

from gricean.core.errors import InputError
from gricean.core.table import without
from gricean.fitting.estimation.search import Optimiser, Optimum, approach
from gricean.fitting.likelihood.likelihood import Likelihood
from gricean.fitting.likelihood.marginal import Crossed, Marginal, Objective, marginal
from gricean.fitting.likelihood.quadrature import rule
from gricean.fitting.trials.roles import variables_of

MAX_WORK = 300_000_000
"""The limit on nodes × numbers computed per node: a few seconds a step."""
LITTLE_WORK = 4_000_000
MAX_REFINEMENT = 4
SHIFT, LATER_SHIFT, SMALL_SHIFT = 0.3, 1.0, 0.03
"""A finer rule that moves the estimates by fewer standard errors than this does so as a `Tilt`. Otherwise the
search goes on with it. They hold for the first rule, for later ones, and for any that is `LITTLE_WORK`."""
DRIFT = 0.5
"""A rule's log-likelihood is reported if it differs from that of the rule before by less than this."""
JUMPS = (
    "Some groups' effects have two modes, where Laplace's approximation jumps. That happens with huge "
    "spreads. Let fewer parameters vary, give them bounds, or use .posterior(), which does not approximate."
)
ROUGH = (
    "The groups' likelihoods are far from normal, and the finest integration in reach still moved the "
    "log-likelihood by {:.1f}. Check the estimates with .posterior(), which does not approximate."
)


@dataclass(frozen=True)
class Tilt:
    """What a finer rule adds to a coarser one's loss, to first order around a point."""

    point: np.ndarray
    loss: float = 0.0
    gradient: np.ndarray | float = 0.0

    def of(self, objective: Objective) -> Objective:
        def tilted(point: np.ndarray) -> tuple[float, np.ndarray]:
            loss, gradient = objective(point)
            return loss + self.loss + np.sum(self.gradient * (point - self.point)), gradient + self.gradient

        return tilted


@dataclass(frozen=True)
class Maximum:
    """The `optimum` of the likelihood by the rule of this `refinement`, under a `tilt`."""

    optimum: Optimum
    refinement: int
    tilt: Tilt
    finest: int
    """The refinement of the rule that gave the `log_likelihood`."""
    log_likelihood: float
    notes: tuple[str, ...] = ()

    @property
    def point(self) -> np.ndarray:
        return self.optimum.point


def maximise(
    likelihood: Likelihood, optimiser: Optimiser, included: np.ndarray | bool = True
) -> tuple[Maximum, Marginal]:
    """The maximum on the `included` rows, and their likelihood by the rule of its refinement.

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
    optimum = optimiser.run(pooled, parameters, pooled.terms.spreads)
    if not likelihood.effects.varying:
        return Maximum(optimum, 0, Tilt(start), 0, _penalty(pooled, optimum.point) - optimum.loss), pooled
    objective = marginal(likelihood, included)
    point, covariance = _first_guess(pooled, optimum.point, start)
    optimum = approach(objective, point, covariance, parameters.search_bounds, optimiser.steps, patient=False)
    return _refined(optimum, objective, optimiser.steps)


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
    loadings = terms.loadings(point).sum(axis=0)
    for name, spread, number, loading in zip(terms.names, terms.spreads, groups, loadings, strict=True):
        covariance[spread, spread] = 1 / number
        covariance[parameters.index(name), parameters.index(name)] += loading**2 / number
    return point, covariance


def _refined(optimum: Optimum, objective: Marginal, steps: int) -> tuple[Maximum, Marginal]:
    """The maximum by ever finer rules, from the optimum by Laplace's approximation."""
    parameters, finer, tilt, drift = objective.likelihood.parameters, objective, Tilt(optimum.point), 0.0
    bounds = parameters.search_bounds
    while finer is objective and optimum.finished and _may_refine(objective):
        point, finer = optimum.point, objective.refined(objective.refinement + 1)
        covariance = firm_inverse(np.linalg.pinv(np.asarray(optimum.covariance)), parameters.scales(point))
        (loss, gradient), (coarse_loss, coarse_gradient) = finer(point), objective(point)
        is_cheap, drift = _work(finer, finer.refinement) <= LITTLE_WORK, loss - coarse_loss
        allowed = SMALL_SHIFT if is_cheap else LATER_SHIFT if objective.refinement else SHIFT
        if gradient @ covariance @ gradient < allowed**2:
            tilt = Tilt(point, drift, gradient - coarse_gradient)
        else:
            objective = finer
        optimum = approach(tilt.of(objective), point, covariance, bounds, steps, 1e-4 if is_cheap else 3e-3)
        if optimum.stalled and isinstance(objective, Crossed):  # no finer rule covers the other factors
            return Maximum(
                optimum, objective.refinement, tilt, finer.refinement, -optimum.loss, (JUMPS,)
            ), objective
    log_likelihood = _penalty(objective, optimum.point) - optimum.loss
    while abs(drift) > DRIFT and _may_refine(finer):
        finer = finer.refined(finer.refinement + 1)
        log_likelihood += (drift := finer.logs(optimum.point).sum() - log_likelihood)
    notes = (ROUGH.format(abs(drift)),) * bool(abs(drift) > 4 * DRIFT and finer.refinement > 1)
    return Maximum(optimum, objective.refinement, tilt, finer.refinement, log_likelihood, notes), objective


def _penalty(objective: Marginal, point: np.ndarray) -> float:
    return float(objective.likelihood.parameters.decay @ point**2 / 2)


def _work(objective: Marginal, refinement: int) -> int:
    """About how many numbers one evaluation computes with the rule of this refinement."""
    likelihood, work = objective.likelihood, 0
    for table, rows in zip(likelihood.tables, likelihood.merged, strict=True):
        cells = prod(map(len, without(variables_of(table.outline), getattr(table.outline, "contexts", ()))))
        work += (cells + 20) * (np.ptp(rows.condition_unit) + 1) + rows.response.max()
    return int(work * len(likelihood.kinds) * len(rule(objective.terms.shapes[0][1], refinement).nodes))


def _may_refine(objective: Marginal) -> bool:
    done = objective.refinement
    return done == 0 or (done < MAX_REFINEMENT and _work(objective, done + 1) <= MAX_WORK)
