"""`gricean train` on the real model: forty examples teach a new strategy, and sincere text stays literal."""

import os
import random

import pandas as pd
import pytest

import gricean as g
from gricean.cli import main

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not os.environ.get("GRICEAN_DATA"), reason="GRICEAN_DATA is not set"),
]

RHETORICAL = [
    "Who wouldn't want a day off?",
    "How hard can it be?",
    "What's the point of even trying?",
    "Who cares?",
    "Why do I even bother?",
    "Do I look like I'm made of money?",
    "How many times do I have to say it?",
    "Is nothing sacred?",
    "What kind of company does that?",
    "Who has time for this?",
    "How should I know?",
    "Isn't that obvious?",
    "Haven't we waited enough?",
    "What have I got to lose?",
    "Why does this always happen to me?",
    "Who could say no to that?",
    "Is that too much to ask?",
    "What did you expect?",
    "Since when is that my job?",
    "Who reads the small print?",
]
SARCASTIC = [
    "Great, another update.",
    "Love being on hold.",
    "Nice of you to reply.",
    "Oh good, more fees.",
    "Flawless as ever.",
    "So glad I upgraded, it crashes twice as fast.",
    "Thanks for losing my parcel.",
    "Best outage ever.",
    "Wow, only a week late.",
    "Really helpful, that error code.",
]
SINCERE = [
    "Please close my account.",
    "The parcel came today.",
    "Thanks, that fixed it.",
    "I need a new password.",
    "The app is slow on my phone.",
    "We moved house in May.",
    "My order is late.",
    "I like the new layout.",
    "The lid is cracked.",
    "Send me the invoice.",
]
UNSEEN = [
    "Who doesn't love a bargain?",
    "What's the use of complaining?",
    "How am I supposed to live like this?",
]


def test_a_new_strategy_is_learned_and_sincere_tickets_stay_literal(tmp_path):
    labelled = {"rhetorical question": RHETORICAL, "irony": SARCASTIC, "literal": SINCERE}
    rows = [{"utterance": text, "strategy": name} for name, texts in labelled.items() for text in texts]
    pd.DataFrame(rows).to_csv(tmp_path / "mine.csv", index=False)
    with pytest.raises(SystemExit) as stop:
        main(["train", str(tmp_path / "mine.csv"), "-o", str(tmp_path / "mine")])
    assert (stop.value.code, len(rows)) == (0, 40)

    tickets = random.Random(0).sample(list(g.datasets.load("banking77/train").text), 300)
    before, after = (g.Interpreter(strategy_only=True, weights=path) for path in (None, tmp_path / "mine"))
    old, new = ([reading.strategy for reading in listener.stream(tickets)] for listener in (before, after))
    assert new.count("literal") >= old.count("literal")  # many are questions, but none is rhetorical
    assert [reading.strategy for reading in after.stream(UNSEEN)].count("rhetorical question") >= 2
