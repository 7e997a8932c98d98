"""The baseline `entailment`: the default listener's model, as published, asked directly."""

from collections.abc import Sequence

import numpy as np

from gricean.text.backends.pair_model import ENTAILMENT
from gricean.text.backends.runtimes import Runtimes
from gricean.text.backends.weights import REMARK, QuestionForm
from gricean.text.grounded.rhetoric import LONG_STORY, log_softmax, story_of
from gricean.text.grounded.scorer import Scorer
from gricean.text.reading import Reading, over
from gricean.text.scenarios.scenario import Scenario
from gricean.text.scenarios.sentences import passages
from gricean.text.settings import Settings
from gricean.text.strategies import BUILT_IN

FORM = QuestionForm(f"$story {REMARK}", "$meaning")


class Entailment:
    """P(m|c,u) ∝ P(the story and the remark entail m). Without candidates, it rates each strategy."""

    def __init__(self, settings: Settings, runtimes: Runtimes) -> None:
        self._strategy_only = settings["strategy_only"]
        self._scorer = Scorer(settings, runtimes, learned=False)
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
        return [f"{scenario.speaker} {strategy.manner}." for strategy in BUILT_IN.values()]

    def _read(self, scenario: Scenario, logits: np.ndarray) -> Reading:
        entailed = np.exp(log_softmax(logits)[:, ENTAILMENT]).reshape(len(self._claims(scenario)), -1).mean(1)
        if self._has_candidates(scenario):
            return Reading(scenario, over(scenario.meanings, entailed))
        meanings = [strategy.abstract_meaning for strategy in BUILT_IN.values()]
        return Reading(scenario, over(meanings, entailed), over(BUILT_IN, entailed, "strategy"))
