"""How often a paraphrase of a sarcastic tweet contradicts its author's own rephrase.

    python benchmarks/paraphrases.py test|dev

test is iSarcasmEval's task C, and dev the recipe's development tweets. The judge is BART-large-MNLI, which is
no part of the listener: a contradiction is its likeliest label, with the rephrase as the premise.
"""

import sys
from pathlib import Path

from scipy.stats import binomtest

import gricean as g
from gricean.text.strategies import strategy_named

sys.path.insert(0, str(Path(__file__).parents[1] / "training"))
import sources

JUDGE = "facebook/bart-large-mnli"


def tweets_and_rephrases(split):
    if split == "dev":
        tweets = [tweet for tweet in sources.isarcasm("dev") if tweet.irony]
        return [(a.utterance, b.utterance) for a, b in zip(tweets, sources.rephrases("dev"), strict=True)]
    rows = g.datasets.load("isarcasm/task_C_En_test").itertuples()
    return [(row.text_1, row.text_0) if row.sarcastic_id else (row.text_0, row.text_1) for row in rows]


def show(title, flags):
    low, high = binomtest(sum(flags), len(flags)).proportion_ci(method="wilson")
    print(f"{title}: {sum(flags)} of {len(flags)}, {sum(flags) / len(flags):.3f} [{low:.3f}, {high:.3f}]")


if __name__ == "__main__":
    from transformers import pipeline

    tweets, rephrases = zip(*tweets_and_rephrases(sys.argv[1]), strict=True)
    readings = list(g.Interpreter().stream(tweets))
    literal = [reading.strategy == "literal" for reading in readings]
    abstract = [reading.meaning == strategy_named(reading.strategy).abstract_meaning for reading in readings]
    pairs = [{"text": meant, "text_pair": r.meaning} for meant, r in zip(rephrases, readings, strict=True)]
    judged = pipeline("text-classification", JUDGE)(pairs, batch_size=8)
    wrong = [
        not a and verdict["label"] == "contradiction" for a, verdict in zip(abstract, judged, strict=True)
    ]
    show("heard as literal, and so repeated", literal)
    show("abstract", abstract)
    show(
        "contradictions among the paraphrases",
        [w for w, a, b in zip(wrong, literal, abstract, strict=True) if not (a or b)],
    )
    show("contradictions among all the readings", wrong)
