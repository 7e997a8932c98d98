"""The loss of each question's logits. Posteriors come from the RSA engine, with gradients."""

from collections.abc import Sequence
from functools import cached_property

import torch
from torch import Tensor, nn

from gricean.core.model import Model
from gricean.text.backends.weights import FUNCTION, PRIOR, STRATEGY, Pair, Weights
from gricean.text.grounded.rhetoric import Learned, story_beside
from gricean.text.grounded.training.examples import TrainingExample

READINGS_WEIGHT, RELEVANCE_WEIGHT = 0.5, 0.5
ABSENT = -1e4  # the logit of a meaning that only pads the table


def pairs_of(example: TrainingExample, question: str, weights: Weights) -> list[Pair]:
    """What the question asks of an example: a pair for each meaning, or for its story and its distractor."""
    form, speaker, utterance = weights.forms[question], example.speaker, example.utterance
    if question == STRATEGY:
        stories = [example.story, *filter(None, [example.distractor])]
        return [form.pair(story, speaker, utterance) for story in stories]
    if question == PRIOR and not example.story:
        return []
    story = story_beside(example.story, utterance) if question == FUNCTION else example.story
    return [form.pair(story, speaker, utterance, meaning) for meaning in example.meanings]


class Targets:
    """The labels of some examples, as examples × meanings × strategies, and the losses that they give.

    Logits are examples × pairs × outputs, with the pairs of `pairs_of` and then zeros.
    """

    def __init__(self, examples: Sequence[TrainingExample], weights: Weights, device: torch.device) -> None:
        self.examples, self._rhetoric = examples, Learned(weights)
        strategies = weights.strategies
        shape = (len(examples), max(1, *(len(example.meanings) for example in examples)), len(strategies))
        offered, right = torch.zeros(shape[:2], dtype=torch.bool), torch.zeros(shape, dtype=torch.bool)
        readings = torch.zeros(shape)
        for row, example in enumerate(examples):
            meanings = example.meanings
            offered[row, : len(meanings) or 1] = True
            meant = meanings.index(example.intended) if example.intended else 0
            right[row, meant, [strategies.index(name) for name in example.strategies]] = True
            for strategy, meaning in example.readings:
                readings[row, meanings.index(meaning), strategies.index(strategy)] = 1 / len(example.readings)
        self.offered, self.right, self.readings = (table.to(device) for table in (offered, right, readings))

    def joint(self, prior: Tensor | None, functions: Tensor, weights: Tensor) -> Tensor:
        """log P(m, r | c, u) from log tables, with the examples as the engine's contexts. None is uniform."""
        model = Model(
            meanings=range(functions.shape[1]),
            utterances=["remark"],
            contexts=range(len(functions)),
            prior=self.offered * (1.0 if prior is None else _exp(prior)),
            strategies={
                name: _exp(functions[:, None, :, n]) for n, name in enumerate(self._rhetoric.strategies)
            },
            strategy_prior=_exp(weights),
        )
        logs: Tensor = model.listener("remark", depth=0).marginal("meaning", "strategy").logs
        return logs

    def negative_log_likelihood(self, joint: Tensor) -> Tensor:
        """-log P(the labels), summed over the examples."""
        return self._negative_log(joint.flatten(1), self.right.flatten(1))

    def prior_loss(self, logits: Tensor) -> Tensor:
        """-Σ log P(the intended meaning | c)."""
        prior = self._rhetoric.prior(logits) + ABSENT * ~self.offered
        return self._negative_log(prior.log_softmax(1), self.right.any(2))

    def function_loss(self, logits: Tensor, strategy_logits: Tensor) -> Tensor:
        """-Σ log P(m, r | c, u) with w_r fixed, so that f_r learns what the candidates add to it.

        A second term uses minimal pairs, which label the meaning of the same words under other strategies.
        """
        functions = self._rhetoric.functions(logits)
        by_strategy = (functions + ABSENT * ~self.offered[..., None]).log_softmax(1)
        readings: Tensor = -(by_strategy * self.readings).sum()
        joint = self.joint(None, functions, self._rhetoric.weights(strategy_logits).log_softmax(1))
        return self.negative_log_likelihood(joint) + READINGS_WEIGHT * readings

    def strategy_loss(self, logits: Tensor) -> Tensor:
        """-Σ log w_r of the labelled strategies, and the loss in telling a story from its distractor."""
        loss = self._negative_log(self._rhetoric.weights(logits[:, 0]).log_softmax(1), self.right.any(1))
        if logits.shape[1] == 1:
            return loss
        distracted = logits.new_tensor([bool(example.distractor) for example in self.examples])
        own, other = self._rhetoric.relevance(logits).T
        relevance = nn.functional.softplus(-own) + nn.functional.softplus(other)
        return loss + RELEVANCE_WEIGHT * (distracted * relevance).sum()

    def _negative_log(self, logs: Tensor, right: Tensor) -> Tensor:
        """-Σ log(P(right) + label noise): a very improbable label, perhaps wrong, has little gradient."""
        return -logs.masked_fill(~right, -torch.inf).logsumexp(1).logaddexp(self._log_noise).sum()

    @cached_property
    def _log_noise(self) -> Tensor:
        return self.readings.new_tensor([example.label_noise for example in self.examples]).log()


def _exp(logs: Tensor) -> Tensor:
    return logs.clamp(-40, 40).exp()
