"""Documents from a table, each with the earlier turns of its conversation."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from gricean.core.errors import InputError
from gricean.files.headers import Names
from gricean.files.missing import is_missing
from gricean.files.source import Row
from gricean.text.documents.document import Document, message_in
from gricean.text.documents.parts import ending
from gricean.text.scenarios.scenario import FIELDS, Scenario
from gricean.text.scenarios.sources import Entry, OnError, ScenarioSource

TURNS = 3
TURN_CHARACTERS = 300
"""A document's context gains the ends of this many earlier turns, each of up to so many characters."""


class ConversationSource(ScenarioSource):
    """Scenarios, of which those that share a `conversation` are its turns, in the order of the rows."""

    FIELDS = (*FIELDS, "conversation")

    def __iter__(self) -> Iterator[Entry]:
        conversations: dict[str, list[str]] = {}
        for entry in super().__iter__():
            scenario = entry.scenario
            if is_missing(name := getattr(scenario, "conversation", None)):
                yield entry
                continue
            turns = conversations.setdefault(str(name).strip().removesuffix(".0"), [])
            context = " ".join([scenario.context, *turns]).strip()
            if said := " ".join(message_in(scenario).sentences):
                turns[:] = [*turns, f'{scenario.speaker}: "{ending(said, TURN_CHARACTERS)}"'][-TURNS:]
            yield replace(entry, scenario=scenario.model_copy(update={"context": context}))


class DocumentSource(ConversationSource):
    """A document for every row, even an empty one. Each row is kept as it was written."""

    FIELDS = ("utterance", "context", "speaker", "conversation")

    def _rows(self, on_error: OnError) -> Iterator[tuple[int, Any]]:
        if self.file:
            return self._rows_in_file(self.file, on_error, as_written=True)
        return self._rows_in_memory(Names((), as_written=True), on_error)

    def _row_of(self, item: Any) -> Any:
        if isinstance(item, Scenario):
            return item.model_dump(exclude_unset=True)
        return {self.text_column: item} if is_missing(item) else super()._row_of(item)

    def _scenarios_of(self, row: Row | Scenario, number: str) -> Iterator[tuple[Scenario, Row]]:
        assert isinstance(row, dict)
        try:
            fields = {
                name: x
                for name, x in self._fields_of(self._names.respelled(row)).items()
                if name in self.FIELDS
            }
            text = fields.pop("utterance")
            if isinstance(text, list | tuple | dict | bytes):
                raise InputError(f"utterance: it should be text, not {text!r:.60}.")
            document = Document(
                utterance=text if isinstance(text, str) and not is_missing(text) else "", **fields
            )
        except InputError:
            if self._skip and self.text_column in self._names.match(list(row)):
                yield Document(), row  # a row that is passed over keeps its place
            raise
        yield document, row
