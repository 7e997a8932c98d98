"""`annotate` on whole documents, with default settings.

    python benchmarks/documents.py reviews|wrappers|scaling dev|test

reviews:   sarcasm and sentiment in Amazon reviews, from the folder that GRICEAN_DATA names, beside DistilBERT
wrappers:  how often a signature, a disclaimer, markup or a quoted message changes a verdict
scaling:   the time for documents of 4, 40 and 400 sentences
"""

import html
import os
import random
import sys
import time
from pathlib import Path

import pandas as pd
from paraphrases import show

import gricean as g
from gricean.text.documents.annotator import for_documents
from gricean.text.documents.messages import message_of

ROOT = Path(__file__).parents[1]
PEER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
OWN = pd.read_json(ROOT / "training/dev/documents.jsonl", lines=True)


def reviews(split):
    from transformers import pipeline

    path = Path(os.environ["GRICEAN_DATA"], f"scenarios/reviews-{split}.jsonl")
    print(g.evaluate(path))
    notes = g.annotate(path, sentiment=True).astype({"stars": float})
    sarcastic = notes.input_strategy == "irony"
    show("sincere reviews flagged with any strategy", notes.strategy[~sarcastic] != "literal")
    print("By p_irony:", sarcastic.groupby(pd.cut(notes.p_irony, 5)).agg(["mean", "size"]), sep="\n")
    lengths = pd.qcut(notes.utterance.str.len(), 4)
    flagged = (notes.strategy == "irony").groupby([sarcastic, lengths]).agg(["mean", "size"])
    print("Flagged, by label and length:", flagged, sep="\n")

    rated = notes[(notes.stars <= 2) | ((notes.stars >= 4) & ~sarcastic)]
    truth = rated.stars.map(lambda stars: "negative" if stars <= 2 else "positive")
    classified = pipeline("text-classification", PEER)(list(rated.utterance), truncation=True)
    for name, said in {
        "gricean": rated.sentiment,
        "DistilBERT": [x["label"].lower() for x in classified],
    }.items():
        show(f"{name}: sentiment agrees with the stars", truth == said)
        show("  of the sarcastic ones", (truth == said)[sarcastic])


def wrappers(split):
    chance, bare = random.Random(0), g.annotate(OWN).strategy
    chosen = pd.read_json(ROOT / "benchmarks/wrappers.jsonl", lines=True).query("split == @split")
    for kind, texts in chosen.groupby("kind").text:
        changed = []
        for text in texts:
            bodies = OWN.utterance[chance.sample(range(len(OWN)), 25)]
            if "</" in text or "<br" in text:
                bodies = bodies.map(html.escape).str.replace("\n", "<br>")
            notes = g.annotate(bodies.map(lambda body, text=text: text.replace("{body}", body)))
            changed += list(notes.strategy != bare[bodies.index])
        show(f"{kind}: verdicts changed", changed)


def scaling(_):
    """The same 400 sentences each time, so that the documents differ in nothing but length."""
    sentences = [each for text in OWN.utterance for each in message_of(text).sentences]
    sentences = random.Random(0).sample([each for each in sentences if each[-1] in ".!?"], 400)
    for name in ("annotate", "interpret --sentences"):
        for count in (4, 40, 400):
            interpreter = g.Interpreter(strategy_only=True, cache=False)  # a new one remembers no score
            interpreter = for_documents(interpreter) if name == "annotate" else interpreter
            list(interpreter.stream(["Love how it died after two days."]))
            texts = [" ".join(sentences[start : start + count]) for start in range(0, 400, count)]
            start = time.perf_counter()
            list(interpreter.stream(texts, sentences=name != "annotate"))
            print(f"{name}, {count} sentences: {(time.perf_counter() - start) / len(texts):.3f} s a document")


if __name__ == "__main__":
    {"reviews": reviews, "wrappers": wrappers, "scaling": scaling}[sys.argv[1]](sys.argv[-1])
