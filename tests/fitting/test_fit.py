"""Fits whose answers are known in closed form, and fits that must say what is wrong with them."""

import math
import pickle
import sys
import warnings

import jax
import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import gricean as g

pytestmark = pytest.mark.filterwarnings("error")


def scalar(**settings):
    """Meaning "all", the speaker says "all" with log odds α · (log 2 - cost)."""
    return g.Model(["some", "all"], ["some", "all"], [[1, 1], [0, 1]], **settings)


MODEL = scalar(alpha=g.Free("alpha"))
SPEAKER = {"agent": "speaker", "count": "n"}


def said(*pairs):
    rows = [
        (who, "all", u, n)
        for who, pair in enumerate(pairs)
        for u, n in zip(["all", "some"], pair, strict=True)
    ]
    return pd.DataFrame(rows, columns=["participant", "meaning", "utterance", "n"])


PEOPLE = said((30, 5), (20, 10), (30, 5))


@pytest.fixture(scope="module")
def result():
    return g.fit(MODEL, PEOPLE, **SPEAKER)


def test_the_estimate_and_its_error_are_the_binomials(result):
    error = math.sqrt(1 / 80 + 1 / 20) / math.log(2)
    row = result.parameters.loc["alpha"]
    assert (row["estimate"], row["error"]) == pytest.approx((2, error), rel=1e-5)
    assert (row["low"], row["high"]) == pytest.approx(
        2 * np.exp(np.array([-1.96, 1.96]) * error / 2), rel=1e-4
    )
    assert result.log_likelihood == pytest.approx(80 * math.log(0.8) + 20 * math.log(0.2))
    assert result.bic - result.aic == pytest.approx(math.log(100) - 2)
    assert result.model.speaker("all")["all"] == pytest.approx(0.8)
    assert result.cells[["people", "model"]].to_numpy().ravel() == pytest.approx([0.2, 0.2, 0.8, 0.8])
    assert result.cells["error"].tolist() == pytest.approx([0.04, 0.04])
    assert not jax.config.jax_enable_x64


def test_the_profile_interval_inverts_the_likelihood_ratio_test(result):
    def rejected(alpha):
        rise = stats.binom.logpmf(80, 100, 0.8) - stats.binom.logpmf(80, 100, 1 / (1 + 2**-alpha))
        return 2 * rise - stats.chi2.ppf(0.95, 1)

    expected = optimize.brentq(rejected, 0, 2), optimize.brentq(rejected, 2, 9)
    assert result.profile("alpha") == pytest.approx(expected, rel=2e-3)


def test_cross_validation_predicts_each_participant_from_the_others_alone(result):
    held_out = result.cross_validate(by="participant")
    rates = np.array([50 / 65, 60 / 70, 50 / 65])
    assert held_out.groups.to_numpy() == pytest.approx(
        [30, 20, 30] * np.log(rates) + [5, 10, 5] * np.log(1 - rates)
    )
    assert held_out.predictions["all"].to_numpy() == pytest.approx(rates.repeat(2))
    with pytest.raises(g.InputError, match="only one"):
        result.cross_validate(by="meaning")


def test_compare_ranks_models_on_the_same_responses_only(result):
    fixed = g.fit(scalar(), PEOPLE, **SPEAKER)
    assert fixed.log_likelihood == pytest.approx(80 * math.log(2 / 3) + 20 * math.log(1 / 3))
    assert list(g.compare({"fixed": fixed, "free": result}).index) == ["free", "fixed"]
    table = g.compare({"fixed": fixed, "free": result}, by="participant")
    assert table["behind"].max() == pytest.approx(
        abs(result.cross_validate().log_likelihood - fixed.log_likelihood)
    )
    with pytest.raises(g.InputError, match="different responses"):
        g.compare({"a": result, "b": g.fit(MODEL, said((9, 3)), **SPEAKER)})


def test_files_give_the_same_fit_and_unanswered_rows_are_counted(result, tmp_path):
    trials = PEOPLE.loc[PEOPLE.index.repeat(PEOPLE["n"])].drop(columns="n")
    trials.to_excel(tmp_path / "trials.xlsx", index=False)
    assert g.fit(MODEL, tmp_path / "trials.xlsx", agent="speaker")["alpha"] == pytest.approx(result["alpha"])
    (path := tmp_path / "trials.csv").write_text(trials.to_csv(index=False) + "9,all,\n")
    with pytest.warns(g.FitWarning, match="no response: 1"):
        from_file = g.fit(MODEL, path, agent="speaker")
    assert from_file.log_likelihood == pytest.approx(result.log_likelihood)
    with pytest.raises(g.InputError, match="also an input"):
        from_file.save(path)


