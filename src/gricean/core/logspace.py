"""Arithmetic on tables of log weights.

Zero is -inf, and stays -inf through every function here: none makes a NaN, in its values or its gradients.
An infinity is therefore masked before an operation rather than after it, which is faster in NumPy too.
"""

from collections.abc import Iterable, Sequence
from functools import reduce
from math import inf, prod
from typing import Any

import numpy as np

from gricean.core.arrays import Array, floating, is_numpy, like, namespace, without_gradient
from gricean.core.kernel import Factor, Factors, Kernel, is_large, sum_of_products
from gricean.core.table import Axes, Table, apply, dot, union, without

NEGLIGIBLE = -60.0
"""A term this far below the largest cannot change a sum, however many such terms a table holds."""


def log(weights: Table) -> Table:
    xp, values = namespace(weights.values), weights.values
    if weights.is_log:
        return Table(weights.axes, values)
    if values.dtype == np.bool_:
        return Table(weights.axes, xp.where(values, 0.0, -inf))
    zero = values == 0
    masked = values + zero
    logs = np.log(masked, out=masked) if isinstance(masked, np.ndarray) else xp.log(masked)
    return Table(weights.axes, _zero_where(zero, logs))


def exp(table: Table) -> Table:
    xp, values = namespace(table.values), table.values
    return Table(table.axes, xp.exp(_finite(xp, values)) * (values != -inf))


def add(*factors: Factor) -> Table:
    """The product of the weights. Small tables are combined first."""
    tables = (log(factor.weights) if isinstance(factor, Kernel) else factor for factor in factors)
    ordered = sorted(tables, key=lambda table: table.size)
    return reduce(lambda left, right: apply(_sum, left, right), ordered)


def power(table: Table, exponent: Table) -> Table:
    """The weights to a power. Zero stays zero, also to the power 0."""

    def times(xp: Any, values: Array, factor: Array) -> Array:
        if xp is np and (factor > 0).all():
            with np.errstate(over="ignore"):  # a weight too small even for its logarithm is zero
                return values * factor
        return xp.where(values == -inf, -inf, _finite(xp, values) * factor)

    return apply(times, table, exponent)


def reciprocal(table: Table) -> Table:
    """One over the weights, except that zero stays zero: an impossible case gets no weight."""
    return apply(lambda _, values: _zero_where(values == -inf, -values), table)


def support(table: Table) -> Table:
    """Weight 1 wherever the weight is not zero."""
    return apply(lambda xp, values: xp.where(values == -inf, values, 0.0), table)


def peak(table: Table, over: Axes) -> Table:
    """The largest weight over those of `over` that the table has."""
    dimensions = tuple(n for n, axis in enumerate(table.axes) if axis in over)
    values = namespace(table.values).max(table.values, axis=dimensions) if dimensions else table.values
    return Table(without(table.axes, over), values)


def total(table: Table, over: Axes) -> Table:
    """The sum of the weights over those of `over` that the table has."""
    dimensions = tuple(n for n, axis in enumerate(table.axes) if axis in over)
    if not dimensions:
        return table
    xp = namespace(table.values)
    _, top, rest = _split(xp, table.values, dimensions)
    return Table(without(table.axes, over), xp.squeeze(top + rest, axis=dimensions))


def normalise(table: Table, over: Axes) -> Table:
    """Weights that sum to 1 over `over`. Where all of them are zero, they stay so."""
    table = table.spread(without(over, table.axes) + table.axes)
    dimensions = tuple(table.axes.index(axis) for axis in over)
    shifted, _, rest = _split(namespace(table.values), table.values, dimensions)
    logs = np.subtract(shifted, rest, out=shifted) if isinstance(shifted, np.ndarray) else shifted - rest
    return Table(table.axes, logs)


def contract(factors: Iterable[Factor], keep: Axes) -> Table:
    """The product of the factors, summed over every axis but `keep`.

    Axes go one at a time, the cheapest first, and only the factors that have an axis are multiplied to
    remove it (variable elimination).
    """
    factors = list(factors)
    while unwanted := without(union(factors), keep):
        groups = ([factor for factor in factors if axis in factor.axes] for axis in unwanted)
        group = min(groups, key=lambda group: prod(map(len, union(group))))
        factors = [factor for factor in factors if factor not in group]
        factors.append(_eliminate(group, without(unwanted, union(factors))))
    return add(*factors)


