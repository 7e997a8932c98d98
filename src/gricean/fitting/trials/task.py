"""What participants were asked, in terms of a model's variables."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import inf, prod
from typing import Any

import numpy as np

from gricean.core.game import Game, on_display
from gricean.core.logspace import contract, log, normalise, support
from gricean.core.table import Axes, Axis, Table, labels_of, shape_of
from gricean.fitting.kinds import Outline
from gricean.fitting.parameters.expressions import Cell
from gricean.fitting.trials.lookup import Lookup
from gricean.fitting.trials.scales import Link, Scale

Shown = tuple[tuple[int, ...], tuple[int, ...]]
"""A display: the positions of its meanings, repeats included, and of its utterances."""


@dataclass(frozen=True)
class Task:
    """An agent's distribution `over` some variables, for each *cell*: a display and values of those `known`.

    A combination of the variables `over` is an *option*. People respond with an option, with its category
    under a `coding`, with a yes or no if they `judge` one, or with a number on the `scale`.
    """

    agent: str
    depth: int
    known: Axes
    over: Axes
    mixed: Axes
    """The strategy's axis, if trials have their own weights on strategies."""
    displays: tuple[Shown, ...]
    lapse: Cell | None
    power: Cell | None
    scale: Scale
    judge: bool
    coding: Lookup | None
    expected: Lookup | None
    link: Link | None

    @property
    def options(self) -> int:
        return prod(map(len, self.over))

    @cached_property
    def categories(self) -> list[Any]:
        """What the model's probabilities are summed into, if not the options."""
        return [False, True] if self.judge else list(self.coding.results) if self.coding else []

    @cached_property
    def responses(self) -> list[Any]:
        return self.categories or list(labels_of(self.over))

    @cached_property
    def rows(self) -> Axes:
        return (Axis("display", tuple(range(len(self.displays) or 1))), *self.known)

    @cached_property
    def numbers(self) -> list[Cell]:
        """The lapse rate, the power, and the parameters of the scale and of the link."""
        own = [0.0 if self.lapse is None else self.lapse, 1.0 if self.power is None else self.power]
        return own + self.scale.numbers() + [*(self.link.parameters.values() if self.link else ())]

    def codes(self, cells: np.ndarray, judged: np.ndarray) -> np.ndarray:
        """Trials × options: each option's category, or its position among the `expected` results."""
        if self.judge:
            return np.asarray(judged[:, None] == np.arange(self.options), int)
        lookup = self.coding or self.expected
        return self._at(lookup.codes(self.known + self.over), cells) if lookup else np.zeros((len(cells), 0))

    def guesses(self, outline: Outline, cells: np.ndarray) -> np.ndarray:
        """Trials × options: the log probability of each option under a random guess among those on offer."""
        shown = self.displayed(outline).offered if isinstance(outline, Game) else ()
        offers = contract([Table.full((), 0.0), *map(log, shown)], keep=self.rows + self.over)
        if all(table.values.dtype == bool for table in shown):  # otherwise repeats make a guess likelier
            offers = support(offers)
        return self._at(normalise(offers, self.over), cells)

    def offered(self, outline: Outline, cells: np.ndarray) -> np.ndarray:
        """Trials × responses: whether the response was on offer."""
        if self.judge or self.expected:
            return np.ones((len(cells), len(self.categories) or 1), bool)
        offered: np.ndarray = self.guesses(outline, cells) > -inf
        if not self.coding:
            return offered
        codes = self.codes(cells, cells)
        return np.stack([(offered & (codes == n)).any(axis=1) for n in range(len(self.categories))], axis=1)

    def displayed(self, game: Game) -> Game:
        """The game with the trials' displays as one more dimension of its context."""
        offered = []
        for side, axes in enumerate([game.meanings, (game.utterance,)] if self.displays else []):
            offers = np.zeros(shape_of((self.rows[0], *axes)))
            for row, display in zip(offers, self.displays, strict=True):
                row.flat = np.bincount(display[side], minlength=row.size)
            offered.append(on_display((self.rows[0], *axes), offers, repeats=side == 0))
        return replace(game, contexts=(self.rows[0], *game.contexts), offered=(*game.offered, *offered))

    def _at(self, table: Table, cells: np.ndarray) -> np.ndarray:
        values = table.spread(self.rows + self.over).values
        return np.reshape(values[np.unravel_index(cells, shape_of(self.rows))], (len(cells), self.options))
