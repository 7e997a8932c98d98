"""Random effects, regressions and mixtures, against fine grids and a dense Laplace approximation."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

import gricean as g
from gricean.fitting.effects import pairs_of
from gricean.fitting.kinds import kinds_of
from gricean.fitting.likelihood.likelihood import Likelihood
from gricean.fitting.likelihood.marginal import marginal

pytestmark = pytest.mark.filterwarnings("error")
LAYOUT = {"agent": "speaker", "count": "n", "participant": "subject"}
X = np.array([-1.0, 0.0, 1.0])


def logistic(intercept=g.Free("a", 0.0), slope=g.Free("b", 0.0)):
    """The speaker says "yes" with log odds intercept + slope · context: a mixed logistic regression."""
    return g.Model(
        ["m"], ["no", "yes"], 1, contexts=X, cost=lambda context: {"no": intercept + slope * context}
    )


MODEL = logistic()


def answered(design, log_odds, each, seed=0):
    yes = np.random.default_rng(seed).binomial(each, special.expit(log_odds))
    parts = design.assign(utterance="yes", n=yes), design.assign(utterance="no", n=each - yes)
    return pd.concat(parts, ignore_index=True).assign(meaning="m")


def crossed(**columns):
    return pd.MultiIndex.from_product(columns.values(), names=list(columns)).to_frame(index=False)


def log_chance(trials, log_odds):
    """The last dimension of `log_odds` is the trials."""
    signs = np.where(trials["utterance"] == "yes", 1, -1)
    return -np.logaddexp(0, -signs * log_odds) @ trials["n"].to_numpy()


def on_a_grid(trials, a, b, sd_a, sd_b, nodes=61):
    z = np.linspace(-6, 6, nodes)
    u, v = (x.reshape(-1, 1) for x in np.meshgrid(z, z if sd_b else 0))
    weights = special.log_softmax(-(u**2 + v**2).ravel() / 2)
    return sum(
        special.logsumexp(
            weights + log_chance(own, a + sd_a * u + (b + sd_b * v) * own["context"].to_numpy())
        )
        for _, own in trials.groupby("subject")
    )


def subjects(people, each, sd_a, sd_b):
    design = crossed(subject=range(people), context=X)
    u, v = np.random.default_rng(1).normal(size=(2, people))[:, design["subject"]]
    return answered(design, 0.5 + sd_a * u + (1 + sd_b * v) * design["context"], each)


def likelihood_of(model, trials, varying, latent=None):
    return Likelihood.of(
        kinds_of(model), [g.Trials(trials, **LAYOUT)], pairs_of(varying, "varying"), (), latent
    )


def assert_exact_gradient(objective, point):
    gradient = objective(point)[1]
    steps = 1e-4 * np.eye(len(point))
    assert gradient == pytest.approx(
        [(objective(point + x)[0] - objective(point - x)[0]) / 2e-4 for x in steps], abs=1e-3
    )


def test_where_laplaces_approximation_is_poor_the_fit_is_that_of_the_exact_integral():
    trials = subjects(60, 1, 2.5, 0)
    result = g.fit(MODEL, trials, varying="a", **LAYOUT)
    exact = optimize.minimize(lambda x: -on_a_grid(trials, *x, 0, nodes=201), [0.5, 1, 2])
    assert result.parameters["estimate"].to_numpy() == pytest.approx(exact.x, abs=0.01)
    assert result.parameters["error"].to_numpy() == pytest.approx(np.diag(exact.hess_inv) ** 0.5, rel=0.1)
    assert result.log_likelihood == pytest.approx(-exact.fun, abs=1e-3)
    laplace = marginal(result.likelihood)(result.likelihood.parameters.point(result.parameters["estimate"]))
    assert abs(laplace[0] - exact.fun) > 0.5


def test_two_varying_parameters_are_integrated_as_a_fine_grid_does():
    trials = subjects(25, 8, 1.0, 0.8)
    result = g.fit(MODEL, trials, varying=["a", "b"], **LAYOUT)
    estimates = result.parameters["estimate"].to_numpy()
    assert result.log_likelihood == pytest.approx(on_a_grid(trials, *estimates), abs=0.02)
    assert optimize.approx_fprime(estimates, lambda x: on_a_grid(trials, *x)) == pytest.approx(
        [0] * 4, abs=0.4
    )
    for refinement in (0, 1):
        assert_exact_gradient(marginal(result.likelihood).refined(refinement), np.array([0, 1, 0.5, 0.3]))


def test_a_spread_that_the_data_do_not_need_is_at_its_limit():
    trials = pd.concat(subjects(1, 20, 0, 0).assign(subject=n) for n in range(8))
    with pytest.warns(g.FitWarning, match=r"puts 'sd\(a\)' at a bound"):
        result = g.fit(MODEL, trials, varying="a", **LAYOUT)
    assert result.converged
    low, high = result.parameters.loc["sd(a)", ["low", "high"]]
    at_limit = optimize.minimize(lambda x: -on_a_grid(trials, *x, high, 0), [0.5, 1]).fun
    assert (low, result.log_likelihood + at_limit) == pytest.approx((0, 1.92), abs=0.05)


@pytest.fixture(scope="module")
def two_ways():
    design = crossed(subject=range(12), item=range(9))
    design["context"] = X[(design["subject"] + design["item"]) % 3]
    random = np.random.default_rng(0)
    (u, v), w = random.normal(size=(2, 12))[:, design["subject"]], random.normal(size=9)[design["item"]]
    return answered(design, 0.3 + 0.8 * u + 0.7 * w + (1 + v) * design["context"], 10)


VARYING = {"a": ["subject", "item"], "b": "subject"}


def dense_laplace(trials, a, b, *spreads):
    """lme4's formula, with the whole design matrix."""
    person, item = (pd.get_dummies(trials[name]).to_numpy(float) for name in ("subject", "item"))
    context = trials["context"].to_numpy()
    design = np.hstack(
        [s * x for s, x in zip(spreads, [person, item, person * context[:, None]], strict=True)]
    )
    z, counts = np.zeros(design.shape[1]), trials["n"].to_numpy()
    for _ in range(30):
        p = special.expit(log_odds := a + b * context + design @ z)
        curvature = np.eye(len(z)) + design.T * (counts * p * (1 - p)) @ design
        z += np.linalg.solve(
            curvature, design.T @ (counts * ((trials["utterance"] == "yes").to_numpy() - p)) - z
        )
    return log_chance(trials, log_odds) - z @ z / 2 - np.linalg.slogdet(curvature)[1] / 2, z


