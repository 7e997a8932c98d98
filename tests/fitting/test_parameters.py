"""Free parameters, expressions and free tables become the numbers that plain arithmetic gives."""

import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import gricean as g
from gricean.fitting.kinds import kinds_of
from gricean.fitting.parameters.coordinates import Parameters

MEANINGS, UTTERANCES = [1, 2, 3, 4], [0, 2, 5]


def filled(model, **values):
    parameters = Parameters([game := kinds_of(model)[0].model])
    return g.Model.from_game(parameters.fill(game, parameters.point(values)))


def arithmetic(a, b, c, exp, sigmoid):
    def semantics(utterance, meaning):
        if utterance == meaning:
            return 1
        if utterance < meaning:
            return (utterance / meaning) ** a + exp(-b * abs(c - meaning)) / 3
        return (meaning > 1) * sigmoid((utterance - c) / b) * (2 - a) ** b

    prior = pd.Series([0.0, 1, 2, 3], MEANINGS) ** a + np.float64(2) * b
    return g.Model(MEANINGS, UTTERANCES, semantics, prior=prior, cost={5: -c}, alpha=1 / b)


def test_expressions_give_what_floats_give():
    a, b, c = g.Free("a", low=0, high=2), g.Free("b", low=0.1), g.Free("c", start=30)
    free = arithmetic(a, b, c, np.exp, lambda x: x.sigmoid())
    plain = arithmetic(0.7, 1.3, 2.4, math.exp, lambda x: 1 / (1 + math.exp(-x)))
    actual = filled(free, a=0.7, b=1.3, c=2.4).listener(depth=2)
    np.testing.assert_allclose(actual, plain.listener(depth=2), rtol=1e-12)


@pytest.mark.parametrize("bounds", [{}, {"low": -3}, {"high": -1}, {"low": 2, "high": 7}])
def test_every_point_lies_within_the_bounds_and_maps_back(bounds):
    parameters = Parameters([g.Model([1], [1], 1, cost={1: g.Free("x", **bounds)}).game])
    coordinates = np.linspace(-8, 8, 9)
    values = [parameters.values(np, np.array([x]))[0] for x in coordinates]
    assert bounds.get("low", -math.inf) < values[0] < values[-1] < bounds.get("high", math.inf)
    np.testing.assert_allclose([parameters.unconstrain(np, 0, x) for x in values], coordinates, atol=1e-9)


def test_a_table_may_mix_parameters_with_arrays_of_one_number():
    model = g.Model([1, 2], [1], 1, prior=[np.array(1.0), g.Free("a")])
    assert filled(model, a=3).listener(1)[2] == pytest.approx(0.75)


def test_a_weight_is_positive_by_default_and_a_cost_is_not():
    model = g.Model([1, 2], [1, 2], 1, alpha=g.Free("alpha"), prior=[1, g.Free("w")], cost=[0, g.Free("c")])
    lows = {free.name: free.bounds[0] for free in Parameters([model.game]).scalars}
    assert lows == {"alpha": 0, "w": 0, "c": -math.inf}


def test_a_free_table_fixes_one_reference_for_each_distribution_unless_it_is_bounded():
    model = g.Model(
        ["x", "y"],
        ["a", "b"],
        g.FreeTable("truth", high=1),
        contexts=["c", "d"],
        prior=g.FreeTable("prior", ["context", "meaning"]),
        cost=g.FreeTable("cost"),
        alpha=g.FreeTable("alpha", "context"),
    )
    truths = {"truth[a, x]", "truth[a, y]", "truth[b, x]", "truth[b, y]"}
    others = {"prior[c, y]", "prior[d, y]", "cost[b]", "alpha[c]", "alpha[d]"}
    assert set(Parameters([model.game]).names) == truths | others


def test_a_shared_network_takes_the_strategy_as_an_input():
    model = g.Model(
        MEANINGS, UTTERANCES, contexts=["b", "c"], strategies=g.Network("f", hidden=5).for_each("lih")
    )
    parameters = Parameters([model.game])
    point = np.random.default_rng(0).normal(size=parameters.size)
    first, second = point[:45].reshape(9, 5), point[45:].reshape(6, 4)
    context, utterance, strategy = 1, 2, 1
    hidden = 1 / (1 + np.exp(-(first[context] + first[2 + utterance] + first[5 + strategy] + first[8])))
    expected = 1 / (1 + np.exp(-(hidden @ second[:5] + second[5])))
    heard = g.Model.from_game(parameters.fill(model.game, point)).listener(
        5, depth=0, context="c", strategy="i"
    )
    np.testing.assert_allclose(heard, expected / expected.sum())


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: g.Free(1.5), "needs a name"),
        (lambda: g.Free("a", low=2, high=1), "leave no room"),
        (lambda: g.Free("a", 0, low=0), "strictly between"),
        (lambda: g.Free("a", math.nan), "strictly between"),
        (lambda: g.Free("a", low=g.Free("b")), "plain numbers"),
        (lambda: g.Free("a") > 2, "sigmoid"),
        (lambda: math.exp(g.Free("a")), r"\.exp\(\)"),
        (lambda: sum([g.Free("a")] * 200), "at most 100"),
        (lambda: g.Model(range(100), range(100), g.FreeTable("f")), "limit is 5,000"),
        (lambda: g.Model([1, 2], [1], 1, prior=g.Network("n")), "no inputs"),
        (lambda: g.Model([1], [1], 1, alpha=g.Free("a")).listener(), "Fit it"),
        (lambda: Parameters([g.Model([1, 2], [1], 1, prior=[g.Free("a"), g.Free("a", 2)]).game]), "two ways"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(g.InputError, match=message):
        mistake()


def test_declaring_parameters_needs_only_numpy():
    code = (
        "import sys, gricean as g; g.Free, g.FreeTable, g.Network; print({'jax', 'pandas'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


GRADED = np.array([[1.0, 0.2], [0.3, 0.9]])
LABELLED = pd.DataFrame(GRADED, ["x", "y"], ["a", "b"])
W = g.Free("w", 0.7)


@pytest.mark.parametrize(
    ("semantics", "expected"),
    [
        ((W * GRADED).exp(), np.exp(0.7 * GRADED)),
        ((1 + GRADED.T * W).T.log().sqrt(), np.sqrt(np.log1p(0.7 * GRADED))),
        ((GRADED.tolist() - W).sigmoid(), 1 / (1 + np.exp(0.7 - GRADED))),
        ((LABELLED[::-1] / W + 1).exp(), np.exp(GRADED / 0.7 + 1)),
        (g.FreeTable("f", start=3) * 2, [[2, 6], [2, 6]]),
        (LABELLED[::-1] * g.FreeTable("f", "meaning", start=3) ** W, GRADED * [1, 3**0.7]),
        ((g.FreeTable("f", start=-1) + GRADED).exp(), np.exp(GRADED + np.array([0, -1]))),
        ((g.FreeTable("f", start=-1) - GRADED).sigmoid(), 1 / (1 + np.exp(1 + GRADED))),
    ],
)
def test_arithmetic_on_free_arrays_and_tables_is_cell_by_cell(semantics, expected):
    game = g.Model(["a", "b"], ["x", "y"], semantics).game
    parameters = Parameters([game])
    filled = parameters.fill(game, parameters.start(np.random.default_rng(0)))
    assert filled.semantics.along((game.utterance, *game.meanings)) == pytest.approx(np.array(expected))
