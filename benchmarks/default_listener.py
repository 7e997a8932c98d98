"""The default listener's speed and memory, and its accuracy on long stories.

    python benchmarks/default_listener.py speed|story|long|largest [MODEL]

speed:        scenarios, one-line reviews and paraphrases, with the models loaded and no score cached
story:        the first of those alone
long:         accuracy when each story is buried in about 600 words of other stories about the same speaker
largest:      time and peak memory for scenarios at the limits; with the default model, it takes hours
"""

import json
import random
import resource
import sys
import time
from pathlib import Path

import gricean as g

TEST = Path(__file__).parents[1] / "training" / "test" / "test1.jsonl"
ROWS = [json.loads(line) for line in TEST.read_text().splitlines()]
TOLD = [row for row in ROWS if row["context"] and len(row["meanings"]) == 4]
chance = random.Random(0)


def without_candidates(row):
    return {name: row[name] for name in ("context", "speaker", "utterance")}


def timed(title, interpreter, rows):
    list(interpreter.stream(rows[:1]))
    start = time.perf_counter()
    list(interpreter.stream(rows[1:]))
    each = (time.perf_counter() - start) / (len(rows) - 1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{title}: {each:.3f} s each, {1 / each:.1f} a second; {peak:.1f} GiB so far")


def story():
    interpreter = g.Interpreter(cache=False)
    one_a_pair = chance.sample(list({row["pair"]: row for row in TOLD}.values()), 25)
    timed("a story with four meanings", interpreter, one_a_pair)
    return interpreter


def speed():
    interpreter = story()
    lines = [row["utterance"] for row in ROWS if not row["context"]]
    timed("--strategy-only, one line", interpreter.variant(strategy_only=True), lines)
    ironic = [row for row in TOLD if row["strategy"] == "irony"]  # a literal remark needs no paraphrase
    timed("a paraphrase", interpreter, list(map(without_candidates, chance.sample(ironic, 9))))


def long():
    donors = [row for row in ROWS if row["speaker"] in row["context"]]

    def buried(row):
        others = [other for other in chance.sample(donors, 25) if other["topic"] != row["topic"]]
        parts = [other["context"].replace(other["speaker"], row["speaker"]) for other in others]
        parts.insert(chance.randint(0, len(parts)), row["context"])
        return row | {"context": " ".join(parts)}

    rows = chance.sample([row for row in ROWS if row["context"]], 50)
    versions = {
        "as written": rows,
        "buried": map(buried, rows),
        "left out": (r | {"context": ""} for r in rows),
    }
    for title, scenarios in versions.items():
        print(f"the story {title}:", g.evaluate(list(scenarios))["grounded"]["accuracy"])


def largest(model=None):
    def text(size):
        return " ".join(chance.choices([row["utterance"] for row in ROWS], k=size // 10))[:size]

    for size, meanings, meaning_size in [(100_000, 100, 100), (100_000, 6, 700), (700, 6, 100_000)]:
        candidates = [text(meaning_size) for _ in range(meanings)]
        start, outcome = time.perf_counter(), "read"
        try:
            g.interpret(text(size), context=text(100_000), meanings=candidates, model=model, cache=False)
        except g.InputError:
            outcome = "refused"
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        title = f"{size:,} characters said, and {meanings} meanings of {meaning_size:,}"
        print(f"{title}: {outcome} in {time.perf_counter() - start:.0f} s; {peak:.2f} GiB so far", flush=True)


if __name__ == "__main__":
    {"speed": speed, "story": story, "long": long, "largest": largest}[sys.argv[1]](*sys.argv[2:])
