"""What participants were asked, and the model's answer to it."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import prod

import numpy as np

from gricean.core import logspace, recursion
from gricean.core.arrays import Array, namespace
from gricean.core.game import Game, Prior, on_display
from gricean.core.logspace import add, contract, log, normalise, support, total
from gricean.core.table import Axes, Axis, Table, shape_of, stack
from gricean.fitting.expressions import Cell
from gricean.fitting.scales import Scale

Shown = tuple[tuple[int, ...], tuple[int, ...]]
"""A display: the positions of its meanings, repeats included, and of its utterances."""


@dataclass(frozen=True)
class Task:
    """An agent's distribution `over` some variables, for each *cell*: a display and values of those `known`.

    If trials have their own weights on strategies, `mixed` holds the strategy's axis.
    """

    agent: str
    depth: int
    known: Axes
    over: Axes
    mixed: Axes
    displays: tuple[Shown, ...]
    lapse: Cell | None
    power: Cell | None
    scale: Scale

    @property
    def title(self) -> str:
        return f"{self.agent[0].upper()}{self.depth}({', '.join(axis.name for axis in self.over)})"

    @property
    def options(self) -> int:
        return prod(map(len, self.over))

    @cached_property
    def rows(self) -> Axes:
        return (Axis("display", tuple(range(len(self.displays) or 1))), *self.known)

    @cached_property
    def numbers(self) -> list[Cell]:
        """What `logs` needs values for: the lapse rate, the power, and those of the scale."""
        link = [0.0 if self.lapse is None else self.lapse, 1.0 if self.power is None else self.power]
        return link + self.scale.numbers()

    def offered(self, game: Game) -> np.ndarray:
        """For each cell, the log probability of each option under a random guess."""
        axes = self.rows + self.over
        shown = self._displayed(game).offered
        offers = contract([Table.full((), 0.0), *map(log, shown)], keep=axes)
        if all(table.values.dtype == bool for table in shown):  # otherwise repeats make a guess likelier
            offers = support(offers)
        return np.reshape(normalise(offers, self.over).spread(axes).values, (-1, self.options))

    def logs(self, game: Game, numbers: Array, cells: Array, mixture: Array) -> Array:
        """log((1 - lapse) · p^power / Σ p^power + lapse · guess), for these cells and each option."""
        cell, option = Axis("cell", tuple(range(len(cells)))), Axis("option", tuple(range(self.options)))
        known = self.rows + self.mixed
        agent = recursion.agent(self._displayed(game), self.agent, self.depth)
        table = agent.conditional(self.over, known).spread(known + self.over)
        xp = namespace(numbers)
        values = xp.asarray(table.values).reshape(-1, *shape_of(self.mixed), self.options)[cells]
        logs = Table((cell, *self.mixed, option), values)
        if self.mixed:
            own_weights = Prior(self.mixed, Table((cell, *self.mixed), mixture))
            logs = recursion.Agent((logs,), (), own_weights).conditional((option,), (cell,))
        if self.power is not None:
            logs = normalise(logspace.power(logs, Table((), numbers[1])), (option,))
        if self.lapse is not None:
            way = Axis("way", ("reason", "guess"))
            guess = Table((cell, option), xp.asarray(self.offered(game))[cells])
            chances = log(Table((way,), xp.stack([1 - numbers[0], numbers[0]])))
            logs = normalise(total(add(stack(way, [logs, guess]), chances), (way,)), (option,))
        return logs.along((cell, option))

    def _displayed(self, game: Game) -> Game:
        """The game with the trials' displays as one more dimension of its context."""
        if not self.displays:
            return game
        offered = []
        for side, axes in enumerate([game.meanings, (game.utterance,)]):
            offers = np.zeros(shape_of((self.rows[0], *axes)))
            for row, display in zip(offers, self.displays, strict=True):
                row.flat = np.bincount(display[side], minlength=row.size)
            offered.append(on_display((self.rows[0], *axes), offers, repeats=side == 0))
        return replace(game, contexts=(self.rows[0], *game.contexts), offered=(*game.offered, *offered))
