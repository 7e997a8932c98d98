"""From the paths' return values to a `Distribution`."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from math import inf
from typing import Any

import numpy as np

from gricean.core.distribution import Distribution
from gricean.core.errors import InputError, listing
from gricean.core.table import Axis, Table, shape_of
from gricean.programs.choices import Choice, log_total


class Outcomes:
    """The log weights of the paths to each return value."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.scores: dict[Any, list[float]] = {}
        self.keys: tuple[Any, ...] | None = None
        self.sources: list[dict[int, Choice]] = []
        """For each variable, the choices (by their place in the trail) that it has been on every path."""

    def add(self, value: Any, score: float, trail: list[Choice]) -> None:
        if not self.scores:
            self.keys = tuple(value) if isinstance(value, dict) and value else None
            self.sources = [dict(enumerate(trail)) for _ in self.keys or [None]]
        if self.keys and not (isinstance(value, dict) and value.keys() == {*self.keys}):
            raise InputError(f"Every path through {self.name} must return the keys {listing(self.keys)}.")
        labels = tuple(value[key] for key in self.keys) if self.keys else (value,)
        try:
            self.scores.setdefault(labels, []).append(score)
        except TypeError as error:
            raise InputError(f"{self.name} must return hashable values, such as tuples: {error}.") from None
        for label, sources in zip(labels, self.sources, strict=True):
            for place in [n for n in sources if n >= len(trail) or trail[n].label is not label]:
                del sources[place]

    def distribution(self, conditions: Mapping[Axis, int]) -> Distribution:
        """A variable that is just a sampled value has all of its options, in their order, zeros included."""
        axes = []
        for name, sources, found in zip(
            self.keys or ["value"], self.sources, zip(*self.scores, strict=True), strict=True
        ):
            labels: dict[Any, None] = {}
            for choice in islice(sources.values(), 1):
                with suppress(TypeError):
                    labels = dict.fromkeys(choice.labels)
            axes.append(Axis(str(name), tuple(labels | dict.fromkeys(found))))
        logs = np.full(shape_of(over := tuple(axes)), -inf)
        for cell, scores in self.scores.items():
            logs[tuple(map(Axis.index, over, cell))] = log_total(scores)
        result = Distribution.from_factors([Table(over, logs)], over, (), self.name, conditions)
        result.is_open = True
        return result
