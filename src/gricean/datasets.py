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
    text: str
    numbers: str
    participant: str = ""
    """A column of real worker identifiers, which become 1, 2, 3, ... in order of appearance."""
    optional: str = ""
    """Columns of text whose cells may be empty."""


@dataclass(frozen=True)
class Study:
    commit: str
    files: tuple[File, ...]


CIRCA_HASHES = (
    "5d213aa58040bda8548630a28c4166d0cc5586a3c18b45d14e2ffec6d79397d7",
    "ba692a40633613cffa7a598860dba9ad1141379bd56b40b6fc0dd39af3babe09",
    "353145d1d11a60b142a55a268c1859be3e38ebcaf6561702e8bdad2a5d607a67",
    "98d0e5362f56450eb944f5ac904116e95a0e6c0890638cf28e587fe7f09cd97a",
    "0ff9301dc32774e89bb8c7870b24909b75e75d8c6ea3e2fccea8ea664d2edc38",
    "f1033a45ca6d1d42276172bd6dc07178fae54522f8059a32b35b3ea2cae0da57",
    "2f3d5936777475f3316d663e60d0b2575d22ff53feda6e98987043c7ee56e2eb",
    "d278e8d1c9d97365e61346cc808812770af6c79a56f4fb6302a107abdf306c17",
    "d094aeea7e0ee1f06bb16e811fc68404272cb22ea0cc2a8941eb741357015f81",
    "8584383fcae96ce81e23d6b63960da51c44789798a1d5a3f6be23cebab6be280",
)

