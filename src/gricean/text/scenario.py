"""One thing that somebody said, with its story."""

from pydantic import BaseModel, ConfigDict

STRATEGIES = ("literal", "irony", "hyperbole", "understatement", "metaphor", "indirect")


class Scenario(BaseModel):
    """An utterance in its context. Only `utterance` is required; other fields are kept as they come."""

    model_config = ConfigDict(frozen=True, extra="allow")

    utterance: str
    id: str | None = None
    context: str = ""
    after: str = ""
    speaker: str = "Someone"
    meanings: tuple[str, ...] = ()
    meaning_types: tuple[str, ...] = ()
    intended: str | None = None
    strategy: str | None = None
    human: tuple[float, ...] = ()
    pair: str | None = None
