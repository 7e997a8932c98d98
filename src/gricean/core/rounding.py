"""Detect results that are determined by floating-point rounding rather than by the model.

Each speaker multiplies any error by α. Where exact arithmetic gives a tie, the last digit of a float can then
pick a winner. So a deep or high-α recursion is run twice more, with errors added in opposite directions.
"""

from collections.abc import Sequence
from math import inf

import numpy as np

from gricean.core import recursion
from gricean.core.distribution import Distribution
from gricean.core.errors import InputError
from gricean.core.game import Game, Level
from gricean.core.kernel import Factors
from gricean.core.logspace import add, normalise
from gricean.core.table import Table

SAFE_AMPLIFICATION = 1e7
PUSH = 1e-14
"""The relative size of an added error: some tens of rounding errors."""
TOLERANCE = 1e-5


def may_decide(game: Game, depth: int) -> bool:
    """Whether the product of all the speakers' α is so large that rounding could change the result."""
    amplification = 1.0
    for k in range(1, depth + 1):
        amplification = max(amplification * _highest_alpha(game.level(k)), 1.0)
        if amplification > SAFE_AMPLIFICATION:
            return True
    return False


def speakers(game: Game, depth: int) -> list[Factors]:
    """log S(depth) three times: as computed, and with errors added at each level in either direction."""
    listeners = [recursion.literal_listener(game)] * 3
    shared = recursion.shared_latents(game, listeners[0])
    for k in range(1, depth + 1):
        level = game.level(k)
        utilities = (recursion.utility(game, level, listener, shared) for listener in listeners)
        plain, up, down = (recursion.respond(game, level, terms) for terms in utilities)
        push = _push(plain.values, _highest_alpha(level))
        found = [plain] + [
            normalise(add(table, Table(plain.axes, sign * push)), game.choices)
            for table, sign in ((up, 1), (down, -1))
        ]
        listeners = [recursion.pragmatic_listener(game, [table]) for table in found]
    return [[table] for table in found]


def agreed(answers: Sequence[Distribution]) -> Distribution:
    """The first answer. Raises an error unless the others equal it within `TOLERANCE`."""
    first, *others = answers
    if not all(np.allclose(x.array, first.array, rtol=0, atol=TOLERANCE, equal_nan=True) for x in others):
        raise InputError(
            f"Rounding decides {first.title}: the model is near a tie, and each level multiplies the error "
            "in the last digit by α. Ask at a lower depth, or with a lower α."
        )
    return first


def _highest_alpha(level: Level) -> float:
    """An infinite α does not count: that speaker allows for rounding in finding ties, and passes none on."""
    return float(level.alpha.values.max(where=level.alpha.values < inf, initial=0))


def _push(logs: np.ndarray, alpha: float) -> np.ndarray:
    """An error for each number, from its hash: equal numbers get equal errors, so exact ties are kept."""
    finite = np.where(logs == -inf, 0.0, logs)
    hashes = finite.view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    push: np.ndarray = np.minimum(PUSH * (alpha - finite), 1 - finite / 2) * (hashes / 2.0**63 - 1)
    return push
