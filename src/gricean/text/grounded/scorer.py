"""Cached scores from an entailment model, with the weights that were learned for it."""

import warnings
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np

from gricean.core.errors import InputError
from gricean.text.backends.cache import Cache
from gricean.text.backends.pair_model import DEFAULT_MODEL, PairModel
from gricean.text.backends.runtimes import Runtimes
from gricean.text.backends.weights import STRATEGY, Pair, Weights
from gricean.text.settings import Name, Settings

SHIPPED = Path(__file__).with_name("weights.safetensors")
MAX_WORK = 5_000_000
"""The most characters that the model reads for one question about one scenario: over an hour on two cores."""
PASSAGE, PAIR = 750, 2000
"""About how many characters each passage of a long text adds, and how many a pair holds."""

UNTRAINED = (
    "No weights have been learned for this model, so it tells only literal speech from irony. "
    "`gricean train` learns them."
)


class Scorer:
    """Scores pairs, each distinct one once. Unless `learned`, the model is used as it was published."""

    def __init__(self, settings: Settings, runtimes: Runtimes, learned: bool) -> None:
        self._settings, self._runtimes, self._learned = settings, runtimes, learned

    @cached_property
    def model(self) -> PairModel:
        settings, runtimes = self._settings, self._runtimes
        model = runtimes.pair_model(settings)
        if not self._learned:
            return model
        if weights := runtimes.shared(weights_for, model, settings["weights"], runtimes.cache):
            return runtimes.pair_model(settings, weights)
        warnings.warn(UNTRAINED, stacklevel=1)
        return model

    @property
    def batch_size(self) -> int:
        """Enough scenarios to fill batches of one length, and few enough to show progress."""
        if self.model.on_gpu:
            return 256
        return 16 if self._settings["paraphrase"] and not self._settings["strategy_only"] else 256

    def scores(
        self, groups: Sequence[Sequence[Pair]], question: str = STRATEGY, early: bool = False
    ) -> list[np.ndarray]:
        """A row of logits for each pair of each group. All the groups are batched together.

        If `early`, plainly literal remarks need not pass through the whole network.
        """
        for group in groups:
            check_work(group)
        pairs = [pair for group in groups for pair in group]
        rows = np.array(cached_scores(self.model, self._runtimes.cache, pairs, question, early))
        return [rows[start:end] for start, end in pairwise(accumulate(map(len, groups), initial=0))]


def cached_scores(
    model: PairModel, cache: Cache, pairs: Sequence[Pair], question: str, early: bool = False
) -> list[list[float]]:
    """Each pair's logits, in order. Without learned weights, all the questions share their scores."""
    scope = f"pairs {model.identity} {model.weights and question} {early}"
    return cache.fetch(scope, pairs, partial(model.score, question=question, early=early))


def check_work(pairs: Iterable[Pair]) -> None:
    """Refuse pairs beyond `MAX_WORK`. In a long pair, each passage is read with each of the other text."""
    work = 0
    for first, second in pairs:
        size = len(first) + len(second)
        work += size if size <= PAIR else PAIR * (len(first) // PASSAGE + 1) * (len(second) // PASSAGE + 1)
        if work > MAX_WORK:
            raise InputError(
                f"Reading each meaning with the utterance and the story takes more than the limit of "
                f"{MAX_WORK:,} characters. Give fewer meanings, or shorter texts, or use --sentences."
            )


def weights_for(model: PairModel, path: Name, cache: Cache) -> Weights | None:
    """The user's weights, or else the package's if this is the model that they were learned for."""
    weights = Weights.read(Path(path or SHIPPED))
    if path or model.name == DEFAULT_MODEL:
        return weights  # checked against the model when that loads
    [found] = cache.fetch("fingerprint", [model.identity], lambda _: [(model.identity, model.fingerprint())])
    return weights if found == weights.fingerprint else None
