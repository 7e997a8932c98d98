"""The paper's five methods. They differ in how they get each strategy's table and its weight."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from gricean.core.errors import needs_extra
from gricean.core.model import Model
from gricean.text.backends.runtimes import Runtimes
from gricean.text.prompted import clusters
from gricean.text.prompted.alternatives import Alternatives
from gricean.text.prompted.prompts import Prompts
from gricean.text.prompted.questions import Probabilities, Questionnaire
from gricean.text.reading import Reading, over
from gricean.text.scenarios.scenario import Scenario
from gricean.text.settings import Settings

Strategies = tuple[dict[str, Probabilities], Probabilities]
"""Each strategy's rhetorical function, utterances × meanings, and P(r|c,u) of the observed utterance."""


class Rsa:
    """Plain RSA, whose literal listener is the language model's answer P(m|c,u).

    That answer already includes the prior. So it is used as the rhetorical function with a uniform literal
    prior, which equals using f_r ∝ P(m|c,u,r) / P(m|c) with the prior P(m|c).
    """

    batch_size = 1  # one scenario has prompts enough to fill the processor, and no other can affect it
    has_strategies = False
    is_induced = False
    """Whether f_r is computed from the alternatives and excludes P(m|c), so that depth 0 needs both."""

    def __init__(self, settings: Settings, runtimes: Runtimes) -> None:
        self._settings, self._runtimes = settings, runtimes
        self._prompts = Prompts.read(settings["prompts"])

    @property
    def depth(self) -> int:
        return 1 if self._settings["depth"] is None else self._settings["depth"]

    def read(self, scenarios: Sequence[Scenario]) -> list[Reading]:
        return [self._read(scenario) for scenario in scenarios]

    def _strategies(self, scenario: Scenario, utterances: list[str]) -> Strategies:
        return {"unspecified": self._ask.meanings(scenario, utterances)}, np.ones(1)

    def _mixture(self, weights: Probabilities) -> Probabilities:
        return weights

    def _read(self, scenario: Scenario) -> Reading:
        settings, depth = self._settings, self.depth
        with_prior = depth > 0 and "prior" not in settings["without"]
        with_utterance_prior = depth > 0 and "utterance-prior" not in settings["without"]
        prior = self._ask.prior(scenario) if with_prior or self.is_induced else None
        drawn = Counter([scenario.utterance])
        if depth or self.is_induced:
            per_meaning = settings["alternatives_from"] == "meanings"
            drawn = self._alternatives.draw(scenario, settings["alternatives"], per_meaning)
        functions, weights = self._strategies(scenario, list(drawn))
        model = Model(
            meanings=scenario.meanings,
            utterances=list(drawn),
            strategies=functions,
            strategy_posterior=self._mixture(weights),
            literal_prior=prior if self.is_induced else np.ones(len(scenario.meanings)),
            prior=prior if with_prior else None,
            utterance_prior=self._alternatives.prior(scenario, drawn) if with_utterance_prior else None,
        )
        named = list(functions) if self.has_strategies else []
        return Reading(
            scenario,
            model.listener(scenario.utterance, depth=depth),
            strategies=over(named, weights, "strategy") if named else None,
            prior=None if prior is None else over(scenario.meanings, prior),
            by_strategy={
                name: model.listener(scenario.utterance, depth=depth, strategy=name) for name in named
            },
        )

    @cached_property
    def _ask(self) -> Questionnaire:
        settings, model = self._settings, self._runtimes.language_model(self._settings)
        return Questionnaire(model, self._runtimes.cache, self._prompts, settings["orders"], settings["seed"])

    @cached_property
    def _alternatives(self) -> Alternatives:
        model = self._runtimes.language_model(self._settings, self._settings["alternatives_model"])
        return Alternatives(model, self._runtimes.cache, self._prompts.alternatives, self._settings["seed"])


class Direct(Rsa):
    """The language model's answer, with no reasoning about the speaker."""

    depth = 0


class Rsa2(Rsa):
    """(RSA)²: the model is asked for the meaning under each strategy, and for the strategy."""

    has_strategies = True

    def _strategies(self, scenario: Scenario, utterances: list[str]) -> Strategies:
        ask, names = self._ask, self._prompts.strategies
        functions = {name: ask.meanings_under(name, scenario, utterances) for name in names}
        return functions, ask.strategies(scenario)


class Rsa2Argmax(Rsa2):
    """(RSA)² with the likeliest strategy alone."""

    def _mixture(self, weights: Probabilities) -> Probabilities:
        return np.array(np.arange(len(weights)) == weights.argmax(), dtype=float)


class Clusters(Rsa):
    """RSC-RSA: each cluster of the alternative utterances is a strategy."""

    has_strategies = is_induced = True

    def _strategies(self, scenario: Scenario, utterances: list[str]) -> Strategies:
        answers, settings = self._ask.meanings(scenario, utterances), self._settings
        return clusters.induce(self._embeddings(utterances), answers, settings["clusters"], settings["seed"])

    def _embeddings(self, utterances: list[str]) -> list[list[float]]:
        with needs_extra("text"):
            from gricean.text.backends.encoder import SentenceEncoder

        encoder = self._runtimes.shared(SentenceEncoder, self._settings["device"])
        scope, texts = f"embed {encoder.checkpoint.identity} {encoder.device.type}", tuple(utterances)
        cache = self._runtimes.cache
        [vectors] = cache.fetch(scope, [texts], lambda _: [(texts, list(encoder.embed(texts)))])
        return list(vectors)
