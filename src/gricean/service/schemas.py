"""The service's requests and answers, as its OpenAPI description shows them."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, field_validator

from gricean.service.limits import MAX_DOCUMENTS
from gricean.text.scenarios.scenario import MAX_MEANINGS

Probabilities = dict[str, float]


class Said(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    id: str | None = Field(None, max_length=1000, description="Comes back with the answer.")
    context: str | None = Field(None, description="The story before it.")
    speaker: str | None = Field(None, max_length=1000, description="Who said it.")


class RemarkRequest(Said):
    """One remark, with its story."""

    utterance: str = Field(description="What was said.", examples=["What a smooth trip."])
    after: str | None = Field(None, description="The story after it.")
    meanings: list[str] | None = Field(None, max_length=MAX_MEANINGS, description="Two or more candidates.")


class DocumentRequest(Said):
    """A review, ticket, e-mail or turn of a chat."""

    utterance: str | None = Field(description="Its text, which may be HTML.")
    conversation: str | None = Field(None, description="Shared by turns of one conversation in this request.")


class AnnotateRequest(BaseModel):
    """Whole documents."""

    model_config = ConfigDict(extra="forbid")

    documents: list[DocumentRequest] = Field(max_length=MAX_DOCUMENTS, description="Each may be a bare text.")
    sentiment: bool = Field(False, description="Also say what each writer really feels.")
    threshold: Probabilities = Field({}, description="The probability from which a strategy is flagged.")

    @field_validator("documents", mode="before", json_schema_input_type=list[DocumentRequest | str | None])
    @classmethod
    def _with_bare_texts(cls, documents: Any) -> Any:
        if not isinstance(documents, list):
            return documents
        return [{"utterance": each} if isinstance(each, str | None) else each for each in documents]


class ReadingAnswer(BaseModel):
    """What a remark meant, and why."""

    id: str | None
    utterance: str
    meaning: str = Field(description="The likeliest meaning.")
    meanings: Probabilities
    strategy: str = Field(description="The likeliest strategy.")
    strategies: Probabilities
    prior: Probabilities = Field(description="How likely each meaning is from the story alone.")
    by_strategy: dict[str, Probabilities] = Field(description="The meanings, if the strategy were known.")


class NoteAnswer(BaseModel):
    """A document's verdict, with p_irony and the like. Without words, all are null."""

    model_config = ConfigDict(extra="allow")

    id: str | None = None
    strategy: str | None
    evidence: str | None = Field(description="The sentence most responsible; empty for a literal document.")
    sentiment: str | None = Field(None, description="If asked for: positive, negative or neutral.")
    p_positive: float | None = None
    p_negative: float | None = None


class ErrorAnswer(BaseModel):
    """Why a request was not served."""

    detail: str
