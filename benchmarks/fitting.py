"""How long fits take, from a DataFrame to estimates with intervals, and `gricean reproduce` as a process.

    python benchmarks/fitting.py

A first fit compiles its model. A second one does not.
"""

import subprocess
import sys
import time

import numpy as np
import pandas as pd

import gricean as g

random = np.random.default_rng(0)


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def model(side, alpha, decay):
    def semantics(utterance, meaning):
        return np.exp(-decay * (abs(utterance - meaning) * 5 / side))

    return g.Model(range(side), range(side), semantics, alpha=alpha, cost=lambda utterance: utterance / side)


def experiment(side, trials, people=1):
    """Speakers who differ in α and in decay."""
    tables = []
    for person in range(people):
        alpha, decay = np.exp(random.normal([0.5, 0], 0.3))
        chances = model(side, alpha, decay).speaker().to_numpy().ravel() / side
        meaning, utterance = divmod(random.choice(side**2, trials // people, p=chances), side)
        tables.append(pd.DataFrame({"participant": person, "meaning": meaning, "utterance": utterance}))
    return pd.concat(tables, ignore_index=True)


def report(title, side, trials, people=1, **options):
    free = model(side, g.Free("alpha"), g.Free("decay", low=0))
    data = experiment(side, trials, people)
    first, second = (seconds(lambda: g.fit(free, data, agent="speaker", **options)) for _ in range(2))
    print(f"{title}: first {first:.2f} s, second {second:.2f} s")


if __name__ == "__main__":
    for arguments in (["numbers"], ["weather"], ["weather", "--seeds", "10", "--cross-validate"]):
        command = [sys.executable, "-c", "from gricean.cli import main; main()", "reproduce", *arguments]
        taken = seconds(lambda command=command: subprocess.run(command, check=True, capture_output=True))
        print(f"gricean reproduce {' '.join(arguments)}: {taken:.1f} s")
    print(f"importing JAX and SciPy: {seconds(lambda: __import__('gricean.fitting.results.result')):.1f} s")
    report("5 x 5, 1,000 trials", 5, 1_000)
    report("5 x 5, 1,000,000 trials", 5, 1_000_000)
    report("200 x 200, 100,000 trials", 200, 100_000)
    report("5 x 5, 100 participants, 10,000 trials, one varying parameter", 5, 10_000, 100, varying="alpha")
    report("the same, two varying parameters", 5, 10_000, 100, varying=["alpha", "decay"])
