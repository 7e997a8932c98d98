"""The default listener's weights file: its strategies, its questions, and the tensors that answer them."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from string import Template
from typing import Any, Self

import numpy as np
import safetensors.numpy

from gricean.core.errors import InputError

FORMAT = "gricean-listener/2"

PRIOR, FUNCTION, STRATEGY = QUESTIONS = ("prior", "function", "strategy")
"""The three questions, which give P(m|c), f_r(c,m,u) and w_r(c,u)."""

SHARED = "shared"
SCALE = 2
"""An adapter changes a layer's weight by SCALE · up · down."""
PLACEHOLDERS = ("story", "speaker", "utterance", "masked_utterance", "meaning")
HANDLE, LINK = re.compile(r"(?<!\w)@\w+"), re.compile(r"\b(?:https?://|www\.)\S+")

Pair = tuple[str, str]
Tensors = Mapping[str, np.ndarray]


def masked(text: str) -> str:
    """The text with its handles and links replaced, as they are in published sets of posts.

    >>> masked("@GWRHelp thanks a lot https://t.co/x1")
    '@user thanks a lot http'
    """
    return HANDLE.sub("@user", LINK.sub("http", text))


@dataclass(frozen=True)
class QuestionForm:
    """How a question is put to an entailment model, and where its answer is read.

    The texts are templates over `PLACEHOLDERS`. `storyless`, if given, is the hypothesis where there is no
    story. The output layer reads the model's own summary of the pair, and the hypothesis's mean state after
    each of `layers`. Each of `exits` is a layer with an output layer of its own, for an early answer.

    >>> QuestionForm("$story", "$speaker: $utterance").pair("It rains.", "Al", "Lovely, $5!")
    ('It rains.', 'Al: Lovely, $5!')
    """

    premise: str
    hypothesis: str
    storyless: str | None = None
    layers: tuple[int, ...] = ()
    exits: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        for name in ("layers", "exits"):
            object.__setattr__(self, name, tuple(map(int, getattr(self, name))))
        for story in ("", "A story."):
            self.pair(story, "Someone")  # refuses an unknown placeholder

    def pair(self, story: str, speaker: str, utterance: str = "", meaning: str = "") -> Pair:
        """The premise and the hypothesis for these texts."""
        values = dict(zip(PLACEHOLDERS, (story, speaker, utterance, masked(utterance), meaning), strict=True))
        hypothesis = self.hypothesis if story else self.storyless or self.hypothesis
        return Template(self.premise).substitute(values).strip(), Template(hypothesis).substitute(values)


REMARK = '$speaker says: "$utterance"'
FORMAT_1_FORMS = {
    PRIOR: QuestionForm("$story", "$meaning"),
    FUNCTION: QuestionForm(REMARK, "$meaning"),
    STRATEGY: QuestionForm("$story", REMARK),
}
FORMAT_1_STRATEGIES = ("literal", "irony", "hyperbole", "understatement", "metaphor", "indirect")
FORMAT_1_ROWS = {PRIOR: [0], FUNCTION: [*range(1, 7)], STRATEGY: [13, *range(7, 13)]}


