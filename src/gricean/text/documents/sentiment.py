"""What a writer really feels, as the default listener's choice among three meanings."""

from collections.abc import Sequence
from itertools import islice
from typing import cast

import numpy as np

from gricean.text.documents.parts import Parts
from gricean.text.grounded.listener import GroundedListener
from gricean.text.grounded.rhetoric import story_of
from gricean.text.interpreter import Interpreter
from gricean.text.reading import Reading, over
from gricean.text.scenarios.scenario import Scenario

SENTIMENTS = {
    "positive": "is happy with it.",
    "negative": "is unhappy with it.",
    "neutral": "is only giving or asking for information.",
}
OVERALL = SENTIMENTS | {"positive": "likes it overall.", "negative": "dislikes it overall."}
"""For a document of several passages, in which a writer who likes a thing still lists its faults."""
PASSAGE = 800
TINY = 1e-12


class SentimentListener:
    """Reads a document's own words with `SENTIMENTS` as the candidates, so that praise can mean blame."""

    batch_size = 32

    def __init__(self, interpreter: Interpreter) -> None:
        self._remarks = cast(GroundedListener, interpreter.variant(without=["prior"]).listener)

    def read(self, scenarios: Sequence[Scenario]) -> list[Reading]:
        documents = [Parts(each, PASSAGE) for each in scenarios]
        asked = [passage for each in documents for passage in each.each_passage(_meanings(each))]
        heard = (
            reading.meanings.to_numpy() for reading in self._remarks.read(self._without_idle_stories(asked))
        )
        return [
            Reading(each.document, over(SENTIMENTS, pooled([*islice(heard, len(each.texts))], each.texts)))
            for each in documents
        ]

    def _without_idle_stories(self, passages: Sequence[Scenario]) -> list[Scenario]:
        """A story may show that words are not literal. Otherwise the feelings in it are someone else's."""
        told = [each for each in passages if story_of(each)]
        is_literal = iter(self._remarks.strategy_weights(told, early=False).argmax(axis=1) == 0)
        alone = {"context": "", "after": ""}
        return [x.model_copy(update=alone) if story_of(x) and next(is_literal) else x for x in passages]


def pooled(passages: Sequence[np.ndarray], texts: Sequence[str]) -> list[float]:
    """A document is as neutral as its least neutral passage. Its two feelings share the rest, by their
    geometric means over the passages, weighted by length.

    >>> heard = [np.array([0.1, 0.1, 0.8]), np.array([0.08, 0.72, 0.2])]
    >>> np.round(pooled(heard, ["It came.", "It died."]), 2)
    array([0.2, 0.6, 0.2])
    """
    if not passages:
        return [0, 0, 1]
    rows = np.array(passages)
    feelings = np.exp(np.average(np.log(rows[:, :2] + TINY), axis=0, weights=list(map(len, texts))))
    neutral = rows[:, 2].min()
    return [*(1 - neutral) * feelings / feelings.sum(), neutral]


def _meanings(parts: Parts) -> tuple[str, ...]:
    subject = "The writer" if parts.document.speaker == "Someone" else parts.document.speaker
    return tuple(f"{subject} {feeling}" for feeling in (OVERALL if parts.texts[1:] else SENTIMENTS).values())
