"""Judgements, coded choices, expected values, links and functions, against closed forms and SciPy."""

import math

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from numpyro import distributions
from scipy import special, stats

import gricean as g

pytestmark = pytest.mark.filterwarnings("error")
ALPHA = g.Free("alpha")


def scalar(alpha=ALPHA, **settings):
    """Meaning "all", the speaker says "all" with log odds α · log 2."""
    return g.Model(["some", "all"], ["some", "all"], [[1, 1], [0, 1]], alpha=alpha, **settings)


JUDGED = pd.DataFrame({"meaning": "all", "utterance": "some", "ok": ["Yes", "no"], "n": [20, 80]})
JUDGEMENT = {"agent": "speaker", "endorsed": "ok", "count": "n"}


def test_a_yes_is_as_likely_as_the_speakers_saying_it(tmp_path):
    trials = pd.concat([JUDGED, JUDGED.assign(utterance="all", ok=[False, 1])])
    result = g.fit(scalar(), trials, **JUDGEMENT)
    assert result["alpha"] == pytest.approx(2)
    assert result.log_likelihood == pytest.approx(40 * math.log(0.2) + 160 * math.log(0.8))
    assert result.cells[["people", "model"]].to_numpy().ravel() == pytest.approx([0.2, 0.2, 0.8, 0.8])
    result.save(tmp_path / "fit.json")
    chances = g.load(tmp_path / "fit.json").predict(trials.drop(columns="ok"))
    assert chances[True].tolist() == pytest.approx([0.2, 0.2, 0.8, 0.8])


def test_a_lapse_in_a_judgement_is_the_toss_of_a_coin():
    model = g.Model(["m"], ["true", "false", "wrong"], [[1], [0], [0]])
    trials = pd.DataFrame({"meaning": "m", "utterance": "false", "ok": [1, 0], "n": [10, 90]})
    assert g.fit(model, trials, lapse=True, **JUDGEMENT)["lapse"] == pytest.approx(0.2, rel=1e-5)
    with pytest.raises(g.ImpossibleError, match=r"Row 0.*response True.*utterance='false'.*lapse=True"):
        g.fit(model, trials, **JUDGEMENT)


@pytest.mark.parametrize(
    "coding",
    [
        {"blue": "colour", "green": "colour", "square": "shape", "circle": "shape"},
        lambda utterance, meaning: "colour" if meaning.startswith(utterance) else "shape",
    ],
)
def test_a_category_is_as_likely_as_all_its_members(coding, tmp_path):
    trials = pd.DataFrame({"meaning": "blue circle", "kind": ["Colour", "shape"], "n": [20, 80]})
    layout = {"agent": "speaker", "response": "kind", "count": "n", "coding": coding}
    result = g.fit(g.models.reference_game(alpha=ALPHA), trials, **layout)
    assert result["alpha"] == pytest.approx(2)
    result.save(tmp_path / "fit.json")
    assert g.load(tmp_path / "fit.json").predict(trials)["shape"].tolist() == pytest.approx([0.8, 0.8])


def test_a_guess_is_among_the_options_and_not_among_their_categories():
    model = g.Model([1, 2, 3, 4], ["x"], [[1, 0, 0, 0]])
    trials = pd.DataFrame({"utterance": ["x"], "said": "many"})
    result = g.fit(
        model, trials, response="said", coding=lambda meaning: "many" if meaning > 1 else "one", lapse=0.4
    )
    assert result.log_likelihood == pytest.approx(math.log(0.3))


@pytest.mark.parametrize("expected", ["meaning", {0: 0, 10: 10}, lambda meaning: meaning])
def test_a_rating_of_an_expected_value_is_normal_around_it(expected):
    model = g.Model([0, 10], ["x"], 1, prior=[1, g.Free("odds")])
    ratings = np.array([6.0, 7.5, 8.0, 8.5])
    trials = pd.DataFrame({"utterance": "x", "r": ratings})
    result = g.fit(model, trials, rating="r", slider=(-10, 10), expected=expected)
    assert (result["odds"], 20 * result["noise"]) == pytest.approx((3, ratings.std()), rel=1e-5)
    assert result.predict(trials)["r"].tolist() == pytest.approx([7.5] * 4)


def test_a_link_takes_parameters_and_columns():
    def link(p, slope=g.Free("slope"), *, delay):
        return jax.nn.sigmoid(jnp.log(p / (1 - p)) + slope * delay)

    trials = pd.concat([JUDGED.assign(delay=0), JUDGED.assign(delay=2, n=[60, 40])])
    result = g.fit(scalar(), trials, link=link, **JUDGEMENT)
    assert (result["alpha"], result["slope"]) == pytest.approx((2, math.log(6) / 2), rel=1e-5)
    with pytest.raises(g.InputError, match="holds no code"):
        result.save("never.json")


def test_a_link_may_reweigh_choices_or_move_a_rating():
    trials = pd.DataFrame({"meaning": "all", "utterance": ["all", "some"], "n": [80, 20], "r": [0.5, 0.1]})
    squared = g.fit(scalar(), trials, agent="speaker", count="n", link=lambda p: p**2)
    assert squared["alpha"] == pytest.approx(1, rel=1e-5)
    halved = g.fit(scalar(2), trials, agent="speaker", rating="r", noise=0.1, link=lambda p: p / 2)
    assert halved.log_likelihood == pytest.approx(stats.norm.logpdf([0.5, 0.1], [0.4, 0.1], 0.1).sum())


