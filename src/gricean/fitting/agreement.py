"""People's responses beside the model's, a row for each condition and response."""

import numpy as np
import pandas as pd

from gricean.core.game import Game
from gricean.fitting.experiment import Expectations, Experiment
from gricean.fitting.observations import Observations


def agreement(experiment: Experiment, evaluation: Expectations) -> pd.DataFrame:
    parts = zip(experiment.tables, experiment.conditions, evaluation.means, strict=True)
    return pd.concat([_cells(experiment.model.game, *part) for part in parts], ignore_index=True)


def _cells(game: Game, table: Observations, condition: np.ndarray, means: np.ndarray) -> pd.DataFrame:
    """A choice counts as a rating of 1 for the option chosen, and of 0 for each other one on offer."""
    cells, examples, cell = np.unique(table.cell, return_index=True, return_inverse=True)
    owner = np.zeros(len(means), int)  # conditions share a cell if they differ only in weights on strategies
    owner[condition] = cell

    def tally(values: np.ndarray | float) -> np.ndarray:
        places = condition * table.task.options + table.option
        return np.bincount(places, table.count * values, means.size).reshape(means.shape)

    def total(by_condition: np.ndarray) -> np.ndarray:
        return np.ravel(pd.DataFrame(by_condition).groupby(owner).sum())

    asked = tally(1)
    if not table.layout.rating:
        asked = asked.sum(axis=1, keepdims=True) * (table.task.offered(game)[cells[owner]] > -np.inf)
    count = np.where(total(asked) > 0, total(asked), np.nan)
    people, squares = total(tally(table.rating)) / count, total(tally(table.rating**2)) / count
    columns = {
        "task": table.task.title,
        "given": np.repeat([table.situation(row) for row in examples], table.task.options),
        "response": table.options.tolist() * len(cells),
        "count": count,
        "people": people,
        "error": np.sqrt((squares - people**2).clip(0) / count),
        "model": total(asked * means) / count,
    }
    return pd.DataFrame(columns).dropna(subset="count")
