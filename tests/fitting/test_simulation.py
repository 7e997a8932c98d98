"""Simulated trials have the frequencies that the model says, in a layout that a fit reads."""

import numpy as np
import pandas as pd
import pytest

import gricean as g

pytestmark = pytest.mark.filterwarnings("error")


def scalar(alpha):
    return g.Model(["some", "all"], ["some", "all"], [[1, 1], [0, 1]], alpha=alpha)


FREE = scalar(g.Free("alpha"))
DESIGN = pd.DataFrame({"meaning": "all", "note": ["a", None] * 2000})


def test_choices_keep_the_designs_rows_and_repeat_with_their_seed():
    trials = g.simulate(scalar(2), DESIGN, agent="speaker", response="word", seed=1)
    assert trials.drop(columns="word").equals(DESIGN)
    assert (trials["word"] == "all").mean() == pytest.approx(0.8, abs=0.02)
    assert trials.equals(
        g.simulate(FREE, DESIGN, values={"alpha": 2}, agent="speaker", response="word", seed=1)
    )
    assert not trials.equals(g.simulate(scalar(2), DESIGN, agent="speaker", response="word", seed=2))


@pytest.mark.parametrize(
    "layout",
    [
        {"endorsed": "answer"},
        {"response": "answer", "coding": {"some": "weak", "all": "strong"}},
        {"rating": "answer", "slider": (-5, 5)},
        {"rating": "answer", "likert": ["no", "perhaps", "yes"], "noise": 0.25},
        {"rating": "answer", "expected": {"some": 0, "all": 100}, "slider": (0, 100)},
    ],
)
def test_each_kind_of_response_is_fitted_back(layout):
    design = pd.DataFrame(
        {"meaning": ["all", "all", "some", "some"], "utterance": ["some", "all"] * 2, "n": 3000}
    )
    trials = g.simulate(scalar(2), design, agent="speaker", count="n", **layout)
    assert trials["n"].sum() == 12_000
    result = g.fit(FREE, trials, agent="speaker", count="n", starts=1, **layout)
    assert result["alpha"] == pytest.approx(2, abs=0.15)


def test_a_fit_simulates_its_own_conditions_with_as_many_responses():
    said = pd.DataFrame(
        {"meaning": "all", "utterance": ["all", "some"] * 2, "lab": [1, 1, 2, 2], "n": [800, 200, 80, 20]}
    )
    heard = pd.DataFrame({"utterance": "some", "meaning": ["some", "all", "some"]})
    result = g.fit(FREE, [g.Trials(said, agent="speaker", count="n"), g.Trials(heard)])
    spoken, listened = result.simulate(seed=0)
    assert spoken.groupby("lab")["n"].agg(["sum", "size"]).to_numpy().tolist() == [[1000, 2], [100, 2]]
    assert spoken.query("utterance == 'all'")["n"].sum() == pytest.approx(880, abs=40)
    assert listened.shape == heard.shape


def test_groups_get_their_own_effects_kinds_and_predictors():
    design = pd.DataFrame({"participant": range(2000), "x": [0, 1] * 1000, "meaning": "all", "n": 10**6})
    model, values = (
        g.Mixture({"flat": scalar(0), "free": FREE}),
        {"alpha": 2, "sd(alpha)": 0.3, "alpha:x": 0.5, "share[flat]": 0.25},
    )
    trials = g.simulate(
        model, design, values=values, varying="alpha", predictors={"alpha": "x"}, agent="speaker", count="n"
    )
    counts = trials.pivot_table("n", ["x", "participant"], "utterance")
    alphas = np.log2(counts["all"] / counts["some"])
    assert (alphas < 0.1).mean() == pytest.approx(0.25, abs=0.03)
    logs = np.log(alphas[alphas > 0.1]).groupby("x")
    assert logs.mean().tolist() == pytest.approx([np.log(2), np.log(2) + 0.5], abs=0.04)
    assert logs.std().tolist() == pytest.approx([0.3, 0.3], abs=0.03)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({}, "true value of 'alpha'"),
        ({"values": {"alhpa": 1}}, "Did you mean 'alpha'"),
        ({"values": {"alpha": -1}}, "from 0 to inf"),
        ({"values": {"alpha": 1}, "count": "share"}, "shares cannot be simulated"),
    ],
)
def test_a_slip_is_named(keywords, message):
    with pytest.raises(g.InputError, match=message):
        g.simulate(FREE, DESIGN.assign(share=0.5), agent="speaker", **keywords)
