"""The fast path. Plain RSA is matrix scaling: every speaker is diag(row) · F^(α^k) · diag(column).

A level then costs two matrix-vector products and, unless F is Boolean or α is 1, one power. This form loses
all accuracy once its numbers leave the range of a float, so well before that it returns None, and the general
recursion is used instead.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from math import inf

import numpy as np

from gricean.core import rounding
from gricean.core.game import Game, Level
from gricean.core.logspace import add, exp, log, normalise, reciprocal, support
from gricean.core.recursion import log_prior, speaker_log_weight
from gricean.core.table import Axis, Table, apply, dot

GAME_FIELDS = {"utterance", "meanings", "contexts", "semantics", "prior", "literal_prior", "levels"}
GAME_FIELDS |= {"strategy", "mixture", "inferred"}
LEVEL_FIELDS = {"depth", "alpha", "cost", "utterance_prior"}
"""The mechanisms that this path computes. A game that uses any other takes the general recursion."""

KERNEL_RANGE = 460.0
VECTOR_RANGE = 230.0
"""Bounds on the size of logarithms, which together keep every product above 1e-300."""


@dataclass(frozen=True)
class Scaled:
    """A speaker: `kernel` holds weights, and `row` (by utterance) and `column` (by meaning) log weights."""

    kernel: Table
    row: Table
    column: Table

    def select(self, at: Mapping[Axis, int]) -> Table:
        """log S, made only for the slice that is wanted."""
        return add(log(self.kernel.select(at)), self.row.select(at), self.column.select(at))


def speaker(game: Game, depth: int) -> Scaled | None:
    """S(depth) of a game of NumPy tables, or None where this form does not apply or is not safe."""
    if not _is_plain(game) or rounding.may_decide(game, depth):
        return None
    kernel = _Kernel(game.semantics)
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
        weights = normalise(add(column, prior), game.meanings)
    return Scaled(kernel.table, row, column)


def listener(game: Game, depth: int) -> list[Table] | None:
    """Tables whose product is L(depth), in probabilities, for a game with no axes but u and m."""
    if game.latents or any(axis in game.contexts for table in game.tables() for axis in table.axes):
        return None
    if (scaled := speaker(game, depth)) is None:
        return None
    weights = normalise(add(scaled.column, log_prior(game.prior[0])), game.meanings)
    if not _is_safe(weights):
        return None
    weights = exp(weights)
    evidence = dot(scaled.kernel, weights, game.meanings)
    inverse = apply(lambda _, z, row: 1 / np.where((z > 0) & (row > -inf), z, np.nan), evidence, scaled.row)
    return [game.semantics if game.semantics.values.dtype == bool else scaled.kernel, weights, inverse]


class _Kernel:
    """The semantics F, raised to the power α at each level. It is copied once, then updated in place."""

    def __init__(self, semantics: Table) -> None:
        self._given = semantics.values
        self.table = Table(semantics.axes, np.asarray(semantics.values, dtype=float))
        self._zeros, self._extent = None, 0.0
        if semantics.values.dtype != bool:
            values = self.table.values
            if (lowest := values.min()) == 0:
                self._zeros = (values == 0).astype(float)
                lowest = (values + self._zeros).min()
            self._extent = float(np.abs(np.log([lowest, max(values.max(), 1.0)])).max())

    @property
    def safe(self) -> bool:
        return self._extent < KERNEL_RANGE

    def raise_to(self, alpha: float) -> None:
        unchanged = alpha == 1 or self._extent == 0
        self._extent *= alpha
        if unchanged or not self.safe:
            return
        values = self.table.values
        raised = np.empty_like(values) if values is self._given else values
        if self._zeros is None:
            np.power(values, alpha, out=raised)
        else:  # 0 to the power 0 must stay 0, and NumPy's power is five times slower on zeros
            np.power(np.add(values, self._zeros, out=raised), alpha, out=raised)
            raised -= self._zeros
        self.table = Table(self.table.axes, raised)


def _is_plain(game: Game) -> bool:
    return (
        _uses_only(game, GAME_FIELDS)
        and all(_uses_only(level, LEVEL_FIELDS) for level in game.levels)
        and len(game.meanings) == 1
        and {game.utterance, *game.meanings} <= set(game.semantics.axes)
        and all(axis is game.strategy for axis in game.latents)
        and not any(axis in game.meanings for prior in game.inferred for axis in prior.weights.axes)
        and not any(level.alpha.axes for level in game.levels)
    )


def _uses_only(part: Game | Level, supported: set[str]) -> bool:
    return all(getattr(part, x.name) == x.default for x in fields(part) if x.name not in supported)


def _is_safe(vector: Table) -> bool:
    return bool(np.all((vector.values > -VECTOR_RANGE) | (vector.values == -inf)))
