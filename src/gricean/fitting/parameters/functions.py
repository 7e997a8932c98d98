"""The arguments of a user's own function, which a fit calls with JAX's arrays."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from gricean.core.errors import InputError
from gricean.fitting.parameters.expressions import Free


def free_arguments(function: Callable[..., Any]) -> dict[str, Free]:
    """The arguments that default to a `Free`."""
    arguments = inspect.signature(function).parameters.values()
    return {argument.name: argument.default for argument in arguments if isinstance(argument.default, Free)}


def required_arguments(function: Callable[..., Any], skipped: int = 0) -> list[str]:
    """The names of the arguments that have no default, apart from the first few."""
    arguments = list(inspect.signature(function).parameters.values())[skipped:]
    named = (x for x in arguments if x.kind not in (x.VAR_POSITIONAL, x.VAR_KEYWORD))
    return [argument.name for argument in named if argument.default is argument.empty]


@contextmanager
def differentiable(owner: str) -> Iterator[None]:
    """Explain JAX's errors about code that it cannot differentiate."""
    from jax.errors import JAXTypeError

    try:
        yield
    except JAXTypeError as error:
        raise InputError(
            f"{owner} cannot be differentiated. Use jax.numpy in place of numpy and math, jax.numpy.where in "
            "place of `if`, and give each Free as the default of an argument."
        ) from error
