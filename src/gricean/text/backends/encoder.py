"""A sentence encoder, for clustering utterances."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import torch

from gricean.core.errors import InputError
from gricean.text.backends.loading import Checkpoint, choose_device

NAME = "sentence-transformers/all-MiniLM-L6-v2"
REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
BATCH_SIZE = 64


class SentenceEncoder:
    """Sentence-BERT: the mean of a text's token states, scaled to length 1."""

    def __init__(self, device: str | None = None) -> None:
        self.checkpoint = Checkpoint(NAME, REVISION)
        self.device = choose_device(device)

    @cached_property
    def model(self) -> Any:
        from transformers import AutoModel

        return self.checkpoint.load(AutoModel, self.device, torch.float32)

    def embed(self, texts: Sequence[str]) -> Iterator[list[float]]:
        """The vector of each text, in order."""
        limit = self.checkpoint.config.max_position_embeddings
        for start in range(0, len(texts), BATCH_SIZE):
            batch = self.checkpoint.tokenizer(
                list(texts[start : start + BATCH_SIZE]),
                padding=True,
                truncation=False,
                split_special_tokens=True,
                return_tensors="pt",
                verbose=False,
            ).to(self.device)
            if (longest := batch["input_ids"].shape[1]) > limit:
                raise InputError(
                    f"The utterance is too long to cluster: it has {longest:,} tokens; the limit is {limit}."
                )
            states = self.model(**batch).last_hidden_state * batch["attention_mask"][..., None]
            yield from torch.nn.functional.normalize(states.sum(dim=1)).tolist()
