"""Tables made cell by cell, from a user's function or from a list of numbers."""

import inspect
from collections.abc import Callable, Sequence
from itertools import product, starmap
from numbers import Real
from typing import Any

import numpy as np

from gricean.core.arrays import floating, is_foreign, together
from gricean.core.errors import InputError, unknown
from gricean.core.table import Axes, Table, describe, locate, shape_of


class Placeholder:
    """A number that a fit will supply. A table that holds one keeps its cells as objects until then."""


def evaluate(function: Callable[..., Any], available: Axes, name: str) -> tuple[Axes, list[Any]]:
    """The variables that the function's parameters name, and its result for each combination of them."""
    by_name = {axis.name: axis for axis in available}
    parameters = [
        parameter
        for parameter in inspect.signature(function).parameters.values()
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    ]
    wanted = [p for p in parameters if p.name in by_name or p.default is p.empty]
    for parameter in wanted:
        if parameter.name not in by_name:
            raise InputError(
                f"The parameters of the function for {name} must be named after variables. "
                f"{unknown('variable', parameter.name, by_name)}"
            )
    axes = tuple(by_name[parameter.name] for parameter in wanted)
    shape_of(axes)

    def by_keyword(*labels: Any) -> Any:
        return function(**{axis.name: label for axis, label in zip(axes, labels, strict=True)})

    positional = wanted == parameters[: len(wanted)] and all(p.kind != p.KEYWORD_ONLY for p in wanted)
    cells: list[Any] = []
    try:
        cells.extend(starmap(function if positional else by_keyword, product(*(a.labels for a in axes))))
    except Exception as error:
        error.add_note(f"Raised by the function for {name}, given {describe(locate(axes, len(cells)))}.")
        raise
    return axes, cells


def classify(function: Callable[..., Any], available: Axes, name: str) -> tuple[Table, list[Any]]:
    """The function's distinct results, and a table of each cell's position among them."""
    axes, results = evaluate(function, available, name)
    positions: dict[Any, int] = {}
    try:
        codes = [positions.setdefault(result, len(positions)) for result in results]
    except TypeError as error:
        raise InputError(f"The function for {name} must return hashable values: {error}.") from None
    return Table(axes, np.reshape(codes, shape_of(axes))), list(positions)


def is_number(cell: object) -> bool:
    return isinstance(cell, Real | np.bool_ | Placeholder) or (
        (is_foreign(cell) or isinstance(cell, np.ndarray)) and getattr(cell, "ndim", None) == 0
    )


def are_numbers(cells: Sequence[Any]) -> bool:
    """Whether every cell is a number. Their types, which are far fewer, usually settle it."""
    kinds = set(map(type, cells))
    return all(issubclass(kind, Real | np.bool_) for kind in kinds) or all(map(is_number, cells))


def assemble(axes: Axes, cells: Sequence[Any], name: str) -> Table:
    """A table from its cells in reading order."""
    shape, kinds = shape_of(axes), set(map(type, cells))
    if kinds == {bool}:
        return Table(axes, np.frombuffer(bytes(cells), dtype=bool).reshape(shape))
    if all(issubclass(kind, Real | np.bool_) for kind in kinds):
        return Table(axes, np.fromiter(cells, float, len(cells)).reshape(shape))
    for position, cell in enumerate(cells):
        if not is_number(cell):
            where = f" at {describe(locate(axes, position))}" if axes else ""
            raise InputError(f"Expected a number for {name}{where}, but got {cell!r}.")
    if any(issubclass(kind, Placeholder) for kind in kinds):
        return Table(axes, np.fromiter(cells, object, len(cells)).reshape(shape))
    xp, arrays = together([floating(cell) if is_foreign(cell) else np.asarray(cell, float) for cell in cells])
    return Table(axes, xp.reshape(xp.stack(arrays), shape))
