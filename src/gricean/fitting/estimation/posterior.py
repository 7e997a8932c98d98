"""The full posterior of a fit, in ArviZ's container."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numpyro.diagnostics import split_gelman_rubin

from gricean.core.arrays import Array
from gricean.core.errors import InputError, listing
from gricean.fitting.estimation.priors import Priors
from gricean.fitting.estimation.sampler import Sampler
from gricean.fitting.estimation.standardised import Standardised
from gricean.fitting.likelihood.conditional import counted
from gricean.fitting.likelihood.marginal import Marginal


def sample(
    objective: Marginal, point: np.ndarray, priors: Mapping[str, Any], sampler: Sampler, pointwise: bool
) -> tuple[Any, list[str]]:
    """The draws, starting from the fit's `point`, and any reasons to distrust them."""
    arviz = import_module("arviz")  # slow, and its annotations differ between releases

    likelihood = objective.likelihood
    if not likelihood.parameters.size:
        raise InputError("The model has no free parameters, so there is no posterior.")
    with jax.enable_x64():
        posterior = _Posterior(objective, Standardised(objective, Priors(likelihood, priors), point))
        vectors, statistics = sampler.run(posterior.potential, posterior.size)

        def of_draws(function: Any) -> Any:
            found = jax.jit(lambda flat: jax.lax.map(function, flat))(vectors.reshape(-1, posterior.size))
            return jax.tree.map(
                lambda x: np.reshape(np.asarray(x), (*vectors.shape[:2], *x.shape[1:])), found
            )

        variables = dict(zip(posterior.names, of_draws(posterior.variables), strict=True))
        groups = {"posterior": variables, "sample_stats": statistics}
        if pointwise:
            groups["log_likelihood"] = {"trials": of_draws(posterior.pointwise)}
    labels = {
        "coords": {by: list(own) for by, own in likelihood.groups.items()},
        "dims": {f"{name}[{by}]": [by] for name, by in likelihood.effects.varying},
    }
    is_old = arviz.__version__.startswith("0.")  # which takes the groups as keywords
    result = arviz.from_dict(**groups, **labels) if is_old else arviz.from_dict(groups, **labels)
    return result, _diagnostics({name: variables[name] for name in likelihood.parameters.names}, statistics)


class _Posterior:
    """Functions of a `Standardised` vector."""

    def __init__(self, objective: Marginal, space: Standardised) -> None:
        self._likelihood, self._terms, self._space, self.size = (
            objective.likelihood,
            objective.terms,
            space,
            space.size,
        )
        self._batches, parameters = self._likelihood.batches(), self._likelihood.parameters
        effects = self._likelihood.effects
        self.names = [*parameters.names, *(network.name for network in parameters.networks)]
        self.names += [f"share[{kind.name}]" for kind in self._likelihood.kinds[1:]]
        self.names += [
            f"{name}[{by}]" for by in self._terms.factors for name, own in effects.varying if own == by
        ]

    def potential(self, vector: Array) -> Array:
        point, z, density = self._space.at(vector)
        return -density - self._independent_logs(point, z).sum()

    def variables(self, vector: Array) -> list[Array]:
        """In the order of `names`: parameters, networks' weights, shares, and each group's own values."""
        parameters, terms = self._likelihood.parameters, self._terms
        point, z, _ = self._space.at(vector)
        ends = np.cumsum([len(parameters.names), *(network.size for network in parameters.networks)])
        shares = jnp.exp(self._likelihood.conditional.log_shares(point))
        found = [*parameters.values(jnp, point), *jnp.split(point, ends)[1:-1], *shares[1:]]
        for name, places, loading in zip(
            terms.names, terms.index, terms.loadings(point).sum(axis=0), strict=True
        ):
            which = np.array(parameters.index(name))
            found.append(
                parameters.constrain(jnp, which, point[which] + loading * z[np.unique(places % len(z))])
            )
        return found

    def pointwise(self, vector: Array) -> Array:
        likelihood = self._likelihood
        point, z, _ = self._space.at(vector)
        if likelihood.effects.latent:
            return self._independent_logs(point, z)
        logs = likelihood.conditional.logs_of(point, self._deviations(point, z), self._batches)
        rows = [own[merged.response] for own, merged in zip(logs, likelihood.merged, strict=True)]
        return counted(jnp.concat(rows), likelihood.count)

    def _independent_logs(self, point: Array, z: Array) -> Array:
        """Each unit's log-likelihood or, in a mixture, each participant's."""
        likelihood = self._likelihood
        logs = likelihood.conditional.unit_logs(point, self._deviations(point, z), self._batches)
        if not (by := likelihood.effects.latent):
            return logs
        return jax.nn.logsumexp(
            jax.ops.segment_sum(logs.T, likelihood.levels[0], len(likelihood.groups[by])), axis=1
        )

    def _deviations(self, point: Array, z: Array) -> Array:
        none = self._likelihood.no_deviations()
        return (
            (self._terms.loadings(point) @ z[self._terms.index % len(z)]).reshape(none.shape)
            if len(z)
            else none
        )


def _diagnostics(scalars: Mapping[str, np.ndarray], statistics: Mapping[str, np.ndarray]) -> list[str]:
    notes = []
    if unmixed := [name for name, chains in scalars.items() if not split_gelman_rubin(chains) < 1.02]:
        notes.append(f"The chains disagree about {listing(unmixed)} (R-hat above 1.02). Take more draws.")
    if divergent := int(statistics["diverging"].sum()):
        notes.append(f"{divergent:,} draws diverged, so the posterior may be biased. Give tighter priors.")
    return notes
