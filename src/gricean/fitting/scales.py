"""How a model's probability p becomes a response: a choice, or a rating on a slider or a Likert scale."""

from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax.scipy.special import log_ndtr

from gricean.core.arrays import Array
from gricean.fitting.expressions import Cell, Free


@dataclass(frozen=True)
class Choice:
    """The response is chosen with probability p."""

    def numbers(self) -> list[Cell]:
        """What the other methods need to be given values for."""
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
        z = (ratings - jnp.exp(logs)) / numbers[0]
        at_end = log_ndtr(jnp.where(ratings == 0, z, -z))
        return jnp.where((ratings == 0) | (ratings == 1), at_end, _log_density(z) - jnp.log(numbers[0]))

    def mean(self, probabilities: Array, numbers: Array) -> Array:
        def excess(z: Array) -> Array:
            return z * jnp.exp(log_ndtr(z)) + jnp.exp(_log_density(z))

        return numbers[0] * (excess(probabilities / numbers[0]) - excess((probabilities - 1) / numbers[0]))


@dataclass(frozen=True)
class Likert:
    """The rating is the interval in which Normal(p, noise) falls, between free thresholds (ordered probit)."""

    noise: Cell
    levels: tuple[Any, ...]

    def numbers(self) -> list[Cell]:
        step = 1 / (len(self.levels) - 1)
        widths = [Free(f"width[{level}]", step, low=0) for level in self.levels[1:-1]]
        return [self.noise, *accumulate([Free(f"top[{self.levels[0]}]", step / 2), *widths])]

    def log_likelihood(self, logs: Array, ratings: Array, numbers: Array) -> Array:
        level, last = jnp.round(ratings * (len(self.levels) - 1)).astype(int), len(self.levels) - 1
        bottom, top = (
            (numbers[n] - jnp.exp(logs)) / numbers[0] for n in (level, jnp.minimum(level + 1, last))
        )
        bottom, top = (
            jnp.where(level == 0, -40 - abs(top), bottom),
            jnp.where(level == last, 40 + abs(bottom), top),
        )
        # Φ(top) - Φ(bottom), taken in the lower tail, where it does not cancel.
        larger, smaller = log_ndtr(jnp.minimum(top, -bottom)), log_ndtr(jnp.minimum(bottom, -top))
        return larger + jnp.log(-jnp.expm1(smaller - larger))

    def mean(self, probabilities: Array, numbers: Array) -> Array:
        return jnp.exp(log_ndtr((probabilities[..., None] - numbers[1:]) / numbers[0])).mean(axis=-1)


Scale = Choice | Slider | Likert


def _log_density(z: Array) -> Array:
    return -(z**2 + np.log(2 * np.pi)) / 2
