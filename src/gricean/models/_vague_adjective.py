"""Vague adjectives."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gricean.core.model import Model
from gricean.core.model_options import Latent


def vague_adjective(
    *,
    prices: Sequence[float] = range(2, 31, 4),
    prior: Any = (1, 2, 3, 4, 4, 3, 2, 1),
    thresholds: Sequence[float] | None = None,
    threshold_prior: Any = None,
    cost: Any = (1, 0),
    alpha: Any = 2.0,
) -> Model:
    """'The book is expensive' (Lassiter and Goodman 2013).

    The word is true from some threshold up, which the listener infers along with the price. By default any
    of the prices may be the threshold. The alternative is to say nothing ("null").
    """
    thresholds = prices if thresholds is None else thresholds
    return Model(
        meanings={"price": prices},
        utterances=["expensive", "null"],
        semantics={"expensive": np.less_equal.outer(thresholds, prices), "null": True},
        prior=prior,
        latents={"threshold": Latent(thresholds, threshold_prior)},
        cost=cost,
        alpha=alpha,
    )
