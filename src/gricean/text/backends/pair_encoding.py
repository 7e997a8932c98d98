"""From pairs of texts to a network's inputs, and from its outputs to each pair's logits, for any runtime."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product

import numpy as np
from tokenizers import Tokenizer

from gricean.text.backends.weights import Pair

WINDOW = 512
"""The most tokens in a pair. A few models take more, but none has been trained on such pairs."""

CHARACTERS_AT_ONCE = 100_000
"""Pairs are tokenised so many characters at a time, which bounds memory."""

Encoded = dict[str, list[int]]
Network = Callable[[Sequence[Encoded]], Iterable[tuple[int, list[float]]]]
"""Gives the index and the logits of each input, in any order."""


class PairEncoder:
    """A tokenizer, with the number of tokens that its model takes and the id of an unknown one."""

    def __init__(self, tokenizer: Tokenizer, window: int, unknown: int | None, token_types: bool) -> None:
        tokenizer.no_truncation()
        tokenizer.no_padding()
        tokenizer.encode_special_tokens = True
        self._tokenizer, self._unknown, self._token_types = tokenizer, unknown, token_types
        self._special = {n: x.content for n, x in tokenizer.get_added_tokens_decoder().items() if x.special}
        self.window = window

    def encode(self, pairs: Sequence[Pair]) -> list[Encoded]:
        """The inputs for each pair. `hypothesis` is 1 in the second text. No text becomes a special token."""
        encoded = []
        for first, second in pairs:
            tokens = self._tokenizer.encode(self._escaped(first), self._escaped(second))
            ids = [  # a look-alike can normalise to a special token
                token if added or token not in self._special else self._unknown or token
                for token, added in zip(tokens.ids, tokens.special_tokens_mask, strict=True)
            ]
            inputs = {"input_ids": ids, "attention_mask": tokens.attention_mask}
            inputs |= {"token_type_ids": tokens.type_ids} if self._token_types else {}
            encoded.append(inputs | {"hypothesis": [int(side == 1) for side in tokens.sequence_ids]})
        return encoded

    def scored(self, pairs: Sequence[Pair], network: Network) -> Iterator[tuple[Pair, list[float]]]:
        """Each pair with its logits, in any order. A pair too long for the model gets its passages' mean."""
        for some in _in_lots(pairs):
            parts = dict(zip(some, map(self._within_window, some, self.encode(some)), strict=True))
            owners = [pair for pair in sorted(parts) for _ in parts[pair]]
            found: dict[Pair, list[list[float]]] = {pair: [] for pair in parts}
            for index, row in network([tokens for pair in sorted(parts) for tokens in parts[pair]]):
                found[pair := owners[index]].append(row)
                if len(found[pair]) == len(parts[pair]):
                    yield pair, np.mean(found[pair], axis=0).round(5).tolist()

    def passages(self, text: str) -> list[str]:
        """Overlapping passages that cover the text, any two of which fit in a pair."""
        size, spans = self.window // 2 - 8, self._tokenizer.encode(text, add_special_tokens=False).offsets
        if len(spans) <= size:
            return [text]
        count = math.ceil((len(spans) - size) / (0.75 * size)) + 1
        starts = np.linspace(0, len(spans) - size, count).round().astype(int)
        return [text[spans[start][0] : spans[start + size - 1][1]] for start in starts]

    def _within_window(self, pair: Pair, inputs: Encoded) -> list[Encoded]:
        if len(inputs["input_ids"]) <= self.window:
            return [inputs]
        first, second = (self.passages(self._escaped(text)) for text in pair)
        return self.encode(list(product(first, second)))

    def _escaped(self, text: str) -> str:
        """Break up special tokens: some tokenizers match "[SEP]" even when told not to, none "[ SEP]"."""
        for token in self._special.values():
            text = text.replace(token, f"{token[0]} {token[1:]}")
        return text


def by_length(lengths: Sequence[int], most_tokens: int, call: int) -> list[list[int]]:
    """Indices in batches of similar length, longest first. One ends when its padding would exceed `call`.

    >>> by_length([5, 40, 6, 38], most_tokens=100, call=10)
    [[1, 3], [2, 0]]
    """
    groups: list[list[int]] = []
    padding = 0
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        longest = lengths[groups[-1][0]] if groups else 0
        padding += longest - lengths[index]
        if not groups or padding > call or longest * (len(groups[-1]) + 1) > most_tokens:
            groups.append([])
            padding = 0
        groups[-1].append(index)
    return groups


def padded(rows: Sequence[np.ndarray], fill: int = 0) -> np.ndarray:
    """The rows as one array, each filled up to the length of the first, which is the longest."""
    table = np.full((len(rows), *rows[0].shape), fill, rows[0].dtype)
    for place, row in enumerate(rows):
        table[place, : len(row)] = row
    return table


def _in_lots(pairs: Iterable[Pair]) -> Iterator[list[Pair]]:
    some: list[Pair] = []
    size = 0
    for pair in pairs:
        some.append(pair)
        if (size := size + sum(map(len, pair))) > CHARACTERS_AT_ONCE:
            yield some
            some, size = [], 0
    if some:
        yield some
