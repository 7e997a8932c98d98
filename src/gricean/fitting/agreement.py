"""People's responses beside the model's, a row for each condition and response."""

import numpy as np
import pandas as pd

from gricean.core.game import Game
from gricean.fitting.experiment import Evaluation, Experiment
from gricean.fitting.observations import Observations


def agreement(experiment: Experiment, evaluation: Evaluation) -> pd.DataFrame:
    pairs = zip(experiment.tables, evaluation.means, strict=True)
    return pd.concat(
        [_cells(table, means, experiment.model.game) for table, means in pairs], ignore_index=True
    )


def _cells(table: Observations, means: np.ndarray, game: Game) -> pd.DataFrame:
    """A choice counts as a rating of 1 for the option chosen, and of 0 for each other one on offer."""
    cells, examples, cell = np.unique(table.cell, return_index=True, return_inverse=True)
    chosen = np.arange(table.task.options) == table.option[:, None]
    asked = chosen if table.layout.rating else (table.task.offered(game) > -np.inf)[table.cell]
    weights, responses = asked * table.count[:, None], chosen * table.rating[:, None]

    def total(values: np.ndarray) -> np.ndarray:
        sums = np.zeros((len(cells), table.task.options))
        np.add.at(sums, cell, weights * values)
        return sums.ravel()

    sums = pd.DataFrame(
        {
            "task": table.task.title,
            "given": np.repeat([table.situation(row) for row in examples], table.task.options),
            "response": table.options.tolist() * len(cells),
            "count": total(np.ones(1)),
            "people": total(responses),
            "error": total(responses**2),
            "model": total(means),
        }
    )
    result = sums[sums["count"] > 0].copy()
    result[["people", "error", "model"]] = result[["people", "error", "model"]].div(result["count"], axis=0)
    result["error"] = np.sqrt((result["error"] - result["people"] ** 2).clip(lower=0) / result["count"])
    return result
