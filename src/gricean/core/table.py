"""Arrays with named axes. A table has only the axes that it depends on, and broadcasts over the rest."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product
from math import prod
from typing import Any, Protocol, Self

import numpy as np

from gricean.core.arrays import Array, namespace, together
from gricean.core.errors import InputError, unknown

MAX_LABELS = 10_000_000
MAX_CELLS = 250_000_000


@dataclass(frozen=True, eq=False)
class Axis:
    """A variable and its values. Two axes are the same variable only if they are the same object."""

    name: str
    labels: tuple[Any, ...]

    @classmethod
    def declare(cls, name: str, labels: Any) -> Self:
        """An axis from a user's labels, which must be ordered, hashable and distinct."""
        if isinstance(labels, str | set | frozenset) or not isinstance(labels, Iterable):
            raise InputError(f"Give the values of {name} as a list, not as {type(labels).__name__}.")
        if isinstance(labels, Sized) and len(labels) > MAX_LABELS:
            raise InputError(f"There are {len(labels):,} values of {name}; the limit is {MAX_LABELS:,}.")
        values: Any = labels.tolist() if hasattr(labels, "tolist") else labels
        axis = cls(name, tuple(islice(values, MAX_LABELS + 1)))
        if len(axis) > MAX_LABELS:
            raise InputError(f"There are more values of {name} than the limit of {MAX_LABELS:,}.")
        if not axis.labels:
            raise InputError(f"There must be at least one {name}.")
        try:
            distinct = len(axis.positions)
        except TypeError as error:
            raise InputError(f"Each {name} must be hashable, like a string or a tuple: {error}.") from None
        if distinct < len(axis):
            raise InputError(f"The {name} {Counter(axis.labels).most_common(1)[0][0]!r} is repeated.")
        return axis

    @cached_property
    def positions(self) -> dict[Hashable, int]:
        return dict(zip(self.labels, range(len(self.labels)), strict=True))

    def index(self, label: Any) -> int:
        try:
            return self.positions[label]
        except (KeyError, TypeError):
            raise unknown(self.name, label, self.labels) from None

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        return f"{self.name} ({len(self):,})"


Axes = tuple[Axis, ...]


@dataclass(frozen=True, eq=False, slots=True)
class Table:
    """`values`, with one axis for each of its dimensions."""

    axes: Axes
    values: Array
    is_log: bool = False
    """Whether this is a user's table of weights, given as their logarithms."""

    @classmethod
    def full(cls, axes: Axes, value: float) -> Self:
        return cls(axes, np.full(shape_of(axes), value))

    @property
    def size(self) -> int:
        return prod(self.values.shape)

    def along(self, axes: Axes) -> Array:
        """The values in the order of `axes`, with length 1 where this table does not vary."""
        if axes == self.axes:
            return self.values
        xp = namespace(self.values)
        order = tuple(self.axes.index(axis) for axis in axes if axis in self.axes)
        shape = tuple(len(axis) if axis in self.axes else 1 for axis in axes)
        return xp.reshape(xp.permute_dims(self.values, order), shape)

    def spread(self, axes: Axes) -> "Table":
        """This table over exactly `axes`, repeated along those that it lacks."""
        if axes == self.axes:
            return self
        return Table(axes, namespace(self.values).broadcast_to(self.along(axes), shape_of(axes)), self.is_log)

    def select(self, at: Mapping[Axis, int]) -> "Table":
        """The slice at these positions. Positions on other axes are ignored."""
        if not any(axis in at for axis in self.axes):
            return self
        index = tuple(at.get(axis, slice(None)) for axis in self.axes)
        return Table(without(self.axes, at), self.values[*index, ...], self.is_log)


class HasAxes(Protocol):
    """A table, or something that stands for one."""

    @property
    def axes(self) -> Axes: ...

    @property
    def size(self) -> int: ...


def shape_of(axes: Axes) -> tuple[int, ...]:
    """The shape of a table over these axes. Every table's size is checked here, before it is made."""
    shape = tuple(len(axis.labels) for axis in axes)
    if (cells := prod(shape)) > MAX_CELLS:
        raise InputError(
            f"A table over {' × '.join(map(repr, axes))} would have {cells:,} cells "
            f"({cells * 8 / 1e9:,.1f} GB); the limit is {MAX_CELLS:,}."
        )
    return shape


def labels_of(axes: Axes) -> Sequence[Any]:
    """Every combination of these variables' labels: tuples, unless there is just one variable."""
    return list(product(*(axis.labels for axis in axes))) if axes[1:] else axes[0].labels


def without(axes: Iterable[Axis], unwanted: Iterable[Axis]) -> Axes:
    unwanted = set(unwanted)
    return tuple(axis for axis in axes if axis not in unwanted)


def named(axes: Iterable[Axis], name: str) -> Axis:
    by_name = {axis.name: axis for axis in axes}
    if name not in by_name:
        raise unknown("variable", name, by_name)
    return by_name[name]


def describe(at: Mapping[Axis, int]) -> str:
    """Positions as their labels: `utterance='blue', context='kettle'`."""
    return ", ".join(f"{axis.name}={axis.labels[position]!r}" for axis, position in at.items())


def locate(axes: Axes, cell: int | np.integer) -> dict[Axis, int]:
    """The positions of a table's nth cell."""
    return dict(zip(axes, map(int, np.unravel_index(cell, shape_of(axes))), strict=True))


def union(tables: Iterable[HasAxes]) -> Axes:
    """All the tables' axes. The largest table's come last, so that it is walked in memory order."""
    axes: Axes = ()
    for table in sorted(tables, key=lambda table: -table.size):
        axes = without(table.axes, axes) + axes
    return axes


def apply(function: Callable[..., Array], *tables: Table) -> Table:
    """`function(xp, *arrays)`, cell by cell, with the tables matched by axis."""
    axes = union(tables)
    shape_of(axes)
    xp, arrays = together([table.along(axes) for table in tables])
    return Table(axes, function(xp, *arrays))


def stack(axis: Axis, tables: Sequence[Table]) -> Table:
    """One table for each label of `axis`, as one table."""
    axes = union(tables)
    shape_of((axis, *axes))
    xp, arrays = together([table.spread(axes).values for table in tables])
    return Table((axis, *axes), xp.stack(arrays))


def dot(left: Table, right: Table, over: Axes) -> Table:
    """Σ left · right over `over`, as a matrix product, so that the full product is never held."""
    batch = tuple(axis for axis in without(left.axes, over) if axis in right.axes)
    rows, columns = without(left.axes, batch + over), without(right.axes, batch + over)
    shape = shape_of(batch + rows + columns)
    matrices = [_matrices(left, batch, rows, over), _matrices(right, batch, over, columns)]
    xp, (first, second) = together(matrices)
    dtype = xp.result_type(first, second)
    product = xp.astype(first, dtype, copy=False) @ xp.astype(second, dtype, copy=False)
    return Table(batch + rows + columns, xp.reshape(product, shape))


def _matrices(table: Table, *groups: Axes) -> Array:
    values = table.spread(sum(groups, ())).values
    return namespace(values).reshape(values, tuple(prod(shape_of(group)) for group in groups))
