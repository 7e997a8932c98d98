"""The PyTorch runtime for entailment models."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gricean.core.errors import GriceanError, InputError, listing
from gricean.text.backends.adapter import QuestionNetwork, fingerprint, merge
from gricean.text.backends.deberta import accelerate
from gricean.text.backends.loading import Checkpoint, choose_device, choose_precision, summary
from gricean.text.backends.pair_model import CONTRADICTION, DEFAULT_MODEL, DEFAULT_REVISION, NEUTRAL
from gricean.text.backends.weights import FORMAT_1_FORMS, QUESTIONS, SHARED, STRATEGY, Pair, Tensors, Weights

WINDOW = 512
"""The most tokens in a pair. A few models take more, but none has been trained on such pairs."""

CHARACTERS_AT_ONCE = 200_000
"""Pairs are tokenised so many characters at a time, which bounds memory."""

Encoded = dict[str, list[int]]


class EntailmentModel:
    """A sequence classifier, perhaps with learned weights. The network is read when first needed."""

    def __init__(
        self, name: object, device: str | None, precision: str | None, weights: Weights | None = None
    ) -> None:
        self.name = str(name or DEFAULT_MODEL)
        self.checkpoint = Checkpoint(self.name, DEFAULT_REVISION if self.name == DEFAULT_MODEL else None)
        self.device = choose_device(device)
        self.dtype = choose_precision(self.device, precision)
        self.weights, self.on_gpu = weights, self.device.type != "cpu"

    @property
    def identity(self) -> str:
        """Everything besides the pair that affects its scores."""
        weights = self.weights and self.weights.checksum
        return f"{self.checkpoint.identity} {weights} {self.device.type} {self.dtype}"

    def fingerprint(self) -> str:
        """A digest of the published parameters."""
        return fingerprint(self.load())

    def with_weights(self, weights: Weights) -> "EntailmentModel":
        """The same model, on the same device and in the same precision, with these weights."""
        return EntailmentModel(self.name, str(self.device), str(self.dtype).removeprefix("torch."), weights)

    def load(self) -> Any:
        """A new copy of the model as it was published."""
        from transformers import AutoModelForSequenceClassification

        _label_rows(self.name, self.checkpoint.config.id2label)
        network = self.checkpoint.load(AutoModelForSequenceClassification, self.device, None)
        # The vocabulary stays as it is stored, so that only the rows in use are ever read into memory.
        vocabulary, dtype = network.get_input_embeddings().weight, self.dtype
        for module in network.modules():
            for parameter in module.parameters(recurse=False):
                if parameter is vocabulary:
                    module.register_forward_hook(lambda _, __, rows: rows.to(dtype))
                else:
                    parameter.data = parameter.data.to(dtype)
        return network

    def split(self, network: Any) -> Tensors:
        """Take off the network's output layer, so that it can run in float32. Gives its weight and bias."""
        rows = _label_rows(self.name, network.config.id2label)
        *_, (name, layer) = (named for named in network.named_modules() if isinstance(named[1], nn.Linear))
        network.set_submodule(name, nn.Identity())
        accelerate(network)
        weight = layer.weight[rows].float()
        bias = torch.zeros_like(weight[:, 0]) if layer.bias is None else layer.bias[rows].float()
        if rows[NEUTRAL] == rows[CONTRADICTION]:  # a two-label model: each gets half of "not entailment"
            bias[NEUTRAL:] -= math.log(2)
        return {"head.weight": weight.cpu().numpy(), "head.bias": bias.cpu().numpy()}

    def body(self, weights: Weights) -> Any:
        """A new copy of the network without its output layer, and with the shared part of `weights`."""
        network = self.load()
        if fingerprint(network) != weights.fingerprint:
            raise InputError(
                f"These weights were learned for the model {weights.model}, and {self.name} is another."
            )
        self.split(network)
        merge(weights.of(SHARED), network)
        return network

    def score(self, pairs: Sequence[Pair], question: str = STRATEGY) -> Iterator[tuple[Pair, list[float]]]:
        """Each pair with its logits, in any order. A pair too long for the model gets its passages' mean.

        Without learned weights, every question gets the model's own three logits.
        """
        some: list[Pair] = []
        size = 0
        for pair in pairs:
            some.append(pair)
            if (size := size + sum(map(len, pair))) > CHARACTERS_AT_ONCE:
                yield from self._score(some, question)
                some, size = [], 0
        if some:
            yield from self._score(some, question)

    def _score(self, pairs: Sequence[Pair], question: str) -> Iterator[tuple[Pair, list[float]]]:
        network = self._networks[question]
        parts = {
            pair: self._within_window(pair, tokens)
            for pair, tokens in zip(pairs, self.encode(pairs), strict=True)
        }
        owners = [pair for pair in sorted(parts) for _ in parts[pair]]
        found: dict[Pair, list[list[float]]] = {pair: [] for pair in parts}
        for indices, inputs in self.batches([tokens for pair in sorted(parts) for tokens in parts[pair]]):
            try:
                with torch.inference_mode():
                    logits = network(**inputs)
            except RuntimeError as error:
                raise GriceanError(f"Cannot run {self.name!r} on {self.device}: {summary(error)}") from error
            if not logits.isfinite().all():
                raise GriceanError(f"The outputs of {self.name!r} are not finite in {self.dtype}.")
            for index, row in zip(indices, logits.tolist(), strict=True):
                found[pair := owners[index]].append(row)
                if len(found[pair]) == len(parts[pair]):
                    yield pair, np.mean(found[pair], axis=0).round(5).tolist()

    def _passages(self, text: str) -> list[str]:
        """Overlapping passages that cover the text, any two of which fit in a pair."""
        size = self.window // 2 - 8
        spans = self._tokenize(text, add_special_tokens=False, return_offsets_mapping=True)["offset_mapping"]
        if len(spans) <= size:
            return [text]
        count = math.ceil((len(spans) - size) / (0.75 * size)) + 1
        starts = np.linspace(0, len(spans) - size, count).round().astype(int)
        return [text[spans[start][0] : spans[start + size - 1][1]] for start in starts]

    def encode(self, pairs: Sequence[Pair]) -> list[Encoded]:
        """A `QuestionNetwork`'s inputs for each pair. Nothing in the texts becomes a special token."""
        tokenizer = self.checkpoint.tokenizer
        special = set(tokenizer.all_special_ids)
        firsts, seconds = ([self._escaped(text) for text in side] for side in zip(*pairs, strict=True))
        batch = self._tokenize(firsts, seconds, return_special_tokens_mask=True)
        hypotheses = [[int(side == 1) for side in batch.sequence_ids(n)] for n in range(len(pairs))]
        encoded = {**batch, "hypothesis": hypotheses}
        for tokens, added in zip(encoded["input_ids"], encoded.pop("special_tokens_mask"), strict=True):
            for position, token in enumerate(tokens):
                if token in special and not added[position]:  # a look-alike that normalises to one
                    tokens[position] = tokenizer.unk_token_id or token
        return [dict(zip(encoded, values, strict=True)) for values in zip(*encoded.values(), strict=True)]

    def batches(self, encoded: Sequence[Encoded]) -> Iterator[tuple[list[int], dict[str, Tensor]]]:
        """Padded batches of similar length. One ends when its padding would cost more than a new call."""
        most_tokens, call = (32_768, 3000) if self.on_gpu else (1024, 48)
        lengths = [len(inputs["input_ids"]) for inputs in encoded]
        groups: list[list[int]] = []
        padding = 0
        for index in sorted(range(len(encoded)), key=lambda index: -lengths[index]):
            longest = lengths[groups[-1][0]] if groups else 0
            padding += longest - lengths[index]
            if not groups or padding > call or longest * (len(groups[-1]) + 1) > most_tokens:
                groups.append([])
                padding = 0
            groups[-1].append(index)
        fill = {"input_ids": self.checkpoint.tokenizer.pad_token_id or 0}
        for group in groups:
            inputs = {key: np.full((len(group), lengths[group[0]]), fill.get(key, 0)) for key in encoded[0]}
            for (row, index), key in product(enumerate(group), inputs):
                inputs[key][row, : lengths[index]] = encoded[index][key]
            yield group, {key: torch.from_numpy(values).to(self.device) for key, values in inputs.items()}

    @cached_property
    def window(self) -> int:
        positions = getattr(self.checkpoint.config, "max_position_embeddings", None) or WINDOW
        return int(min(WINDOW, self.checkpoint.tokenizer.model_max_length, max(positions, 0) or WINDOW))

    @cached_property
    def _networks(self) -> dict[str, QuestionNetwork]:
        if (weights := self.weights) is None:
            network = self.load()
            head = self.split(network)
            return dict.fromkeys(QUESTIONS, QuestionNetwork(network, FORMAT_1_FORMS[STRATEGY], head))
        body = self.body(weights)
        return {name: QuestionNetwork(body, weights.forms[name], weights.of(name)) for name in QUESTIONS}

    def _within_window(self, pair: Pair, inputs: Encoded) -> list[Encoded]:
        if len(inputs["input_ids"]) <= self.window:
            return [inputs]
        first, second = (self._passages(self._escaped(text)) for text in pair)
        return self.encode(list(product(first, second)))

    def _tokenize(self, *texts: Any, **options: Any) -> Any:
        return self.checkpoint.tokenizer(
            *texts, split_special_tokens=True, truncation=False, verbose=False, **options
        )

    def _escaped(self, text: str) -> str:
        """Break up special tokens: some tokenizers match "[SEP]" even when told not to, none "[ SEP]"."""
        for token in self._special_tokens:
            text = text.replace(token, f"{token[0]} {token[1:]}")
        return text

    @cached_property
    def _special_tokens(self) -> list[str]:
        return list(self.checkpoint.tokenizer.all_special_tokens)


def _label_rows(name: str, labels: dict[int, str]) -> list[int]:
    """The model's outputs for entailment, neutral and contradiction. With two, the last two are one."""
    rows = {label.casefold()[:6]: int(row) for row, label in labels.items()}
    if len(labels) == 2 and "entail" in rows:
        return [rows["entail"], 1 - rows["entail"], 1 - rows["entail"]]
    if len(labels) == 3 and rows.keys() == {"entail", "neutra", "contra"}:
        return [rows["entail"], rows["neutra"], rows["contra"]]
    raise InputError(
        f"{name!r} is not an entailment model: its labels are {listing(labels.values())}, where entailment, "
        "neutral and contradiction are expected. For a language model, choose another method, such as rsa2."
    )
