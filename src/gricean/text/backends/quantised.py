"""The ONNX runtime for the default model: 8-bit blocks, from which plainly literal remarks leave early."""

import sys
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
import safetensors
import tokenizers

from gricean.core.errors import GriceanError
from gricean.core.threads import thread_count
from gricean.text.backends import conversion
from gricean.text.backends.hub import download
from gricean.text.backends.pair_encoding import WINDOW, Encoded, PairEncoder, by_length, padded
from gricean.text.backends.pair_model import DEFAULT_FINGERPRINT, DEFAULT_MODEL, DEFAULT_REVISION
from gricean.text.backends.sessions import Session, in_threads, session_of
from gricean.text.backends.weights import (
    FORMAT_1_FORMS,
    SHARED,
    STRATEGY,
    Pair,
    Tensors,
    Weights,
    owned_by,
    within,
)

DEPTH = 24
VOCABULARY = "deberta.embeddings.word_embeddings.weight"
BATCH_TOKENS, CALL_TOKENS = 256, 16
"""The most tokens in a batch, and about how many tokens' time one more batch costs."""
LOT_TOKENS = 16_384
"""The most tokens whose states are held at once."""


class Block(NamedTuple):
    """A layer of the network: its number, the adapters that change it, and its name in the cache."""

    number: int
    adapters: Sequence[Tensors]
    key: str


class QuantisedNetwork:
    """The default model's graphs, each filled when it is first needed. All weights files share it."""

    def __init__(self) -> None:
        self._blocks: dict[str, Session] = {}

    @cached_property
    def encoder(self) -> PairEncoder:
        tokenizer = tokenizers.Tokenizer.from_file(
            download(DEFAULT_MODEL, "tokenizer.json", DEFAULT_REVISION)
        )
        return PairEncoder(tokenizer, WINDOW, tokenizer.token_to_id("[UNK]"), token_types=False)

    def published(self, *starts: str) -> Tensors:
        """The published tensors whose names start so."""
        names = (name for name in self._file.keys() if name.startswith(starts))  # noqa: SIM118
        return {name: self._file.get_tensor(name).astype(np.float32) for name in names}

    def embedded(self, tokens: Sequence[list[int]]) -> list[np.ndarray]:
        """Each text's first states, as tokens × width. Only the rows in use are read from the vocabulary."""
        table = self._file.get_slice(VOCABULARY)
        used, places = np.unique(np.concatenate(tokens), return_inverse=True)
        rows = np.concatenate([table[token : token + 1] for token in used.tolist()]).astype(np.float32)
        [[states]] = self._embeddings.run(["states"], {"rows": rows[None]})
        return np.split(states[places], np.cumsum([len(each) for each in tokens[:-1]], dtype=int))

    def summary(self, states: np.ndarray) -> np.ndarray:
        """The model's own summary of a pair, from its last states."""
        return np.asarray(self._pooler.run(None, {"states": states[None, :2]})[0][0])

    def sessions(self, blocks: Sequence[Block]) -> list[Session]:
        """The blocks, ready to run: from memory, from the disk or newly converted."""
        if missing := [block for block in blocks if block.key not in self._blocks]:
            self._blocks |= zip((x.key for x in missing), in_threads(self._load, missing), strict=True)
        return [self._blocks[block.key] for block in blocks]

    def _load(self, block: Block) -> Session:
        number, adapters, key = block
        if (tensors := conversion.stored(key)) is None:
            if sys.stderr.isatty():
                print(f"Converting layer {number + 1} of {DEPTH}, once.", end="\r", file=sys.stderr)
            published = within(self.published(name := conversion.block_name(number)), name)
            tensors = conversion.converted(published, adapters, conversion.ranges_of(number), self._distances)
            conversion.store(key, tensors)
            if sys.stderr.isatty():
                print(" " * 40, end="\r", file=sys.stderr)
        return session_of("block", tensors)

    @cached_property
    def _file(self) -> Any:
        path = download(DEFAULT_MODEL, "model.safetensors", DEFAULT_REVISION)
        try:
            return safetensors.safe_open(path, "numpy")
        except safetensors.SafetensorError:
            raise GriceanError(f"{path} is damaged. Delete it, and it will be downloaded again.") from None

    @cached_property
    def _embeddings(self) -> Session:
        parts = ("embeddings.LayerNorm", "encoder.LayerNorm", "encoder.rel_embeddings")
        return session_of("embeddings", self.published(*(f"deberta.{part}." for part in parts)))

    @cached_property
    def _pooler(self) -> Session:
        return session_of("pooler", self.published("pooler."))

    @cached_property
    def _distances(self) -> np.ndarray:
        [width] = self._file.get_slice(VOCABULARY).get_shape()[1:]
        return np.asarray(
            self._embeddings.run(["distances"], {"rows": np.zeros((1, 2, width), np.float32)})[0]
        )


