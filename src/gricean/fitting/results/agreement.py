"""People's responses beside the model's, a row for each group of trials and response."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gricean.core.errors import InputError
from gricean.fitting.likelihood.averages import Averages
from gricean.fitting.likelihood.likelihood import Likelihood
from gricean.fitting.trials.observations import Observations
from gricean.fitting.trials.scales import ForcedChoice

OWN_COLUMNS = ["task", "response", "count", "people", "error", "model"]


def agreement(likelihood: Likelihood, found: Sequence[Averages], by: Sequence[str]) -> pd.DataFrame:
    """The groups are those of the columns `by` or, without any, what the participant was `given`."""
    if taken := [name for name in by if name in OWN_COLUMNS]:
        raise InputError(f"The summary has a column {taken[0]!r} of its own. Rename yours to group by it.")
    parts = zip(likelihood.tables, likelihood.merged, found, strict=True)
    return pd.concat(
        [_cells(table, x.condition, own.means, by) for table, x, own in parts], ignore_index=True
    )


def _cells(table: Observations, condition: np.ndarray, means: np.ndarray, by: Sequence[str]) -> pd.DataFrame:
    """A choice counts as a rating of 1 for the response chosen, and of 0 for each other one on offer."""
    keys = [table.groups(name).set_axis(range(table.size)) for name in by] or [table.cell, table.judged]
    group = np.asarray(pd.Series(condition).groupby(keys).ngroup())
    examples = np.unique(group, return_index=True)[1]
    _, firsts, pair = np.unique(group * len(means) + condition, return_index=True, return_inverse=True)
    shape = len(firsts), means.shape[1]

    def tally(values: np.ndarray | float) -> np.ndarray:
        return np.bincount(pair * shape[1] + table.response, table.count * values, np.prod(shape)).reshape(
            shape
        )

    def total(by_pair: np.ndarray) -> np.ndarray:
        return np.ravel(pd.DataFrame(by_pair).groupby(group[firsts]).sum())

    asked = tally(1)
    if isinstance(table.task.scale, ForcedChoice):
        asked = asked.sum(axis=1, keepdims=True) * table.task.offered(table.outline, table.cell[firsts])
    count = np.where(total(asked) > 0, total(asked), np.nan)
    people, squares = total(tally(table.rating)) / count, total(tally(table.rating**2)) / count
    groups = {name: key.take(examples.repeat(shape[1])).array for name, key in zip(by, keys, strict=False)}
    cells = pd.DataFrame(
        {
            "task": table.title,
            **(groups or {"given": np.repeat([table.situation(row) for row in examples], shape[1])}),
            "response": table.responses.tolist() * len(examples),
            "count": count,
            "people": people,
            "error": np.sqrt((squares - people**2).clip(0) / count),
            "model": total(asked * means[condition[firsts]]) / count,
        }
    )
    if table.layout.endorsed:
        cells = cells[cells["response"]].assign(response="yes")
    return cells.dropna(subset="count")
