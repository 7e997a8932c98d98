"""A model together with all the trials that it is to explain. Rows are numbered through all the tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import inf, prod

import jax
import numpy as np
import pandas as pd
from scipy.special import logsumexp

from gricean.core.errors import InputError
from gricean.core.model import Model
from gricean.fitting.columns import LabelIndex
from gricean.fitting.grid import Grid
from gricean.fitting.likelihood import Batch, compiled, counted
from gricean.fitting.observations import Observations
from gricean.fitting.parameters import Parameters
from gricean.fitting.shares import POINTS
from gricean.fitting.trials import Trials

MAX_WORK = 100_000_000
"""The limit on grid nodes × numbers computed per node: a few gigabytes, and a few seconds a step."""

Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]
"""From a point to the negative log-likelihood, with any penalty on networks, and its gradient."""

Known = tuple[np.ndarray, np.ndarray]
"""Each row's participant, or -1 for a new one; and participants × nodes, their posterior over the grid."""


@dataclass(frozen=True)
class Expectations:
    means: list[np.ndarray]
    """For each table, conditions × options: the expected response, from 0 to 1."""
    beliefs: np.ndarray
    """Participants × nodes: each participant's posterior over the grid, given their trials."""


class Experiment:
    """The `varying` parameters differ between `people`: the participants, or the values of the column `by`.

    If `pooled`, all rows count as one person's. Without `answers`, the rows need not hold responses.
    """

    def __init__(
        self,
        model: Model,
        trials: Sequence[Trials],
        varying: Sequence[str] = (),
        answers: bool = True,
        by: str = "participant",
        refinement: int = 0,
        pooled: bool = False,
    ) -> None:
        self.model, self.varying, self.by = model, tuple(varying), by
        self.tables = [Observations(model.game, table, answers, [self.by]) for table in trials]
        points = [table for table in self.tables if table.holds_points()]
        for table in () if varying else points:  # varying participants may explain the extra dispersion
            table.count = table.count / POINTS
        self.count = np.concatenate([table.count for table in self.tables])
        self.has_shares = bool(points or (self.count % 1).any())
        self._ends = np.cumsum([table.size for table in self.tables])[:-1]
        self.person, self.people = np.zeros(len(self.count), int), pd.Index([None])
        if varying and not pooled:
            self.person, self.people = self.groups(by)

        merged = [_merge(*pair) for pair in zip(self.tables, self.split(self.person), strict=True)]
        self._batches = [batch for batch, _ in merged]
        self.merged = [rows for _, rows in merged]
        """For each table, each row's position among its distinct responses."""
        self.conditions = [batch.condition[rows] for batch, rows in merged]
        """For each table, each row's position among its distinct conditions."""
        if not self._use(Grid(len(varying), refinement)):
            raise InputError("This experiment is too large for so many varying parameters. Let fewer vary.")

    @property
    def parameters(self) -> Parameters:
        return self.likelihood.parameters

    def refine(self) -> bool:
        """Integrate over participants on a finer grid from now on, unless that would be too large."""
        grid = self.likelihood.grid
        return self._use(replace(grid, refinement=grid.refinement + 1))

    def _use(self, grid: Grid) -> bool:
        tasks = tuple(table.task for table in self.tables)
        responses = sum(len(batch.count) for batch in self._batches)
        cells = sum(prod(map(len, task.rows + task.mixed + task.over)) for task in tasks)
        if self.varying and grid.size * (responses + 10 * cells) > MAX_WORK:
            return False
        self.likelihood = compiled(self.model, tasks, self.varying, len(self.people), grid)
        return True

    def split(self, rows: np.ndarray) -> list[np.ndarray]:
        """An array over all rows, cut into one for each table."""
        return np.split(rows, self._ends)

    def groups(self, by: str) -> tuple[np.ndarray, pd.Index]:
        """Each row's group, and the groups. `by` is "participant", a variable of the model or a column."""
        labels = []
        for table in self.tables:
            name = table.column_of(by)
            if name == "participant" and name not in table.columns.frame.columns:
                raise InputError("Name the column that says who responded, with participant='…'.")
            labels.append(table.columns.names(name))
        codes, values = pd.factorize(pd.concat(labels))
        return codes, values.rename(by)

    def labelled(self, parts: Sequence[pd.DataFrame | pd.Series]) -> pd.DataFrame | pd.Series:
        """One part for each table, joined into one, with the index of that table's rows."""
        parts = [x.set_axis(table.columns.frame.index) for x, table in zip(parts, self.tables, strict=True)]
        return pd.concat(parts, keys=range(len(parts))) if parts[1:] else parts[0]

    def predictions(self, point: np.ndarray, known: Known | None = None) -> tuple[pd.DataFrame, np.ndarray]:
        """For each row, the probability of each response, and count × the observed one's log-likelihood.

        Both are averaged over the population or, for a `known` participant, over that person's posterior.
        """
        outcomes = self.likelihood.at_nodes(point, self.batches())[0]
        person, beliefs = known or (np.full(len(self.count), -1), [])
        weights = np.array([*beliefs, np.exp(self.likelihood.grid.log_weights)])
        frames, logs = [], []
        parts = zip(self.tables, outcomes, self.split(person), strict=True)
        for n, (table, outcome, people) in enumerate(parts):
            chances, own = np.empty((table.size, table.task.options)), np.empty(table.size)
            for who, rows in pd.Series(people).groupby(people).indices.items():
                chances[rows] = _average(weights[who], outcome.probabilities)[self.conditions[n][rows]]
                responses, places = np.unique(self.merged[n][rows], return_inverse=True)
                own[rows] = logsumexp(outcome.logs[:, responses].T, b=weights[who], axis=1)[places]
            frames.append(pd.DataFrame(chances, columns=table.options))
            logs.append(own)
        return self.labelled(frames), counted(np.concatenate(logs), self.count)

    def among(self, people: pd.Index, by: str) -> np.ndarray:
        """Each row's position among `people`, or -1 if it names someone else or nobody."""
        labels = LabelIndex(people.tolist(), by)
        return np.concatenate([table.columns.search(table.column_of(by), labels) for table in self.tables])

    def batches(self, included: np.ndarray | bool = True) -> list[Batch]:
        """The data, counting only the `included` rows. Their shapes never change, so nothing recompiles."""
        parts = zip(self._batches, self.merged, self.split(self.count * included), strict=True)
        return [batch._replace(count=np.bincount(rows, n, len(batch.count))) for batch, rows, n in parts]

    def objective(self, included: np.ndarray | bool = True) -> Objective:
        with jax.enable_x64():
            batches = jax.device_put(self.batches(included))

        def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
            with jax.enable_x64():
                loss, gradient = self.likelihood.loss_and_gradient(point, batches)
            return float(loss), np.array(gradient)

        return objective

    def evaluate(self, point: np.ndarray, included: np.ndarray | bool = True) -> Expectations:
        """The population's mean responses at a point, and each person's posterior given `included` rows."""
        outcomes, joint = self.likelihood.at_nodes(point, self.batches(included))
        with np.errstate(invalid="ignore"):  # NaN for a participant with a response of probability 0
            beliefs = joint - np.logaddexp.reduce(joint, axis=1, keepdims=True)
        weights = np.exp(self.likelihood.grid.log_weights)
        means = [np.tensordot(weights, outcome.means, 1) for outcome in outcomes]
        return Expectations(means, np.exp(beliefs))

    def check(self, point: np.ndarray) -> None:
        """Raise an error if the likelihood is zero or undefined at the start, naming the row at fault."""
        self.parameters.check(point, "at the starting values")
        outcomes = self.likelihood.at_nodes(point, self.batches())[0]
        weights = self.likelihood.grid.log_weights
        for n, (table, outcome) in enumerate(zip(self.tables, outcomes, strict=True)):
            undefined = np.isnan(_average(np.exp(weights), outcome.probabilities)[self.conditions[n], 0])
            table.check(counted(outcome.logs.max(axis=0)[self.merged[n]], table.count), undefined)
        if not -inf < self.objective()(point)[0] < inf:
            raise InputError("The likelihood is undefined at the starting values. Check each Free's start=.")


def _average(weights: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """The mean over nodes, as conditions × options. NaN for an impossible condition."""
    average = np.tensordot(weights, probabilities, 1)
    average[~average.any(axis=1)] = np.nan
    return average


def _merge(table: Observations, person: np.ndarray) -> tuple[Batch, np.ndarray]:
    """Merge identical rows, so that the cost grows with the number of distinct trials only."""
    condition, conditions = _distinct(table.cell, *table.mixture.T)
    rows, responses = _distinct(condition, table.option, table.rating, person)
    answers = (column[responses] for column in (condition, table.option, table.rating, person, table.count))
    return Batch(table.cell[conditions], table.mixture[conditions], *answers), rows


def _distinct(*columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's group of equal rows, and one row per group, padded so that similar data share a shape."""
    kinds = np.zeros(len(columns[0]), int)
    for column in columns:
        codes, values = pd.factorize(column)
        kinds = pd.factorize(kinds * len(values) + codes)[0]
    number = int(kinds.max()) + 1
    step = 2 ** max(4, number.bit_length() - 2)
    examples = np.zeros(-(-number // step) * step, int)
    examples[kinds] = np.arange(len(kinds))
    return kinds, examples
