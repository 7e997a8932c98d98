"""Helpers that hide the differences between NumPy, JAX and PyTorch arrays."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any
"""A NumPy, JAX or PyTorch array."""


def is_numpy(array: object) -> bool:
    return isinstance(array, np.ndarray | np.generic)


def is_foreign(array: object) -> bool:
    """Whether this is an array of another library, which may carry gradients."""
    return not is_numpy(array) and (hasattr(array, "__array_namespace__") or hasattr(array, "requires_grad"))


def namespace(array: Array) -> Any:
    """The array API functions for this array."""
    if is_numpy(array):
        return np
    from array_api_compat import array_namespace

    return array_namespace(array)


def together(arrays: Sequence[Array]) -> tuple[Any, Sequence[Array]]:
    """A common namespace for the arrays, and the arrays. NumPy's are converted to any other library's."""
    leader = next((array for array in arrays if not is_numpy(array)), None)
    if leader is None:
        return np, arrays
    return namespace(leader), [like(leader, array) if is_numpy(array) else array for array in arrays]


def like(leader: Array, array: Array) -> Array:
    """A NumPy array in the library of `leader`, on its device and, if it holds floats, in its precision."""
    if is_numpy(leader):
        return array
    from array_api_compat import device

    dtype = leader.dtype if array.dtype.kind == "f" else None
    return namespace(leader).asarray(np.array(array), dtype=dtype, device=device(leader))


def floating(array: Array) -> Array:
    """The array as real numbers, copied only if it holds something else."""
    xp = namespace(array)
    return array if xp.isdtype(array.dtype, "real floating") else array * 1.0


def without_gradient(array: Array) -> Array:
    """The same values, as a constant."""
    if is_numpy(array):
        return array
    return array.detach() if hasattr(array, "detach") else import_module("jax.lax").stop_gradient(array)


def concrete(array: Array) -> np.ndarray | None:
    """The values in NumPy, or None under a trace such as `jax.jit`, where they are not known yet."""
    try:
        if hasattr(array, "detach"):
            array = array.detach().cpu()
            array = array.float() if array.element_size() == 2 else array  # NumPy has no bfloat16
        return np.asarray(array)
    except (TypeError, RuntimeError):
        return None
