"""Running the graphs with ONNX Runtime: one thread for each batch, and one pool of memory for all."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

import numpy as np
import onnxruntime

from gricean.core.threads import thread_count
from gricean.text.backends.conversion import GRAPHS
from gricean.text.backends.weights import Tensors

Item = TypeVar("Item")
Session = Any


def session_of(graph: str, tensors: Tensors) -> Session:
    """The graph of this name, filled with its tensors. It runs on the thread that calls it."""
    return _session(graph, tensors, unsigned=_sums_saturate())


def _session(graph: str, tensors: Tensors, unsigned: bool) -> Session:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level, options.enable_mem_pattern = 1, 3, False
    entries = {"use_env_allocators": True, "use_device_allocator_for_initializers": True}
    for name, is_on in (entries | {"x64quantprecision": unsigned}).items():
        options.add_session_config_entry(f"session.{name}", str(int(is_on)))
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(tensor) for tensor in tensors.values()]
    options.add_external_initializers(list(tensors), values)
    _set_up()
    return onnxruntime.InferenceSession(
        (GRAPHS / f"{graph}.onnx").read_bytes(), options, ["CPUExecutionProvider"]
    )


@cache
def _set_up() -> None:
    """With a pool each, the blocks would hold gigabytes; with none, they would run at half the speed."""
    onnxruntime.disable_telemetry_events()
    kinds = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    with suppress(RuntimeError):  # the user's program has registered a pool already
        onnxruntime.create_and_register_allocator(onnxruntime.OrtMemoryInfo("Cpu", *kinds), None)


@cache
def _sums_saturate() -> bool:
    """Whether this processor adds 8-bit products in 16 bits, as x86 does without VNNI.

    ONNX Runtime then needs unsigned weights to be exact. Elsewhere they would halve the speed for nothing.
    """
    tensors = {
        "weight": np.full((64, 16), 127, np.int8),
        "scale": np.ones(16, "f"),
        "bias": np.zeros(16, "f"),
    }
    [sums] = _session("linear", tensors, unsigned=False).run(None, {"states": np.ones((2, 4, 64), "f")})
    return not np.allclose(sums, 64 * 127, rtol=0.01)


def in_threads(function: Callable[[Item], Any], items: Sequence[Item]) -> Iterable[Any]:
    if len(items) == 1:
        return map(function, items)
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(function, items))
