"""How a model's prediction becomes a response: a choice, a rating, or a measure of the user's own.

Each scale has `numbers()`, its parameters. Its other methods take one prediction for each trial, and those
parameters' values as an array of parameters × trials.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from itertools import accumulate
from typing import Any

import numpy as np

from gricean.core.arrays import Array, is_numpy, namespace
from gricean.core.errors import InputError
from gricean.fitting.parameters.expressions import Cell, Free
from gricean.fitting.parameters.functions import differentiable, free_arguments, required_arguments


@dataclass(frozen=True)
class ForcedChoice:
    """The prediction is the log probability of the response."""

    def numbers(self) -> list[Cell]:
        return []

    def log_likelihood(self, predicted: Array, ratings: Array, numbers: Array) -> Array:
        return predicted

    def mean(self, predicted: Array, numbers: Array) -> Array:
        return namespace(predicted).exp(predicted)


@dataclass(frozen=True)
class Slider:
    """The rating, from 0 to 1, is Normal(prediction, noise). What falls beyond an end is recorded there."""

    noise: Cell

    def numbers(self) -> list[Cell]:
        return [self.noise]

    def log_likelihood(self, predicted: Array, ratings: Array, numbers: Array) -> Array:
        xp = namespace(predicted)
        z = (ratings - predicted) / numbers[0]
        at_end = _log_cdf(xp.where(ratings == 0, z, -z))
        return xp.where((ratings == 0) | (ratings == 1), at_end, _log_density(z) - xp.log(numbers[0]))

    def mean(self, predicted: Array, numbers: Array) -> Array:
        xp = namespace(predicted)

        def excess(z: Array) -> Array:
            return z * xp.exp(_log_cdf(z)) + xp.exp(_log_density(z))

        return numbers[0] * (excess(predicted / numbers[0]) - excess((predicted - 1) / numbers[0]))

    def draw(self, random: np.random.Generator, predicted: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        return np.clip(random.normal(predicted, numbers[0]), 0, 1)


@dataclass(frozen=True)
class Likert:
    """The rating says between which free thresholds Normal(prediction, noise) falls: an ordered probit."""

    noise: Cell
    levels: tuple[Any, ...]

    def numbers(self) -> list[Cell]:
        step = 1 / (len(self.levels) - 1)
        widths = [Free(f"width[{level}]", step, low=0) for level in self.levels[1:-1]]
        return [self.noise, *accumulate([Free(f"top[{self.levels[0]}]", step / 2), *widths])]

    def log_likelihood(self, predicted: Array, ratings: Array, numbers: Array) -> Array:
        xp, last = namespace(predicted), len(self.levels) - 1
        level, trial = xp.round(ratings * last).astype(int), np.arange(len(ratings))
        thresholds = numbers[level, trial], numbers[xp.minimum(level + 1, last), trial]
        lower, upper = ((threshold - predicted) / numbers[0] for threshold in thresholds)
        bottom = xp.where(level == 0, -40 - abs(upper), lower)
        top = xp.where(level == last, 40 + abs(lower), upper)
        # Φ(top) - Φ(bottom), taken in the lower tail, where it does not cancel.
        larger, smaller = _log_cdf(xp.minimum(top, -bottom)), _log_cdf(xp.minimum(bottom, -top))
        return larger + xp.log(-xp.expm1(smaller - larger))

    def mean(self, predicted: Array, numbers: Array) -> Array:
        passed = [_log_cdf((predicted - top) / numbers[0]) for top in numbers[1 : len(self.levels)]]
        return sum(map(namespace(predicted).exp, passed)) / len(passed)

    def draw(self, random: np.random.Generator, predicted: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        passed = random.normal(predicted, numbers[0]) > numbers[1 : len(self.levels)]
        return np.asarray(passed.mean(axis=0))


@dataclass(frozen=True)
class Link:
    """A user's function of one trial's prediction. Its other arguments are `parameters` and `columns`."""

    function: Callable[..., Any]

    @cached_property
    def parameters(self) -> dict[str, Free]:
        return free_arguments(self.function)

    @cached_property
    def columns(self) -> list[str]:
        return required_arguments(self.function, skipped=1)

    def apply(self, use: Callable[..., Array], predicted: Array, numbers: Array, *more: Array) -> Array:
        """For each trial, `use(the function's result, *more)`. The last `numbers` are its arguments."""
        import jax

        names = [*self.parameters, *self.columns]

        def one(prediction: Array, arguments: Array, *rest: Array) -> Array:
            return use(self.function(prediction, **dict(zip(names, arguments, strict=True))), *rest)

        with differentiable("The link"):
            return jax.vmap(one)(predicted, numbers[len(numbers) - len(names) :].T, *more)


@dataclass(frozen=True)
class Measure:
    """The response has the NumPyro distribution that the `link` returns."""

    link: Link

    def numbers(self) -> list[Cell]:
        return []

    def log_likelihood(self, predicted: Array, ratings: Array, numbers: Array) -> Array:
        return self.link.apply(
            lambda made, rating: _checked(made).log_prob(rating), predicted, numbers, ratings
        )

    def mean(self, predicted: Array, numbers: Array) -> Array:
        return self.link.apply(lambda made: _checked(made).mean, predicted, numbers)

    def draw(self, random: np.random.Generator, predicted: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        import jax

        with jax.enable_x64():
            keys = jax.random.split(jax.random.key(random.integers(2**32)), len(predicted))
            return np.asarray(
                self.link.apply(lambda made, key: _checked(made).sample(key), predicted, numbers, keys)
            )


Scale = ForcedChoice | Slider | Likert | Measure


def _checked(made: Any) -> Any:
    if not (hasattr(made, "log_prob") and made.shape() == ()):
        raise InputError("The link of a measure must return a NumPyro distribution over one number.")
    return made


def _log_density(z: Array) -> Array:
    return -(z**2 + np.log(2 * np.pi)) / 2


def _log_cdf(z: Array) -> Array:
    return import_module("scipy.special" if is_numpy(z) else "jax.scipy.special").log_ndtr(z)
