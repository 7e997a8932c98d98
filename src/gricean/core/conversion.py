"""Every QUD model is an (RSA)² model (Spinoso-Di Piano, Austin, Piantanida and Cheung 2025, appendix)."""

from dataclasses import replace
from math import inf

from gricean.core.arrays import concrete, namespace
from gricean.core.errors import InputError
from gricean.core.game import Game
from gricean.core.logspace import add, exp, reciprocal
from gricean.core.recursion import literal_listener, log_prior
from gricean.core.table import Axis, Table, apply, describe, locate


def to_strategies(game: Game) -> Game:
    """The game with a strategy for each question q:  f_q(c, m, u) ∝ L0(m | c, u, q) / P(m | c).

    One constant scales all of the f_q into [0, 1], so that L0 also agrees when the strategy is summed out.
    """
    questions = game.questions
    if questions is None or any(axis.name == "strategy" for axis in game.variables):
        raise InputError("Only a model with quds, and no strategies yet, can be converted to strategies.")
    if not questions.over_meanings:
        raise InputError(
            'The conversion needs qud_normalisation="meanings". A listener who is normalised over answers '
            "gives no distribution over meanings for a strategy to match."
        )
    listener = add(*literal_listener(game).evidence)
    prior = add(*map(log_prior, game.literal_prior or game.prior))
    lost = apply(lambda _, heard, expected: (heard > -inf) & (expected == -inf), listener, prior)
    if (found := concrete(lost.values)) is not None and found.any():
        cell = locate(lost.axes, found.argmax())
        where = describe({axis: cell[axis] for axis in prior.axes})
        raise InputError(
            f"The prior of {where} is zero, so no strategy can give it the weight that a question does."
        )

    ratio = add(listener, reciprocal(prior))
    functions = exp(Table(ratio.axes, ratio.values - namespace(ratio.values).max(ratio.values)))
    converted = replace(game, semantics=functions, summed=(), questions=None, strategy=questions.axis)
    return converted.rename(questions.axis, Axis("strategy", questions.axis.labels))
