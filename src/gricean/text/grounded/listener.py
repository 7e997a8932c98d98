"""The default listener: (RSA)² with an entailment model's answers for its tables."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from operator import not_

import numpy as np

from gricean.core.distribution import Distribution
from gricean.core.errors import MissingExtraError
from gricean.core.model import Model
from gricean.text.backends.runtimes import Runtimes
from gricean.text.backends.weights import FUNCTION, PRIOR, STRATEGY, Pair
from gricean.text.grounded.paraphrases import ATTEMPTS, Paraphraser, Request
from gricean.text.grounded.rhetoric import (
    LONG_STORY,
    Learned,
    Rhetoric,
    Untrained,
    log_softmax,
    story_beside,
    story_of,
)
from gricean.text.grounded.scorer import Scorer, check_work
from gricean.text.reading import ByStrategy, Reading, over
from gricean.text.scenarios.scenario import Scenario
from gricean.text.scenarios.sentences import passages
from gricean.text.settings import Settings
from gricean.text.strategies import strategy_named

PASSAGE_CHARACTERS = 250
PASSAGES_KEPT = 3
AGREEMENT = np.log(8)
"""By how much log f_r must favour a paraphrase."""
REMARK_CHARACTERS = 500
"""How much of a long remark each passage of a long story is weighed against."""


@dataclass(frozen=True)
class Situation:
    """A scenario, its story or the relevant passages of a long one, and w_r(c,u)."""

    scenario: Scenario
    story: str
    weights: np.ndarray


class GroundedListener:
    """The method `grounded`. The equations are in `rhetoric`."""

    def __init__(self, settings: Settings, runtimes: Runtimes) -> None:
        self.settings, self._runtimes = settings, runtimes
        self.depth = settings["depth"] or 0
        self.scorer = Scorer(settings, runtimes, learned=True)
        self.batch_size = self.scorer.batch_size

    @cached_property
    def rhetoric(self) -> Rhetoric:
        weights = self.scorer.model.weights
        return Learned(weights) if weights else Untrained()

    def read(self, scenarios: Sequence[Scenario]) -> list[Reading]:
        strategy_only = self.settings["strategy_only"]
        for scenario in () if strategy_only else scenarios:
            check_work((scenario.utterance, meaning) for meaning in scenario.meanings)
        choosing = [bool(scenario.meanings) and not strategy_only for scenario in scenarios]
        chosen = self._with_candidates(self._situations(list(compress(scenarios, choosing)), early=False))
        others = self._without_candidates(self._situations(list(compress(scenarios, map(not_, choosing)))))
        return [next(chosen if has_candidates else others) for has_candidates in choosing]

    def strategy_weights(self, scenarios: Sequence[Scenario], early: bool) -> np.ndarray:
        """w_r(c,u), as scenarios × strategies."""
        weights = [situation.weights for situation in self._situations(scenarios, early)]
        return np.reshape(weights, (len(scenarios), len(self.rhetoric.strategies)))

    def _situations(self, scenarios: Sequence[Scenario], early: bool = True) -> list[Situation]:
        """Candidates can outweigh a small w_r, so a remark with them must not leave the network `early`."""
        stories = [self._relevant_story(scenario) for scenario in scenarios]
        pairs = [[self._pair(STRATEGY, story, s)] for story, s in zip(stories, scenarios, strict=True)]
        return [
            Situation(scenario, story, np.exp(log_softmax(self.rhetoric.weights(logits[0], bool(story)))))
            for scenario, story, logits in zip(
                scenarios, stories, self.scorer.scores(pairs, early=early), strict=True
            )
        ]

    def _relevant_story(self, scenario: Scenario) -> str:
        """The story itself, unless it is long.

        Then every passage is weighed against the remark. Those that bear on it most are read together, with
        the last one before the remark, so that evidence from distant passages is combined.
        """
        if len(story := story_of(scenario)) <= LONG_STORY:
            return story
        before, after = (passages(text, PASSAGE_CHARACTERS) for text in (scenario.context, scenario.after))
        parts = before + after
        opening = scenario.model_copy(update={"utterance": scenario.utterance[:REMARK_CHARACTERS]})
        [logits] = self.scorer.scores([[self._pair(STRATEGY, part, opening) for part in parts]])
        most_relevant = np.argsort(-self.rhetoric.relevance(logits), stable=True)[:PASSAGES_KEPT]
        return " ".join(parts[n] for n in sorted({*most_relevant, max(len(before) - 1, 0)}))

    def _with_candidates(self, situations: Sequence[Situation]) -> Iterator[Reading]:
        """Readings over the user's candidates, which are evidence about the strategy too."""
        candidates = [situation.scenario.meanings for situation in situations]
        # A pragmatic speaker's alternatives are the meanings, said plainly.
        alternatives = [
            list(dict.fromkeys([s.scenario.utterance, *(s.scenario.meanings if self.depth else ())]))
            for s in situations
        ]
        priors, functions = self._priors(situations), self._functions(situations, alternatives, candidates)
        for situation, utterances, prior, tables in zip(
            situations, alternatives, priors, functions, strict=True
        ):
            meanings = situation.scenario.meanings
            model = Model(
                meanings,
                utterances,
                strategies={name: np.exp(tables[..., n]) for n, name in enumerate(self.rhetoric.strategies)},
                prior=prior,
                strategy_prior=situation.weights,
            )
            yield self._reading(situation.scenario, model, self.depth, over(meanings, prior))

    def _without_candidates(self, situations: Sequence[Situation]) -> Iterator[Reading]:
        """Readings in which each strategy gives one meaning, so that the strategies' weights decide."""
        strategies = self.rhetoric.strategies
        for situation, paraphrase in zip(situations, self._paraphrases(situations), strict=True):
            utterance = situation.scenario.utterance
            meant = {name: strategy_named(name).abstract_meaning for name in strategies}
            if not self.settings["strategy_only"]:
                meant["literal"] = utterance
            if paraphrase:
                meant[self._likeliest(situation)] = paraphrase
            meanings = list(dict.fromkeys(meant.values()))
            model = Model(
                meanings,
                [utterance],
                strategies={name: np.array([[m == meant[name] for m in meanings]]) for name in strategies},
                strategy_posterior=situation.weights,
            )
            yield self._reading(situation.scenario, model, 0, over(meanings, np.ones(len(meanings))))

    def _paraphrases(self, situations: Sequence[Situation]) -> list[str]:
        """For each figurative remark, the first proposal that agrees with its strategy, or else ""."""
        found = [""] * len(situations)
        wanted = self.settings["paraphrase"] and not self.settings["strategy_only"]
        for attempt in range(ATTEMPTS * wanted):
            waiting = {
                n: s for n, s in enumerate(situations) if not found[n] and self._likeliest(s) != "literal"
            }
            if not waiting:
                break
            requests = [
                Request(self._likeliest(s), s.story, s.scenario.speaker, s.scenario.utterance, attempt)
                for s in waiting.values()
            ]
            try:
                proposals = Paraphraser(self.settings, self._runtimes).propose(requests)
            except MissingExtraError as error:
                if self.settings["generator"]:
                    raise
                warnings.warn(f"Figurative remarks are not paraphrased. {error}", stacklevel=1)
                break
            verdicts = self._agree(list(waiting.values()), proposals)
            for n, proposal, agrees in zip(waiting, proposals, verdicts, strict=True):
                found[n] = proposal if agrees else ""
        return found

    def _agree(self, situations: Sequence[Situation], proposals: Sequence[str]) -> list[bool]:
        """Whether each proposal is what its remark means under the strategy that was heard.

        That strategy's f_r must favour it over the remark's own words, and more than literal speech does.
        """
        said = [[situation.scenario.utterance] for situation in situations]
        candidates = [[*words, proposal] for words, proposal in zip(said, proposals, strict=True)]
        verdicts, literal = [], self.rhetoric.strategies.index("literal")
        for situation, [[own, proposed]] in zip(
            situations, self._functions(situations, said, candidates), strict=True
        ):
            gain = proposed - own
            verdicts.append(bool(gain[situation.weights.argmax()] > max(gain[literal], 0) + AGREEMENT))
        return verdicts

    def _priors(self, situations: Sequence[Situation]) -> list[np.ndarray]:
        """P(m|c), which is uniform where there is no story."""
        wanted = "prior" not in self.settings["without"]
        pairs = [
            [self._pair(PRIOR, s.story, s.scenario, m) for m in s.scenario.meanings if wanted and s.story]
            for s in situations
        ]
        return [
            np.exp(log_softmax(self.rhetoric.prior(logits)))
            if len(logits)
            else np.ones(len(s.scenario.meanings))
            for s, logits in zip(situations, self.scorer.scores(pairs, PRIOR), strict=True)
        ]

    def _functions(
        self,
        situations: Sequence[Situation],
        alternatives: Sequence[Sequence[str]],
        candidates: Sequence[Sequence[str]],
    ) -> list[np.ndarray]:
        """log f_r as utterances × meanings × strategies."""
        form = self.rhetoric.forms[FUNCTION]
        pairs = [
            [
                form.pair(story_beside(s.story, words), s.scenario.speaker, words, meaning)
                for words in utterances
                for meaning in meanings
            ]
            for s, utterances, meanings in zip(situations, alternatives, candidates, strict=True)
        ]
        return [
            self.rhetoric.functions(logits.reshape(-1, len(meanings), logits.shape[-1]))
            for meanings, logits in zip(candidates, self.scorer.scores(pairs, FUNCTION), strict=True)
        ]

    def _pair(self, question: str, story: str, scenario: Scenario, meaning: str = "") -> Pair:
        return self.rhetoric.forms[question].pair(story, scenario.speaker, scenario.utterance, meaning)

    def _likeliest(self, situation: Situation) -> str:
        return self.rhetoric.strategies[situation.weights.argmax()]

    def _reading(self, scenario: Scenario, model: Model, depth: int, prior: Distribution) -> Reading:
        heard = model.listener(scenario.utterance, depth=depth)
        by_strategy = ByStrategy(heard, self.rhetoric.strategies)
        return Reading(scenario, heard, heard.marginal("strategy"), prior, by_strategy)
