"""White lies."""

from collections.abc import Sequence
from typing import Any

from gricean.core.model import Model
from gricean.core.model_options import Expected, Informative, Latent

SEMANTICS = {
    "terrible": [0.95, 0.85, 0.02, 0.02, 0.02],
    "bad": [0.85, 0.95, 0.02, 0.02, 0.02],
    "okay": [0.02, 0.25, 0.95, 0.65, 0.35],
    "good": [0.02, 0.05, 0.55, 0.95, 0.93],
    "amazing": [0.02, 0.02, 0.02, 0.65, 0.95],
}
PHIS = tuple(n / 20 for n in range(1, 19))


def politeness(
    *,
    states: Sequence[Any] = (1, 2, 3, 4, 5),
    utterances: Sequence[Any] = tuple(SEMANTICS),
    semantics: Any = SEMANTICS,
    value: Any = (1.25, 2.5, 3.75, 5.0, 6.25),
    phis: Sequence[float] = PHIS,
    prior: Any = None,
    phi_prior: Any = None,
    cost: Any = None,
    alpha: Any = 10.0,
) -> Model:
    """'Your cake was good' (Yoon, Tessler, Goodman and Frank 2016).

    The speaker gives weight phi to being informative, and the rest to being kind: to the `value` of the state
    that the listener will believe in. The listener infers phi.
    """
    return Model(
        meanings={"state": states},
        utterances=utterances,
        semantics=semantics,
        prior=prior,
        latents={"phi": Latent(phis, phi_prior)},
        utility=[Informative(weight=lambda phi: phi), Expected(value, weight=lambda phi: 1 - phi)],
        cost=cost,
        alpha=alpha,
    )
