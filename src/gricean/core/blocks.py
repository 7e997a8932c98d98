"""Passes over large NumPy arrays, in blocks that fit the processor's cache.

Several steps on one block cost little more than one, and need no large temporary array.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

BLOCK_CELLS = 32_768


def blocks(values: np.ndarray, out: np.ndarray | None = None) -> Iterator[Any]:
    """Flat blocks of `values`, in memory order. With `out`, each is paired with the block to write to."""
    arrays = [values] if out is None else [values, out]
    access: Any = [["readonly"], ["writeonly"]][: len(arrays)]
    with np.nditer(arrays, ["external_loop", "buffered"], access, buffersize=BLOCK_CELLS) as found:
        yield from found


def extremes(values: np.ndarray) -> tuple[float, float]:
    """The lowest and the highest value. Both are NaN if any value is."""
    if values.size > BLOCK_CELLS:
        values = np.array([(block.min(), block.max()) for block in blocks(values)])
    return float(values.min()), float(values.max())


def positive_extremes(weights: np.ndarray) -> tuple[float, float, bool]:
    """The lowest and the highest of 1 and the positive float64 weights, and whether any weight is zero."""
    found, has_zeros = [1.0], False
    for block in blocks(weights):
        if (lowest := block.min()) == 0:
            has_zeros = True  # weights sort as their bits do, and subtracting 1 wraps zero round to the top
            lowest = block[(block.view(np.uint64) - 1).argmin()]
        found += filter(None, [lowest, block.max()])
    return min(found), max(found), has_zeros


def as_boolean(values: np.ndarray) -> np.ndarray | None:
    """A Boolean copy, or None unless every value is 0 or 1."""
    truth = np.empty_like(values, dtype=bool)
    for block, true in blocks(values, truth):
        if not (np.equal(block, 1, out=true) | (block == 0)).all():
            return None
    return truth


def power_with_zeros(weights: np.ndarray, exponent: float, out: np.ndarray) -> None:
    """Write the weights to a power into `out`. Zero stays zero, also to the power 0.

    Zeros are masked, or skipped if there are many, since NumPy's power is five times slower on them.
    """
    for block, raised in blocks(weights, out):
        positive = block > 0
        if np.count_nonzero(positive) > block.size / 2:
            np.power(np.add(block, ~positive, out=raised), exponent, out=raised)
            raised *= positive
        else:
            cells = np.flatnonzero(positive)
            values = block[cells] ** exponent
            raised.fill(0)
            raised[cells] = values


def normalised_rows(matrix: np.ndarray, weights: np.ndarray, possible: np.ndarray) -> np.ndarray:
    """`matrix` · diag(`weights`), each row summing to 1. A row is NaN if it is zero or not `possible`."""
    result = np.empty(matrix.shape)
    step = max(2 * BLOCK_CELLS // len(weights), 1)
    with np.errstate():  # which restores the buffer's size
        np.setbufsize(1024)  # with a larger one, NumPy copies rows in order to broadcast over them
        for start in range(0, len(matrix), step):
            rows = slice(start, start + step)
            block = result[rows]
            block[...] = np.ascontiguousarray(matrix[rows])  # a strided bool is slow to cast
            mass = block @ weights
            block *= weights
            block *= 1 / np.where(possible[rows] & (mass > 0), mass, np.nan)[:, None]
    return result
