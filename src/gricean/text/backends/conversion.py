"""The default model's weights, with adapters merged in, as the 8-bit tensors that its graphs take."""

import hashlib
import warnings
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import safetensors.numpy

from gricean.core.errors import InputError
from gricean.files import replacing
from gricean.files.cache import cache_folder
from gricean.text.backends.weights import SCALE, Tensors, within

GRAPHS = Path(__file__).with_name("graphs")
VERSION = 1
"""Part of a converted block's name, with the graph and its ranges. Raise it when `converted` changes."""
ATTENTION = tuple(f"attention.self.{name}_proj" for name in ("query", "key", "value"))
SAME_INPUT = {
    "attention.self": ATTENTION,
    **{name: (name,) for name in ("attention.output.dense", "intermediate.dense", "output.dense")},
}
"""Each input that is quantised, and the linear layers that read it."""


def converted_folder() -> Path:
    return cache_folder() / "converted"


def block_name(number: int) -> str:
    """What the names of a block's tensors start with."""
    return f"deberta.encoder.layer.{number}."


def converted(
    published: Tensors, adapters: Sequence[Tensors], ranges: Tensors, distances: np.ndarray
) -> Tensors:
    """One block's tensors for block.onnx. `distances` are the embeddings of relative positions.

    Each channel of an input is divided by its `_smoothing`, and its weights are multiplied by that. The
    weights of each output then get a scale of their own.
    """
    tensors = {name: tensor.astype(np.float32) for name, tensor in published.items()}
    for adapter in adapters:
        for layer in (name.removesuffix(".up") for name in adapter if name.endswith(".up")):
            try:
                up, down = (adapter[f"{layer}.{part}"].astype(np.float32) for part in ("up", "down"))
                tensors[f"{layer}.weight"] += (SCALE * up) @ down
            except (KeyError, ValueError):
                raise InputError(f"The weights are damaged: {layer} does not fit the model.") from None
    for layer in ATTENTION[:2]:
        table = distances @ tensors[f"{layer}.weight"].T + tensors[f"{layer}.bias"]
        tensors[f"{layer}.distances"] = table.astype(np.float16)
    for name, layers in SAME_INPUT.items():
        weights = np.max([np.abs(tensors[f"{layer}.weight"]).max(0) for layer in layers], axis=0)
        smoothing = _smoothing(ranges[layers[-1]].astype(np.float32), weights, name == "output.dense")
        tensors[f"{name}.smoothing"] = 1 / smoothing
        for layer in layers:
            weight = tensors[f"{layer}.weight"] * smoothing
            tensors[f"{layer}.scale"] = scale = np.abs(weight).max(1).clip(1e-12) / 127
            tensors[f"{layer}.weight"] = np.ascontiguousarray(
                np.rint(weight / scale[:, None]).astype(np.int8).T
            )
    return tensors


def _smoothing(inputs: np.ndarray, weights: np.ndarray, after_gelu: bool) -> np.ndarray:
    """A factor for each channel, from the usual sizes of its inputs and weights, after SmoothQuant.

    A few channels are far larger than the rest, and would leave those no precision. After GELU no channel may
    grow, since the graph counts on its floor.
    """
    if after_gelu:
        return np.asarray(np.sqrt(inputs / np.median(inputs)).clip(1))
    return np.asarray((inputs + 0.1 * inputs.mean()) ** 0.8 / (weights + 0.1 * weights.mean()) ** 0.2)


def block_key(revision: str, number: int, adapters: Sequence[Tensors]) -> str:
    """A name for a converted block. Questions and weights files that do not change the block share it."""
    digest = hashlib.sha256(f"{revision} {graphs_digest()}".encode())
    for name, tensor in (item for adapter in adapters for item in sorted(adapter.items())):
        digest.update(name.encode() + tensor.tobytes())
    return f"block-{number}-{digest.hexdigest()[:24]}"


@cache
def graphs_digest() -> str:
    content = b"".join(file.read_bytes() for file in sorted(GRAPHS.iterdir()))
    return f"{VERSION}-{hashlib.sha256(content).hexdigest()[:16]}"


def ranges_of(number: int) -> Tensors:
    """The usual size of each channel of each input in a block, as training/export.py measured it."""
    return within(safetensors.numpy.load_file(GRAPHS / "ranges.safetensors"), block_name(number))


def stored(key: str) -> Tensors | None:
    """The block as it was kept, or None if it is absent or fails its checksum."""
    path = converted_folder() / f"{key}.npz"
    with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), path.open("rb") as file:
        return dict(np.load(file))
    return None


def store(key: str, tensors: Tensors) -> None:
    """Keep the block, whole or not at all, so that an interruption or a second process does no harm."""
    try:
        converted_folder().mkdir(parents=True, exist_ok=True)
        with replacing(converted_folder() / f"{key}.npz") as file:
            np.savez(file.buffer, allow_pickle=False, **tensors)
    except (OSError, InputError):
        warnings.warn(f"Cannot write to {converted_folder()}, so every run converts the model.", stacklevel=1)
