"""The fast path. Plain RSA is matrix scaling: every speaker is diag(row) · F^(α^k) · diag(column).

A level then costs two matrix-vector products and, unless F is Boolean or α is 1, one power. This form loses
all accuracy once its numbers leave the range of a float, so well before that it returns None, and the general
recursion is used instead.
"""

from collections.abc import Callable
from dataclasses import fields
from functools import partial
from math import inf
from typing import NamedTuple

import numpy as np

from gricean.core import blocks, rounding
from gricean.core.game import Game, Level
from gricean.core.kernel import Kernel
from gricean.core.logspace import add, exp, log, normalise, reciprocal, support
from gricean.core.recursion import log_prior, speaker_log_weight
from gricean.core.table import Table, dot, without

GAME_FIELDS = {"utterance", "meanings", "contexts", "semantics", "prior", "literal_prior", "levels"}
GAME_FIELDS |= {"strategy", "mixture", "inferred"}
LEVEL_FIELDS = {"depth", "alpha", "cost", "unscaled_cost", "utterance_prior"}
"""The mechanisms that this path computes. A game that uses any other takes the general recursion."""

KERNEL_RANGE = 460.0
VECTOR_RANGE = 230.0
"""Bounds on the size of logarithms, which together keep every product above 1e-300."""


class Scaled(NamedTuple):
    """A speaker's factors: the `kernel`, and log weights by utterance (`row`) and by meaning (`column`)."""

    kernel: Kernel
    row: Table
    column: Table


def speaker(game: Game, depth: int) -> Scaled | None:
    """S(depth) of a game of NumPy tables, or None where this form does not apply or is not safe."""
    if not _is_plain(game) or rounding.may_decide(game, depth):
        return None
    kernel = _Powers(game.semantics)
    prior = log_prior(game.prior[0])
    weights = log_prior(game.literal_prior[0]) if game.literal_prior else prior
    for k in range(1, depth + 1):
        level = game.level(k)
        if not (kernel.safe and _is_safe(weights)):
            return None
        evidence = log(dot(kernel.table, exp(weights), game.meanings))
        row = normalise(speaker_log_weight(level, reciprocal(evidence)), (game.utterance,))
        kernel.raise_to(float(level.alpha.values))
        if not (kernel.safe and _is_safe(row)):
            return None
        column = add(reciprocal(log(dot(exp(row), kernel.table, (game.utterance,)))), support(weights))
        if k < depth:
            weights = normalise(add(column, prior), game.meanings)
    return Scaled(Kernel(kernel.table, kernel.extent), row, column)


def listener(game: Game, depth: int) -> Callable[[], np.ndarray] | None:
    """A function that makes the array of L(depth), for a game with no axes but u and m."""
    if game.latents or any(axis in game.contexts for table in game.tables() for axis in table.axes):
        return None
    if (scaled := speaker(game, depth)) is None:
        return None
    weights = normalise(add(scaled.column, log_prior(game.prior[0])), game.meanings)
    if not _is_safe(weights):
        return None
    matrix = game.semantics if game.semantics.values.dtype == bool else scaled.kernel.weights
    axes = (game.utterance, *game.meanings)
    return partial(blocks.normalised_rows, matrix.along(axes), exp(weights).values, scaled.row.values > -inf)


class _Powers:
    """The semantics F, raised to the power α at each level. It is copied once, then updated in place."""

    def __init__(self, semantics: Table) -> None:
        self._given = semantics.values
        self.table = Table(semantics.axes, np.asarray(self._given, dtype=float))
        self.extent, self._has_zeros = 0.0, False
        if self._given.dtype != bool:
            lowest, highest, self._has_zeros = blocks.positive_extremes(self.table.values)
            self.extent = float(np.abs(np.log([lowest, highest])).max())

    @property
    def safe(self) -> bool:
        return self.extent < KERNEL_RANGE

    def raise_to(self, alpha: float) -> None:
        unchanged = alpha == 1 or self.extent == 0
        self.extent *= alpha
        if unchanged or not self.safe:
            return
        values = self.table.values
        raised = np.empty_like(values) if values is self._given else values
        power = blocks.power_with_zeros if self._has_zeros else np.power
        power(values, alpha, out=raised)
        self.table = Table(self.table.axes, raised)


def _is_plain(game: Game) -> bool:
    return (
        _uses_only(game, GAME_FIELDS)
        and all(_uses_only(level, LEVEL_FIELDS) for level in game.levels)
        and len(game.meanings) == 1
        and {game.utterance, *game.meanings} <= set(game.semantics.axes)
        and not without(game.latents, game.semantics.axes)
        and not any(axis in game.meanings for prior in game.inferred for axis in prior.weights.axes)
        and not any(level.alpha.axes or level.maximises for level in game.levels)
        and not game.semantics.is_log
    )


def _uses_only(part: Game | Level, supported: set[str]) -> bool:
    return all(getattr(part, x.name) == x.default for x in fields(part) if x.name not in supported)


def _is_safe(vector: Table) -> bool:
    return bool(np.all((vector.values > -VECTOR_RANGE) | (vector.values == -inf)))
