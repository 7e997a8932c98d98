"""A whole review, ticket, e-mail or turn of a chat, as a scenario."""

from functools import cached_property
from typing import Annotated, Self

from pydantic import StringConstraints, model_validator

from gricean.text.documents.messages import Message, message_of
from gricean.text.scenarios.scenario import MAX_TEXT, Scenario

MAX_DOCUMENT = 1_000_000
"""Characters, with markup and quoted messages. The writer's own words have the limit of any utterance."""


class Document(Scenario):
    """A scenario whose utterance may be long or empty, and may hold markup, quotations and a signature."""

    utterance: Annotated[str, StringConstraints(max_length=MAX_DOCUMENT)] = ""

    @cached_property
    def message(self) -> Message:
        return message_of(self.utterance)

    @model_validator(mode="after")
    def _check_length(self) -> Self:
        if (size := sum(map(len, self.message.sentences))) > MAX_TEXT:
            raise ValueError(f"utterance: {size:,} characters are more than the limit of {MAX_TEXT:,}.")
        return self


def message_in(scenario: Scenario) -> Message:
    """The scenario's utterance, read as a document."""
    return scenario.message if isinstance(scenario, Document) else message_of(scenario.utterance)
