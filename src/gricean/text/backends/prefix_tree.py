"""Token sequences with each distinct prefix stored once."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Token = TypeVar("Token", int, str)
Indices = NDArray[np.int64]


def shared_length(sequences: Sequence[list[Token]]) -> int:
    """How many tokens all the sequences have in common at their start."""
    first, last = min(sequences), max(sequences)
    return next((index for index, token in enumerate(first) if token != last[index]), len(first))


class PrefixTree:
    """The nodes of a trie in depth-first order, so that a node's descendants are the run of nodes after it.

    Node `i` holds `tokens[i]` at `positions[i]`, and its descendants end before node `ends[i]`. Sequence `s`
    runs through the nodes `paths[s]`.

    >>> tree = PrefixTree([[7, 8, 9], [7, 5], [7, 8]])
    >>> tree.tokens.tolist(), tree.positions.tolist(), tree.ends.tolist()
    ([7, 5, 8, 9], [0, 1, 1, 2], [4, 2, 4, 4])
    >>> [path.tolist() for path in tree.paths]
    [[0, 2, 3], [0, 1], [0, 2]]
    """

    def __init__(self, sequences: Sequence[list[int]]) -> None:
        most = sum(map(len, sequences))
        tokens, positions, ends = np.empty((3, most), dtype=np.int64)
        path = np.empty(0, dtype=np.int64)
        self.paths = [path] * len(sequences)
        size = 0
        for index in sorted(range(len(sequences)), key=sequences.__getitem__):
            sequence = np.array(sequences[index], dtype=np.int64)
            common = min(len(path), len(sequence))
            shared = int(np.argmax(np.append(tokens[path[:common]] != sequence[:common], True)))
            new = np.arange(size, size + len(sequence) - shared)
            tokens[new], positions[new] = sequence[shared:], np.arange(shared, len(sequence))
            size += len(new)
            self.paths[index] = path = np.concatenate([path[:shared], new])
            ends[path] = size
        self.tokens, self.positions, self.ends = tokens[:size], positions[:size], ends[:size]

    def __len__(self) -> int:
        return len(self.tokens)

    def sees(self, queries: Indices, keys: Indices) -> NDArray[np.bool_]:
        """The attention mask: whether each key is its query or an ancestor of it."""
        return (keys <= queries[:, None]) & (queries[:, None] < self.ends[keys])
