"""The baseline `entailment`: the default listener's model, as published, asked directly."""

from collections.abc import Sequence

import numpy as np

from gricean.core.distribution import Distribution
from gricean.text.backends.entailment import ENTAILMENT
from gricean.text.backends.weights import REMARK, QuestionForm
from gricean.text.listeners.grounded import over_meanings
from gricean.text.listeners.paraphrases import ABSTRACT_MEANINGS
from gricean.text.listeners.rhetoric import LONG_STORY, log_softmax, story_of
from gricean.text.listeners.scorer import Scorer
from gricean.text.reading import Reading
from gricean.text.resources import Resources
from gricean.text.scenario import Scenario
from gricean.text.sentences import passages
from gricean.text.settings import Settings

FORM = QuestionForm(f"$story {REMARK}", "$meaning")
MANNERS = {
    "literal": "is speaking literally",
    "irony": "is being sarcastic",
    "hyperbole": "is exaggerating",
    "understatement": "is making an understatement",
    "metaphor": "is using a metaphor",
    "indirect": "is dropping a hint",
}


class EntailmentListener:
    """P(m|c,u) ∝ P(the story and the remark entail m). Without candidates, it rates each strategy."""

    def __init__(self, settings: Settings, resources: Resources) -> None:
        self._strategy_only = settings.strategy_only
        self._scorer = Scorer(settings, resources, learned=False)
        self.batch_size = self._scorer.batch_size

    def read(self, scenarios: Sequence[Scenario]) -> list[Reading]:
        stories = [passages(story_of(scenario), LONG_STORY) or [""] for scenario in scenarios]
        pairs = [
            [
                FORM.pair(passage, scenario.speaker, scenario.utterance, claim)
                for claim in self._claims(scenario)
                for passage in story
            ]
            for scenario, story in zip(scenarios, stories, strict=True)
        ]
        return list(map(self._read, scenarios, self._scorer.scores(pairs)))

    def _has_candidates(self, scenario: Scenario) -> bool:
        return bool(scenario.meanings) and not self._strategy_only

    def _claims(self, scenario: Scenario) -> Sequence[str]:
        if self._has_candidates(scenario):
            return scenario.meanings
        return [f"{scenario.speaker} {manner}." for manner in MANNERS.values()]

    def _read(self, scenario: Scenario, logits: np.ndarray) -> Reading:
        entailed = np.exp(log_softmax(logits)[:, ENTAILMENT]).reshape(len(self._claims(scenario)), -1).mean(1)
        if self._has_candidates(scenario):
            return Reading(scenario, over_meanings(scenario.meanings, entailed))
        strategies = Distribution(dict(zip(MANNERS, entailed, strict=True)), "strategy")
        return Reading(
            scenario, over_meanings([ABSTRACT_MEANINGS[name] for name in MANNERS], entailed), strategies
        )
