"""One verdict for a whole document, from the default listener's reading of its passages and sentences."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import cast

import numpy as np

from gricean.text.documents import pooling
from gricean.text.documents.parts import Parts
from gricean.text.grounded.listener import GroundedListener
from gricean.text.interpreter import Interpreter
from gricean.text.reading import Reading, over
from gricean.text.scenarios.scenario import Scenario
from gricean.text.strategies import strategy_named

PASSAGE = 280
"""Characters: the length of the posts that the listener learned from."""


@dataclass(frozen=True, repr=False)
class DocumentReading(Reading):
    """A reading with its `evidence`: for each strategy, the sentence that most suggests it."""

    evidence: Mapping[str, str] = field(default_factory=dict)


class DocumentListener:
    """Reads each scenario as a document, unless it has candidate meanings.

    Every passage is read. Where one may be figurative, each of its sentences is then read in its context.
    """

    def __init__(self, interpreter: Interpreter) -> None:
        self._remarks = cast(GroundedListener, interpreter.listener)
        self.batch_size = self._remarks.batch_size

    @property
    def _strategies(self) -> Sequence[str]:
        return self._remarks.rhetoric.strategies

    def read(self, scenarios: Sequence[Scenario]) -> list[Reading]:
        chosen = iter(self._remarks.read([each for each in scenarios if each.meanings]))
        documents = self._documents([Parts(each, PASSAGE) for each in scenarios if not each.meanings])
        return [next(chosen if each.meanings else documents) for each in scenarios]

    def _documents(self, documents: Sequence[Parts]) -> Iterator[Reading]:
        passages = self._weights([each.each_passage() for each in documents])
        suspects = list(map(self._suspects, documents, passages))
        asked = [list(map(each.sentence, own)) for each, own in zip(documents, suspects, strict=True)]
        yield from map(self._reading, documents, passages, suspects, self._weights(asked))

    def _weights(self, groups: Sequence[Sequence[Scenario]]) -> list[np.ndarray]:
        """w_r for each scenario of each group. All the groups are batched together.

        Only a lone remark may leave the network early: the tone depends on how literal the plain parts are.
        """
        weights = self._remarks.strategy_weights
        lone = iter(weights([group[0] for group in groups if len(group) == 1], early=True))
        others = iter(weights([each for group in groups if len(group) > 1 for each in group], early=False))
        found = ([*islice(lone if len(group) == 1 else others, len(group))] for group in groups)
        return [np.reshape(rows, (-1, len(self._strategies))) for rows in found]

    def _suspects(self, parts: Parts, passages: np.ndarray) -> list[int]:
        """The sentences to read one by one."""
        prose = pooling.prose_share(parts.sentences)
        return [
            number
            for passage, weights in zip(parts.passages, passages, strict=True)
            if len(passage) > 1 and pooling.is_suspect(weights, self._strategies.index("irony"), prose)
            for number in passage
        ]

    def _reading(self, parts: Parts, passages: np.ndarray, suspects: list[int], alone: np.ndarray) -> Reading:
        """A sentence that was not read `alone` has its passage's weights. If none was, a passage is
        the evidence.
        """
        weights, evidence = np.eye(len(self._strategies))[0], {}
        if parts.sentences:
            sentences = passages.repeat(list(map(len, parts.passages)), axis=0)
            sentences[suspects] = alone
            texts, prose = parts.texts, pooling.prose_share(parts.sentences)
            weights = pooling.pooled(
                passages, list(map(len, texts)), sentences, self._strategies.index("irony"), prose
            )
            single = {*suspects, *(passage.start for passage in parts.passages if len(passage) == 1)}
            if read := sorted(single):
                texts, passages = [parts.sentences[number] for number in read], sentences[read]
            evidence = {name: texts[n] for name, n in zip(self._strategies, passages.argmax(0), strict=True)}
        meanings = over((strategy_named(name).abstract_meaning for name in self._strategies), weights)
        return DocumentReading(
            parts.document, meanings, over(self._strategies, weights, "strategy"), evidence=evidence
        )
