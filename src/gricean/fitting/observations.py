"""One table of trials, matched to a model's variables and turned into arrays."""

from collections.abc import Sequence
from dataclasses import fields
from itertools import product
from math import inf, prod
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from gricean.core.errors import ImpossibleError, InputError, LabelError, listing, unknown
from gricean.core.game import Game
from gricean.core.table import Axes, Axis, describe, locate, named, shape_of, without
from gricean.fitting.columns import Columns
from gricean.fitting.scales import ForcedChoice, Likert, Scale, Slider
from gricean.fitting.shares import are_points
from gricean.fitting.task import Shown, Task
from gricean.fitting.trials import Layout, Trials

KEYWORD_COLUMNS = ("response", "count", "rating")
"""A column named after one of these keywords is probably meant for it, so it is never silently ignored."""


class Observations:
    """For each row: its `cell` of the task, its `mixture` of strategies, and the `option` that was chosen
    `count` times or given a `rating`. Without `answers`, the rows need not hold responses."""

    def __init__(self, game: Game, trials: Trials, answers: bool = True, groups: Sequence[str] = ()) -> None:
        self.layout = layout = trials.layout
        self.source = trials.data if isinstance(trials.data, str | PathLike) else None
        self.participant = layout.participant or "participant"
        given, asked = _roles(game, layout)
        settings = [self.participant, layout.count, layout.rating, layout.meanings, layout.utterances]
        names = [*given.values(), *asked.values(), *settings, *dict(layout.strategy_posterior).values()]
        names += [axis.name for axis in game.variables]
        self._mentioned = [name for name in names if isinstance(name, str)]
        worded = [  # a label such as "1,000" would be an ambiguous number
            (given | asked).get(axis, axis.name)
            for axis in game.variables
            if any(isinstance(label, str) and "," in label for label in axis.labels)
        ]
        expected = [*self._mentioned, *KEYWORD_COLUMNS, *groups]
        counts = [layout.count] if layout.count else []
        self.columns = columns = Columns(trials.data, expected, worded, counts)
        self.given = given = _known(game, layout, given, asked, columns)
        if both := [axis.name for axis in asked if axis in given]:
            raise InputError(f"{listing(both)} cannot be both given to a {layout.agent} and its response.")

        for axis, name in (given | asked).items():
            if answers and axis in asked and name == axis.name:
                _require(name, "response", columns)
            columns.spell_out(name, axis.labels)
        if layout.rating:
            columns.spell_out(layout.rating, layout.likert or ())
        self.skipped = self._drop_unanswered([layout.rating] if layout.rating else [*asked.values()], answers)
        self.size = len(columns.frame)
        shown, displays = self._displays(game)
        mixed = _mixed(game, layout, (*given, *asked))
        known, over, scale = tuple(given), tuple(asked), _scale(layout)
        self.task = Task(
            layout.agent, layout.depth, known, over, mixed, displays, layout.lapse, layout.power, scale
        )
        self.cell = shown * prod(shape_of(self.task.known)) + self._positions(given)
        self.mixture = self._mixture(*mixed) if mixed else np.zeros((self.size, 0))
        self.option, self.rating = np.zeros(self.size, int), np.ones(self.size)
        self.count = np.full(self.size, float(answers))
        if answers:
            self._read_answers(game, asked)

    @property
    def options(self) -> pd.Index:
        return pd.Index(_labels(self.task.over), tupleize_cols=False)

    def column_of(self, name: str) -> str:
        """The column that holds "participant" or a variable. Any other name is returned unchanged."""
        roles = {axis.name: column for axis, column in self.given.items()}
        return (roles | {"participant": self.participant}).get(name, name)

    def holds_points(self) -> bool:
        """Whether the counts are points out of 100."""
        if not self.layout.count or self.layout.rating:
            return False
        person = self.columns[self.participant] if self.participant in self.columns.frame else 0 * self.cell
        return are_points(pd.factorize(person)[0], self.cell, self.option, self.count)

    def check_description(self) -> None:
        """Raise an error if the participant column is absent, or one of `KEYWORD_COLUMNS` is unused."""
        if self.layout.participant:
            self.columns.check(self.layout.participant)
        for name in KEYWORD_COLUMNS:
            if getattr(self.layout, name) is None and name in {*self.columns.frame} - {*self._mentioned}:
                raise InputError(
                    f"The trials have a column {name!r}. To use it, add {name}={name!r}; "
                    f"to pass over it, add {name}=False."
                )

    def check(self, logs: np.ndarray, undefined: np.ndarray) -> None:
        """Refuse rows whose log-likelihood is -inf, or for which the model has no distribution at all."""
        agent = self.layout.agent
        if (faulty := undefined & (self.count > 0)).any():
            row = np.argmax(faulty)
            raise ImpossibleError(
                f"{self.columns.place(row)}: the model has no {agent} for {self.situation(row)}, which it "
                "calls impossible. Correct the row, or add lapse=True, which makes such a trial a guess."
            )
        if (faulty := logs == -inf).any():
            row = np.argmax(faulty)
            raise ImpossibleError(
                f"{self.columns.place(row)}: the model gives probability 0 to the response "
                f"{self.options.tolist()[self.option[row]]!r}, given {self.situation(row)}. Rows like "
                f"that: {faulty.sum():,}. Add lapse=True, so that a {agent} sometimes picks at random."
            )

    def situation(self, row: int | np.integer) -> str:
        """What the participant knew in this row."""
        display, *known = locate(self.task.rows, self.cell[row]).items()
        return describe(dict(known)) + (f" in display {display[1] + 1}" if self.task.displays else "")

    def _drop_unanswered(self, names: Sequence[str], answers: bool) -> int:
        """Drop the rows that lack a response, and return how many there were."""
        before = len(self.columns.frame)
        if answers:
            self.columns.keep(~np.any([self.columns[name].isna() for name in names], axis=0))
        if self.columns.frame.empty:
            raise InputError("There are no trials with a response.")
        return before - len(self.columns.frame)

    def _read_answers(self, game: Game, asked: dict[Axis, str]) -> None:
        layout, columns = self.layout, self.columns
        self.option = self._positions(asked)
        if layout.count:
            self.count = columns.numbers(layout.count, 0)
        if layout.rating and layout.likert:
            self.rating = columns.positions(layout.rating, layout.likert, "level") / (len(layout.likert) - 1)
        elif layout.rating:
            low, high = layout.slider
            advice = " Give the scale as slider=(low, high) or likert=[levels]."
            self.rating = (columns.numbers(layout.rating, low, high, advice) - low) / (high - low)
        absent = self.task.offered(game)[self.cell, self.option] == -inf
        columns.refuse(absent & (self.count > 0), "its display does not offer its utterance or its meaning.")

    def _positions(self, columns: dict[Axis, str]) -> np.ndarray:
        """Each row's place among the combinations of these variables."""
        places = np.zeros(self.size, int)
        for axis, name in columns.items():
            places = places * len(axis) + self.columns.positions(name, axis.labels, axis.name)
        return places

    def _displays(self, game: Game) -> tuple[np.ndarray, tuple[Shown, ...]]:
        """Each row's position among the distinct displays, and those displays."""
        if not (self.layout.meanings or self.layout.utterances):
            return np.zeros(self.size, int), ()
        sides = []
        for name, axes, kind in [
            (self.layout.meanings, game.meanings, "meaning"),
            (self.layout.utterances, (game.utterance,), "utterance"),
        ]:
            labels = _labels(axes)
            everything = np.zeros(self.size, int), [tuple(range(len(labels)))]
            codes, subsets = self.columns.subsets(name, labels, kind, axes) if name else everything
            sides.append([subsets[code] for code in codes])
        shown: list[Shown] = list(zip(*sides, strict=True))
        numbers = {display: n for n, display in enumerate(sorted(set(shown)))}
        return np.array([numbers[display] for display in shown]), tuple(numbers)

    def _mixture(self, strategy: Axis) -> np.ndarray:
        rated = {strategy.index(label): name for label, name in self.layout.strategy_posterior}
        others = [n for n in range(len(strategy)) if n not in rated]
        weights = np.zeros((self.size, len(strategy)))
        for n, name in rated.items():
            weights[:, n] = self.columns.numbers(name, 0, 1 if others else inf)
        if others:
            rest = 1 - weights.sum(axis=1, keepdims=True)
            self.columns.refuse(rest[:, 0] < -1e-9, "the weights of the strategies sum to more than 1.")
            weights[:, others] = rest.clip(0) / len(others)
        self.columns.refuse(weights.sum(axis=1) == 0, "every strategy has a weight of 0.")
        return weights


