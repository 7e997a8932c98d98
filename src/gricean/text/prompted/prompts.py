"""The wording of the four questions: the built-in prompts, with a user's TOML file laid over them."""

import tomllib
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from string import Formatter
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from gricean.core.errors import InputError, listing, unknown
from gricean.files.encodings import decoded
from gricean.files.source import opened
from gricean.text.backends.language_model import MAX_OPTIONS
from gricean.text.scenarios.scenario import Scenario
from gricean.text.settings import Name

BUILT_IN = Path(__file__).with_name("prompts.toml")
STORY = ("context", "speaker", "after")


def _fields(template: str) -> list[str]:
    return [
        name + (f"!{conversion}" if conversion else "") + (f":{layout}" if layout else "")
        for _, name, layout, conversion in Formatter().parse(template)
        if name is not None
    ]


def _check(template: str, needs: Sequence[str], allows: Sequence[str]) -> str:
    used = _fields(template)
    if invalid := [name for name in used if name not in (*needs, *allows)]:
        raise ValueError(unknown("placeholder", invalid[0], (*needs, *allows)))
    if missing := [name for name in needs if name not in used]:
        raise ValueError(f"It must hold {{{missing[0]}}}.")
    return template


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Template(_Section):
    """One of the four questions."""

    task: str
    question: str

    def turn(self, first: bool, options: Mapping[str, str], **values: str) -> str:
        """The question as a turn of the conversation. `options` holds the text for each label."""
        lines = "\n".join(f"{label}. {_line(text)}" for label, text in options.items())
        template = f"{self.task}\n\n{self.question}" if first else self.question
        return _fill(template, {name: _line(value) for name, value in values.items()} | {"options": lines})


def _asking(*needs: str) -> AfterValidator:
    def check(template: Template) -> Template:
        _check(template.task, (), [name for name in needs if name == "instruction"])
        _check(template.task + template.question, ("options", *needs), STORY)
        return template

    return AfterValidator(check)


def _opening(template: str, needs: Sequence[str] = ()) -> str:
    if not template.endswith('"'):
        raise ValueError("It must end with an opening quotation mark.")
    return _check(template, needs, ("context", "speaker"))


class Openings(_Section):
    context: Annotated[str, AfterValidator(_opening)]
    meanings: Annotated[str, AfterValidator(partial(_opening, needs=("meaning",)))]

    def fill(self, scenario: Scenario, meaning: str | None = None) -> str:
        """The story up to the utterance's opening quotation mark, with the speaker's aim if there is one."""
        values = {"context": scenario.context, "speaker": scenario.speaker, "meaning": meaning or ""}
        template = self.context if meaning is None else self.meanings
        return _fill(template, {name: _line(value) for name, value in values.items()})


class StrategyPrompt(_Section):
    instruction: Annotated[str, Field(min_length=1)]
    option: str | None = None


class Example(_Section):
    context: str = ""
    speaker: str = "Someone"
    utterance: str
    after: str = ""
    meanings: Annotated[tuple[str, ...], Field(min_length=2, max_length=MAX_OPTIONS)]
    readings: dict[str, str]
    strategy: str

    @model_validator(mode="after")
    def _check_consistent(self) -> Self:
        if self.strategy not in self.readings:
            raise ValueError(f"Its readings must include its strategy, {self.strategy!r}.")
        if invalid := [meaning for meaning in self.readings.values() if meaning not in self.meanings]:
            raise ValueError(f"The reading {invalid[0]!r} is not one of its meanings.")
        return self


class Prompts(_Section):
    """The contents of a prompts file."""

    prior: Annotated[Template, _asking()]
    meaning: Annotated[Template, _asking("utterance")]
    strategy: Annotated[Template, _asking("utterance")]
    meaning_under_strategy: Annotated[Template, _asking("utterance", "instruction")]
    alternatives: Openings
    strategies: Annotated[dict[str, StrategyPrompt], Field(max_length=MAX_OPTIONS)]
    examples: tuple[Example, ...]

    @classmethod
    def read(cls, path: Name = None) -> Self:
        """The built-in prompts, with whatever the file at `path` replaces or adds."""
        try:
            return cls.model_validate(_overlay(_toml(BUILT_IN), {} if path is None else _toml(Path(path))))
        except ValidationError as error:
            first = error.errors()[0]
            problem = "There is no such key." if first["type"] == "extra_forbidden" else first["msg"]
            parts = (str(path), ".".join(map(str, first["loc"])), problem.removeprefix("Value error, "))
            raise InputError(": ".join(filter(None, parts))) from None

    @model_validator(mode="after")
    def _declared(self) -> Self:
        if invalid := {name for example in self.examples for name in example.readings} - set(self.strategies):
            raise ValueError(
                f"The examples use {listing(sorted(invalid))}, which [strategies] does not declare."
            )
        return self

    @property
    def strategy_options(self) -> dict[str, str]:
        """How the strategy question offers each strategy."""
        return {
            name: s.option or f"{name.capitalize()}: {s.instruction}" for name, s in self.strategies.items()
        }


def _toml(path: Path) -> dict[str, Any]:
    with opened(path) as blocks:
        text = "".join(decoded(blocks, path))
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None


def _overlay(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: _overlay(base.get(key), value) for key, value in changes.items()}


def _line(text: str) -> str:
    """The text on one line, where it cannot pass for an option or for another part of the prompt."""
    return " ".join(text.split())


def _fill(template: str, values: Mapping[str, str]) -> str:
    """The template with its values, and without the spaces that an empty value leaves behind."""
    return "\n".join(map(_line, template.format_map(values).strip().split("\n")))
