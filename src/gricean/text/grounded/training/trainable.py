"""One of the listener's questions with gradients, and the weights that its training starts from."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gricean.text.backends.adapter import LowRankLinear, QuestionNetwork, adaptable, fingerprint
from gricean.text.backends.entailment import EntailmentModel
from gricean.text.backends.weights import (
    FUNCTION,
    PRIOR,
    QUESTIONS,
    REMARK,
    SHARED,
    STRATEGY,
    Pair,
    QuestionForm,
    Weights,
    owned_by,
)
from gricean.text.strategies import STRATEGIES

RANK = 8
NEW_STRATEGY_BIAS = -3.0

# With no weights to go on from, each output starts as a blend of entailment, neutral and contradiction.
AGREES, NOTHING = (0.2, 0.0, -0.2), (0.0, 0.0, 0.0)
FUNCTIONS = {"literal": (0.5, -0.25, -0.25), "irony": (-0.25, -0.25, 0.5), "indirect": (0.1, 0.1, -0.2)}
WEIGHTS = {"literal": AGREES, "irony": (-0.2, 0.0, 0.2)}
FIRST_OUTPUTS = {
    PRIOR: [(0.4, 0.0, -0.4)],
    FUNCTION: [FUNCTIONS.get(name, AGREES) for name in STRATEGIES],
    STRATEGY: [(0.1, -0.2, 0.1), *(WEIGHTS.get(name, NOTHING) for name in STRATEGIES)],
}


def first_weights(model: EntailmentModel) -> Weights:
    """Weights that answer each question from the model's own three logits."""
    network = model.load()
    identity, head = fingerprint(network), model.split(network)
    tensors = {
        f"{question}.{name}": np.array(blend, dtype=np.float32) @ tensor
        for question, blend in FIRST_OUTPUTS.items()
        for name, tensor in head.items()
    }
    current = question_forms(model.checkpoint.config)
    forms = {name: replace(form, layers=(), exits=()) for name, form in current.items()}
    return Weights(Path(model.name).name, identity, STRATEGIES, RANK, forms, tensors)


def with_strategies(weights: Weights, strategies: Sequence[str]) -> Weights:
    """The weights with further strategies. Each starts less likely than literal speech, and means what the
    figurative strategies mean on average.
    """
    tensors = dict(weights.tensors)
    for name, tensor in weights.tensors.items():
        question, kind, *_ = name.split(".")
        if question != PRIOR and kind in ("head", "exit"):
            literal, *figurative = tensor[-len(weights.strategies) :]
            unlikely = literal + NEW_STRATEGY_BIAS * name.endswith(".bias")
            row = unlikely if question == STRATEGY else np.mean(figurative, axis=0)
            tensors[name] = np.array([*tensor, *[row] * len(strategies)], dtype=np.float32)
    return replace(weights, strategies=(*weights.strategies, *strategies), tensors=tensors)


def prepared(weights: Weights, question: str, body: Any) -> Weights:
    """The weights, with the current form of this question and an adapter of its own if it has none yet.

    Where there are shared weights, the new adapter changes the upper half of the layers only. No gradient
    then passes through the lower half.
    """
    own = weights.of(question)
    if any(name.endswith(".up") for name in own):
        return weights
    form, layers = question_forms(body.config)[question], dict(adaptable(body))
    blocks = {name: int(next(filter(str.isdigit, name.split(".")))) for name in layers}
    lowest = (max(blocks.values()) + 1) // 2 if weights.of(SHARED) else 0
    for name, layer in layers.items():
        if blocks[name] >= lowest:
            own[f"{name}.up"] = np.zeros((layer.out_features, weights.rank), np.float32)
            own[f"{name}.down"] = (
                torch.randn(weights.rank, layer.in_features).numpy() / layer.in_features**0.5
            )
    outputs, width = len(own["head.bias"]), body.config.hidden_size
    own["head.weight"] = np.pad(own["head.weight"], [(0, 0), (0, width * len(form.layers))])
    for number in form.exits:
        own[f"exit.{number}.weight"] = np.zeros((outputs, width), np.float32)
        own[f"exit.{number}.bias"] = np.zeros(outputs, np.float32)
    tensors = {**weights.tensors, **owned_by(question, own)}
    return replace(weights, forms={**weights.forms, question: form}, tensors=tensors)


