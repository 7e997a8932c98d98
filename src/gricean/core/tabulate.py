"""Turn whatever a user gives for a table into a checked `Table`."""

from collections.abc import Collection, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from itertools import product
from math import inf
from typing import Any

import numpy as np

from gricean.core.arrays import concrete, floating, is_foreign
from gricean.core.blocks import as_boolean, extremes
from gricean.core.errors import InputError, LabelError, listing
from gricean.core.function_tables import are_numbers, assemble, evaluate, is_number
from gricean.core.logspace import log
from gricean.core.table import Axes, Axis, Table, describe, locate, named, shape_of, stack, without


@dataclass(frozen=True)
class Slot:
    """The specification of one table of a model: its name, and the variables that it may depend on."""

    name: str
    over: Axes
    """The axes that a bare array has, in order."""
    contexts: Axes = ()
    others: Axes = ()
    """With `contexts`, the further variables that the table may depend on."""
    signed: bool = False
    """Whether negative numbers make sense."""
    sparse: Axes = ()
    """The axes along which a dict may leave out its zeros."""
    zero: float = False
    """What stands for those zeros."""
    unbounded: bool = False
    """Whether infinity makes sense."""

    @property
    def available(self) -> Axes:
        return self.over + self.contexts + self.others

    @property
    def lists_labels(self) -> bool:
        """Whether the table may be given as the labels for which it is true."""
        return bool(self.over) and not self.signed and not without(self.over, self.sparse)

    def within(self, *fixed: Axis) -> "Slot":
        """What remains to be given for one label of each `fixed` axis."""
        over, contexts, others = (without(axes, fixed) for axes in (self.over, self.contexts, self.others))
        return replace(self, over=over, contexts=contexts, others=others)


@dataclass(frozen=True)
class Log:
    """A table given as the natural logarithms of its values: `logs`, in any form that a table takes.

    Weights stay as logarithms throughout, so a score of -5,000 does not underflow. Zero is `-math.inf`.

    >>> import gricean as g
    >>> g.Model(["a", "b"], ["x"], Log([[-5000, -5001]])).listener("x", depth=0)["a"]  # doctest: +ELLIPSIS
    0.731...
    """

    logs: Any

    def __tabulate__(self, slot: Slot) -> Table:
        table = _read(self.logs, replace(slot, signed=True, zero=-inf))
        if table.is_log:
            raise InputError(f"In {slot.name}, one Log is inside another.")
        return Table(table.axes, table.values * 1.0 if table.values.dtype == bool else table.values, True)


def tabulate(source: Any, slot: Slot) -> Table:
    """A table from a number, function, dict, list, array, or pandas or xarray object. It shares no memory
    with a NumPy source."""
    table = _read(source, slot)
    check(table, slot)
    return table


def check(table: Table, slot: Slot) -> None:
    """Refuse a table that is NaN anywhere, or negative or infinite where that makes no sense."""
    values = concrete(table.values)
    if values is None or values.dtype.kind != "f":
        return

    def are_valid(numbers: np.ndarray) -> Any:
        high_enough = table.is_log or (numbers > -inf if slot.signed else numbers >= 0)
        return high_enough & (numbers <= inf if slot.unbounded else numbers < inf)

    if not are_valid(np.array(extremes(values))).all():
        cell = np.argmin(are_valid(values))
        value = values.flat[cell]
        fault = "NaN" if np.isnan(value) else "infinite" if np.isinf(value) else f"negative ({value:g})"
        where = f" at {describe(locate(table.axes, cell))}" if table.axes else ""
        raise InputError(f"The value of {slot.name}{where} is {fault}.")


def stacked(axis: Axis, tables: Sequence[Table], name: str) -> Table:
    """A table for each label of `axis`, as one. It holds logarithms if any of them does."""
    if not any(table.is_log for table in tables):
        return stack(axis, tables)
    if any(table.values.dtype == object and not table.is_log for table in tables):
        raise InputError(f"Part of {name} is a Log, so give each part with free parameters as a Log too.")
    with np.errstate(invalid="ignore"):  # a table is checked as a whole
        return replace(stack(axis, list(map(log, tables))), is_log=True)


