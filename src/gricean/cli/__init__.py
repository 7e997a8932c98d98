"""The `gricean` command. Each subcommand imports what it needs when it runs, so that --help is quick."""

import io
import signal
import sys
import warnings
from typing import Annotated, Any

import typer

from gricean.cli import annotate, cache, evaluate, interpret, reproduce, serve, train
from gricean.cli.console import complain
from gricean.core.errors import GriceanError, InputError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode="rich",
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(annotate.annotate)
app.command()(interpret.interpret)
app.command()(evaluate.evaluate)
app.command()(serve.serve)
app.command()(train.train)
app.command()(reproduce.reproduce)
app.command()(cache.cache)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"gricean {version('gricean')}")
        raise typer.Exit


@app.callback()
def _gricean(
    version: Annotated[
        bool,
        typer.Option(
            "--version", metavar=" ", help="Print the version.", callback=_print_version, is_eager=True
        ),
    ] = False,
) -> None:
    """Work out what a speaker means, irony and exaggeration included."""


def main(arguments: list[str] | None = None) -> None:
    """Run the command. It exits with 2 for bad input, 1 for any other failure and 130 when interrupted."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    # Unwind when told to stop, so that scores are saved and drafts removed.
    handler = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with warnings.catch_warnings():
        warnings.showwarning = _show_warning
        try:
            app(arguments, prog_name="gricean")
        except (GriceanError, OSError, MemoryError) as error:
            complain("Error", str(error) or "out of memory.")
            sys.exit(2 if isinstance(error, InputError) else 1)
        finally:
            signal.signal(signal.SIGTERM, handler)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    complain("Warning", message)
