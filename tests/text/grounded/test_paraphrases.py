"""Readings without candidates: what is asked of the generator, and which of its proposals are kept."""

import numpy as np
import pytest

import gricean as g

pytest.importorskip("transformers")

from gricean.core.errors import MissingExtraError
from gricean.text.grounded.paraphrases import Paraphraser
from gricean.text.grounded.scorer import Scorer

SAID, PRAISE, BLAME = "Great job.", "The job was great.", "The job was bad."
OPPOSITE = "the opposite of what was said"


@pytest.fixture
def read(tiny_entailment_model, monkeypatch):
    """A listener whose entailment model says that a mess, and blame, contradict praise."""

    def scores(self, groups, question="strategy", early=False):
        def logits(premise, hypothesis):
            return [-4, 0, 4] if "mess" in premise or hypothesis == BLAME else [4, 0, -4]

        return [np.array([logits(*pair) for pair in group], dtype=float) for group in groups]

    def read(context, proposals, **settings):
        asked = []

        def propose(self, requests):
            asked.extend((request.strategy, request.attempt) for request in requests)
            return [proposals[request.attempt] for request in requests]

        monkeypatch.setattr(Paraphraser, "propose", propose)
        monkeypatch.setattr(Scorer, "scores", scores)
        with pytest.warns(UserWarning, match="No weights"):
            reading = g.Interpreter(model=tiny_entailment_model, **settings).interpret(SAID, context=context)
        return reading, asked

    return read


def test_a_literal_remark_is_its_own_meaning_and_needs_no_generator(read):
    reading, asked = read("All is well.", [])
    assert (reading.strategy, reading.meaning, asked) == ("literal", SAID, [])
    assert reading.meanings[OPPOSITE] == pytest.approx(reading.strategies["irony"])


@pytest.mark.parametrize(
    ("proposals", "meaning", "attempts"),
    [
        ([BLAME], BLAME, 1),
        ([PRAISE, BLAME], BLAME, 2),
        ([PRAISE, SAID], OPPOSITE, 2),
        (["", ""], OPPOSITE, 2),
    ],
)
def test_a_paraphrase_agrees_with_the_strategy_or_is_abstract(read, proposals, meaning, attempts):
    reading, asked = read("It is a mess.", proposals)
    assert (reading.strategy, reading.meaning) == ("irony", meaning)
    assert asked == [("irony", attempt) for attempt in range(attempts)]
    assert reading.by_strategy["literal"].mode == SAID


def test_without_pytorch_a_figurative_remark_gets_its_abstract_meaning(read, monkeypatch):
    def missing(*_):
        raise MissingExtraError("This needs torch.")

    monkeypatch.setattr(Paraphraser, "__init__", missing)
    with pytest.warns(UserWarning, match="not paraphrased. This needs torch"):
        assert read("It is a mess.", [BLAME])[0].meaning == OPPOSITE


def test_paraphrases_can_be_turned_off(read):
    reading, asked = read("It is a mess.", [BLAME], paraphrase=False)
    assert (reading.meaning, asked) == (OPPOSITE, [])