def _read(source: Any, slot: Slot) -> Table:
    if hasattr(source, "__tabulate__"):
        table: Table = source.__tabulate__(slot)
        return table
    if is_number(source):
        return assemble((), [source], slot.name)
    if isinstance(source, Mapping):
        return _from_dict(source, slot)
    if hasattr(source, "coords") or hasattr(source, "iloc"):
        return _from_labelled(source, slot)
    if callable(source):
        return _from_function(source, slot)
    if slot.lists_labels and _is_denotation(source):
        return _from_dict(dict.fromkeys(source, True), slot)
    if isinstance(source, Sequence | np.ndarray) or is_foreign(source):
        return _from_array(source, slot)
    raise InputError(f"Give {slot.name} as a function, dict, list or array, not as {type(source).__name__}.")


def _is_denotation(source: Any) -> bool:
    """Whether this lists the labels for which a table is true."""
    return isinstance(source, Set | range) or (
        isinstance(source, list | tuple) and all(isinstance(x, str) for x in source)
    )


def _from_function(source: Any, slot: Slot) -> Table:
    """A function that does not name all of the table's own variables may return a table over the rest."""
    axes, cells = evaluate(source, slot.available, slot.name)
    inner = slot.within(*axes)
    if not inner.over or are_numbers(cells):
        return assemble(axes, cells, slot.name)
    tables = [
        _read(cell, replace(inner, name=f"{slot.name} given {describe(locate(axes, n)) or 'nothing'}"))
        for n, cell in enumerate(cells)
    ]
    for axis in reversed(axes):
        tables = [
            stacked(axis, tables[n : n + len(axis)], slot.name) for n in range(0, len(tables), len(axis))
        ]
    return tables[0]


def _from_dict(source: Mapping[Any, Any], slot: Slot) -> Table:
    numbers = all(map(is_number, source.values()))
    if numbers and _is_joint(source, slot):
        return _from_tuples(source, slot)
    if numbers and slot.over:
        candidates = slot.over
    elif len(slot.over) == 1:
        candidates = slot.contexts + slot.others + slot.over
    else:
        candidates = slot.available
    partial = slot.available if getattr(source, "is_open", False) else slot.sparse
    if numbers and source:  # a flat dict has no nesting order that could tell which variable it is over
        fitting = [axis for axis in candidates if all(label in axis.positions for label in source)]
        _check_unique([axis for axis in fitting if axis in partial or len(axis) == len(source)], slot)
    axis = _match(source, candidates, slot)
    _check_labels(source, axis, slot, complete=axis not in partial)
    entries = [source.get(label, slot.zero) for label in axis.labels]
    if numbers:
        return assemble((axis,), entries, slot.name)
    inner = slot.within(axis)
    names = (f"{slot.name}[{label!r}]" for label in axis.labels)
    tables = [_read(entry, replace(inner, name=name)) for entry, name in zip(entries, names, strict=True)]
    return stacked(axis, tables, slot.name)


def _is_joint(source: Mapping[Any, Any], slot: Slot) -> bool:
    """Whether each key is a tuple with a label for every axis, rather than one axis's own label."""
    return len(slot.over) > 1 and all(
        isinstance(key, tuple)
        and len(key) == len(slot.over)
        and all(key not in a.positions for a in slot.over)
        for key in source or [None]
    )


def _from_tuples(source: Mapping[Any, Any], slot: Slot) -> Table:
    """Combinations that are left out are zero. A `Distribution` says which variable comes where."""
    axes = tuple(named(slot.available, axis.name) for axis in getattr(source, "over", slot.over))
    shape_of(axes)
    for axis, labels in zip(axes, zip(*source, strict=True), strict=True):
        _check_labels(labels, axis, slot, complete=False)
    weights, cells = dict(source), product(*(axis.labels for axis in axes))
    return assemble(axes, [weights.get(cell, slot.zero) for cell in cells], slot.name)


def _from_labelled(source: Any, slot: Slot) -> Table:
    if hasattr(source, "coords"):
        dimensions = [(name, source.indexes.get(name)) for name in source.dims]
    elif any(index.nlevels > 1 for index in source.axes):
        series = source if source.ndim == 1 else source.stack(list(range(source.columns.nlevels)))
        return _from_labelled(series.to_xarray(), slot)
    else:
        dimensions = [(index.name, index) for index in source.axes]

    values, axes = source.to_numpy(), list[Axis]()
    for dimension, (name, index) in enumerate(dimensions):
        last = dimension == len(dimensions) - 1
        free = without(slot.available if last else slot.contexts + slot.others + slot.over, axes)
        if len(dimensions) <= len(slot.over) and (own := without(slot.over, axes)):
            free = own
        by_name = tuple(axis for axis in without(slot.available, axes) if axis.name == name)
        if index is None and not by_name:
            raise InputError(f"The dimension {name!r} of {slot.name} has no labels and names no variable.")
        axis = _match(() if index is None else index, by_name or free, slot)
        if index is not None:
            given = Axis.declare(f"{axis.name} of {slot.name}", index)
            _check_labels(given.positions, axis, slot, complete=True)
            values = values.take([given.positions[label] for label in axis.labels], axis=dimension)
        axes.append(axis)
    return _from_array(values, replace(slot, over=tuple(axes), others=()))


