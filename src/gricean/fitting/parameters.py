"""A model's free parameters as one unconstrained vector, and the mapping from that vector to its tables."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import inf, isfinite
from typing import Any

import numpy as np

from gricean.core.arrays import Array, concrete
from gricean.core.errors import InputError, listing, unknown
from gricean.core.game import Game
from gricean.core.table import Table
from gricean.core.tabulate import Slot, tabulate
from gricean.fitting.expressions import OPERATIONS, Cell, Expression, Free, Operation, sigmoid
from gricean.fitting.tables import Layers, Output, check_size

LANDMARKS = np.array([0.01, 0.1, 0.3, 0.6, 0.9, 1.5, 3, 6, 12, 30, 100, 1e3, 1e4, 1e5])
FRACTIONS = np.array([0.02, 0.15, 0.3, 0.5, 0.7, 0.85, 0.98])
FARTHEST = 1e6
"""A scalar may go this many times its starting distance from its one bound. Beyond, rounding dominates."""


class Parameters:
    """The free numbers of a game, and of some `extras` outside it.

    A *point* is a vector of real numbers: the `scalars`, then each network's weights. A scalar with one bound
    is stored as the log of its distance from it, and one with two as its log odds between them.
    """

    def __init__(self, game: Game, extras: Sequence[Cell] = ()) -> None:
        self._game = game.map(_in_numpy)
        self._tables = [table for table in self._game.tables() if table.values.dtype == object]
        self._signed, self.extras = _signed(self._game), tuple(extras)
        cells = [cell for table in self._tables for cell in table.values.flat] + list(extras)
        nodes = _nodes(cells)
        weights = {x for t in self._tables if t not in self._signed for x in t.values.flat}

        declared: list[Free] = _by_name(node for node in nodes if isinstance(node, Free))
        self.scalars = [replace(x, low=0.0) if x.low is None and x in weights else x for x in declared]
        self.names = [free.name for free in declared]
        self.networks: list[Layers] = _by_name(node.layers for node in nodes if isinstance(node, Output))
        self.size = len(declared) + sum(network.size for network in self.networks)
        check_size(self.size, "The model")

        self.low, self.high = np.reshape([free.bounds for free in self.scalars], (-1, 2)).T.astype(float)
        self.bounded = np.isfinite(self.low) | np.isfinite(self.high)
        self.units = np.where(self.bounded, 1.0, [max(1, abs(free.first)) for free in self.scalars])
        self.search_bounds = np.tile([-inf, inf], (self.size, 1))
        for n in np.flatnonzero(np.isfinite(self.low) != np.isfinite(self.high)).tolist():
            side = 1 if isfinite(self.low[n]) else -1
            reach = max(side * self.unconstrain(np, n, self.scalars[n].first), 0) + np.log(FARTHEST)
            self.search_bounds[n, int(side > 0)] = side * reach
        decays = [np.full(network.size, network.decay) for network in self.networks]
        self.decay = np.concatenate([np.zeros(len(declared)), *decays])
        outputs = [Output(network, n) for network in self.networks for n in range(network.cells)]
        self._tape = _Tape([*declared, *outputs], nodes, cells)

    def index(self, name: str) -> int:
        if name not in self.names:
            raise unknown("parameter", name, self.names)
        return self.names.index(name)

    def start(self, random: np.random.Generator, jitter: float = 0.0, anywhere: bool = False) -> np.ndarray:
        """The declared starting values, moved at random by about `jitter` times their scales, and random
        network weights. With `anywhere`, a scalar with two bounds is moved from the middle of them instead.
        """
        scalars = np.array([self.unconstrain(np, n, free.first) for n, free in enumerate(self.scalars)])
        weights = [network.draw(random) for network in self.networks]
        noise = jitter * random.normal(size=len(scalars))
        moved = scalars + noise * self.scales(scalars)
        from_middle = anywhere & np.isfinite(self.high - self.low)
        return np.concatenate([np.where(from_middle, noise, moved), *weights])

    def scales(self, point: np.ndarray) -> np.ndarray:
        """For each coordinate, a step that changes its value by about its size, or by 1, and is at most 1.

        With wide bounds, a small step in a coordinate is a large one in its value. The scales undo that.
        """
        with np.errstate(all="ignore"):
            values = self.values(np, point)
            per_unit = np.where(self.bounded, 1 / (values - self.low) + 1 / (self.high - values), 1)
            scales = np.fmin(np.maximum(abs(values), 1) * per_unit, 1)
        return np.concatenate([scales, np.ones(len(point) - len(scales))])

    def landmarks(self, n: int) -> np.ndarray:
        """Coordinates to try for the nth scalar: each order of magnitude, and a range between two bounds."""
        low, high = self.scalars[n].bounds
        values = np.concatenate([LANDMARKS, -LANDMARKS])
        if isfinite(high - low):
            values = np.concatenate([values, low + FRACTIONS * (high - low)])
        elif self.bounded[n]:
            values = np.union1d(values, values + (low if isfinite(low) else high))
        return np.asarray(self.unconstrain(np, n, values[(low < values) & (values < high)]))

    def unconstrain(self, xp: Any, n: int, value: Array) -> Array:
        """The coordinate at which the nth scalar has this value."""
        low, high = self.scalars[n].bounds
        if not self.bounded[n]:
            return value / self.units[n]
        return (xp.log(value - low) if isfinite(low) else 0) - (xp.log(high - value) if isfinite(high) else 0)

    def values(self, xp: Any, point: Array) -> Array:
        """The scalars at this point."""
        point = point[: len(self.scalars)]
        above, below = np.isfinite(self.low), np.isfinite(self.high)
        low, high = np.where(above, self.low, 0.0), np.where(below, self.high, 0.0)
        side = above * 1.0 - below
        one_bound = low + high + side * xp.exp(side * point)
        two_bounds = low + (high - low) * sigmoid(xp, point)
        return xp.where(self.bounded, xp.where(side == 0, two_bounds, one_bound), point * self.units)

    def fill(self, xp: Any, point: Array) -> tuple[Game, Array]:
        """The game with numbers in all its tables, and the values of the extras."""
        filled, extras = self._cells(xp, point)
        return self._game.map(lambda table: filled.get(table, table)), extras

    def check(self, point: np.ndarray, when: str) -> None:
        """Refuse a point at which a table is negative, infinite or NaN."""
        with np.errstate(all="ignore"):
            filled, _ = self._cells(np, point)
        for table, numbers in filled.items():
            leaves = (x for x in _nodes(table.values.flat) if isinstance(x, Free | Output))
            names = dict.fromkeys(x.name if isinstance(x, Free) else x.layers.name for x in leaves)
            slot = Slot(f"the table that holds {listing(names, 4)}", table.axes, signed=table in self._signed)
            try:
                tabulate(np.asarray(numbers.values), slot)
            except InputError as error:
                raise InputError(f"{error} That is {when}; check each start=, low= and high=.") from None

    def _cells(self, xp: Any, point: Array) -> tuple[dict[Table, Table], Array]:
        leaves, weights = [self.values(xp, point)], point[len(self.scalars) :]
        for network in self.networks:
            leaves.append(network.forward(xp, weights[: network.size]))
            weights = weights[network.size :]
        cells, filled = self._tape.run(xp, xp.concat(leaves)), {}
        for table in self._tables:
            filled[table] = Table(table.axes, cells[: table.size].reshape(table.values.shape))
            cells = cells[table.size :]
        return filled, cells


class _Tape:
    """Many expressions as few vector operations: one for each kind of operation at each height.

    Constants stay out of the vector of results, so that no derivative is taken with respect to them.
    """

    def __init__(
        self, leaves: Sequence[Expression], nodes: Iterable[Expression], cells: Sequence[Cell]
    ) -> None:
        groups = defaultdict(list)
        for node in nodes:
            if isinstance(node, Operation):
                free_operands = [isinstance(x, Expression) for x in node.operands]
                groups[node.height, node.name, *free_operands].append(node)

        places: dict[Any, int] = {leaf: n for n, leaf in enumerate(leaves)}
        self._steps = []
        for _, group in sorted(groups.items()):
            columns = zip(*(node.operands for node in group), strict=True)
            operands = [
                np.array([places[x] for x in column]) if column[0] in places else np.array(column, float)
                for column in columns
            ]
            self._steps.append((OPERATIONS[group[0].name], operands))
            places.update(zip(group, range(len(places), len(places) + len(group)), strict=True))

        self._is_free = np.array([cell in places for cell in cells], bool)
        self._places = np.array([places.get(cell, 0) for cell in cells], int)
        self._constants = np.array([0.0 if cell in places else cell for cell in cells], float)

    def run(self, xp: Any, results: Array) -> Array:
        """The cells, given the leaves."""
        if not results.size:
            return xp.asarray(self._constants)
        for operation, operands in self._steps:
            arguments = (results[x] if x.dtype.kind == "i" else x for x in operands)
            results = xp.concat([results, operation(xp, *arguments)])
        return xp.where(self._is_free, results[self._places], self._constants)


def _in_numpy(table: Table) -> Table:
    """The table without other libraries' arrays, as a whole or in any cell."""
    values = np.asarray(concrete(table.values))
    if values.dtype == object:
        cells = (cell if isinstance(cell, Expression) else float(cell) for cell in values.flat)
        values = np.fromiter(cells, object, values.size).reshape(values.shape)
    return Table(table.axes, values)


def _nodes(cells: Iterable[Cell]) -> list[Expression]:
    """Every distinct expression in these cells, in order of appearance."""
    found: dict[Expression, None] = {}
    pending = list(cells)[::-1]
    while pending:
        cell = pending.pop()
        if isinstance(cell, Expression) and cell not in found:
            found[cell] = None
            pending += cell.operands[::-1] if isinstance(cell, Operation) else ()
    return list(found)


def _by_name(declarations: Iterable[Any]) -> list[Any]:
    first: dict[str, Any] = {}
    for declared in declarations:
        if first.setdefault(declared.name, declared) != declared:
            raise InputError(
                f"{declared.name!r} is declared in two ways: {first[declared.name]} and {declared}. "
                "Make them agree, or give each its own name."
            )
    return list(first.values())


def _signed(game: Game) -> set[Table]:
    """The tables in which a negative number makes sense."""
    terms = [term for level in game.levels for term in level.utility]
    values = {table for term in terms if term.value is not None for table in (term.value, term.weight)}
    return values | {level.cost for level in game.levels}
