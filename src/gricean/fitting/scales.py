"""How a model's probability p becomes a response: a choice, or a rating on a slider or a Likert scale."""

from dataclasses import dataclass
from importlib import import_module
from itertools import accumulate
from typing import Any

import numpy as np

from gricean.core.arrays import Array, is_numpy, namespace
from gricean.fitting.expressions import Cell, Free


@dataclass(frozen=True)
class ForcedChoice:
    """The response is chosen with probability p."""

    def numbers(self) -> list[Cell]:
        """The scale's parameters, whose values the other methods take as `numbers`."""
        return []

    def log_likelihood(self, logs: Array, ratings: Array, numbers: Array) -> Array:
        return logs

    def mean(self, probabilities: Array, numbers: Array) -> Array:
        """The expected response, from 0 to 1."""
        return probabilities


@dataclass(frozen=True)
class Slider:
    """The rating, from 0 to 1, is Normal(p, noise), and what falls beyond an end is recorded at that end."""

    noise: Cell

    def numbers(self) -> list[Cell]:
        return [self.noise]

    def log_likelihood(self, logs: Array, ratings: Array, numbers: Array) -> Array:
        xp = namespace(logs)
        z = (ratings - xp.exp(logs)) / numbers[0]
        at_end = _log_cdf(xp.where(ratings == 0, z, -z))
        return xp.where((ratings == 0) | (ratings == 1), at_end, _log_density(z) - xp.log(numbers[0]))

    def mean(self, probabilities: Array, numbers: Array) -> Array:
        xp = namespace(probabilities)

        def excess(z: Array) -> Array:
            return z * xp.exp(_log_cdf(z)) + xp.exp(_log_density(z))

        return numbers[0] * (excess(probabilities / numbers[0]) - excess((probabilities - 1) / numbers[0]))


@dataclass(frozen=True)
class Likert:
    """The rating says between which two free thresholds Normal(p, noise) falls: an ordered probit."""

    noise: Cell
    levels: tuple[Any, ...]

    def numbers(self) -> list[Cell]:
        step = 1 / (len(self.levels) - 1)
        widths = [Free(f"width[{level}]", step, low=0) for level in self.levels[1:-1]]
        return [self.noise, *accumulate([Free(f"top[{self.levels[0]}]", step / 2), *widths])]

    def log_likelihood(self, logs: Array, ratings: Array, numbers: Array) -> Array:
        xp = namespace(logs)
        level, last = xp.round(ratings * (len(self.levels) - 1)).astype(int), len(self.levels) - 1
        thresholds = numbers[level], numbers[xp.minimum(level + 1, last)]
        lower, upper = ((threshold - xp.exp(logs)) / numbers[0] for threshold in thresholds)
        bottom = xp.where(level == 0, -40 - abs(upper), lower)
        top = xp.where(level == last, 40 + abs(lower), upper)
        # Φ(top) - Φ(bottom), taken in the lower tail, where it does not cancel.
        larger, smaller = _log_cdf(xp.minimum(top, -bottom)), _log_cdf(xp.minimum(bottom, -top))
        return larger + xp.log(-xp.expm1(smaller - larger))

    def mean(self, probabilities: Array, numbers: Array) -> Array:
        xp = namespace(probabilities)
        return xp.exp(_log_cdf((probabilities[..., None] - numbers[1:]) / numbers[0])).mean(axis=-1)


Scale = ForcedChoice | Slider | Likert


def _log_density(z: Array) -> Array:
    return -(z**2 + np.log(2 * np.pi)) / 2


def _log_cdf(z: Array) -> Array:
    return import_module("scipy.special" if is_numpy(z) else "jax.scipy.special").log_ndtr(z)
