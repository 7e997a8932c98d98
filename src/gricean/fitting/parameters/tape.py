"""Many expressions as few array operations: one for each kind of operation at each height."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from gricean.core.arrays import Array
from gricean.fitting.parameters.expressions import OPERATIONS, Cell, Expression, Operation

UNUSED = 0
"""The place of a 1 among the results and among the fixed cells. It pads a context with fewer operations."""


class Operand(NamedTuple):
    """Operations × columns: where to find each value, among the results or else among the fixed cells."""

    is_result: bool
    places: np.ndarray


class Tape:
    """Computes `cells`, an array of rows × contexts, for a column of values of the `leaves` in each context.

    `columns` gives each column's context, so a column costs the work of one context alone. Whatever does not
    depend on the leaves is listed in `fixed`, and is given to `run` as numbers.
    """

    def __init__(self, leaves: Sequence[Expression], cells: np.ndarray, columns: np.ndarray) -> None:
        self._columns, self._fixed = columns, dict[Cell, int]({1.0: UNUSED})
        places: list[dict[Any, int]] = [{leaf: n for n, leaf in enumerate(leaves, 1)} for _ in cells.T]
        groups = [_operations(leaves, context) for context in cells.T]
        self._steps, size = [], len(leaves) + 1
        for key in sorted({key for group in groups for key in group}):
            width = max(len(group.get(key, ())) for group in groups)
            operands = [Operand(is_result, np.full((width, len(groups)), UNUSED)) for is_result in key[2:]]
            for context, (group, found) in enumerate(zip(groups, places, strict=True)):
                nodes = group.get(key, [])
                for n, operand in enumerate(operands):
                    find = found.__getitem__ if operand.is_result else self._fix
                    operand.places[: len(nodes), context] = [find(node.operands[n]) for node in nodes]
                found.update(zip(nodes, range(size, size + len(nodes)), strict=True))
            self._steps.append((OPERATIONS[key[1]], list(map(self._by_column, operands))))
            size += width

        contexts = list(zip(cells.T, places, strict=True))
        results = np.array(
            [[found.get(cell, UNUSED) for cell in context] for context, found in contexts], int
        )
        fixed = [
            [UNUSED if cell in found else self._fix(cell) for cell in context] for context, found in contexts
        ]
        self._results = self._by_column(Operand(True, results.T))
        self._others = self._by_column(Operand(False, np.array(fixed, int).T))
        self.fixed = list(self._fixed)

    def run(self, xp: Any, leaves: Array, fixed: Array) -> Array:
        """The cells as rows × columns, from the leaves as leaves × columns. Like columns may be just one."""
        is_result = self._results.places != UNUSED
        if not is_result.any():
            return fixed[self._others.places]
        results = xp.concat([np.ones((1, leaves.shape[1])), leaves])

        def values(operand: Operand) -> Array:
            if not operand.is_result:
                return fixed[operand.places]
            if operand.places.shape[1] == 1:
                return results[operand.places[:, 0]]
            return xp.take_along_axis(results, operand.places, axis=0)

        for operation, operands in self._steps:
            results = xp.concat([results, operation(xp, *map(values, operands))])
        own = values(self._results)
        return own if is_result.all() else xp.where(is_result, own, values(self._others))

    def _fix(self, cell: Cell) -> int:
        return self._fixed.setdefault(cell, len(self._fixed))

    def _by_column(self, operand: Operand) -> Operand:
        alike = (operand.places == operand.places[:, :1]).all()
        return operand._replace(places=operand.places[:, :1] if alike else operand.places[:, self._columns])


def column(cells: Iterable[Cell]) -> np.ndarray:
    """The cells as rows × one context."""
    return np.fromiter(cells, object)[:, None]


def nodes_of(cells: Iterable[Cell]) -> list[Expression]:
    """Every distinct expression in these cells, in order of appearance."""
    found: dict[Expression, None] = {}
    pending = list(cells)[::-1]
    while pending:
        cell = pending.pop()
        if isinstance(cell, Expression) and cell not in found:
            found[cell] = None
            pending += cell.operands[::-1] if isinstance(cell, Operation) else ()
    return list(found)


def _operations(
    leaves: Sequence[Expression], cells: Iterable[Cell]
) -> dict[tuple[Any, ...], list[Operation]]:
    """The operations that depend on the leaves, by height, name, and which operands depend on them."""
    groups, dependent = defaultdict(list), set[Cell](leaves)
    operations = (node for node in nodes_of(cells) if isinstance(node, Operation)) if leaves else ()
    for node in sorted(operations, key=lambda node: node.height):
        if any(depends := [operand in dependent for operand in node.operands]):
            groups[node.height, node.name, *depends].append(node)
            dependent.add(node)
    return groups