class OutputLayer(nn.Module):
    """A fixed linear layer plus a learned one, on features standardised to suit one learning rate."""

    def __init__(self, weight: np.ndarray, bias: np.ndarray, features: Tensor) -> None:
        super().__init__()
        self.fixed = features.new_tensor(weight), features.new_tensor(bias)
        spread = features.std(0, correction=0)
        self.mean, self.scale = features.mean(0), 1 / (spread + 0.1 * spread.mean() + 1e-3)
        self.weight, self.bias = (nn.Parameter(torch.zeros_like(tensor)) for tensor in self.fixed)

    def folded(self) -> tuple[Tensor, Tensor]:
        """The weight and bias of the one linear layer that does the same."""
        change = self.weight * self.scale
        return self.fixed[0] + change, self.fixed[1] + self.bias - change @ self.mean

    def forward(self, features: Tensor) -> Tensor:
        return nn.functional.linear(features, *self.folded())


class TrainableListener(nn.Module):
    """A question's adapter and output layers, over a frozen body.

    `weights` are `prepared` for the question. Features are standardised on the pairs of `sample`.
    """

    def __init__(
        self, model: EntailmentModel, body: Any, weights: Weights, question: str, sample: Sequence[Pair]
    ) -> None:
        super().__init__()
        self.model, self.question, self.start = model, question, weights
        form, own = self.start.forms[question], self.start.of(question)
        self.network = QuestionNetwork(body, form, own)
        self.adapter = {
            f"{name}.{part}": getattr(layer, part).requires_grad_()
            for name, layer in self.network.body.named_modules()
            if isinstance(layer, LowRankLinear)
            for part in ("up", "down")
        }
        self.names = ["head", *(f"exit.{number}" for number in form.exits)]
        with torch.no_grad():
            self.outputs = nn.ModuleList(
                OutputLayer(own[f"{name}.weight"], own[f"{name}.bias"], features)
                for name, features in zip(self.names, pooled(model, self.network, sample), strict=True)
            )

    def forward(self, groups: Sequence[Sequence[Pair]]) -> list[Tensor]:
        """The output layer's logits and then each exit's, as groups × pairs × outputs, padded with zeros.

        The exits' gradients do not reach the network.
        """
        final, *early = pooled(self.model, self.network, [pair for group in groups for pair in group])
        inputs, sizes = [final, *(features.detach() for features in early)], list(map(len, groups))
        return [
            nn.utils.rnn.pad_sequence(list(layer(features).split(sizes)), batch_first=True)
            for layer, features in zip(self.outputs, inputs, strict=True)
        ]

    def weights(self) -> Weights:
        """The listener's weights, with this question's as they are now."""
        own = {name: parameter.half() for name, parameter in self.adapter.items()}
        layer: Any
        for name, layer in zip(self.names, self.outputs, strict=True):
            own[f"{name}.weight"], own[f"{name}.bias"] = layer.folded()
        arrays = {name: tensor.detach().cpu().numpy() for name, tensor in own.items()}
        tensors = {**self.start.tensors, **owned_by(self.question, arrays)}
        tensors.pop(f"{self.question}.thresholds", None)  # they were measured on the exits as they were
        return replace(self.start, tensors=tensors)


def pooled(model: EntailmentModel, network: QuestionNetwork, pairs: Sequence[Pair]) -> list[Tensor]:
    """The network's `features` of the pairs, in their order."""
    order, batches = [], []
    for indices, inputs in model.batches(model.encoder.encode(pairs)):
        order += indices
        batches.append(network.features(**inputs))
    return [torch.cat(parts)[torch.tensor(order).argsort()] for parts in zip(*batches, strict=True)]


def question_forms(config: Any) -> dict[str, QuestionForm]:
    """The current form of each question. w_r reads an earlier layer too, where sarcasm shows better.

    That layer is also an early exit.
    """
    depth = 0 if config.is_encoder_decoder else config.num_hidden_layers
    quarters = sorted({depth * n // 4 for n in range(1, 5)} - {0})
    remark = REMARK.replace("$utterance", "$masked_utterance")
    strategy = QuestionForm(
        "$story", remark, "$masked_utterance", tuple(quarters[-2:]), tuple(quarters[-2:-1])
    )
    forms = QuestionForm("$story", "$meaning"), QuestionForm(f"$story {remark}", "$meaning"), strategy
    return dict(zip(QUESTIONS, forms, strict=True))
