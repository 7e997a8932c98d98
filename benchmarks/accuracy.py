"""The default listener's figures in the model card, through `g.evaluate` with default settings.

    python benchmarks/accuracy.py [--float32] [SET...]

Sets that `g.datasets` cannot download are read from the folder that GRICEAN_DATA names, or passed over.
"""

import os
import random
import sys
from pathlib import Path

import gricean as g

sys.path.insert(0, str(Path(__file__).parents[1] / "training"))
import sources
from recipe import some

SCENARIOS = Path(os.environ.get("GRICEAN_DATA", "."), "scenarios")


def isarcasm_test():
    rows = g.datasets.load("isarcasm/task_A_En_test").itertuples()
    return [g.Scenario(utterance=row.text, irony=row.sarcastic) for row in rows]


def banking77_test():
    texts = random.Random(0).sample(list(g.datasets.load("banking77/test").text), 1000)
    return [g.Scenario(utterance=text, strategy="literal") for text in texts]


def files(*names):
    return lambda: [path for name in names if (path := SCENARIOS / f"{name}.jsonl").exists()]


SETS = {
    "isarcasm": isarcasm_test,
    "banking77": banking77_test,
    "hypo": lambda: sources.hypo("test"),
    "circa": lambda: random.Random(0).sample(sources.circa("test"), 250),
    "implicatures": files("implicatures-dev"),
    "indirect": files("pragmega-indirect"),
    "metaphor": files("pragmega-metaphor"),
    "irony": files("pragmega-irony", "model-written/pragmega-irony-twins"),
    "pairs": files("model-written/pairs-dev"),
    "figqa": files("figqa-dev"),
    "mustard": lambda: sources.mustard("dev"),
    "own": lambda: some(sources.model_written("test/*"), 150),
}

if __name__ == "__main__":
    settings = {"precision": "float32"} if "--float32" in sys.argv else {}
    for name in [name for name in sys.argv[1:] if name != "--float32"] or SETS:
        if scenarios := SETS[name]():
            print(f"{name}: {g.evaluate(scenarios, **settings)}", flush=True)