def test_crossed_effects_have_the_likelihood_that_dense_matrices_give(two_ways):
    likelihood = likelihood_of(MODEL, two_ways, VARYING)
    point = np.array([0.2, 0.9, *np.log([0.6, 1.1, 0.4])])
    assert -marginal(likelihood)(point)[0] == pytest.approx(
        dense_laplace(two_ways, 0.2, 0.9, 0.6, 1.1, 0.4)[0], abs=1e-4
    )
    for refinement in (0, 1):
        assert_exact_gradient(marginal(likelihood).refined(refinement), point)


def test_a_crossed_fit_gives_each_groups_effect_and_predicts_by_it(two_ways, tmp_path):
    result = g.fit(MODEL, two_ways, varying=VARYING, **LAYOUT)
    assert list(result.parameters.index) == ["a", "b", "sd(a|subject)", "sd(a|item)", "sd(b)"]
    estimates = result.parameters["estimate"].to_numpy()
    best = optimize.minimize(lambda x: -dense_laplace(two_ways, *x)[0], estimates, tol=1e-2)
    assert estimates == pytest.approx(best.x, abs=0.03)
    items = result["a"] + result["sd(a|item)"] * dense_laplace(two_ways, *estimates)[1][12:21]
    assert result.effects["item"]["a"].to_numpy() == pytest.approx(items, abs=1e-3)
    assert list(result.participants.columns) == ["a", "b"]

    new = pd.DataFrame(
        {"subject": "new", "item": [items.argmin(), items.argmax(), "new"], "context": 0.0, "meaning": "m"}
    )
    lowest, highest, unseen = result.predict(new)["yes"]
    spread = np.hypot(result["sd(a|subject)"], result["sd(a|item)"])
    assert lowest < unseen < highest
    assert unseen == pytest.approx(stats.norm(result["a"], spread).expect(special.expit), abs=1e-3)
    assert pickle.loads(pickle.dumps(result)).predict(new)["yes"][0] == pytest.approx(lowest)
    result.save(tmp_path / "fit.json")
    assert g.load(tmp_path / "fit.json").predict(new[["context", "meaning"]])["yes"][0] == pytest.approx(
        unseen
    )


