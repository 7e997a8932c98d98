"""One thing that somebody said, with its story."""

import ast
import json
import math
import re
from collections.abc import Mapping
from typing import Annotated, Any, Self
from unicodedata import normalize

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    field_validator,
    model_validator,
)

from gricean.core.errors import InputError, listing, unknown
from gricean.files.missing import is_blank, is_missing
from gricean.files.numbers import number
from gricean.text.strategies import STRATEGIES

VERBATIM = ("utterance", "intended")
"""Fields in which a word such as "NA" is real text, and not the mark of a missing value."""

MAX_TEXT = 100_000
MAX_MEANINGS = 100

# A list may be spread over numbered columns: meaning_1, meaning_2, ...
LISTS = {"meaning": "meanings", "meaning_type": "meaning_types", "human": "human"}
NUMBERED = re.compile(rf"({'|'.join(LISTS)})_([0-9]{{1,6}})")

Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_TEXT)]
Words = Annotated[Text, StringConstraints(min_length=1)]
Share = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Scenario(BaseModel):
    """An utterance in its context. Only `utterance` is required; other fields are kept as they come.

    >>> Scenario.of({"utterance": "Lovely.", "meaning_1": "Fine.", "meaning_2": "Awful."}).meanings
    ('Fine.', 'Awful.')

    Args:
        utterance: What was said.
        context: The story before it.
        after: The story after it.
        speaker: Who said it.
        meanings: Two or more candidates for what was meant, or none.
        id: A name for the scenario.
        intended: The right meaning, for evaluation and training.
        strategy: The right strategy.
        meaning_types: A label for each meaning, such as "literal".
        human: For each meaning, the share or number of people who chose it.
        pair: A name shared by the scenarios of a minimal pair.
    """

    model_config = ConfigDict(frozen=True, extra="allow", coerce_numbers_to_str=True)

    utterance: Words
    id: Text | None = None
    context: Text = ""
    after: Text = ""
    speaker: Text = "Someone"
    meanings: tuple[Words, ...] = ()
    meaning_types: tuple[Words, ...] = ()
    intended: Text | None = None
    strategy: Text | None = None
    human: tuple[Share, ...] = ()
    pair: Text | None = None

    def __init__(self, /, **fields: Any) -> None:
        """Raises `InputError`, naming the field."""
        try:
            super().__init__(**_gathered(fields))
        except ValidationError as error:
            raise InputError(_error_message(error.errors()[0])) from None

    @classmethod
    def of(cls, fields: "Scenario | Mapping[str, Any] | str") -> "Scenario":
        """Make a `Scenario` from `fields`: a table's row as a dict, a bare utterance or a scenario."""
        if isinstance(fields, Scenario):
            return fields
        if isinstance(fields, str):
            fields = {"utterance": fields}
        if not isinstance(fields, Mapping):
            kind = type(fields).__name__
            raise InputError(f"A scenario is a dict of fields or an utterance, not a {kind}.")
        return cls(**{str(name): value for name, value in fields.items()})

    @field_validator("meanings", "meaning_types", "human", mode="before")
    @classmethod
    def _split(cls, value: Any, info: Any) -> Any:
        items = _items(value) if isinstance(value, str) else value
        if not isinstance(items, list | tuple):
            return items
        if len(items) > MAX_MEANINGS:
            raise ValueError(f"{len(items):,} items are more than the limit of {MAX_MEANINGS}.")
        return [_share(item) for item in items] if info.field_name == "human" else items

    @field_validator("intended", "strategy")
    @classmethod
    def _respelled(cls, label: str | None, info: Any) -> str | None:
        """A label that was typed by hand may differ from its choice in case, spacing, quotes or full stop."""
        choices = STRATEGIES if info.field_name == "strategy" else info.data.get("meanings", ())
        if label is None or label in choices:
            return label
        alike = [choice for choice in choices if _normalised(choice) == _normalised(label)]
        return alike[0] if len(alike) == 1 else None if is_missing(label) else label

    @model_validator(mode="after")
    def _check_consistent(self) -> Self:
        count = len(self.meanings)
        if count == 1 or count > MAX_MEANINGS:
            raise ValueError(f"meanings: give from 2 to {MAX_MEANINGS} candidates, or none, not {count}.")
        if len(set(wordings := list(map(_normalised, self.meanings)))) < count:
            repeated = next(self.meanings[n] for n, words in enumerate(wordings) if words in wordings[:n])
            raise ValueError(f"meanings: {repeated[:200]!r} is listed more than once.")
        for name in ("meaning_types", "human"):
            if (size := len(getattr(self, name))) not in (0, count):
                raise ValueError(f"{name}: there are {size} for {count} meanings.")
        if self.human and not 0 < sum(self.human) < math.inf:
            raise ValueError("human: the shares must have a positive sum.")
        if self.meanings and self.intended is not None and self.intended not in self.meanings:
            typo = unknown("meaning", self.intended[:200], [meaning[:200] for meaning in self.meanings])
            raise ValueError(f"intended: it must be one of the meanings, as it is written there. {typo}")
        return self


FIELDS = (*Scenario.model_fields, *(f"{name}_{place}" for name in LISTS for place in range(MAX_MEANINGS + 2)))


def _normalised(text: str) -> str:
    text = re.sub(r"[\u2018’“”\"]", "'", normalize("NFKC", text)).casefold()
    return " ".join(text.split()).removesuffix(".")


def _gathered(row: Mapping[str, Any]) -> dict[str, Any]:
    """The row without its missing fields, and with numbered columns gathered into lists."""
    fields: dict[str, Any] = {}
    numbered: dict[str, dict[int, Any]] = {}
    for name, value in row.items():
        if column := NUMBERED.fullmatch(name):
            if not is_missing(value):
                numbered.setdefault(LISTS[column[1]], {})[int(column[2])] = value
        elif name not in Scenario.model_fields or not (is_blank if name in VERBATIM else is_missing)(value):
            fields[name] = value
    for name, items in numbered.items():
        if name in fields:
            raise InputError(f"{name}: give them as one list or as numbered columns, not both.")
        if (places := sorted(items)) != sorted(numbered.get("meanings", items)):
            raise InputError(f"{name}: the columns numbered {listing(places)} are not those of the meanings.")
        fields[name] = [items[place] for place in places]
    return fields


def _items(cell: str) -> Any:
    """A list in one cell: as JSON, as Python prints it, or with bars or line breaks between."""
    cell = cell.strip()
    if not (cell.startswith("[") and cell.endswith("]")):
        return [item for item in cell.split("|" if "|" in cell else "\n") if item.strip()]
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        return _python_list(cell)


def _python_list(cell: str) -> Any:
    try:
        return ast.literal_eval(cell[:MAX_TEXT])
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        raise ValueError('this is not a list. Write ["one", "two"], or one | two.') from None


def _share(item: Any) -> Any:
    if not isinstance(item, str):
        return item
    return next((value for mark in ".," if (value := number(item, mark)) is not None), item)


def _error_message(error: Mapping[str, Any]) -> str:
    where = ", item ".join(str(part + 1 if isinstance(part, int) else part) for part in error["loc"])
    if error["type"] == "value_error":
        problem = str(error["ctx"]["error"])
    elif error["type"] in ("missing", "string_too_short"):
        problem = "it is missing or empty."
    elif error["type"] == "string_too_long":
        limit = error["ctx"]["max_length"]
        problem = f"{len(error['input']):,} characters are more than the limit of {limit:,}."
    else:
        message = error["msg"].replace("Input", "it").replace("tuple", "list")
        problem = f"{message}, not {error['input']!r:.60}."
    return f"{where}: {problem}" if where else problem
