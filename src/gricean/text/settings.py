"""Every choice that a user makes about text. Each is a Python keyword and a command-line option."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from inspect import Parameter
from numbers import Integral
from pathlib import Path
from typing import Annotated, Any, TypedDict, TypeVar, cast, get_args

from gricean.core.errors import InputError, unknown
from gricean.core.signatures import Keywords

Name = str | os.PathLike[str] | None
Group = TypeVar("Group", bound=Mapping[str, Any])


@dataclass(frozen=True)
class Option:
    """How a setting is described and checked. `metavar` stands for its value in --help; a switch has none.

    It is an error to give a `strict` setting to a method that would ignore it.
    """

    metavar: str
    help: str
    default: Any = None
    allowed: range | tuple[str, ...] = ()
    repeats: bool = False
    strict: bool = False

    def checked(self, name: str, value: Any) -> Any:
        """The value, validated and converted to the setting's type."""
        if value is self.default or not self.metavar or (self.repeats and not self.allowed):
            return value
        if isinstance(allowed := self.allowed, range):
            if isinstance(value, bool) or not isinstance(value, Integral) or int(value) not in allowed:
                limits = f"from {allowed[0]} to the limit of {allowed[-1]:,}"
                raise InputError(f"{name} must be a whole number {limits}, not {value!r}.")
            return int(value)
        if allowed:
            values = list(value or ()) if self.repeats and not isinstance(value, str) else [value]
            if invalid := [each for each in values if each not in allowed]:
                raise unknown(name, invalid[0], allowed)
            return tuple(each for each in allowed if each in values) if self.repeats else value
        if not (isinstance(value, str | os.PathLike) and str(value).strip()):
            raise InputError(f"{name} must be a name, not {value!r:.60}.")
        return Path(value).expanduser() if self.metavar == "FILE" else str(value)


MODEL = Option("MODEL", "The model's name on the Hugging Face hub, or its folder.")
DEVICE = Option("NAME", "cpu, cuda, cuda:N or mps. By default a GPU, if there is one.")
SEED = Option("N", "The seed of everything random.", 0, range(2**32))
WEIGHTS = Option("FILE", "Weights from gricean train.", strict=True)
PRECISION = Option(
    "NAME", "int8, bfloat16 or float32; by default the fastest.", None, ("int8", "bfloat16", "float32")
)
CACHE = Option("", "Keep the models' scores on disk, and reuse them.", True)
PRIORS = ("prior", "utterance-prior")
COUNTS = range(1, 1001)


# fmt: off
class InputOptions(TypedDict, total=False):
    """Input"""

    columns: Annotated[Mapping[str, str] | None,
        Option("FIELD=NAME", "Read a field from a column of another name.", repeats=True)]
    sheet: Annotated[str | None, Option("NAME", "The sheet of a workbook to read.")]
    encoding: Annotated[str | None, Option("NAME", "A text file's encoding, if it is not detected.")]
    skip_bad_rows: Annotated[bool | Callable[[InputError], None],
        Option("", "Report bad rows and go on.", False)]


class ListenerSettings(TypedDict, total=False):
    """Listener"""

    strategy_only: Annotated[bool,
        Option("", "Give only the strategy, not the meaning: much faster.", False, strict=True)]
    paraphrase: Annotated[bool, Option("", "Paraphrase a figurative remark that has no candidates.", True)]
    model: Annotated[Name, MODEL]
    generator: Annotated[Name, Option("MODEL", "The language model that paraphrases.", strict=True)]
    weights: Annotated[Name, WEIGHTS]
    depth: Annotated[int | None,
        Option("K", "Levels of reasoning about the speaker; 1 in the paper's methods.", None, range(1001))]
    seed: Annotated[int, SEED]


class RuntimeSettings(TypedDict, total=False):
    """Where the model runs"""

    device: Annotated[str | None, DEVICE]
    precision: Annotated[str | None, PRECISION]
    server: Annotated[str | None,
        Option("URL", "An OpenAI-compatible server, for the paper's methods.", strict=True)]
    cache: Annotated[bool, CACHE]