def _labels(axes: Axes) -> Sequence[Any]:
    return list(product(*(axis.labels for axis in axes))) if axes[1:] else axes[0].labels


def _roles(game: Game, layout: Layout) -> tuple[dict[Axis, str], dict[Axis, str]]:
    """The columns of the variables that people are said to have known, and of those that they reported."""
    variables = [axis.name for axis in game.variables]
    if mistyped := [name for name, _ in layout.given if name not in variables]:
        raise unknown("variable or keyword", mistyped[0], [*variables, *(x.name for x in fields(Layout))])
    given = {named(game.variables, name): column for name, column in layout.given}
    if isinstance(layout.response, tuple) and layout.response:
        return given, {named(without(game.variables, game.contexts), x): name for x, name in layout.response}
    axes = (game.utterance,) if layout.agent == "speaker" else without(game.meanings, given) or game.meanings
    if not layout.response:
        return {x: given[x] for x in without(given, axes)}, {x: given.get(x, x.name) for x in axes}
    if len(axes) > 1:
        raise InputError(
            f"The meaning has the dimensions {listing(axis.name for axis in axes)}. "
            f"Say which was reported, as in response={{{axes[0].name!r}: {layout.response!r}}}."
        )
    return given, {axes[0]: layout.response}  # type: ignore[dict-item]


