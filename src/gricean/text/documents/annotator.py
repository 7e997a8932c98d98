"""The columns that `annotate` adds to each row."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, cast

from gricean.text.documents.listener import DocumentListener, DocumentReading
from gricean.text.documents.sentiment import SentimentListener
from gricean.text.grounded.listener import GroundedListener
from gricean.text.interpreter import Interpreter, read_in_batches
from gricean.text.reading import Reading
from gricean.text.scenarios.sources import Entry, ScenarioSource
from gricean.text.thresholds import Thresholds, checked_thresholds, verdict

Note = dict[str, Any]
Annotated = tuple[Entry, Note]


def for_documents(interpreter: Interpreter, kind: type = DocumentListener) -> Interpreter:
    """An interpreter that reads whole documents with this one's default listener."""
    return interpreter.variant(replace(interpreter.method, listener=kind(interpreter)))


class Annotator:
    """Gives each document a verdict and its evidence, and if asked its sentiment."""

    def __init__(self, interpreter: Interpreter, sentiment: bool, threshold: Thresholds | None) -> None:
        self.strategies = cast(GroundedListener, interpreter.listener).rhetoric.strategies
        self.thresholds, self.sentiment = checked_thresholds(threshold, self.strategies), sentiment
        kinds = [DocumentListener, *[SentimentListener] * bool(sentiment)]
        self.interpreters = [for_documents(interpreter, kind) for kind in kinds]
        self.columns = ["strategy", *(f"p_{name}" for name in self.strategies), "evidence"]
        self.columns += ["sentiment", "p_positive", "p_negative"] if sentiment else []

    def annotate(self, source: ScenarioSource) -> Iterator[Annotated]:
        """Each row with its added columns, in order, a batch at a time."""
        for entry, readings in read_in_batches(self.interpreters, source):
            yield entry, self.note(readings)

    def note(self, readings: Sequence[Reading]) -> Note:
        """The added columns, from a reading by each of `interpreters`. Without words they are all None."""
        document, *feelings = readings
        assert isinstance(document, DocumentReading)
        if not document.evidence:
            return dict.fromkeys(self.columns)
        heard = dict(document.strategies or {})
        strategy = verdict(heard, self.thresholds)
        values = [strategy, *heard.values(), "" if strategy == "literal" else document.evidence[strategy]]
        for feeling in feelings:
            values += [feeling.meaning, feeling.meanings["positive"], feeling.meanings["negative"]]
        return dict(zip(self.columns, values, strict=True))
