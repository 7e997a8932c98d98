"""From the paths' return values to a `Distribution`."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from math import inf
from typing import Any

import numpy as np

from gricean.core.distribution import Distribution
from gricean.core.errors import InputError, listing
from gricean.core.table import Axis, Table, shape_of
from gricean.programs.choices import RandomChoice, log_total

KeyOrders = dict[frozenset[Any], tuple[Any, ...]]
"""The order in which a program first gave some keys. Later calls keep to it, so their labels match."""


class Outcomes:
    """The log weights of the paths to each return value, stored as a tuple with one label per variable."""

    def __init__(self, name: str, orders: KeyOrders) -> None:
        self.name, self.orders = name, orders
        self.scores: dict[tuple[Any, ...], list[float]] = {}
        self.keys: tuple[Any, ...] = ()
        self.sources: list[tuple[int, int, RandomChoice]] = []
        """(variable, place in the trail, choice), for each variable that equals a choice on every path."""

    def add(self, value: Any, score: float, trail: list[RandomChoice]) -> None:
        if not self.scores:
            if isinstance(value, dict):
                self.keys = self.orders.setdefault(frozenset(value), tuple(value))
            self.sources = [(n, *step) for n in range(len(self.keys) or 1) for step in enumerate(trail)]
        labels = self._labels(value) if self.keys else (value,)
        try:
            self.scores.setdefault(labels, []).append(score)
        except TypeError as error:
            raise InputError(f"{self.name} must return hashable values, such as tuples: {error}.") from None
        for variable, place, choice in self.sources[:]:
            if place >= len(trail) or trail[place].label is not labels[variable]:
                self.sources.remove((variable, place, choice))

    def distribution(self, conditions: Mapping[Axis, int]) -> Distribution:
        columns = zip(self.keys or ["value"], zip(*self.scores, strict=True), strict=True)
        over = tuple(self._axis(n, str(name), found) for n, (name, found) in enumerate(columns))
        totals = list(map(log_total, self.scores.values()))
        peak = max(totals)
        rest = log_total([total - peak for total in totals])
        logs = np.full(shape_of(over), -inf)
        for cell, total in zip(self.scores, totals, strict=True):
            logs[*map(Axis.index, over, cell)] = total - peak - rest
        return Distribution.from_program(Table(over, logs), self.name, conditions)

    def _labels(self, value: Any) -> tuple[Any, ...]:
        if not (isinstance(value, dict) and value.keys() == {*self.keys}):
            raise InputError(f"Every path through {self.name} must return the keys {listing(self.keys)}.")
        return tuple(value[key] for key in self.keys)

    def _axis(self, variable: int, name: str, found: Sequence[Any]) -> Axis:
        """A variable that is just a sampled value has all of its options, in their order, zeros included."""
        declared = next((choice.labels for n, _, choice in self.sources if n == variable), ())
        with suppress(TypeError):  # an option that was never returned may be unhashable
            return Axis(name, tuple(dict.fromkeys([*declared, *found])))
        return Axis(name, tuple(dict.fromkeys(found)))