def test_a_regression_takes_numbers_of_any_size_and_categories(tmp_path):
    design = crossed(ms=[1000, 3000], group=["old", "young", "child"]).assign(context=0.0, subject=0)
    truth = -1 + 0.0005 * design["ms"] + design["group"].map({"child": 0, "old": 1, "young": -0.5})
    yes = (1e6 * special.expit(truth)).round()
    trials = pd.concat(
        [design.assign(utterance="yes", n=yes), design.assign(utterance="no", n=1e6 - yes)]
    ).assign(meaning="m")
    trials["group"] = [*design["group"], *design["group"].str.upper()]
    result = g.fit(logistic(slope=0), trials, predictors={"a": ["ms", "group"]}, **LAYOUT)
    expected = {"a": -1, "a:ms": 0.0005, "a:group[old]": 1, "a:group[young]": -0.5}
    assert result.parameters["estimate"].to_dict() == pytest.approx(expected, rel=1e-4)
    result.save(tmp_path / "fit.json")
    assert g.load(tmp_path / "fit.json").predict(trials[2:3])["yes"].item() == pytest.approx(
        special.expit(-0.5), rel=1e-4
    )
    with pytest.raises(g.InputError, match="Unknown group 'teen'"):
        result.predict(trials.assign(group="teen"))


def test_each_context_may_have_its_own_formula():
    a, b = g.Free("a", 0.3), g.FreeTable("b", "context", start=0.2)
    costs = {-1.0: a * a + 1, 0.0: 2.0, 1.0: (a - 1).exp() * g.Free("c", 0.7)}
    model = g.Model(
        ["m"], ["no", "yes"], 1, contexts=X, cost=lambda context: {"no": costs[context]}, unscaled_cost=b
    )
    trials = subjects(3, 5, 1, 0)
    likelihood = likelihood_of(model, trials, "a")
    shifts = np.array([0.5, -1, 2])
    logs = marginal(likelihood).units.logs(likelihood.parameters.point({}), [shifts[likelihood.levels]])
    own = 0.3 + shifts[trials["subject"]]
    log_odds = np.select(
        [trials["context"] < 0, trials["context"] > 0], [own**2 + 1, np.exp(own - 1) * 0.7], 2
    )
    assert logs.sum() == pytest.approx(log_chance(trials, log_odds))


@pytest.fixture(scope="module")
def three_kinds():
    design = crossed(subject=range(60), context=X)
    return answered(design, np.repeat([-1.5, 0, 2], [10, 20, 30])[design["subject"]], 6)


def test_a_mixture_is_what_expectation_maximisation_finds(three_kinds, tmp_path):
    kinds = {"low": logistic(-1.5, 0), "even": logistic(0, 0), "high": logistic(g.Free("a", 1.0), 0)}
    result = g.fit(g.Mixture(kinds), three_kinds, **LAYOUT)
    yes = three_kinds.query("utterance == 'yes'").groupby("subject")["n"].sum().to_numpy()[:, None]
    shares, chances = np.ones(3) / 3, special.expit([-1.5, 0, 1])
    for _ in range(500):
        joint = shares * chances**yes * (1 - chances) ** (18 - yes)
        beliefs = joint / joint.sum(axis=1, keepdims=True)
        shares, chances[2] = beliefs.mean(axis=0), np.average(yes[:, 0] / 18, weights=beliefs[:, 2])
    assert [result[f"share[{name}]"] for name in kinds] == pytest.approx(shares, abs=1e-5)
    assert (result.size, result.log_likelihood) == pytest.approx((3, np.log(joint.sum(axis=1)).sum()))
    assert result.participants.to_numpy() == pytest.approx(beliefs, abs=1e-4)
    assert result.parameters.loc["share[high]", "error"] == pytest.approx((0.25 / 60) ** 0.5, rel=0.15)
    new = pd.DataFrame({"subject": [0, "new"], "context": 0.0, "meaning": "m"})
    assert result.predict(new)["yes"].tolist() == pytest.approx(
        [beliefs[0] @ chances, shares @ chances], abs=1e-4
    )
    result.save(tmp_path / "fit.json")
    assert g.load(tmp_path / "fit.json").model["high"].speaker("m", context=0)["yes"] == pytest.approx(
        chances[2], abs=1e-5
    )
    assert result.log_likelihood - 10 < result.cross_validate(folds=3).log_likelihood < result.log_likelihood


