"""Irony, by questions under discussion."""

from collections.abc import Callable, Sequence
from typing import Any

from gricean.core.model import Model

VALENCE_PRIOR = {"terrible": [0.99, 0.01], "ok": [0.5, 0.5], "amazing": [0.01, 0.99]}
AROUSAL_PRIOR = {"terrible": [0.1, 0.9], "ok": [0.9, 0.1], "amazing": [0.1, 0.9]}
QUDS: dict[str, Callable[..., Any]] = {
    "state": lambda state: state,
    "valence": lambda valence: valence,
    "arousal": lambda arousal: arousal,
}


def irony(
    *,
    states: Sequence[Any] = ("terrible", "ok", "amazing"),
    prior: Any = (1, 50, 50),
    valence_prior: Any = VALENCE_PRIOR,
    arousal_prior: Any = AROUSAL_PRIOR,
    qud_prior: Any = None,
    alpha: Any = 1.0,
) -> Model:
    """'The weather is terrible', where it seldom is (Kao and Goodman 2015).

    Terrible and amazing weather are equally rousing, so a speaker who wants to convey only the strength of a
    feeling may use either word. The priors of valence and arousal depend on the state.
    """
    return Model(
        meanings={"state": states, "valence": ["negative", "positive"], "arousal": ["low", "high"]},
        utterances=states,
        semantics=lambda utterance, state: utterance == state,
        prior={"state": prior, "valence": valence_prior, "arousal": arousal_prior},
        literal_prior={"valence": valence_prior, "arousal": arousal_prior},
        quds=QUDS,
        qud_prior=qud_prior,
        alpha=alpha,
    )
