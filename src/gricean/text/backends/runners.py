"""Two ways to run a causal model over many sequences: as a prefix tree, or in plain batches.

Both give the same numbers. The tree computes each distinct prefix once. It packs branches side by side in one
row, gives each token its position in its own sequence and masks out all but its ancestors, so it is right
only for models that see earlier tokens through attention alone.
"""

import inspect
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import lru_cache
from itertools import groupby
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from gricean.text.backends.prefix_tree import Indices, PrefixTree

TRUNKS_KEPT = 6

Sequences = Sequence[list[int]]
Logits = Iterator[tuple[Indices, torch.Tensor]]
"""Numbers of the places that were asked for, with a row of next-token logits for each."""

Step = Callable[[Sequence[int], torch.Tensor], list[int | None]]
"""Given the unfinished sequences and their logits: the next token of each, or None where it has ended."""

Layer = Callable[[torch.Tensor], torch.Tensor]
Project = Callable[[Layer, torch.Tensor, Indices], torch.Tensor]
"""Given the model's output layer, and the hidden states and numbers of some places: their logits."""


def every_token(layer: Layer, hidden: torch.Tensor, asked: Indices) -> torch.Tensor:
    return layer(hidden)


class LabelProjection:
    """An output layer for the label tokens alone.

    So narrow a layer can afford float32, which spares the logits the largest rounding error of bfloat16. At
    the `checked` places the whole layer runs too: `likeliest` gets its top token, and a last column that
    token's logit.
    """

    def __init__(self, head: Any, tokens: list[int], checked: NDArray[np.bool_]) -> None:
        self._head, self._tokens, self._checked = head, tokens, checked
        self.likeliest = np.zeros(len(checked), dtype=np.int64)

    def __call__(self, layer: Layer, hidden: torch.Tensor, asked: Indices) -> torch.Tensor:
        head, tokens = self._head, self._tokens
        if type(head) is torch.nn.Linear:
            bias = None if head.bias is None else head.bias[tokens].float()
            logits = torch.nn.functional.linear(hidden.float(), head.weight[tokens].float(), bias)
        else:  # quantised, or wrapped
            logits = layer(hidden)[:, tokens].float()
        top = logits.amax(-1)
        if rows := np.flatnonzero(self._checked[asked]).tolist():
            top[rows], likeliest = layer(hidden[rows]).float().max(-1)
            self.likeliest[asked[rows]] = likeliest.tolist()
        return torch.column_stack([logits, top])


