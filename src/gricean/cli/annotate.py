"""gricean annotate"""

from typing import Annotated, Any, Literal

import typer

from gricean.cli.console import OUTPUT, Output, Report, destination
from gricean.cli.options import Threshold, thresholds_of, with_options
from gricean.text.settings import AnnotateSettings, InputOptions, completed


@with_options(InputOptions, AnnotateSettings)
def annotate(
    file: Annotated[
        str,
        typer.Argument(
            metavar="FILE", help="CSV, TSV, Excel, Parquet, JSON Lines, JSON or text; - is standard input."
        ),
    ],
    sentiment: Annotated[
        bool, typer.Option("--sentiment", metavar=" ", help="Also say what each writer really feels.")
    ] = False,
    threshold: Threshold = None,
    format: Annotated[
        Literal["table", "csv", "xlsx", "parquet", "json", "jsonl"] | None,
        typer.Option(
            "--format",
            metavar="FORMAT",
            help="table, csv, xlsx, parquet, json or jsonl. By default a table, or as -o's name ends.",
            rich_help_panel=OUTPUT,
        ),
    ] = None,
    output: Output = None,
    report: Report = None,
    **keywords: Any,
) -> None:
    """Give each review, ticket, e-mail or chat message in a table a verdict, and the sentence behind it."""
    from gricean.show.annotations import write_annotations
    from gricean.show.progress import tracked
    from gricean.text.documents.annotator import Annotator
    from gricean.text.documents.sources import DocumentSource
    from gricean.text.interpreter import Interpreter

    options, thresholds = completed(InputOptions, keywords, keywords), thresholds_of(threshold)
    interpreter = Interpreter(**completed(AnnotateSettings, keywords, keywords))
    with destination(format, output, report, [file, keywords["weights"]], typed=True) as to:
        source = DocumentSource(file, options)
        total = source.check()
        annotator = Annotator(interpreter, sentiment, thresholds)
        annotated = tracked(annotator.annotate(source), total, printing=to.results.isatty())
        if to.report:
            from gricean.show.findings import Findings

            annotated = Findings(annotator, source).reported(annotated, to.report)
        write_annotations(annotated, to.format, to.results, source.file)
