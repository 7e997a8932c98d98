"""Figurative number words, by rhetorical strategies."""

from collections.abc import Sequence
from typing import Any

from gricean.core.model import Model

OBJECTS = ("electric kettle", "laptop", "watch")
PRICES = (50, 51, 500, 501, 1000, 1001, 5000, 5001, 10000, 10001)


def number_words(
    prior: Any,
    *,
    contexts: Sequence[Any] = OBJECTS,
    prices: Sequence[int] = PRICES,
    floor: Any = 0.001,
    alpha: Any = 1.0,
    strategy_prior: Any = None,
) -> Model:
    """The (RSA)² model of prices (Spinoso-Di Piano, Austin, Piantanida and Cheung 2025).

    Each strategy's f_r is 1 where its condition holds and `floor` elsewhere. `prior` is P(price | context).
    The strategies are mixed evenly, as in the paper, unless there is a `strategy_prior` to infer them by.
    """
    return Model(
        meanings={"price": prices},
        utterances=prices,
        contexts=contexts,
        prior=prior,
        strategies={
            "literal": lambda utterance, price: 1 if utterance == price else floor,
            "hyperbole": lambda utterance, price: 1 if utterance - price > 10 else floor,
            "understatement": lambda utterance, price: 1 if price - utterance > 10 else floor,
            "halo": lambda utterance, price: (
                1 if abs(utterance - price) == 1 and utterance % 10 == 0 else floor
            ),
        },
        strategy_prior=strategy_prior,
        alpha=alpha,
    )
