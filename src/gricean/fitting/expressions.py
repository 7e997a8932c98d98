"""Free parameters, and arithmetic on them that is recorded now and done during a fit."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from math import inf, isfinite
from numbers import Real
from typing import Any, NoReturn, TypeAlias

import numpy as np

from gricean.core.arrays import Array
from gricean.core.cells import Placeholder
from gricean.core.errors import InputError

MOST_NESTING = 100


def sigmoid(xp: Any, values: Array) -> Array:
    return xp.exp(-xp.logaddexp(0.0, -values))


def _power(xp: Any, base: Array, exponent: Array) -> Array:
    """A base of zero, such as a false truth value, passes on no gradient: the true one may be infinite."""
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
    def operate(self: "Expression", other: Any) -> Any:
        if not isinstance(other, Expression | Real | np.bool_):
            return NotImplemented  # an array then applies the operator to each of its cells
        other = other if isinstance(other, Expression) else float(other)
        return Operation(name, (other, self) if reflected else (self, other))

    return operate


class Expression(Placeholder):
    """A number that depends on free parameters. It supports + - * / ** and abs, and the methods below."""

    __add__, __radd__ = _operator("add"), _operator("add", reflected=True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", reflected=True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", reflected=True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", reflected=True)
    __pow__, __rpow__ = _operator("power"), _operator("power", reflected=True)

    def __neg__(self) -> "Expression":
        return Operation("subtract", (0.0, self))

    def __abs__(self) -> "Expression":
        return Operation("abs", (self,))

    def exp(self) -> "Expression":
        return Operation("exp", (self,))

    def log(self) -> "Expression":
        return Operation("log", (self,))

    def sqrt(self) -> "Expression":
        return Operation("power", (self, 0.5))

    def sigmoid(self) -> "Expression":
        """1 / (1 + exp(-x)): a threshold soft enough to fit."""
        return Operation("sigmoid", (self,))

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
        name: Parameters with one name are one parameter.
        start: Where the search begins. Give it if the value may be far from 1.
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
        """`start`, or else the middle of the bounds, or else half a unit from the one bound or from 0."""
        low, high = self.bounds
        if self.start is not None:
            return self.start
        if isfinite(high):
            return (low + high) / 2 if isfinite(low) else high - 0.5
        return low + 0.5 if isfinite(low) else 0.5


@dataclass(frozen=True, eq=False)
class Operation(Expression):
    """One of `OPERATIONS`, on constants and other expressions."""

    name: str
    operands: tuple[Cell, ...]

    def __post_init__(self) -> None:
        if self.height > MOST_NESTING:
            raise InputError(f"Arithmetic on free parameters may nest at most {MOST_NESTING} steps deep.")

    @cached_property
    def height(self) -> int:
        return 1 + max((x.height for x in self.operands if isinstance(x, Operation)), default=0)
