"""Learn the package's weights: `make weights`.

    python training/recipe.py OUTPUT

It goes on from the first release's weights, trains the strategy question and then the function question,
calibrates them, and sets the early exits. Finished stages and the state of an unfinished one are kept in
gricean's cache folder, so the same command resumes. docs/model-card.md gives the reasons for the mixture.
"""

import hashlib
import random
import sys
import time
from dataclasses import replace
from pathlib import Path

import exits
import numpy as np
import sources
from sklearn.metrics import f1_score

from gricean.files import replacing
from gricean.files.cache import cache_folder
from gricean.show.progress import tracked
from gricean.text.backends.cache import Cache
from gricean.text.backends.entailment import EntailmentModel
from gricean.text.backends.weights import FUNCTION, STRATEGY, Weights
from gricean.text.grounded.training.calibration import HeldOut, scaled
from gricean.text.grounded.training.descent import descend
from gricean.text.grounded.training.examples import TrainingExample, grouped, varied
from gricean.text.scenarios.labels import verdicts
from gricean.text.strategies import STRATEGIES

START = sources.FOLDER / "start.safetensors"
START_SHA256 = "3aef1aa37179ce039a875867a1f72a6396b9d58904f74f48d785d8fbbd810876"
RATES = {FUNCTION: 5e-4, STRATEGY: 6e-4}
FALSE_ALARMS = 0.07
"""The share of people's sincere tweets, in the development split, in which irony is heard."""


def some(scenarios, count):
    """About `count` of the scenarios, in whole pairs."""
    groups, chosen = grouped(scenarios), []
    for group in random.Random(0).sample(groups, len(groups)):
        if len(chosen) < count:
            chosen += group
    return chosen


def with_three_meanings(scenarios):
    """Each meaning costs a pass. The rivals within a pair are kept first."""
    chance = random.Random(0)
    for group in grouped(scenarios):
        for scenario in group:
            rivals = [twin.intended for twin in group if twin.utterance == scenario.utterance]
            order = [scenario.intended, *rivals, *chance.sample(scenario.meanings, len(scenario.meanings))]
            kept = [meaning for meaning in dict.fromkeys(order) if meaning in scenario.meanings][:3]
            yield scenario.model_copy(update={"meanings": tuple(kept)})


def examples(scenarios, label_noise=0.0):
    made = varied(list(scenarios), STRATEGIES, random.Random(0))
    return [replace(example, label_noise=label_noise) for example in made]


def function_examples():
    stories = some(sources.model_written("train/run[124578]"), 560)
    hints = some(sources.model_written("train/hints1"), 280) + sources.model_written("train/hints2")
    return [
        *examples(with_three_meanings(stories + hints)),
        *examples(some(sources.model_written("train/answers1"), 850)),
        *examples(sources.model_written("train/answers2")),
        *examples(random.Random(0).sample(sources.circa("train"), 1000)),
        *examples(some(sources.figqa(), 260)),
        *examples(sources.model_written("train/meanings1")),
    ]


def strategy_examples():
    tweets = sources.isarcasm("train")
    sarcastic, sincere = ([tweet for tweet in tweets if tweet.irony is side] for side in (True, False))
    turns = [turn for turn in sources.mustard("train") if len(turn.context + turn.utterance) < 150]
    posts = sources.model_written("train/tweets[12]", "train/comments1", "train/figures*", "train/posts")
    return [
        # Many of these need what only their author or audience knew.
        *examples(2 * sarcastic + turns, label_noise=0.1),
        *examples(sincere + some(sources.rephrases("train"), 350)),
        *examples(2 * sources.hypo("train")),
        *examples(some(sources.banking77("train"), 400)),
        *examples(random.Random(1).sample(sources.circa("train"), 60)),
        *examples(some(sources.figqa(), 100)),
        *examples(some(posts, 6000)),
        *examples(some(sources.model_written("train/tweets3", "train/comments2", "train/forums*"), 2500)),
        *examples(sources.model_written("train/support*")),
        *examples(some(sources.model_written("train/run*"), 850)),
        *examples(some(sources.model_written("train/texts*"), 250)),
        *examples(some(sources.model_written("train/hints1"), 200)),
        *examples(some(sources.model_written("train/answers1"), 100)),
    ]


