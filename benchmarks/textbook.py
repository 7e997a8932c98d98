"""Three textbook models beside memo, each with a million cells in its speaker, in float64.

    python benchmarks/textbook.py        needs memo-lang, and so Python 3.12

The task is L1 for every utterance. A first answer runs from the parameters to a NumPy array, in a new process
whose imports are done, memo's parsing included. A repeat changes α. In NumPy, gricean then builds the whole
model again; under `jax.jit`, it calls a compiled function, as memo does. The answers must agree.
"""

import timeit
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from statistics import median
from time import perf_counter

import numpy as np

import gricean as g

rng = np.random.default_rng(0)
PARAMETERS = {
    "hyperbole": {  # 320 utterances × 320 prices × 2 feelings × 5 questions
        "prices": [10 * n + sharp for n in range(1, 161) for sharp in (0, 1)],
        "prior": rng.random(320),
        "upset_rate": np.linspace(0.05, 0.95, 320),
    },
    "vague_adjective": {
        "prices": range(710),
        "prior": rng.random(710),
    },  # 2 utterances × 710 × 710
    "politeness": {  # 100 utterances × 100 states × 100 values of phi
        "states": range(100),
        "utterances": range(100),
        "semantics": rng.random((100, 100)),
        "value": np.linspace(0, 5, 100),
        "phis": np.linspace(0.01, 0.99, 100),
    },
}


def measure(build):
    """The answer, and the milliseconds for it and for a repeat."""
    start = perf_counter()
    listener = build()
    answer = np.asarray(listener(2.0))
    first = perf_counter() - start
    return (
        answer,
        1e3 * first,
        1e3 * median(timeit.repeat(lambda: np.asarray(listener(3.0)), number=1, repeat=9)),
    )


def solve(name, alpha):
    return getattr(g.models, name)(**PARAMETERS[name], alpha=alpha).listener().array


def in_numpy(name):
    return measure(lambda: partial(solve, name))


def in_jax(name):
    import jax

    jax.config.update("jax_enable_x64", True)
    return measure(lambda: jax.jit(partial(solve, name)))


def in_memo(name):
    from peers import memo_textbook

    return measure(lambda: memo_textbook.compiled(name, PARAMETERS[name]))


def main():
    print("| model | first, ms | memo | speed-up | repeat, ms | under `jax.jit` | memo |")
    print("|---" * 7 + "|")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        for name in PARAMETERS:
            sides = [
                [fresh.submit(side, name).result() for _ in range(5)] for side in (in_numpy, in_jax, in_memo)
            ]
            for runs in sides[:2]:
                np.testing.assert_allclose(runs[0][0], sides[2][0][0], rtol=1e-9)
            (mine, _, theirs), repeats = ([median(run[n] for run in runs) for runs in sides] for n in (1, 2))
            print(
                f"| {name} | {mine:.0f} | {theirs:.0f} | {theirs / mine:.1f}x |",
                *(f"{t:.1f} |" for t in repeats),
            )


if __name__ == "__main__":
    main()
