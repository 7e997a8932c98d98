"""Scalar implicature from a speaker who says only what she knows."""

from math import comb
from typing import Any

from gricean.core.model import Model
from gricean.core.model_options import Latent
from gricean.models._scalar_implicature import is_true


def speaker_knowledge(
    *,
    apples: int = 3,
    base_rate: Any = 0.8,
    access_prior: Any = None,
    utterance_prior: Any = (1, 1, 1, 1e-7),
    alpha: Any = 1.0,
) -> Model:
    """The listener also infers how much the speaker saw (after Goodman and Stuhlmüller 2013).

    Of the apples, `state` are red. The speaker sees `access` of them, of which `observed` are red. She says
    nothing ("null") rather than something that may be false.
    """
    counts = range(apples + 1)

    def prior(state: int) -> Any:
        return comb(apples, state) * base_rate**state * (1 - base_rate) ** (apples - state)

    def ways(observed: int, state: int, access: int) -> int:
        return comb(state, observed) * comb(apples - state, access - observed) if observed <= access else 0

    return Model(
        meanings={"state": counts},
        utterances=["all", "some", "none", "null"],
        semantics=lambda utterance, state: is_true(utterance, state, apples),
        prior=prior,
        latents={"access": Latent(counts, access_prior), "observed": Latent(counts, ways)},
        beliefs=lambda state, access, observed: prior(state) * ways(observed, state, access),
        utterance_prior=utterance_prior,
        alpha=alpha,
    )
