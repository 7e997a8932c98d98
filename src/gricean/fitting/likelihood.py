"""The log-likelihood of an experiment's design, as compiled functions of a point and the responses."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from gricean.core.arrays import Array
from gricean.core.model import Model
from gricean.fitting.expressions import Free
from gricean.fitting.parameters import Parameters
from gricean.fitting.task import Task


class Batch(NamedTuple):
    """One task's distinct conditions (`cells`, `mixture`), and its distinct responses (the rest)."""

    cells: Array
    mixture: Array
    condition: Array
    option: Array
    rating: Array
    person: Array
    count: Array


class Outcome(NamedTuple):
    """For each condition and option, the probability and the mean response; each response's log-likelihood."""

    probabilities: Array
    means: Array
    logs: Array


def spread_of(name: str) -> Free:
    return Free(f"sd({name})", low=0)


def parameters_of(model: Model, tasks: Sequence[Task], varying: Sequence[str]) -> Parameters:
    return Parameters(model.game, [*(x for task in tasks for x in task.numbers), *map(spread_of, varying)])


class Likelihood:
    """The parameters that are `varying` are normal across participants, on their unconstrained scales.

    A participant's own values are integrated out over fixed `nodes`, so the model is run once for each node,
    however many participants there are:  L = Π_participant Σ_node weight · Π_trial P(response | node).
    """

    def __init__(self, model: Model, tasks: tuple[Task, ...], varying: tuple[str, ...], people: int) -> None:
        self.tasks, self._people = tasks, people
        self.parameters = parameters = parameters_of(model, tasks, varying)
        self.varying = np.array([parameters.index(name) for name in varying], int)
        self.spreads = np.array([parameters.index(spread_of(name).name) for name in varying], int)
        self.nodes, self.log_weights = _quadrature(len(varying))
        self.loss_and_gradient = jax.jit(jax.value_and_grad(self._loss))
        self.at_nodes = jax.jit(self._at_nodes)

    @cached_property
    def _shifts(self) -> np.ndarray:
        shifts = np.zeros((len(self.varying), self.parameters.size))
        shifts[range(len(shifts)), self.varying] = 1 / self.parameters.units[self.varying]
        return shifts

    def individuals(self, point: Array, deviations: Array) -> Array:
        """A point for each row of `deviations`, which count standard deviations from the typical value."""
        spreads = self.parameters.values(point.__array_namespace__(), point)[self.spreads]
        return point + (deviations * spreads) @ self._shifts

    def outcomes(self, point: Array, batches: Sequence[Batch]) -> list[Outcome]:
        """What one participant would do."""
        game, numbers = self.parameters.fill(jnp, point)
        outcomes = []
        for task, batch in zip(self.tasks, batches, strict=True):
            own, numbers = numbers[: len(task.numbers)], numbers[len(task.numbers) :]
            logs = task.logs(game, own, batch.cells, batch.mixture)
            likelihood = task.scale.log_likelihood(logs[batch.condition, batch.option], batch.rating, own[2:])
            outcomes.append(Outcome(jnp.exp(logs), task.scale.mean(jnp.exp(logs), own[2:]), likelihood))
        return outcomes

    def _at_nodes(self, point: Array, batches: Sequence[Batch]) -> tuple[list[Outcome], Array]:
        """The outcomes at each node, and log(weight · likelihood) for each participant and node."""
        outcomes = jax.vmap(self.outcomes, (0, None))(self.individuals(point, self.nodes), batches)
        joint = jnp.broadcast_to(self.log_weights, (self._people, len(self.nodes)))
        for outcome, batch in zip(outcomes, batches, strict=True):
            joint = joint.at[batch.person].add(counted(outcome.logs, batch.count).T)
        return outcomes, joint

    def _loss(self, point: Array, batches: Sequence[Batch]) -> Array:
        joint = self._at_nodes(point, batches)[1]
        return self.parameters.decay @ point**2 / 2 - jax.nn.logsumexp(joint, axis=1).sum()


compiled = lru_cache(maxsize=8)(Likelihood)
"""Another experiment of the same design, on the same model, needs no compiling."""


def counted(logs: Array, counts: Array) -> Array:
    """count · log-likelihood, where what nobody did may be impossible."""
    return logs.__array_namespace__().where(counts > 0, logs, 0.0) * counts


def _quadrature(dimensions: int) -> tuple[np.ndarray, np.ndarray]:
    """Nodes and log weights for a standard normal: an even grid, or beyond two dimensions, Sobol points.

    A grid suits this better than Gauss-Hermite nodes, as each participant's likelihood is a narrow peak.
    """
    if dimensions > 2:
        from scipy.stats.qmc import MultivariateNormalQMC

        nodes = MultivariateNormalQMC(np.zeros(dimensions), seed=0).random(2048)
        return nodes, np.full(len(nodes), -np.log(len(nodes)))
    line = np.linspace(-5, 5, 81 if dimensions == 1 else 35)
    nodes = np.array([line[list(at)] for at in np.ndindex((len(line),) * dimensions)])
    nodes = nodes[(nodes**2).sum(axis=1) <= 25]
    logs = -(nodes**2).sum(axis=1) / 2
    return nodes, logs - np.logaddexp.reduce(logs)
