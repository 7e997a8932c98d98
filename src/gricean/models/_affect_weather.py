"""The affect-aware baseline for ironic remarks on the weather."""

from collections.abc import Mapping, Sequence
from typing import Any

from gricean.core.model import Model
from gricean.models._irony import QUDS

QUD_PRIOR = {"state": 0.3, "valence": 0.3, "arousal": 0.4}


def affect_weather(
    prior: Any,
    positive_rate: Mapping[Any, float],
    aroused_rate: Mapping[Any, float],
    *,
    contexts: Sequence[Any] = range(1, 10),
    qud_prior: Any = QUD_PRIOR,
    alpha: Any = 1.0,
) -> Model:
    """Irony with measured priors (Kao and Goodman 2015), as the (RSA)² paper defines it.

    `prior` is P(state | context). The two rates give the chance of a positive and of a strong feeling in each
    state; their keys are the states, which are also the utterances. L0 is normalised over meanings.
    """
    return Model(
        meanings={
            "state": list(positive_rate),
            "valence": ["negative", "positive"],
            "arousal": ["low", "high"],
        },
        utterances=list(positive_rate),
        contexts=contexts,
        semantics=lambda utterance, state: utterance == state,
        prior={
            "state": prior,
            "valence": lambda state, valence: (
                positive_rate[state] if valence == "positive" else 1 - positive_rate[state]
            ),
            "arousal": lambda state, arousal: (
                aroused_rate[state] if arousal == "high" else 1 - aroused_rate[state]
            ),
        },
        quds=QUDS,
        qud_prior=qud_prior,
        qud_normalisation="meanings",
        alpha=alpha,
    )
