"""The reference game."""

from collections.abc import Sequence
from typing import Any

from gricean.core.model import Model


def reference_game(
    *,
    objects: Sequence[str] = ("blue square", "blue circle", "green square"),
    words: Sequence[str] = ("blue", "green", "square", "circle"),
    prior: Any = None,
    cost: Any = None,
    alpha: Any = 1.0,
) -> Model:
    """'Blue' picks out the blue square (Frank and Goodman 2012).

    A speaker who meant the blue circle had a better word. A word is true of each object whose name has it.

    >>> round(reference_game().listener("blue")["blue square"], 2)
    0.6
    """
    return Model(
        meanings=objects,
        utterances=words,
        semantics=lambda utterance, meaning: utterance in meaning.split(),
        prior=prior,
        cost=cost,
        alpha=alpha,
    )