STUDIES = {
    "kao2014-numbers": Study(
        "jeaneis/hyperbole/84d0415538cca3f8b495b29c9937c06dad83a25f",
        (
            File(
                "experiment1-normalized.csv",
                "paper/pnas2014/Data/Experiment1/experiment1-normalized.csv",
                "a0668c7b3f0f5f55236152324af4466fa35c336d33c78647f474cf314d1b5d2f",
                text="domain utteranceType stateType",
                numbers="workerID utterance utteranceExact utteranceRounded state stateRounded stateProb "
                "affectProb order",
            ),
            File(
                "experiment2-raw.csv",
                "paper/pnas2014/Data/Experiment2/experiment2-raw.csv",
                "0dcc9af007953072a8bdee44eb97e2a0e72c9303895bf5b778cd8acaae6bdd89",
                text="domain utteranceType stateType",
                numbers="workerID utteranceExact utteranceRounded stateExact stateRounded affectProb order",
            ),
            File(
                "experiment3a-normalized.csv",
                "paper/pnas2014/Data/Experiment3a/experiment3a-normalized.csv",
                "a84aee2fa4bc76bd24ce7acfffac07ba2b15989c8537c6ad3881bd5cff2755bd",
                text="domain stateType",
                numbers="workerID state stateRounded stateProb order",
            ),
            File(
                "experiment3b-raw.csv",
                "paper/pnas2014/Data/Experiment3b/experiment3b-raw.csv",
                "82225bcc9dbbc6055c98896a8c711f55fbe788a61563768bf4b8916ef6497db4",
                text="domain stateType",
                numbers="workerID stateRounded affectProb order",
            ),
            File(
                "output-0.13.txt",
                "code/model/PNASModel/ParsedOutput/output-0.13.txt",
                "d73b07ec001663f089edb27149a97c6e9d3c5b4308a72d1a20b22a4f07257908",
                text="domain",
                numbers="utterance state affect probability",
            ),
        ),
    ),
    "kao2015-weather": Study(
        "justinek/irony/ffbbae457abd2eb3fedfc03596085068199d4edd",
        (
            File(
                "priors.csv",
                "data/priors/long.csv",
                "744a8afcae80de922b1070ba622a37892f3f17062d298a233ca2dd2aecb31cd7",
                text="imageCategory",
                numbers=f"workerID order imageID stateRating {EMOTIONS}",
            ),
            File(
                "interpretation.csv",
                "data/interpretation/long_askIrony.csv",
                "1821e9e86335eb3069e4cc2689160e57d7011e2f3ff30aea84888936de0429aa",
                text="imageCategory utterance",
                numbers=f"workerID order imageID ironyRating stateRating {EMOTIONS}",
            ),
        ),
    ),
    "yoon2020-politeness": Study(
        "ejyoon/polite_speaker/8813932d98090ed2892598c231e496eb06a7ee6b",
        (
            File(
                "literal_semantics.csv",
                "02_analysis/01_data/literal_semantics.csv",
                "84e2853a267aac9f9d704bb7552c32aa8524e765ea1706463b91f9b183f90d87",
                text="item positivity utterance",
                numbers="trial state judgment",
                participant="subid",
            ),
            File(
                "speaker_production.csv",
                "02_analysis/01_data/speaker_production.csv",
                "45caf313a423ed0d59610dd9c2cef5e7e0c7e7e87335508e5ae12e876fa12de0",
                text="item goal true_state positivity utterance",
                numbers="trial",
                participant="subid",
            ),
        ),
    ),
    "kao2014-metaphor": Study(
        "justinek/metaphors/e2abdc134a035844cf7f4f03ec035c10d7998639",
        (
            File(
                "features.csv",
                "Data/FeaturePriorExp/feature-antonym-list.csv",
                "5aec203ce069a943c929ad519d388861562fdaf0ef4d9d4c67380d3a1e350965",
                text="animal feature antonym",
                numbers="categoryID featureNum",
            ),
            File(
                "feature-sets.csv",
                "Data/FeaturePriorExp/featureSetMapping.csv",
                "efc2dc3aa94ebf750dabde28c8fa1969fdea11ac431056f09554493ca69c1930",
                text="",
                numbers="featureSetNum f1 f2 f3",
            ),
            File(
                "priors-raw.csv",
                "Data/FeaturePriorExp/data60-set-long.csv",
                "dc91fa2fe5775dbb5ed176621504753e88bad524cf666cf60011bd3b522d6dfb",
                text="animal name",
                numbers="categoryID order a_1 a_2 a_3 a_4 a_5 a_6 a_7 a_8 p_1 p_2 p_3 p_4 p_5 p_6 p_7 p_8",
                participant="workerid",
            ),
            File(
                "priors.csv",
                "Data/FeaturePriorExp/featurePriors-set.csv",
                "3aaea1efe40817137d9c03a5a1aeeccb2d29e7b78e3d44384fdca0541de3c27c",
                text="animal type",
                numbers="categoryID featureSetNum N normalizedProb sd se ci",
            ),
            File(
                "interpretation.csv",
                "Data/MetaphorExp/data49-long.csv",
                "ece507a97790a055c212a665b90f58f13318afb2153dc5292168906547aac3fe",
                text="speaker animal f1 f2 f3",
                numbers="categoryID order condition f1prob f2prob f3prob",
                participant="workerid",
            ),
        ),
    ),
    "degen2020-reference": Study(
        "thegricean/RE_production/435419e7c68dd58fc1082602365a1a05e587aafd",
        (
            File(
                "bda_data.json",
                "models/bdaInput/colorSize/bda_data.json",
                "3a312a74df6bdf20df0016ef9137005a691a0812c3885bc931badb26c88aeab9",
                text="gameid condition size color item response context",
                numbers="roundNum",
            ),
        ),
    ),
    "degen2015-wonky": Study(
        "thegricean/wonky_worlds/827ba46f58f18a62d67bbf8c05835bfe590a7b8c",
        (
            File(
                "comprehension_gan.csv",
                "data/comprehension_gan.csv",
                "d39579a9d72fb3198127a4a662ca39a9a78bd8b0ab8ddffc051850e89487dd0d",
                text="Item quantifier",
                numbers="workerid response",
            ),
            File(
                "priors_fourstep_smoothed.csv",
                "data/priors_fourstep_smoothed.csv",
                "624258bcca93e8ba3e8a97d3900131878df4b5072cfdf041095315531c056537",
                text="Item",
                numbers=" ".join(map(str, range(16))),
            ),
        ),
    ),
    "scenarios": Study(
        "nightingal3/Fig-QA/fb638f847fb6ef0f336c6f6fd71a3a5311d0b48b",
        (
            File(
                "figqa-train.csv",
                "data/filtered/train.csv",
                "f57d6de4f04cf833058181bf639002d450a2788dcceb0a938440078f570cc839",
                text="startphrase ending1 ending2",
                numbers="labels qid",
            ),
        ),
    ),
    "isarcasm": Study(
        "iabufarha/iSarcasmEval/dfc708b53bde1bb571abfb5692f63231c2232195",
        (
            File(
                "train.En.csv",
                "train/train.En.csv",
                "fde737b69caffbcf81ebe79858ad16ac21881573c308343cd5219c4f7a800ae7",
                text="",
                numbers="sarcastic",
                optional="tweet rephrase",
            ),
            File(
                "task_A_En_test.csv",
                "test/task_A_En_test.csv",
                "0ea25619ca3358ecc8440daac1b9bba4d18455bf5b76d874d8dd6a959e72fc49",
                text="text",
                numbers="sarcastic",
            ),
            File(
                "task_C_En_test.csv",
                "test/task_C_En_test.csv",
                "1f934af81da0e42ce2e7fbde3ccb348a655bd2b8f16301d16d735cf366f94319",
                text="text_0 text_1",
                numbers="sarcastic_id",
            ),
        ),
    ),
    "hypo": Study(
        "NiSc91/HyperboleProbe/55151fb424934b005bbde0a2a4ebfee04290479a",
        (
            File(
                "HYPO.tsv",
                "HYPO.tsv",
                "cf1c05a4bb3149e63cfc9b7e4bce8d356e0a0ec5dc44e4fe7c2f796ec3056578",
                text="HYPO PARAPHRASES",
                numbers="",
                optional="'MINIMAL UNITS CORPUS'",
            ),
        ),
    ),
    "circa": Study(
        "NakuraMino/IndirectAnswers/112a34f3c629e24bd061f1ce5cbc92ed057b496f",
        tuple(
            File(
                f"scenario{number}.tsv",
                f"data/CIRCA/unmatched/scenario{number}/circa-data-test.tsv",  # all of that situation's rows
                sha256,
                text="context question-X answer-Y",
                numbers="id",
                optional="goldstandard1",
            )
            for number, sha256 in enumerate(CIRCA_HASHES)
        ),
    ),
    "mustard": Study(
        "soujanyaporia/MUStARD/b34b5134beeec42a36cdac79330637de9cc9894e",
        (
            File(
                "sarcasm_data.json",
                "data/sarcasm_data.json",
                "ec9533032c5f143f197cb5fa5d4b29ab9bf56a20b0dc05d5b31d052f5957d39c",
                text="utterance speaker context context_speakers",
                numbers="sarcasm",
            ),
        ),
    ),
    "banking77": Study(
        "PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b",
        tuple(
            File(f"{split}.csv", f"banking_data/{split}.csv", sha256, text="text category", numbers="")
            for split, sha256 in {
                "train": "b06e26ac675513959a63135f11b94ea7786ed02da65db93a5650d8838cbc664b",
                "test": "d12d6e3bc4c3103966ae786dc435913c0c563dfa328f5a3646d0e62cfeeb474d",
            }.items()
        ),
    ),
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
    """One of `NAMES`, such as "kao2015-weather/priors". A study with one table needs only its own name.

    `data`, or else the variable GRICEAN_DATA, names a folder with a subfolder for each study, whose files are
    read as they are. Without either, the file is downloaded into gricean's cache.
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
    gaps = {"keep_default_na": False, "na_values": ["", "NA"]}  # None is a quantifier
    return pd.read_csv(path, usecols=lambda name: name in wanted, index_col=False, **gaps, **dialect)


def _stripped(cell: object) -> object:
    return cell if isinstance(cell, list) else str(cell).strip()
