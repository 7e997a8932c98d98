"""From an agent's probabilities to a prediction of each response: the power, coding, link and lapse."""

from math import inf, log
from typing import NamedTuple

import numpy as np

from gricean.core import logspace, recursion
from gricean.core.arrays import Array, namespace
from gricean.core.errors import InputError
from gricean.core.game import Prior
from gricean.core.logspace import add, normalise, total
from gricean.core.table import Axis, Table
from gricean.fitting.trials.observations import Observations
from gricean.fitting.trials.scales import ForcedChoice, Link, Measure
from gricean.fitting.trials.task import Task


class Conditions(NamedTuple):
    """A table's distinct conditions: all that a prediction depends on. Each array has a row for each."""

    unit: Array
    told: Array
    mixture: Array
    codes: Array
    """For each option: its category, or the value whose expectation is rated."""
    guesses: Array
    """The log probability of each response in a lapse."""
    inputs: Array


class Prediction(NamedTuple):
    values: Array
    """Conditions × responses: what the task's scale takes."""
    numbers: Array
    """The scale's and the link's numbers × conditions."""
    defined: Array
    """Whether the model has a distribution in each condition at all."""


def conditions_of(table: Observations, rows: np.ndarray, unit: np.ndarray, told: np.ndarray) -> Conditions:
    """The conditions of these rows."""
    task, cells = table.task, table.cell[rows]
    codes, guesses = task.codes(cells, table.judged[rows]), np.zeros((len(rows), 0))
    if task.expected:
        low, high = table.expected_range
        codes = (np.array(task.expected.results, float)[codes] - low) / (high - low)
    if task.lapse is not None:
        guesses = task.guesses(table.outline, cells)
        if isinstance(task.scale, ForcedChoice) and task.categories:
            guesses = np.full((len(rows), 2), -log(2)) if task.judge else _coded(task, guesses, codes)
    return Conditions(unit, told, table.mixture[rows], codes, guesses, table.inputs[rows])


def predict(task: Task, agent: Array, numbers: Array, conditions: Conditions) -> Prediction:
    """`agent` is as `agent_formula` gives it, and `numbers` holds the task's numbers × units."""
    xp = namespace(agent)
    logs = agent[conditions.told, ..., conditions.unit * (agent.shape[-1] > 1)]
    numbers = xp.asarray(numbers)[:, conditions.unit * (numbers.shape[1] > 1)]
    lapse, power, numbers = numbers[0], numbers[1], xp.concat([numbers[2:], conditions.inputs.T])
    if task.mixed:
        condition, option = _axes(logs)
        weights = Prior(task.mixed, Table((condition, *task.mixed), conditions.mixture))
        mixed = recursion.Agent((Table((condition, *task.mixed, option), logs),), (), weights)
        logs = mixed.conditional((option,), (condition,)).along((condition, option))
    if task.power is not None:
        table = Table(_axes(logs), logs)
        logs = _normalised(logspace.power(table, Table(table.axes[:1], power)), table)
    is_choice = isinstance(task.scale, ForcedChoice)
    if is_choice and task.categories:
        logs = _coded(task, logs, conditions.codes)
    if is_choice and task.link:
        logs = _linked_choice(task.link, task.judge, logs, numbers)
    if task.lapse is not None:
        logs = _lapsed(logs, lapse, conditions.guesses)
    defined = ~(logs == -inf).all(axis=1)
    if is_choice:
        return Prediction(logs, numbers, defined)
    values = xp.exp(logs)
    if task.expected or task.judge:
        values = (values * conditions.codes).sum(axis=1, keepdims=True)
    if task.link and not isinstance(task.scale, Measure):
        each = xp.repeat(numbers, values.shape[1], axis=1)
        values = task.link.apply(_one_number, values.ravel(), each).reshape(values.shape)
    return Prediction(values, numbers, defined)


def _coded(task: Task, logs: Array, codes: Array) -> Array:
    """The total probability of each category."""
    condition, option = _axes(logs)
    category = Axis("category", tuple(range(len(task.categories))))
    members = Table((option, category, condition), codes.T[:, None] == np.arange(len(category))[:, None])
    summed = total(add(Table((condition, option), logs), logspace.log(members)), (option,))
    return summed.along((condition, category))


def _linked_choice(link: Link, judge: bool, logs: Array, numbers: Array) -> Array:
    xp = namespace(logs)
    if judge:
        yes = link.apply(_one_number, xp.exp(logs[:, 1]), numbers)
        weights = xp.stack([1 - yes, yes], axis=1)
    else:
        weights = link.apply(xp.asarray, xp.exp(logs), numbers)
        if weights.shape != logs.shape:
            raise InputError(f"The link must return a weight for each of the {logs.shape[1]} responses.")
    defined = (logs > -inf).any(axis=1, keepdims=True)
    table = Table(_axes(logs), xp.where(defined, weights, 0.0))
    return _normalised(logspace.log(table), table)


def _lapsed(logs: Array, lapse: Array, guesses: Array) -> Array:
    """log((1 - lapse) · p + lapse · guess). A condition that the model calls impossible is all guesses."""
    xp, lapse = namespace(logs), lapse[:, None]
    guessing = xp.where((logs == -inf).all(axis=1, keepdims=True), 1.0, lapse)
    return logspace.log(Table(_axes(logs), (1 - lapse) * xp.exp(logs) + guessing * xp.exp(guesses))).values


def _one_number(result: Array) -> Array:
    if hasattr(result, "log_prob") or np.ndim(result):
        raise InputError("Here the link must return one number. To return a distribution, use measure=.")
    return result * 1.0


def _axes(array: Array) -> tuple[Axis, Axis]:
    return Axis("condition", tuple(range(len(array)))), Axis("option", tuple(range(array.shape[-1])))


def _normalised(logs: Table, like: Table) -> Array:
    return normalise(logs, like.axes[1:]).along(like.axes)
