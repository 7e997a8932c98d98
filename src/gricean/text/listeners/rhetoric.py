"""The default listener's three questions, and how a model's answers become (RSA)² tables.

    story  → meaning    P(m|c), what the story leads one to expect
    remark → meaning    f_r(m,u), what the words would mean under each strategy
    story  → remark     w_r(c,u), how well each strategy suits these words in this story

    P(m, r | c, u)  ∝  w_r(c,u) · f_r(m,u) · P(m|c)

Each function here takes a model's logits, with the pairs along the leading axes, and gives log weights.
"""

from typing import Any, Protocol

import numpy as np

from gricean.text.backends.entailment import CONTRADICTION, ENTAILMENT, NEUTRAL
from gricean.text.scenario import STRATEGIES, Scenario

LONG_STORY = 2000
"""Characters: about as many as fit in an entailment model's window."""


def story_of(scenario: Scenario) -> str:
    return f"{scenario.context} {scenario.after}".strip()


def remark_of(scenario: Scenario, words: str | None = None) -> str:
    return f'{scenario.speaker} says: "{words or scenario.utterance}"'


class Rhetoric(Protocol):
    strategies: tuple[str, ...]

    def prior(self, story_meaning: Any) -> Any: ...

    def functions(self, remark_meaning: Any) -> Any:
        """f_r, with meanings and then strategies as the last two axes."""

    def weights(self, story_remark: Any, has_story: bool) -> Any: ...

    def relevance(self, story_remark: Any) -> Any:
        """The log odds that a passage bears on the remark."""


class Learned:
    """With learned weights, the model has an output for each quantity."""

    strategies: tuple[str, ...] = STRATEGIES

    def prior(self, story_meaning: Any) -> Any:
        return story_meaning[..., 0]

    def functions(self, remark_meaning: Any) -> Any:
        return remark_meaning[..., 1:7]

    def weights(self, story_remark: Any, has_story: bool) -> Any:
        return story_remark[..., 7:13]

    def relevance(self, story_remark: Any) -> Any:
        return story_remark[..., 13]


class Untrained:
    """Any entailment model as it comes: words entail the literal meaning and contradict the ironic one."""

    strategies: tuple[str, ...] = ("literal", "irony")

    def prior(self, story_meaning: Any) -> Any:
        """entailment / (entailment + contradiction)."""
        return -np.logaddexp(0, story_meaning[..., CONTRADICTION] - story_meaning[..., ENTAILMENT])

    def functions(self, remark_meaning: Any) -> Any:
        return log_softmax(log_softmax(remark_meaning)[..., [ENTAILMENT, CONTRADICTION]], axis=-2)

    def weights(self, story_remark: Any, has_story: bool) -> Any:
        """Literal, unless the story speaks against the remark."""
        against = np.exp(log_softmax(story_remark)[..., CONTRADICTION]) * has_story
        irony = 0.3 + 0.4 * against
        return np.log(np.stack([1 - irony, irony], axis=-1))

    def relevance(self, story_remark: Any) -> Any:
        return (
            np.logaddexp(story_remark[..., ENTAILMENT], story_remark[..., CONTRADICTION])
            - story_remark[..., NEUTRAL]
        )


def log_softmax(logits: Any, axis: int = -1) -> Any:
    return logits - np.logaddexp.reduce(logits, axis=axis, keepdims=True)
