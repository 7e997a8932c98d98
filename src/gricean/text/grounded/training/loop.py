"""Learn from a user's scenarios, calibrate on others, and score before and after."""

import json
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

from gricean.core.errors import InputError, listing, unknown
from gricean.files.headers import plain
from gricean.text.backends.cache import Cache
from gricean.text.backends.entailment import EntailmentModel
from gricean.text.backends.weights import FUNCTION, PRIOR, QUESTIONS, STRATEGY, Weights
from gricean.text.grounded.scorer import SHIPPED
from gricean.text.grounded.training.calibration import FEWEST_TO_CALIBRATE, HeldOut, Scores, scaled
from gricean.text.grounded.training.descent import Track, descend
from gricean.text.grounded.training.examples import TrainingExample, grouped, varied
from gricean.text.grounded.training.losses import pairs_of
from gricean.text.grounded.training.trainable import first_weights, question_forms, with_strategies
from gricean.text.scenarios.labels import possible_strategies, verdicts
from gricean.text.scenarios.scenario import Scenario
from gricean.text.strategies import STRATEGIES

FRESH_RATE, CONTINUED_RATE = 8e-4, 2e-4
HELD_OUT, FEWEST_HELD_OUT = 0.1, 10
FEWEST_OF_A_STRATEGY = 5
FEWEST_SEEN, MAX_EPOCHS = 160, 6
REHEARSAL = Path(__file__).with_name("rehearsal.jsonl")
"""A sample of the package's model-written training scenarios, most of them sincere."""


@dataclass(frozen=True, repr=False)
class Trained:
    """New weights, and the scores on the `held_out` scenarios `before` and `after` training.

    `scales` has the inverse temperature of each question that was calibrated.
    """

    weights: Weights
    new_strategies: tuple[str, ...]
    held_out: int
    before: Scores
    after: Scores
    scales: dict[str, float]

    def __repr__(self) -> str:
        lines = [f"New strategies: {listing(self.new_strategies, most=100)}."] * bool(self.new_strategies)
        lines.append(f"{f'On {self.held_out:,} held-out scenarios':32} before   after")
        for name, before, after in zip(self.before._fields, self.before, self.after, strict=True):
            if before is not None:
                lines.append(f"  {name.replace('_', ' '):30} {before:6.3f}  {after:6.3f}")
        scales = ", ".join(f"{name} by {scale:.2f}" for name, scale in self.scales.items())
        too_few = f"Not calibrated: that takes {FEWEST_TO_CALIBRATE} held-out scenarios."
        return "\n".join([*lines, f"Calibration scaled the outputs: {scales}." if scales else too_few])


def require_label(scenario: Scenario, strategies: Sequence[str] = STRATEGIES) -> None:
    """Refuse a scenario that has nothing to teach."""
    if scenario.strategy is not None:
        return
    if not verdicts(scenario, strategies) and not (scenario.meanings and scenario.intended):
        raise InputError("To train on a scenario, give its strategy, or its meanings and the intended one.")
    if not possible_strategies(scenario, strategies):
        raise InputError("Every strategy has a no. A plain remark is literal.")


