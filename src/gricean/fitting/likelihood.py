"""The log-likelihood of an experiment's design, as compiled functions of a point and the responses."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from gricean.core.arrays import Array, namespace
from gricean.core.model import Model
from gricean.fitting.expressions import Free
from gricean.fitting.grid import Grid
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
    """For each condition and option, the probability and mean response; each response's log-likelihood."""

    probabilities: Array
    means: Array
    logs: Array


def spread_of(name: str) -> Free:
    return Free(f"sd({name})", low=0)


class Likelihood:
    """The parameters that are `varying` are normal across participants, on their unconstrained scales.

    A participant's own values are integrated out over a fixed `grid`, so the model is run once for each node,
    however many participants there are:  L = Π_participant Σ_node weight · Π_trial P(response | node).
    """

    def __init__(
        self, model: Model, tasks: tuple[Task, ...], varying: tuple[str, ...], people: int, grid: Grid
    ) -> None:
        self.tasks, self._people, self.grid = tasks, people, grid
        self._design = model, tasks, varying, people, grid
        extras = [*(number for task in tasks for number in task.numbers), *map(spread_of, varying)]
        self.parameters = parameters = Parameters(model.game, extras)
        self.varying = np.array([parameters.index(name) for name in varying], int)
        self.spreads = np.array([parameters.index(spread_of(name).name) for name in varying], int)
        self.loss_and_gradient = jax.jit(jax.value_and_grad(self._loss))
        self._compiled_joint = jax.jit(self._joint)

    def __reduce__(self) -> tuple[Any, ...]:
        """Compiled functions cannot be pickled, so they are made anew."""
        return Likelihood, self._design

    @cached_property
    def _shifts(self) -> np.ndarray:
        shifts = np.zeros((len(self.varying), self.parameters.size))
        shifts[range(len(shifts)), self.varying] = 1 / self.parameters.units[self.varying]
        return shifts

    def individuals(self, point: Array, deviations: Array) -> Array:
        """A point for each row of `deviations`, which count standard deviations from the typical value."""
        spreads = self.parameters.values(namespace(point), point)[self.spreads]
        return point + (deviations * spreads) @ self._shifts

    def outcomes(self, point: Array, batches: Sequence[Batch]) -> list[Outcome]:
        """Each task's predictions and log-likelihoods for one participant, whose parameters are `point`."""
        xp = namespace(point)
        game, numbers = self.parameters.fill(xp, point)
        outcomes = []
        for task, batch in zip(self.tasks, batches, strict=True):
            own, numbers = numbers[: len(task.numbers)], numbers[len(task.numbers) :]
            logs = task.logs(game, own, batch.cells, batch.mixture)
            likelihood = task.scale.log_likelihood(logs[batch.condition, batch.option], batch.rating, own[2:])
            outcomes.append(Outcome(xp.exp(logs), task.scale.mean(xp.exp(logs), own[2:]), likelihood))
        return outcomes

    def at_nodes(self, point: np.ndarray, batches: Sequence[Batch]) -> tuple[list[Outcome], np.ndarray]:
        """The outcomes at each node, and log(weight · likelihood) for each participant and node."""
        if not self.varying.size:  # NumPy is quicker than compiling with JAX
            with np.errstate(all="ignore"):
                outcomes = self.outcomes(point, batches)
            return [Outcome(*(x[None] for x in outcome)) for outcome in outcomes], np.zeros((1, 1))
        with jax.enable_x64():
            outcomes, joint = jax.device_get(self._compiled_joint(point, batches))
        return outcomes, joint

    def _joint(self, point: Array, batches: Sequence[Batch]) -> tuple[list[Outcome], Array]:
        outcomes = jax.vmap(self.outcomes, (0, None))(self.individuals(point, self.grid.nodes), batches)
        joint = jnp.broadcast_to(self.grid.log_weights, (self._people, len(self.grid.nodes)))
        for outcome, batch in zip(outcomes, batches, strict=True):
            joint = joint.at[batch.person].add(counted(outcome.logs, batch.count).T)
        return outcomes, joint

    def _loss(self, point: Array, batches: Sequence[Batch]) -> Array:
        penalty = self.parameters.decay @ point**2 / 2
        if self.varying.size:
            return penalty - jax.nn.logsumexp(self._joint(point, batches)[1], axis=1).sum()
        pairs = zip(self.outcomes(point, batches), batches, strict=True)
        return penalty - sum(counted(outcome.logs, batch.count).sum() for outcome, batch in pairs)


compiled = lru_cache(maxsize=8)(Likelihood)
"""`Likelihood`, cached, so that another experiment with the same design and model is not compiled again."""


def counted(logs: Array, counts: Array) -> Array:
    """count · log-likelihood, where 0 · -inf is 0: a response that nobody gave may be impossible."""
    return namespace(logs).where(counts > 0, logs, 0.0) * counts
