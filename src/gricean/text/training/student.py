"""The default listener with gradients: the same three questions, through the same engine."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from gricean.core.model import Model
from gricean.text.backends.adapter import Adapter, adaptable, changed, fingerprint
from gricean.text.backends.entailment import EntailmentModel, Pair
from gricean.text.listeners.rhetoric import Learned, remark_of
from gricean.text.scenario import STRATEGIES
from gricean.text.training.lessons import Lesson

RANK = 8

# Each of `Learned`'s outputs starts as a blend of the model's entailment, neutral and contradiction.
AGREES, NOTHING = (0.2, 0.0, -0.2), (0.0, 0.0, 0.0)
FIRST_PRIOR = [(0.4, 0.0, -0.4)]
FIRST_FUNCTIONS = [(0.5, -0.25, -0.25), (-0.25, -0.25, 0.5), AGREES, AGREES, AGREES, (0.1, 0.1, -0.2)]
FIRST_WEIGHTS = [AGREES, (-0.2, 0.0, 0.2), NOTHING, NOTHING, NOTHING, NOTHING]
FIRST_RELEVANCE = [(0.1, -0.2, 0.1)]


class LowRank(nn.Module):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.up = nn.Parameter(torch.zeros(layer.out_features, RANK))
        self.down = nn.Parameter(torch.randn(RANK, layer.in_features) / layer.in_features**0.5)

    def forward(self, weight: Tensor) -> Tensor:
        return changed(weight, self.up, self.down)


class Student:
    """A frozen entailment model with a trainable adapter, new or continued from `start`."""

    def __init__(self, model: EntailmentModel, start: Adapter | None) -> None:
        self.model, self.network = model, model.load()
        if start:
            start.check(self.network, model.name)
        self._fingerprint = fingerprint(self.network)
        weight, bias = model.split(self.network)
        blend = weight.new_tensor(FIRST_PRIOR + FIRST_FUNCTIONS + FIRST_WEIGHTS + FIRST_RELEVANCE)
        self.parameters = {
            "head.weight": nn.Parameter(blend @ weight),
            "head.bias": nn.Parameter(blend @ bias),
        }
        for name, layer in list(adaptable(self.network)):
            change = LowRank(layer).to(model.device)
            parametrize.register_parametrization(layer, "weight", change)
            self.parameters |= dict(change.named_parameters(name))
        if start:
            for name, parameter in self.parameters.items():
                parameter.data.copy_(start.tensors[name])

    def adapter(self, sharpness: float) -> Adapter:
        """The weights so far, with every output scaled by `sharpness`."""
        tensors = {
            name: (value * sharpness if name.startswith("head.") else value.half()).detach().cpu()
            for name, value in self.parameters.items()
        }
        return Adapter(tensors, Path(self.model.name).name, self._fingerprint)

    def answer(self, lessons: Sequence[Lesson]) -> "Answers":
        places: dict[Pair, int] = {}

        def place(first: str, second: str) -> int:
            return places.setdefault((first, second), len(places) + 1) if second else 0

        count = max(1, *(len(lesson.scenario.meanings) for lesson in lessons))
        rows = []
        for lesson in lessons:
            scenario, remark = lesson.scenario, remark_of(lesson.scenario)
            meanings = [*scenario.meanings, *[""] * (count - len(scenario.meanings))]
            rows.append(
                [place(scenario.context, meaning if scenario.context else "") for meaning in meanings]
                + [place(remark, meaning) for meaning in meanings]
                + [
                    place(scenario.context, remark),
                    place(lesson.foreign_story, lesson.foreign_story and remark),
                ]
            )
        logits = self._logits(list(places))
        logits = torch.cat([torch.zeros_like(logits[:1]), logits])  # place 0 is a question not asked
        return Answers(lessons, logits[torch.tensor(rows, device=logits.device)])

    def _logits(self, pairs: list[Pair]) -> Tensor:
        order, states = [], []
        with parametrize.cached():
            for indices, inputs in self.model.batches(self.model.encode(pairs)):
                order += indices
                states.append(self.network(**inputs).logits)
        features = torch.cat(states).float()[torch.tensor(order).argsort()]
        return nn.functional.linear(features, self.parameters["head.weight"], self.parameters["head.bias"])


class Answers:
    """The logits for some lessons, as lessons × questions × outputs, and how wrong they are."""

    def __init__(self, lessons: Sequence[Lesson], logits: Tensor) -> None:
        self.lessons, self.logits = lessons, logits
        count = logits.shape[1] // 2 - 1
        offered = torch.zeros(len(lessons), count, dtype=torch.bool)
        right = torch.zeros(len(lessons), count, len(STRATEGIES), dtype=torch.bool)
        readings = torch.zeros(right.shape)
        for row, lesson in enumerate(lessons):
            scenario, meanings = lesson.scenario, lesson.scenario.meanings
            offered[row, : len(meanings) or 1] = True
            meant = meanings.index(scenario.intended) if scenario.intended in meanings else offered[row]
            right[row, meant, STRATEGIES.index(scenario.strategy) if scenario.strategy else slice(None)] = (
                True
            )
            for strategy, meaning in lesson.readings:
                readings[row, meanings.index(meaning), STRATEGIES.index(strategy)] = 1 / len(lesson.readings)
        self.offered, self.right, self.readings = (x.to(logits.device) for x in (offered, right, readings))

    def joint(self, sharpness: float = 1.0) -> Tensor:
        """log P(m, r | c, u) for each lesson, from the engine, with the lessons as its contexts."""
        prior, functions, weights = ((sharpness * x).clamp(-40, 40).exp() for x in self._tables())
        model = Model(
            meanings=range(prior.shape[1]),
            utterances=["remark"],
            contexts=range(len(prior)),
            prior=prior * self.offered,
            strategies={name: functions[:, None, :, n] for n, name in enumerate(STRATEGIES)},
            strategy_prior=weights,
        )
        logs: Tensor = model.listener("remark", depth=0).marginal("meaning", "strategy").logs
        return logs

    def surprise(self, sharpness: float = 1.0) -> Tensor:
        """-log P(the labels), summed over the lessons."""
        return _surprise(self.joint(sharpness).flatten(1), self.right.flatten(1))

    def loss(self) -> Tensor:
        """The surprise, and smaller terms that make each table right alone, so that the reasons are true."""
        prior, functions, weights = self._tables()
        absent = -1e4 * ~self.offered
        readings = -((functions + absent[..., None]).log_softmax(1) * self.readings).sum()
        foreign = weights.new_tensor([bool(lesson.foreign_story) for lesson in self.lessons])
        own, other = Learned().relevance(self.logits[:, -2:]).T
        relevance = (foreign * (nn.functional.softplus(-own) + nn.functional.softplus(other))).sum()
        strategy = _surprise(weights.log_softmax(1), self.right.any(1))
        expected = _surprise((prior + absent).log_softmax(1), self.right.any(2))
        return self.surprise() + 0.5 * (strategy + relevance) + 0.3 * (expected + readings)

    def _tables(self) -> tuple[Tensor, Tensor, Tensor]:
        count, learned = self.offered.shape[1], Learned()
        return (
            learned.prior(self.logits[:, :count]),
            learned.functions(self.logits[:, count:-2]),
            learned.weights(self.logits[:, -2], has_story=True),
        )


def _surprise(logs: Tensor, right: Tensor) -> Tensor:
    return -logs.masked_fill(~right, -torch.inf).logsumexp(1).sum()
