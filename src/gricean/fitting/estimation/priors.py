"""The priors of a fit's parameters, over the real numbers that a sampler moves in."""

from collections.abc import Mapping
from math import inf, isfinite, log
from typing import Any

import jax.numpy as jnp
import numpy as np
import numpyro.distributions as distributions
from numpyro.distributions import constraints, transforms

from gricean.core.arrays import Array
from gricean.core.errors import InputError
from gricean.fitting.kinds import sticks_of
from gricean.fitting.likelihood.likelihood import Likelihood
from gricean.fitting.parameters.expressions import Free


class Priors:
    """A *position* is like a point, but each scalar is unconstrained for its prior, which may be narrower."""

    def __init__(self, likelihood: Likelihood, given: Mapping[str, Any]) -> None:
        self._parameters = parameters = likelihood.parameters
        for name, prior in given.items():
            parameters.index(name)
            if not (
                isinstance(prior, distributions.Distribution)
                and prior.shape() == ()
                and not prior.is_discrete
            ):
                raise InputError(
                    f"The prior of {name!r} must be a continuous NumPyro distribution over one number."
                )
        effects, sticks = likelihood.effects, sticks_of(likelihood.kinds)
        chosen = {free.name: default_prior(free) for free in parameters.scalars}
        chosen |= {free.name: distributions.HalfNormal(1.0) for free in effects.spreads}
        chosen |= {name: distributions.Normal(0.0, 2.5 * unit) for name, unit in effects.units.items()}
        chosen |= {x.name: distributions.Beta(1.0, float(len(sticks) - n)) for n, x in enumerate(sticks)}
        self._priors = [
            _within_bounds(free, given.get(free.name, chosen[free.name])) for free in parameters.scalars
        ]
        self._transforms = [transforms.biject_to(prior.support) for prior in self._priors]
        self._precisions = np.where(parameters.decay > 0, parameters.decay, 0.01)[len(self._priors) :]

    def at(self, position: Array) -> tuple[Array, Array]:
        """The point, and the log density of the position."""
        weights, coordinates = position[len(self._priors) :], []
        density = -self._precisions @ weights**2 / 2
        for n, (prior, transform) in enumerate(zip(self._priors, self._transforms, strict=True)):
            value = transform(position[n])
            density += prior.log_prob(value) + transform.log_abs_det_jacobian(position[n], value)
            coordinates.append(self._parameters.unconstrain(jnp, n, value))
        return jnp.concat([jnp.array(coordinates), weights]), density

    def position(self, point: Array) -> Array:
        """Where this point is. A value that its prior rules out goes to the middle."""
        values = self._parameters.values(jnp, point)
        scalars = jnp.array(
            [transform.inv(value) for transform, value in zip(self._transforms, values, strict=True)]
        )
        allowed = jnp.array([x.support(v) for x, v in zip(self._priors, values, strict=True)], bool)
        return jnp.concat([jnp.where(allowed & jnp.isfinite(scalars), scalars, 0.0), point[len(values) :]])


def default_prior(free: Free) -> Any:
    """Uniform between two bounds; log-normal from one; normal with none. The last two centre on the start."""
    low, high = free.bounds
    if isfinite(low) and isfinite(high):
        return distributions.Uniform(low, high)
    if not (isfinite(low) or isfinite(high)):
        return distributions.Normal(free.first, 5 * max(1, abs(free.first)))
    bound, side = (low, 1.0) if isfinite(low) else (high, -1.0)
    distance = distributions.LogNormal(log(abs(free.first - bound)), 2.0)
    shift = transforms.AffineTransform(bound, side, domain=constraints.positive)
    return distributions.TransformedDistribution(distance, shift)


def _within_bounds(free: Free, prior: Any) -> Any:
    """The prior, truncated to the parameter's bounds if it reaches past them."""
    least, most = getattr(prior.support, "lower_bound", -inf), getattr(prior.support, "upper_bound", inf)
    low, high = free.bounds
    if low <= least and most <= high:
        return prior
    low, high = max(low, least), min(high, most)
    if low >= high:
        raise InputError(f"The prior of {free.name!r} lies wholly outside its bounds.")
    within = constraints.interval(low, high)
    if not isfinite(high - low):
        within = constraints.greater_than(low) if isfinite(low) else constraints.less_than(high)
    return _Truncated(prior, within)


class _Truncated(distributions.ImproperUniform):  # type: ignore[misc]
    """A prior's density, unnormalised, on part of its support."""

    def __init__(self, prior: Any, support: Any) -> None:
        super().__init__(support, (), ())
        self._prior = prior

    def log_prob(self, value: Array) -> Array:
        return self._prior.log_prob(value)
