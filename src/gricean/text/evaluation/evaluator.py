"""Deciding which listeners to run, and running them together."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

from gricean.core.errors import InputError, listing, unknown
from gricean.core.signatures import spelled_out
from gricean.text.backends.weights import Weights
from gricean.text.documents.annotator import for_documents
from gricean.text.documents.sources import ConversationSource
from gricean.text.evaluation import measures
from gricean.text.evaluation.results import Evaluation, Run
from gricean.text.evaluation.tally import Tally
from gricean.text.interpreter import Answered, Interpreter, read_in_batches
from gricean.text.methods import METHODS, Listener, Method, check_used, method_of
from gricean.text.scenarios.labels import verdicts
from gricean.text.scenarios.scenario import Scenario
from gricean.text.scenarios.sources import Scenarios, parts_of
from gricean.text.settings import EvaluateKeywords, InputOptions, Settings, completed, described
from gricean.text.strategies import STRATEGIES
from gricean.text.thresholds import Thresholds, checked_share, checked_thresholds

PEOPLE = Run("people")
OWN_KEYWORDS = ("method", "appendix", "threshold", "false_alarms")


class Evaluator:
    """Scores methods side by side, sharing their models and scores. The scenarios are checked at once.

    With several methods, or with `appendix`, each runs at all of its `depths` and with each ablation, unless
    the settings name a depth or an ablation. `runs` leaves out those added ablations.
    """

    def __init__(
        self,
        scenarios: Scenarios,
        choices: Sequence[str | Listener],
        appendix: bool,
        keywords: Mapping[str, Any],
        threshold: Thresholds | None = None,
        false_alarms: float | None = None,
    ) -> None:
        self._settings = settings = completed(
            Settings, keywords, [*OWN_KEYWORDS, *InputOptions.__annotations__]
        )
        self._methods = methods = _methods(choices, settings)
        self._appendix, self._strategies = appendix, _strategies(settings)
        self._thresholds = checked_thresholds(threshold, self._strategies)
        self._false_alarms = None if false_alarms is None else checked_share("false-alarms", false_alarms)
        if threshold and false_alarms is not None:
            raise InputError(
                "Give a threshold, or a rate of false alarms from which to choose one, not both."
            )
        self._tally = Tally(self._thresholds, self._false_alarms)
        full, depth = appendix or len(methods) > 1, settings["depth"]
        self.runs: list[Run] = []
        self._ablations: list[Run] = []
        for name, method in methods.items():
            without = tuple(prior for prior in settings["without"] if prior in method.priors)
            depths = method.depths if full else method.depths[-1:]
            for each in [depth] if depth is not None and "depth" in method.settings else depths:
                self.runs.append(Run(name, each, without))
                if full and len(method.depths) > 1 and each and not without:
                    self._ablations += [Run(name, each, (prior,)) for prior in method.priors]
        shared = Interpreter(cache=settings["cache"]).variant(**settings).variant(paraphrase=False)
        self._interpreters = []
        for name, depth, without in self.runs + self._ablations:
            # With a server, `model` is the server's, so a method that cannot use one keeps its default.
            method = methods[name]
            model = None if settings["server"] and "server" not in method.settings else settings["model"]
            self._interpreters.append(shared.variant(method, depth=depth, without=without, model=model))
        options = completed(InputOptions, keywords, keywords)
        self._sources = [
            ConversationSource(part, options, self._require, further=self._strategies)
            for part in parts_of(scenarios)
        ]
        counts = [source.check() for source in self._sources]
        self.total = None if None in counts else sum(filter(None, counts))

    def _require(self, scenario: Scenario) -> None:
        """Refuse a scenario that cannot be scored."""
        known = verdicts(scenario, self._strategies)
        if not known:
            if self._settings["strategy_only"]:
                raise InputError("strategy: it is missing, and nothing else is scored with strategy-only.")
            if scenario.intended is None:
                raise InputError(
                    "intended: to be scored, a scenario names its intended meaning, its strategy or both."
                )
            if not scenario.meanings:
                raise InputError(
                    "meanings: the intended meaning is scored against candidates, and none is given."
                )
        elif scenario.strategy and not any(known.values()) and not self._may_have_other_strategies:
            raise InputError(f"strategy: {unknown('strategy', scenario.strategy[:60], self._strategies)}")
        for method in self._methods.values():
            method.require(scenario)

    @property
    def _may_have_other_strategies(self) -> bool:
        return bool(self._settings["prompts"]) or not all(method.model for method in self._methods.values())

    def score(self) -> Iterator[Answered]:
        """Read and tally the scenarios, yielding each entry with the readings of `runs`."""
        runs = self.runs + self._ablations
        readers = [for_documents(x) if x.method is METHODS["grounded"] else x for x in self._interpreters]
        for source in self._sources:
            for entry, readings in read_in_batches(readers, source):
                scores = [measures.of_reading(each, self._appendix, self._thresholds) for each in readings]
                people = {PEOPLE: measures.of_people(entry.scenario)}
                self._tally.add(entry, dict(zip(runs, scores, strict=True)) | people)
                yield entry, readings[: len(self.runs)]

    def evaluation(self) -> Evaluation:
        """The results of everything scored so far."""
        results = self._tally.results(self._settings["seed"])
        if not any(each in results for each in self.runs):
            raise InputError("Nothing could be scored: no scenario has a label that these methods predict.")
        if unscored := [str(each) for each in self.runs if each not in results]:
            warnings.warn(f"No scenario has a label that is predicted by {listing(unscored)}.", stacklevel=1)
        asked = [results[run] for run in self.runs if run in results]
        if (self._thresholds or self._false_alarms is not None) and not any(x.detected for x in asked):
            raise InputError("A threshold needs labels of a strategy, such as a column irony with yes or no.")
        ablations = [results[run] for run in self._ablations if run in results]
        return Evaluation(asked, ablations, results.get(PEOPLE))


@spelled_out(described(EvaluateKeywords))
def evaluate(
    scenarios: Scenarios,
    method: str | Listener | Sequence[str | Listener] = "grounded",
    *,
    appendix: bool = False,
    threshold: Mapping[str, float] | None = None,
    false_alarms: float | None = None,
    **keywords: Unpack[EvaluateKeywords],
) -> Evaluation:
    """Score listeners on scenarios whose answers are known.

    Args:
        scenarios: A file, a list of files, a data frame or dicts, with intended meanings, strategies or both.
        method: A method's name or a `Listener` of your own, or a list of them to compare.
        appendix: Also measure the readings under each strategy, and P(r|c,u).
        threshold: For some strategies, the probability from which they are flagged, as {"irony": 0.33}.
        false_alarms: Choose each threshold so that at most this share of the other scenarios is flagged.

    Returns:
        Each listener's measures, with 95% intervals.
    """
    choices = method if isinstance(method, Sequence) and not isinstance(method, str) else [method]
    evaluator = Evaluator(scenarios, choices, appendix, keywords, threshold, false_alarms)
    for _ in evaluator.score():
        pass
    return evaluator.evaluation()


def _methods(choices: Sequence[str | Listener], settings: Settings) -> dict[str, Method]:
    """The methods by name. Raises `InputError` if a name is taken or the settings do not suit them all."""
    methods: dict[str, Method] = {}
    for method in map(method_of, choices):
        first = methods.setdefault(method.name, method)
        if first.listener is not method.listener or method.name == PEOPLE.method:
            raise InputError(f"The name {method.name!r} is taken. Give each listener a `name` of its own.")
    if not methods:
        raise InputError("Name at least one method.")
    check_used(settings, list(methods.values()))
    built_in = [method for method in methods.values() if method.model]
    for method in built_in if settings["strategy_only"] else ():
        check_used(completed(Settings, {"strategy_only": True}), [method])
    needs = {method.model: f"{method.name!r}, which needs {method.model}" for method in built_in}
    if len(needs) > 1 and settings["model"] and not settings["server"]:
        both = ", and ".join(needs.values())
        raise InputError(f"One model cannot serve both {both}. Evaluate them separately, or name no model.")
    return methods


def _strategies(settings: Settings) -> Sequence[str]:
    """The strategies that labels may name: those of the user's weights, or else the built-in ones."""
    if settings["weights"] is None:
        return STRATEGIES
    return Weights.read(Path(settings["weights"])).strategies
