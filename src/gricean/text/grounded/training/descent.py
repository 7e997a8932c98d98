"""Gradient descent on one question, with checkpoints so that an interrupted run resumes."""

import hashlib
import random
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch

from gricean.core.errors import GriceanError
from gricean.files import replacing
from gricean.files.cache import cache_folder
from gricean.text.backends.adapter import QuestionNetwork
from gricean.text.backends.entailment import EntailmentModel
from gricean.text.backends.weights import FUNCTION, STRATEGY, Weights
from gricean.text.grounded.training.examples import TrainingExample
from gricean.text.grounded.training.losses import Targets, pairs_of
from gricean.text.grounded.training.trainable import TrainableListener, pooled, prepared

STEP_TOKENS = 900
MIN_STEPS = 40
POOL = 1024
LONG_RUN = 200 * STEP_TOKENS
SAMPLE = 96
WARM_UP = 0.06
OUTPUT_RATE = 0.016  # divided by the square root of the layer's width
SAVE_SECONDS = 60

Track = Callable[[Iterable[TrainingExample], int], Iterable[TrainingExample]]


def descend(
    model: EntailmentModel,
    weights: Weights,
    question: str,
    examples: Sequence[TrainingExample],
    *,
    rate: float,
    seed: int = 0,
    track: Track = lambda examples, _: examples,
) -> Weights:
    """The weights after one pass over the examples, which changes only this question's tensors.

    `rate` is the adapter's peak learning rate. The state is saved in the cache folder every minute, and the
    same call later starts from it.
    """
    run = repr((model.identity, weights.checksum, question, list(examples), rate, seed))
    saved = cache_folder() / "training" / f"{hashlib.sha256(run.encode()).hexdigest()[:32]}.pt"
    rng, body = random.Random(seed), model.body(weights)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        weights = prepared(weights, question, body)
    sample = rng.sample(examples, min(SAMPLE, len(examples)))
    pairs = [rng.choice(pairs_of(example, question, weights)) for example in sample]
    trainable = TrainableListener(model, body, weights, question, pairs)
    steps = _steps(examples, [_lengths(model, weights, question, example) for example in examples], rng)

    groups: list[dict[str, Any]] = [{"params": list(trainable.adapter.values()), "peak": rate}]
    layer: Any
    for layer in trainable.outputs:
        peak = OUTPUT_RATE / layer.weight.shape[1] ** 0.5
        groups.append({"params": list(layer.parameters()), "peak": peak})
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), foreach=True)
    parameters = [parameter for group in groups for parameter in group["params"]]
    done = _restore(saved, parameters, optimiser)

    strategy = QuestionNetwork(body, weights.forms[STRATEGY], weights.of(STRATEGY))

    def loss_on(step: list[TrainingExample]) -> Callable[[torch.Tensor], torch.Tensor]:
        labels = Targets(step, weights, model.device)
        if question != FUNCTION:
            return labels.strategy_loss if question == STRATEGY else labels.prior_loss
        remarks = [pairs_of(example, STRATEGY, weights)[0] for example in step]
        logits = strategy.head(pooled(model, strategy, remarks)[0])
        return partial(labels.function_loss, strategy_logits=logits)

    def learned() -> Iterable[TrainingExample]:
        saved_at = time.monotonic()
        for number, step in enumerate(steps[done:], start=done):
            outputs = trainable([pairs_of(example, question, weights) for example in step])
            loss = torch.stack([*map(loss_on(step), outputs)]).sum()
            if not loss.isfinite():
                raise GriceanError(
                    f"Training {model.name!r} in {model.dtype} gave a loss that is not finite."
                )
            (loss * len(steps) / len(examples)).backward()  # type: ignore[no-untyped-call]
            rising, falling = (number + 1) / WARM_UP, (len(steps) - number) / (1 - WARM_UP)
            for group in optimiser.param_groups:
                group["lr"] = group["peak"] * min(rising / len(steps), falling / len(steps), 1)
                torch.nn.utils.clip_grad_norm_(group["params"], 1.0)
            optimiser.step()
            optimiser.zero_grad()
            if time.monotonic() - saved_at > SAVE_SECONDS:
                _save(saved, number + 1, parameters, optimiser)
                saved_at = time.monotonic()
            yield from step

    for _ in track(learned(), sum(map(len, steps[done:]))):
        pass
    saved.unlink(missing_ok=True)
    return trainable.weights()


def _lengths(model: EntailmentModel, weights: Weights, question: str, example: TrainingExample) -> list[int]:
    return [len(inputs["input_ids"]) for inputs in model.encoder.encode(pairs_of(example, question, weights))]


def _steps(
    examples: Sequence[TrainingExample], lengths: Sequence[list[int]], rng: random.Random
) -> list[list[TrainingExample]]:
    """The examples in batches, in a random order.

    A long run batches examples of similar length, which need little padding. In a short one, such batches
    would be too alike in their labels as well.
    """
    tokens = sum(map(sum, lengths))
    budget = min(STEP_TOKENS, tokens / MIN_STEPS)
    order = rng.sample(range(len(examples)), len(examples))
    steps: list[list[TrainingExample]] = []
    for start in range(0, len(order), POOL):
        room = 0.0
        pool = order[start : start + POOL]
        for index in sorted(pool, key=lambda index: max(lengths[index])) if tokens > LONG_RUN else pool:
            if sum(lengths[index]) > room:
                steps.append([])
                room = budget
            steps[-1].append(examples[index])
            room -= sum(lengths[index])
    return rng.sample(steps, len(steps))


def _save(path: Path, done: int, parameters: list[torch.Tensor], optimiser: torch.optim.Optimizer) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        torch.save({"done": done, "parameters": parameters, "optimiser": optimiser.state_dict()}, file.buffer)


def _restore(path: Path, parameters: list[torch.Tensor], optimiser: torch.optim.Optimizer) -> int:
    """Take up a saved state, if there is one. Gives the number of steps that it had done."""
    if not path.exists():
        return 0
    state = torch.load(path, weights_only=True)
    for parameter, value in zip(parameters, state["parameters"], strict=True):
        parameter.data.copy_(value)
    optimiser.load_state_dict(state["optimiser"])
    return int(state["done"])
