"""The log-likelihood with the kinds summed out and the random effects integrated out.

    L  =  Π_group Σ_kind share · ∫ Π_trial P(response | z) · N(z) dz

Each class here is an objective: it maps a point to minus the log of L, plus any penalty on networks, and
to the gradient of that.
"""

from collections.abc import Callable
from copy import copy
from functools import cached_property
from math import inf
from typing import NamedTuple, Self

import numpy as np
from scipy.special import logsumexp

from gricean.fitting.likelihood.curvature import Blocks, Terms
from gricean.fitting.likelihood.likelihood import Likelihood
from gricean.fitting.likelihood.modes import Mode, Slopes, Units, find_mode, gradient_through
from gricean.fitting.likelihood.quadrature import rule

Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]
NEGLIGIBLE = 1e-9


class Beliefs(NamedTuple):
    """The posterior of one factor's groups, which run through all the kinds. Its nodes are at
    `modes` + `roots` · the nodes of a `rule`."""

    modes: np.ndarray
    """Groups × terms."""
    roots: np.ndarray
    """Groups × terms × terms."""
    refinement: int
    weights: np.ndarray
    """Nodes × groups. A participant's weights sum to 1 over the nodes and the kinds."""

    @property
    def nodes(self) -> np.ndarray:
        """Nodes × groups × terms."""
        standard = rule(self.modes.shape[1], self.refinement).nodes
        return np.asarray(self.modes + np.tensordot(standard, self.roots, (1, 2)))


