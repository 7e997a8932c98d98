"""Hyperbole, by questions under discussion."""

from collections.abc import Callable, Sequence
from typing import Any

from gricean.core.model import Model
from gricean.models._number_words import PRICES

PRIOR = (0.4205, 0.3865, 0.0533, 0.0538, 0.0223, 0.0211, 0.0112, 0.0111, 0.0083, 0.012)
UPSET_RATE = (0.3173, 0.3173, 0.792, 0.792, 0.8933, 0.8933, 0.9524, 0.9524, 0.9864, 0.9864)
QUDS: dict[str, Callable[..., Any]] = {
    "price": lambda price: price,
    "upset": lambda upset: upset,
    "price and upset": lambda price, upset: (price, upset),
    "rounded": lambda price: round(price, -1),
    "rounded and upset": lambda price, upset: (round(price, -1), upset),
}


def hyperbole(
    *,
    prices: Sequence[int] = PRICES,
    prior: Any = PRIOR,
    upset_rate: Sequence[float] = UPSET_RATE,
    qud_prior: Any = None,
    sharp_cost: Any = 1.0,
    alpha: Any = 1.0,
) -> Model:
    """'The kettle cost 10,000 dollars' (Kao, Wu, Bergen and Goodman 2014).

    The speaker may want to convey the price, roughly or exactly, or being upset by it, or both. `upset_rate`
    lists the chance of being upset at each price. Numbers that are not multiples of 10 cost more to say.
    """
    rate = dict(zip(prices, upset_rate, strict=True))

    def upset_prior(price: int, upset: bool) -> float:
        return rate[price] if upset else 1 - rate[price]

    return Model(
        meanings={"price": prices, "upset": [False, True]},
        utterances=prices,
        semantics=lambda utterance, price: utterance == price,
        prior={"price": prior, "upset": upset_prior},
        literal_prior={"upset": upset_prior},
        quds=QUDS,
        qud_prior=qud_prior,
        cost=lambda utterance: 0 if utterance % 10 == 0 else sharp_cost,
        alpha=alpha,
    )
