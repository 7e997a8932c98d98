"""The command line's options, made from the settings that Python takes as keywords."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

import typer

from gricean.cli.console import complain
from gricean.core.errors import InputError
from gricean.text.methods import METHODS
from gricean.text.settings import (
    InputOptions,
    ListenerSettings,
    Option,
    PaperSettings,
    RuntimeSettings,
    options_of,
)

METHOD_HELP = f"{', '.join(METHODS)}. The first is the default, and the next two are its baselines."
READING = (InputOptions, ListenerSettings, RuntimeSettings, PaperSettings)


def with_options(*groups: type) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Add a panel of options to a command for each group of settings. They arrive as its `**keywords`."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def converting(columns: list[str] | None, skip_bad_rows: bool, **given: Any) -> None:
            given |= {name: not given[name] for name in negated}
            report = skip_bad_rows and (lambda error: complain("Skipped", error))
            command(columns=_mapping(columns or []), skip_bad_rows=report, **given)

        options = [(name, option, group) for group in groups for name, option in options_of(group).items()]
        negated = [name for name, option, _ in options if option.default is True]
        *own, _ = signature(command).parameters.values()
        parameters = [*own, *(_parameter(name, option, group.__doc__) for name, option, group in options)]
        converting.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        converting.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return converting

    return decorate


def _parameter(name: str, option: Option, panel: str | None) -> Parameter:
    flag = "column" if name == "columns" else name.replace("_", "-")
    text, default = option.help, option.default
    kind: Any = int | None if isinstance(option.allowed, range) else str | None if option.metavar else bool
    if option.repeats:
        kind, text, default = list[str] | None, f"{text} May repeat.", None
    elif default is True:
        flag, text, default = f"no-{flag}", f"Do not {text[0].lower()}{text[1:]}", False
    shown = typer.Option(f"--{flag}", help=text, metavar=option.metavar or " ", rich_help_panel=panel)
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, shown])


def _mapping(values: list[str]) -> dict[str, str]:
    """The file's name for each field, from the values of --column."""
    columns: dict[str, str] = {}
    for value in values:
        field, equals, name = map(str.strip, value.partition("="))
        if not equals or field in columns:
            raise InputError(
                f"--column takes FIELD=NAME, once for each field, such as utterance=review: {value!r}."
            )
        columns[field] = name
    return columns
