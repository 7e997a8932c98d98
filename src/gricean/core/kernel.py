"""Large NumPy factors held as weights, which can be summed with no exponential for each cell.

Weights lose all accuracy once they leave the range of a float. So each kernel knows its extent, the size of
its largest finite logarithm, and a product whose extents add up to too much is left to logarithms.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf, prod
from typing import TypeAlias

import numpy as np

from gricean.core.blocks import blocks
from gricean.core.table import Axes, Axis, Table, shape_of, union, without

MIN_CELLS = 20_000
MAX_EXTENT = 680.0
"""A product within exp(±680), and a table's worth of such products, stays in the range of a float."""


@dataclass(frozen=True)
class Kernel:
    """A factor whose `weights` are zero, or between exp(-`extent`) and exp(`extent`)."""

    weights: Table
    extent: float

    @property
    def axes(self) -> Axes:
        return self.weights.axes

    @property
    def size(self) -> int:
        return self.weights.size

    def select(self, at: Mapping[Axis, int]) -> "Kernel":
        return Kernel(self.weights.select(at), self.extent)


Factor: TypeAlias = Table | Kernel
"""One factor of a product: a table of log weights, or a kernel."""
Factors: TypeAlias = Sequence[Factor]


def is_large(*factors: Factor) -> bool:
    """Whether the product of the factors has enough cells for a kernel to save time."""
    return prod(map(len, union(factors))) >= MIN_CELLS


def exponentiate(logs: Table, overwrite: bool = False) -> Kernel | None:
    """exp(`logs`), or None if that is out of range. With `overwrite`, it takes the memory of `logs`."""
    values = np.asarray(logs.values, dtype=float)
    weights, extent = values if overwrite else np.empty_like(values), 0.0
    for block, out in blocks(values, weights):
        possible = block != -inf
        has_zeros = not possible.all()  # they are masked, since NumPy's exp is five times slower on them
        finite = np.clip(block, -MAX_EXTENT, inf) * possible if has_zeros else block
        extent = max(-finite.min(), finite.max(), extent)
        if not extent < MAX_EXTENT:
            return None
        np.exp(finite, out=out)
        if has_zeros:
            out *= possible
    return Kernel(Table(logs.axes, weights), extent)


def sum_of_products(factors: Factors, over: Axes) -> Table | None:
    """The weights of Σ Π `factors` over `over`, or None if a product could be out of range."""
    found = [factor if isinstance(factor, Kernel) else exponentiate(factor) for factor in factors]
    kernels = [kernel for kernel in found if kernel]
    if len(kernels) < len(factors) or sum(kernel.extent for kernel in kernels) > MAX_EXTENT:
        return None
    axes = union(kernels)
    shape_of(axes)
    kept = without(axes, over)
    operands = [part for k in kernels for part in (k.weights.values, list(map(axes.index, k.axes)))]
    return Table(kept, np.einsum(*operands, list(map(axes.index, kept))))
