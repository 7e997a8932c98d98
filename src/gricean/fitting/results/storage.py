"""Fitted models as JSON. A file holds data only, and can build nothing but the classes listed here.

`objects` lists each object once, after those that it refers to, as {"type": ..., field: value}. A value is a
JSON scalar, a list (for a tuple), {"object": position}, {"set": [...]}, {"number": "inf"} or
{"array": cells, "shape": [...], "kind": ...}. The last object is the "Fit" or, in version 1, the "Record".
"""

import hashlib
import json
from dataclasses import dataclass
from math import isfinite
from pathlib import Path
from typing import Any

import numpy as np

from gricean.core.arrays import concrete, is_foreign
from gricean.core.errors import InputError
from gricean.core.game import Game, Level, Prior, Questions, Term
from gricean.core.table import Axis, Table
from gricean.files import Source, replacing
from gricean.files.output import FITTED_MODEL
from gricean.fitting.effects import Effects, Regression
from gricean.fitting.kinds import FunctionModel, Kind
from gricean.fitting.parameters.expressions import Cell, Free, Operation
from gricean.fitting.parameters.tables import Layers, Output
from gricean.fitting.trials.layout import Layout
from gricean.fitting.trials.lookup import Lookup

FORMAT = "gricean fitted model"
VERSION = 2


@dataclass(frozen=True)
class FitRecord:
    """All that is kept of a fit. It holds no trial, and no participant's name."""

    kinds: tuple[Kind, ...]
    """With their parameters still free."""
    layouts: tuple[Layout, ...]
    effects: Effects
    numbers: tuple[Cell, ...]
    """Those that the tasks add: of lapses, links and rating scales."""
    point: np.ndarray
    estimates: tuple[tuple[Any, ...], ...]
    """For each parameter: its name, estimate, standard error, interval and note."""
    level: float
    log_likelihood: float
    responses: float
    converged: bool
    notes: tuple[str, ...]


def _from_version_1(
    game: Game, varying: tuple[str, ...], extras: tuple[Cell, ...], by: str = "participant", **rest: Any
) -> FitRecord:
    """Version 1 had one kind and one factor. Its `extras` ended with the spreads."""
    rest.pop("refinement", None)
    effects = Effects(tuple((name, by) for name in varying))
    return FitRecord((Kind(game),), effects=effects, numbers=extras, **rest)


FORMAT_NAMES: dict[str, tuple[Any, str]] = {
    "Fit": (
        FitRecord,
        "kinds layouts effects numbers point estimates level log_likelihood responses converged notes",
    ),
    "Record": (
        _from_version_1,
        "game layouts varying extras point estimates level log_likelihood responses converged notes "
        "by refinement",
    ),
    "Kind": (Kind, "model name depth"),
    "Effects": (Effects, "varying regressions latent"),
    "Regression": (Regression, "parameter column levels size"),
    "Layout": (
        Layout,
        "agent depth given response participant count rating slider likert noise lapse power meanings "
        "utterances strategy_posterior endorsed measure coding expected link",
    ),
    "Lookup": (Lookup, "variables entries"),
    "Game": (
        Game,
        "utterance meanings contexts semantics prior literal_prior levels inferred summed chosen strategy "
        "mixture questions beliefs offered",
    ),
    "Level": (Level, "depth alpha cost utterance_prior utility shares unscaled_cost"),
    "Prior": (Prior, "over weights"),
    "Questions": (Questions, "axis answers over_meanings"),
    "Term": (Term, "weight about value"),
    "Table": (Table, "axes values is_log"),
    "Axis": (Axis, "name labels"),
    "Free": (Free, "name start low high"),
    "Operation": (Operation, "name operands"),
    "Output": (Output, "layers cell"),
    "Layers": (Layers, "name inputs hidden outputs decay"),
}
"""The format's own names for each type and its fields. They never change. A field whose attribute is called
something else is written "field=attribute"."""

_TYPES = {kind: name for name, (kind, _) in FORMAT_NAMES.items()}
_KINDS = {"b": bool, "i": int, "f": float, "O": object}


