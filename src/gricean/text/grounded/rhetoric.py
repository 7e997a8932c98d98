"""The default listener's three questions, and how a model's answers become (RSA)² tables.

    story            → meaning    P(m|c), what the story leads one to expect
    story and remark → meaning    f_r(c,m,u), what the words would mean under each strategy
    story            → remark     w_r(c,u), how well each strategy suits these words in this story

    P(m, r | c, u)  ∝  w_r(c,u) · f_r(c,m,u) · P(m|c)

Each method here takes a model's logits, as pairs × outputs, and gives log weights.
"""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np

from gricean.text.backends.pair_model import CONTRADICTION, ENTAILMENT, NEUTRAL
from gricean.text.backends.weights import FORMAT_1_FORMS, QuestionForm, Weights
from gricean.text.scenarios.scenario import Scenario

LONG_STORY = 2000
"""Characters: about as many as fit in an entailment model's window."""

STORY_AND_REMARK = 1600
"""Characters: as many as leave room in that window for a meaning."""


def story_of(scenario: Scenario) -> str:
    return f"{scenario.context} {scenario.after}".strip()


def story_beside(story: str, utterance: str) -> str:
    """As much of the story's end as f_r can read together with the utterance, in whole words."""
    excess = len(story) + len(utterance) - STORY_AND_REMARK
    return story if excess <= 0 else story[excess:].partition(" ")[2]


class Rhetoric(Protocol):
    strategies: tuple[str, ...]
    forms: Mapping[str, QuestionForm]

    def prior(self, story_meaning: Any) -> Any: ...

    def functions(self, remark_meaning: Any) -> Any:
        """f_r, with meanings and then strategies as the last two axes."""

    def weights(self, story_remark: Any, has_story: bool) -> Any: ...

    def relevance(self, story_remark: Any) -> Any:
        """The log odds that a passage bears on the remark."""


class Learned:
    """With learned weights, the model has an output for each quantity."""

    def __init__(self, weights: Weights) -> None:
        self.strategies, self.forms = weights.strategies, weights.forms

    def prior(self, story_meaning: Any) -> Any:
        return story_meaning[..., 0]

    def functions(self, remark_meaning: Any) -> Any:
        return remark_meaning

    def weights(self, story_remark: Any, has_story: bool = True) -> Any:
        return story_remark[..., 1:]

    def relevance(self, story_remark: Any) -> Any:
        return story_remark[..., 0]


class Untrained:
    """Without learned weights: a remark entails its literal meaning and contradicts its ironic one."""

    strategies: tuple[str, ...] = ("literal", "irony")
    forms: Mapping[str, QuestionForm] = FORMAT_1_FORMS

    def prior(self, story_meaning: Any) -> Any:
        """entailment / (entailment + contradiction)."""
        return -np.logaddexp(0, story_meaning[..., CONTRADICTION] - story_meaning[..., ENTAILMENT])

    def functions(self, remark_meaning: Any) -> Any:
        return log_softmax(log_softmax(remark_meaning)[..., [ENTAILMENT, CONTRADICTION]], axis=-2)

    def weights(self, story_remark: Any, has_story: bool) -> Any:
        """P(irony) rises from 0.3 to 0.7 with the probability that the story contradicts the remark."""
        against = np.exp(log_softmax(story_remark)[..., CONTRADICTION]) * has_story
        irony = 0.3 + 0.4 * against
        return np.log(np.stack([1 - irony, irony], axis=-1))

    def relevance(self, story_remark: Any) -> Any:
        related = np.logaddexp(story_remark[..., ENTAILMENT], story_remark[..., CONTRADICTION])
        return related - story_remark[..., NEUTRAL]


def log_softmax(logits: Any, axis: int = -1) -> Any:
    return logits - np.logaddexp.reduce(logits, axis=axis, keepdims=True)
