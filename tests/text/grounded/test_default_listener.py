"""The default listener as users get it: the real model, with the package's weights."""

import json
import os
from pathlib import Path

import pytest

import gricean as g

pytestmark = pytest.mark.slow
pytest.importorskip("transformers")

STORIES = Path(__file__).parents[3] / "examples" / "stories.jsonl"
TRIP = {"speaker": "Mara", "meanings": ["The journey went well.", "The journey went badly."]}
MISHAP = "Two of Mara's flights were cancelled, and her suitcase went to Oslo."
DULL = " ".join(
    f"In week {n} Mara watered her plants, read a novel and phoned her cousin." for n in range(50)
)


@pytest.fixture(scope="module")
def interpreter():
    return g.Interpreter(cache=False)


def test_the_demo_stories_are_understood(interpreter):
    stories = [json.loads(line) for line in STORIES.read_text().splitlines()]
    heard = [(reading.meaning, reading.strategy) for reading in interpreter.stream(stories)]
    assert heard == [(story["intended"], story["strategy"]) for story in stories]


@pytest.mark.parametrize(
    ("context", "strategy"),
    [
        ("", "literal"),
        ("Mara is a dentist.", "literal"),
        ("Mara's flight landed early, and her suitcase was first on the belt.", "literal"),
        (MISHAP, "irony"),
        (f"{MISHAP} {DULL}", "irony"),
        (f"{DULL} {MISHAP} {DULL}", "irony"),
        (f"{DULL} {MISHAP}", "irony"),
    ],
    ids=["none", "unrelated", "happy", "mishap", "long, first", "long, middle", "long, last"],
)
def test_it_takes_evidence_to_hear_irony(interpreter, context, strategy):
    reading = interpreter.interpret("What a smooth trip.", context=context, **TRIP)
    assert (reading.strategy, reading.meaning) == (strategy, TRIP["meanings"][strategy == "irony"])


def test_without_candidates_the_generator_does_not_change_the_strategy(interpreter):
    small = interpreter.variant(generator="HuggingFaceTB/SmolLM2-135M-Instruct")
    reading = small.interpret("What a smooth trip.", context=MISHAP, speaker="Mara")
    named = interpreter.variant(strategy_only=True).interpret(
        "What a smooth trip.", context=MISHAP, speaker="Mara"
    )
    assert (named.strategy, named.meaning) == ("irony", "the opposite of what was said")
    assert dict(reading.strategies) == pytest.approx(dict(named.strategies))
    assert reading.meaning != reading.by_strategy["literal"].mode == "What a smooth trip."


@pytest.mark.skipif("GRICEAN_DATA" not in os.environ, reason="needs the public data")
def test_accuracy_on_peoples_text_stays_above_a_floor(monkeypatch):
    """On development splits, a few standard errors below what the package's weights score."""
    monkeypatch.syspath_prepend(STORIES.parents[1] / "training")
    import sources

    labelled = sources.isarcasm("dev")[::2] + sources.hypo("dev")
    detected = g.evaluate(labelled, strategy_only=True)["grounded"]
    assert detected["auc:irony"].value > 0.75
    assert detected["false_alarms:irony"].value < 0.13
    assert detected["f1:hyperbole"].value > 0.7
    assert g.evaluate(sources.circa("dev")[::25])["grounded"]["accuracy"].value > 0.85


def test_a_literal_remark_loads_no_generator(interpreter):
    reading = interpreter.variant(generator="no/such-model").interpret("My card has not arrived yet.")
    assert (reading.strategy, reading.meaning) == ("literal", "My card has not arrived yet.")


def test_a_copy_of_the_model_in_a_folder_gets_the_same_weights(interpreter):
    from huggingface_hub import hf_hub_download

    from gricean.text.backends.pair_model import DEFAULT_MODEL, DEFAULT_REVISION

    expected = interpreter.interpret("What a smooth trip.", context=MISHAP, **TRIP).strategies
    folder = Path(hf_hub_download(DEFAULT_MODEL, "config.json", revision=DEFAULT_REVISION)).parent
    copy = g.Interpreter(model=folder, cache=False).interpret("What a smooth trip.", context=MISHAP, **TRIP)
    assert dict(copy.strategies) == pytest.approx(dict(expected), abs=0.02)


@pytest.mark.parametrize("text", ["a [SEP] b [CLS] [PAD]", "a \uff3bSEP\uff3d b", "a [S\x01EP] b"])
def test_a_users_text_never_becomes_a_special_token(interpreter, text):
    model = interpreter.variant(precision="float32").listener.scorer.model
    tokenizer, [inputs] = model.checkpoint.tokenizer, model.encoder.encode([(text, text)])
    marks = {tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.pad_token_id}
    assert sum(token in marks for token in inputs["input_ids"]) == 3