def train(
    model: EntailmentModel,
    scenarios: Sequence[Scenario],
    development: Sequence[Scenario],
    start: Weights | None,
    epochs: int | None,
    seed: int,
    track: Track,
) -> Trained:
    """Maximise the likelihood of the labels, for each question that they bear on.

    Without `development`, some of the pairs are held out. Without `start`, training begins at the bare model.
    `epochs` is 2 by default, and more for few scenarios.
    """
    chance = random.Random(seed)
    new = _new_strategies(scenarios, development, start.strategies if start else STRATEGIES)
    if not development:
        scenarios, development = _split(scenarios, chance)
    first = weights = with_strategies(start or first_weights(model), new)
    _check_lengths(model, weights, [*scenarios, *development])
    epochs = epochs or min(max(2, FEWEST_SEEN // len(scenarios)), MAX_EPOCHS)
    examples = [example for _ in range(epochs) for example in varied(scenarios, weights.strategies, chance)]
    rehearsal = _rehearsal() if start and start.fingerprint == Weights.read(SHIPPED).fingerprint else []
    for question in (PRIOR, STRATEGY, FUNCTION):  # f_r learns beside the new w_r
        if taught := [example for example in examples if example.teaches(question, weights.strategies)]:
            taught += _rehearsed(rehearsal, question, weights.strategies, len(taught), chance)
            rate = CONTINUED_RATE if start else FRESH_RATE
            weights = descend(model, weights, question, taught, rate=rate, seed=seed, track=track)

    held_out = [TrainingExample.of(scenario, weights.strategies) for scenario in development]
    before, after = (
        HeldOut(model.with_weights(w), held_out, Cache(persistent=False)) for w in (first, weights)
    )
    scales = after.inverse_temperatures()
    return Trained(
        scaled(weights, scales), new, len(held_out), before.scores({}), after.scores(scales), scales
    )


def _new_strategies(
    scenarios: Sequence[Scenario], development: Sequence[Scenario], known: Sequence[str]
) -> tuple[str, ...]:
    """The user's own strategies, as first spelled. A rare name, or one very like a known one, is a slip."""
    counts, spelled = (
        Counter(plain(s.strategy) for s in scenarios if s.strategy),
        {plain(n): n for n in known},
    )
    for name in filter(None, (scenario.strategy for scenario in (*scenarios, *development))):
        if plain(name) in spelled:
            continue
        rare = counts[plain(name)] < FEWEST_OF_A_STRATEGY
        if rare or get_close_matches(plain(name), map(plain, STRATEGIES), cutoff=0.72):
            raise InputError(
                f"strategy: {unknown('strategy', name[:60], spelled.values())} A strategy of your own needs "
                f"{FEWEST_OF_A_STRATEGY} training scenarios or more, and a name unlike the others."
            )
        spelled[plain(name)] = name
    return tuple(spelled.values())[len(known) :]


def _split(scenarios: Sequence[Scenario], chance: random.Random) -> tuple[list[Scenario], list[Scenario]]:
    """A tenth of the pairs are held out, or up to a quarter of a few. Each strategy gives its share."""
    groups = grouped(scenarios)
    if len(groups) < 2:
        raise InputError("Training needs at least two scenarios that are not of one pair.")
    groups = sorted(chance.sample(groups, len(groups)), key=lambda group: plain(group[0].strategy or ""))
    count = max(1, round(HELD_OUT * len(groups)), min(FEWEST_HELD_OUT, len(groups) // 4))
    held = {(2 * n + 1) * len(groups) // (2 * count) for n in range(count)}
    kept, held_out = (
        [s for n, group in enumerate(groups) if (n in held) == side for s in group] for side in (0, 1)
    )
    return kept, held_out


def _rehearsal() -> list[Scenario]:
    with REHEARSAL.open(encoding="utf-8") as lines:
        return [Scenario.of(json.loads(line)) for line in lines]


def _rehearsed(
    rehearsal: list[Scenario], question: str, strategies: Sequence[str], count: int, chance: random.Random
) -> list[TrainingExample]:
    """As many old examples as new ones. For w_r, three times as many, and every sincere question: users' own
    examples seldom have any, and tickets are full of them.
    """
    old = [x for x in varied(rehearsal, strategies, chance) if x.teaches(question, strategies)]
    if question != STRATEGY:
        return chance.sample(old, min(len(old), count))
    asked = [x for x in old if "?" in x.utterance and x.strategies == ("literal",)]
    return asked + chance.sample(old, min(len(old), 3 * count))


def _check_lengths(model: EntailmentModel, weights: Weights, scenarios: Sequence[Scenario]) -> None:
    weights = replace(weights, forms=question_forms(model.checkpoint.config))
    for scenario in scenarios:
        example = TrainingExample.of(scenario, weights.strategies)
        pairs = [pair for question in QUESTIONS for pair in pairs_of(example, question, weights)]
        if (length := max(len(inputs["input_ids"]) for inputs in model.encode(pairs))) > model.window:
            raise InputError(
                f"The scenario {scenario.id or scenario.utterance[:60]!r} needs {length:,} tokens, and "
                f"the limit in training is {model.window}. Keep the part of its story that matters."
            )
