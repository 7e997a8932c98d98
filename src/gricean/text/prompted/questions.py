"""The paper's four distributions, each the answer to a multiple-choice question."""

import math
import random
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gricean.text.backends.cache import Cache
from gricean.text.backends.language_model import LanguageModel, Question, labels, seed_for
from gricean.text.prompted.prompts import Example, Prompts, Template
from gricean.text.scenarios.scenario import Scenario

Probabilities = NDArray[np.float64]

QUESTIONS_AT_ONCE = 4096
SMALLEST = 1e-30  # a softmax gives no true zeros, and `clusters` divides by these probabilities


class Questionnaire:
    """Asks a language model, and averages each answer over several orders of the options.

    Where a method takes utterances, the first is the one observed, and the result has a row for each.
    """

    def __init__(self, model: LanguageModel, cache: Cache, prompts: Prompts, orders: int, seed: int) -> None:
        self._model, self._cache, self._prompts = model, cache, prompts
        self._orders, self._seed = orders, seed

    def prior(self, scenario: Scenario) -> Probabilities:
        """P(m|c)."""
        examples = [(e, e.meanings, e.readings[e.strategy]) for e in self._prompts.examples]
        return self._ask(self._prompts.prior, examples, scenario, [""], scenario.meanings).ravel()

    def meanings(self, scenario: Scenario, utterances: Sequence[str]) -> Probabilities:
        """P(m|c,u)."""
        examples = [(e, e.meanings, e.readings[e.strategy]) for e in self._prompts.examples]
        return self._ask(self._prompts.meaning, examples, scenario, utterances, scenario.meanings)

    def strategies(self, scenario: Scenario) -> Probabilities:
        """P(r|c,u), for the observed utterance."""
        options = self._prompts.strategy_options
        offered = list(options.values())
        examples = [  # alternate the order, so that no label is tied to one strategy
            (e, offered[:: -1 if index % 2 else 1], options[e.strategy])
            for index, e in enumerate(self._prompts.examples)
        ]
        return self._ask(self._prompts.strategy, examples, scenario, [scenario.utterance], offered).ravel()

    def meanings_under(self, strategy: str, scenario: Scenario, utterances: Sequence[str]) -> Probabilities:
        """P(m|c,u,r)."""
        examples = [
            (e, e.meanings, e.readings[strategy]) for e in self._prompts.examples if strategy in e.readings
        ]
        template = self._prompts.meaning_under_strategy
        instruction = self._prompts.strategies[strategy].instruction
        return self._ask(template, examples, scenario, utterances, scenario.meanings, instruction)

    def _ask(
        self,
        template: Template,
        examples: Sequence[tuple[Example, Sequence[str], str]],
        scenario: Scenario,
        utterances: Sequence[str],
        options: Sequence[str],
        instruction: str = "",
    ) -> Probabilities:
        """`examples` holds each example with its options and its answer."""
        # Examples are labelled like the scenario: all with digits, or all with letters.
        names = labels(max([len(options), *(len(listed) for _, listed, _ in examples)]))

        def turn(first: bool, story: Example | Scenario, utterance: str, listed: Sequence[str]) -> str:
            values = {"context": story.context, "speaker": story.speaker, "after": story.after}
            labelled = dict(zip(names, listed, strict=False))
            return template.turn(first, labelled, utterance=utterance, instruction=instruction, **values)

        earlier: tuple[str, ...] = ()
        for example, listed, answer in examples:
            earlier += (turn(not earlier, example, example.utterance, listed), names[listed.index(answer)])

        orders, offered = option_orders(options, self._orders, self._seed), names[: len(options)]
        total = np.zeros((len(utterances), len(options)))
        step = max(1, QUESTIONS_AT_ONCE // len(utterances))
        for some in (orders[start : start + step] for start in range(0, len(orders), step)):
            questions = [
                Question(turn(not earlier, scenario, utterance, listed), offered, earlier, checked=row == 0)
                for listed in ([options[index] for index in order] for order in some)
                for row, utterance in enumerate(utterances)
            ]
            answers = self._cache.fetch(f"choose {self._model.identity}", questions, self._model.choose)
            for order, block in zip(some, np.reshape(answers, (len(some), *total.shape)), strict=True):
                total[:, order] += block
        return np.maximum(total / len(orders), SMALLEST)


def option_orders(options: Sequence[str], most: int, seed: int) -> list[tuple[int, ...]]:
    """Up to `most` distinct orders of the options, as indices.

    Each shuffle is followed by its rotations, which put every option in every place once, and so cancel a
    model's liking for a label far better than independent shuffles do. The orders do not depend on the order
    given.

    >>> option_orders(["yes", "no"], most=10, seed=0) in ([(0, 1), (1, 0)], [(1, 0), (0, 1)])
    True
    """
    order = sorted(range(len(options)), key=options.__getitem__)
    generator = random.Random(seed_for(seed, sorted(options)))
    orders: dict[tuple[int, ...], None] = {}
    while len(orders) < min(most, math.factorial(len(options))):
        generator.shuffle(order)
        orders |= dict.fromkeys(tuple(order[turn:] + order[:turn]) for turn in range(len(order)))
    return list(orders)[:most]
