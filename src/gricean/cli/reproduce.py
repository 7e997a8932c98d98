"""gricean reproduce"""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from gricean.cli.console import Format, Output, Report, destination


def reproduce(
    study: Annotated[
        Literal["numbers", "weather"],
        typer.Argument(metavar="STUDY", help="numbers (hyperbole and rounding) or weather (irony)."),
    ],
    data: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="A copy of the data, a folder a study. By default $GRICEAN_DATA, or a download.",
        ),
    ] = None,
    seeds: Annotated[
        int, typer.Option(metavar="N", min=1, help="How many times to train the weather network.")
    ] = 1,
    cross_validate: Annotated[
        bool,
        typer.Option(
            "--cross-validate", metavar=" ", help="Add log-likelihoods on held-out participants or objects."
        ),
    ] = False,
    format: Format = None,
    output: Output = None,
    report: Report = None,
) -> None:
    """Recompute the (RSA)² paper's Table 1, beside fitted models."""
    from gricean import datasets
    from gricean.show.formats import write_records
    from gricean.show.reproduction import reproduction_table, write_reproduction
    from gricean.show.tables import print_tables
    from gricean.studies import numbers, weather

    with destination(format, output, report, datasets.copies(data)) as to:
        if study == "numbers":
            result = numbers.reproduce(data, cross_validate=cross_validate)
        else:
            result = weather.reproduce(data, seeds=seeds, cross_validate=cross_validate)
        if to.format == "table":
            print_tables([reproduction_table(result)], to.results)
        else:
            write_records(result.records(predictions=to.format != "csv"), to.format, to.results)
        print("", *result.notes, sep="\n", file=to.results if to.format == "table" else sys.stderr)
        if to.report:
            write_reproduction(result, to.report)
