"""The log-likelihood of each unit, given its random effects, as compiled functions.

A *unit* is the trials that share a context, a display, their groups and their predictors. `deviations` holds
their random effects: the parameters that have any × kinds × units, as shifts of the point's coordinates.
"""

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from gricean.core.arrays import Array, namespace
from gricean.core.errors import InputError
from gricean.fitting.effects import Effects
from gricean.fitting.kinds import FunctionModel, Kind, parameters_of, sticks_of
from gricean.fitting.likelihood.agents import Values, agent_formula, formula
from gricean.fitting.likelihood.responses import Conditions, Prediction, predict
from gricean.fitting.parameters.tape import column
from gricean.fitting.trials.task import Task


class TaskBlock(NamedTuple):
    """What is fixed about one table for one kind of participant."""

    kind: int
    task: Task
    settings: tuple[int, ...]
    """Each unit's display and context."""


class Batch(NamedTuple):
    """The data of a block."""

    design: Array
    """The regressions' coefficients × units."""
    opening: Array
    """In a mixture, 1 for one unit of each participant, which carries the log of the kind's share."""
    conditions: Conditions
    condition: Array
    """This and the rest have an entry for each distinct response."""
    response: Array
    rating: Array
    count: Array


class Conditional:
    """The `blocks` are in order of kind, and each kind has the same units.

    Attributes:
        logs: The compiled `unit_logs`.
        gradients: From its arguments and a weight for each unit: its result, and the weighted sum's gradients
            by the point and by the deviations.
    """

    def __init__(self, kinds: tuple[Kind, ...], blocks: tuple[TaskBlock, ...], effects: Effects) -> None:
        self._design = kinds, blocks, effects
        self.blocks, self._kinds = blocks, len(kinds)
        self.numbers = tuple(number for block in blocks for number in block.task.numbers)
        self.parameters = parameters = parameters_of(kinds, self.numbers, effects)
        self._sticks = [parameters.index(stick.name) for stick in sticks_of(kinds)]
        self.changing = np.array(list(map(parameters.index, effects.changing)), int)
        self._coefficients = np.array([parameters.index(free.name) for free in effects.coefficients], int)
        own = [*effects.spreads, *effects.coefficients, *sticks_of(kinds)]
        if fixed := [free.name for free in own if free.name in effects.changing]:
            raise InputError(f"{fixed[0]!r} describes the whole population, so it cannot vary.")
        targets = [each.parameter for each in effects.regressions for _ in each.coefficients]
        self._targets = np.equal.outer(np.array(effects.changing, str), np.array(targets, str))
        self._targets = self._targets / parameters.units[self.changing, None]

        formula_of = partial(formula, parameters, effects.changing)
        self._agents = [
            agent_formula(kinds[x.kind], x.task, np.array(x.settings), formula_of) for x in blocks
        ]
        self._numbers = [formula_of(column(x.task.numbers), np.zeros(len(x.settings), int)) for x in blocks]
        self.logs, self.gradients = jax.jit(self.unit_logs), jax.jit(self._gradients)
        runs_once = not (effects.varying or calls_user_code(kinds, blocks))  # NumPy is quicker than compiling
        self.outcomes = self._outcomes if runs_once else jax.jit(self._outcomes)

    def __reduce__(self) -> tuple[Any, ...]:
        """Compiled functions cannot be pickled, so they are made anew."""
        return Conditional, self._design

    def log_shares(self, point: Array) -> Array:
        """The log of each kind's share."""
        xp = namespace(point)
        odds = point[np.array(self._sticks, int)]
        before = xp.concat([np.zeros(1), xp.cumsum(-xp.logaddexp(0.0, odds))])
        return before + xp.concat([-xp.logaddexp(0.0, -odds), np.zeros(1)])

    def unit_logs(self, point: Array, deviations: Array, batches: Sequence[Batch]) -> Array:
        """Kinds × units."""
        parts = []
        for block, batch, logs in zip(
            self.blocks, batches, self.logs_of(point, deviations, batches), strict=True
        ):
            units = batch.conditions.unit[batch.condition]
            summed = jax.ops.segment_sum(counted(logs, batch.count), units, len(block.settings))
            parts.append(
                summed + batch.opening * self.log_shares(point)[block.kind] if self._sticks else summed
            )
        return jnp.concat(parts).reshape(self._kinds, -1)

    def logs_of(self, point: Array, deviations: Array, batches: Sequence[Batch]) -> list[Array]:
        """For each block, the log-likelihood of each distinct response."""
        return list(map(_scored, self.blocks, batches, self._predictions(point, deviations, batches)))

    def _gradients(self, point: Array, deviations: Array, batches: Sequence[Batch], weights: Array) -> Any:
        logs, pull_back = jax.vjp(partial(self.unit_logs, batches=batches), point, deviations)
        return logs, *pull_back(weights)

    def _outcomes(
        self, point: Array, deviations: Array, batches: Sequence[Batch]
    ) -> list[tuple[Prediction, Array]]:
        """For each block, its prediction and its `logs_of`."""
        predictions = self._predictions(point, deviations, batches)
        return list(zip(predictions, map(_scored, self.blocks, batches, predictions), strict=True))

    def _predictions(self, point: Array, deviations: Array, batches: Sequence[Batch]) -> list[Prediction]:
        xp, parameters = namespace(point), self.parameters
        typical, found, start = parameters.leaf_values(xp, point), [], 0
        deviations = deviations.reshape(len(deviations), self._kinds * deviations.shape[2])
        for block, batch, agent, numbers in zip(
            self.blocks, batches, self._agents, self._numbers, strict=True
        ):
            own = deviations[:, start : (start := start + len(block.settings))]
            shifts = xp.concat([own, np.zeros((len(self.changing) - len(own), len(block.settings)))])
            if self._coefficients.size:
                shifts = shifts + self._targets @ (typical[self._coefficients, None] * batch.design)
            changing = parameters.constrain(xp, self.changing[:, None], point[self.changing, None] + shifts)
            values = Values(xp, typical, changing)
            found.append(predict(block.task, agent(values), numbers(values), batch.conditions))
        return found


def conditional(kinds: tuple[Kind, ...], blocks: tuple[TaskBlock, ...], effects: Effects) -> Conditional:
    """A `Conditional`, from a cache unless it calls a user's function, which may have changed since."""
    return (Conditional if calls_user_code(kinds, blocks) else _cached)(kinds, blocks, effects)


_cached = lru_cache(maxsize=8)(Conditional)


def calls_user_code(kinds: Sequence[Kind], blocks: Sequence[TaskBlock]) -> bool:
    return any(isinstance(kind.model, FunctionModel) for kind in kinds) or any(x.task.link for x in blocks)


def counted(logs: Array, counts: Array) -> Array:
    """count · log-likelihood, where 0 · -inf is 0: a response that nobody gave may be impossible."""
    return namespace(logs).where(counts > 0, logs, 0.0) * counts


def _scored(block: TaskBlock, batch: Batch, prediction: Prediction) -> Array:
    predicted, numbers = (
        prediction.values[batch.condition, batch.response],
        prediction.numbers[:, batch.condition],
    )
    return block.task.scale.log_likelihood(predicted, batch.rating, numbers)
