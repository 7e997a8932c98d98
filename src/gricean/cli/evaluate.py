"""gricean evaluate"""

from typing import Annotated

import typer

from gricean.cli.console import destination
from gricean.cli.options import METHOD_HELP, Options, with_options


@with_options
def evaluate(
    options: Options,
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...", help="Scenarios that name their intended meaning, their strategy or both."
        ),
    ],
    method: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help=f"{METHOD_HELP} May repeat.")
    ] = None,
    appendix: Annotated[
        bool,
        typer.Option("--appendix", metavar=" ", help="Add the readings under each strategy, and P(r|c,u)."),
    ] = False,
) -> None:
    """Score listeners on scenarios whose answers are known."""
    from gricean.show.evaluation import evaluation_tables
    from gricean.show.formats import write_records
    from gricean.show.progress import tracked
    from gricean.show.reasoning import Reasoning
    from gricean.show.tables import print_tables
    from gricean.text.evaluation import Evaluator

    evaluator = Evaluator(method or ["grounded"], appendix=appendix, **options.settings())
    with destination(options.format, options.output, options.report, options.inputs(*files)) as to:
        entries, total = evaluator.read(list(map(options.file, files)), options.columns(), options.on_error())
        answers = tracked(evaluator.score(entries, options.on_error()), total)
        reasoning = Reasoning([str(run) for run in evaluator.runs])
        for _ in reasoning.watch(answers) if to.report else answers:
            pass
        evaluation = evaluator.evaluation()
        if to.format == "table":
            print_tables(evaluation_tables(evaluation), to.results)
        else:
            records = evaluation.rows() if to.format == "csv" else (result.to_dict() for result in evaluation)
            write_records(records, to.format, to.results)
        if to.report:
            reasoning.write(to.report, evaluation)
