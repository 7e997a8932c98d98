"""Means and calibration error, with intervals from a bootstrap over pairs."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 1000
BINS = 10

Values = NDArray[np.float64]


class Estimate(NamedTuple):
    """A measure's `value`, its 95% interval from `low` to `high`, and `n`, its scenarios or pairs."""

    value: float
    low: float
    high: float
    n: int


def estimate(measures: Mapping[str, Values], pair_id: NDArray[np.intp], seed: int) -> dict[str, Estimate]:
    """The mean of each measure over the scenarios where it is not NaN.

    `confidence` gives the expected calibration error instead,

        Σ_bins |Σ_{i in bin} (confidence_i − accuracy_i)| / n.

    The scenarios of a pair are not independent, so whole pairs are resampled.
    """
    _, pair_id = np.unique(pair_id, return_inverse=True)
    size = int(pair_id.max()) + 1
    columns: list[NDArray[Any]] = []
    spans = {}
    for name, values in measures.items():
        known = ~np.isnan(values)
        if not known.any():
            continue
        terms = [np.where(known, values, 0)]
        if name == "confidence":
            bins = np.clip(np.ceil(terms[0] * BINS - 1e-9), 1, BINS)
            name, errors = "calibration_error", values - measures["accuracy"]
            terms = [np.where(known & (bins == b), errors, 0) for b in range(1, BINS + 1)]
        spans[name] = slice(len(columns), len(columns) + 1 + len(terms))
        columns += [np.bincount(pair_id, term, size) for term in (known.astype(float), *terms)]
    if not columns:
        return {}

    sums, draws = np.array(columns), resamples(size, seed)
    totals = np.array([sums.sum(axis=1), *(sums @ draw.astype(float) for draw in draws)])
    estimates = {}
    for name, span in spans.items():
        block = totals[totals[:, span.start] > 0, span]
        figures = np.abs(block[:, 1:]).sum(axis=1) / block[:, 0]
        low, high = np.quantile(figures[1:], [0.025, 0.975]).tolist()
        if name == "calibration_error":
            # Noise only ever adds to this error, so the percentile would put its lower end too high. By the
            # triangle inequality, the true error is within the bins' total noise of the estimate.
            gaps = block[:, 1:] / block[:, :1]
            low = max(0.0, float(figures[0] - np.quantile(np.abs(gaps[1:] - gaps[0]).sum(axis=1), 0.95)))
        estimates[name] = Estimate(float(figures[0]), low, high, int(block[0, 0]))
    return estimates


def resamples(size: int, seed: int) -> Iterator[NDArray[np.intp]]:
    """For each bootstrap resample, how often each of `size` pairs is drawn."""
    random = np.random.default_rng(seed)
    return (np.bincount(random.integers(size, size=size), minlength=size) for _ in range(RESAMPLES))


def whole_pair(accuracy: Values, pair_id: NDArray[np.intp]) -> Values:
    """For each pair, the chance that all of its scenarios are right; NaN unless two or more were scored."""
    scored = ~np.isnan(accuracy)
    product = np.ones(len(pair_id))
    np.multiply.at(product, pair_id[scored], accuracy[scored])
    return np.where(np.bincount(pair_id[scored], minlength=len(pair_id)) > 1, product, np.nan)
