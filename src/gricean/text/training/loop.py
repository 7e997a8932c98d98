"""Train on some scenarios, calibrate on others, and write the weights."""

import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from gricean.core.errors import InputError
from gricean.text.backends.adapter import Adapter
from gricean.text.backends.entailment import EntailmentModel
from gricean.text.listeners.rhetoric import remark_of, story_of
from gricean.text.scenario import Scenario
from gricean.text.training.lessons import Lesson, epoch, grouped
from gricean.text.training.student import Student

BATCH = 32
FRESH_RATE, CONTINUED_RATE = 8e-4, 2e-4
WARM_UP = 0.06
HELD_OUT = 0.1
FEWEST_TO_CALIBRATE = 50


@dataclass(frozen=True)
class Trained:
    """New weights, and their score on the `held_out` scenarios: the share with every label right."""

    adapter: Adapter
    held_out: int
    accuracy: float
    sharpness: float


def train(
    model: EntailmentModel,
    scenarios: Sequence[Scenario],
    development: Sequence[Scenario] = (),
    *,
    start: Adapter | None = None,
    epochs: int = 2,
    seed: int = 0,
    track: Callable[[Iterable[Lesson], int], Iterable[Lesson]] = lambda lessons, _: lessons,
) -> Trained:
    """Maximise the (RSA)² likelihood of the labels. Without `development`, a tenth of the pairs stand in."""
    chance = random.Random(seed)
    _check_lengths(model, [*scenarios, *development])
    if not development:
        scenarios, development = _split(scenarios, chance)
    with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        student = Student(model, start)
        lessons = [lesson for _ in range(epochs) for lesson in epoch(scenarios, chance)]
        _descend(student, track(lessons, len(lessons)), len(lessons), CONTINUED_RATE if start else FRESH_RATE)
    return _calibrated(student, development)


def _descend(student: Student, lessons: Iterable[Lesson], count: int, rate: float) -> None:
    parameters = list(student.parameters.values())
    optimiser = torch.optim.AdamW(parameters, fused=student.model.device.type == "cuda")
    at_once = BATCH if student.model.device.type == "cuda" else 4  # gradients add up; memory does not
    student.network.train()
    waiting: list[Lesson] = []
    for seen, lesson in enumerate(lessons, start=1):
        waiting.append(lesson)
        if len(waiting) == at_once or seen == count:
            (student.answer(waiting).loss() / BATCH).backward()  # type: ignore[no-untyped-call]
            waiting = []
        if seen % BATCH == 0 or seen == count:
            rising, falling = seen / (WARM_UP * count), (count - seen + BATCH) / ((1 - WARM_UP) * count)
            optimiser.param_groups[0]["lr"] = rate * min(rising, falling, 1)
            torch.nn.utils.clip_grad_norm_(parameters, 1.0)
            optimiser.step()
            optimiser.zero_grad()


@torch.no_grad()
def _calibrated(student: Student, scenarios: Sequence[Scenario]) -> Trained:
    """Scale all outputs by the one number that makes the held-out labels likeliest."""
    student.network.eval()
    lessons = [Lesson(s.model_copy(update={"context": story_of(s)})) for s in scenarios]
    answers = [student.answer(lessons[start : start + BATCH]) for start in range(0, len(lessons), BATCH)]
    candidates = np.geomspace(1 / 3, 3, 45).tolist() if len(lessons) >= FEWEST_TO_CALIBRATE else [1.0]
    sharpness = min(candidates, key=lambda scale: sum(float(batch.surprise(scale)) for batch in answers))
    right = sum(
        int(batch.right.flatten(1).gather(1, batch.joint().flatten(1).argmax(1, keepdim=True)).sum())
        for batch in answers
    )
    return Trained(student.adapter(sharpness), len(lessons), right / len(lessons), sharpness)


def _split(scenarios: Sequence[Scenario], chance: random.Random) -> tuple[list[Scenario], list[Scenario]]:
    groups = grouped(scenarios)
    if len(groups) < 2:
        raise InputError("Training needs at least two scenarios that are not of one pair.")
    chance.shuffle(groups)
    count = max(1, round(HELD_OUT * len(groups)))
    return [s for group in groups[count:] for s in group], [s for group in groups[:count] for s in group]


def _check_lengths(model: EntailmentModel, scenarios: Sequence[Scenario]) -> None:
    for scenario in scenarios:
        story, remark = story_of(scenario), remark_of(scenario)
        pairs = [(story, remark), *((text, m) for text in (story, remark) for m in scenario.meanings)]
        if (length := max(len(inputs["input_ids"]) for inputs in model.encode(pairs))) > model.window:
            raise InputError(
                f"The scenario {scenario.id or scenario.utterance[:60]!r} needs {length:,} tokens, and "
                f"the limit in training is {model.window}. Keep the part of its story that matters."
            )
