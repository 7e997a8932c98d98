"""Plain RSA in memo. Run as a script, it answers the reference game."""

import sys

import jax
import numpy as np
from memo import memo

jax.config.update("jax_enable_x64", True)

# memo fixes its domains when a model is defined, so the side comes from the command line, as in engine.py.
SIDE = int(sys.argv[1]) if sys.argv[1:] else 2000
U, M = map(np.arange, (4, 3) if __name__ == "__main__" else (SIDE, SIDE))


@jax.jit
def truth(table, u, m):
    return table[u, m]


@memo
def heard[u: U, m: M](depth, alpha, table: ...):
    listener: thinks[
        speaker: given(m in M, wpp=1),
        speaker: chooses(
            u in U, wpp=truth(table, u, m) if depth == 0 else heard[u, m](depth - 1, alpha, table) ** alpha
        ),
    ]
    listener: observes[speaker.u] is u
    listener: chooses(m in M, wpp=Pr[speaker.m == m])
    return Pr[listener.m == m]


def compiled(depth, alpha):
    """A jitted function from a table of semantics to the listener."""
    return jax.jit(lambda table: heard(depth, alpha, table))


if __name__ == "__main__":
    print(heard(1, 1.0, jax.numpy.array([[1.0, 1, 0], [0, 0, 1], [1, 0, 1], [0, 1, 0]]))[0, 0])
