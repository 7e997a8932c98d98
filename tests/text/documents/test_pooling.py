"""A document's verdict from its parts, and on the real model."""

import numpy as np
import pytest

import gricean as g
from gricean.text.documents.pooling import pooled

FILLER = [
    "I ordered the kettle in March.",
    "It came in a brown box.",
    "The lid is made of steel.",
    "I use it twice a day.",
    "The cord is a metre long.",
    "We keep it by the window.",
]


@pytest.mark.parametrize("seed", range(3))
def test_saying_it_all_ten_times_changes_nothing(seed):
    random = np.random.default_rng(seed)
    passages, sentences, lengths = (
        random.dirichlet([2, 1, 1], 3),
        random.dirichlet([2, 1, 1], 8),
        [100, 280, 40],
    )
    repeated = pooled(np.tile(passages, (10, 1)), lengths * 10, np.tile(sentences, (10, 1)), irony=1, prose=1)
    assert repeated == pytest.approx(pooled(passages, lengths, sentences, irony=1, prose=1))


def test_one_remark_is_weighed_by_bayes_rule():
    """One of four sentences, equally likely to be any, has the odds 99 and the others 1/999."""
    sentences = np.array([[0.01, 0.99], *[[0.999, 0.001]] * 3])
    odds = (99 + 3 / 999) / 4
    assert pooled(sentences[1:2], [80], sentences, irony=1, prose=0)[1] == pytest.approx(odds / (np.e + odds))


@pytest.mark.slow
@pytest.mark.parametrize("length", [0, 6, 24])
def test_a_sarcastic_sentence_is_found_among_plain_ones(length):
    remarks = ["Oh great, it died after two days, just what I always wanted.", "It boils water quickly."]
    half = FILLER * (length // 12) + FILLER[: length % 12 // 2]
    documents = [" ".join([*half, remark, *half]) + "\n\nKind regards,\nAnn Lee" for remark in remarks]
    notes = g.annotate(documents, sentiment=True)
    assert (list(notes.strategy), list(notes.evidence)) == (["irony", "literal"], [remarks[0], ""])
    assert (notes.sentiment[0], notes.sentiment[1] != "negative") == ("negative", True)


@pytest.mark.slow
def test_a_reply_does_not_take_on_the_tone_of_what_it_answers():
    turns = ["Oh brilliant, my parcel is lost again. Useless.", "Can you give me the order number?"]
    notes = g.annotate([{"utterance": text, "conversation": 1} for text in turns], sentiment=True)
    assert (list(notes.strategy), list(notes.sentiment)) == (["irony", "literal"], ["negative", "neutral"])