def _known(
    game: Game, layout: Layout, given: dict[Axis, str], asked: dict[Axis, str], columns: Columns
) -> dict[Axis, str]:
    """`given`, plus the variables that the agent must know. A speaker with beliefs may not know the meaning,
    but does know any latent variable that she does not choose."""
    needed: Axes = (game.utterance,)
    if layout.agent == "speaker":
        spare = {*columns.frame.columns} - {*given.values(), *asked.values()}
        hers = without(game.latents, (*asked, *(axis for prior in game.chosen for axis in prior.over)))
        needed = without(game.meanings, game.beliefs.over if game.beliefs else ())
        needed += tuple(axis for axis in hers if axis.name in spare)
    for axis in without(game.contexts + needed, given):
        _require(axis.name, axis.name, columns)
        given = given | {axis: axis.name}
    return {axis: given[axis] for axis in game.variables if axis in given}


def _require(name: str, keyword: str, columns: Columns) -> None:
    if name not in columns.frame.columns:
        raise LabelError(
            f"Which column holds the {name}? Say so with {keyword}='…'. "
            f"The columns are {listing(columns.frame.columns, 20)}."
        )


def _mixed(game: Game, layout: Layout, used: Axes) -> Axes:
    if not layout.strategy_posterior:
        return ()
    if layout.agent != "listener" or not game.mixture or game.strategy in used:
        raise InputError(
            "Trials can have their own strategy_posterior only for a listener who mixes strategies, "
            "and is neither told the strategy nor asked for it."
        )
    return game.mixture.over


def _scale(layout: Layout) -> Scale:
    if not layout.rating:
        return ForcedChoice()
    return Likert(layout.noise, layout.likert) if layout.likert else Slider(layout.noise)
