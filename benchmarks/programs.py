"""Programs beside Pyro's exhaustive search: L1 in a random reference game, from nothing.

    python benchmarks/programs.py [SIDE]        needs pyro-ppl

Both sides run the same three programs and memoise nested calls. The answers must agree.
"""

import sys
import timeit
from functools import partial
from statistics import median

import numpy as np
from peers import pyro_search

import gricean as g


def listen(truth, heard, alpha):
    words, objects = range(len(truth)), range(len(truth[0]))

    @g.marginal
    def literal_listener(utterance):
        meaning = g.sample(objects)
        g.condition(truth[utterance][meaning])
        return meaning

    @g.marginal
    def speaker(meaning):
        utterance = g.sample(words)
        g.factor(alpha * literal_listener(utterance).log_prob(meaning))
        return utterance

    @g.marginal
    def listener(utterance):
        meaning = g.sample(objects)
        g.observe(speaker(meaning), utterance)
        return meaning

    return listener(heard).to_numpy()


def main(side):
    truth = (np.random.default_rng(0).random((side, side)) < 0.3) | np.eye(side, dtype=bool)
    ours, peer = (partial(f, truth.tolist(), heard=0, alpha=1.5) for f in (listen, pyro_search.listen))
    np.testing.assert_allclose(ours(), peer(), atol=1e-12)
    mine, theirs = (1e3 * median(timeit.repeat(work, number=1, repeat=7)) for work in (ours, peer))
    print("| game | gricean, ms | Pyro, ms | speed-up |\n|---|---|---|---|")
    print(f"| {side} × {side} | {mine:.1f} | {theirs:.0f} | {theirs / mine:.0f}x |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 30)
