"""Labelled scenarios as the listener is taught them: in minimal pairs, and varied as real input varies."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gricean.core.errors import InputError, unknown
from gricean.text.listeners.rhetoric import story_of
from gricean.text.scenario import STRATEGIES, Scenario

PADDED_CHARACTERS = 1000


@dataclass(frozen=True)
class Lesson:
    """A scenario, what its words mean under each strategy in its pair, and perhaps somebody else's story."""

    scenario: Scenario
    readings: tuple[tuple[str, str], ...] = ()
    foreign_story: str = ""


def require_label(scenario: Scenario) -> None:
    if scenario.strategy is not None and scenario.strategy not in STRATEGIES:
        raise InputError(f"strategy: {unknown('strategy', scenario.strategy, STRATEGIES)}")
    if scenario.strategy is None and not (scenario.meanings and scenario.intended):
        raise InputError("To train on a scenario, give its strategy, or its meanings and the intended one.")


def grouped(scenarios: Sequence[Scenario]) -> list[list[Scenario]]:
    """The scenarios of each minimal pair together, and any other alone."""
    groups: dict[object, list[Scenario]] = {}
    for position, scenario in enumerate(scenarios):
        groups.setdefault(scenario.pair or position, []).append(scenario)
    return list(groups.values())


def epoch(scenarios: Sequence[Scenario], chance: random.Random) -> Iterator[Lesson]:
    """Every scenario once, with the pairs in a random order."""
    told = [scenario for scenario in scenarios if scenario.speaker in story_of(scenario)]
    groups = grouped(scenarios)
    for group in chance.sample(groups, len(groups)):
        for scenario in group:
            twins = [other for other in group if other.utterance == scenario.utterance]
            strangers = [other for other in chance.choices(told, k=7) if other not in group] if told else []
            yield _varied(scenario, twins, strangers, chance)


def _varied(
    scenario: Scenario, twins: list[Scenario], strangers: list[Scenario], chance: random.Random
) -> Lesson:
    # With the speaker's name in them, other stories differ from the true one in substance only.
    others = [story_of(other).replace(other.speaker, scenario.speaker) for other in strangers]
    story, changes = story_of(scenario), {"after": ""}
    foreign = ""
    if story and others:
        draw = chance.random()
        if draw < 0.1:  # the telling fact lies anywhere in a long story
            story = _padded(story, others[3:], chance)
        elif draw < 0.3 and scenario.strategy == "literal" and _plain_without_a_story(twins):
            # Without evidence, people mean what they say.
            return Lesson(
                scenario.model_copy(update={"context": chance.choice(["", others[0]]), "after": ""})
            )
        if chance.random() < 0.5:
            foreign = _padded(others[0], others[1:3], chance) if draw < 0.1 else others[0]
    if chance.random() < 0.15:
        changes["speaker"] = "Someone"
    if chance.random() < 0.05:
        changes["utterance"] = scenario.utterance.lower().rstrip(".!") or scenario.utterance
    readings = {(t.strategy, m) for t in twins for m in scenario.meanings if t.strategy and t.intended == m}
    return Lesson(scenario.model_copy(update={**changes, "context": story}), tuple(sorted(readings)), foreign)


def _plain_without_a_story(twins: list[Scenario]) -> bool:
    """Irony needs evidence, whereas an outlandish claim is taken for a figure of speech without any."""
    return all(twin.strategy in ("literal", "irony") for twin in twins)


def _padded(story: str, others: list[str], chance: random.Random) -> str:
    parts = [story]
    for other in others:
        if sum(map(len, parts)) + len(other) < PADDED_CHARACTERS:
            parts.insert(chance.randint(0, len(parts)), other)
    return " ".join(parts)
