"""gricean interpret"""

import sys
from typing import Annotated, Any

import typer

from gricean.cli.console import Format, Output, Report, destination
from gricean.cli.options import METHOD_HELP, READING, with_options
from gricean.core.errors import InputError
from gricean.text.settings import InputOptions, completed


@with_options(*READING)
def interpret(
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
        typer.Option(
            "--sentences", metavar=" ", help="Read each sentence, with its neighbours as its story."
        ),
    ] = False,
    method: Annotated[str, typer.Option(metavar="NAME", help=METHOD_HELP, show_default=False)] = "grounded",
    format: Format = None,
    output: Output = None,
    report: Report = None,
    **keywords: Any,
) -> None:
    """Say what was meant, by one utterance or by every row of a file."""
    from gricean.show.progress import tracked
    from gricean.show.readings import write_readings
    from gricean.text.interpreter import Interpreter, read_in_batches
    from gricean.text.scenarios.sources import ScenarioSource

    fields = {"context": context, "speaker": speaker, "utterance": utterance, "after": after}
    row = {name: value for name, value in (fields | {"meanings": meaning}).items() if value is not None}
    if row and file is not None:
        raise InputError("Give a file or --utterance with its story, not both.")
    if utterance is None and file is None and (row or sys.stdin is None or sys.stdin.isatty()):
        raise InputError('Give a file, or an utterance: gricean interpret --utterance "What a smooth trip."')
    if sentences and meaning:
        raise InputError("--meaning is for one utterance, so it cannot go with --sentences.")

    options = completed(InputOptions, keywords, keywords)
    interpreter = Interpreter(method, **{name: x for name, x in keywords.items() if name not in options})
    path = None if row else file or "-"
    with destination(format, output, report, [path, keywords["weights"], keywords["prompts"]]) as to:
        source = ScenarioSource(path or {"id": "1"} | row, options, interpreter.method.require, sentences)
        total = source.check()
        answers = tracked(read_in_batches([interpreter], source), total, printing=to.results.isatty())
        with_meanings = not keywords["strategy_only"]
        if to.report:
            from gricean.show.reasoning import Reasoning

            reasoning = Reasoning([method], with_meanings)
            answers = reasoning.watch(answers)
        read = ((entry, reading) for entry, [reading] in answers)
        write_readings(read, to.format, to.results, stories=not sentences, meanings=with_meanings)
        if to.report:
            reasoning.write(to.report)
