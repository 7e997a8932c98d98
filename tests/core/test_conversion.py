from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gricean as g

C, Q, U, M, Z = 2, 3, 4, 6, 5


def random_qud_model(seed):
    """Returns the model, and its L0(m | c, u, q) written out in NumPy where it has no other mechanism."""
    rng = np.random.default_rng(seed)
    truth, prior = rng.random((U, M)) < 0.5, rng.random((C, M)) + 0.01
    truth[range(U), range(U)] = True
    answers, bias = rng.integers(3, size=(Q, M)), rng.random((Q, Z))
    extras = [
        {},
        {"literal_prior": rng.random(M), "speakers": {2: g.Speaker(shares=[])}},
        {"latents": {"z": g.Latent(range(Z), lambda z, qud: bias[qud, z])}, "alpha": lambda z: z / 2},
        {
            "latents": {"z": range(Z)},
            "semantics": lambda utterance, meaning, z: truth[utterance, meaning] or meaning == z,
        },
        {
            "latents": {"z": g.Latent(range(Z), role="summed")},
            "semantics": lambda utterance, meaning, z: meaning >= z >= utterance,
        },
        {"speakers": {2: g.Speaker(utility=[g.Informative(), g.Informative(about="qud")], shares=[])}},
    ]
    options = {
        "semantics": truth,
        "prior": prior,
        "quds": {q: lambda meaning, q=q: answers[q, meaning] for q in range(Q)},
        "qud_prior": rng.random((C, Q)),
        "cost": rng.random(U),
        "alpha": rng.choice([0.5, 1, 3]),
    } | extras[seed % len(extras)]
    model = g.Model(range(M), range(U), contexts=range(C), qud_normalisation="meanings", **options)
    answered = np.einsum("un,cn,qmn->qcum", truth, prior, answers[:, :, None] == answers[:, None, :])
    return model, None if seed % len(extras) else answered / answered.sum(-1, keepdims=True)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 2**32))
def test_every_qud_model_is_a_model_with_strategies(seed):
    model, literal = random_qud_model(seed)
    converted = model.to_strategies()
    assert converted.game.questions is None
    assert 0 <= converted.game.semantics.values.min() <= converted.game.semantics.values.max() <= 1
    for depth in (0, 1, 2, 5):
        before, after = model.listener(depth=depth), converted.listener(depth=depth)
        np.testing.assert_allclose(
            after.marginal("strategy", "meaning"), before.marginal("qud", "meaning"), atol=1e-12
        )
    for q in range(Q):
        np.testing.assert_allclose(
            converted.speaker(strategy=q, context=0, meaning=0), model.speaker(qud=q, context=0, meaning=0)
        )
        if literal is not None:
            np.testing.assert_allclose(converted.listener(depth=0, strategy=q), literal[q])


def test_some_strategy_is_no_question():
    """Under one prior there are finitely many QUD listeners, and a strategy can undercut them all."""
    prior, least = [0.5, 0.3, 0.2], 1
    quds = {answers: lambda meaning, a=answers: a[meaning] for answers in product(range(3), repeat=3)}
    denotations = list(product([0, 1], repeat=3))[1:]
    every = g.Model(range(3), denotations, denotations, prior=prior, quds=quds, qud_normalisation="meanings")
    for qud in quds:
        table = every.listener(depth=0, qud=qud).to_numpy()
        least = min(least, table[table > 0].min())
    k = least / 2
    figure = g.Model(range(3), ["u"], strategies={"r": [[k / prior[0], (1 - k) / prior[1], 0]]}, prior=prior)
    assert 0 < figure.listener("u", depth=0)[0] == pytest.approx(k)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"quds": None}, "Only a model with quds"),
        ({"semantics": None, "strategies": {"literal": 1}}, "no strategies yet"),
        ({"qud_normalisation": "answers"}, 'needs qud_normalisation="meanings"'),
        ({"prior": [1, 0, 1]}, "prior of meaning=2 is zero"),
    ],
)
def test_what_cannot_be_converted_is_refused(options, message):
    base = {"semantics": 1, "quds": {"big": lambda meaning: meaning > 1}, "qud_normalisation": "meanings"}
    with pytest.raises(g.InputError, match=message):
        g.Model([1, 2, 3], ["u"], **base | options).to_strategies()
