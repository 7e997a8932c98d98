"""Collective and distributive readings."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from math import erfc, sqrt
from typing import Any

from gricean.core.model import Model
from gricean.core.model_options import Latent


def plural_predication(
    *,
    noise: float = 1.0,
    knows: bool = True,
    states: Sequence[tuple[float, ...]] = tuple(product([2, 3, 4], repeat=3)),
    prior: Mapping[Any, Any] | None = None,
    each_thresholds: Sequence[float] = (1, 2, 3),
    sum_thresholds: Sequence[float] = range(5, 12),
    sum_threshold_prior: Any = (1, 3, 6, 7, 6, 3, 1),
    collective_rate: Any = 0.8,
    cdf: Callable[[float], float] = lambda z: erfc(-z / sqrt(2)) / 2,
    cost: Any = (0, 1, 2, 2),
    alpha: Any = 10.0,
) -> Model:
    """'The boxes are heavy': each, or together? (Scontras and Goodman 2017).

    A state holds the boxes' weights. Their sum is judged with some `noise`, through the normal `cdf`, which
    the textbook approximates to 1e-7. Unless the speaker `knows` each weight, she has seen only their sum.
    """
    see: Callable[..., Any] = tuple if knows else sum

    def truth(
        utterance: str, state: Any, each_threshold: float, sum_threshold: float, collective: bool
    ) -> Any:
        each, together = min(state) > each_threshold, cdf((sum(state) - sum_threshold) / noise)
        bare = together if collective else each
        return {"null": 1, "heavy": bare, "each-heavy": each, "together-heavy": together}[utterance]

    return Model(
        meanings={"state": states},
        utterances=["null", "heavy", "each-heavy", "together-heavy"],
        semantics=truth,
        prior=prior,
        latents={
            "each_threshold": each_thresholds,
            "sum_threshold": Latent(sum_thresholds, sum_threshold_prior),
            "collective": Latent([False, True], [1 - collective_rate, collective_rate]),
            "seen": Latent(sorted(set(map(see, states))), lambda seen, state: see(state) == seen),
        },
        beliefs=lambda state, seen: (see(state) == seen) * (1 if prior is None else prior[state]),
        cost=cost,
        alpha=alpha,
    )
