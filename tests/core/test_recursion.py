"""The engine against the equations written out as loops, in 200-digit arithmetic."""

from functools import cache
from itertools import product

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gricean as g
from gricean.core import blocks, fast_path, kernel, recursion
from gricean.core.logspace import add

C, R, U, M = 2, 3, 5, 4  # all different, so that a transposed table cannot pass
seeds = st.integers(0, 2**32)
quick = settings(max_examples=25, deadline=None, derandomize=True)


@pytest.fixture(autouse=True, scope="module", params=["as small tables", "as large tables"])
def _size(request):
    """Large tables are held as kernels and walked in blocks, so these tables are also treated that way."""
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "as large tables":
            patch.setattr(kernel, "MIN_CELLS", 0)
            patch.setattr(blocks, "BLOCK_CELLS", 7)
        yield


def normalised(weights):
    mass = sum(weights)
    return [weight / mass if mass else 0 for weight in weights]


def oracle(f, prior, utterance_prior, cost, alpha, depth):
    """(L[u][m], the weights of which it is the normalisation, S[m][u]) for one context and strategy."""
    with mpmath.workdps(200):
        prior = normalised([mpmath.mpf(p) for p in prior])
        joint = [[float(truth) * p for truth, p in zip(row, prior, strict=True)] for row in f]
        speaker = None
        for _ in range(depth):
            listener = [normalised(row) for row in joint]
            speaker = [
                normalised(
                    [
                        row[m] ** alpha * weight * mpmath.exp(-alpha * mpmath.mpf(price)) if row[m] else 0
                        for row, weight, price in zip(listener, utterance_prior, cost, strict=True)
                    ]
                )
                for m in range(len(prior))
            ]
            joint = [[speaker[m][u] * p for m, p in enumerate(prior)] for u in range(len(f))]
        return [
            np.array(table, float) for table in ([normalised(row) for row in joint], joint, speaker or [])
        ]


def random_tables(seed):
    rng = np.random.default_rng(seed)
    f = rng.random((R, C, U, M)) * (rng.random((R, C, U, M)) < rng.choice([0.5, 0.8, 1]))
    return rng, {
        "meanings": range(M),
        "utterances": range(U),
        "contexts": range(C),
        "strategies": dict(enumerate(f > 0 if rng.random() < 0.3 else f)),
        "prior": rng.random((C, M)) * (np.arange(M) != rng.integers(2 * M)),
        "utterance_prior": rng.random((C, U)) * (np.arange(U) != rng.integers(2 * U)),
        "cost": rng.normal(size=U),
        "alpha": float(rng.choice([0, 0.5, 1, 2.5])),
    }


def by_strategy(tables, c, depth):
    shared = (tables["prior"][c], tables["utterance_prior"][c], tables["cost"], tables["alpha"], depth)
    return map(np.array, zip(*(oracle(f[c], *shared) for f in tables["strategies"].values()), strict=True))


def rows(weights):
    with np.errstate(invalid="ignore"):
        return weights / weights.sum(axis=-1, keepdims=True)


@quick
@given(seeds, st.integers(0, 4))
def test_mixed_strategies(seed, depth):
    rng, tables = random_tables(seed)
    weights = rng.random((C, U, R))
    result = g.Model(**tables, strategy_posterior=weights).listener(depth=depth).to_numpy()
    uniform = g.Model(**tables)
    for c in range(C):
        listeners, _, _ = by_strategy(tables, c, depth)
        np.testing.assert_allclose(
            result[c], rows(np.einsum("rum,ur->um", listeners, weights[c])), atol=1e-11
        )
        np.testing.assert_allclose(
            uniform.listener(context=c, depth=depth), rows(listeners.sum(0)), atol=1e-11
        )


@quick
@given(seeds, st.integers(1, 4))
def test_inferred_strategies(seed, depth):
    rng, tables = random_tables(seed)
    weights = rng.random((C, R))
    model = g.Model(**tables, strategy_prior=weights)
    for c in range(C):
        listeners, joints, speakers = by_strategy(tables, c, depth)
        joint = np.einsum("rum,r->urm", joints, weights[c])
        heard = model.listener(context=c, depth=depth)
        np.testing.assert_allclose(heard, rows(joint.sum(1)), atol=1e-11)
        np.testing.assert_allclose(heard.marginal("strategy"), rows(joint.sum(2)), atol=1e-11)
        np.testing.assert_allclose(
            model.listener(context=c, depth=depth, strategy=1), rows(listeners[1]), atol=1e-11
        )
        expected = rows(np.einsum("rmu,r->mu", speakers, weights[c]))
        np.testing.assert_allclose(model.speaker(context=c, depth=depth), expected, atol=1e-11)
        for u in np.flatnonzero(joint.sum((1, 2))):
            np.testing.assert_allclose(
                model.listener(u, context=c, depth=depth), rows(joint[u].sum(0)), atol=1e-11
            )