def _match(labels: Collection[Any], candidates: Axes, slot: Slot) -> Axis:
    """The variable that these labels belong to."""
    if not candidates:
        raise InputError(f"Expected a number for {slot.name}, but got entries for {listing(labels)}.")
    fit = {
        axis: (sum(x in axis.positions for x in labels), -abs(len(axis) - len(labels))) for axis in candidates
    }
    best = max(candidates, key=fit.__getitem__)
    if best not in slot.over and fit[best][0] == len(labels):
        _check_unique([axis for axis in without(candidates, slot.over) if fit[axis] == fit[best]], slot)
    return best


def _check_unique(rivals: Sequence[Axis], slot: Slot) -> None:
    if len(rivals) > 1:
        names = listing(axis.name for axis in rivals)
        raise InputError(f"The labels of {slot.name} fit each of {names}. Give a function that names one.")


def _check_labels(labels: Collection[Any], axis: Axis, slot: Slot, complete: bool) -> None:
    try:
        for label in labels:
            axis.index(label)
    except LabelError as error:
        raise LabelError(f"In {slot.name}: {error}") from None
    if complete and (missing := [label for label in axis.labels if label not in labels]):
        raise InputError(f"There is no entry in {slot.name} for the {axis.name} {listing(missing)}.")


def _from_array(source: Any, slot: Slot) -> Table:
    if is_foreign(source):
        return Table(_axes_of(tuple(source.shape), slot), floating(source))
    if not isinstance(source, np.ndarray):
        return _from_list(source, slot)
    axes = _axes_of(source.shape, slot)
    if source.dtype.kind not in "biuf":
        return assemble(axes, source.ravel().tolist(), slot.name)
    if source.dtype == bool:
        return Table(axes, np.array(source))
    truth = as_boolean(np.asarray(source))  # an eighth of the memory, and a Boolean table needs no powers
    return Table(axes, np.array(source, dtype=float) if truth is None else truth)


def _from_list(source: Sequence[Any], slot: Slot) -> Table:
    """Flattened here rather than by NumPy, which would drop the gradients of any cells that carry them."""
    shape, cells = [], [source]
    while cells and all(_has_rows(cell) for cell in cells):
        if len(lengths := {len(cell) for cell in cells}) > 1:
            raise InputError(f"The rows of {slot.name} differ in length: {listing(sorted(lengths))}.")
        shape.append(lengths.pop())
        cells = [entry for cell in cells for entry in cell]
    return assemble(_axes_of(tuple(shape), slot) if shape else (), cells, slot.name)


def _has_rows(cell: Any) -> bool:
    return isinstance(cell, list | tuple | range) or (
        getattr(cell, "ndim", 0) > 0 and not hasattr(cell, "index")
    )


def _axes_of(shape: tuple[int, ...], slot: Slot) -> Axes:
    """A bare array's axes: the slot's own, after none, the contexts, or all of the further variables."""
    layouts = [slot.over, slot.contexts + slot.over, slot.contexts + slot.others + slot.over]
    axes = next((axes for axes in layouts if slot.over and len(axes) == len(shape)), slot.over)
    if shape != shape_of(axes):
        wanted = f"{shape_of(axes)}: {' × '.join(axis.name for axis in axes)}" if axes else "one number"
        hint = " Is it transposed?" if shape[::-1] == shape_of(axes) else ""
        hint += " To list the meanings of which it is true, give a set." * slot.lists_labels
        raise InputError(f"The shape of {slot.name} is {shape}, but it should be {wanted}.{hint}")
    if slot.name == "utterance_prior" and any(len(a) == shape[-1] for a in axes if a in slot.others):
        names = " × ".join(axis.name for axis in axes)
        raise InputError(
            f"The array for {slot.name} could be {names}, or the other way round, as semantics is. Label it: "
            "give a DataFrame, an xarray or a function such as lambda utterance, meaning: ..."
        )
    return axes
