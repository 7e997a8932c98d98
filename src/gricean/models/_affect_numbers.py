"""The affect-aware baseline for number words."""

from collections.abc import Mapping, Sequence
from typing import Any

from gricean.core.model import Model
from gricean.models._hyperbole import QUDS
from gricean.models._number_words import PRICES

QUD_PRIOR = {"price": 1, "upset": 2, "price and upset": 1, "rounded": 1, "rounded and upset": 1}


def affect_numbers(
    prior: Any,
    upset_rate: Mapping[Any, Mapping[int, float]],
    *,
    prices: Sequence[int] = PRICES,
    qud_prior: Any = QUD_PRIOR,
    round_weight: Any = 0.13,
    sharp_weight: Any = 0.10,
    alpha: Any = 1.0,
) -> Model:
    """Hyperbole and halo with measured priors (Kao, Wu, Bergen and Goodman 2014).

    `prior` is P(price | context), and `upset_rate[context][rounded price]` is the chance that the buyer finds
    the price high. The two weights are the utterance prior of round and of sharp numbers.
    """

    def upset_prior(context: Any, price: int, upset: bool) -> float:
        rate = upset_rate[context][round(price, -1)]
        return rate if upset else 1 - rate

    return Model(
        meanings={"price": prices, "upset": [False, True]},
        utterances=prices,
        contexts=list(upset_rate),
        semantics=lambda utterance, price: utterance == price,
        prior={"price": prior, "upset": upset_prior},
        quds=QUDS,
        qud_prior=qud_prior,
        utterance_prior=lambda utterance: round_weight if utterance % 10 == 0 else sharp_weight,
        alpha=alpha,
    )