class Marginal:
    """The likelihood of the `included` rows with every random effect at 0. Without any, it is exact."""

    refinement = 0
    _last: tuple[np.ndarray, float, np.ndarray] | None = None

    def __init__(self, likelihood: Likelihood, included: np.ndarray | bool = True) -> None:
        self.units, self.terms = Units(likelihood, included), Terms(likelihood)
        self.likelihood, self.included = likelihood, included
        self._kinds, self._decay = len(likelihood.kinds), likelihood.parameters.decay

    def __call__(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        """The last result is kept, since each stage of a fit begins where another ended."""
        if self._last is None or not np.array_equal(point, self._last[0]):
            with np.errstate(all="ignore"):
                self._last = point.copy(), *self._with_gradient(point)
        return float(self._decay @ point**2 / 2 - self._last[1]), self._decay * point - self._last[2]

    def logs(self, point: np.ndarray) -> np.ndarray:
        """The log-likelihood of each group if there is a single factor, and otherwise of all together."""
        return self._integrals(point)[0]

    def beliefs(self, point: np.ndarray) -> dict[str, Beliefs]:
        """By factor, in the order of the `terms`."""
        return {
            by: Beliefs(np.zeros(shape), np.zeros((shape[0], 0, 0)), 0, self._integrals(point)[1])
            for by, shape in zip(self.terms.factors, self.terms.shapes, strict=True)
        }

    def refined(self, refinement: int) -> "Marginal":
        """The same likelihood by a `rule` of this refinement."""
        return self

    def _with_gradient(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        nothing = 0 * self.units.offset
        if self._kinds == 1:
            (slopes,) = self.units.slopes(point, [(nothing, None)])
            return slopes.logs.sum(), slopes.point
        logs, weights = self._integrals(point)
        return logs.sum(), self.units.slopes(point, [(nothing, weights[0, self.terms.groups[0]])])[0].point

    def _integrals(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        logs = self.units.logs(point, [0 * self.units.offset])
        return self._summed(self._by_group(logs) if self.terms.shapes else logs.sum(keepdims=True))

    def _by_group(self, logs: np.ndarray) -> np.ndarray:
        totals = [np.bincount(self.terms.groups[0], row, self.terms.shapes[0][0]) for row in logs]
        return np.nan_to_num(totals, nan=-inf, neginf=-inf)

    def _summed(self, joint: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From nodes × groups of log weights: each participant's total, and the posterior weights."""
        by_kind = joint.reshape(len(joint) * self._kinds, -1)
        with np.errstate(invalid="ignore"):  # NaN for a participant with a response of probability 0
            totals = logsumexp(by_kind, axis=0)
            return totals, np.exp(by_kind - totals).reshape(joint.shape)


class AroundMode(Marginal):
    """An integral that is centred on the mode, which it seeks from the mode of the best point so far."""

    def __init__(self, likelihood: Likelihood, included: np.ndarray | bool = True) -> None:
        super().__init__(likelihood, included)
        self.terms.check_size()
        self.start, self._best = np.zeros(self.terms.size), -inf

    def refined(self, refinement: int) -> Self:
        other = copy(self)
        other.refinement, other._best, other._last = refinement, -inf, None
        return other

    def mode(self, point: np.ndarray, start: np.ndarray | None = None) -> Mode | None:
        with np.errstate(all="ignore"):
            mode = find_mode(self.units, self.terms, point, self.start if start is None else start)
            return mode or find_mode(self.units, self.terms, point, 0 * self.start)

    def _with_gradient(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        if (mode := self.mode(point)) is None:
            return -inf, 0 * point
        slopes, mode = self._around(point, mode)
        if (value := float(slopes.logs.sum())) > self._best:
            self._best, self.start = value, mode.z
        return value, slopes.point

    def _around(self, point: np.ndarray, mode: Mode) -> tuple[Slopes, Mode]:
        """The log-likelihood and its gradients, and the mode, which may be a better one."""
        raise NotImplementedError


class Quadrature(AroundMode):
    """For a single factor: each group's nodes are placed by its own mode and curvature (adaptive quadrature).

    At `refinement` 0 there is one node, and this is Laplace's approximation.
    """

    def logs(self, point: np.ndarray) -> np.ndarray:
        if (mode := self.mode(point)) is None:
            return np.full(self.terms.shapes[0][0] // self._kinds, -inf)
        return self._weighed(point, mode)[0]

    def beliefs(self, point: np.ndarray) -> dict[str, Beliefs]:
        mode = self.mode(point)
        return {self.terms.factors[0]: self._weighed(point, mode)[1]} if mode else {}

    def _weighed(self, point: np.ndarray, mode: Mode, tries: int = 2) -> tuple[np.ndarray, Beliefs, Mode]:
        """Each participant's log-likelihood, and the beliefs. A node above its mode shows a better mode."""
        (modes,), spectrum = self.terms.by_factor(mode.z), mode.curvature.first
        standard, log_weights = rule(modes.shape[1], self.refinement)
        beliefs = Beliefs(modes, spectrum.power(-0.5), self.refinement, np.zeros(0))
        nodes = beliefs.nodes
        heights = peaks = self._by_group(mode.slopes.logs[None]) - (modes**2).sum(axis=1) / 2
        if self.refinement:
            logs = self.units.logs(point, (self._deviations(point, z) for z in nodes))
            heights = self._by_group(logs) - (nodes**2).sum(axis=2) / 2
        if tries and (missed := heights.max(axis=0) > peaks[0] + 0.01).any():
            highest = np.where(missed[:, None], nodes[heights.argmax(axis=0), np.arange(len(modes))], modes)
            return self._weighed(point, self.mode(point, highest.ravel()) or mode, tries - 1)
        volumes = (log_weights + (standard**2).sum(axis=1) / 2)[:, None] - spectrum.logs.sum(axis=1) / 2
        totals, weights = self._summed(heights + volumes)
        return totals, beliefs._replace(weights=weights), mode

    def _around(self, point: np.ndarray, mode: Mode) -> tuple[Slopes, Mode]:
        totals, beliefs, mode = self._weighed(point, mode)
        terms, loadings, (groups, width) = self.terms, self.terms.loadings(point), self.terms.shapes[0]
        weights = np.where(beliefs.weights > NEGLIGIBLE, beliefs.weights, 0)
        used = weights.any(axis=1)
        standard, weights = rule(width, self.refinement).nodes[used], weights[used]
        nodes = np.where(weights[..., None] > 0, beliefs.nodes[used], beliefs.modes)
        calls = (
            (self._deviations(point, z), w[terms.groups[0]]) for z, w in zip(nodes, weights, strict=True)
        )
        slopes = self.units.slopes(point, calls)
        pulls = np.array([terms.gathered(loadings.T @ x.deviations) for x in slopes]).reshape(nodes.shape)
        gradient = np.sum([x.point for x in slopes], axis=0) if slopes else 0 * point
        gradient[terms.spreads] += (pulls * nodes).sum(axis=(0, 1))

        by_node, spectrum = pulls - weights[..., None] * nodes, mode.curvature.first
        first = spectrum.power_gradient(-0.5, np.tensordot(by_node, standard, (0, 0)))
        first -= weights.sum(axis=0)[:, None, None] * spectrum.log_determinant_gradient() / 2
        by_curvature = Blocks(first, np.zeros((groups, width, 0)), np.zeros((0, 0)))
        through = gradient_through(self.units, terms, point, mode, by_node.sum(axis=0).ravel(), by_curvature)
        by_deviations = sum((x.deviations for x in slopes), through.deviations)
        return Slopes(totals, gradient + through.point, by_deviations), mode

    def _deviations(self, point: np.ndarray, z: np.ndarray) -> np.ndarray:
        return np.asarray((self.terms.loadings(point) @ z.T)[:, self.terms.groups[0]])


class Crossed(AroundMode):
    """For crossed factors. At `refinement` 0 it is Laplace's approximation, at the mode ẑ of all the effects:

        log L  ≈  log P(responses | ẑ) - ẑ² / 2 - log |H| / 2

    Beyond that, the first factor, which has the fewest trials for each effect, is integrated by `Quadrature`.
    The formula then covers the other factors alone, and H is their Schur complement.
    """

    def logs(self, point: np.ndarray) -> np.ndarray:
        if (mode := self.mode(point)) is None:
            return np.array([-inf])
        first = self._first_factor(point, mode).logs(point) if self.refinement else mode.slopes.logs
        return np.array([first.sum() + self._approximated(mode)[0]])

    def beliefs(self, point: np.ndarray) -> dict[str, Beliefs]:
        """Each group's own normal posterior, without its correlation with the others."""
        if (mode := self.mode(point)) is None:
            return {}
        covariance, found = mode.curvature.log_determinant()[1], []
        places = self.terms.by_factor(np.arange(self.terms.size) - covariance.first[..., 0].size)
        for n, (modes, own) in enumerate(zip(self.terms.by_factor(mode.z), places, strict=True)):
            blocks = covariance.rest[own[:, :, None], own[:, None]] if n else covariance.first
            weights = np.exp(rule(modes.shape[1], 1).log_weights)[:, None] * np.ones(len(modes))
            found.append(Beliefs(modes, square_root(blocks), 1, weights))
        return dict(zip(self.terms.factors, found, strict=True))

    def _around(self, point: np.ndarray, mode: Mode) -> tuple[Slopes, Mode]:
        terms, slopes = self.terms, mode.slopes
        if self.refinement:
            first = self._first_factor(point, mode)
            slopes = first._around(point, first.mode(point) or mode)[0]
        value, z, by_curvature = self._approximated(mode)
        pulls = terms.loadings(point).T @ slopes.deviations
        pulls[: terms.shapes[0][1] * bool(self.refinement)] = 0
        through = gradient_through(self.units, terms, point, mode, terms.gathered(pulls) - z, by_curvature)
        gradient = slopes.point + through.point
        gradient[terms.spreads] += (pulls * z[terms.index]).sum(axis=1)
        return Slopes(slopes.logs.sum() + value, gradient, slopes.deviations + through.deviations), mode

    def _approximated(self, mode: Mode) -> tuple[float, np.ndarray, Blocks]:
        """-ẑ² / 2 - log |H| / 2; ẑ, with zeros for what quadrature covers; and the gradient by H."""
        z = mode.z.copy()
        self.terms.by_factor(z)[0][:] *= not self.refinement
        log_determinant, gradient = mode.curvature.log_determinant(with_first=not self.refinement)
        return float(-(z @ z + log_determinant) / 2), z, Blocks(*(-block / 2 for block in gradient))

    def _first_factor(self, point: np.ndarray, mode: Mode) -> Quadrature:
        """The integral over the first factor, with the others at their modes."""
        first, width = self._quadrature.refined(self.refinement), self.terms.shapes[0][1]
        first.start = self.terms.by_factor(mode.z)[0].ravel()
        first.units.offset = self.terms.loadings(point)[:, width:] @ mode.z[self.terms.index[width:]]
        return first

    @cached_property
    def _quadrature(self) -> Quadrature:
        quadrature = Quadrature(self.likelihood, self.included)
        quadrature.terms = Terms(self.likelihood, first_only=True)
        return quadrature


def marginal(likelihood: Likelihood, included: np.ndarray | bool = True) -> Marginal:
    """The objective that suits this likelihood's effects, at refinement 0."""
    if not likelihood.effects.varying:
        return Marginal(likelihood, included)
    return (Crossed if likelihood.effects.factors[1:] else Quadrature)(likelihood, included)


def square_root(matrices: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eigh(matrices)
    return np.asarray(vectors * np.sqrt(values.clip(0))[..., None, :] @ vectors.mT)
