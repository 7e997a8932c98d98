"""gricean evaluate"""

from typing import Annotated, Any

import typer

from gricean.cli.console import Format, Output, Report, destination
from gricean.cli.options import METHOD_HELP, READING, Threshold, thresholds_of, with_options


@with_options(*READING)
def evaluate(
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...", help="Texts with a label: a yes or no, a strategy or the intended meaning."
        ),
    ],
    method: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help=f"{METHOD_HELP} May repeat.")
    ] = None,
    appendix: Annotated[
        bool,
        typer.Option("--appendix", metavar=" ", help="Add the readings under each strategy, and P(r|c,u)."),
    ] = False,
    false_alarms: Annotated[
        float | None,
        typer.Option(metavar="RATE", help="Name the threshold that flags at most this share of the others."),
    ] = None,
    threshold: Threshold = None,
    format: Format = None,
    output: Output = None,
    report: Report = None,
    **keywords: Any,
) -> None:
    """Score listeners on scenarios whose answers are known."""
    from gricean.show.evaluation import evaluation_tables
    from gricean.show.formats import write_records
    from gricean.show.progress import tracked
    from gricean.show.reasoning import Reasoning
    from gricean.show.tables import print_tables
    from gricean.text.evaluation import Evaluator

    with destination(format, output, report, [*files, keywords["weights"], keywords["prompts"]]) as to:
        methods, thresholds = method or ["grounded"], thresholds_of(threshold)
        evaluator = Evaluator(files, methods, appendix, keywords, thresholds, false_alarms)
        answers = tracked(evaluator.score(), evaluator.total)
        reasoning = Reasoning([str(run) for run in evaluator.runs], not keywords["strategy_only"])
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
