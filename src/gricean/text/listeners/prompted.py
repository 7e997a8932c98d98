"""The paper's listeners, whose probabilities are a language model's answers."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from gricean.core.distribution import Distribution
from gricean.core.errors import needs_extra
from gricean.core.model import Model
from gricean.text.backends.language_model import LanguageModel
from gricean.text.listeners import clusters
from gricean.text.listeners.alternatives import Alternatives
from gricean.text.listeners.prompts import Prompts
from gricean.text.listeners.questions import Probabilities, Questions
from gricean.text.reading import Reading
from gricean.text.resources import Resources
from gricean.text.scenario import Scenario
from gricean.text.settings import Settings

if TYPE_CHECKING:
    from gricean.text.backends.server import Server

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
REVISIONS = {DEFAULT_MODEL: "31b70e2e869a7173562077fd711b654946d38674"}


class PromptedListener:
    """The methods `direct`, `rsa`, `rsa2`, `rsa2-argmax` and `clusters`.

    The model's answer is L0 itself, with the prior already in it. So it stands as the rhetorical function
    beside a uniform literal prior, which is the same as f_r ∝ P(m|c,u,r) / P(m|c) beside P(m|c).
    """

    batch_size = 1  # a scenario fills the processor, and alone it cannot be affected by its neighbours

    def __init__(self, settings: Settings, resources: Resources) -> None:
        self._settings, self._resources = settings, resources
        self._prompts = Prompts.read(settings.prompts)
        self._depth = 0 if settings.method == "direct" else 1 if settings.depth is None else settings.depth

    def read(self, scenarios: Sequence[Scenario]) -> list[Reading]:
        return [self._read(scenario) for scenario in scenarios]

    def _read(self, scenario: Scenario) -> Reading:
        settings = self._settings
        settings.check_readable(scenario)

        induced, pragmatic = settings.method == "clusters", self._depth > 0
        with_prior = pragmatic and "prior" not in settings.without
        with_utterance_prior = pragmatic and "utterance-prior" not in settings.without
        prior = self._questions.prior(scenario) if with_prior or induced else None
        drawn = Counter([scenario.utterance])
        if pragmatic or induced:
            drawn = self._alternatives.draw(
                scenario, settings.alternatives, settings.alternatives_from == "meanings"
            )
        functions, weights = self._strategies(scenario, list(drawn))

        mixture = weights
        if settings.method == "rsa2-argmax":
            mixture = np.eye(len(weights))[weights.argmax()]
        model = Model(
            meanings=scenario.meanings,
            utterances=list(drawn),
            strategies=functions,
            strategy_posterior=dict(zip(functions, mixture.tolist(), strict=True)),
            literal_prior=prior if induced else np.ones(len(scenario.meanings)),
            prior=prior if with_prior else None,
            utterance_prior=self._alternatives.prior(scenario, drawn) if with_utterance_prior else None,
        )

        def heard(**given: str) -> Distribution:
            return model.listener(scenario.utterance, depth=self._depth, **given)

        has_strategies = settings.method not in ("direct", "rsa")
        return Reading(
            scenario,
            heard(),
            strategies=_distribution("strategy", functions, weights) if has_strategies else None,
            prior=None if prior is None else _distribution("meaning", scenario.meanings, prior),
            by_strategy={name: heard(strategy=name) for name in functions if has_strategies},
        )

    def _strategies(
        self, scenario: Scenario, utterances: list[str]
    ) -> tuple[dict[str, Probabilities], Probabilities]:
        """Each strategy's rhetorical function, utterances × meanings, and P(r|c,u) of the observed one."""
        settings, ask = self._settings, self._questions
        if settings.method in ("rsa2", "rsa2-argmax"):
            functions = {
                name: ask.meanings_under(name, scenario, utterances) for name in self._prompts.strategies
            }
            return functions, ask.strategies(scenario)
        answers = ask.meanings(scenario, utterances)
        if settings.method == "clusters":
            return clusters.induce(self._embeddings(utterances), answers, settings.clusters, settings.seed)
        return {"unspecified": answers}, np.ones(1)

    def _embeddings(self, utterances: list[str]) -> list[list[float]]:
        with needs_extra("text"):
            from gricean.text.backends.encoder import SentenceEncoder

        encoder = self._resources.shared(SentenceEncoder, self._settings.device)
        scope, request = f"embed {encoder.checkpoint.identity} {encoder.device.type}", tuple(utterances)
        return list(
            self._resources.cache.fetch(
                scope, [request], lambda _: [(request, list(encoder.embed(request)))]
            )[0]
        )

    @cached_property
    def _questions(self) -> Questions:
        settings = self._settings
        return Questions(self._model, self._resources.cache, self._prompts, settings.orders, settings.seed)

    @cached_property
    def _alternatives(self) -> Alternatives:
        name, server = self._settings.alternatives_model, self._server
        if name is None:
            model = self._model
        else:
            model = self._served(server, name) if server and name in server.models else self._local(name)
        return Alternatives(model, self._resources.cache, self._prompts.alternatives, self._settings.seed)

    @cached_property
    def _model(self) -> LanguageModel:
        name = self._settings.model
        return self._served(self._server, name) if self._server else self._local(name or DEFAULT_MODEL)

    @cached_property
    def _server(self) -> "Server | None":
        if self._settings.server is None:
            return None
        from gricean.text.backends.server import Server

        return self._resources.shared(Server, self._settings.server)

    def _served(self, server: "Server", name: str | None) -> LanguageModel:
        from gricean.text.backends.served import ServedModel

        return self._resources.shared(ServedModel, server, name)

    def _local(self, name: str) -> LanguageModel:
        with needs_extra("text"):
            from gricean.text.backends.causal import LocalModel

        settings = self._settings
        return self._resources.shared(
            LocalModel, name, settings.device, settings.precision, REVISIONS.get(name)
        )


def _distribution(name: str, values: Iterable[str], weights: Probabilities) -> Distribution:
    return Distribution(dict(zip(values, weights.tolist(), strict=True)), name=name)
