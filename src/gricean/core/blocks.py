"""Passes over large NumPy arrays, in blocks that fit the processor's cache.

Several steps on one block cost little more than one, and need no large temporary array. A very large array is
shared among threads, since NumPy releases Python's lock while it works.
"""

import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

BLOCK_CELLS = 32_768
THREAD_CELLS = 500_000
"""The fewest cells that are worth a thread."""
MAX_THREADS = 16


def thread_count() -> int:
    """OMP_NUM_THREADS if it is set, and otherwise the processors that this process may use."""
    if (given := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(given):
        return int(given)
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, MAX_THREADS)


def in_parts(function: Callable[..., Any], *arrays: np.ndarray) -> list[Any]:
    """The function's results on like slices of the arrays' first dimension, a thread for each."""
    parts = arrays[0].size // THREAD_CELLS
    if parts < 2 or (parts := min(parts, thread_count(), len(arrays[0]))) < 2:
        return [function(*arrays)]
    from concurrent.futures import ThreadPoolExecutor

    first, *others = zip(*(np.array_split(array, parts) for array in arrays), strict=True)
    with ThreadPoolExecutor(len(others)) as pool:
        waiting = [pool.submit(function, *part) for part in others]
        return [function(*first), *(each.result() for each in waiting)]


def float_copy(values: np.ndarray) -> np.ndarray:
    copy = np.empty_like(values, dtype=float)
    in_parts(np.copyto, copy, values)
    return copy


def blocks(values: np.ndarray, out: np.ndarray | None = None) -> Iterator[Any]:
    """Flat blocks of `values`, in memory order. With `out`, each is paired with the block to write to."""
    arrays = [values] if out is None else [values, out]
    access: Any = [["readonly"], ["writeonly"]][: len(arrays)]
    with np.nditer(arrays, ["external_loop", "buffered"], access, buffersize=BLOCK_CELLS) as found:
        yield from found


def extremes(values: np.ndarray) -> tuple[float, float]:
    """The lowest and the highest value. Both are NaN if any value is."""
    if values.size > BLOCK_CELLS:
        parts = in_parts(lambda part: [(block.min(), block.max()) for block in blocks(part)], values)
        values = np.concatenate(parts)
    return float(values.min()), float(values.max())


def positive_extremes(weights: np.ndarray) -> tuple[float, float, bool]:
    """The lowest and the highest of 1 and the positive float64 weights, and whether any weight is zero."""
    lowest, highest, has_zeros = zip(*in_parts(_positive_extremes, weights), strict=True)
    return min(lowest), max(highest), any(has_zeros)


def _positive_extremes(weights: np.ndarray) -> tuple[float, float, bool]:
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

    def convert(part: np.ndarray, out: np.ndarray) -> bool:
        return all((np.equal(block, 1, out=true) | (block == 0)).all() for block, true in blocks(part, out))

    return truth if all(in_parts(convert, values, truth)) else None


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
    in_parts(partial(_normalise_rows, weights), matrix, possible, result)
    return result


def _normalise_rows(
    weights: np.ndarray, matrix: np.ndarray, possible: np.ndarray, result: np.ndarray
) -> None:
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
