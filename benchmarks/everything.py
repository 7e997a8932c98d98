"""Every feature, through Python and the command line, at its usual size and at ten times that.

    python benchmarks/everything.py [WORD ...]        only the features with one of the words in their name

Python is timed with its models loaded and no score cached; a command is timed as a whole process. The
studies need their data (GRICEAN_DATA or a network), and the server row needs GRICEAN_TEST_SERVER.
"""

import io
import json
import os
import runpy
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import fitting
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import programs

import gricean as g
from gricean.studies import numbers, weather
from gricean.text.scenarios.sentences import in_context

ROOT = Path(__file__).resolve().parents[1]
ROWS = [json.loads(line) for line in (ROOT / "training/test/test1.jsonl").read_text().splitlines()]
REVIEWS = [{"utterance": row["utterance"]} for row in ROWS]
DOCUMENTS = [json.loads(line) for line in (ROOT / "training/dev/documents.jsonl").read_text().splitlines()]
PAPER = {"model": "HuggingFaceTB/SmolLM2-135M-Instruct", "alternatives": 4, "orders": 2}
random = np.random.default_rng(0)

# Each feature takes a size, and gives a function to call, the arguments of a command, or both.


def engine(cells):
    side = round(cells**0.5)
    table = random.random((side, side))
    return lambda: g.Model(range(side), range(side), table, alpha=1.5).listener(depth=2).to_numpy(), None


def strategies(cells):
    prices = range(1, round((cells / 4) ** 0.5) + 1)
    functions = {n: lambda utterance, meaning, n=n: utterance >= n * meaning for n in range(1, 5)}
    return lambda: g.Model(prices, prices, strategies=functions).listener().to_numpy(), None


def latent(cells):
    prices = range(round((cells / 2) ** 0.5))

    def is_true(utterance, meaning, threshold):
        return utterance == "silence" or meaning >= threshold

    model = partial(g.Model, prices, ["dear", "silence"], is_true, latents={"threshold": prices})
    return lambda: model().listener("dear").marginal("threshold"), None


def program(cells):
    truth = random.random((round(cells**0.5),) * 2) < 0.5
    return partial(programs.listen, truth.tolist(), 0, 1.0), None


def plot(cells):
    side = round(cells**0.5)

    def draw():
        g.Model(range(side), range(side), random.random((side, side))).plot()
        plt.savefig(io.BytesIO())
        plt.close()

    return draw, None


def fit(trials, then=lambda result: result):
    pd.DataFrame(fitting.experiment(5, trials, people=20)).to_csv("trials.csv")
    model = fitting.model(5, g.Free("alpha"), g.Free("decay", low=0))
    return lambda: then(g.fit(model, "trials.csv", agent="speaker", participant="participant")), None


