"""Keys under which a nested call's result is remembered."""

from collections.abc import Hashable, Mapping, Set
from dataclasses import dataclass, fields, is_dataclass
from types import CellType
from typing import Any

import numpy as np

from gricean.core.distribution import Distribution


@dataclass(frozen=True, eq=False)
class _Same:
    """Stands for one object in a memo key, and keeps it alive so that its id is not reused."""

    target: object

    def __hash__(self) -> int:
        return id(self.target)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.target is self.target


def fingerprint(value: Any) -> object:
    """A key that tells 1 from 1.0 and True, at any depth, and follows the contents of mutable containers."""
    kind = type(value)
    if kind is str or kind is int:
        return value
    if isinstance(value, float):
        return kind, value.hex()  # so that -0.0 is not 0.0, and NaN is itself
    if isinstance(value, tuple | list):
        return kind, *map(fingerprint, value)
    if isinstance(value, Distribution):
        return _Same(value)
    if isinstance(value, Mapping):
        return kind, *map(fingerprint, value.items())
    if isinstance(value, Set):
        return kind, frozenset(map(fingerprint, value))
    if isinstance(value, np.ndarray):
        cells = fingerprint(value.tolist()) if value.dtype.hasobject else value.tobytes()
        return kind, value.dtype, value.shape, cells
    if is_dataclass(value) and not isinstance(value, type):
        return kind, *(fingerprint(getattr(value, part.name)) for part in fields(value))
    return (kind, value) if isinstance(value, Hashable) else object()  # unhashable: never memoised


def contents(variable: CellType) -> object:
    """The fingerprint of a variable in a closure or, if it has none, its identity."""
    try:
        key = fingerprint(value := variable.cell_contents)
    except ValueError:  # it has no value yet
        return None
    return _Same(value) if type(key) is object else key
