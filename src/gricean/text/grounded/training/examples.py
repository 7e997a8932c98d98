"""Labelled scenarios as training examples: grouped in minimal pairs, with data augmentation."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from gricean.text.backends.weights import FUNCTION, PRIOR, STRATEGY
from gricean.text.grounded.rhetoric import story_of
from gricean.text.scenarios.labels import possible_strategies
from gricean.text.scenarios.pairs import PairKey, pair_ids
from gricean.text.scenarios.scenario import Scenario

PADDED_CHARACTERS = 700
PADDED, DISTRACTED, STORYLESS, ANONYMOUS, LOWER_CASE = 0.05, 0.25, 0.15, 0.15, 0.05
"""The probability of each kind of data augmentation."""


@dataclass(frozen=True)
class TrainingExample:
    """A scenario as the loss sees it.

    `strategies` are those that the labels allow. `readings` are (strategy, meaning) for the scenarios of its
    pair that have the same words. `distractor` is a story that has no bearing on it. `label_noise` is added
    to the label's probability in the loss, so that a label far less probable than that counts for little.
    """

    story: str
    speaker: str
    utterance: str
    meanings: tuple[str, ...]
    intended: str | None
    strategies: tuple[str, ...]
    readings: tuple[tuple[str, str], ...] = ()
    distractor: str = ""
    label_noise: float = 0.0

    @classmethod
    def of(cls, scenario: Scenario, strategies: Sequence[str]) -> Self:
        """The scenario as it stands. Candidates are dropped if none is marked as intended."""
        meanings = scenario.meanings if scenario.intended else ()
        intended = scenario.intended if meanings else None
        allowed = tuple(possible_strategies(scenario, strategies))
        return cls(story_of(scenario), scenario.speaker, scenario.utterance, meanings, intended, allowed)

    def teaches(self, question: str, strategies: Sequence[str]) -> bool:
        """Whether the labels say anything about the answer to this question."""
        return {
            PRIOR: bool(self.meanings and self.story),
            FUNCTION: bool(self.meanings),
            STRATEGY: len(self.strategies) < len(strategies),
        }[question]


def grouped(scenarios: Sequence[Scenario]) -> list[list[Scenario]]:
    """The scenarios of each minimal pair together, and any other alone."""
    groups: dict[int, list[Scenario]] = {}
    for scenario, pair in zip(scenarios, pair_ids([PairKey.of(s, "") for s in scenarios]), strict=True):
        groups.setdefault(pair, []).append(scenario)
    return list(groups.values())


def varied(
    scenarios: Sequence[Scenario], strategies: Sequence[str], rng: random.Random
) -> Iterator[TrainingExample]:
    """An example for each scenario. Some get a longer story, none, another speaker or lower case."""
    with_story = [scenario for scenario in scenarios if story_of(scenario)]
    for group in grouped(scenarios):
        examples = [TrainingExample.of(scenario, strategies) for scenario in group]
        for example in examples:
            twins = [other for other in examples if other.utterance == example.utterance]
            readings = {
                (twin.strategies[0], twin.intended)
                for twin in twins
                if twin is example or twin.strategies != example.strategies
                if len(twin.strategies) == 1 and twin.intended and twin.intended in example.meanings
            }
            # Distractors get this speaker's name, so that the name does not give the true story away.
            others = (
                [other for other in rng.choices(with_story, k=4) if other not in group] if with_story else []
            )
            distractors = [story_of(other).replace(other.speaker, example.speaker) for other in others]
            example = replace(example, readings=tuple(sorted(readings)))
            if example.story and distractors:
                example = _with_story_varied(example, twins, distractors, rng)
            if rng.random() < ANONYMOUS:
                example = replace(example, speaker="Someone")
            if rng.random() < LOWER_CASE:
                example = replace(example, utterance=example.utterance.lower().rstrip(".!") or ".")
            yield example


def _with_story_varied(
    example: TrainingExample, twins: list[TrainingExample], distractors: list[str], rng: random.Random
) -> TrainingExample:
    # Without its story, the remark of such a pair is literal. An exaggeration would still be figurative.
    literal_and_ironic = {twin.strategies for twin in twins} == {("literal",), ("irony",)}
    if literal_and_ironic and example.strategies == ("literal",) and rng.random() < STORYLESS:
        return replace(example, story=rng.choice(["", distractors[0]]))
    if rng.random() < PADDED:  # so that the relevant fact can be anywhere in a long story
        parts = [example.story]
        for other in distractors:
            if sum(map(len, parts)) + len(other) + len(example.utterance) < PADDED_CHARACTERS:
                parts.insert(rng.randint(0, len(parts)), other)
        return replace(example, story=" ".join(parts))
    return replace(example, distractor=distractors[0]) if rng.random() < DISTRACTED else example
