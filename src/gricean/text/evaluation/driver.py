"""Deciding which listeners to run, and running them together."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from gricean.core.errors import InputError, listing, needs_extra, unknown
from gricean.files import Source, source_name
from gricean.text.evaluation import measures
from gricean.text.evaluation.results import Evaluation, Run
from gricean.text.evaluation.tally import Tally
from gricean.text.interpreter import Interpreter, Scenarios, as_scenarios
from gricean.text.labels import verdicts
from gricean.text.runs import Answered, run
from gricean.text.scenario import STRATEGIES, Scenario
from gricean.text.scenario_files import Entry, OnError, ScenarioFile
from gricean.text.settings import (
    ABLATED,
    ABLATIONS,
    ENTAILMENT_METHODS,
    PRAGMATIC_METHODS,
    Settings,
    check_keywords,
)

PEOPLE = Run("people")


class Evaluator:
    """Scores methods side by side, sharing their models and scores.

    With several methods, or with `appendix`, the paper's listeners run at depths 0 and 1 and with each
    ablation, unless the settings name a depth or an ablation. `runs` leaves out those added ablations.
    """

    def __init__(self, methods: Sequence[str], /, *, appendix: bool = False, **settings: Any) -> None:
        check_keywords(settings)
        methods = list(dict.fromkeys(methods))
        if not methods:
            raise InputError("Name at least one method.")
        self._settings = [Settings(method, **settings) for method in methods]
        self._appendix = appendix
        self._tally = Tally()
        given = self._settings[0]
        given.check_used_by(methods)
        _check_shared(given, methods)

        self._strategies = _strategies(given)
        full = appendix or len(methods) > 1
        self.runs = [
            Run(method, depth, tuple(part for part in given.without if method in ABLATED[part]))
            for method in methods
            for depth in _depths(method, given, full)
        ]
        self._ablations = [
            each._replace(without=(part,))
            for each in self.runs
            for part in ABLATIONS
            if full and each.method in PRAGMATIC_METHODS and each.depth and not each.without
        ]
        shared = Interpreter(cache=given.cache)
        self._interpreters = []
        for each in self.runs + self._ablations:
            served = {"model": None} if given.server and each.method in ENTAILMENT_METHODS else {}
            changes = {"paraphrase": False} | settings | each._asdict() | served  # paraphrases are not scored
            self._interpreters.append(shared.variant(**changes))

    def require(self, scenario: Scenario) -> None:
        """Refuse a scenario that cannot be scored."""
        given = self._settings[0]
        known = verdicts(scenario, self._strategies)
        if not known:
            if given.strategy_only:
                raise InputError("strategy: it is missing, and nothing else is scored with strategy-only.")
            if scenario.intended is None:
                raise InputError(
                    "intended: to be scored, a scenario names its intended meaning, its strategy or both."
                )
            if not scenario.meanings:
                raise InputError(
                    "meanings: the intended meaning is scored against candidates, and none is given."
                )
        elif scenario.strategy and not any(known.values()) and given.prompts is None:
            raise InputError(f"strategy: {unknown('strategy', scenario.strategy[:60], self._strategies)}")
        for settings in self._settings:
            settings.check_readable(scenario)

    def read(
        self, sources: Sequence[Source], columns: Mapping[str, str], on_error: OnError | None = None
    ) -> tuple[Iterator[Entry], int | None]:
        """The scenarios of these files, which are checked first, and their number if it can be known."""
        paths = [Path(source).expanduser().resolve() for source in sources]
        if twice := [source for source, path in zip(sources, paths, strict=True) if paths.count(path) > 1]:
            raise InputError(
                f"{source_name(twice[0])} is named twice, which would count its scenarios twice."
            )
        files = [
            ScenarioFile(
                source, columns, require=self.require, on_error=on_error, strategies=self._strategies
            )
            for source in sources
        ]
        counts = [file.check() for file in files]
        return chain.from_iterable(files), None if None in counts else sum(filter(None, counts))

    def score(self, entries: Iterable[Entry], on_error: OnError | None = None) -> Iterator[Answered]:
        """Read and tally the entries, yielding each with the readings of `runs`."""
        runs = self.runs + self._ablations
        for entry, readings in run(self._interpreters, entries, on_error):
            scores = [measures.of_reading(reading, self._appendix) for reading in readings]
            self._tally.add(
                entry, dict(zip(runs, scores, strict=True)) | {PEOPLE: measures.of_people(entry.scenario)}
            )
            yield entry, readings[: len(self.runs)]

    def evaluation(self) -> Evaluation:
        """The results of everything scored so far."""
        results = self._tally.results(self._settings[0].seed)
        if not any(each in results for each in self.runs):
            raise InputError("Nothing could be scored: no scenario has a label that these methods predict.")
        if silent := [str(each) for each in self.runs if each not in results]:
            warnings.warn(f"No scenario has a label that is predicted by {listing(silent)}.", stacklevel=1)
        asked, ablations = (
            [results[each] for each in runs if each in results] for runs in (self.runs, self._ablations)
        )
        return Evaluation(asked, ablations, results.get(PEOPLE))


def evaluate(
    scenarios: Scenarios | Iterable[Source],
    method: str | Sequence[str] = "grounded",
    *,
    columns: Mapping[str, str] | None = None,
    appendix: bool = False,
    **settings: Any,
) -> Evaluation:
    """Score one method or several on labelled scenarios: a file, a list of files, dicts or a data frame.

    `columns` maps a field to the files' name for it. The other keywords are those of `Settings`.
    """
    evaluator = Evaluator([method] if isinstance(method, str) else method, appendix=appendix, **settings)
    sources: Any = [scenarios] if isinstance(scenarios, str | os.PathLike) else scenarios
    if isinstance(sources, Iterator):  # such as a glob, or a stream of scenarios
        first = list(islice(sources, 1))
        sources = chain(first, sources)
        if first and isinstance(first[0], os.PathLike):
            sources = list(sources)
    entries: Iterable[Entry]
    if isinstance(sources, list | tuple) and all(isinstance(source, str | os.PathLike) for source in sources):
        entries = evaluator.read(sources, columns or {})[0]
    elif columns:
        raise InputError("columns applies to files only. Rename the fields of scenarios that are in memory.")
    else:
        entries = map(Entry, as_scenarios(sources, evaluator.require))
    for _ in evaluator.score(entries):
        pass
    return evaluator.evaluation()


def _strategies(given: Settings) -> Sequence[str]:
    """The strategies that labels may name: those of the user's weights, or else the built-in ones."""
    if given.weights is None:
        return STRATEGIES
    with needs_extra("text"):
        from gricean.text.backends.weights import Weights

    return Weights.read(given.weights).strategies


def _depths(method: str, given: Settings, full: bool) -> Sequence[int | None]:
    if method not in ("grounded", *PRAGMATIC_METHODS):
        return [None]
    if method == "grounded" or given.depth is not None:
        return [given.depth]
    return [0, 1] if full else [1]


def _check_shared(given: Settings, methods: Sequence[str]) -> None:
    """Refuse settings that cannot hold for both an entailment model and a language model."""
    entailment = [method for method in methods if method in ENTAILMENT_METHODS]
    language = [method for method in methods if method not in ENTAILMENT_METHODS]
    if language and given.strategy_only:
        given.check_used_by(language[:1])
    if entailment and language and given.model and not given.server:
        raise InputError(
            f"One model cannot serve both {entailment[0]!r}, which needs an entailment model, and "
            f"{language[0]!r}, which needs a language model. Evaluate them separately, or name no model."
        )
