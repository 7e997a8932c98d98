"""Each trial's log-likelihood, against models built for that one trial and against SciPy's distributions."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gricean as g
from gricean.fitting.kinds import kinds_of
from gricean.fitting.likelihood.averages import averages, by_row
from gricean.fitting.likelihood.likelihood import Likelihood

OBJECTS = ["blue square", "blue circle", "green square"]
WORDS = ["blue", "green", "square", "circle"]


def game(objects=OBJECTS, words=WORDS, **settings):
    return g.Model(
        objects, words, lambda utterance, meaning: 0.9 if utterance in meaning else 0.05, **settings
    )


def scores(model, data, **layout):
    """At the starting values."""
    likelihood = Likelihood.of(kinds_of(model), [g.Trials(data, **layout)])
    return by_row(likelihood, averages(likelihood, likelihood.parameters.point({}), {}))[1]


def crossed(**columns):
    return pd.MultiIndex.from_product(columns.values(), names=list(columns)).to_frame(index=False)


def test_the_power_applies_before_the_lapse_and_counts_multiply():
    trials = crossed(utterance=WORDS, meaning=OBJECTS).assign(n=range(12))
    sharpened = game(alpha=2).listener(depth=2).to_numpy() ** 0.6
    expected = 0.9 * sharpened / sharpened.sum(axis=1, keepdims=True) + 0.1 / 3
    actual = scores(game(alpha=2), trials, depth=2, count="n", power=0.6, lapse=0.1)
    np.testing.assert_allclose(actual, trials["n"] * np.log(expected.ravel()))


@pytest.mark.parametrize("agent", ["listener", "speaker"])
def test_each_trial_may_have_its_own_display(agent):
    displays = [(OBJECTS, WORDS), (OBJECTS[:2], WORDS[:3]), (OBJECTS[::2], WORDS[::2]), (OBJECTS[:2], WORDS)]
    rows, expected = [], []
    for objects, words in displays:
        rows.append(("blue", "blue square", "; ".join(objects), words))
        alone = game(objects, words)
        p = (
            alone.listener("blue")["blue square"]
            if agent == "listener"
            else alone.speaker("blue square")["blue"]
        )
        expected.append(0.8 * p + 0.2 / len(objects if agent == "listener" else words))
    trials = pd.DataFrame(rows, columns=["utterance", "meaning", "shown", "menu"])
    actual = scores(game(), trials, agent=agent, meanings="shown", utterances="menu", lapse=0.2)
    np.testing.assert_allclose(np.exp(actual), expected)


def test_a_lapse_keeps_to_what_the_models_own_context_offers():
    model = game(contexts={"two": g.Display(OBJECTS[:2]), "all": g.Display()})
    trials = pd.DataFrame({"context": ["two", "all"], "utterance": "blue", "meaning": "blue circle"})
    plain = np.exp(scores(model, trials))
    np.testing.assert_allclose(
        np.exp(scores(model, trials, lapse=0.5)), (plain + np.array([1 / 2, 1 / 3])) / 2
    )


def test_each_trial_may_have_its_own_weights_on_strategies():
    def model(**weights):
        tables = np.random.default_rng(0).random((3, 4, 3))
        return g.Model(OBJECTS, WORDS, strategies=dict(zip("abc", tables, strict=True)), **weights)

    trials = pd.DataFrame({"utterance": "blue", "meaning": "blue circle", "rated": [0, 0.3, 1]})
    weights = [[(1 - p) / 2, p, (1 - p) / 2] for p in trials["rated"]]
    expected = [model(strategy_posterior=w).listener("blue")["blue circle"] for w in weights]
    np.testing.assert_allclose(np.exp(scores(model(), trials, strategy_posterior={"b": "rated"})), expected)
    said = pd.DataFrame({"meaning": ["blue circle"], "utterance": "blue"})
    for posterior in ([1, 2, 5], lambda utterance, strategy: len(utterance) + (strategy == "a")):
        mixed = model(strategy_posterior=posterior)
        assert np.exp(scores(mixed, said, agent="speaker")) == pytest.approx(
            mixed.speaker("blue circle")["blue"]
        )


def test_latent_variables_may_be_given_or_reported():
    model = g.models.politeness()
    trials = pd.DataFrame({"utterance": ["good"], "state": 2, "weight": 0.25})
    said = scores(model, trials, agent="speaker", phi="weight")
    assert np.exp(said) == pytest.approx(model.speaker(2, phi=0.25)["good"])
    assert np.exp(scores(model, trials, agent="speaker")) == pytest.approx(model.speaker(2)["good"])
    joint = scores(model, trials, response={"phi": "weight", "state": "state"})
    assert np.exp(joint) == pytest.approx(model.listener("good").marginal("phi", "state")[0.25, 2])


def test_a_slider_is_a_normal_that_piles_up_at_its_ends():
    trials = pd.DataFrame({"utterance": "blue", "meaning": "blue square", "r": [-50, -20, 10, 50]})
    normal = stats.norm(game().listener("blue")["blue square"], 0.2)
    expected = [normal.logcdf(0), normal.logpdf(0.3), normal.logpdf(0.6), normal.logsf(1)]
    np.testing.assert_allclose(scores(game(), trials, rating="r", slider=(-50, 50), noise=0.2), expected)


@pytest.mark.parametrize("noise", [0.3, 0.02])
def test_a_likert_scale_is_an_ordered_probit_even_far_in_its_tails(noise):
    levels = ["no", "unlikely", "unsure", "likely", "yes"]
    trials = pd.DataFrame({"utterance": "green", "meaning": "blue square", "r": levels})
    above = stats.norm(game().listener("green")["blue square"], noise).sf(
        [-np.inf, 1 / 8, 3 / 8, 5 / 8, 7 / 8, np.inf]
    )
    actual = scores(game(), trials, rating="r", likert=levels, noise=noise)
    kept = -np.diff(above) > 0
    np.testing.assert_allclose(actual[kept], np.log(-np.diff(above)[kept]), atol=1e-9)
    assert np.isfinite(actual).all()


def test_a_spreadsheets_spelling_of_labels_is_understood(tmp_path):
    model = g.Model([True, False], ["1", "null"], [[1, 0.2], [1, 1]])
    (path := tmp_path / "trials.csv").write_text("Word;Answer\n1;TRUE\nnull;false\n")
    expected = [model.listener("1")[True], model.listener("null")[False]]
    np.testing.assert_allclose(np.exp(scores(model, path, utterance="word", response="answer")), expected)


def test_a_label_with_grouped_thousands_is_not_an_ambiguous_number(tmp_path):
    model = g.Model(["1,000", "1,001"], ["1,000", "50"], [[1, 0.2], [1, 1]])
    (path := tmp_path / "trials.csv").write_text("Utterance;Answer\n1,000;1,001\n50;1,000\n")
    expected = [model.listener("1,000")["1,001"], model.listener("50")["1,000"]]
    np.testing.assert_allclose(np.exp(scores(model, path, response="answer")), expected)


def test_none_may_be_an_utterance():
    model = g.Model(["a", "b"], ["x", None], [[1, 0], [1, 1]])
    trials = pd.DataFrame({"meaning": "a", "utterance": ["x", None]})
    np.testing.assert_allclose(np.exp(scores(model, trials, agent="speaker")), [2 / 3, 1 / 3])


TRIALS = pd.DataFrame(
    {"utterance": ["blue", "green"], "meaning": ["blue square", "green square"], "x": [1, -2]}, [7, 9]
)


@pytest.mark.parametrize(
    ("data", "layout", "message"),
    [
        (TRIALS.replace("green", "gren"), {}, "Row 9, column 'utterance'.*Did you mean 'green'"),
        (TRIALS.assign(utterance=["blue", None]), {}, "Row 9: 'utterance' is empty"),
        (TRIALS.drop(columns="utterance"), {}, "Which column holds the utterance"),
        (TRIALS, {"response": "meening"}, "Unknown column 'meening'. Did you mean 'meaning'"),
        (TRIALS, {"uterance": "x"}, "Did you mean 'utterance'"),
        (TRIALS, {"count": "x"}, "Row 9: 'x' should be a number of at least 0, but is -2"),
        (TRIALS, {"rating": "x"}, "Row 9: .*slider="),
        (TRIALS, {"rating": "x", "likert": [1, 2, 3]}, "Row 9, column 'x': Unknown level -2"),
        (TRIALS, {"rating": "x", "slider": 7}, "lowest and highest"),
        (TRIALS, {"likert": [1, 2]}, "rating="),
        (TRIALS, {"lapse": 1.5}, "between 0 and 1"),
        (TRIALS, {"agent": "speaker", "depth": -1}, "no speaker at depth -1"),
        (TRIALS, {"agent": "speaker", "utterance": "utterance", "response": "x"}, "both given"),
        (TRIALS, {"strategy_posterior": {"a": "x"}}, "mixes strategies"),
        (TRIALS.assign(x="blue square"), {"meanings": "x"}, "Row 9: its display does not offer"),
        (TRIALS.assign(x=0), {"count": "x"}, "Every count is 0"),
        (TRIALS, {"varying": "lapse", "lapse": True}, "participant="),
        (TRIALS, {"varying": "laps", "lapse": True, "participant": "x"}, "Did you mean 'lapse'"),
        (TRIALS[:0], {}, "no trials"),
        ({"utterance": []}, {}, "DataFrame or a path"),
    ],
)
def test_bad_trials_are_named(data, layout, message):
    with pytest.raises(g.InputError, match=message):
        g.fit(game(), data, **layout)
