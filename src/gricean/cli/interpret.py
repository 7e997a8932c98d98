"""gricean interpret"""

import sys
from collections.abc import Iterable
from typing import Annotated

import typer

from gricean.cli.console import destination
from gricean.cli.options import METHOD_HELP, Options, with_options
from gricean.core.errors import InputError


@with_options
def interpret(
    options: Options,
    file: Annotated[
        str | None,
        typer.Argument(
            metavar="FILE", help="JSON Lines, JSON, CSV, TSV, Excel, Parquet or text; - is standard input."
        ),
    ] = None,
    utterance: Annotated[
        str | None, typer.Option(metavar="TEXT", help="What was said, in place of a file.")
    ] = None,
    context: Annotated[str | None, typer.Option(metavar="TEXT", help="The story before it.")] = None,
    after: Annotated[str | None, typer.Option(metavar="TEXT", help="The story after it.")] = None,
    speaker: Annotated[str | None, typer.Option(metavar="TEXT", help="Who said it.")] = None,
    meaning: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="A candidate meaning. Give two or more, or none.")
    ] = None,
    sentences: Annotated[
        bool,
        typer.Option("--sentences", metavar=" ", help="Read each sentence, with the rest as its context."),
    ] = False,
    method: Annotated[str, typer.Option(metavar="NAME", help=METHOD_HELP, show_default=False)] = "grounded",
) -> None:
    """Say what was meant, by one utterance or by every row of a file."""
    from gricean.show.progress import tracked
    from gricean.show.readings import write_readings
    from gricean.text.interpreter import Interpreter
    from gricean.text.runs import run
    from gricean.text.scenario_files import Entry, ScenarioFile, scenarios_of

    fields = {
        "context": context,
        "speaker": speaker,
        "utterance": utterance,
        "after": after,
        "meanings": meaning,
    }
    row = {name: value for name, value in fields.items() if value is not None}
    if row and file is not None:
        raise InputError("Give a file or --utterance with its story, not both.")
    if utterance is None and file is None and (row or sys.stdin is None or sys.stdin.isatty()):
        raise InputError('Give a file, or an utterance: gricean interpret --utterance "What a smooth trip."')
    if sentences and meaning:
        raise InputError(
            "--meaning gives the candidates for one utterance, so it cannot go with --sentences."
        )

    interpreter = Interpreter(method, **options.settings())
    require = interpreter.settings.check_readable
    sources = [] if row else [file or "-"]
    with destination(options.format, options.output, options.report, options.inputs(*sources)) as to:
        entries: Iterable[Entry]
        if row:
            entries = [Entry(*parts) for parts in scenarios_of(row, "1", {}, sentences)]
            total: int | None = len(entries)
        else:
            entries = ScenarioFile(
                options.file(sources[0]), options.columns(), sentences, require, options.on_error()
            )
            total = entries.check()
        answers = tracked(
            run([interpreter], entries, options.on_error()), total, printing=to.results.isatty()
        )
        if to.report:
            from gricean.show.reasoning import Reasoning

            reasoning = Reasoning([method])
            answers = reasoning.watch(answers)
        write_readings(
            ((entry, readings[0]) for entry, readings in answers),
            to.format,
            to.results,
            stories=not sentences,
            meanings=not options.strategy_only,
        )
        if to.report:
            reasoning.write(to.report)