def test_shares_get_their_errors_from_the_spread_between_participants():
    shares = np.array([0.7, 0.8, 0.9, 0.75, 0.85])
    trials = said(*zip(shares, 1 - shares, strict=True))
    error = g.fit(MODEL, trials, participant="participant", **SPEAKER).parameters.loc["alpha", "error"]
    assert error == pytest.approx(stats.sem(shares) / (0.8 * 0.2) / math.log(2), rel=1e-4)
    unnamed = g.fit(MODEL, trials.drop(columns="participant"), **SPEAKER)
    assert unnamed.parameters.loc["alpha", "error"] == pytest.approx(error)
    with pytest.warns(g.FitWarning, match="not whole numbers"):
        g.fit(MODEL, trials[:2], **SPEAKER)


def test_points_out_of_a_hundred_are_shares_but_a_hundred_choices_are_choices():
    points = np.array([55, 80, 95, 75, 90])
    trials = said(*zip(points, 100 - points, strict=True))
    as_points, as_shares = (g.fit(MODEL, trials.assign(n=trials["n"] / x), **SPEAKER) for x in (1, 100))
    pd.testing.assert_frame_equal(as_points.parameters, as_shares.parameters)
    assert as_points.aic == pytest.approx(as_shares.aic)
    choices = g.fit(MODEL, said((78, 22), (84, 16), (75, 25), (83, 17)), **SPEAKER)
    assert choices.log_likelihood == pytest.approx(320 * math.log(0.8) + 80 * math.log(0.2))


SHARP_AND_VAGUE = said((195, 5), (120, 80), (170, 30), (140, 60))


@pytest.fixture(scope="module")
def varied():
    return g.fit(MODEL, SHARP_AND_VAGUE, varying="alpha", starts=1, **SPEAKER)


def test_a_parameter_may_vary_by_any_column(varied):
    trials = SHARP_AND_VAGUE.rename(columns={"participant": "item"}).assign(participant=1)
    by_item = g.fit(MODEL, trials, varying={"alpha": "item"}, starts=1, **SPEAKER)
    pd.testing.assert_frame_equal(by_item.parameters, varied.parameters)
    assert by_item.participants.index.name == "item"
    pd.testing.assert_frame_equal(by_item.predict(trials), varied.predict(SHARP_AND_VAGUE))


def test_a_known_participant_is_predicted_by_their_own_value(varied, tmp_path):
    alphas = varied["alpha"] * np.exp(varied["sd(alpha)"] * (z := np.linspace(-6, 6, 4001)))
    p = 1 / (1 + 2**-alphas)
    expected = [
        np.average(p, weights=stats.norm.pdf(z) * likelihood)
        for likelihood in (stats.binom.pmf(120, 200, p), stats.binom.pmf(195, 200, p), 1)
    ]
    new = pd.DataFrame({"participant": [1, "0", "new"], "meaning": "all", "utterance": "all", "n": 1})
    assert varied.predict(new)["all"].tolist() == pytest.approx(expected, abs=1e-4)
    assert varied.score(new).tolist() == pytest.approx(np.log(expected), abs=1e-4)
    assert varied.score(new.drop(columns="participant")).tolist() == pytest.approx(
        np.log([expected[2]] * 3), abs=1e-4
    )
    varied.save(tmp_path / "fit.json")
    with pytest.warns(g.FitWarning, match="predicted as a new one"):
        assert g.load(tmp_path / "fit.json").predict(new)["all"][0] == pytest.approx(expected[2], abs=1e-4)


def test_a_pickled_fit_does_all_that_the_fit_did(varied):
    copy = pickle.loads(pickle.dumps(varied))
    pd.testing.assert_frame_equal(copy.predict(SHARP_AND_VAGUE), varied.predict(SHARP_AND_VAGUE))
    pd.testing.assert_frame_equal(copy.cells, varied.cells)
    assert copy.profile("alpha") == pytest.approx(varied.profile("alpha"))


def test_parameters_that_stand_in_for_each_other_or_do_nothing_are_named():
    model = scalar(alpha=g.Free("alpha"), cost={"all": g.Free("cost")}, contexts=["a", "unused"],
                   utterance_prior={"a": [1, 1], "unused": [1, g.Free("idle")]})  # fmt: skip
    with pytest.warns(g.FitWarning, match="cannot identify 'alpha', 'cost', 'idle'"):
        result = g.fit(model, PEOPLE.assign(context="a"), **SPEAKER)
    assert result.parameters["high"].tolist() == [math.inf] * 3
    assert "cannot identify" in repr(result)