def write(record: FitRecord, path: Source, inputs: list[Source]) -> None:
    functions = [kind.model for kind in record.kinds if isinstance(kind.model, FunctionModel)]
    if functions or any(layout.link for layout in record.layouts):
        raise InputError(
            "A saved fit holds no code, and this one needs your function. Keep it with pickle, or keep its "
            "estimates with .parameters.to_csv(path)."
        )
    encoder = _Encoder()
    encoder.encode(record)
    with replacing(path, inputs=inputs, kind=FITTED_MODEL) as file:
        lines = ",\n".join(json.dumps(entry, allow_nan=False) for entry in encoder.objects)
        about = f'"format": "{FORMAT}", "version": {VERSION}, "checksum": "{_checksum(encoder.objects)}"'
        file.write(f'{{{about}, "objects": [\n{lines}\n]}}\n')


def read(path: Source) -> FitRecord:
    """The record in a file. Damage shows as a LookupError, TypeError or ValueError."""
    try:
        document = json.loads(Path(path).expanduser().read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is not a fitted model saved by gricean.")
    if document["version"] not in range(1, VERSION + 1):
        raise InputError(
            f"{path} is in version {document['version']!r} of the format, and this gricean reads "
            f"up to version {VERSION}. Upgrade gricean."
        )
    found = _checksum(document["objects"])
    if document.get("checksum", found) != found:  # the first release wrote none
        raise ValueError("it was changed after it was saved")
    objects: list[Any] = []
    for entry in document["objects"]:
        stored = dict(entry)
        attributes = attributes_of(kind := stored.pop("type"))
        objects.append(FORMAT_NAMES[kind][0](**{attributes[x]: _decode(stored[x], objects) for x in stored}))
    if not isinstance(record := objects[-1], FitRecord):
        raise ValueError("it ends too soon")
    return record


def attributes_of(kind: str) -> dict[str, str]:
    """For each stored field of a type, the attribute that holds it."""
    return {field.partition("=")[0]: field.rpartition("=")[2] for field in FORMAT_NAMES[kind][1].split()}


def _checksum(objects: list[Any]) -> str:
    return hashlib.sha256(json.dumps(objects, sort_keys=True).encode()).hexdigest()


class _Encoder:
    def __init__(self) -> None:
        self.objects: list[dict[str, Any]] = []
        self._places: dict[Any, int] = {}

    def encode(self, value: Any) -> Any:
        if kind := _TYPES.get(type(value)):
            key = value if isinstance(value, Free | Layers) else id(value)
            if key not in self._places:
                attributes = attributes_of(kind)
                parts = {field: self.encode(getattr(value, name)) for field, name in attributes.items()}
                self._places[key] = len(self.objects)
                self.objects.append({"type": kind, **parts})
            return {"object": self._places[key]}
        if isinstance(value, np.ndarray) or is_foreign(value):
            array = np.asarray(concrete(value))
            cells = [self.encode(cell) for cell in array.ravel().tolist()]
            return {"array": cells, "shape": array.shape, "kind": array.dtype.kind}
        if isinstance(value, tuple | frozenset):
            items = [self.encode(item) for item in value]
            return items if isinstance(value, tuple) else {"set": sorted(items, key=repr)}
        return _scalar(value.item() if isinstance(value, np.generic) else value)


def _scalar(value: Any) -> Any:
    if isinstance(value, float) and not isfinite(value):
        return {"number": str(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    raise InputError(
        f"Cannot save the label {value!r}, a {type(value).__name__}. "
        "Labels in a saved model are strings, numbers, None, or tuples or frozensets of those."
    )


def _decode(value: Any, objects: list[Any]) -> Any:
    match value:
        case list():
            return tuple(_decode(item, objects) for item in value)
        case {"object": int(place)}:
            return objects[place]
        case {"set": list(items)}:
            return frozenset(_decode(items, objects))
        case {"number": str(text)}:
            return float(text)
        case {"array": list(cells), "shape": list(shape), "kind": str(kind)}:
            return np.fromiter(_decode(cells, objects), _KINDS[kind], len(cells)).reshape(shape)
    return value
