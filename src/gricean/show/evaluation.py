"""An evaluation as tables: the main one, its breakdowns, and the paper's ablations and appendix."""

import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence

from gricean.show.tables import TextTable
from gricean.text.evaluation import Estimate, Evaluation, Result
from gricean.text.evaluation.detection import DETECTION_MEASURES
from gricean.text.evaluation.measures import OF_STRATEGY, OF_TYPE, UNDER_STRATEGY
from gricean.text.evaluation.results import Estimates, detection_of

HEADINGS = {
    "p_correct": "P(correct)",
    "accuracy": "accuracy",
    "pair_accuracy": "both of a pair",
    "strategy_accuracy": "strategy accuracy",
    "calibration_error": "calibration error",
}
MASS = {"p_correct": "correct", "p_incorrect": "incorrect", "p_distractor": "distractor"}
MASS_NOTE = "Incorrect: the literal or non-literal meaning that was not intended. Distractor: all the others."
SPLITS = {"strategy": "strategy", "meaning_type": "type of the intended meaning", "file": "file"}

Line = tuple[Sequence[str], Estimates]


def evaluation_tables(evaluation: Evaluation) -> list[TextTable]:
    """Every table for which the evaluation has figures."""
    results = [*evaluation.results, *filter(None, [evaluation.people])]
    overall = [([str(result.run), f"{result.scenarios:,}"], result.overall) for result in results]
    by_strategy = _split(results, "strategy") or [(["all", str(each.run)], each.overall) for each in results]
    note = "In brackets: 95% bootstrap intervals, resampling whole pairs."
    tables = [_table("Overall", ["listener", "n"], overall, HEADINGS, _with_interval, note)]
    tables += [_detection(results), _confusion(results)]
    shown: list[list[Estimates]] = []
    for split, title in SPLITS.items():
        groups = list(results[0].by.get(split, {}).values())
        groups = [{name: figures[name] for name in HEADINGS if name in figures} for figures in groups]
        if len(groups) > 1 and groups not in shown:  # two splits often give the same groups
            shown.append(groups)
            lines = [([*labels, _count(figures)], figures) for labels, figures in _split(results, split)]
            headings = {name: HEADINGS[name] for name in ("p_correct", "accuracy", "strategy_accuracy")}
            labels = [split.replace("_", " "), "listener", "n"]
            tables.append(_table(f"By {title}", labels, lines, headings, _with_interval))
    if any("p_incorrect" in result.overall for result in results):
        tables.append(
            _table("Mean probability of the meanings", ["listener", "n"], overall, MASS, _value, MASS_NOTE)
        )
    labels = ["scenarios", "listener"]
    tables += [
        _table("Mean probability by meaning type", labels, by_strategy, _family(results, OF_TYPE), _value),
        _ablations(evaluation),
        _under_strategies(results, by_strategy),
        _table("Mean P(r|c,u)", labels, by_strategy, _family(results, OF_STRATEGY), _value),
    ]
    return [table for table in tables if table.rows]


def _table(
    title: str,
    labels: Sequence[str],
    lines: Sequence[Line],
    headings: Mapping[str, str],
    cell: Callable[[Estimate], str],
    note: str = "",
) -> TextTable:
    """A table without the rows and columns that would be empty."""
    measures = [name for name in headings if any(name in figures for _, figures in lines)]
    rows = [
        [*names, *(cell(figures[name]) if name in figures else "–" for name in measures)]
        for names, figures in lines
        if any(name in figures for name in measures)
    ]
    columns = [*labels, *(headings[name] for name in measures)]
    return TextTable(title, columns, rows, len(labels) - ("n" in labels), note)


def _split(results: Sequence[Result], split: str) -> list[Line]:
    groups = dict.fromkeys(group for result in results for group in result.by.get(split, ()))
    return [
        ([group, str(result.run)], result.by[split][group])
        for group in groups
        for result in results
        if group in result.by[split]
    ]


def _family(results: Iterable[Result], prefix: str) -> dict[str, str]:
    names = (name for result in results for name in result.overall)
    return {name: name.removeprefix(prefix) for name in names if name.startswith(prefix)}


def _detection(results: Sequence[Result]) -> TextTable:
    lines: list[Line] = []
    for result in results:
        for strategy in result.detected:
            names = zip(DETECTION_MEASURES, detection_of(strategy), strict=True)
            figures = {measure: result.overall[name] for measure, name in names if name in result.overall}
            rule = f"p ≥ {result.thresholds[strategy]}" if strategy in result.thresholds else "likeliest"
            lines.append(([strategy, str(result.run), rule, _count(figures)], figures))
    headings = dict(
        zip(DETECTION_MEASURES, ["AUC", "F1", "precision", "recall", "false alarms"], strict=True)
    )
    note = "False alarms: the share of the scenarios without the strategy that are flagged."
    if len(results) == 1 and (thresholds := results[0].thresholds):
        options = (f"--threshold {shlex.quote(f'{name}={value}')}" for name, value in thresholds.items())
        note += f" To flag in the same way: gricean annotate FILE {' '.join(options)}"
    return _table(
        "Detection", ["strategy", "listener", "flagged if", "n"], lines, headings, _with_interval, note
    )


def _confusion(results: Sequence[Result]) -> TextTable:
    rows = []
    for result in results:
        for strategy in result.detected:
            counts = [f"{count:,}" for count in result.operating_points[strategy].confusion]
            rows += [
                [str(result.run), strategy, *counts[:2]],
                [str(result.run), f"not {strategy}", *counts[2:]],
            ]
    return TextTable("Confusion", ["listener", "labelled", "flagged", "not flagged"], rows, 2)


def _ablations(evaluation: Evaluation) -> TextTable:
    rows: dict[str, list[str]] = {}
    for ablated in evaluation.ablations:
        name = str(ablated.run._replace(without=()))
        if "p_correct" in ablated.overall:
            whole, part = evaluation[name]["p_correct"].value, ablated["p_correct"].value
            change = f" ({part / whole - 1:+.1%})" if whole else ""
            rows.setdefault(name, [name, f"{whole:.3f}"]).append(f"{part:.3f}{change}")
    columns = ["listener", "with both", "without P(m|c)", "without P(u|c)"]
    return TextTable("P(correct) without a prior", columns, list(rows.values()))


def _under_strategies(results: Sequence[Result], by_strategy: Sequence[Line]) -> TextTable:
    lines = []
    for labels, figures in by_strategy:
        for strategy in _family(results, OF_STRATEGY).values():
            prefix = f"{UNDER_STRATEGY}{strategy}:"
            part = {name.removeprefix(prefix): x for name, x in figures.items() if name.startswith(prefix)}
            lines.append(([*labels, strategy], part))
    headings = {"p_correct": "correct"} | {OF_TYPE + kind: kind for kind in ("literal", "non-literal")}
    title = "Mean P(m|c,u,r), under each strategy"
    return _table(title, ["scenarios", "listener", "r"], lines, headings, _value)


def _count(figures: Estimates) -> str:
    return f"{max(figure.n for figure in figures.values()):,}"


def _value(figure: Estimate) -> str:
    return f"{figure.value:.3f}"


def _with_interval(figure: Estimate) -> str:
    return f"{figure.value:.3f} [{figure.low:.2f}–{figure.high:.2f}]"
