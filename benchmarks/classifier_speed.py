"""The default listener's speed beside an ordinary classifier, and its agreement with float32.

    python benchmarks/classifier_speed.py lines|masked|first|agreement
    python benchmarks/classifier_speed.py story CHECKOUT

lines:      tweets and tickets a second, beside RoBERTa-base in transformers' pipeline (float32, sorted)
masked:     the same without bfloat16, and with gricean's slower routine for processors that lack VNNI too
first:      the time from a new process to its first answer, beside that pipeline
agreement:  how often the likeliest strategy is that of PyTorch in float32
story:      a story with four meanings, beside another checkout of gricean
"""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import accuracy
from sklearn.metrics import f1_score, recall_score, roc_auc_score

import gricean as g
from gricean.text.backends import sessions

PEER = "FacebookAI/roberta-base"  # with an untrained head, which costs as much as a trained one
REMARK = "Love how it died after two days."
LINES = {
    "tweets": [each.utterance for each in accuracy.isarcasm_test()],
    "tickets": [each.utterance for each in accuracy.banking77_test()],
}


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def lines():
    from transformers import pipeline

    peer, ours = (
        pipeline("text-classification", PEER, dtype="float32"),
        g.Interpreter(strategy_only=True, cache=False),
    )
    readers = {
        "the pipeline": lambda texts: peer(sorted(texts, key=len), batch_size=16),
        "stream": lambda texts: list(ours.stream(texts)),
        "annotate": lambda texts: g.annotate([f"{text} " for text in texts], cache=False),
    }
    for read in readers.values():
        read(LINES["tweets"][-20:])
    for name, texts in LINES.items():
        rounds = [texts[start : start + 250] for start in (0, 250, 500)]
        times = [[seconds(lambda r=read, t=some: r(t)) for read in readers.values()] for some in rounds]
        rates = [750 / sum(column) for column in zip(*times, strict=True)]
        print(
            f"{name}:",
            "; ".join(
                f"{who} {x:.1f} a second, {x / rates[0]:.2f}x" for who, x in zip(readers, rates, strict=True)
            ),
        )


def masked():
    os.environ["ONEDNN_MAX_CPU_ISA"] = "AVX512_CORE"
    sessions._sums_saturate = lambda: True
    lines()


def first():
    commands = {
        "the pipeline": [
            "-c",
            f"from transformers import pipeline; pipeline('text-classification', {PEER!r})({REMARK!r})",
        ],
        "gricean": ["-m", "gricean", "interpret", "--utterance", REMARK, "--strategy-only", "--no-cache"],
    }

    def run(arguments):
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)

    times = [[seconds(lambda each=each: run(each)) for each in commands.values()] for _ in range(5)]
    theirs, ours = map(statistics.median, zip(*times, strict=True))
    print(f"the pipeline {theirs:.2f} s; gricean {ours:.2f} s, {theirs / ours:.2f}x")


def agreement():
    quick, exact = (g.Interpreter(strategy_only=True, precision=each) for each in ("int8", "float32"))
    for name, texts in LINES.items():
        same = [
            a.strategy == b.strategy for a, b in zip(quick.stream(texts), exact.stream(texts), strict=True)
        ]
        print(f"{name}: {sum(same)} of {len(same)}, {statistics.mean(same):.4f}")
    labels = [bool(each.irony) for each in accuracy.isarcasm_test()]
    for listener in (quick, exact):
        readings = list(listener.stream(LINES["tweets"]))
        flags = [reading.strategy == "irony" for reading in readings]
        auc = roc_auc_score(labels, [reading.strategies["irony"] for reading in readings])
        alarms = 1 - recall_score(labels, flags, pos_label=False)
        print(
            f"{listener.settings['precision']}: AUC {auc:.3f}, F1 {f1_score(labels, flags):.3f}, {alarms:.1%}"
        )


def story(checkout):
    command = [sys.executable, str(Path(__file__).with_name("default_listener.py")), "story"]
    for source in 2 * [Path(checkout, "src"), Path(g.__file__).parents[1]]:
        subprocess.run(command, env=os.environ | {"PYTHONPATH": str(source)}, check=True)


if __name__ == "__main__":
    {each.__name__: each for each in (lines, masked, first, agreement, story)}[sys.argv[1]](*sys.argv[2:])
