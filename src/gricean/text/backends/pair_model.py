"""What the default listener needs of an entailment model, whichever runtime computes it."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from gricean.text.backends.weights import Pair, Weights

DEFAULT_MODEL = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
DEFAULT_REVISION = "b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7"
DEFAULT_FINGERPRINT = "c6685001ac00ec1f9e0ef04ad4740710f3b7f3954847b2bad52f85f9a33698e9"

ENTAILMENT, NEUTRAL, CONTRADICTION = range(3)
"""The order of a model's own logits, whatever order its labels have."""


class PairModel(Protocol):
    """Scores pairs of a premise and a hypothesis."""

    name: str
    weights: Weights | None
    on_gpu: bool

    @property
    def identity(self) -> str:
        """Everything besides the pair and the question that affects a score."""

    def fingerprint(self) -> str:
        """A digest of the published parameters. Learned weights carry that of their model."""

    def score(self, pairs: Sequence[Pair], question: str, early: bool) -> Iterator[tuple[Pair, list[float]]]:
        """Each pair, in any order, with the question's logits; without `weights`, the model's own three.

        If `early`, a plainly literal remark may get its answer from one of the weights' exits.
        """
