"""The likeliest random effects at a point, and how a function of them changes with the point.

Only first derivatives are compiled. The second and third are differences of those, taken for all units at
once, which needs no more calls for a thousand participants than for one.
"""

from collections.abc import Iterable
from typing import NamedTuple

import jax
import numpy as np

from gricean.fitting.likelihood.curvature import Blocks, Curvature, Terms
from gricean.fitting.likelihood.likelihood import Likelihood

MAX_STEPS = 60
FIRST_STEP, SECOND_STEP = 1e-6, 5e-4
"""The steps of a first and of a second difference."""


class Slopes(NamedTuple):
    """Each unit's log-likelihood, and their weighted sum's gradients."""

    logs: np.ndarray
    point: np.ndarray
    deviations: np.ndarray


class Units:
    """A likelihood's `Conditional` on its `included` rows. Arrays over units run through all the kinds."""

    def __init__(self, likelihood: Likelihood, included: np.ndarray | bool = True) -> None:
        self._conditional, self._shape = likelihood.conditional, likelihood.no_deviations().shape
        self.offset = likelihood.no_deviations().reshape(self._shape[0], self._shape[1] * self._shape[2])
        """What is added to all deviations."""
        self._ones = np.ones(self.offset.shape[1])
        with jax.enable_x64():
            self._batches = jax.device_put(likelihood.batches(included))

    def logs(self, point: np.ndarray, deviations: Iterable[np.ndarray]) -> np.ndarray:
        """Each unit's log-likelihood, in a row for each of several arrays of deviations."""
        with jax.enable_x64():
            found = [self._conditional.logs(point, self._shaped(x), self._batches) for x in deviations]
        return np.array([np.asarray(logs).ravel() for logs in found])

    def slopes(
        self, point: np.ndarray, calls: Iterable[tuple[np.ndarray, np.ndarray | None]]
    ) -> list[Slopes]:
        """For each pair of deviations and weights on the units. None weighs each by 1."""
        with jax.enable_x64():
            found = [
                self._conditional.gradients(point, self._shaped(x), self._batches, self._weights(weights))
                for x, weights in calls
            ]
        return [
            Slopes(np.asarray(logs).ravel(), np.array(by_point), np.asarray(rest).reshape(self.offset.shape))
            for logs, by_point, rest in found
        ]

    def _shaped(self, deviations: np.ndarray) -> np.ndarray:
        return np.reshape(deviations + self.offset, self._shape)

    def _weights(self, weights: np.ndarray | None) -> np.ndarray:
        return (self._ones if weights is None else weights).reshape(self._shape[1:])


class Mode(NamedTuple):
    z: np.ndarray
    slopes: Slopes
    information: np.ndarray
    """Units × parameters × parameters: minus the second derivatives of each unit by its deviations."""
    curvature: Curvature


def find_mode(units: Units, terms: Terms, point: np.ndarray, z: np.ndarray) -> Mode | None:
    """Newton's method from z, or None if the likelihood is undefined there.

    With a single factor, each group halves its own steps. The curvature is reused once the steps are short.
    """
    loadings, (groups, width) = terms.loadings(point), terms.shapes[0]
    alone = len(terms.shapes) == 1
    owner = np.arange(terms.size) // width * alone
    unit_owner = terms.groups[0] * alone

    def at(z: np.ndarray) -> tuple[Slopes, np.ndarray]:
        (slopes,) = units.slopes(point, [(loadings @ z[terms.index], None)])
        logs = np.where(np.isfinite(slopes.deviations).all(axis=0), slopes.logs, np.nan)
        return slopes, np.bincount(unit_owner, logs, groups) - np.bincount(owner, z**2, groups) / 2

    def mode_at(z: np.ndarray, slopes: Slopes) -> Mode:
        steps = FIRST_STEP * np.eye(len(loadings))[..., None]
        moved = units.slopes(point, [(loadings @ z[terms.index] + step, None) for step in steps])
        change = np.nan_to_num(
            slopes.deviations - np.array([x.deviations for x in moved]), posinf=0, neginf=0
        )
        information = (change + change.swapaxes(0, 1)).transpose(2, 0, 1) / (2 * FIRST_STEP)
        return Mode(z, slopes, information, Curvature(terms, loadings.T @ information @ loadings))

    slopes, heights = at(z)
    if np.isnan(heights).any() or not np.isfinite(loadings).all():
        return None
    mode, last = mode_at(z, slopes), np.inf
    for _ in range(MAX_STEPS):
        gradient = terms.gathered(loadings.T @ slopes.deviations) - z
        step = mode.curvature.solve(gradient)
        gain = np.bincount(owner, gradient * step).max()
        if gain < 1e-14:
            break
        if mode.z is not z and gain > min(last / 30, 1e-2):
            mode, last = mode_at(z, slopes), np.inf
            continue
        longest = np.zeros(groups)
        np.maximum.at(longest, owner, abs(step))
        lengths = 2 / np.maximum(longest, 2)
        for halvings in range(1, 13):
            slopes, reached = at(moved := z + step * lengths[owner])
            if not (worse := ~(reached >= heights - 1e-10 * (1 + abs(heights)))).any():
                break
            lengths[worse] *= 0.5 ** (1 + halvings // 3) if halvings < 11 else 0
        z, heights, last = moved, reached, gain
    return mode if mode.z is z else mode_at(z, slopes)


def gradient_through(
    units: Units, terms: Terms, point: np.ndarray, mode: Mode, by_mode: np.ndarray, by_curvature: Blocks
) -> Slopes:
    """For a function of the mode and its curvature: from its gradients by those, its gradients by the point
    and by the units' `offset`."""
    loadings, effects = terms.loadings(point), mode.z[terms.index]
    deviations, weights = loadings @ effects, loadings @ by_curvature.at_units(terms)

    # The curvature changes with the point and with the mode: third derivatives, along each eigenvector.
    sizes, directions = np.linalg.eigh(weights @ loadings.T)
    calls = [(deviations, 2 * sizes.sum(axis=1) / SECOND_STEP**2)]
    for size, direction in zip(sizes.T, directions.transpose(2, 1, 0), strict=True):
        calls += [
            (deviations + side * direction, -size / SECOND_STEP**2) for side in (SECOND_STEP, -SECOND_STEP)
        ]
    third = units.slopes(point, calls)
    gradient, by_deviations = sum(x.point for x in third), sum(x.deviations for x in third)

    # The mode changes with the point, so as to keep its own gradient at zero.
    adjoint = mode.curvature.solve(by_mode + terms.gathered(loadings.T @ by_deviations))[terms.index]
    along = loadings @ adjoint
    step = SECOND_STEP / 10 / max(abs(along).max(), 1e-12)
    ahead, behind = units.slopes(point, [(deviations + side * along, None) for side in (step, -step)])
    gradient += (ahead.point - behind.point) / (2 * step)
    by_deviations += (ahead.deviations - behind.deviations) / (2 * step)

    by_loadings = by_deviations @ effects.T + mode.slopes.deviations @ adjoint.T
    by_loadings += 2 * (mode.information @ weights).sum(axis=0)
    gradient[terms.spreads] += (by_loadings * loadings).sum(axis=0)
    return Slopes(np.zeros(0), np.asarray(gradient), np.asarray(by_deviations))
