"""The choices that a user makes about a listener, under the names of the command line's options."""

import os
import warnings
from collections.abc import Collection, Iterable
from dataclasses import dataclass, fields
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from gricean.core.errors import InputError, unknown
from gricean.text.backends.language_model import labels

if TYPE_CHECKING:
    from gricean.text.scenario import Scenario

ENTAILMENT_METHODS = ("grounded", "entailment", "prior")
PRAGMATIC_METHODS = ("rsa", "rsa2", "rsa2-argmax", "clusters")
LANGUAGE_MODEL_METHODS = ("direct", *PRAGMATIC_METHODS)
METHODS = ENTAILMENT_METHODS + LANGUAGE_MODEL_METHODS

ABLATED = {"prior": ("grounded", "prior", *PRAGMATIC_METHODS), "utterance-prior": PRAGMATIC_METHODS}
"""For each prior that can be left out, the methods that use it."""
ABLATIONS = tuple(ABLATED)
CHOICES = {
    "method": METHODS,
    "precision": ("float32", "bfloat16", None),
    "alternatives_from": ("context", "meanings"),
}
RANGES = {
    "depth": (0, 1000),
    "seed": (0, 2**32 - 1),
    "alternatives": (1, 1000),
    "orders": (1, 1000),
    "clusters": (1, 100),
}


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
    paraphrase: bool = True

    # The paper's listeners
    server: str | None = None
    alternatives_model: str | None = None
    alternatives: int = 50
    alternatives_from: Literal["context", "meanings"] = "context"
    orders: int = 10
    clusters: int = 4
    prompts: Path | None = None
    without: tuple[Literal["prior", "utterance-prior"], ...] = ()

    def __post_init__(self) -> None:
        def keep(name: str, value: object) -> None:
            object.__setattr__(self, name, value)

        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise unknown(name, getattr(self, name), filter(None, choices))
        for name in RANGES:
            if name != "depth" or self.depth is not None:
                keep(name, _whole(name, getattr(self, name)))
        for name in ("model", "generator", "alternatives_model", "server", "device"):
            keep(name, _name(name, getattr(self, name)))
        for name in ("weights", "prompts"):
            keep(name, _path(name, getattr(self, name)))
        without = [self.without] if isinstance(self.without, str) else list(self.without or ())
        if strange := [part for part in without if part not in ABLATIONS]:
            raise unknown("ablation", strange[0], ABLATIONS)
        keep("without", tuple(part for part in ABLATIONS if part in without))

    def check_readable(self, scenario: "Scenario") -> None:
        """Refuse, before any model loads, a scenario that the method cannot read."""
        if not scenario.meanings and self.method not in ("grounded", "entailment"):
            raise InputError(
                f"meanings: the method {self.method!r} chooses among candidates, and none is given."
            )
        if self.method in LANGUAGE_MODEL_METHODS:
            labels(len(scenario.meanings))  # refuses too many

    def check_used_by(self, methods: Collection[str]) -> None:
        """Refuse a model, file or server that none of these methods would use, and warn of an ablation."""
        for users, names in (
            (LANGUAGE_MODEL_METHODS, ("server", "alternatives_model", "prompts")),
            (ENTAILMENT_METHODS, ("strategy_only",)),
            (("grounded", "prior"), ("weights",)),
            (("grounded",), ("generator",)),
        ):
            given = [name for name in names if getattr(self, name)]
            if given and not set(users).intersection(methods):
                raise InputError(
                    f"{given[0].replace('_', '-')} applies to the methods {', '.join(users)} only."
                )
        for part in self.without:
            if not set(ABLATED[part]).intersection(methods):
                warnings.warn(f"There is no {part} to leave out of {', '.join(methods)}.", stacklevel=1)


SETTING_NAMES = tuple(field.name for field in fields(Settings))


def check_keywords(given: Iterable[str], known: Collection[str] = SETTING_NAMES) -> None:
    """Refuse a mistyped keyword, suggesting the nearest."""
    for name in given:
        if name not in known:
            raise unknown("keyword", name, known)


def _whole(name: str, value: object) -> int:
    low, high = RANGES[name]
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low} to the limit of {high:,}, not {value!r}.")
    return int(value)


def _name(name: str, value: object) -> str | None:
    if value is not None and not (isinstance(value, str | os.PathLike) and str(value).strip()):
        raise InputError(f"{name} must be a name, not {value!r:.60}.")
    return None if value is None else str(value)


def _path(name: str, value: object) -> Path | None:
    text = _name(name, value)
    return None if text is None else Path(text).expanduser()
