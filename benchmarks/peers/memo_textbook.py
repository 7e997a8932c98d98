"""Hyperbole, vague adjectives and politeness in memo, at the sizes of textbook.py."""

import jax
import jax.numpy as jnp
import numpy as np
from memo import memo

jax.config.update("jax_enable_x64", True)
PRICE, UPSET, QUD = jnp.arange(320), jnp.arange(2), jnp.arange(5)
WORD, DEGREE = jnp.arange(2), jnp.arange(710)
HUNDRED = jnp.arange(100)


@jax.jit
def at(table, *positions):
    return table[positions]


@jax.jit
def same_answer(q, price, upset, other_price, other_upset):
    exact, rough, felt = price == other_price, price // 10 == other_price // 10, upset == other_upset
    return jnp.select([q == n for n in range(4)], [exact, felt, exact & felt, rough], rough & felt)


# This L0 takes the price to be the utterance, which saves memo a sum over all prices.
@memo
def answer[u: PRICE, q: QUD, m: PRICE, v: UPSET](prices: ..., rate: ...):
    listener: knows(u)
    listener: chooses(v in UPSET, wpp=at(rate, u) if v == 1 else 1 - at(rate, u))
    return Pr[same_answer(q, at(prices, u), listener.v, at(prices, m), v)]


@memo
def hyperbole[u: PRICE, m: PRICE, v: UPSET](alpha, prices: ..., prior: ..., rate: ...):
    listener: knows(m, v)
    listener: thinks[
        speaker : given(m in PRICE, wpp=at(prior, m)),
        speaker : given(v in UPSET, wpp=at(rate, m) if v == 1 else 1 - at(rate, m)),
        speaker : given(q in QUD, wpp=1),
        speaker : chooses(
            u in PRICE, wpp=(answer[u, q, m, v](prices, rate) * exp(-1.0 * (at(prices, u) % 10))) ** alpha
        ),
    ]
    listener: observes[speaker.u] is u
    return listener[Pr[speaker.m == m and speaker.v == v]]


@memo
def above[u: WORD, t: DEGREE, m: DEGREE](prior: ...):
    listener: knows(u, t)
    listener: chooses(m in DEGREE, wpp=at(prior, m) * (u == 1 or m >= t))
    return Pr[listener.m == m]


@memo
def vague_adjective[u: WORD, m: DEGREE](alpha, prices: ..., prior: ...):
    listener: thinks[
        speaker : given(m in DEGREE, wpp=at(prior, m)),
        speaker : given(t in DEGREE, wpp=1),
        speaker : chooses(u in WORD, wpp=(above[u, t, m](prior) * exp(u - 1.0)) ** alpha),
    ]
    listener: observes[speaker.u] is u
    listener: chooses(m in DEGREE, wpp=Pr[speaker.m == m])
    return Pr[listener.m == m]


@memo
def literal[u: HUNDRED, m: HUNDRED](truth: ...):
    listener: knows(u)
    listener: chooses(m in HUNDRED, wpp=at(truth, u, m))
    return Pr[listener.m == m]


@memo
def kindness[u: HUNDRED](truth: ..., value: ...):
    listener: knows(u)
    listener: chooses(m in HUNDRED, wpp=literal[u, m](truth))
    return E[at(value, listener.m)]


@memo
def politeness[u: HUNDRED, m: HUNDRED](alpha, states: ..., words: ..., truth: ..., value: ..., phis: ...):
    listener: thinks[
        speaker : given(m in HUNDRED, wpp=1),
        speaker : given(n in HUNDRED, wpp=1),
        speaker : chooses(
            u in HUNDRED,
            wpp=exp(
                alpha
                * (at(phis, n) * log(literal[u, m](truth)) + (1 - at(phis, n)) * kindness[u](truth, value))
            ),
        ),
    ]
    listener: observes[speaker.u] is u
    listener: chooses(m in HUNDRED, wpp=Pr[speaker.m == m])
    return Pr[listener.m == m]


def compiled(name, parameters):
    """A jitted function from α to L1. The tables are arguments, so XLA need not fold them as constants."""
    model, tables = (
        jax.jit(globals()[name]),
        [jnp.asarray(np.asarray(table)) for table in parameters.values()],
    )
    return lambda alpha: model(alpha, *tables)