def test_an_estimate_at_its_limit_has_a_one_sided_interval():
    with pytest.warns(g.FitWarning, match="at a bound, or at infinity"):
        row = g.fit(MODEL, said((40, 0)), **SPEAKER).parameters.loc["alpha"]
    p = math.exp(-stats.chi2.ppf(0.95, 1) / 80)
    assert (row["low"], row["high"]) == pytest.approx((math.log2(p / (1 - p)), math.inf), rel=2e-3)


def test_a_search_that_runs_out_of_steps_says_so():
    with pytest.warns(g.FitWarning, match="did not converge"):
        result = g.fit(MODEL, PEOPLE, steps=1, starts=1, **SPEAKER)
    assert not result.converged
    assert result.parameters["low"].isna().all()


def test_an_impossible_response_is_named_with_its_line_and_the_remedy(tmp_path):
    (path := tmp_path / "t.csv").write_text(
        "meaning,utterance,n\nsome,some,9\nall,all,7\nall,some,3\nsome,all,1\n"
    )
    with pytest.raises(g.ImpossibleError, match=r"t.csv, line 5: .*'all', given meaning='some'.*lapse=True"):
        g.fit(MODEL, path, **SPEAKER)
    assert g.fit(MODEL, path, lapse=True, **SPEAKER)["lapse"] == pytest.approx(0.2, rel=1e-4)


def test_an_impossible_condition_or_start_is_named():
    never = g.Model(["a", "b"], ["x", "y"], [[1, 1], [0, 0]])
    trials = pd.DataFrame({"utterance": ["x", "y"], "meaning": "a"})
    with pytest.raises(g.ImpossibleError, match="Row 1: the model has no listener for utterance='y'"):
        g.fit(never, trials)
    assert g.fit(never, trials, lapse=0.1).log_likelihood == pytest.approx(2 * math.log(0.5))
    with pytest.raises(g.InputError, match=r"holds 'w' at meaning='all' is negative.*starting values"):
        g.fit(scalar(prior=[1, 1 - g.Free("w", 2)]), PEOPLE, **SPEAKER)


def test_the_search_backs_off_from_where_a_table_would_be_negative():
    weight = g.Free("w")
    trials = pd.DataFrame({"utterance": "some", "meaning": ["some", "all"], "n": [970, 30]})
    result = g.fit(scalar(prior=[weight, 1 - weight]), trials, depth=0, count="n")
    assert result["w"] == pytest.approx(0.97)


def test_several_tasks_share_their_parameters():
    model = scalar(alpha=g.Free("alpha"), prior=g.FreeTable("prior"))
    heard = pd.DataFrame({"utterance": "some", "meaning": ["some", "all"], "n": [10, 30]})
    result = g.fit(model, [g.Trials(PEOPLE, **SPEAKER), g.Trials(heard, depth=0, count="n")])
    assert result["prior[all]"] == pytest.approx(3, rel=1e-5)
    assert result["alpha"] == pytest.approx(math.log(4) / math.log(4 / 3), rel=1e-5)
    assert result.score([PEOPLE, heard]).sum() == pytest.approx(result.log_likelihood)


@pytest.mark.parametrize("scale", [{"slider": (1, 5)}, {"likert": range(1, 6)}])
def test_cells_hold_the_mean_rating_that_the_model_expects(scale):
    felt = np.random.default_rng(0).normal(np.repeat([0.0, 2 / 3], 4000), 0.3)
    ratings = 1 + 4 * felt.clip(0, 1)
    trials = pd.DataFrame({"meaning": np.repeat(["some", "all"], 4000), "utterance": "all"})
    trials["r"] = ratings if "slider" in scale else ratings.round()
    cells = g.fit(scalar(), trials, agent="speaker", rating="r", starts=1, **scale).cells
    assert cells["people"].to_numpy() == pytest.approx(
        (trials["r"].to_numpy().reshape(2, -1).mean(1) - 1) / 4
    )
    assert cells["model"].to_numpy() == pytest.approx(cells["people"], abs=0.01)


def test_a_network_learns_a_table_and_its_seed_repeats():
    model = g.Model(["a", "b", "c"], ["x", "y"], g.Network("f", hidden=4, decay=0.01))
    trials = pd.DataFrame(
        {"utterance": list("xxxyyy"), "meaning": list("abcabc"), "n": [70, 20, 10, 10, 30, 60]}
    )
    first, again = (g.fit(model, trials, depth=0, count="n", starts=1, seed=3) for _ in range(2))
    assert first.model.listener(depth=0).to_numpy().ravel() == pytest.approx(trials["n"] / 100, abs=0.01)
    assert first.log_likelihood == again.log_likelihood == pytest.approx(first.score(trials).sum())


