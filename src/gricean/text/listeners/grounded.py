"""The default listener: (RSA)² with an entailment model's answers for its tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from gricean.core.distribution import Distribution
from gricean.core.errors import InputError
from gricean.core.model import Model
from gricean.text.listeners.paraphrases import ABSTRACT_MEANINGS, Paraphraser
from gricean.text.listeners.rhetoric import (
    LONG_STORY,
    Learned,
    Rhetoric,
    Untrained,
    log_softmax,
    remark_of,
    story_of,
)
from gricean.text.listeners.scorer import Scorer
from gricean.text.reading import Reading
from gricean.text.resources import Resources
from gricean.text.scenario import Scenario
from gricean.text.sentences import passages
from gricean.text.settings import Settings

PASSAGE_CHARACTERS = 250
PASSAGES_KEPT = 3


@dataclass(frozen=True)
class Situation:
    """A scenario, its story or the telling parts of a long one, and w_r(c,u)."""

    scenario: Scenario
    story: str
    weights: np.ndarray


class GroundedListener:
    """The methods `grounded` and `prior`. See `rhetoric` for the equations."""

    def __init__(self, settings: Settings, resources: Resources) -> None:
        self.settings = settings
        self.depth = 0 if settings.strategy_only else settings.depth or 0
        self.scorer = Scorer(settings, resources, learned=True)
        self.paraphraser = Paraphraser(settings, resources)
        self.batch_size = self.scorer.batch_size

    @cached_property
    def rhetoric(self) -> Rhetoric:
        return Learned() if self.scorer.model.adapter else Untrained()

    def read(self, scenarios: Sequence[Scenario]) -> list[Reading]:
        only_prior = self.settings.method == "prior"
        if only_prior and (
            self.settings.strategy_only or not all(scenario.meanings for scenario in scenarios)
        ):
            raise InputError("The method prior needs candidate meanings.")
        situations = self._situations(scenarios)
        if self.settings.strategy_only:
            return [self._read_strategy(situation) for situation in situations]
        candidates = [
            s.scenario.meanings or self.paraphraser.propose(s.scenario, s.story, self.rhetoric.strategies)
            for s in situations
        ]
        priors = self._priors(situations, candidates)
        if only_prior:
            beliefs = map(over_meanings, candidates, priors)
            return [
                Reading(scenario, prior, prior=prior)
                for scenario, prior in zip(scenarios, beliefs, strict=True)
            ]
        functions = self._functions(scenarios, candidates)
        return list(map(self._read, situations, candidates, priors, functions))

    def _situations(self, scenarios: Sequence[Scenario]) -> list[Situation]:
        stories = [self._telling_story(scenario) for scenario in scenarios]
        scores = self.scorer.scores([[pair] for pair in zip(stories, map(remark_of, scenarios), strict=True)])
        return [
            Situation(scenario, story, np.exp(log_softmax(self.rhetoric.weights(logits[0], bool(story)))))
            for scenario, story, logits in zip(scenarios, stories, scores, strict=True)
        ]

    def _telling_story(self, scenario: Scenario) -> str:
        """The story itself, unless it is long.

        Then every passage is weighed against the remark. Those that bear on it most are read together, with
        the one that leads up to it, so that facts far apart can meet.
        """
        if len(story := story_of(scenario)) <= LONG_STORY:
            return story
        before, after = (passages(text, PASSAGE_CHARACTERS) for text in (scenario.context, scenario.after))
        parts = before + after
        [logits] = self.scorer.scores([list(product(parts, [remark_of(scenario)]))])
        weightiest = np.argsort(-self.rhetoric.relevance(logits), stable=True)[:PASSAGES_KEPT]
        return " ".join(parts[n] for n in sorted({*weightiest, max(len(before) - 1, 0)}))

    def _priors(
        self, situations: Sequence[Situation], candidates: Sequence[Sequence[str]]
    ) -> list[np.ndarray]:
        """P(m|c), which is uniform where there is no story."""
        wanted = "prior" not in self.settings.without
        pairs = [
            list(product([s.story], meanings)) if wanted and s.story else []
            for s, meanings in zip(situations, candidates, strict=True)
        ]
        return [
            np.exp(log_softmax(self.rhetoric.prior(logits))) if len(logits) else np.ones(len(meanings))
            for meanings, logits in zip(candidates, self.scorer.scores(pairs), strict=True)
        ]

    def _functions(
        self, scenarios: Sequence[Scenario], candidates: Sequence[Sequence[str]]
    ) -> list[np.ndarray]:
        """f_r as utterances × meanings × strategies."""
        pairs = [
            [(remark_of(scenario, words), m) for words in self._sayable(scenario, meanings) for m in meanings]
            for scenario, meanings in zip(scenarios, candidates, strict=True)
        ]
        return [
            np.exp(self.rhetoric.functions(logits.reshape(-1, len(meanings), logits.shape[-1])))
            for meanings, logits in zip(candidates, self.scorer.scores(pairs), strict=True)
        ]

    def _sayable(self, scenario: Scenario, meanings: Sequence[str]) -> list[str]:
        """The utterance and, for a pragmatic speaker, its alternatives: each meaning, said plainly."""
        return list(dict.fromkeys([scenario.utterance, *(meanings if self.depth else ())]))

    def _read_strategy(self, situation: Situation) -> Reading:
        """Each strategy gives one abstract meaning, so the strategies' weights decide."""
        meanings = [ABSTRACT_MEANINGS[strategy] for strategy in self.rhetoric.strategies]
        return self._read(situation, meanings, np.ones(len(meanings)), np.eye(len(meanings))[None])

    def _read(
        self, situation: Situation, meanings: Sequence[str], prior: np.ndarray, functions: np.ndarray
    ) -> Reading:
        scenario, strategies = situation.scenario, self.rhetoric.strategies
        # The user's candidates are evidence about the strategy. Our own are not: there is one for each.
        infer = scenario.meanings and not self.settings.strategy_only
        model = Model(
            meanings,
            self._sayable(scenario, meanings),
            strategies={name: functions[..., n] for n, name in enumerate(strategies)},
            prior=prior,
            strategy_prior=situation.weights if infer else None,
            strategy_posterior=None if infer else situation.weights,
        )
        heard = model.listener(scenario.utterance, depth=self.depth)
        by_strategy = {name: heard.given(strategy=name) for name in strategies}
        return Reading(
            scenario, heard, heard.marginal("strategy"), over_meanings(meanings, prior), by_strategy
        )


def over_meanings(meanings: Sequence[str], weights: np.ndarray) -> Distribution:
    return Distribution(dict(zip(meanings, weights.tolist(), strict=True)), "meaning")
