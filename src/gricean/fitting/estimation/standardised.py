"""Coordinates in which a posterior is near a standard normal, from its mode and curvature."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np

from gricean.core.arrays import Array, namespace
from gricean.fitting.estimation.maximum import curvature_of, firm_inverse
from gricean.fitting.estimation.priors import Priors
from gricean.fitting.estimation.search import approach
from gricean.fitting.likelihood.marginal import Marginal, square_root

MAX_STEPS = 100


class Standardised:
    """A vector holds a, for the parameters, and then x, for the random effects z:

        position = mode + root · a
        z = pull · (mean + drift · a) + narrowing · roots · x

    An effect that its own trials determine must shrink as its spread grows, while one that they leave open
    must not. The pull and the narrowing do that, as if each effect's likelihood were normal. Without them,
    the sampler meets a funnel. All kinds of a mixture share a participant's z.
    """

    def __init__(self, objective: Marginal, priors: Priors, point: np.ndarray) -> None:
        self._priors, self._terms, self._kinds = priors, objective.terms, len(objective.likelihood.kinds)
        point_at = jax.jit(lambda position: priors.at(position)[0])
        self._mode, self._root = _mode_and_root(
            objective, priors, point_at, np.array(jax.jit(priors.position)(point))
        )
        self._point = point = np.array(point_at(self._mode))
        self.size = len(point) + self._terms.size // self._kinds
        if not self._terms.size:
            return
        finer = objective.refined(int(len(self._terms.factors) == 1))
        self._mean, covariances = self._moments(finer, point)
        self._roots = list(map(square_root, covariances))
        self._variances = np.concatenate([x.diagonal(0, 1, 2).ravel() for x in covariances]).clip(1e-12, 1)
        self._spreads = np.zeros(len(self._mean), int)
        self._spreads[self._terms.index % len(self._mean)] = self._terms.spreads[:, None]

        def mean_at(position: np.ndarray) -> np.ndarray:
            moved = np.array(point_at(position))
            return np.asarray(self._moments(finer, moved)[0] / self._shrinkage(moved)[0])

        self._drift = (
            np.transpose([mean_at(self._mode + x) - mean_at(self._mode - x) for x in self._root.T]) / 2
        )

    def at(self, vector: Array) -> tuple[Array, Array, Array]:
        """The point, the random effects z, and the log prior density of the vector."""
        a, x = vector[: len(self._mode)], vector[len(self._mode) :]
        point, density = self._priors.at(self._mode + self._root @ a)
        if not self._terms.size:
            return point, x, density
        ends = np.cumsum([root[..., 0].size for root in self._roots])[:-1]
        parts = zip(self._roots, jnp.split(x, ends), strict=True)
        spread = jnp.concat(
            [(root * own.reshape(len(root), 1, -1)).sum(axis=2).ravel() for root, own in parts]
        )
        pull, narrowing = self._shrinkage(point)
        z = pull * (self._mean + self._drift @ a) + narrowing * spread
        return point, z, density - z @ z / 2 + jnp.log(narrowing).sum()

    def _shrinkage(self, point: Array) -> tuple[Array, Array]:
        ratio = namespace(point).exp(point - self._point)[self._spreads]
        variances = 1 / (self._variances + (1 - self._variances) * ratio**2)
        return ratio * variances, variances**0.5

    def _moments(self, objective: Marginal, point: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
        """The mean of z, and each group's covariance, by factor."""
        means, covariances = [], []
        for beliefs in objective.beliefs(point).values():
            nodes = beliefs.nodes.reshape(len(beliefs.weights) * self._kinds, -1, beliefs.modes.shape[1])
            weights = beliefs.weights.reshape(len(nodes), -1, 1)
            means.append((weights * nodes).sum(axis=0))
            covariances.append(np.einsum("ngt,ngs->gts", weights * (nodes - means[-1]), nodes - means[-1]))
        return np.concatenate([mean.ravel() for mean in means]) if means else self._mean, covariances


def _mode_and_root(
    objective: Marginal, priors: Priors, point_at: Callable[[Array], Array], start: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The mode of the parameters' posterior, and a square root of the inverse of its curvature."""

    @jax.jit
    def chained(position: Array, gradient: Array) -> tuple[Array, Array]:
        (_, density), pull_back = jax.vjp(priors.at, position)
        return density, pull_back((gradient, -1.0))[0]

    def loss_at(position: np.ndarray) -> tuple[float, np.ndarray]:
        point = np.array(point_at(position))
        (loss, gradient), decay = objective(point), objective.likelihood.parameters.decay * point
        density, gradient = chained(position, gradient - decay)
        return float(loss - decay @ point / 2 - density), np.array(gradient)

    def covariance_at(position: np.ndarray) -> np.ndarray:
        return firm_inverse(curvature_of(loss_at, position, ones, central=False)[0], ones)

    ones = np.ones(len(start))
    mode = approach(
        loss_at, start, covariance_at(start), np.outer(ones, [-np.inf, np.inf]), MAX_STEPS, 0.01
    ).point
    return mode, square_root(covariance_at(mode))
