"""Free parameters, and arithmetic on them that is recorded now and done during a fit."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cache, cached_property
from math import inf
from numbers import Real
from typing import Any, NoReturn, TypeAlias

import numpy as np

from gricean.core.arrays import Array, is_foreign
from gricean.core.errors import InputError, listing
from gricean.core.function_tables import Placeholder

MAX_NESTING = 100


def sigmoid(xp: Any, values: Array) -> Array:
    return xp.exp(-xp.logaddexp(0.0, -values))


def _power(xp: Any, base: Array, exponent: Array) -> Array:
    """base ** exponent, with gradient 0 at a base of 0 (such as a false truth value), where it may be inf."""
    zero = (base == 0) & (exponent > 0)
    return xp.where(zero, 0.0, (base + zero) ** exponent)


OPERATIONS: dict[str, Callable[..., Array]] = {
    "add": lambda _, a, b: a + b,
    "subtract": lambda _, a, b: a - b,
    "multiply": lambda _, a, b: a * b,
    "divide": lambda _, a, b: a / b,
    "power": _power,
    "abs": lambda xp, a: xp.abs(a),
    "exp": lambda xp, a: xp.exp(a),
    "log": lambda xp, a: xp.log(a),
    "sigmoid": sigmoid,
}


def _operator(name: str, reflected: bool = False) -> Callable[[Any, Any], Any]:
    def operate(self: "Arithmetic", other: Any) -> Any:
        return self._operation(name, (other, self) if reflected else (self, other))

    return operate


class Functions:
    """The functions of one argument that a fit can differentiate."""

    def _operation(self, name: str, operands: tuple[Any, ...]) -> Any:
        return operation(name, operands)

    def exp(self) -> Any:
        return self._operation("exp", (self,))

    def log(self) -> Any:
        return self._operation("log", (self,))

    def sqrt(self) -> Any:
        return self._operation("power", (self, 0.5))

    def sigmoid(self) -> Any:
        """1 / (1 + exp(-x)): a differentiable threshold."""
        return self._operation("sigmoid", (self,))


class Arithmetic(Functions):
    """+ - * / ** and abs, also with an array or a pandas object on the left."""

    __array_priority__ = __pandas_priority__ = 10_000
    __add__, __radd__ = _operator("add"), _operator("add", reflected=True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", reflected=True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", reflected=True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", reflected=True)
    __pow__, __rpow__ = _operator("power"), _operator("power", reflected=True)

    def __neg__(self) -> Any:
        return self._operation("subtract", (0.0, self))

    def __abs__(self) -> Any:
        return self._operation("abs", (self,))


class FreeArray(Functions, np.ndarray):
    """An array of expressions."""

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array.view(FreeArray) if array.ndim else array.item()


@cache
def _with_functions(kind: type) -> type:
    """A Series or a DataFrame of expressions."""
    return type(kind.__name__, (Functions, kind), {"_constructor": property(type)})


def operation(name: str, operands: Sequence[Any]) -> Any:
    """Record one of `OPERATIONS`, on numbers and expressions, or cell by cell if an operand is an array."""
    if all(isinstance(x, Expression | Real | np.bool_) for x in operands):
        if not any(isinstance(x, Expression) for x in operands):
            with np.errstate(all="ignore"):  # a table is checked as a whole
                return float(OPERATIONS[name](np, *map(np.float64, operands)))
        return Operation(name, tuple(x if isinstance(x, Expression) else float(x) for x in operands))
    labelled = next((x for x in operands if hasattr(x, "iloc")), None)
    arrays = (x for x in operands if not isinstance(x, Expression | Real | np.bool_))
    if not all(x is labelled or isinstance(x, np.ndarray | list) or is_foreign(x) for x in arrays):
        return NotImplemented
    each = np.frompyfunc(lambda *cells: _cell(name, cells), len(operands), 1)
    cells = each(*(np.array(x.tolist() if is_foreign(x) else x, dtype=object) for x in operands))
    if labelled is not None:
        kind: Any = type(labelled)
        return (kind if issubclass(kind, Functions) else _with_functions(kind))(cells, *labelled.axes)
    return cells.view(FreeArray) if isinstance(cells, np.ndarray) else cells


def _cell(name: str, operands: Sequence[Any]) -> "Cell":
    if (cell := operation(name, operands)) is NotImplemented:
        raise InputError(f"Cannot {name} {listing(operands)}: arithmetic on a free parameter needs numbers.")
    return cell  # type: ignore[no-any-return]


class Expression(Arithmetic, Placeholder):
    """A number that depends on free parameters."""

    def _refuse(self, *_: object) -> NoReturn:
        raise InputError(
            "A free parameter has no value until it is fitted, so it cannot be compared or given to `math`. "
            "Use arithmetic, .exp() and .log(); for `x > threshold`, write (x - threshold).sigmoid()."
        )

    __bool__ = __float__ = __lt__ = __le__ = __gt__ = __ge__ = _refuse


Cell: TypeAlias = Expression | float


@dataclass(frozen=True)
class Free(Expression):
    """A number for `fit` to estimate. It may stand wherever a model takes a number.

    >>> import gricean as g
    >>> decay = Free("decay", low=0)
    >>> g.Model([1, 2, 3], [1, 2], lambda utterance, meaning: (-decay * abs(utterance - meaning)).exp())
    Model over utterance (2), meaning (3)

    Args:
        name: The parameter's name. Parameters with the same name are the same parameter.
        start: Where the search begins.
        low: The lower bound: 0 by default if the parameter is itself α, a weight or a truth value.
        high: The upper bound.
    """

    name: str
    start: float | None = None
    _: KW_ONLY
    low: float | None = None
    high: float | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and self.name):
            raise InputError(f"A free parameter needs a name, as in Free('alpha'), not {self.name!r}.")
        if not all(x is None or isinstance(x, Real) for x in (self.start, self.low, self.high)):
            raise InputError(f"The start and the bounds of {self.name!r} must be plain numbers.")
        low, high = self.bounds
        if not low < high:
            raise InputError(f"The bounds of {self.name!r} leave no room: from {low:g} to {high:g}.")
        if not low < self.first < high:
            raise InputError(f"{self.name!r} must start strictly between {low:g} and {high:g}.")

    @property
    def bounds(self) -> tuple[float, float]:
        return -inf if self.low is None else self.low, inf if self.high is None else self.high

    @property
    def first(self) -> float:
        """`start`, or else 0.5, kept half a unit inside the bounds, or in the middle of narrower ones."""
        if self.start is not None:
            return self.start
        low, high = self.bounds
        margin = min(0.5, (high - low) / 2)
        return min(max(0.5, low + margin), high - margin)


@dataclass(frozen=True, eq=False)
class Operation(Expression):
    """One of `OPERATIONS`, on constants and other expressions."""

    name: str
    operands: tuple[Cell, ...]

    def __post_init__(self) -> None:
        if self.height > MAX_NESTING:
            raise InputError(f"Arithmetic on free parameters may nest at most {MAX_NESTING} steps deep.")

    @cached_property
    def height(self) -> int:
        return 1 + max((x.height for x in self.operands if isinstance(x, Operation)), default=0)
