"""Indirect politeness."""

from collections.abc import Mapping, Sequence
from typing import Any

from gricean.core.model import Model
from gricean.core.model_options import Expected, Informative, Latent, Speaker

SEMANTICS = {
    "terrible": [0.9999, 0.3142, 0.0708, 0.0198],
    "bad": [0.9999, 0.8777, 0.1759, 0.005],
    "good": [0.0145, 0.1126, 0.9893, 0.9999],
    "amazing": [0.0004, 0.0002, 0.1048, 0.9788],
    "not terrible": [0.2749, 0.5285, 0.728, 0.9203],
    "not bad": [0.0967, 0.365, 0.7597, 0.9174],
    "not good": [0.9909, 0.736, 0.2552, 0.2228],
    "not amazing": [0.9652, 0.9857, 0.7873, 0.0018],
}
COST = {"not terrible": 0.35, "not bad": 0.35, "not good": 0.35, "not amazing": 0.35}
GOALS = {"informative": (0.35, 0.05, 0.6), "kind": (0.25, 0.3, 0.45), "both": (0.35, 0.1, 0.55)}
PHIS = tuple(n / 20 for n in range(20))


def self_presentation(
    *,
    states: Sequence[Any] = (0, 1, 2, 3),
    utterances: Sequence[Any] = tuple(SEMANTICS),
    semantics: Any = SEMANTICS,
    value: Any = (0, 1, 2, 3),
    phis: Sequence[float] = PHIS,
    goals: Mapping[Any, Sequence[Any]] = GOALS,
    prior: Any = None,
    phi_prior: Any = None,
    cost: Any = COST,
    alpha: Any = 4.0,
    alpha2: Any = 4.0,
) -> Model:
    """'It wasn't terrible' (Yoon, Tessler, Goodman and Frank 2020).

    S1 is the speaker of `politeness`. S2 also wants L1 to infer a certain phi: to be seen as that honest and
    that kind. Each goal gives S2's weights on being informative, on being kind and on being seen so.
    """
    return Model(
        meanings={"state": states},
        utterances=utterances,
        contexts={"goal": list(goals)},
        semantics=semantics,
        prior=prior,
        latents={"phi": Latent(phis, phi_prior)},
        utility=[Informative(weight=lambda phi: phi), Expected(value, weight=lambda phi: 1 - phi)],
        cost=cost,
        alpha=alpha,
        speakers={
            2: Speaker(
                utility=[
                    Informative(about="state", weight=lambda goal: goals[goal][0]),
                    Expected(value, weight=lambda goal: goals[goal][1]),
                    Informative(about="phi", weight=lambda goal: goals[goal][2]),
                ],
                alpha=alpha2,
            )
        },
    )
