"""What else the speaker might have said, and how likely each utterance is."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from functools import cache as once

import numpy as np

from gricean.text.backends.cache import Cache
from gricean.text.backends.language_model import LanguageModel
from gricean.text.prompted.prompts import Openings
from gricean.text.prompted.questions import Probabilities
from gricean.text.scenarios.scenario import Scenario


class Alternatives:
    """Samples utterances from a model that continues the story."""

    def __init__(self, model: LanguageModel, cache: Cache, openings: Openings, seed: int) -> None:
        self._model, self._cache, self._openings, self._seed = model, cache, openings, seed

    def draw(self, scenario: Scenario, count: int, per_meaning: bool) -> Counter[str]:
        """The observed utterance and then `count` samples, with how often each distinct utterance came up.

        Samples from the story alone tend to paraphrase its one likely meaning. `per_meaning` tells the model
        what the speaker wants to convey, each meaning equally often, and rounds `count` up to allow that.
        """
        aims: Sequence[str | None] = sorted(scenario.meanings) if per_meaning else [None]
        openings = tuple(self._openings.fill(scenario, aim) for aim in aims)
        each = math.ceil(count / len(aims))
        (samples,) = self._cache.fetch(
            f"sample {self._model.identity}",
            [(openings, each, self._seed)],
            lambda missing: [(missing[0], self._model.sample(openings * each, self._seed))],
        )
        return Counter([scenario.utterance, *filter(None, samples)])

    def prior(self, scenario: Scenario, drawn: Counter[str]) -> Probabilities:
        """P(u|c) ∝ exp(mean log-probability of u's tokens) · the number of times that u came up."""
        request = (self._openings.fill(scenario), tuple(drawn))
        (likelihoods,) = self._cache.fetch(
            f"likelihoods {self._model.identity}",
            [request],
            lambda _: [(request, self._model.likelihoods(*request))],
        )
        weights = np.array(list(drawn.values()), dtype=float)
        if likelihoods is None:
            _warn_of_frequencies()
        else:
            weights *= np.exp(np.subtract(likelihoods, max(likelihoods)))
        weights /= weights.sum()
        return weights


@once
def _warn_of_frequencies() -> None:
    logging.getLogger("gricean").warning(
        "The server gives no log-probabilities for a prompt, so P(u|c) is how often each alternative was "
        "sampled. For likelihoods, name a local --alternatives-model."
    )
