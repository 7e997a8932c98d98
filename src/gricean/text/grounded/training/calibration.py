"""A listener's accuracy and log loss on held-out examples, and its calibration by temperature scaling."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from gricean.text.backends.cache import Cache
from gricean.text.backends.entailment import EntailmentModel
from gricean.text.backends.weights import FUNCTION, PRIOR, QUESTIONS, STRATEGY, Weights
from gricean.text.grounded.rhetoric import Learned
from gricean.text.grounded.scorer import cached_scores
from gricean.text.grounded.training.examples import TrainingExample
from gricean.text.grounded.training.losses import Targets, pairs_of

MIN_TO_CALIBRATE = 50
INVERSE_TEMPERATURES = np.geomspace(1 / 4, 4, 25).round(3).tolist()


class Scores(NamedTuple):
    """The shares of examples whose likeliest strategy, and meaning, is right, and the mean -log P(labels).

    A share is None if no example has that label.
    """

    strategy_accuracy: float | None
    meaning_accuracy: float | None
    log_loss: float


class HeldOut:
    """The log tables that a model with learned weights gives for some examples."""

    def __init__(self, model: EntailmentModel, examples: Sequence[TrainingExample], cache: Cache) -> None:
        assert model.weights is not None
        self.weights, self.labels = model.weights, Targets(examples, model.weights, torch.device("cpu"))
        rhetoric, width = Learned(self.weights), self.labels.offered.shape[1]
        logits = {
            name: _logits(model, name, examples, 1 if name == STRATEGY else width, cache)
            for name in QUESTIONS
        }
        self.tables: dict[str, Tensor] = {
            PRIOR: rhetoric.prior(logits[PRIOR]),
            FUNCTION: rhetoric.functions(logits[FUNCTION]),
            STRATEGY: rhetoric.weights(logits[STRATEGY][:, 0]).log_softmax(1),
        }

    def joint(self, scales: Mapping[str, float]) -> Tensor:
        """log P(m, r | c, u), with each question's logits multiplied by its scale."""
        return self.labels.joint(*(scales.get(name, 1.0) * self.tables[name] for name in QUESTIONS))

    def scores(self, scales: Mapping[str, float]) -> Scores:
        joint, right = self.joint(scales), self.labels.right
        shares = [
            _mean(right.any(axis).gather(1, joint.logsumexp(axis).argmax(1, keepdim=True))[self._teach(name)])
            for axis, name in ((1, STRATEGY), (2, FUNCTION))
        ]
        return Scores(shares[0], shares[1], float(self.labels.negative_log_likelihood(joint)) / len(joint))

    def inverse_temperatures(self) -> dict[str, float]:
        """The scales that make the labels likeliest, for each question that has examples enough.

        w_r is often used alone, so it is calibrated first. The other two are then fitted with it fixed.
        """
        scales, labels = {}, self.labels
        enough = [name for name in QUESTIONS if self._teach(name).sum() >= MIN_TO_CALIBRATE]
        if STRATEGY in enough:
            logits = nn.functional.pad(self.tables[STRATEGY], (1, 0))[:, None]
            scales[STRATEGY] = min(
                INVERSE_TEMPERATURES, key=lambda s: float(labels.strategy_loss(s * logits))
            )
        others = [name for name in enough if name != STRATEGY]
        grid = (
            scales | dict(zip(others, s, strict=True))
            for s in product(INVERSE_TEMPERATURES, repeat=len(others))
        )
        return min(grid, key=lambda each: float(labels.negative_log_likelihood(self.joint(each))))

    def _teach(self, question: str) -> Tensor:
        strategies = self.weights.strategies
        return torch.tensor([example.teaches(question, strategies) for example in self.labels.examples])


def scaled(weights: Weights, scales: Mapping[str, float]) -> Weights:
    """The weights with each question's output layers multiplied by its scale."""
    changed = {
        name: tensor * scale
        for question, scale in scales.items()
        for name, tensor in weights.tensors.items()
        if name.startswith((f"{question}.head.", f"{question}.exit."))
    }
    return replace(weights, tensors={**weights.tensors, **changed})


def _logits(
    model: EntailmentModel, question: str, examples: Sequence[TrainingExample], width: int, cache: Cache
) -> Tensor:
    """Examples × `width` pairs × outputs, with zeros where nothing is asked."""
    assert model.weights is not None
    groups = [pairs_of(example, question, model.weights) for example in examples]
    pairs = [pair for group in groups for pair in group]
    rows = cached_scores(model, cache, pairs, question)
    logits = torch.zeros(len(examples), width, len(model.weights.tensors[f"{question}.head.bias"]))
    asked = torch.arange(width) < torch.tensor(list(map(len, groups)))[:, None]
    logits[asked] = torch.tensor(rows).view(-1, logits.shape[-1])
    return logits


def _mean(values: Tensor) -> float | None:
    return float(values.float().mean()) if len(values) else None
