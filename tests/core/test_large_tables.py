"""Tables large enough for kernels and blocks, against the equations in dense logarithms."""

import pickle

import numpy as np
import pytest

import gricean as g
from gricean.core import fast_path, recursion
from gricean.core.kernel import Kernel

Z, U, M = 7, 61, 83
LAYOUTS = {
    "rows": np.ascontiguousarray,
    "columns": np.asfortranarray,
    "strided": lambda table: np.repeat(table, 2, axis=1)[:, ::2],
    "reversed": lambda table: table[::-1].copy()[::-1],
}


def log(weights):
    with np.errstate(divide="ignore"):
        return np.log(weights, dtype=float)


def times(factor, logs):
    return np.where(np.isinf(logs), logs, factor * np.where(np.isinf(logs), 0, logs))


def normalised(logs, axis):
    logs = logs - np.nan_to_num(logs.max(axis, keepdims=True), neginf=0)
    return logs - np.nan_to_num(np.logaddexp.reduce(logs, axis, keepdims=True), neginf=0)


def oracle(f, prior, alpha, depth, cost=0.0, utility=lambda heard: heard):
    """log S(u | m, z), as z × u × m, for agents who all know z."""
    speaker = log(f)
    for _ in range(depth):
        heard = normalised(speaker + log(prior), -1)
        speaker = normalised(times(alpha, utility(heard) - np.reshape(cost, (-1, 1))), -2)
    return speaker


def assert_logs(distribution, logs):
    np.testing.assert_allclose(distribution.logs, normalised(logs, -1), rtol=1e-10, atol=1e-10)


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize(("alpha", "depth"), [(0, 1), (1, 2), (1.5, 1), (1.5, 3)])
@pytest.mark.parametrize("kind", [float, bool, "zeros and ones"])
def test_a_table_whose_blocks_have_no_zeros_some_or_only_zeros(kind, alpha, depth, layout):
    rng = np.random.default_rng(0)
    density = np.repeat([1, 0.9, 0.2, 0], 130)[:, None]
    f = rng.random((520, 301)) * (rng.random((520, 301)) < density)
    f = layout(f if kind is float else f > 0 if kind is bool else np.ceil(f))
    prior, given = rng.random(301), f.copy()
    heard = g.Model(range(301), range(520), f, prior=prior, alpha=alpha).listener(depth=depth)
    expected = np.exp(normalised(oracle(f, prior, alpha, depth) + log(prior), -1))
    expected[390:] = np.nan
    heard.to_numpy().fill(0)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(heard)), expected, rtol=1e-11)
    np.testing.assert_array_equal(f, given)


@pytest.mark.parametrize("last", [0.5, 1e-300, -1, np.nan, np.inf])
def test_the_last_cell_is_seen(last):
    f = np.tril(np.ones((300, 300)))
    f[-1, -1] = last
    if 0 < last < 1:
        heard = g.Model(range(300), range(300), f, alpha=2).listener()
        assert_logs(heard, oracle(f, np.ones(300), 2, 1))
    else:
        with pytest.raises(g.InputError, match="at utterance=299, meaning=299"):
            g.Model(range(300), range(300), f)


@pytest.mark.parametrize("depth", [1, 3])
@pytest.mark.parametrize("boolean", [False, True])
def test_a_latent_variable_of_the_semantics_takes_the_fast_path(boolean, depth):
    rng = np.random.default_rng(1)
    f = rng.random((Z, U, M)) * (rng.random((Z, U, M)) < 0.4)
    f, prior, cost = f > 0 if boolean else f, rng.random((Z, 1, M)), rng.random(U)
    weights = rng.random(Z) * (np.arange(Z) != 2)
    model = g.Model(
        range(M),
        range(U),
        f,
        prior=prior[:, 0],
        latents={"z": g.Latent(range(Z), weights)},
        cost=cost,
        alpha=1.5,
    )
    assert fast_path.speaker(model.game, depth)
    speaker = oracle(f, prior, 1.5, depth, cost)
    joint = speaker + normalised(log(prior), -1) + log(weights)[:, None, None]
    assert_logs(model.listener(depth=depth), np.logaddexp.reduce(joint, 0))
    assert_logs(model.listener(depth=depth).marginal("z"), np.logaddexp.reduce(joint, 2).T)
    assert_logs(model.listener(5, depth=depth, z=2), speaker[2, 5] + log(prior[2, 0]))
    assert_logs(model.speaker(depth=depth, z=3), speaker[3].T)


@pytest.mark.parametrize("lowest_phi", [0, 0.1])
@pytest.mark.parametrize(
    ("alpha", "dearest", "rarest", "has_kernel"),
    [
        (0, 1, 1, True),
        (3, 1, 1, True),
        (3, 200, 1, True),
        (3, 1, 1e-70, True),
        (3, 1, 1e-300, False),
        (3, 1e15, 1, False),
        (500, 1, 1, False),
    ],
)
def test_a_weighted_utility_is_exact_in_and_out_of_range(alpha, dearest, rarest, has_kernel, lowest_phi):
    rng = np.random.default_rng(2)
    f = rng.random((U, M)) * (rng.random((U, M)) < 0.7)
    prior, cost, value = rng.random(M), rng.random(U), rng.normal(size=M)
    prior[0], cost[0], phis = rarest, dearest, np.linspace(lowest_phi, 1, Z)
    model = g.models.politeness(
        states=range(M),
        utterances=range(U),
        semantics=f,
        value=value,
        phis=phis,
        prior=prior,
        cost=cost,
        alpha=alpha,
    )

    def utility(heard):
        phi = phis[:, None, None]
        return np.where(phi > 0, times(phi, heard), 0) + (1 - phi) * (np.exp(heard) @ value)[:, None]

    assert isinstance(recursion.speaker(model.game, 1)[0], Kernel) == has_kernel
    speaker = oracle(f, prior, alpha, 1, cost, utility)
    joint = speaker + log(prior)
    heard = np.logaddexp.reduce(joint, 0)
    assert_logs(model.listener(1), heard[1])
    assert_logs(model.listener(1).marginal("phi"), np.logaddexp.reduce(joint[:, 1], 1))
    assert_logs(model.speaker(), np.logaddexp.reduce(speaker, 0).T)
    np.testing.assert_allclose(model.listener().logs[1:], normalised(heard, -1)[1:], rtol=1e-10, atol=1e-10)
    second = normalised(times(alpha, utility(normalised(heard, -1)) - cost[:, None]), -2)
    if dearest < 1e15:  # at that cost, a float cannot hold what the utterance means
        assert_logs(model.speaker(depth=2, phi=1), second[-1].T)
