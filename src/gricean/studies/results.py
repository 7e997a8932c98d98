"""What a reproduction finds, in the same form for both studies."""

from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from gricean.fitting.estimation.validation import error_of_sum


@dataclass(frozen=True)
class Row:
    """One listener. Its `predictions` are seeds × contexts × utterances × meanings."""

    model: str
    depth: int
    predictions: np.ndarray
    paper_mad: float | None = None
    held_out: pd.Series | None = None
    """The log-likelihood of each group, when the model was fitted without it."""


@dataclass(frozen=True)
class Reproduction:
    """`people` is contexts × utterances × meanings, and NaN where nobody was tested."""

    study: str
    contexts: tuple[Any, ...]
    utterances: tuple[Any, ...]
    meanings: tuple[Any, ...]
    people: np.ndarray
    rows: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def mads(self, row: Row) -> np.ndarray:
        """For each seed, the mean absolute difference from people."""
        tested = ~np.isnan(self.people)
        return np.asarray(np.abs(row.predictions - self.people)[:, tested].mean(axis=1))

    def records(self, predictions: bool = False) -> list[dict[str, Any]]:
        """The table as plain data. With `predictions`, it includes the fitted model's held-out ones."""
        return [self._record(row, predictions) for row in self.rows]

    def _record(self, row: Row, predictions: bool) -> dict[str, Any]:
        mads = self.mads(row)
        mad = float(mads.mean())
        record = {"model": row.model, "depth": row.depth, "mad": mad, "paper_mad": row.paper_mad}
        if len(mads) > 1:
            record |= {"seeds": len(mads), "mad_sd": float(mads.std(ddof=1))}
        if row.held_out is not None:
            scored = (other.held_out for other in self.rows if other.held_out is not None)
            losses = max(scored, key=sum) - row.held_out
            record |= {
                "log_likelihood": float(row.held_out.sum()),
                "behind": float(losses.sum()),
                "behind_error": error_of_sum(losses),
            }
        if predictions and row.model == "rsa2-fitted":
            labels = product(self.contexts, self.utterances, self.meanings)
            predicted, observed = row.predictions[0].ravel().tolist(), self.people.ravel().tolist()
            cells = zip(labels, predicted, observed, strict=True)
            record["predictions"] = [
                {"context": c, "utterance": u, "meaning": m, "probability": p, "people": people}
                for (c, u, m), p, people in cells
                if not np.isnan(people)
            ]
        return record


def grid(values: pd.Series, *labels: tuple[Any, ...]) -> np.ndarray:
    """Values that are indexed by several labels, as an array with NaN for those missing."""
    return np.asarray(values.reindex(pd.MultiIndex.from_product(labels)), float).reshape([*map(len, labels)])