def stage(model, start, question, taught):
    """The weights after training one question, from the cache if this very stage has run before."""
    key = hashlib.sha256(repr((start.checksum, taught, RATES[question])).encode()).hexdigest()[:32]
    path = cache_folder() / "training" / f"{question}-{key}.safetensors"
    if not path.exists():
        print(f"Training the {question} question on {len(taught):,} examples.", file=sys.stderr)
        began = time.monotonic()
        save(descend(model, start, question, taught, rate=RATES[question], track=tracked), path)
        print(f"That took {(time.monotonic() - began) / 60:.0f} minutes.", file=sys.stderr)
    return Weights.read(path)


def development_scenarios():
    return [
        *sources.isarcasm("dev"),
        *sources.hypo("dev"),
        *some(sources.banking77("dev"), 100),
        *some(sources.model_written("dev/dev3"), 60),
        *some(sources.model_written("dev/dev[12]"), 110),
        *sources.model_written("dev/dev4"),
        *random.Random(0).sample(sources.circa("dev"), 40),
    ]


def calibrated(model, weights):
    """The weights with each question scaled to fit the development splits."""
    development = [TrainingExample.of(scenario, STRATEGIES) for scenario in development_scenarios()]
    held_out = HeldOut(model.with_weights(weights), development, Cache(persistent=True))
    scales = held_out.inverse_temperatures()
    shifts = bias_shifts(scales[STRATEGY] * held_out.tables[STRATEGY].numpy())
    print(f"Scales: {scales}. The strategies' biases move by {shifts.round(2)}.", file=sys.stderr)
    weights = scaled(weights, scales)
    outputs = [name for name in weights.tensors if name.startswith(STRATEGY) and name.endswith(".bias")]
    biases = {
        name: weights.tensors[name] + np.pad(shifts, (1, 0)) for name in outputs
    }  # the first is relevance
    return replace(weights, tensors={**weights.tensors, **biases})


def with_exits(model, weights):
    chance, tickets = random.Random(0), sources.model_written("train/support*")
    posts = sources.model_written("train/tweets*", "train/comments*", "train/figures*", "train/posts")
    posts = chance.sample([each for each in posts if len(each.utterance) < 140], 2200)
    plain = chance.sample(sources.banking77("train"), 1200)
    joined = exits.after_plain_clauses(plain, tickets + posts, 700)
    weights = exits.with_exit(model, weights, [*tickets, *posts, *plain, *joined])
    unseen = exits.after_plain_clauses(sources.banking77("dev"), sources.model_written("dev/dev3"), 250)
    figurative = [each for each in tickets if each.strategy != "literal"]
    weights = exits.with_thresholds(model, weights, [development_scenarios(), unseen, figurative])
    print(f"The exits' thresholds: {weights.of(STRATEGY)['thresholds'].round(2)}.", file=sys.stderr)
    return weights


def bias_shifts(logits):
    """What to add to each strategy's logit, given the logits of iSarcasm's development split and then HYPO's.

    Irony is then heard in `FALSE_ALARMS` of the sincere tweets, and hyperbole has its best F1.
    """
    sarcastic = np.array([tweet.irony for tweet in sources.isarcasm("dev")])
    exaggerated = np.array([verdicts(row, STRATEGIES)["hyperbole"] for row in sources.hypo("dev")])
    sincere, sentences = logits[: len(sarcastic)][~sarcastic], logits[len(sarcastic) :][: len(exaggerated)]
    irony, hyperbole = (
        np.eye(len(STRATEGIES), dtype=np.float32)[STRATEGIES.index(n)] for n in ("irony", "hyperbole")
    )
    shifts = irony * float(np.quantile(sincere[:, irony == 0].max(axis=1) - sincere @ irony, FALSE_ALARMS))
    candidates = [shifts + hyperbole * step / 4 for step in range(-4, 5)]
    return max(
        candidates, key=lambda each: f1_score(exaggerated, hyperbole[(sentences + each).argmax(axis=1)])
    )


def save(weights, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.buffer.write(weights.to_bytes())


def main(output):
    if hashlib.sha256(START.read_bytes()).hexdigest() != START_SHA256:
        sys.exit(f"{START} is not the file that this recipe starts from.")
    model = EntailmentModel(None, None, None)
    weights = stage(model, Weights.read(START), STRATEGY, strategy_examples())
    weights = stage(model, weights, FUNCTION, function_examples())
    save(with_exits(model, calibrated(model, weights)), Path(output))


if __name__ == "__main__":
    main(*sys.argv[1:])
