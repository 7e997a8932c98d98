"""The listener's data as scenarios: public sets that people wrote and labelled, and our model-written files.

Each public set is split by a hash, so that a row's split never depends on the other rows.
docs/model-card.md credits them.
"""

import hashlib
import json
import random
from pathlib import Path

from gricean import Scenario, datasets
from gricean.text.backends.weights import masked

FOLDER = Path(__file__).parent
NAMES = "Ada Ben Cleo Dev Emma Finn Grace Hugo Iris Jamal Kate Leo Maria Noah Olga Paul Rosa Sam".split()  # noqa: SIM905
YES_AND_NO = [
    ("The answer is yes.", "The answer is no."),
    ("Yes.", "No."),
    ("{speaker} means yes.", "{speaker} means no."),
    ("yes", "no"),
]


def split_of(key, dev, test=0):
    """The split of the rows with this key, given the percentages for development and for testing."""
    place = int(hashlib.sha256(str(key).encode()).hexdigest(), 16) % 100
    return "test" if place < test else "dev" if place < test + dev else "train"


def isarcasm(split):
    """Tweets labelled by their authors."""
    return [Scenario(utterance=masked(row.tweet), irony=bool(row.sarcastic)) for row in _tweets(split)]


def rephrases(split):
    """What the authors of the sarcastic tweets say that they meant."""
    return [
        Scenario(utterance=masked(row.rephrase), strategy="literal") for row in _tweets(split) if row.rephrase
    ]


def hypo(split):
    """Hyperboles, each with its plain paraphrase and a sentence that uses its words literally."""
    labels = {
        "HYPO": {"hyperbole": True},
        "PARAPHRASES": {"hyperbole": False},
        "MINIMAL UNITS CORPUS": {"strategy": "literal"},
    }
    return [
        Scenario(utterance=text, pair=f"hypo-{number}", **labels[column])
        for number, row in datasets.load("hypo/HYPO").iterrows()
        for column, text in row.items()
        if text and split_of(number, dev=8, test=20) == split
    ]


def circa(split):
    """Indirect answers that most of five judges took for a plain yes or a plain no, split by question."""
    scenarios = []
    for number in range(10):
        for row in datasets.load(f"circa/scenario{number}").to_dict("records"):
            question, answer = row["question-X"], row["goldstandard1"].lower()
            if answer in ("yes", "no") and split_of(question.casefold(), dev=5, test=5) == split:
                asker, speaker = random.Random(row["id"]).sample(NAMES, 2)
                story = {"context": f'{asker} asks {speaker}: "{question}"', "speaker": speaker}
                reply = {"utterance": row["answer-Y"], "answer": answer, "pair": question.casefold()}
                scenarios.append(_scenario(story | reply, varied=split == "train"))
    return scenarios


def mustard(split):
    """Turns from sitcoms, each after the turn before it. They were labelled from video."""
    return [
        Scenario(
            context=f'{row.context_speakers[-1].title()} says: "{row.context[-1]}"',
            speaker=row.speaker.title(),
            utterance=row.utterance,
            irony=row.sarcasm,
        )
        for row in datasets.load("mustard/sarcasm_data").itertuples()
        if split_of(row.Index, dev=50) == split
    ]


def banking77(split):
    """Bank customers' questions, taken as literal. Only the published training file is read."""
    return [
        Scenario(utterance=row.text, strategy="literal")
        for row in datasets.load("banking77/train").itertuples()
        if split_of(row.Index, dev=10) == split
    ]


def figqa():
    """Fig-QA's training split. Its similes may as well be called hyperbole or irony, but are not literal."""
    return [
        Scenario(
            pair=f"figqa-{row.qid}",
            utterance=row.startphrase,
            meanings=[row.ending1, row.ending2],
            intended=[row.ending1, row.ending2][row.labels],
            literal=False,
            indirect=False,
            understatement=False,
        )
        for row in datasets.load("scenarios/figqa-train").itertuples()
    ]


def model_written(*patterns):
    """The scenarios of our own files that match, such as "train/tweets*"."""
    files = sorted(file for pattern in patterns for file in FOLDER.glob(f"{pattern}.jsonl"))
    lines = [line for file in files for line in file.read_text("utf-8").split("\n") if line]
    return [_scenario(json.loads(line), varied=True) for line in lines]


def _tweets(split):
    rows = datasets.load("isarcasm/train.En").itertuples()
    return [row for row in rows if row.tweet and split_of(row.Index, dev=18) == split]


def _scenario(row, varied):
    """An `answer` of yes or no becomes a choice of two meanings, which may be worded in `varied` ways."""
    if "answer" in row:
        chance = random.Random(row["utterance"])
        [wording] = chance.choices(YES_AND_NO, [5, 2, 2, 1]) if varied else YES_AND_NO[:1]
        yes, no = (text.format(speaker=row["speaker"]) for text in wording)
        row = {
            "strategy": "indirect",
            **row,
            "meanings": [yes, no],
            "intended": yes if row["answer"] == "yes" else no,
        }
    return Scenario.of(row)
