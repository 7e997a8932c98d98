"""The report of `interpret` and `evaluate`: each scenario's reasoning, step by step."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TextIO

from gricean.show.detection import plot_precision_recall, with_positives
from gricean.show.evaluation import evaluation_tables
from gricean.show.report import write_report
from gricean.text.evaluation import Estimate, Evaluation
from gricean.text.evaluation.measures import OF_TYPE, credit, flag, shares
from gricean.text.interpreter import Answered
from gricean.text.reading import Reading
from gricean.text.scenarios.labels import verdicts
from gricean.text.thresholds import Thresholds, verdict

MAX_READINGS = 1000


class Reasoning:
    """The first readings of a run, kept for its report. `listeners` names each scenario's readings.

    Without `meanings`, only their strategies are shown.
    """

    def __init__(self, listeners: Sequence[str], meanings: bool) -> None:
        self._listeners, self._meanings = listeners, meanings
        self._kept: list[Sequence[Reading]] = []
        self._total = 0

    def watch(self, answers: Iterable[Answered]) -> Iterator[Answered]:
        """Yield the answers, keeping about `MAX_READINGS` readings, which a browser can show with ease."""
        for entry, readings in answers:
            if self._total * len(readings) < MAX_READINGS:
                self._kept.append(readings)
            self._total += 1
            yield entry, readings

    def write(self, file: TextIO, evaluation: Evaluation | None = None) -> None:
        summary = f"{self._total:,} scenario{'s' * (self._total != 1)}, read by {', '.join(self._listeners)}."
        if len(self._kept) < self._total:
            summary += f" The reasoning is shown for the first {len(self._kept):,}."
        thresholds = {str(result.run): result.thresholds for result in evaluation or ()}
        write_report(
            file,
            "What was meant" if evaluation is None else "Evaluation",
            summary=summary,
            tables=evaluation_tables(evaluation) if evaluation else (),
            template="reasoning.html",
            charts=_charts(evaluation) if evaluation else {},
            scenarios=[list(zip(self._listeners, readings, strict=True)) for readings in self._kept],
            figures=_curves(evaluation) if evaluation else {},
            is_missed=lambda name, reading: _is_missed(reading, thresholds.get(name, {})),
            strategy_of=lambda name, reading: _strategy_of(reading, thresholds.get(name, {})),
            has_meanings=lambda reading: self._meanings and bool(reading.scenario.meanings or not evaluation),
            shares=shares,
        )


def _curves(evaluation: Evaluation) -> dict[str, Any]:
    if not with_positives(evaluation):
        return {}
    from matplotlib.figure import Figure

    caption = "Precision and recall at every threshold. The dot is the one that the tables use."
    return {caption: plot_precision_recall(evaluation, Figure())}


def _strategy_of(reading: Reading, thresholds: Thresholds) -> str | None:
    return verdict(reading.strategies, thresholds) if reading.strategies else None


def _is_missed(reading: Reading, thresholds: Thresholds) -> bool:
    scenario = reading.scenario
    if scenario.intended in reading.meanings:
        return credit(reading.meanings, str(scenario.intended)) < 1
    strategies = dict(reading.strategies or {})
    known = verdicts(scenario, list(strategies))
    return any(flag(strategies, name, thresholds) != used for name, used in known.items())


def _charts(evaluation: Evaluation) -> dict[str, dict[str, dict[str, Estimate]]]:
    """For each strategy's scenarios and each kind of meaning, the figure of people and of every listener."""
    charts: dict[str, dict[str, dict[str, Estimate]]] = {}
    for result in [*filter(None, [evaluation.people]), *evaluation.results]:
        for group, figures in (result.by.get("strategy") or {"all": result.overall}).items():
            for name, figure in figures.items():
                if name == "p_correct" or name.startswith(OF_TYPE):
                    kind = "intended" if name == "p_correct" else name.removeprefix(OF_TYPE)
                    charts.setdefault(group, {}).setdefault(kind, {})[str(result.run)] = figure
    return charts
