"""Whole tables left free: a parameter for each cell, or a small network."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from itertools import product
from math import prod
from typing import Any

import numpy as np

from gricean.core.arrays import Array
from gricean.core.errors import InputError
from gricean.core.function_tables import assemble
from gricean.core.table import Axes, Table, named, shape_of, union, without
from gricean.core.tabulate import Slot, tabulate
from gricean.fitting.parameters.expressions import Arithmetic, Cell, Expression, Free, operation, sigmoid

MAX_PARAMETERS = 5_000


def check_size(parameters: int, owner: str) -> None:
    if parameters > MAX_PARAMETERS:
        raise InputError(f"{owner} has {parameters:,} free parameters; the limit is {MAX_PARAMETERS:,}.")


class FreeArithmetic(Arithmetic):
    """A free table, which gets its shape from its place in a model. Arithmetic is deferred until then."""

    def _operation(self, name: str, operands: tuple[Any, ...]) -> "TableOperation":
        return TableOperation(name, operands)


@dataclass(frozen=True, eq=False)
class TableOperation(FreeArithmetic):
    """One of the `OPERATIONS`, cell by cell, on free tables and any other form of table."""

    name: str
    operands: tuple[Any, ...]

    def __tabulate__(self, slot: Slot) -> Table:
        return self._cells(slot, anchored=True)

    def _cells(self, slot: Slot, anchored: bool) -> Table:
        """The table. A free table is `anchored` (first cell fixed) if only ratios or differences matter."""
        on_costs, on_weights = ("add", "subtract", "multiply", "log"), ("multiply", "divide", "power", "exp")
        keeping = on_costs if slot.signed else on_weights
        signed = {"exp": True, "sigmoid": True, "abs": True, "log": False}.get(self.name, slot.signed)
        tables = []
        for place, operand in enumerate(self.operands):
            exponent = self.name == "power" and place == 1
            inner = replace(slot, signed=signed or exponent)
            if isinstance(operand, TableOperation | FreeTable):
                tables.append(operand._cells(inner, anchored and self.name in keeping and not exponent))
            else:
                tables.append(tabulate(operand, replace(slot, signed=True)))
        if any(table.is_log for table in tables):
            raise InputError(f"In {slot.name}, do the arithmetic inside the Log, rather than on it.")
        axes = union(tables)
        cells = operation(self.name, [np.asarray(table.spread(axes).values).ravel() for table in tables])
        return assemble(axes, cells.tolist(), slot.name)


@dataclass(frozen=True)
class FreeTable(FreeArithmetic):
    """A table with a free parameter in each cell, named like `salience[blue square]`.

    Only the ratios of weights matter, and only the differences of costs. So, unless a bound is given, the
    first cell of each distribution is its reference: a weight of 1, or a cost of 0.

    Args:
        name: The prefix of the parameters' names.
        over: The variables that the table depends on. By default, those that an array there would have.
        start: Every cell's starting value. `low` and `high` are every cell's bounds, as in `Free`.
    """

    name: str
    over: str | Sequence[str] | None = None
    _: KW_ONLY
    start: float | None = None
    low: float | None = None
    high: float | None = None

    def __tabulate__(self, slot: Slot) -> Table:
        return self._cells(slot, anchored=True)

    def _cells(self, slot: Slot, anchored: bool) -> Table:
        axes = _chosen(self.over, slot, slot.over)
        low = 0.0 if self.low is None and not slot.signed else self.low
        check_size(prod(shape_of(axes)), f"The table {self.name!r}")
        anchored = anchored and self.low is None and self.high is None
        normalised = [n for n, axis in enumerate(axes) if axis in (slot.sparse or slot.over) and anchored]

        def cell(at: tuple[int, ...]) -> Cell:
            if normalised and not any(at[n] for n in normalised):
                return 0.0 if slot.signed else 1.0
            labels = ", ".join(str(axis.labels[n]) for axis, n in zip(axes, at, strict=True))
            name = f"{self.name}[{labels}]" if axes else self.name
            return Free(name, self.start, low=low, high=self.high)

        return assemble(axes, [cell(at) for at in np.ndindex(shape_of(axes))], slot.name)


@dataclass(frozen=True)
class Network(FreeArithmetic):
    """A table computed by a network: one-hot inputs, sigmoid units, and a sigmoid for each meaning.

    In a table over other variables than the meaning, there is an output for each of their values.

    Args:
        name: The network's name. Networks with the same name share their weights.
        inputs: Its input variables. By default the contexts and, in semantics, the utterance.
        hidden: The number of hidden units.
        decay: The fit subtracts decay · Σ weight² / 2 from the log-likelihood.
        share: (position, total) among the tables that share this network. `for_each` sets it.
    """

    name: str
    inputs: str | Sequence[str] | None = None
    _: KW_ONLY
    hidden: int = 16
    decay: float = 0.1
    share: tuple[int, int] | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.hidden, int) and self.hidden > 0 and self.decay >= 0):
            raise InputError(f"The network {self.name!r} needs at least one hidden unit, and a decay ≥ 0.")

    def for_each(self, strategies: Iterable[Any]) -> dict[Any, "Network"]:
        """A dict with a table for each of `strategies`, from one network with the strategy as an input."""
        labels = list(strategies)
        return {label: replace(self, share=(n, len(labels))) for n, label in enumerate(labels)}

    def __tabulate__(self, slot: Slot) -> Table:
        outputs = slot.sparse or slot.over
        inputs = without(_chosen(self.inputs, slot, slot.contexts + slot.over), outputs)
        sizes = shape_of(inputs) + (self.share[1:] if self.share else ())
        if not sizes:
            raise InputError(f"The network {self.name!r} has no inputs in {slot.name}. Use a FreeTable.")
        layers = Layers(self.name, sizes, self.hidden, prod(shape_of(outputs)), self.decay)
        check_size(layers.size, f"The network {self.name!r}")
        shape_of(inputs + outputs)
        cells = np.arange(layers.cells).reshape(*sizes, -1)
        cells = cells[..., self.share[0], :] if self.share else cells
        return assemble(inputs + outputs, [Output(layers, n) for n in cells.ravel().tolist()], slot.name)


@dataclass(frozen=True)
class Layers:
    """A network's shape. Its weights are one vector: each layer's matrix, with the biases as a last row."""

    name: str
    inputs: tuple[int, ...]
    hidden: int
    outputs: int
    decay: float

    @property
    def shapes(self) -> tuple[tuple[int, int], ...]:
        return (sum(self.inputs) + 1, self.hidden), (self.hidden + 1, self.outputs)

    @property
    def size(self) -> int:
        return sum(map(prod, self.shapes))

    @property
    def cells(self) -> int:
        return prod(self.inputs) * self.outputs

    def draw(self, random: np.random.Generator) -> np.ndarray:
        """Starting weights, uniform within ±1/√(the layer's inputs), as PyTorch's are."""
        return np.concatenate([random.uniform(-1, 1, n * m) / np.sqrt(n - 1) for n, m in self.shapes])

    def forward(self, xp: Any, weights: Array) -> Array:
        """Every output for every combination of inputs, as one vector."""
        units = np.array([np.concatenate(hot) for hot in product(*map(np.eye, self.inputs))])
        for shape in self.shapes:
            matrix, weights = weights[: prod(shape)].reshape(shape), weights[prod(shape) :]
            units = sigmoid(xp, units @ matrix[:-1] + matrix[-1])
        return units.ravel()


@dataclass(frozen=True)
class Output(Expression):
    """One cell of a network's table."""

    layers: Layers
    cell: int


def _chosen(names: str | Sequence[str] | None, slot: Slot, default: Axes) -> Axes:
    if names is None:
        return default
    distinct = dict.fromkeys([names] if isinstance(names, str) else names)
    return tuple(named(slot.available, name) for name in distinct)
