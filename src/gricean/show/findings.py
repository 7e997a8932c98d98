"""The report of `annotate`: a summary, and then the documents, likeliest first."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TextIO

from gricean.files import source_name
from gricean.files.headers import plain
from gricean.show.formats import as_text, harmless, spooled
from gricean.show.report import write_report
from gricean.text.documents.annotator import Annotated, Annotator
from gricean.text.documents.markup import plain_text
from gricean.text.documents.sentiment import SENTIMENTS
from gricean.text.scenarios.sources import ScenarioSource

AROUND, OPENING, CELL, COLUMNS = 600, 400, 120, 30
"""So that a page of 100,000 documents stays light, it holds this many characters on either side of the
evidence, of a document that is not flagged and of a cell, and this many of the user's columns."""


class Findings:
    """What the report shows of each document."""

    def __init__(self, annotator: Annotator, source: ScenarioSource) -> None:
        self._annotator, self._source = annotator, source
        self._columns: dict[str, int] = {}

    def reported(self, annotated: Iterable[Annotated], file: TextIO) -> Iterator[Annotated]:
        """Pass the documents on, and write the report after the last."""
        annotator, source = self._annotator, self._source.file
        strategies, sentiments = Counter[str | None](), Counter[str | None]()
        with spooled() as cards:
            for entry, note in annotated:
                strategies[note["strategy"]] += 1
                sentiments[note.get("sentiment")] += 1
                if note["strategy"]:
                    cards.append(self._card((entry, note), strategies.total()))
                yield entry, note
            figurative = {name: strategies[name] for name in annotator.strategies if name != "literal"}
            charts = {
                "strategy": dict(Counter(figurative).most_common()) | {"literal": strategies["literal"]}
            }
            if annotator.sentiment:
                charts["sentiment"] = {name: sentiments[name] for name in SENTIMENTS}
            write_report(
                file,
                f"What was meant in {Path(source_name(source)).name}" if source else "What was meant",
                summary=_summary(strategies),
                template="findings.html",
                script="findings.js",
                charts=charts,
                thresholds=annotator.thresholds,
                columns=list(map(harmless, self._columns)),
                cards=cards,
            )

    def _card(self, annotated: Annotated, number: int) -> list[Any]:
        """The fields that findings.js reads, in its order."""
        entry, note = annotated
        cells = []
        for name, value in entry.row.items():
            has_room = name in self._columns or len(self._columns) < COLUMNS
            if has_room and plain(name) != plain(self._source.text_column) and (text := as_text(value)):
                cells.append([self._columns.setdefault(name, len(self._columns)), _start(text, CELL)])
        strategy = note["strategy"]
        probability = 1 - note["p_literal"] if strategy == "literal" else note[f"p_{strategy}"]
        parts = map(harmless, _marked(plain_text(entry.scenario.utterance), note["evidence"]))
        return [number, strategy, round(probability, 4), note.get("sentiment"), *parts, cells]


def _summary(strategies: Counter[str | None]) -> str:
    empty, sarcastic = strategies[None], strategies["irony"]
    read = strategies.total() - empty
    if not read:
        return "No document has any words."
    return (
        f"{read:,} document{'s' * (read != 1)} read: {sarcastic:,} ({sarcastic / read:.0%}) flagged as "
        f"sarcastic, and {read - sarcastic - strategies['literal']:,} as not literal in another way."
        + f" Another {empty:,} had no words."
        * bool(empty)
    )


def _marked(text: str, evidence: str) -> tuple[str, str, str]:
    """The text before the evidence, the evidence, and the text after it."""
    found = evidence and re.search(r"\s+".join(map(re.escape, evidence.split())), text)
    if not found:
        return _start(text, OPENING), evidence, ""
    return _start(text[: found.start()][::-1], AROUND)[::-1], evidence, _start(text[found.end() :], AROUND)


def _start(text: str, size: int) -> str:
    return text if len(text) <= size else text[:size].rsplit(" ", 1)[0] + " …"
