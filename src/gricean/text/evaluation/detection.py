"""How well one strategy is detected: the measures of a yes-or-no classifier, with bootstrap intervals."""

import numpy as np
from numpy.typing import NDArray

from gricean.text.evaluation.estimates import Estimate, Values, resamples

DETECTION_MEASURES = ("auc", "f1", "precision", "recall", "false_alarms")


def detection(
    labels: Values, flags: Values, probabilities: Values, pair_id: NDArray[np.intp], seed: int
) -> dict[str, Estimate]:
    """The measures that can be computed, over the scenarios whose label is 1 or 0, and not NaN.

    `flags` is 1 where the strategy was flagged. The area under the ROC curve is the chance that a yes
    has a higher probability than a no, with a tie as a half. `false_alarms` is the share of noes flagged.
    """
    known = ~np.isnan(labels)
    if not known.any():
        return {}
    yes, flagged = labels[known], flags[known]
    _, rank = np.unique(probabilities[known], return_inverse=True)
    _, member = np.unique(pair_id[known], return_inverse=True)

    def measured(counts: NDArray[np.intp]) -> Values:
        yeses, noes = counts * yes, counts * (1 - yes)
        hits, alarms, positives, negatives = yeses @ flagged, noes @ flagged, yeses.sum(), noes.sum()
        tied = np.bincount(rank, noes)
        ordered = yeses @ (tied.cumsum() - tied / 2)[rank]
        numerators = np.array([ordered, 2 * hits, hits, hits, alarms])
        for_f1, for_precision = (positives + hits + alarms, hits + alarms) if positives else (0, 0)
        denominators = np.array([positives * negatives, for_f1, for_precision, positives, negatives])
        return numerators / np.where(denominators, denominators, np.nan)

    draws = resamples(int(member.max()) + 1, seed)
    values, resampled = measured(np.ones_like(member)), np.array([measured(draw[member]) for draw in draws])
    sizes = (len(yes), len(yes), flagged.sum(), yes.sum(), len(yes) - yes.sum())
    return {
        name: Estimate(float(value), *np.nanquantile(column, [0.025, 0.975]).tolist(), int(n))  # type: ignore[call-arg]
        for name, value, column, n in zip(DETECTION_MEASURES, values, resampled.T, sizes, strict=True)
        if not np.isnan(value)
    }
