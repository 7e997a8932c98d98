"""Some, but not all."""

from typing import Any

from gricean.core.model import Model


def is_true(utterance: str, red: int, apples: int) -> bool:
    return {"all": red == apples, "some": red > 0, "none": red == 0, "null": True}[utterance]


def scalar_implicature(*, apples: int = 3, prior: Any = None, cost: Any = None, alpha: Any = 1.0) -> Model:
    """'Some of the apples are red' suggests that not all are (Goodman and Stuhlmüller 2013).

    The state is the number of red apples.
    """
    return Model(
        meanings={"state": range(apples + 1)},
        utterances=["all", "some", "none"],
        semantics=lambda utterance, state: is_true(utterance, state, apples),
        prior=prior,
        cost=cost,
        alpha=alpha,
    )
