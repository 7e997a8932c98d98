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
from gricean.core.table import MOST_LABELS


class Choice:
    """One call of `sample`: the `positions` of the labels that have weight, and which of them is `taken`."""

    __slots__ = ("label", "labels", "logs", "positions", "taken")
    label: Any

    def __init__(self, options: Sequence[Any] | Mapping[Any, Any]) -> None:
        if not options:
            raise InputError("There is nothing to sample from: the options are empty.")
        self.taken = 0
        self.labels: Sequence[Any] = options if isinstance(options, range) else tuple(options)
        self.positions: Sequence[int] = range(len(options))
        self.logs: list[float] | None = None
        if isinstance(options, Mapping):
            logs = _log_probabilities(options)
            self.positions = [n for n in self.positions if logs[n] > -inf]
            self.logs = [logs[n] for n in self.positions]

    def log_prob(self, branch: int) -> float:
        return -log(len(self.labels)) if self.logs is None else self.logs[branch]

    def draw(self, source: random.Random) -> Any:
        weights = None if self.logs is None else list(map(exp, self.logs))
        return self.labels[source.choices(self.positions, weights)[0]]

    def log_prob_of(self, value: Any) -> float:
        matches = [self.log_prob(n) for n, at in enumerate(self.positions) if self.labels[at] == value]
        return log_total(matches) if matches else -inf


def as_options(options: Any) -> Sequence[Any] | Mapping[Any, Any]:
    if isinstance(options, list | tuple | range | Mapping):
        return options
    if hasattr(options, "iloc"):
        return dict(options)
    if isinstance(options, str | set | frozenset) or not isinstance(options, Iterable):
        raise InputError(f"Sample from a list, a dict or a Distribution, not from {type(options).__name__}.")
    if isinstance(options, np.ndarray) and options.ndim == 1:
        options = options.tolist()
    if len(listed := list(islice(options, MOST_LABELS + 1))) > MOST_LABELS:
        raise InputError(f"There are over {MOST_LABELS:,} options to sample from.")
    return listed


def _log_probabilities(weights: Mapping[Any, Any]) -> list[float]:
    if not isinstance(weights, Distribution):
        with suppress(TypeError):
            if 0 < (total := sum(weights.values())) < inf and min(weights.values()) >= 0:
                return [log(weight) - log(total) if weight else -inf for weight in weights.values()]
        weights = Distribution(weights)  # slower, but it names what is wrong
    return [float(weights.log_prob(label)) for label in weights]


def log_total(logs: Sequence[float]) -> float:
    peak = max(logs)
    return peak + log(fsum(exp(term - peak) for term in logs)) if len(logs) > 1 else peak
