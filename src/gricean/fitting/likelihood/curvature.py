"""The random effects as one vector z of standard normals, and the curvature of their log posterior.

The factor with the most effects comes first in z. Its groups do not touch each other, so its part of the
curvature is a small block for each group. The other factors are solved for in its Schur complement.
"""

from typing import NamedTuple

import numpy as np

from gricean.core.arrays import Array, namespace
from gricean.core.errors import InputError
from gricean.fitting.likelihood.likelihood import Likelihood

MAX_CROSSED = 3_000
MAX_PAIRS = 50_000_000
FLOOR = 0.5
"""The prior alone has curvature 1. Below that, an eigenvalue's log levels off at minus this, so that a nearly
flat mode cannot pass for a high likelihood."""


class Terms:
    """A *term* is one parameter's effect by one factor. Arrays over units run through all the kinds.

    With `first_only`, the other factors are left out.

    Attributes:
        index: Terms × units: where each unit's effects are in z.
        shapes: For each factor, in the order of z, its groups and terms.
    """

    def __init__(self, likelihood: Likelihood, first_only: bool = False) -> None:
        effects, parameters, kinds = likelihood.effects, likelihood.parameters, len(likelihood.kinds)
        members = {by: [n for n, x in enumerate(effects.varying) if x[1] == by] for by in effects.factors}
        sizes = {by: kinds * len(labels) for by, labels in likelihood.groups.items()}
        self.factors = sorted(effects.factors, key=lambda by: -sizes[by] * len(members[by]))[
            : first_only or None
        ]
        self.shapes = [(sizes[by], len(members[by])) for by in self.factors]
        order = [n for by in self.factors for n in members[by]]
        self.names = [effects.varying[n][0] for n in order]
        self.spreads = np.array([parameters.index(effects.spreads[n].name) for n in order], int)
        self._targets = np.equal.outer(np.array(effects.random, str), np.array(self.names, str))
        self._units = parameters.units[list(map(parameters.index, self.names))]
        self.groups, index, self.size = [], [], 0
        for by, (groups, terms) in zip(self.factors, self.shapes, strict=True):
            levels = likelihood.levels[effects.factors.index(by)]
            self.groups.append(np.add.outer(np.arange(kinds) * groups // kinds, levels).ravel())
            index += [self.size + self.groups[-1] * terms + term for term in range(terms)]
            self.size += groups * terms
        self.index = np.array(index, int).reshape(len(order), kinds * likelihood.levels.shape[1])

    def check_size(self) -> None:
        first = int(np.prod(self.shapes[0]))
        if (rest := self.size - first) > MAX_CROSSED or first * rest > MAX_PAIRS:
            raise InputError(
                f"There are {first:,} random effects of {self.factors[0]!r}, crossed with {rest:,} others. "
                f"The limits are {MAX_CROSSED:,} others, and {MAX_PAIRS:,} pairs."
            )

    def loadings(self, point: Array) -> Array:
        """Parameters × terms: from a unit's part of z to its deviations."""
        return self._targets * namespace(point).exp(point[self.spreads]) / self._units

    def by_factor(self, z: np.ndarray) -> list[np.ndarray]:
        """z as groups × terms, for each factor."""
        ends = np.cumsum([0, *(groups * terms for groups, terms in self.shapes)])
        return [z[a:b].reshape(shape) for a, b, shape in zip(ends, ends[1:], self.shapes, strict=False)]

    def gathered(self, by_unit: np.ndarray) -> np.ndarray:
        """From terms × units, the total for each entry of z."""
        return np.bincount(self.index.ravel(), by_unit.ravel(), self.size)


class Spectrum:
    """Symmetric matrices, with their eigenvalues held up by the `FLOOR`."""

    def __init__(self, matrices: np.ndarray) -> None:
        self.values, self.vectors = np.linalg.eigh(matrices)
        above, below = np.maximum(self.values, 1), np.tanh(np.minimum(self.values - 1, 0) / FLOOR)
        self.logs, self._slopes = np.log(above) + FLOOR * below, (1 - below**2) / above

    def rebuilt(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(self.vectors * values[..., None, :] @ self.vectors.mT)

    def power(self, exponent: float) -> np.ndarray:
        return self.rebuilt(np.exp(exponent * self.logs))

    def safe_inverse(self) -> np.ndarray:
        """The inverse or, in a direction that has no peak, something that leads uphill."""
        return self.rebuilt(1 / np.where(self.values > 0.01, self.values, 1 + abs(self.values)))

    def log_determinant_gradient(self) -> np.ndarray:
        return self.rebuilt(self._slopes)

    def power_gradient(self, exponent: float, weights: np.ndarray) -> np.ndarray:
        """The gradient of Σ `weights` · `power(exponent)` by the matrices (Daleckii and Krein's formula)."""
        powers = np.exp(exponent * self.logs)
        rises, runs = (x[..., :, None] - x[..., None, :] for x in (powers, self.values))
        slopes = np.broadcast_to((exponent * powers * self._slopes)[..., None], runs.shape).copy()
        np.divide(rises, runs, out=slopes, where=abs(runs) > 1e-7 * (1 + abs(self.values[..., None])))
        rotated = self.vectors.mT @ (weights + weights.mT) @ self.vectors / 2
        return np.asarray(self.vectors @ (slopes * rotated) @ self.vectors.mT)


class Blocks(NamedTuple):
    """A symmetric matrix over z, without the entries between two groups of the first factor."""

    first: np.ndarray
    """Groups × terms × terms."""
    cross: np.ndarray
    """Groups × terms × the rest of z."""
    rest: np.ndarray

    def at_units(self, terms: Terms) -> np.ndarray:
        """Units × terms × terms: the entries between each unit's own effects."""
        group, others, _ = _places(terms)
        width = self.first.shape[1]
        cross = self.cross[group[:, None, None], np.arange(width)[:, None], others[:, None]]
        return np.block(
            [[self.first[group], cross], [cross.mT, self.rest[others[:, :, None], others[:, None]]]]
        )


class Curvature:
    """H = I + the units' curvatures, given as units × terms × terms."""

    def __init__(self, terms: Terms, by_unit: np.ndarray) -> None:
        (groups, width), (group, others, rest) = terms.shapes[0], _places(terms)
        rows = group[:, None, None] * width + np.arange(width)[:, None]
        first = _summed(rows * width + np.arange(width), by_unit[:, :width, :width], (groups, width, width))
        self.first = Spectrum(np.eye(width) + first)
        self._cross = _summed(
            rows * rest + others[:, None], by_unit[:, :width, width:], (groups, width, rest)
        )
        pairs = others[:, :, None] * rest + others[:, None]
        self._rest = np.eye(rest) + _summed(pairs, by_unit[:, width:, width:], (rest, rest))
        self._inverse = self.first.safe_inverse()
        self._solved, complement = self._eliminated(self._inverse)
        self._rest_inverse = complement.safe_inverse()

    def solve(self, vector: np.ndarray) -> np.ndarray:
        """H⁻¹ · vector."""
        groups, width, _ = self._cross.shape
        first, rest = vector[: groups * width].reshape(groups, width), vector[groups * width :]
        rest = self._rest_inverse @ (rest - np.tensordot(first, self._solved, 2))
        return np.concatenate(
            [((self._inverse @ first[..., None])[..., 0] - self._solved @ rest).ravel(), rest]
        )

    def log_determinant(self, with_first: bool = True) -> tuple[float, Blocks]:
        """log |H| and its gradient by H, which is H⁻¹ wherever the `FLOOR` plays no part.

        Without the first factor's blocks, it is the log determinant of their Schur complement.
        """
        solved, complement = self._eliminated(self.first.power(-1))
        rest = complement.log_determinant_gradient()
        through_rest = -np.tensordot(self._cross, rest, 1) @ self._cross.mT
        first = with_first * self.first.log_determinant_gradient() + self.first.power_gradient(
            -1, through_rest
        )
        value = with_first * self.first.logs.sum() + complement.logs.sum()
        return float(value), Blocks(first, -np.tensordot(solved, rest, 1), rest)

    def _eliminated(self, inverse: np.ndarray) -> tuple[np.ndarray, Spectrum]:
        solved = inverse @ self._cross
        return solved, Spectrum(self._rest - np.tensordot(self._cross, solved, ([0, 1], [0, 1])))


def _places(terms: Terms) -> tuple[np.ndarray, np.ndarray, int]:
    """Each unit's group in the first factor, its places in the rest of z, and the length of that rest."""
    groups, width = terms.shapes[0]
    return terms.groups[0], terms.index[width:].T - groups * width, terms.size - groups * width


def _summed(places: np.ndarray, values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return np.bincount(places.ravel(), values.ravel(), int(np.prod(shape))).reshape(shape)
