"""A model as plain data: its variables, and its tables as the user gave them (weights, not logarithms)."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, Self

import numpy as np

from gricean.core.arrays import is_numpy
from gricean.core.table import Axes, Axis, Table


@dataclass(frozen=True)
class Prior:
    """P(`over` | the other axes of `weights`), not yet normalised."""

    over: Axes
    weights: Table

    @classmethod
    def uniform(cls, over: Axes) -> Self:
        return cls(over, Table.full(over, 1.0))


@dataclass(frozen=True)
class Term:
    """One term of a utility: the expectation of `value`, or else informativeness `about` some axes."""

    weight: Table
    about: Axes = ()
    value: Table | None = None


@dataclass(frozen=True)
class Level:
    """The speaker from `depth` on. An empty `utility` is plain informativeness."""

    depth: int
    alpha: Table
    cost: Table
    utterance_prior: Table
    utility: tuple[Term, ...] = ()
    shares: Axes | None = None
    unscaled_cost: Table | None = None

    @property
    def maximises(self) -> bool:
        """Whether α is infinite anywhere."""
        return is_numpy(self.alpha.values) and bool(np.isinf(self.alpha.values).any())


@dataclass(frozen=True)
class Questions:
    """Questions under discussion. Each table of `answers` gives equal numbers to meanings with one answer."""

    axis: Axis
    answers: tuple[Table, ...]
    over_meanings: bool


@dataclass(frozen=True)
class Game:
    """Everything that the recursion needs."""

    utterance: Axis
    meanings: Axes
    contexts: Axes
    semantics: Table
    """f(c, m, u), with an axis for the strategy if there are strategies."""
    prior: tuple[Prior, ...]
    literal_prior: tuple[Prior, ...] | None
    levels: tuple[Level, ...]
    inferred: tuple[Prior, ...] = ()
    summed: tuple[Prior, ...] = ()
    chosen: tuple[Prior, ...] = ()
    strategy: Axis | None = None
    mixture: Prior | None = None
    """P(r | c, u), if strategies are mixed. If they are inferred, their prior is in `inferred`."""
    questions: Questions | None = None
    beliefs: Prior | None = None
    offered: tuple[Table, ...] = ()
    """Which meanings, and which utterances, each context offers."""

    @property
    def latents(self) -> Axes:
        """The variables besides the meaning that a listener has a distribution over."""
        priors = (*([self.mixture] if self.mixture else []), *self.inferred, *self.chosen)
        return tuple(axis for prior in priors for axis in prior.over)

    @property
    def choices(self) -> Axes:
        """What a speaker chooses."""
        return (self.utterance, *(axis for prior in self.chosen for axis in prior.over))

    @property
    def variables(self) -> Axes:
        return (*self.contexts, self.utterance, *self.meanings, *self.latents)

    def level(self, depth: int) -> Level:
        return next(level for level in reversed(self.levels) if level.depth <= depth)

    def map(self, change: Callable[[Table], Table]) -> Self:
        """This game with `change` applied to every table."""
        changed: Self = _map(change, self)
        return changed

    def rename(self, old: Axis, new: Axis) -> Self:
        """This game with one variable in the place of another."""
        changed: Self = _map(lambda axis: new if axis is old else axis, self, Axis)
        return changed

    def select(self, at: Mapping[Axis, int]) -> Self:
        return self.map(lambda table: table.select(at)) if at else self

    def tables(self) -> list[Table]:
        return _tables(self)


def _tables(part: Any) -> list[Table]:
    if isinstance(part, Table):
        return [part]
    if is_dataclass(part) and not isinstance(part, Axis):
        part = tuple(vars(part).values())
    return [table for item in part for table in _tables(item)] if isinstance(part, tuple) else []


def _map(change: Callable[[Any], Any], part: Any, kind: type = Table) -> Any:
    if isinstance(part, kind):
        return change(part)
    if isinstance(part, tuple):
        return tuple(_map(change, item, kind) for item in part)
    if is_dataclass(part) and not isinstance(part, Axis | type):
        return replace(part, **{f.name: _map(change, getattr(part, f.name), kind) for f in fields(part)})
    return part


def on_display(axes: Axes, counts: np.ndarray, repeats: bool) -> Table:
    """One of a game's `offered` tables. It is Boolean, unless `repeats` count and there are some.

    Three like objects are three things to point at, whereas a word that is listed twice is one word.
    """
    return Table(axes, counts if repeats and counts.max() > 1 else counts > 0)
