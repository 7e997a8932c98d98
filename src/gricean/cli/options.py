"""The command line's options, made from the settings that Python takes as keywords."""

from collections.abc import Callable
from functools import partial, wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

import typer

from gricean.cli.console import complain
from gricean.core.errors import InputError, listing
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

Threshold = Annotated[
    list[str] | None,
    typer.Option(metavar="STRATEGY=P", help="Flag a strategy from this probability on. May repeat."),
]


def with_options(*groups: type) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Add a panel of options to a command for each group of settings. They arrive as its `**keywords`."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def converting(**given: Any) -> None:
            given |= {name: not given[name] for name in negated}
            if InputOptions in groups:
                given["columns"] = _mapping("--column", "FIELD=NAME", "utterance=review", given["columns"])
                given["skip_bad_rows"] = given["skip_bad_rows"] and partial(complain, "Skipped")
            command(**given)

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


def thresholds_of(values: list[str] | None) -> dict[str, float]:
    """Each strategy's threshold, from the values of --threshold."""
    given = _mapping("--threshold", "STRATEGY=P", "irony=0.33", values)
    try:
        return {name: float(text) for name, text in given.items()}
    except ValueError:
        raise InputError(
            f"--threshold takes a probability, such as irony=0.33: {listing(values or ())}."
        ) from None


def _mapping(flag: str, form: str, example: str, values: list[str] | None) -> dict[str, str]:
    """The values of an option of the `form` NAME=VALUE, by name."""
    mapping: dict[str, str] = {}
    for value in values or ():
        name, equals, text = map(str.strip, value.partition("="))
        if not equals or name in mapping:
            each = form.partition("=")[0].lower()
            raise InputError(f"{flag} takes {form}, once for each {each}, such as {example}: {value!r}.")
        mapping[name] = text
    return mapping
