"""A model's free parameters as one unconstrained vector, and the mapping from that vector to its tables."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from math import inf, isfinite
from numbers import Real
from typing import Any

import numpy as np

from gricean.core.arrays import Array, concrete
from gricean.core.errors import InputError, listing, unknown
from gricean.core.game import Game
from gricean.core.table import Table
from gricean.core.tabulate import Slot, check
from gricean.fitting.parameters.expressions import Cell, Expression, Free, sigmoid
from gricean.fitting.parameters.tables import Layers, Output, check_size
from gricean.fitting.parameters.tape import Tape, column, nodes_of

LANDMARKS = np.array([0.01, 0.1, 0.3, 0.6, 0.9, 1.5, 3, 6, 12, 30, 100, 1e3, 1e4, 1e5])
FRACTIONS = np.array([0.02, 0.15, 0.3, 0.5, 0.7, 0.85, 0.98])
FARTHEST = 1e6
"""A scalar may go this many times its starting distance from its one bound. Beyond, rounding dominates."""


class Parameters:
    """The free numbers of some `games`, and of some `extras` outside them.

    A *point* is a vector of real numbers: the `scalars`, then each network's weights. A scalar with one bound
    is stored as the log of its distance from it, and one with two as its log odds between them. One with none
    is stored as a multiple of its start or, if `units` names it, of that.
    """

    def __init__(
        self, games: Sequence[Game], extras: Sequence[Cell] = (), units: Mapping[str, float] | None = None
    ) -> None:
        self._tables = [table for game in games for table in game.tables() if table.values.dtype == object]
        self._signed = {table for game in games for table in _signed(game)}
        nodes = nodes_of([*(cell for table in self._tables for cell in table.values.flat), *extras])
        weights = {x for t in self._tables if not (t in self._signed or t.is_log) for x in t.values.flat}

        declared: list[Free] = _by_name(node for node in nodes if isinstance(node, Free))
        self.scalars = [replace(x, low=0.0) if x.low is None and x in weights else x for x in declared]
        self.names = [free.name for free in declared]
        self.networks: list[Layers] = _by_name(node.layers for node in nodes if isinstance(node, Output))
        self.size = len(declared) + sum(network.size for network in self.networks)
        check_size(self.size, "The model")

        self.low, self.high = np.reshape([free.bounds for free in self.scalars], (-1, 2)).T.astype(float)
        self.bounded = np.isfinite(self.low) | np.isfinite(self.high)
        sizes = [(units or {}).get(free.name, max(1, abs(free.first))) for free in self.scalars]
        self.units = np.where(self.bounded, 1.0, sizes)
        self.search_bounds = np.tile([-inf, inf], (self.size, 1))
        for n in np.flatnonzero(np.isfinite(self.low) != np.isfinite(self.high)).tolist():
            side = 1 if isfinite(self.low[n]) else -1
            reach = max(side * self.unconstrain(np, n, self.scalars[n].first), 0) + np.log(FARTHEST)
            self.search_bounds[n, int(side > 0)] = side * reach
        decays = [np.full(network.size, network.decay) for network in self.networks]
        self.decay = np.concatenate([np.zeros(len(declared)), *decays])
        outputs = [Output(network, n) for network in self.networks for n in range(network.cells)]
        self.leaves: list[Expression] = [*declared, *outputs]

    def index(self, name: str) -> int:
        if name not in self.names:
            raise unknown("parameter", name, self.names)
        return self.names.index(name)

    def point(self, values: Mapping[str, float]) -> np.ndarray:
        """The point at which the scalars have these values, or else their declared starts."""
        for name, value in values.items():
            low, high = self.scalars[self.index(name)].bounds
            if not (isinstance(value, Real) and low <= value <= high):
                raise InputError(f"{name!r} must be a number from {low:g} to {high:g}, not {value!r}.")
        chosen = (values.get(free.name, free.first) for free in self.scalars)
        with np.errstate(divide="ignore"):
            return np.array([self.unconstrain(np, n, value) for n, value in enumerate(chosen)])

    def start(self, random: np.random.Generator, jitter: float = 0.0, anywhere: bool = False) -> np.ndarray:
        """The declared starting values, moved at random by about `jitter` times their scales, and random
        network weights. With `anywhere`, a scalar with two bounds is moved from the middle of them instead.
        """
        scalars = self.point({})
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
        values = np.concatenate([LANDMARKS, -LANDMARKS]) * min(self.units[n], 1)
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
        return self.constrain(xp, np.arange(len(self.scalars)), point[: len(self.scalars)])

    def constrain(self, xp: Any, which: np.ndarray, coordinates: Array) -> Array:
        """The values of some scalars at these coordinates. `which` gives their positions, and broadcasts."""
        above, below = np.isfinite(self.low[which]), np.isfinite(self.high[which])
        low, high = np.where(above, self.low[which], 0.0), np.where(below, self.high[which], 0.0)
        side = above * 1.0 - below
        one_bound = low + high + side * xp.exp(side * coordinates)
        two_bounds = low + (high - low) * sigmoid(xp, coordinates)
        bounded = xp.where(side == 0, two_bounds, one_bound)
        return xp.where(above | below, bounded, coordinates * self.units[which])

    def leaf_values(self, xp: Any, point: Array) -> Array:
        """The `leaves` at this point: the scalars, then the networks' outputs."""
        leaves, weights = [self.values(xp, point)], point[len(self.scalars) :]
        for network in self.networks:
            leaves.append(network.forward(xp, weights[: network.size]))
            weights = weights[network.size :]
        return xp.concat(leaves)

    def formula(self, cells: Iterable[Cell]) -> Callable[[Any, Array], Array]:
        """A function from the array namespace and the `leaf_values` to these cells' values."""
        tape = Tape(self.leaves, column(cells), np.zeros(1, int))
        return partial(_run, tape, np.array(tape.fixed, float))

    def fill(self, game: Game, point: np.ndarray, when: str = "at these values") -> Game:
        """The game with numbers in all its tables. One that would be negative, infinite or NaN is refused."""
        try:
            with np.errstate(all="ignore"):
                return game.map(partial(self._filled, self.leaf_values(np, point)))
        except InputError as error:
            raise InputError(f"{error} That is {when}; check each start=, low= and high=.") from None

    def _filled(self, leaves: np.ndarray, table: Table) -> Table:
        if table.values.dtype != object:
            return table
        filled = replace(
            table, values=self.formula(table.values.flat)(np, leaves).reshape(table.values.shape)
        )
        held = (x for x in nodes_of(table.values.flat) if isinstance(x, Free | Output))
        names = dict.fromkeys(x.name if isinstance(x, Free) else x.layers.name for x in held)
        check(
            filled,
            Slot(f"the table that holds {listing(names, 4)}", table.axes, signed=table in self._signed),
        )
        return filled


def _run(tape: Tape, constants: np.ndarray, xp: Any, leaves: Array) -> Array:
    return xp.asarray(tape.run(xp, leaves[:, None], constants)[:, 0])


def in_numpy(table: Table) -> Table:
    """The table without other libraries' arrays, as a whole or in any cell."""
    values = np.asarray(concrete(table.values))
    if values.dtype == object:
        cells = (cell if isinstance(cell, Expression) else float(cell) for cell in values.flat)
        values = np.fromiter(cells, object, values.size).reshape(values.shape)
    return replace(table, values=values)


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
    return values | {cost for level in game.levels for cost in (level.cost, level.unscaled_cost) if cost}