@quick
@given(seeds)
def test_at_depth_0_the_rhetorical_function_stands_for_the_speaker(seed):
    rng, tables = random_tables(seed)
    weights = rng.random(R)
    joint = np.einsum(
        "rcum,cm,r->cur", np.array(list(tables["strategies"].values())), tables["prior"], weights
    )
    heard = g.Model(**tables, strategy_prior=weights).listener(depth=0)
    np.testing.assert_allclose(heard.marginal("strategy"), rows(joint), atol=1e-12)


@quick
@given(seeds, st.integers(1, 4))
def test_the_fast_path_equals_the_definition(seed, depth):
    rng, tables = random_tables(seed)
    extras = {"literal_prior": rng.random(M), "speakers": {2: g.Speaker(alpha=1.7, cost=rng.random(U))}}
    game = g.Model(**tables, **(extras if seed % 2 else {})).game
    slow = add(*recursion.speaker(game, depth))
    if fast := fast_path.speaker(game, depth):
        np.testing.assert_allclose(add(*fast).along(slow.axes), slow.values, atol=1e-9)
    else:
        assert depth > 2


@quick
@given(seeds, st.integers(1, 4))
def test_a_whole_table_without_strategies(seed, depth):
    _, tables = random_tables(seed)
    listeners, _, _ = by_strategy(tables, 1, depth)
    model = g.Model(semantics=tables.pop("strategies")[0], **tables)
    heard = model.listener(context=1, depth=depth)
    np.testing.assert_allclose(heard, rows(listeners[0]), atol=1e-11)
    np.testing.assert_allclose(heard.marginal("meaning"), rows(listeners[0]), atol=1e-11)


@pytest.mark.parametrize(
    ("alpha", "depth", "smallest", "boolean"),
    [
        (100, 1, 0.1, False),
        (100, 50, 1e-300, False),
        (100, 50, 1e-300, True),
        (1, 50, 1e-300, False),
        (3, 9, 0.1, False),
    ],
)
def test_extreme_settings_neither_underflow_nor_drift(alpha, depth, smallest, boolean):
    rng = np.random.default_rng(7)
    f = rng.random((U, M))
    f = f > 0.25 if boolean else f
    prior, cost = np.array([smallest, 0.2, 0.5, 0.3]), rng.random(U)
    listener, _, speaker = oracle(f, prior, np.ones(U), cost, alpha, depth)
    model = g.Model(range(M), range(U), f, prior=prior, cost=cost, alpha=alpha)
    np.testing.assert_allclose(model.listener(depth=depth), listener, rtol=1e-6, atol=1e-305)
    np.testing.assert_allclose(model.speaker(depth=depth), speaker, rtol=1e-6, atol=1e-305)


@quick
@given(seeds, st.integers(1, 4))
def test_an_utterance_prior_and_a_cost_are_interchangeable(seed, depth):
    _, tables = random_tables(seed)
    tables |= {"alpha": 1.3, "utterance_prior": None}
    as_prior = tables | {"cost": None, "utterance_prior": np.exp(-1.3 * tables["cost"])}
    np.testing.assert_allclose(
        g.Model(**tables).listener(depth=depth), g.Model(**as_prior).listener(depth=depth), atol=1e-11
    )


@quick
@given(seeds, st.integers(0, 12), st.sampled_from([0, 1, 4]))
def test_standard_rsa_never_believes_a_false_meaning(seed, depth, alpha):
    truth = (np.random.default_rng(seed).random((U, M)) < 0.5) | (np.arange(M) == 0)
    heard = g.Model(range(M), range(U), truth, alpha=alpha).listener(depth=depth).to_numpy()
    assert (heard[~truth] == 0).all()
    assert (heard.max(axis=1) >= 1 / truth.sum(axis=1) - 1e-12).all()