@dataclass(frozen=True, eq=False)
class Weights:
    """Low-rank changes to an entailment model's layers, and an output layer for each question.

    A tensor's name starts with a question, or with `shared` if it serves all three. Then comes LAYER.up or
    LAYER.down, where the layer's weight gains 2 · up · down; or head.weight or head.bias; or the same for
    exit.NUMBER. The prior has one output, and the function one for each strategy. The strategy question has
    the relevance of the story, and then one for each strategy. Its `thresholds`, if it has any, are for each
    exit the log odds of literal speech from which a remark may leave there.
    """

    model: str
    fingerprint: str
    strategies: tuple[str, ...]
    rank: int
    forms: Mapping[str, QuestionForm]
    tensors: Tensors

    @classmethod
    def read(cls, path: Path) -> Self:
        """The weights in a file of any format that gricean has written."""
        try:
            with safetensors.safe_open(path, "numpy") as file:
                about = file.metadata() or {}
                readers = {"gricean-listener/1": cls._from_format_1, FORMAT: cls._from_format_2}
                if (reader := readers.get(about.get("format", ""))) is None:
                    raise InputError(f"{path} does not hold weights that this `gricean train` writes.")
                weights = reader(about, {name: file.get_tensor(name) for name in file.keys()})  # noqa: SIM118
            weights._check()
        except InputError:
            raise
        except (OSError, safetensors.SafetensorError) as error:
            raise InputError(f"Cannot read weights from {path}: {error}") from None
        except (ValueError, TypeError, LookupError, AttributeError, StopIteration):
            raise InputError(
                f"The weights in {path} are damaged. Restore the file, or train again."
            ) from None
        return weights

    def to_bytes(self) -> bytes:
        """The file's content."""
        about = {"format": FORMAT, "listener": self._description, "checksum": self.checksum}
        return safetensors.numpy.save({n: np.ascontiguousarray(t) for n, t in self.tensors.items()}, about)

    @cached_property
    def checksum(self) -> str:
        """A SHA-256 digest of the description and of every tensor."""
        digest = hashlib.sha256(self._description.encode())
        for name, tensor in sorted(self.tensors.items()):
            digest.update(f"{name} {tensor.dtype} {tensor.shape}".encode() + tensor.tobytes())
        return digest.hexdigest()

    def of(self, owner: str) -> dict[str, np.ndarray]:
        """The tensors of one question, or the shared ones, without that part of their names."""
        return within(self.tensors, f"{owner}.")

    def not_for(self, model: str) -> InputError:
        """The error when another model than theirs is given these weights."""
        return InputError(f"These weights were learned for the model {self.model}, and {model} is another.")

    @property
    def _description(self) -> str:
        facts = {name: getattr(self, name) for name in ("model", "fingerprint", "strategies", "rank")}
        return json.dumps(facts | {"questions": {name: asdict(self.forms[name]) for name in QUESTIONS}})

    @classmethod
    def _from_format_2(cls, about: Mapping[str, str], tensors: Tensors) -> Self:
        facts: dict[str, Any] = json.loads(about["listener"])
        forms = {name: QuestionForm(**facts["questions"][name]) for name in QUESTIONS}
        strategies = tuple(facts["strategies"])
        weights = cls(facts["model"], facts["fingerprint"], strategies, facts["rank"], forms, tensors)
        if weights.checksum != about["checksum"]:
            raise ValueError("the checksum differs")
        return weights

    @classmethod
    def _from_format_1(cls, about: Mapping[str, str], tensors: Tensors) -> Self:
        """Format 1 has one adapter and one output layer for all three questions."""
        renamed = {f"{SHARED}.{name}": t for name, t in tensors.items() if not name.startswith("head.")}
        for question, rows in FORMAT_1_ROWS.items():
            renamed |= {f"{question}.{name}": tensors[name][rows] for name in ("head.weight", "head.bias")}
        downs = [tensor for name, tensor in tensors.items() if name.endswith(".down")]
        if not all(row.any() for down in downs for row in down):  # they start at random, so are never zero
            raise ValueError("a part is blank")
        return cls(about["model"], about["fingerprint"], FORMAT_1_STRATEGIES, 8, FORMAT_1_FORMS, renamed)

    def _check(self) -> None:
        count = len(self.strategies)
        outputs = [len(self.tensors[f"{question}.head.bias"]) for question in QUESTIONS]
        ranks = {len(tensor) for name, tensor in self.tensors.items() if name.endswith(".down")}
        finite = all(np.isfinite(tensor).all() for tensor in self.tensors.values())
        if outputs != [1, count, count + 1] or ranks - {self.rank} or not finite:
            raise ValueError("the tensors do not fit the description")


def within(tensors: Tensors, start: str) -> dict[str, np.ndarray]:
    """The tensors whose names start so, without that part of their names."""
    return {name.removeprefix(start): tensor for name, tensor in tensors.items() if name.startswith(start)}


def owned_by(owner: str, tensors: Tensors) -> dict[str, np.ndarray]:
    """The tensors under the names that they have in a file: the inverse of `Weights.of`."""
    return {f"{owner}.{name}": tensor for name, tensor in tensors.items()}