class QuantisedModel:
    """The default model, perhaps with learned weights, as a `PairModel`."""

    name, on_gpu = DEFAULT_MODEL, False

    def __init__(self, network: QuantisedNetwork, weights: Weights | None) -> None:
        if weights and weights.fingerprint != DEFAULT_FINGERPRINT:
            raise weights.not_for(self.name)
        self.network, self.weights = network, weights
        self._blocks: dict[str, list[Block]] = {}

    @property
    def identity(self) -> str:
        runtime = f"{tokenizers.__version__} {onnxruntime.__version__} {conversion.graphs_digest()}"
        return f"{self.name}@{DEFAULT_REVISION} {self.weights and self.weights.checksum} int8 {runtime}"

    def fingerprint(self) -> str:
        return DEFAULT_FINGERPRINT

    def score(
        self, pairs: Sequence[Pair], question: str = STRATEGY, early: bool = False
    ) -> Iterator[tuple[Pair, list[float]]]:
        return self.network.encoder.scored(pairs, partial(self._logits, question, early))

    def _logits(
        self, question: str, early: bool, encoded: Sequence[Encoded]
    ) -> Iterator[tuple[int, list[float]]]:
        for lot in by_length([len(inputs["input_ids"]) for inputs in encoded], LOT_TOKENS, LOT_TOKENS):
            yield from ((lot[n], row) for n, row in self._lot(question, early, [encoded[n] for n in lot]))

    def _lot(
        self, question: str, early: bool, encoded: Sequence[Encoded]
    ) -> Iterator[tuple[int, list[float]]]:
        """All the pairs go from one exit to the next together, so that those that stay fill whole batches."""
        form = self.weights.forms[question] if self.weights else FORMAT_1_FORMS[question]
        own = self.weights.of(question) if self.weights else self._own_head()
        exits = dict(zip(form.exits, own["thresholds"], strict=True)) if early and "thresholds" in own else {}
        states = dict(enumerate(self.network.embedded([inputs["input_ids"] for inputs in encoded])))
        shares = [np.array(x["hypothesis"], np.float32) / max(sum(x["hypothesis"]), 1) for x in encoded]
        means: dict[int, dict[int, np.ndarray]] = {}
        for first, last in pairwise(sorted({0, *form.layers, *exits, DEPTH})):
            if not states:
                return
            states = _through(self.network.sessions(self._blocks_of(question)[first:last]), states)
            means[last] = {n: shares[n] @ states[n] for n in states}
            for n in list(states) if last in exits else ():
                logits = own[f"exit.{last}.weight"] @ means[last][n] + own[f"exit.{last}.bias"]
                if literal_log_odds(logits) >= exits[last]:
                    del states[n]
                    yield n, logits.tolist()
        for n, final in states.items():
            features = np.concatenate(
                [self.network.summary(final), *(means[layer][n] for layer in form.layers)]
            )
            yield n, (own["head.weight"] @ features + own["head.bias"]).tolist()

    def _own_head(self) -> Tensors:
        return owned_by("head", within(self.network.published("classifier."), "classifier."))

    def _blocks_of(self, question: str) -> list[Block]:
        if question not in self._blocks:
            owners = [self.weights.of(owner) for owner in (SHARED, question)] if self.weights else []
            adapters = ([within(x, conversion.block_name(n)) for x in owners] for n in range(DEPTH))
            self._blocks[question] = [
                Block(n, own, conversion.block_key(DEFAULT_REVISION, n, own))
                for n, own in enumerate(adapters)
            ]
        return self._blocks[question]


def literal_log_odds(logits: np.ndarray) -> Any:
    """From the strategy question's outputs, which are relevance, literal speech and then the others."""
    return logits[..., 1] - np.logaddexp.reduce(logits[..., 2:], axis=-1)


def _through(blocks: Sequence[Session], states: dict[int, np.ndarray]) -> dict[int, np.ndarray]:
    """Each pair's states after these blocks."""

    def run(group: list[int]) -> dict[int, np.ndarray]:
        batch = padded([states[n] for n in group])
        mask = padded([np.ones(len(states[n]), np.int64) for n in group])
        for block in blocks:
            [batch] = block.run(None, {"states": batch, "mask": mask})
        return {n: rows[: len(states[n])] for n, rows in zip(group, batch, strict=True)}

    indices, lengths = list(states), [len(rows) for rows in states.values()]
    share = min(BATCH_TOKENS, sum(lengths) // thread_count() + max(lengths))
    groups = [[indices[place] for place in group] for group in by_length(lengths, share, CALL_TOKENS)]
    return {n: rows for done in in_threads(run, groups) for n, rows in done.items()}
