"""Distinguishing 100 points that a person spreads over the options from counts of 100 separate choices."""

import numpy as np
import pandas as pd

POINTS = 100
CHANCE = 1e-3


def repeat_of(*columns: np.ndarray) -> np.ndarray:
    """For each row, how many earlier ones agree with it in all these columns."""
    return np.asarray(pd.Series(columns[0]).groupby(list(columns)).cumcount())


def are_points(person: np.ndarray, cell: np.ndarray, option: np.ndarray, count: np.ndarray) -> bool:
    """Whether each trial's counts add up to 100, but differ between trials as counts of choices would not.

    A trial is a participant's first, second, … row for each option in one cell. Pearson's χ² is the test.
    Points that the test mistakes for choices do no harm, since their intervals are then the same.
    """
    from scipy.special import chdtr  # not needed to open a saved fit

    if count.sum() < 2 * POINTS or count.max() < POINTS / (option.max() + 2):
        return False
    rows = pd.DataFrame({"person": person, "cell": cell, "option": option, "count": count})
    trials = rows.groupby(["cell", "person", repeat_of(person, cell, option)])["count"]
    if (abs(trials.sum() - POINTS) > trials.size() / 2).any():  # each cell may have been rounded
        return False
    repeats = trials.size().groupby("cell").size()
    totals = rows.groupby(["cell", "option"])["count"]
    expected = totals.transform("sum") / rows["cell"].map(repeats)
    statistic = (count**2 / expected).sum() - count.sum()
    freedom = ((repeats - 1) * ((totals.sum() > 0).groupby("cell").sum() - 1)).sum()
    return bool(freedom and not CHANCE < chdtr(freedom, statistic) < 1 - CHANCE)
