"""The full posterior, by NumPyro's No-U-Turn sampler."""

from collections.abc import Mapping
from importlib import import_module
from math import inf, isfinite, log
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as distributions
from numpyro.diagnostics import split_gelman_rubin
from numpyro.distributions import constraints, transforms

from gricean.core.arrays import Array
from gricean.core.errors import InputError, listing
from gricean.fitting.experiment import Experiment
from gricean.fitting.expressions import Free
from gricean.fitting.likelihood import counted

DEVIATIONS = "participant_deviations"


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


def sample(
    experiment: Experiment,
    priors: Mapping[str, Any],
    draws: int,
    warmup: int,
    chains: int,
    seed: int,
    pointwise: bool,
) -> tuple[Any, list[str]]:
    """ArviZ's container of the draws, and any reasons to distrust them."""
    arviz = import_module("arviz")  # slow, and its annotations differ between releases

    parameters = experiment.parameters
    if not parameters.size:
        raise InputError("The model has no free parameters, so there is no posterior.")
    if min(draws, warmup) < 4 or chains < 1:
        raise InputError("Sampling needs at least one chain, and at least 4 draws and 4 warm-up steps.")
    for name, prior in priors.items():
        parameters.index(name)
        is_numpyro = isinstance(prior, distributions.Distribution)
        if not (is_numpyro and prior.shape() == () and not prior.is_discrete):
            raise InputError(
                f"The prior of {name!r} must be a continuous NumPyro distribution over one number."
            )

    with jax.enable_x64():
        spreads = {parameters.names[n]: distributions.HalfNormal(1.0) for n in experiment.likelihood.spreads}
        chosen = {free.name: default_prior(free) for free in parameters.scalars} | spreads | dict(priors)
        chosen = {free.name: _within_bounds(free, chosen[free.name]) for free in parameters.scalars}
        kernel = numpyro.infer.NUTS(
            lambda: _program(experiment, chosen, pointwise),
            dense_mass=parameters.size <= 30 and not experiment.varying,
            target_accept_prob=0.9,
            init_strategy=numpyro.infer.init_to_uniform(radius=1),
        )
        run = numpyro.infer.MCMC(
            kernel,
            num_warmup=warmup,
            num_samples=draws,
            num_chains=chains,
            chain_method=lambda chain: lambda starts: jax.lax.map(chain, starts),  # compiled only once
            progress_bar=False,
        )
        run.run(jax.random.key(seed))
        people = {experiment.by: list(experiment.people)} if experiment.varying else {}
        dimensions = {f"{name}[{experiment.by}]": [experiment.by] for name in experiment.varying}
        result = arviz.from_numpyro(run, coords=people, dims=dimensions, log_likelihood=pointwise)
        return result, _diagnostics(run, parameters.names)


def _program(experiment: Experiment, priors: Mapping[str, Any], pointwise: bool) -> None:
    parameters, likelihood, batches = experiment.parameters, experiment.likelihood, experiment.batches()
    scalars = [numpyro.sample(name, priors[name]) for name in parameters.names]
    coordinates = jnp.array([parameters.unconstrain(jnp, n, value) for n, value in enumerate(scalars)])
    weights = [
        numpyro.sample(net.name, distributions.Normal(0, (net.decay or 0.01) ** -0.5).expand([net.size]))
        for net in parameters.networks
    ]
    points = jnp.concat([coordinates, *weights])[None]
    if experiment.varying:
        shape = [len(experiment.people), len(experiment.varying)]
        deviations = numpyro.sample(DEVIATIONS, distributions.Normal().expand(shape))
        points = likelihood.individuals(points[0], deviations)
        values = jax.vmap(lambda point: parameters.values(jnp, point))(points)
        for name, n in zip(experiment.varying, likelihood.varying, strict=True):
            numpyro.deterministic(f"{name}[{experiment.by}]", values[:, n])

    outcomes = jax.vmap(likelihood.outcomes, (0, None))(points, batches)
    pairs = zip(outcomes, batches, strict=True)
    logs = [outcome.logs[batch.person, np.arange(len(batch.person))] for outcome, batch in pairs]
    counts = [batch.count for batch in batches]
    if pointwise:
        logs, counts = [x[rows] for x, rows in zip(logs, experiment.merged, strict=True)], [experiment.count]
    numpyro.factor("trials", counted(jnp.concat(logs), np.concatenate(counts)))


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


def _diagnostics(run: Any, names: list[str]) -> list[str]:
    notes, chains = [], run.get_samples(group_by_chain=True)
    if unmixed := [name for name in names if not split_gelman_rubin(np.asarray(chains[name])) < 1.02]:
        notes.append(f"The chains disagree about {listing(unmixed)} (R-hat above 1.02). Take more draws.")
    if divergent := int(run.get_extra_fields()["diverging"].sum()):
        notes.append(f"{divergent:,} draws diverged, so the posterior may be biased. Give tighter priors.")
    return notes
