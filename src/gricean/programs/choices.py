"""The options of one call of `sample`."""

import random
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from math import exp, fsum, inf, log
from typing import Any

import numpy as np

from gricean.core.distribution import Distribution
from gricean.core.errors import InputError
from gricean.core.table import MAX_LABELS

OPTIONS = (list, range, tuple, Mapping)


class RandomChoice:
    """One call of `sample`: a branch for each label that has weight, and which branch is `taken`.

    `positions` says where each branch is among the `labels`, and `logs` how probable it is.
    """

    __slots__ = ("is_listed", "label", "labels", "logs", "positions", "taken")
    label: Any

    def __init__(self, options: Sequence[Any] | Mapping[Any, Any]) -> None:
        if not 0 < (size := len(options)) <= MAX_LABELS:
            raise InputError(f"There must be from 1 to {MAX_LABELS:,} options to sample from, not {size:,}.")
        self.taken, self.labels, self.is_listed = 0, tuple(options), not isinstance(options, Mapping)
        self.positions: Sequence[int] = range(size)
        self.logs = [-log(size)] * size
        if isinstance(options, Mapping):
            logs = _log_probabilities(options)
            self.positions = [n for n in self.positions if logs[n] > -inf]
            self.logs = [logs[n] for n in self.positions]

    def draw(self, source: random.Random) -> Any:
        weights = None if self.is_listed else list(map(exp, self.logs))
        return self.labels[source.choices(self.positions, weights)[0]]

    def log_prob(self, value: Any) -> float:
        matches = [p for at, p in zip(self.positions, self.logs, strict=True) if self.labels[at] == value]
        return log_total(matches) if matches else -inf


def as_options(options: Any) -> Sequence[Any] | Mapping[Any, Any]:
    if isinstance(options, OPTIONS):
        return options
    if hasattr(options, "iloc"):
        return dict(options)
    if isinstance(options, str | set | frozenset) or not isinstance(options, Iterable):
        raise InputError(f"Sample from a list, a dict or a Distribution, not from {type(options).__name__}.")
    if isinstance(options, np.ndarray) and options.ndim == 1:
        options = options.tolist()
    return list(islice(options, MAX_LABELS + 1))  # one over the limit, so an endless iterator is refused


def _log_probabilities(weights: Mapping[Any, Any]) -> list[float]:
    if not isinstance(weights, Distribution):
        with suppress(TypeError):
            if 0 < (total := sum(weights.values())) < inf and min(weights.values()) >= 0:
                return [log(weight) - log(total) if weight else -inf for weight in weights.values()]
        weights = Distribution(weights)  # slower, but it names what is wrong
    return [float(weights.log_prob(label)) for label in weights]


def log_total(logs: Sequence[float]) -> float:
    if len(logs) == 1:
        return logs[0]
    peak = max(logs)
    return peak + log(fsum([exp(term - peak) for term in logs]))