class ModelSettings(TypedDict, total=False):
    """Model"""

    model: Annotated[Name, MODEL]
    weights: Annotated[Name, WEIGHTS]
    device: Annotated[str | None, DEVICE]
    precision: Annotated[str | None, PRECISION]


class AnnotateSettings(ModelSettings, total=False):
    """Model"""

    cache: Annotated[bool, CACHE]


class ServeSettings(ModelSettings, total=False):
    """Model"""

    paraphrase: Annotated[bool, Option("", "Paraphrase with a second model, of 3.4 GB: much slower.", False)]


class PaperSettings(TypedDict, total=False):
    """The paper's methods"""

    alternatives: Annotated[int, Option("N", "How many alternative utterances to sample.", 50, COUNTS)]
    alternatives_from: Annotated[str,
        Option("SOURCE", "Sample alternatives from context or meanings.", "context", ("context", "meanings"))]
    alternatives_model: Annotated[Name, Option("MODEL", "Another model to sample alternatives.", strict=True)]
    orders: Annotated[int, Option("N", "How many orders of the options to average over.", 10, COUNTS)]
    clusters: Annotated[int, Option("K", "How many strategies the method clusters finds.", 4, range(1, 101))]
    prompts: Annotated[Name, Option("FILE", "Your own prompts and strategies, in TOML.", strict=True)]
    without: Annotated[Sequence[str],
        Option("PRIOR", "Leave out prior or utterance-prior.", (), PRIORS, True)]


class TrainingOptions(TypedDict, total=False):
    """Training"""

    dev: Annotated[Any,
        Option("FILE", "Scenarios to score and calibrate on; by default a tenth of the pairs.", repeats=True)]
    model: Annotated[Name, MODEL]
    weights: Annotated[Name, Option("FILE", "Start from these weights, not from the package's.")]
    from_scratch: Annotated[bool, Option("", "Start from the model as it was published.", False)]
    epochs: Annotated[int | None,
        Option("N", "Passes over the data; by default 2, or up to 6 if it is small.", None, range(1, 101))]
    seed: Annotated[int, SEED]
    device: Annotated[str | None, DEVICE]
# fmt: on


class Settings(ListenerSettings, RuntimeSettings, PaperSettings, total=False):
    """Everything besides the method that decides a reading."""


class EvaluateKeywords(Settings, InputOptions, total=False):
    """What `evaluate` takes."""


class AnnotateKeywords(InputOptions, AnnotateSettings, total=False):
    """What `annotate` takes."""


class TrainKeywords(TrainingOptions, InputOptions, total=False):
    """What `train` takes."""


def options_of(group: type) -> dict[str, Option]:
    """A group's settings by name."""
    return {name: get_args(annotation)[1] for name, annotation in group.__annotations__.items()}


def described(group: type) -> Keywords:
    """A group's settings, for a function's signature and help."""
    parts = {name: get_args(annotation) for name, annotation in group.__annotations__.items()}
    return {
        name: (Parameter(name, Parameter.KEYWORD_ONLY, default=option.default, annotation=kind), option.help)
        for name, (kind, option) in parts.items()
    }


def check_keywords(given: Iterable[str], known: Collection[str]) -> None:
    """Refuse a mistyped keyword, suggesting the nearest."""
    if invalid := [name for name in given if name not in known]:
        raise unknown("keyword", invalid[0], known)


def completed(group: type[Group], given: Mapping[str, Any], among: Collection[str] = ()) -> Group:
    """All of a group's settings, checked, with defaults where none is given.

    A given name that is neither in the group nor `among` the caller's other keywords is refused.
    """
    options = options_of(group)
    check_keywords(given, [*options, *among])
    return cast(Group, {name: x.checked(name, given.get(name, x.default)) for name, x in options.items()})