def test_a_missing_extra_gives_the_command_that_installs_it(monkeypatch):
    monkeypatch.delitem(sys.modules, "gricean.fitting.likelihood.likelihood", raising=False)
    monkeypatch.setitem(sys.modules, "jax", None)
    with pytest.raises(g.GriceanError, match=r"pip install .*\[fit\]"):
        g.fit(MODEL, PEOPLE, **SPEAKER)


@pytest.mark.slow
def test_the_posterior_is_the_one_that_a_grid_gives(result):
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # on its first import of each day
        import arviz
    from numpyro import distributions

    drawn = result.posterior({"alpha": distributions.Normal(0, 1)}, draws=1500, chains=2, pointwise=True)
    grid = np.linspace(0, 6, 2000)
    weights = stats.norm.pdf(grid) * stats.binom.pmf(80, 100, 1 / (1 + 2**-grid))
    mean = np.average(grid, weights=weights)
    spread = np.average((grid - mean) ** 2, weights=weights) ** 0.5
    summary = arviz.summary(drawn).loc["alpha"]
    assert (float(summary["mean"]), float(summary["sd"])) == pytest.approx((mean, spread), abs=0.03)
    assert drawn.log_likelihood["trials"].shape == (2, 1500, 6)
    with pytest.raises(g.InputError, match="Did you mean 'alpha'"):
        result.posterior({"alfa": distributions.Normal()})


def test_the_response_may_be_named_as_its_variable(result):
    renamed = PEOPLE.rename(columns={"meaning": "object", "utterance": "word"})
    fitted = g.fit(MODEL, renamed, meaning="object", utterance="word", **SPEAKER)
    assert fitted["alpha"] == pytest.approx(result["alpha"])


def test_a_speaker_knows_a_latent_variable_that_has_a_column():
    model = scalar(latents={"mood": ["calm", "rushed"]}, alpha=g.FreeTable("alpha", "mood"))
    trials = said((80, 20), (200, 100)).assign(mood=["calm", "calm", "rushed", "rushed"])
    assert g.fit(model, trials, **SPEAKER).parameters["estimate"].tolist() == pytest.approx([2, 1])


def test_a_column_of_counts_is_not_passed_over_unasked():
    trials = PEOPLE.rename(columns={"n": "count"}).iloc[[0, 1, 2]]
    with pytest.raises(g.InputError, match="add count='count'"):
        g.fit(MODEL, trials, agent="speaker")
    others = {"count": False, "rating": False, "response": False}
    fitted = g.fit(MODEL, trials.assign(rating=3, response="?"), agent="speaker", **others)
    assert fitted["alpha"] == pytest.approx(1)


def test_a_label_is_found_however_its_accents_and_apostrophes_were_typed(result):
    model = scalar(contexts=["l'\u00e9t\u00e9"], alpha=g.Free("alpha"))
    trials = PEOPLE.assign(context="L\u2019e\u0301te\u0301")
    assert g.fit(model, trials, **SPEAKER)["alpha"] == pytest.approx(result["alpha"])


@pytest.mark.parametrize(
    ("trials", "keywords", "message"),
    [
        (PEOPLE, {"particpant": "participant"}, "Did you mean 'participant'"),
        (PEOPLE, {"participant": "subject"}, "Unknown column 'subject'"),
        (PEOPLE.assign(response="all"), {}, "add response='response'"),
        (PEOPLE.assign(rating=5), {}, "add rating='rating'"),
        (PEOPLE, {"rating": "n", "likert": 7}, r"range\(1, 8\)"),
        (PEOPLE.drop(columns="utterance"), {}, "Say so with response="),
    ],
)
def test_a_slip_in_describing_the_trials_is_named(trials, keywords, message):
    with pytest.raises(g.InputError, match=message):
        g.fit(MODEL, trials, **SPEAKER, **keywords)


@pytest.mark.parametrize(
    ("labels", "cells"),
    [(["1.1", "1.10"], ["1.1", "1.10"]), (["5%", "50%"], ["5%", "50%"]), ([0.1, 0.1 + 0.2], ["0.1", "0.3"])],
)
def test_labels_and_participants_that_look_like_numbers_stay_apart(labels, cells, tmp_path):
    trials = said((80, 20), (200, 100)).assign(
        context=np.repeat(cells, 2), participant=np.repeat(["2.1", "2.10"], 2)
    )
    trials.to_csv(tmp_path / "trials.csv", index=False)
    model = scalar(contexts=labels, alpha=g.FreeTable("alpha", "context"))
    fitted = g.fit(model, tmp_path / "trials.csv", **SPEAKER)
    assert fitted.parameters["estimate"].tolist() == pytest.approx([2, 1])
    assert list(fitted.cross_validate().groups.index) == ["2.1", "2.10"]