@quick
@given(seeds, st.sampled_from([1, 2]))
def test_every_mechanism_at_once(seed, depth):
    """Strategies, questions, all three kinds of latent variable, beliefs and a weighted utility."""
    rng = np.random.default_rng(seed)
    A, B, Z, S, K, W = map(range, (3, 2, 2, 4, 2, 3))  # two dimensions; inferred, summed, chosen; witness
    f = rng.random((2, U, len(A), len(B), len(Z), len(S), len(K))) + 0.01
    p_a, p_b, p0, p_z, p_s, p_k, p_w, p_r, p_q, belief = (
        rows(rng.random(shape) + 0.1) for shape in (3, (3, 2), 6, 2, 4, 2, (3, 3), 2, 2, (3, 3))
    )
    value, cost, alphas, care = rng.normal(size=3), rng.random(U), (1.5, 0.7), rng.random(2)
    quds = [lambda a: a > 0, lambda a, b: a + b]
    answer = [lambda a, b: a > 0, lambda a, b: a + b]
    model = g.Model(
        {"a": A, "b": B},
        range(U),
        strategies={
            r: lambda utterance, a, b, z, s, k, r=r: f[r, utterance, a, b, z, s, k] for r in range(2)
        },
        strategy_prior=p_r,
        prior={"a": p_a, "b": lambda a, b: p_b[a, b]},
        literal_prior=p0.reshape(3, 2),
        latents={
            "z": g.Latent(Z, p_z),
            "s": g.Latent(S, p_s, role="summed"),
            "k": g.Latent(K, p_k, role="chosen"),
            "w": g.Latent(W, lambda a, w: p_w[a, w]),
        },
        quds=dict(enumerate(quds)),
        qud_prior=p_q,
        beliefs=lambda a, w: belief[w, a],
        utility=[g.Informative(weight=lambda z: care[z]), g.Expected(lambda a: value[a], weight=0.3)],
        cost=cost,
        alpha=alphas[0],
        speakers={2: g.Speaker(alpha=alphas[1])},
    )

    def joint(n, u, a, b, r, q, z, k, w):
        return speaker(n, b, r, q, z, w)[u, k] * p_a[a] * p_b[a, b] * p_r[r] * p_q[q] * p_z[z] * p_w[a, w]

    @cache
    def listener(n, u, r, q, z, k):
        if n == 0:
            weights = (f[r, u, :, :, z, :, k] @ p_s) * p0.reshape(3, 2)
        else:
            weights = np.array([[sum(joint(n, u, a, b, r, q, z, k, w) for w in W) for b in B] for a in A])
        return weights / weights.sum()

    @cache
    def speaker(n, b, r, q, z, w):
        weights = np.zeros((U, len(K)))
        for u, k in product(range(U), K):
            heard = listener(n - 1, u, r, q, z, k)
            right = [sum(heard[m] for m in product(A, B) if answer[q](*m) == answer[q](a, b)) for a in A]
            utility = care[z] * belief[w] @ np.log(right) + 0.3 * heard.sum(1) @ value
            weights[u, k] = p_k[k] * np.exp(alphas[n - 1] * (utility - cost[u]))
        return weights / weights.sum()

    sizes = (3, 2, 2, 2, 2, 2, 3)
    expected = np.reshape([joint(depth, 3, *cell) for cell in np.ndindex(sizes)], sizes)
    heard = model.listener(3, depth=depth).marginal("a", "b", "strategy", "qud", "z", "k", "w")
    np.testing.assert_allclose(heard, expected / expected.sum(), atol=1e-12)
    said = model.speaker(b=1, strategy=0, qud=1, z=1, w=2, depth=depth).marginal("utterance", "k")
    np.testing.assert_allclose(said, speaker(depth, 1, 0, 1, 1, 2), atol=1e-12)


@quick
@given(seeds)
def test_a_speaker_who_shares_nothing_scores_the_mixed_listener(seed):
    _, tables = random_tables(seed)
    model = g.Model(**tables, speakers={2: g.Speaker(alpha=2, cost=0, utterance_prior=1, shares=[])})
    heard = np.nan_to_num(model.listener().to_numpy())
    np.testing.assert_allclose(model.speaker(depth=2), rows(heard.swapaxes(1, 2) ** 2), atol=1e-11)
