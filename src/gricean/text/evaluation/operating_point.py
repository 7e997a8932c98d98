"""Where a detector stands: its threshold, its confusion table and its precision-recall curve."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from gricean.text.evaluation.estimates import Values


class Confusion(NamedTuple):
    """How many scenarios were flagged (positives) or not, rightly (true) or wrongly."""

    true_positives: int
    false_negatives: int
    false_positives: int
    true_negatives: int


@dataclass(frozen=True)
class OperatingPoint:
    """How one strategy was detected. It is flagged from `threshold` on or else where it is likeliest.

    `precision` and `recall` are those of each possible threshold, from the highest down.
    """

    threshold: float | None
    confusion: Confusion
    precision: Values = field(repr=False, compare=False)
    recall: Values = field(repr=False, compare=False)

    @classmethod
    def of(cls, labels: Values, flags: Values, probabilities: Values, threshold: float | None) -> Self:
        """From the scenarios whose label is 1 or 0, and not NaN."""
        known = ~np.isnan(labels)
        yes, flagged = labels[known], flags[known]
        counts = (round(float(a @ b)) for a in (yes, 1 - yes) for b in (flagged, 1 - flagged))
        _, rank = np.unique(-probabilities[known], return_inverse=True)
        hits, raised = np.bincount(rank, yes).cumsum(), np.bincount(rank).cumsum()
        return cls(threshold, Confusion(*counts), hits / raised, hits / max(yes.sum(), 1))


def threshold_for(rate: float, labels: Values, probabilities: Values) -> float:
    """The threshold that finds the most, while it flags at most this share of the scenarios labelled 0.

    It is a short decimal in the middle of the gap above the highest probability that must stay unflagged.

    >>> threshold_for(0.25, np.array([0, 0, 0, 0, 1]), np.array([0.1, 0.2, 0.31, 0.6, 0.352]))
    0.33
    """
    noes = np.sort(probabilities[labels == 0])[::-1]
    allowed = math.floor(rate * len(noes) + 1e-9)
    if allowed >= len(noes):
        return 0.0
    low = float(noes[allowed])
    high = float(probabilities[probabilities > low].min(initial=1))
    middle = (low + high) / 2
    rounded = (round(middle, digits) for digits in range(1, 17))
    return next((each for each in rounded if abs(each - middle) < (high - low) / 4), high)
