"""Tables given as logarithms, best response, the literal speaker and costs that α leaves alone."""

import math

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from scipy.special import log_softmax, softmax

import gricean as g

MEANINGS, WORDS = list("abcd"), list("xyz")
random = np.random.default_rng(0)
TRUTH, PRIOR, COST = random.random((3, 4)), random.random(4), random.random(3)


def test_scores_too_small_for_a_float_give_what_logarithms_give():
    scores = (-3000 + 40 * random.normal(size=(3, 4))).astype(np.float32)
    model = g.Model(
        MEANINGS, WORDS, g.Log(scores), utterance_prior=g.Log(lambda utterance: -900.0), alpha=0.1
    )
    speaker = log_softmax(0.1 * log_softmax(scores.astype(float), axis=1), axis=0)
    np.testing.assert_allclose(model.speaker().logs, speaker.T, atol=1e-9)
    np.testing.assert_allclose(model.listener(), softmax(speaker, axis=1), atol=1e-9)


@pytest.mark.parametrize(
    "form",
    [
        np.array,
        jnp.array,
        lambda logs: pd.DataFrame(logs, WORDS, MEANINGS).T,
        lambda logs: lambda utterance, meaning: logs[WORDS.index(utterance), MEANINGS.index(meaning)],
        lambda logs: {
            u: {m: x for m, x in zip(MEANINGS, row, strict=True) if x > -math.inf}
            for u, row in zip(WORDS, logs, strict=True)
        },
    ],
)
def test_every_form_of_table_may_be_logarithms(form):
    truth = TRUTH * (TRUTH > 0.2)
    with np.errstate(divide="ignore"):
        logs = g.Log(form(np.log(truth)))
    as_logs = g.Model(
        MEANINGS, WORDS, logs, prior=g.Log(np.log(PRIOR)), alpha=g.Log(1), cost=g.Log(np.log(COST))
    )
    plain = g.Model(MEANINGS, WORDS, truth, prior=PRIOR, alpha=math.e, cost=COST)
    np.testing.assert_allclose(as_logs.listener(depth=2), plain.listener(depth=2), atol=1e-5)


def test_logarithms_of_0_and_1_are_not_truth_values_and_may_be_part_of_a_table():
    logs = np.eye(3, 4)
    mixed = g.Model(MEANINGS, WORDS, strategies={"logs": g.Log(logs), "plain": TRUTH})
    plain = g.Model(MEANINGS, WORDS, strategies={"logs": np.exp(logs), "plain": TRUTH})
    np.testing.assert_allclose(mixed.listener(), plain.listener())


def test_logarithms_carry_gradients():
    def heard(score):
        return g.Model(["a", "b"], ["x"], g.Log([[score, -5000.0]])).listener("x", depth=0)["a"]

    assert jax.grad(heard)(-5000.0) == pytest.approx(0.25)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"prior": g.Log([0, math.inf, 0, 0])}, "meaning='b' is infinite"),
        ({"prior": g.Log([0, math.nan, 0, 0])}, "is NaN"),
        ({"prior": g.Log([-math.inf] * 4)}, "Every weight in prior is zero"),
        ({"prior": g.Log(g.Log(0))}, "inside another"),
        ({"alpha": -math.inf}, "alpha is infinite"),
    ],
)
def test_a_bad_logarithm_is_named(settings, message):
    with pytest.raises(g.InputError, match=message):
        g.Model(MEANINGS, WORDS, TRUTH, **settings)


@pytest.mark.parametrize("size", [4, 200])
def test_an_infinite_alpha_picks_the_best_utterance(size):
    truth, cost = random.random((size, size)), random.random(size)
    model = g.Model(range(size), range(size), truth, alpha=math.inf, cost=cost)
    best = (np.log(truth / truth.sum(axis=1, keepdims=True)) - cost[:, None]).argmax(axis=0)
    np.testing.assert_array_equal(model.speaker(), np.eye(size)[best])
    assert model.speaker().mode == dict(enumerate(best))
    assert set(model.listener().mode) == set(best)


def test_best_responses_that_tie_share_by_the_utterance_prior_among_those_on_offer():
    truth = [[0.1 + 0.2, 0.7], [0.3, 0.7], [1, 0], [1, 0]]
    shown = {"c": g.Display(utterances=["x", "y", "unused"])}
    model = g.Model(
        ["a", "b"],
        ["x", "y", "absent", "unused"],
        truth,
        contexts=shown,
        alpha=math.inf,
        utterance_prior=[1, 3, 1, 0],
    )
    assert list(model.speaker("a", context="c").values()) == pytest.approx([0.25, 0.75, 0, 0])


def test_iterated_best_response_finds_the_implicature_at_any_depth():
    model = g.Model(
        ["some", "all"], ["some", "all"], [[1, 1], [0, 1]], contexts=[1, 2], alpha={1: math.inf, 2: 1}
    )
    assert model.listener("some", context=1, depth=50)["some"] == 1
    assert model.listener("some")[2]["some"] == pytest.approx(0.75)


def test_the_literal_speaker_weighs_truth_prior_and_cost_but_not_alpha():
    model = g.Model(MEANINGS, WORDS, TRUTH, prior=PRIOR, alpha=7, cost=COST, utterance_prior=[1, 2, 3])
    weights = TRUTH.T * [1, 2, 3] * np.exp(-COST)
    literal = weights / weights.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(model.speaker(depth=0), literal)
    from_speaker = g.Model(MEANINGS, WORDS, model.speaker(depth=0), prior=PRIOR).listener("x", depth=0)
    np.testing.assert_allclose(from_speaker, literal[:, 0] * PRIOR / (literal[:, 0] @ PRIOR))


@pytest.mark.parametrize("more", [{}, {"latents": {"unused": [0, 1]}}], ids=["fast", "general"])
def test_alpha_does_not_multiply_an_unscaled_cost(more):
    model = g.Model(MEANINGS, WORDS, TRUTH, alpha=3, unscaled_cost=COST, **more)
    utility = 3 * np.log(TRUTH / TRUTH.sum(axis=1, keepdims=True)) - COST[:, None]
    np.testing.assert_allclose(model.speaker(), softmax(utility, axis=0).T)


def test_a_table_with_several_row_variables_has_a_mode_for_each_tuple():
    model = g.Model(["a", "b"], ["x"], 1, contexts=[1, 2], prior={1: [2, 1], 2: [1, 2]})
    assert model.listener().mode == {(1, "x"): "a", (2, "x"): "b"}
