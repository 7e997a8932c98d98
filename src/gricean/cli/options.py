"""The options that `interpret` and `evaluate` share."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gricean.cli.console import Format, Output, Report, complain
from gricean.core.errors import InputError
from gricean.text.settings import METHODS, SETTING_NAMES, Settings

if TYPE_CHECKING:
    from gricean.files import InputFile, RowError

INPUT, LISTENER, RUNNING, PAPER = "Input files", "Listener", "Where the model runs", "The paper's methods"
METHOD_HELP = f"{', '.join(METHODS)}. The first is the default, and the next two are its baselines."


def option(panel: str, help: str, *names: str, metavar: str = " ") -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel=panel)


Sheet = Annotated[str | None, option(INPUT, "The sheet of a workbook to read.", metavar="NAME")]
Encoding = Annotated[
    str | None, option(INPUT, "Of text files, such as cp1250. By default it is detected.", metavar="NAME")
]


@dataclass(frozen=True)
class Options:
    """Parsed options. Those that are settings of a listener have the settings' names."""

    format: Format = None
    output: Output = None
    report: Report = None

    column: Annotated[
        list[str] | None,
        option(INPUT, "Read a field from a column of another name. May repeat.", metavar="FIELD=NAME"),
    ] = None
    sheet: Sheet = None
    encoding: Encoding = None
    skip_bad_rows: Annotated[bool, option(INPUT, "List bad rows and go on.", "--skip-bad-rows")] = False

    strategy_only: Annotated[
        bool, option(LISTENER, "Name the strategy, without a paraphrase: much faster.", "--strategy-only")
    ] = False
    model: Annotated[str | None, option(LISTENER, "A hub name or a folder.", metavar="MODEL")] = None
    generator: Annotated[
        str | None, option(LISTENER, "The model that proposes meanings where none is given.", metavar="MODEL")
    ] = None
    weights: Annotated[
        Path | None, option(LISTENER, "Learned weights, from gricean train.", metavar="FILE")
    ] = None
    depth: Annotated[
        int | None,
        option(LISTENER, "Levels of reasoning about the speaker; 1 for the paper's methods.", metavar="K"),
    ] = None
    seed: Annotated[int, option(LISTENER, "For sampling, option orders and intervals.", metavar="N")] = (
        Settings.seed
    )

    device: Annotated[
        str | None,
        option(RUNNING, "cpu, cuda, cuda:N or mps. By default a GPU, if there is one.", metavar="NAME"),
    ] = None
    precision: Annotated[
        str | None,
        option(RUNNING, "float32 or bfloat16. By default, what suits the processor.", metavar="NAME"),
    ] = None
    server: Annotated[
        str | None, option(RUNNING, "An OpenAI-compatible server, for the paper's methods.", metavar="URL")
    ] = None
    no_cache: Annotated[bool, option(RUNNING, "Neither read nor keep scores on disk.", "--no-cache")] = False

    alternatives: Annotated[int, option(PAPER, "Alternative utterances to sample.", metavar="N")] = (
        Settings.alternatives
    )
    alternatives_from: Annotated[str, option(PAPER, "context or meanings.", metavar="SOURCE")] = (
        Settings.alternatives_from
    )
    alternatives_model: Annotated[
        str | None, option(PAPER, "A second model, to sample them.", metavar="MODEL")
    ] = None
    orders: Annotated[int, option(PAPER, "Orders of the options to average over.", metavar="N")] = (
        Settings.orders
    )
    clusters: Annotated[int, option(PAPER, "Strategies that clusters induces.", metavar="K")] = (
        Settings.clusters
    )
    prompts: Annotated[
        Path | None, option(PAPER, "Your own prompts and strategies, in TOML.", metavar="FILE")
    ] = None
    without: Annotated[
        list[str] | None, option(PAPER, "Leave out prior or utterance-prior. May repeat.", metavar="PRIOR")
    ] = None

    def settings(self) -> dict[str, Any]:
        """The keywords for an interpreter."""
        return {name: value for name, value in vars(self).items() if name in SETTING_NAMES} | {
            "cache": not self.no_cache
        }

    def columns(self) -> dict[str, str]:
        """The file's name for each field that --column maps."""
        return mapped_columns(self.column)

    def file(self, name: str) -> "InputFile":
        """An input file, to be read as --sheet and --encoding say."""
        from gricean.files import InputFile

        return InputFile(name, sheet=self.sheet, encoding=self.encoding)

    def inputs(self, *sources: str) -> list[str | Path]:
        """Every file that the command reads, and so must not replace."""
        return [*sources, *filter(None, [self.weights, self.prompts])]

    def on_error(self) -> Callable[["RowError"], None] | None:
        """What to do with a bad row, if not to stop."""
        return (lambda error: complain("Skipped", error)) if self.skip_bad_rows else None


def mapped_columns(mappings: list[str] | None) -> dict[str, str]:
    """The file's name for each field, from the values of --column."""
    columns: dict[str, str] = {}
    for mapping in mappings or ():
        field, equals, name = map(str.strip, mapping.partition("="))
        if not equals or field in columns:
            raise InputError(
                f"--column takes FIELD=NAME, once for each field, such as utterance=review: {mapping!r}."
            )
        columns[field] = name
    return columns


def with_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of `Options` in place of the command's first parameter, which receives them."""
    shared = inspect.signature(Options).parameters
    _, *own = inspect.signature(command).parameters.values()

    @wraps(command)
    def expanded(**given: Any) -> None:
        command(Options(**{name: given.pop(name) for name in shared}), **given)

    parameters = [*own, *shared.values()]
    expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return expanded