def test_a_kind_may_have_varying_parameters(three_kinds):
    likelihood = likelihood_of(
        g.Mixture({"even": logistic(0, 0), "other": MODEL}), three_kinds, "a", "subject"
    )
    point = likelihood.parameters.point({"a": 1, "b": 0.2, "sd(a)": 1.5, "share[even]": 0.3})
    expected = sum(
        np.logaddexp(
            np.log(0.3) + log_chance(own, np.zeros(6)), np.log(0.7) + on_a_grid(own, 1, 0.2, 1.5, 0, 201)
        )
        for _, own in three_kinds.groupby("subject")
    )
    objective = marginal(likelihood).refined(1)
    assert -objective(point)[0] == pytest.approx(expected, abs=1e-3)
    assert_exact_gradient(objective, point)


def test_kinds_may_differ_in_depth_alone_and_a_response_may_rule_one_out():
    game = g.Model(["some", "all"], ["some", "all"], [[1, 1], [0, 1]], alpha=np.inf)
    trials = crossed(subject=range(10), meaning=["some", "all"]).assign(utterance="some")
    trials["n"] = [30, 0] * 7 + [15, 15] * 3
    result = g.fit(
        g.Mixture({"literal": game, "pragmatic": game}, depth={"literal": 0}),
        trials,
        count="n",
        participant="subject",
    )
    literal, pragmatic = (
        result.parameters.loc[f"share[{x}]", ["estimate", "low", "high"]] for x in result.model
    )
    assert literal["estimate"] == pytest.approx(0.3, abs=1e-5)
    assert pragmatic.tolist() == pytest.approx(1 - literal.to_numpy(float)[[0, 2, 1]])


@pytest.mark.parametrize(
    ("model", "keywords", "message"),
    [
        (MODEL, {"varying": {"a": "itme"}}, "Did you mean 'item'"),
        (MODEL, {"varying": {"a": 3}}, "Give varying as a dict"),
        (MODEL, {"varying": ["a", "sd(a)"]}, "whole population"),
        (MODEL, {"predictors": ["item"]}, "Give predictors as a dict"),
        (MODEL, {"predictors": {"a": "meaning"}}, "never changes"),
        (MODEL, {"predictors": {"a": "typed"}}, "Row 3: 'typed' should be a number.*'3 years'"),
        (g.Mixture({1: MODEL, 2: MODEL}), {"varying": {"a": "item"}}, "may vary only by 'participant'"),
        (g.Mixture({1: MODEL, 2: g.Model(["m"], ["yes", "no"], 1)}), {}, "same responses"),
    ],
)
def test_a_slip_is_named(two_ways, model, keywords, message):
    typed = two_ways["item"].astype(str).replace("3", "3 years")
    with pytest.raises(g.InputError, match=message):
        g.fit(model, two_ways.assign(typed=typed), **LAYOUT, **keywords)


def test_too_many_crossed_effects_are_refused():
    trials = answered(pd.DataFrame({"subject": range(3001), "item": range(3001), "context": 0.0}), 0, 1)
    with pytest.raises(g.InputError, match="3,001 others"):
        g.fit(MODEL, trials, varying={"a": ["subject", "item"]}, **LAYOUT)
