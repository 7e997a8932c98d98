"""The choices that a user makes about a listener, under the names of the command line's options."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

ENTAILMENT_METHODS = ("grounded", "entailment", "prior")
LANGUAGE_MODEL_METHODS = ("direct", "rsa", "rsa2", "rsa2-argmax", "clusters")
METHODS = ENTAILMENT_METHODS + LANGUAGE_MODEL_METHODS


@dataclass(frozen=True)
class Settings:
    """Everything that decides a reading. None stands for the method's own default."""

    method: str = "grounded"
    depth: int | None = None
    model: str | None = None
    device: str | None = None
    precision: Literal["float32", "bfloat16"] | None = None
    cache: bool = True
    seed: int = 0

    # The default listener
    weights: Path | None = None
    generator: str | None = None
    strategy_only: bool = False

    # The paper's listeners
    server: str | None = None
    alternatives_model: str | None = None
    alternatives: int = 50
    alternatives_from: Literal["context", "meanings"] = "context"
    orders: int = 10
    clusters: int = 4
    prompts: Path | None = None
    without: tuple[Literal["prior", "utterance-prior"], ...] = ()
