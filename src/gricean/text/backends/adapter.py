"""Learned weights for an entailment model: a low-rank change to its layers, and a new output layer."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import safetensors.torch
import torch
from torch import Tensor, nn

from gricean.core.errors import InputError

FORMAT = "gricean-listener/1"


@dataclass(frozen=True, eq=False)
class Adapter:
    """`tensors` holds LAYER.up and LAYER.down for each changed layer, and head.weight and head.bias."""

    tensors: Mapping[str, Tensor]
    model: str
    fingerprint: str

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            with safetensors.safe_open(path, "pt") as file:
                about = file.metadata() or {}
                if about.get("format") != FORMAT:
                    raise InputError(f"{path} does not hold weights that this `gricean train` writes.")
                tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        except (OSError, safetensors.SafetensorError) as error:
            raise InputError(f"Cannot read weights from {path}: {error}") from None
        return cls(tensors, about["model"], about["fingerprint"])

    def to_bytes(self) -> bytes:
        about = {"format": FORMAT, "model": self.model, "fingerprint": self.fingerprint}
        return safetensors.torch.save(dict(self.tensors), about)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(safetensors.torch.save(dict(self.tensors))).hexdigest()

    def check(self, network: nn.Module, name: str) -> None:
        if fingerprint(network) != self.fingerprint:
            raise InputError(f"These weights were learned for the model {self.model}, and {name} is another.")

    def merge_into(self, network: nn.Module) -> None:
        for name, layer in adaptable(network):
            up, down = (self.tensors[f"{name}.{part}"] for part in ("up", "down"))
            layer.weight.copy_(changed(layer.weight, up, down))


def changed(weight: Tensor, up: Tensor, down: Tensor) -> Tensor:
    return torch.addmm(weight, up.to(weight), down.to(weight), alpha=2)


def adaptable(network: nn.Module) -> Iterator[tuple[str, nn.Linear]]:
    """The linear layers of the numbered blocks."""
    for name, layer in network.named_modules():
        if isinstance(layer, nn.Linear) and any(part.isdigit() for part in name.split(".")):
            yield name, layer


def fingerprint(network: nn.Module) -> str:
    """A digest of some values of every parameter, the same in any precision and under any model name."""
    starts = {tuple(parameter.flatten()[:32].bfloat16().tolist()) for parameter in network.parameters()}
    return hashlib.sha256(repr(sorted(starts)).encode()).hexdigest()
