import copy
import math
import pickle

import numpy as np
import pytest

import gricean as g

JOINT = np.array([[1, 2, 3], [4, 0, 10]]) / 20


@pytest.fixture
def model():
    return g.Model(
        {"side": ["left", "right"], "size": [1, 2, 3]},
        ["any", "big"],
        prior=JOINT,
        semantics=lambda utterance, size: utterance == "any" or size > 1,
    )


def test_marginals_and_conditionals(model):
    heard = model.listener("any", depth=0)
    assert heard["right", 3] == pytest.approx(0.5)
    assert heard.mode == ("right", 3)
    np.testing.assert_allclose(heard.marginal("size"), JOINT.sum(0))
    np.testing.assert_allclose(heard.marginal("size", "side"), JOINT.T)
    np.testing.assert_allclose(heard.given(side="left"), [1 / 6, 2 / 6, 3 / 6])
    np.testing.assert_allclose(heard.marginal("side").given(size=1), [0.2, 0.8])
    assert dict(heard.marginal(odd=lambda size: size % 2)) == pytest.approx({1: 0.9, 0: 0.1})
    assert heard.marginal("size").expectation() == pytest.approx(2.4)
    with pytest.raises(g.ImpossibleError, match="size=1"):
        model.listener("big").given(size=1)


def test_zeros_stay_in_the_order_declared():
    result = g.Distribution({"b": 0, "a": 2})
    assert list(result.items()) == [("b", 0), ("a", 1)]
    assert result.log_prob("b") == result.log_prob("unheard of") == -math.inf
    assert "b" in result
    assert "c" not in result


def test_a_table_is_indexed_by_row_and_converts_with_its_labels(model):
    table = model.listener(depth=0)
    assert table["big", "left", 2] == table["big"]["left", 2] == pytest.approx(2 / 15)
    assert table.to_pandas().loc["big", ("left", 2)] == pytest.approx(2 / 15)
    assert table.to_xarray().sel(utterance="big", side="left", size=2) == pytest.approx(2 / 15)
    assert table["any"].marginal("side").to_pandas().to_dict() == pytest.approx({"left": 0.3, "right": 0.7})
    with pytest.raises(g.InputError, match="is a table"):
        table.sample()


def test_tuples_as_labels_convert():
    result = g.Distribution({(1, 2): 1, (3, 4): 3})
    assert (
        result.to_pandas().index.tolist() == result.to_xarray()["value"].values.tolist() == [(1, 2), (3, 4)]
    )


def test_an_exported_array_is_the_callers_own(model):
    heard = model.listener("any", depth=0)
    heard.to_numpy()[:] = 0
    np.testing.assert_allclose(heard, JOINT)


def test_models_and_results_can_be_copied_and_sent_to_other_processes(model):
    heard = model.listener("big")
    assert pickle.loads(pickle.dumps(model)).listener("big") == heard == copy.deepcopy(heard)


def test_samples_are_seeded_and_follow_the_probabilities():
    coin = g.Distribution({"heads": 3, "edge": 0, "tails": 1})
    draws = coin.sample(4000, seed=1)
    assert draws == coin.sample(4000, seed=1) != coin.sample(4000, seed=2)
    assert "edge" not in draws
    assert draws.count("heads") / 4000 == pytest.approx(0.75, abs=0.025)
    g.seed(1)
    assert [coin.sample() for _ in range(50)] == draws[:50]


def test_printing_is_short_and_safe(model):
    assert repr(g.Distribution({"a\x1b[2J": 1})).splitlines()[1] == r"  a\x1b[2J  1.000  " + "█" * 20
    many = repr(g.Distribution({n: n for n in range(1000)}))
    assert len(many.splitlines()) == 32
    assert "999" in many
    assert repr(model.listener(depth=0).marginal("side")).splitlines() == [
        "L0(side | utterance)",
        "       left     right",
        "  any  0.300 ▉  0.700 ██▏",
        "  big  0.333 █  0.667 ██",
    ]