def expected_log(probabilities: Table, logs: Table, over: Axes) -> Table:
    """Σ p · log q over `over`, where 0 · log 0 is 0."""
    finite = dot(probabilities, apply(_finite, logs), over)
    impossible = dot(probabilities, apply(lambda _, values: floating(values == -inf), logs), over)
    return apply(lambda xp, mean, ruled_out: xp.where(ruled_out > 0, -inf, mean), finite, impossible)


def pool(table: Table, classes: Table) -> Table:
    """Give each cell the total weight of its class. `classes` numbers the cells of some axes from 0."""
    codes = classes.values.ravel()
    sizes = np.bincount(codes)
    if sizes.max() == 1:
        return table
    others = without(table.axes, classes.axes)
    values = table.spread(classes.axes + others).values
    xp = namespace(values)
    cells = xp.reshape(values, (codes.size, -1))

    # Classes of one size make one rectangular block, so no padding is needed.
    ranks = np.argsort(np.argsort(sizes, stable=True))[codes]
    members = np.argsort(ranks, stable=True)
    totals: list[Array] = []
    for size in sorted(set(sizes.tolist())):
        block = xp.take(cells, like(cells, members[sizes[codes[members]] == size]), axis=0)
        _, top, rest = _split(xp, xp.reshape(block, (-1, size, cells.shape[1])), (1,))
        totals.append((top + rest)[:, 0])
    pooled = xp.take(xp.concat(totals), like(cells, ranks), axis=0)
    return Table(classes.axes + others, xp.reshape(pooled, values.shape))


def _eliminate(factors: Factors, over: Axes) -> Table:
    """Σ Π `factors` over `over`: in weights if a large factor is held so, and that is safe."""
    kernels = [factor for factor in factors if isinstance(factor, Kernel)]
    tables = [factor for factor in factors if isinstance(factor, Table)]
    in_weights = any(map(is_large, kernels)) and all(is_numpy(table.values) for table in tables)
    if in_weights and (weights := sum_of_products([*_merge(tables), *kernels], over)):
        return log(weights)
    return total(add(*factors), over)


def _merge(tables: Iterable[Table]) -> list[Table]:
    """The same product in fewer tables, none larger: each goes into one that has all of its axes."""
    merged: list[Table] = []
    for table in sorted(tables, key=lambda table: table.size):
        inside = [other for other in merged if not without(other.axes, table.axes)]
        merged = [other for other in merged if other not in inside] + [add(table, *inside)]
    return merged


def _sum(xp: Any, left: Array, right: Array) -> Array:
    """Add in C order: in the smaller table's layout, NumPy may loop over a short inner axis, slowly."""
    return np.add(left, right, order="C") if xp is np else left + right


def _zero_where(zero: Array, logs: Array) -> Array:
    """`logs`, with -inf where `zero` is true. A NumPy array is changed in place."""
    if not isinstance(logs, np.ndarray):
        return namespace(logs).where(zero, -inf, logs)
    logs[zero] = -inf
    return logs


def _finite(xp: Any, values: Array) -> Array:
    return xp.where(values == -inf, 0.0, values)


def _split(xp: Any, values: Array, dimensions: Sequence[int]) -> tuple[Array, Array, Array]:
    """(values - peak, peak, log Σ exp(values - peak)). Separate: adding a huge peak loses the last."""
    top = xp.max(without_gradient(values), axis=dimensions, keepdims=True)
    shifted = values - _finite(xp, top)
    if xp is np:
        terms = np.maximum(shifted, NEGLIGIBLE, out=np.empty_like(shifted))
        np.exp(terms, out=terms)
    else:
        terms = xp.exp(xp.where(shifted < NEGLIGIBLE, NEGLIGIBLE, shifted))
    return shifted, top, xp.log(xp.sum(terms, axis=dimensions, keepdims=True))
