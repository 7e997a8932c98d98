"""The plain recursion beside jitted memo, in float64, from the user's array to a NumPy result.

    python benchmarks/engine.py [SIDE]        needs memo-lang, and so Python 3.12

Both get the same NumPy array. memo is compiled before it is timed, and the answers must agree.
"""

import subprocess
import sys
import timeit
import tracemalloc
from statistics import median

import numpy as np
from peers import memo_plain

import gricean as g

ALPHA = 1.5
REFERENCE_GAME = """
import gricean as g
game = g.Model(["blue square", "blue circle", "green square"], ["blue", "green", "square", "circle"],
               lambda utterance, meaning: utterance in meaning)
print(game.listener("blue")["blue square"])
"""


def milliseconds(work, repeat=9):
    return 1e3 * median(timeit.repeat(work, number=1, repeat=repeat))


def compare(name, table, depth):
    def ours():
        model = g.Model(range(table.shape[1]), range(table.shape[0]), table, alpha=ALPHA)
        return model.listener(depth=depth).to_numpy()

    peer = memo_plain.compiled(depth, ALPHA)
    np.testing.assert_allclose(ours(), peer(table), rtol=1e-3)  # memo sums Boolean weights in float32
    tracemalloc.start()
    ours()
    peak = tracemalloc.get_traced_memory()[1] / (8 * table.size)
    tracemalloc.stop()
    mine, theirs = milliseconds(ours), milliseconds(lambda: np.asarray(peer(table)), repeat=5)
    print(f"| {name} | {depth} | {mine:.1f} | {theirs:.1f} | {theirs / mine:.1f}x | {peak:.1f} |")


def new_process(*arguments):
    def answer():
        printed = subprocess.run([sys.executable, *arguments], capture_output=True, check=True).stdout
        np.testing.assert_allclose(float(printed), 0.6)

    return milliseconds(answer, repeat=5)


def main(side):
    rng = np.random.default_rng(0)
    graded, truth = rng.random((side, side)), rng.random((side, side)) < 0.3
    tables = {
        "graded": graded,
        "graded, with zeros": graded * truth,
        "Boolean, as bool": truth,
        "Boolean, as float64": truth.astype(float),
    }
    print("| semantics | depth | gricean, ms | memo, ms | speed-up | peak memory, in tables |")
    print("|---" * 6 + "|")
    for name, table in tables.items():
        for depth in (1, 5):
            compare(name, table, depth)
    mine, theirs = new_process("-c", REFERENCE_GAME), new_process(memo_plain.__file__)
    print(
        f"| the reference game, in a new process | 1 | {mine:.0f} | {theirs:.0f} | {theirs / mine:.1f}x | |"
    )


if __name__ == "__main__":
    main(memo_plain.SIDE)