def test_a_measure_has_the_distribution_that_its_link_returns():
    def reading_time(p, base=g.Free("base", 5), slope=g.Free("slope"), spread=g.Free("spread", low=0)):
        return distributions.LogNormal(base - slope * jnp.log(p), spread)

    surprisal = -np.log(np.tile([0.8, 0.2], 30))
    times = np.exp(np.random.default_rng(0).normal(5.5 + 0.3 * surprisal, 0.2))
    trials = pd.DataFrame({"meaning": "all", "utterance": ["all", "some"] * 30, "ms": times})
    result = g.fit(scalar(2), trials, agent="speaker", measure="ms", link=reading_time, starts=1)
    line = stats.linregress(surprisal, np.log(times))
    assert (result["base"], result["slope"]) == pytest.approx((line.intercept, line.slope), rel=1e-5)
    means = np.exp(line.intercept + line.slope * surprisal + result["spread"] ** 2 / 2)
    assert result.predict(trials)["ms"].to_numpy() == pytest.approx(means, rel=1e-5)
    assert np.log(result.simulate()["ms"] / means).std() == pytest.approx(0.2, abs=0.06)


SAID = pd.DataFrame(
    {"who": [0, 0, 1, 1], "meaning": "all", "utterance": ["all", "some"] * 2, "n": [45, 5, 35, 15]}
)
SPOKEN = {"agent": "speaker", "count": "n", "participant": "who", "starts": 1}


@pytest.mark.parametrize(
    "function",
    [
        lambda alpha=g.Free("alpha", low=0): scalar(alpha),
        lambda alpha=g.Free("alpha", low=0): scalar(alpha).speaker(),
    ],
)
def test_a_function_gets_what_a_model_gets(function):
    result, declared = g.fit(function, SAID, **SPOKEN), g.fit(scalar(), SAID, **SPOKEN)
    pd.testing.assert_frame_equal(result.parameters, declared.parameters)
    pd.testing.assert_frame_equal(result.cells, declared.cells)
    assert result.cross_validate().log_likelihood == pytest.approx(declared.cross_validate().log_likelihood)


def test_a_function_may_chain_models_and_its_parameters_may_differ_between_trials():
    def chained(alpha=g.Free("alpha", low=0)):
        prior = scalar(alpha).listener("some")
        return g.Model(["some", "all"], ["um"], 1, contexts=["a", "b"], prior={"a": prior, "b": [1, 1]})

    trials = SAID.assign(utterance="um", meaning=["some", "all"] * 2, context="a")
    trials = pd.concat([trials, trials.assign(context="b")])
    result = g.fit(chained, trials, count="n", predictors={"alpha": "who"}, starts=1)
    # L1("some") is 1 : 1 / (1 + 2^α), so odds of 9 need α = 3.
    assert (result["alpha"], result["alpha:who"]) == pytest.approx(
        (3, math.log(math.log2(4 / 3) / 3)), rel=1e-4
    )
    assert result.model.listener("um", context="a")["some"] == pytest.approx(0.9, rel=1e-5)


def test_logarithms_and_an_unscaled_cost_may_be_free(tmp_path):
    scores = g.Free("weight") * np.array([[-800, -801]])
    trials = pd.DataFrame({"utterance": "x", "meaning": ["a", "b"], "n": [20, 80]})
    result = g.fit(g.Model(["a", "b"], ["x"], g.Log(scores)), trials, depth=0, count="n")
    assert result["weight"] == pytest.approx(special.logit(0.2), rel=1e-5)
    result.save(tmp_path / "fit.json")
    assert g.load(tmp_path / "fit.json").model.listener("x", depth=0)["a"] == pytest.approx(0.2, rel=1e-5)
    costly = g.fit(scalar(3, unscaled_cost={"all": g.Free("cost")}), SAID, **SPOKEN)
    assert costly["cost"] == pytest.approx(math.log(2), rel=1e-5)


@pytest.mark.parametrize(
    ("model", "keywords", "message"),
    [
        (scalar(), {"endorsed": "n"}, "Row 0: 'n' should be yes or no .* but is 45"),
        (scalar(), {"endorsed": True}, "name of a column"),
        (scalar(), {"endorsed": "who", "rating": "n"}, "endorsed or rating, not both"),
        (scalar(), {"coding": {"all": 1}, "response": "who"}, "no entry in coding for 'some'"),
        (scalar(), {"coding": {"all": 1, "some": 2}}, "column of the coded responses"),
        (scalar(), {"coding": {"all": 1, "some": 2}, "response": "who"}, "Row 0.*Unknown category 0"),
        (scalar(), {"rating": "who", "expected": "utterance"}, "must be a number"),
        (scalar(), {"rating": "who", "expected": "meaning"}, "knows 'meaning'"),
        (scalar(), {"measure": "n"}, "needs link="),
        (scalar(), {"measure": "n", "link": lambda p: p}, "must return a NumPyro distribution"),
        (scalar(), {"link": lambda p: p[0]}, "a weight for each of the 2"),
        (scalar(), {"link": lambda p: np.sqrt(p)}, "Use jax.numpy"),
        (scalar(), {"link": lambda p: p ** g.Free("x")}, "default of an argument"),
        (scalar(), {"link": lambda p, dealy: p}, "Unknown column 'dealy'"),
        (lambda alpha: alpha, {}, "must return a Model or a Distribution"),
        (lambda alpha: scalar(math.exp(alpha)), {}, "Use jax.numpy"),
        (lambda: scalar(), {}, "not in its body"),
        ([1], {}, "a Model, a function or a Mixture"),
    ],
)
def test_a_slip_is_named(model, keywords, message):
    with pytest.raises(g.InputError, match=message):
        g.fit(model, SAID, agent="speaker", **keywords)
