"""Learn from a user's scenarios, calibrate on others, and score before and after."""

import json
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

import numpy as np

from gricean.core.errors import InputError, listing, unknown
from gricean.files.headers import plain
from gricean.text.backends.cache import Cache
from gricean.text.backends.entailment import EntailmentModel
from gricean.text.backends.weights import FUNCTION, PRIOR, QUESTIONS, STRATEGY, Weights
from gricean.text.grounded.scorer import SHIPPED
from gricean.text.grounded.training.calibration import MIN_TO_CALIBRATE, HeldOut, Scores, scaled
from gricean.text.grounded.training.descent import Track, descend
from gricean.text.grounded.training.examples import TrainingExample, grouped, varied
from gricean.text.grounded.training.losses import pairs_of
from gricean.text.grounded.training.trainable import first_weights, question_forms, with_strategies
from gricean.text.scenarios.labels import possible_strategies, verdicts
from gricean.text.scenarios.scenario import Scenario
from gricean.text.strategies import STRATEGIES

FRESH_RATE, CONTINUED_RATE = 8e-4, 2e-4
HELD_OUT, MIN_HELD_OUT = 0.1, 10
MIN_PER_STRATEGY = 5
MIN_EXAMPLES_SEEN, MAX_EPOCHS = 160, 6
OVERSAMPLING = 4
"""About how much commoner a new strategy is taken to be in a few chosen examples than in real text."""
REHEARSAL = Path(__file__).with_name("rehearsal.jsonl")
"""A sample of the package's model-written training scenarios, most of them sincere."""


@dataclass(frozen=True, repr=False)
class Trained:
    """The new `weights`, and the scores `before` and `after` training on `held_out` scenarios (a count).

    `new_strategies` are those that the labels added. `scales` has the inverse temperature of each question
    that was calibrated.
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
        too_few = f"Not calibrated: that takes {MIN_TO_CALIBRATE} held-out scenarios."
        return "\n".join([*lines, f"Calibration scaled the outputs: {scales}." if scales else too_few])


def require_label(scenario: Scenario, strategies: Sequence[str] = STRATEGIES) -> None:
    """Refuse a scenario without a label to train on."""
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
    rng = random.Random(seed)
    new = _new_strategies(scenarios, development, start.strategies if start else STRATEGIES)
    if not development:
        scenarios, development = _split(scenarios, rng)
    first = weights = with_strategies(start or first_weights(model), new)
    _check_lengths(model, weights, [*scenarios, *development])
    epochs = epochs or min(max(2, MIN_EXAMPLES_SEEN // len(scenarios)), MAX_EPOCHS)
    examples = [example for _ in range(epochs) for example in varied(scenarios, weights.strategies, rng)]
    rehearsal = _rehearsal() if start and start.fingerprint == Weights.read(SHIPPED).fingerprint else []
    for question in (PRIOR, STRATEGY, FUNCTION):  # f_r comes last, since its loss uses the new w_r
        if relevant := [example for example in examples if example.teaches(question, weights.strategies)]:
            relevant += _rehearsed(rehearsal, question, weights.strategies, len(relevant), rng)
            rate = CONTINUED_RATE if start else FRESH_RATE
            weights = descend(model, weights, question, relevant, rate=rate, seed=seed, track=track)
    if rehearsal and len(development) < MIN_TO_CALIBRATE:
        weights = _with_rarer(weights, new)

    held_out = [TrainingExample.of(scenario, weights.strategies) for scenario in development]
    before, after = (HeldOut(model.with_weights(w), held_out, Cache(False)) for w in (first, weights))
    scales = after.inverse_temperatures()
    calibrated = scaled(weights, scales)
    return Trained(calibrated, new, len(held_out), before.scores({}), after.scores(scales), scales)


def _with_rarer(weights: Weights, strategies: Sequence[str]) -> Weights:
    """The weights with these strategies' odds divided by `OVERSAMPLING`."""
    name, shifts = f"{STRATEGY}.head.bias", [0, *(each in strategies for each in weights.strategies)]
    bias = weights.tensors[name] - np.log(OVERSAMPLING) * np.array(shifts)  # the first output is relevance
    return replace(weights, tensors={**weights.tensors, name: bias.astype(np.float32)})


def _new_strategies(
    scenarios: Sequence[Scenario], development: Sequence[Scenario], known: Sequence[str]
) -> tuple[str, ...]:
    """The user's own strategies, as first spelled. A rare name, or one very like a known one, is a typo."""
    counts = Counter(plain(s.strategy) for s in scenarios if s.strategy)
    spelled = {plain(name): name for name in known}
    for name in filter(None, (scenario.strategy for scenario in (*scenarios, *development))):
        if plain(name) in spelled:
            continue
        rare = counts[plain(name)] < MIN_PER_STRATEGY
        if rare or get_close_matches(plain(name), map(plain, STRATEGIES), cutoff=0.72):
            raise InputError(
                f"strategy: {unknown('strategy', name[:60], spelled.values())} A strategy of your own needs "
                f"{MIN_PER_STRATEGY} training scenarios or more, and a name unlike the others."
            )
        spelled[plain(name)] = name
    return tuple(spelled.values())[len(known) :]


def _split(scenarios: Sequence[Scenario], rng: random.Random) -> tuple[list[Scenario], list[Scenario]]:
    """Hold out a tenth of the pairs, or up to a quarter of a small set, stratified by strategy."""
    groups = grouped(scenarios)
    if len(groups) < 2:
        raise InputError("Training needs at least two scenarios that are not of one pair.")
    groups = sorted(rng.sample(groups, len(groups)), key=lambda group: plain(group[0].strategy or ""))
    count = max(1, round(HELD_OUT * len(groups)), min(MIN_HELD_OUT, len(groups) // 4))
    held = {(2 * n + 1) * len(groups) // (2 * count) for n in range(count)}
    kept = [scenario for n, group in enumerate(groups) if n not in held for scenario in group]
    return kept, [scenario for n in sorted(held) for scenario in groups[n]]


def _rehearsal() -> list[Scenario]:
    with REHEARSAL.open(encoding="utf-8") as lines:
        return [Scenario.of(json.loads(line)) for line in lines]


def _rehearsed(
    rehearsal: list[Scenario], question: str, strategies: Sequence[str], count: int, rng: random.Random
) -> list[TrainingExample]:
    """Rehearsal examples against forgetting: as many as the new ones. For w_r, three times as many, and every
    sincere question, since users' own examples seldom have any and tickets are full of them.
    """
    old = [x for x in varied(rehearsal, strategies, rng) if x.teaches(question, strategies)]
    if question != STRATEGY:
        return rng.sample(old, min(len(old), count))
    asked = [x for x in old if "?" in x.utterance and x.strategies == ("literal",)]
    return asked + rng.sample(old, min(len(old), 3 * count))


def _check_lengths(model: EntailmentModel, weights: Weights, scenarios: Sequence[Scenario]) -> None:
    weights = replace(weights, forms=question_forms(model.checkpoint.config))
    for scenario in scenarios:
        example = TrainingExample.of(scenario, weights.strategies)
        pairs = [pair for question in QUESTIONS for pair in pairs_of(example, question, weights)]
        if (
            length := max(len(inputs["input_ids"]) for inputs in model.encoder.encode(pairs))
        ) > model.encoder.window:
            raise InputError(
                f"The scenario {scenario.id or scenario.utterance[:60]!r} needs {length:,} tokens, and "
                f"the limit in training is {model.encoder.window}. Keep the part of its story that matters."
            )