def crossed(trials):
    frame = fitting.experiment(5, trials, people=trials // 100)
    model = fitting.model(5, g.Free("alpha"), g.Free("decay", low=0))
    frame["item"] = frame.index % 25
    varying = {"alpha": "participant", "decay": ["participant", "item"]}
    values = {"alpha": 1.5, "decay": 1, "sd(alpha)": 0.3, "sd(decay|participant)": 0.3, "sd(decay|item)": 0.3}
    layout = {"agent": "speaker", "varying": varying}
    return lambda: g.fit(model, g.simulate(model, frame, values=values, **layout), **layout), None


def mixture(trials):
    frame = fitting.experiment(5, trials, people=trials // 100)
    model = fitting.model(5, g.Free("alpha", 3), g.Free("decay", 1, low=0))
    kinds = g.Mixture({"literal": model, "pragmatic": model}, depth={"literal": 0})
    return lambda: g.fit(kinds, g.simulate(kinds, frame, agent="speaker"), agent="speaker"), None


def saved(rows, count, suffix=".jsonl"):
    frame, path = pd.DataFrame(islice(cycle(rows), count)), f"input{suffix}"
    if suffix == ".jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        (frame.to_csv if suffix == ".csv" else frame.to_excel)(path, index=False)
    return path


def flags(settings):
    named = {f"--{name.replace('_', '-')}": value for name, value in settings.items()}
    return [name if value is True else f"{name}={value}" for name, value in named.items()]


def loaded(first, **settings):
    interpreter = g.Interpreter(cache=False, **settings)
    list(interpreter.stream([first | {"speaker": "Nobody"}]))
    return interpreter


def interpret(count, rows=ROWS, suffix=".jsonl", **settings):
    path, interpreter = saved(rows, count, suffix), loaded(rows[-1], **settings)
    return lambda: list(interpreter.stream(path)), ["interpret", path, "--no-cache", *flags(settings)]


def sentences(count):
    text = " ".join(row["utterance"] for row in ROWS[:count])
    rows = [dict(zip(["context", "utterance", "after"], part, strict=True)) for part in in_context(text)]
    python, _ = interpret(len(rows), rows, strategy_only=True)
    return python, ["interpret", "--utterance", text, "--sentences", "--strategy-only", "--no-cache"]


def annotate(count, output="notes.csv", **settings):
    """The command only: `g.annotate` would still hold the last row's scores."""
    path = saved(DOCUMENTS, count, ".csv")
    Path(output).unlink(missing_ok=True)
    arguments = ["annotate", path, "--no-cache", "-o", output, "--report", "notes.html", *flags(settings)]
    return None, arguments


def evaluate(count):
    path = saved(ROWS, count)
    arguments = ["evaluate", path, "--model", "tiny", "--no-cache", "--report", "report.html"]
    return partial(g.evaluate, path, model="tiny", cache=False), arguments


def train(count):
    return None, ["train", saved(ROWS, count), "--model", "tiny", "-o", "weights"]


def open_rows():
    return [{name: row[name] for name in ("context", "speaker", "utterance")} for row in ROWS]


FEATURES = {
    "engine, cells": (400_000, engine),
    "strategies from functions, cells": (100_000, strategies),
    "a latent variable, cells": (100_000, latent),
    "programs, cells": (900, program),
    "plot of a model, cells": (100, plot),
    "fit, trials": (2_000, fit),
    "fit and cross-validate, trials": (
        2_000,
        partial(fit, then=lambda r: r.cross_validate(by="participant")),
    ),
    "fit and posterior, trials": (2_000, partial(fit, then=lambda result: result.posterior())),
    "simulate and fit crossed effects, trials": (2_000, crossed),
    "simulate and fit a mixture, trials": (2_000, mixture),
    "reproduce weather, seeds": (
        1,
        lambda n: (partial(weather.reproduce, None, seeds=n), ["reproduce", "weather", f"--seeds={n}"]),
    ),
    "reproduce numbers": (None, lambda _: (partial(numbers.reproduce, None), ["reproduce", "numbers"])),
    "annotate, documents": (10, annotate),
    "annotate --sentiment, documents": (10, partial(annotate, sentiment=True)),
    "annotate to Excel (tiny model), documents": (400, partial(annotate, output="notes.xlsx", model="tiny")),
    "interpret, scenarios": (8, interpret),
    "interpret --strategy-only, lines": (40, partial(interpret, rows=REVIEWS, strategy_only=True)),
    "interpret --sentences, sentences": (4, sentences),
    "interpret with paraphrases, scenarios": (1, partial(interpret, rows=open_rows())),
    "interpret CSV (tiny model), rows": (400, partial(interpret, suffix=".csv", model="tiny")),
    "interpret Excel (tiny model), rows": (400, partial(interpret, suffix=".xlsx", model="tiny")),
    "evaluate and report (tiny model), scenarios": (400, evaluate),
    "train (tiny model), scenarios": (40, train),
    "rsa2 (135M model), scenarios": (1, partial(interpret, method="rsa2", **PAPER)),
    "clusters (135M model), scenarios": (1, partial(interpret, method="clusters", **PAPER)),
    "cache": (None, lambda _: (None, ["cache"])),
    "--help": (None, lambda _: (None, ["--help"])),
}
if server := os.environ.get("GRICEAN_TEST_SERVER"):
    FEATURES["direct --server, scenarios"] = (1, partial(interpret, method="direct", server=server, orders=2))


def seconds(work):
    if work is None:
        return ""
    start = time.perf_counter()
    if callable(work):
        work()
    else:
        subprocess.run([sys.executable, "-m", "gricean", *work], check=True, capture_output=True)
    return f"{time.perf_counter() - start:.3g}"


def row(name, usual, feature):
    sizes, python, command = [usual, 10 * usual] if usual else [None], [], []
    for size in sizes:
        function, arguments = feature(size)
        python.append(seconds(function))
        del function  # with its models, so that the command has the memory
        command.append(seconds(arguments))
    cells = [[f"{size:,}" for size in sizes if size], python, command]
    return " | ".join(["", name, *(" / ".join(filter(None, cell)) for cell in cells), ""]).strip()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    plt.switch_backend("agg")
    if data := os.environ.get("GRICEAN_DATA"):
        os.environ["GRICEAN_DATA"] = str(Path(data).resolve())
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        runpy.run_path(ROOT / "tests/conftest.py")["save_tiny_entailment_model"]("tiny")
        print("| feature | size | Python, s | command, s |\n|---|---|---|---|")
        for name, (usual, feature) in FEATURES.items():
            if any(word in name for word in sys.argv[1:] or [""]):
                print(row(name, usual, feature), flush=True)