class PlainRunner:
    """Padded batches, which suit every causal model."""

    batch_tokens = 2048

    def __init__(self, model: Any) -> None:
        self.model = model

    def logits(
        self, sequences: Sequences, places: Indices, project: Project = every_token, trunk: int = 0
    ) -> Logits:
        """The next-token logits at each of `places`, which are rows of (sequence, position).

        The first `trunk` tokens are a prefix of every sequence. No place is in it, and it may be cached.
        """
        remaining = sorted(range(len(sequences)), key=lambda index: -len(sequences[index]))
        while remaining:
            width = len(sequences[remaining[0]])
            size = max(1, self.batch_tokens // width)
            batch, remaining = sorted(remaining[:size]), remaining[size:]
            # Padding goes on the right, where it shifts no position and no real token can see it.
            tokens = [
                sequences[index] + sequences[index][-1:] * (width - len(sequences[index])) for index in batch
            ]
            asked = np.flatnonzero(np.isin(places[:, 0], batch))
            rows = np.searchsorted(batch, places[asked, 0]) * width + places[asked, 1]
            yield asked, self._forward(tokens, rows, asked, project, use_cache=False)

    def extend(self, sequences: Sequences, step: Step, max_tokens: int, trunk: int = 0) -> None:
        """Let `step` choose next tokens until it has ended every sequence, at `max_tokens` at the latest."""
        by_length = sorted(range(len(sequences)), key=lambda index: len(sequences[index]))
        for width, indices in groupby(by_length, key=lambda index: len(sequences[index])):
            group, size = list(indices), max(1, self.batch_tokens // width)
            for start in range(0, len(group), size):
                self._generate(sequences, group[start : start + size], step, max_tokens)

    def _generate(self, sequences: Sequences, batch: list[int], step: Step, max_tokens: int) -> None:
        """transformers' loop, which knows each model's cache, made to take the tokens that `step` picks."""
        ended = torch.zeros(len(batch), dtype=torch.bool)

        def force(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
            rows = (~ended).nonzero().flatten().tolist()
            forced = torch.zeros_like(logits)
            for row, token in zip(rows, step([batch[row] for row in rows], logits[rows].cpu()), strict=True):
                ended[row], forced[row, token or 0] = token is None, 1
            return forced

        tokens = self._tensor([sequences[index] for index in batch])
        self.model.generate(
            tokens,
            attention_mask=torch.ones_like(tokens),
            max_new_tokens=max_tokens,
            logits_processor=[force],
            stopping_criteria=[lambda *_, **__: ended.to(tokens.device)],
        )

    @torch.inference_mode()
    def _forward(
        self, tokens: ArrayLike, rows: Indices, asked: Indices, project: Project, **inputs: Any
    ) -> torch.Tensor:
        """The logits at these rows of the flattened batch.

        `project` stands in for the output layer within the model's own forward pass, so whatever the model
        does to its logits afterwards, such as scaling or capping, still happens.
        """
        head = self.model.get_output_embeddings()

        def narrowed(hidden: torch.Tensor) -> torch.Tensor:
            return project(whole, hidden.flatten(0, -2)[self._tensor(rows)], asked)[None]

        whole, head.forward = head.forward, narrowed
        try:
            logits: torch.Tensor = self.model(input_ids=self._tensor(tokens), **inputs).logits
        finally:
            head.forward = whole
        return logits[0].float().cpu()

    def _tensor(self, values: ArrayLike) -> torch.Tensor:
        return torch.as_tensor(np.asarray(values), device=self.model.device)


class TreeRunner(PlainRunner):
    """A prefix tree, walked depth first in chunks. Between chunks only the ancestors of the next are kept.

    The keys and values of the last few trunks are kept between calls too. A trunk is always computed by
    itself, so that no result depends, even in its rounding, on which calls came before.
    """

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        # A longer chunk fills the processor better, but each of its tokens attends over the whole of it.
        self.chunk_tokens = 256 if model.device.type == "cpu" else 2048
        named = inspect.signature(model.forward).parameters
        self._cache_keyword = "cache" if "cache" in named else "past_key_values"
        self._trunk = lru_cache(TRUNKS_KEPT)(self._compute_trunk)

    def logits(
        self, sequences: Sequences, places: Indices, project: Project = every_token, trunk: int = 0
    ) -> Logits:
        tree = PrefixTree(sequences)
        nodes = np.array([tree.paths[sequence][position] for sequence, position in places])
        return self._walk(tree, nodes, project, self._start(tree, trunk), keep_all=False)

    def extend(self, sequences: Sequences, step: Step, max_tokens: int, trunk: int = 0) -> None:
        tree = PrefixTree(sequences)
        cache = self._start(tree, trunk)
        tips = np.array([path[-1] for path in tree.paths])
        asked, parts = zip(*self._walk(tree, tips, every_token, cache, keep_all=True), strict=True)
        live, logits = np.concatenate(asked), torch.cat(parts)
        sees = tree.sees(tips[live], np.arange(len(tree)))
        while going := [pair for pair in enumerate(step(live.tolist(), logits)) if pair[1] is not None]:
            rows, tokens = np.array(going).T
            live, sees = live[rows], sees[rows]
            if (needed := np.logical_or.reduce(sees)).mean() < 0.8:  # forget the sequences that have ended
                self._prune(cache, needed)
                sees = sees[:, needed]
            positions = sees.sum(axis=1)
            sees = np.hstack([sees, np.eye(len(live), dtype=bool)])
            logits = self._packed(tokens, positions, sees, cache, np.arange(len(live)), live, every_token)

    def _start(self, tree: PrefixTree, trunk: int) -> Any:
        """A cache that holds the trunk. A cache replaces its tensors, so copies can share them."""
        cache = copy(self._trunk(tuple(tree.tokens[:trunk].tolist())))
        cache.layers = [copy(layer) for layer in cache.layers]
        return cache

    def _compute_trunk(self, tokens: tuple[int, ...]) -> Any:
        from transformers import DynamicCache

        cache, nowhere = DynamicCache(), np.empty(0, dtype=np.int64)
        list(self._walk(PrefixTree([list(tokens)]), nowhere, every_token, cache, keep_all=True))
        return cache

    def _walk(self, tree: PrefixTree, nodes: Indices, project: Project, cache: Any, keep_all: bool) -> Logits:
        """Run the nodes that are not in the cache yet, and yield the logits at `nodes`."""
        kept = np.arange(cache.get_seq_length())
        remaining = np.arange(len(kept), len(tree))
        count = -(-len(remaining) // self.chunk_tokens)
        for chunk in np.array_split(remaining, count) if count else ():
            kept = np.concatenate([kept, chunk])
            asked = np.flatnonzero((chunk[0] <= nodes) & (nodes <= chunk[-1]))
            tokens, positions, sees = tree.tokens[chunk], tree.positions[chunk], tree.sees(chunk, kept)
            logits = self._packed(tokens, positions, sees, cache, nodes[asked] - chunk[0], asked, project)
            if not keep_all:
                needed = tree.ends[kept] > chunk[-1] + 1
                self._prune(cache, needed)
                kept = kept[needed]
            if len(asked):
                yield asked, logits

    def _packed(
        self,
        tokens: Indices,
        positions: Indices,
        sees: NDArray[np.bool_],
        cache: Any,
        rows: Indices,
        asked: Indices,
        project: Project,
    ) -> torch.Tensor:
        dtype = self.model.dtype
        mask = torch.where(self._tensor(sees), 0, torch.finfo(dtype).min).to(dtype)
        return self._forward(
            tokens[None],
            rows,
            asked,
            project,
            position_ids=self._tensor(positions[None]),
            attention_mask=mask[None, None],
            use_cache=True,
            **{self._cache_keyword: cache},
        )

    @torch.inference_mode()
    def _prune(self, cache: Any, needed: NDArray[np.bool_]) -> None:
        slots = self._tensor(np.flatnonzero(needed))
        for layer in cache.layers:
            layer.keys = layer.keys.index_select(-2, slots)
            layer.values = layer.values.index_select(-2, slots)


def tree_reach(model: Any) -> float:
    """The longest sequence for which a prefix tree is exact on this model.

    That is 0 where layers are recurrent or positions come from anything but `position_ids`. A sliding
    window changes nothing in a sequence that fits inside it, and neither do rotary frequencies that switch at
    a length.
    """
    from transformers.cache_utils import DynamicCache, DynamicLayer, DynamicSlidingWindowLayer

    if not model.is_backend_compatible() or getattr(model, "_is_stateful", False):
        return 0
    config = model.config.get_text_config(decoder=True)
    layers = DynamicCache(config=config).layers
    if any(type(layer) not in (DynamicLayer, DynamicSlidingWindowLayer) for layer in layers):
        return 0
    rope = getattr(config, "rope_parameters", None) or {}
    limits = [getattr(layer, "sliding_window", None) for layer in layers]
    limits += [getattr(config, "sliding_window", None), rope.get("original_max_position_embeddings")]
    return float(min(filter(None, limits), default=np.inf))
