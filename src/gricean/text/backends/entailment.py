"""The PyTorch runtime for entailment models."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gricean.core.errors import GriceanError, InputError, listing
from gricean.text.backends.adapter import QuestionNetwork, fingerprint, merge
from gricean.text.backends.deberta import accelerate
from gricean.text.backends.hub import summary
from gricean.text.backends.loading import Checkpoint, choose_device, choose_precision
from gricean.text.backends.pair_encoding import WINDOW, Encoded, PairEncoder, by_length, padded
from gricean.text.backends.pair_model import CONTRADICTION, DEFAULT_MODEL, DEFAULT_REVISION, NEUTRAL
from gricean.text.backends.weights import FORMAT_1_FORMS, QUESTIONS, SHARED, STRATEGY, Pair, Tensors, Weights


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
            raise weights.not_for(self.name)
        self.split(network)
        merge(weights.of(SHARED), network)
        return network

    def score(
        self, pairs: Sequence[Pair], question: str = STRATEGY, early: bool = False
    ) -> Iterator[tuple[Pair, list[float]]]:
        """Each pair with its logits, in any order. Every pair goes through every layer."""
        return self.encoder.scored(pairs, partial(self._logits, self._networks[question]))

    def batches(self, encoded: Sequence[Encoded]) -> Iterator[tuple[list[int], dict[str, Tensor]]]:
        """Padded batches of similar length, each with the indices of its inputs."""
        limits = (32_768, 3000) if self.on_gpu else (1024, 48)
        fill = {"input_ids": self.checkpoint.tokenizer.pad_token_id or 0}
        for group in by_length([len(inputs["input_ids"]) for inputs in encoded], *limits):
            inputs = {x: padded([np.array(encoded[n][x]) for n in group], fill.get(x, 0)) for x in encoded[0]}
            yield group, {key: torch.from_numpy(values).to(self.device) for key, values in inputs.items()}

    @cached_property
    def encoder(self) -> PairEncoder:
        tokenizer = self.checkpoint.tokenizer
        positions = getattr(self.checkpoint.config, "max_position_embeddings", None) or WINDOW
        window = int(min(WINDOW, tokenizer.model_max_length, max(positions, 0) or WINDOW))
        token_types = "token_type_ids" in tokenizer.model_input_names
        return PairEncoder(tokenizer.backend_tokenizer, window, tokenizer.unk_token_id, token_types)

    def _logits(self, network: nn.Module, encoded: Sequence[Encoded]) -> Iterator[tuple[int, list[float]]]:
        for indices, inputs in self.batches(encoded):
            try:
                with torch.inference_mode():
                    logits = network(**inputs)
            except RuntimeError as error:
                raise GriceanError(f"Cannot run {self.name!r} on {self.device}: {summary(error)}") from error
            if not logits.isfinite().all():
                raise GriceanError(f"The outputs of {self.name!r} are not finite in {self.dtype}.")
            yield from zip(indices, logits.tolist(), strict=True)

    @cached_property
    def _networks(self) -> dict[str, QuestionNetwork]:
        if (weights := self.weights) is None:
            network = self.load()
            head = self.split(network)
            return dict.fromkeys(QUESTIONS, QuestionNetwork(network, FORMAT_1_FORMS[STRATEGY], head))
        body = self.body(weights)
        return {name: QuestionNetwork(body, weights.forms[name], weights.of(name)) for name in QUESTIONS}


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
