"""The early exits of the strategy question: an earlier one than training gives, and the thresholds of all."""

import random
from dataclasses import replace

import numpy as np
import torch

from gricean.text.backends.adapter import QuestionNetwork
from gricean.text.backends.quantised import literal_log_odds
from gricean.text.backends.weights import STRATEGY, owned_by
from gricean.text.grounded.rhetoric import story_of
from gricean.text.grounded.training.trainable import pooled
from gricean.text.scenarios.scenario import Scenario

LAYER = 15
"""Below this, a head that lets most tickets leave also lets "Thanks a lot for losing my card" leave."""
DECAY = 0.003
LOST = 0.005
"""The share of any set of figurative remarks that an exit may take for literal."""


def after_plain_clauses(plain, others, count):
    """Short figurative remarks, each after a plain one. A mean over tokens easily misses these."""
    chance = random.Random(0)
    firsts = [each.utterance for each in plain if len(each.utterance) < 80]
    seconds = [x.utterance for x in others if x.strategy not in (None, "literal") and len(x.utterance) < 110]
    return [Scenario(utterance=f"{chance.choice(firsts)} {chance.choice(seconds)}") for _ in range(count)]


def with_exit(model, weights, scenarios):
    """The weights with an exit at `LAYER`, which imitates the whole network's answers for these scenarios."""
    form = replace(weights.forms[STRATEGY], exits=(LAYER, *weights.forms[STRATEGY].exits))
    weights = replace(weights, forms={**weights.forms, STRATEGY: form})
    answers, states, *_ = _read(model, weights, scenarios)
    mean, spread = states.mean(0), states.std(0) + 1e-3
    layer = torch.nn.Linear(states.shape[1], answers.shape[1])
    for parameter in layer.parameters():
        torch.nn.init.zeros_(parameter)
    optimiser = torch.optim.LBFGS(layer.parameters(), max_iter=60, line_search_fn="strong_wolfe")

    def loss():
        optimiser.zero_grad()
        logits = layer((states - mean) / spread)[:, 1:]  # the first output is relevance, which no exit gives
        value = torch.nn.functional.cross_entropy(logits, answers[:, 1:].softmax(1))
        value = value + DECAY * layer.weight.square().sum()
        value.backward()
        return value

    optimiser.step(loss)
    weight = layer.weight.detach() / spread
    head = {"weight": weight.numpy(), "bias": (layer.bias.detach() - weight @ mean).numpy()}
    return replace(weights, tensors={**weights.tensors, **owned_by(f"{STRATEGY}.exit.{LAYER}", head)})


def with_thresholds(model, weights, sets):
    """The weights with, for each exit, the log odds of literal speech from which a remark may leave there."""
    own, numbers, found = weights.of(STRATEGY), weights.forms[STRATEGY].exits, []
    for scenarios in sets:
        answers, *features = (each.numpy() for each in _read(model, weights, scenarios))
        figurative = answers[:, 1:].argmax(axis=1) > 0
        logits = [
            states[figurative] @ own[f"exit.{number}.weight"].T + own[f"exit.{number}.bias"]
            for number, states in zip(numbers, features, strict=True)
        ]
        found.append(np.quantile(literal_log_odds(np.array(logits)), 1 - LOST, axis=1))
    thresholds = np.max(found, axis=0).astype(np.float32)
    return replace(weights, tensors={**weights.tensors, f"{STRATEGY}.thresholds": thresholds})


def _read(model, weights, scenarios):
    """The whole network's logits, and then the states that each exit reads."""
    form = weights.forms[STRATEGY]
    network = QuestionNetwork(model.body(weights), form, weights.of(STRATEGY))
    final, *early = pooled(
        model, network, [form.pair(story_of(x), x.speaker, x.utterance) for x in scenarios]
    )
    return network.head(final), *early
