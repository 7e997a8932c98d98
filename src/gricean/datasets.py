"""Public experiments and labelled text: downloaded once from a pinned commit, checked by hash, and loaded.

>>> load("qing2015-reference/salience")
         object  count
0   blue_circle     71
1  green_square    139
2   blue_square     30

People collected these data. If you use a set, cite its paper; docs/paper.md and docs/model-card.md list them.
"""

import csv
import json
import os
import shlex
import tomllib
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import pandas as pd

from gricean.core.errors import GriceanError, InputError, listing, unknown
from gricean.files import Source
from gricean.files.cache import cache_folder

HOST = "https://raw.githubusercontent.com"
EMOTIONS = "sad disgusted angry neutral content happy excited"


@dataclass(frozen=True)
class File:
    """A table in a file, and the columns that are read from it. Those with personal details are not."""

    name: str
    upstream: str
    sha256: str
    text: str = ""
    numbers: str = ""
    participant: str = ""
    """A column of real worker identifiers, which become 1, 2, 3, ... in order of appearance."""
    optional: str = ""
    """Columns of text whose cells may be empty."""


@dataclass(frozen=True)
class Study:
    commit: str
    files: tuple[File, ...]


STUDIES = {
    name: Study(
        study["commit"], tuple(File(**{"name": Path(x["upstream"]).name} | x) for x in study["files"])
    )
    for name, study in tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")).items()
}

_FILES = {
    f"{folder}/{Path(file.name).stem}": (folder, file)
    for folder, study in STUDIES.items()
    for file in study.files
}

# Qing and Franke's counts were published in a text, not as files.
_OBJECTS = ("blue_circle", "green_square", "blue_square")
_COUNTS: dict[str, tuple[dict[str, tuple[str, ...]], list[int]]] = {
    "qing2015-reference/production": (
        {"object": _OBJECTS, "utterance": ("blue", "circle", "green", "square")},
        [9, 135, 0, 0, 0, 0, 119, 25, 63, 0, 0, 81],
    ),
    "qing2015-reference/comprehension": (
        {"utterance": ("blue", "square"), "object": _OBJECTS},
        [65, 0, 115, 0, 117, 62],
    ),
    "qing2015-reference/salience": ({"object": _OBJECTS}, [71, 139, 30]),
}

NAMES = (*_FILES, *_COUNTS)


def load(name: str, data: Source | None = None) -> pd.DataFrame:
    """The table `name` as a DataFrame: one of `NAMES`, such as "kao2015-weather/priors".

    A study with one table needs only its own name. `data`, or else the variable GRICEAN_DATA, names a folder
    with a subfolder for each study, whose files are read as they are. Without either, the file is downloaded
    into gricean's cache.
    """
    if name in STUDIES and len(files := STUDIES[name].files) == 1:
        name = f"{name}/{Path(files[0].name).stem}"
    if name not in NAMES:
        raise unknown("data set", name, NAMES)
    if name in _COUNTS:
        columns, counts = _COUNTS[name]
        return pd.DataFrame(product(*columns.values()), columns=list(columns)).assign(count=counts)
    study, file = _FILES[name]
    return _read(_copy(study, file, data) or _download(study, file), file)


def copies(data: Source | None = None) -> list[Path]:
    """The user's own files that `load` may read."""
    return [path for study, file in _FILES.values() if (path := _copy(study, file, data))]


def _copy(study: str, file: File, data: Source | None) -> Path | None:
    folder = data or os.environ.get("GRICEAN_DATA")
    return Path(folder).expanduser() / study / file.name if folder else None


def _download(study: str, file: File) -> Path:
    import pooch

    address = f"{HOST}/{STUDIES[study].commit}/{file.upstream}"
    folder = cache_folder() / "data" / study
    try:
        return Path(pooch.retrieve(address, f"sha256:{file.sha256}", file.name, folder))
    except ValueError as error:
        raise GriceanError(
            f"{address} is not the published file: its hash differs. It was not kept."
        ) from error
    except OSError as error:
        raise GriceanError(
            f"Cannot download {address} into {folder} ({type(error).__name__}). If you have a copy, save it "
            f"as DIR/{study}/{file.name}, and give --data DIR or set GRICEAN_DATA."
        ) from error


def _read(path: Path, file: File) -> pd.DataFrame:
    texts, numbers = file.text.split(), file.numbers.split()
    optional = shlex.split(file.optional)
    wanted = [*file.participant.split(), *texts, *numbers, *optional]
    try:
        frame = _table(path, wanted)
        if missing := [name for name in wanted if name not in frame.columns]:
            raise ValueError(f"it lacks the columns {listing(missing)}")
        if frame.empty or frame.drop(columns=optional).isna().any(axis=None):
            raise ValueError("it has no rows, or has empty cells")
        frame[numbers] = frame[numbers].apply(pd.to_numeric)
        for name in texts + optional:
            frame[name] = frame[name].fillna("").map(_stripped)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except ValueError as error:
        raise InputError(f"Cannot read {path}: {error}.") from error
    if file.participant:
        frame[file.participant] = pd.factorize(frame[file.participant])[0] + 1
    return frame


def _table(path: Path, wanted: list[str]) -> pd.DataFrame:
    if path.suffix == ".json":
        records = json.loads(path.read_bytes())
        return pd.DataFrame(list(records.values()) if isinstance(records, dict) else records).filter(wanted)
    dialect = {"sep": "\t", "quoting": csv.QUOTE_NONE} if path.suffix == ".tsv" else {}
    gaps = {"keep_default_na": False, "na_values": ["", "NA"]}  # "None" is a word here, not a missing value
    return pd.read_csv(path, usecols=lambda name: name in wanted, index_col=False, **gaps, **dialect)


def _stripped(cell: object) -> object:
    return cell if isinstance(cell, list) else str(cell).strip()
