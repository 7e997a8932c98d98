"""Parameters of simulated experiments are recovered, and 95% intervals cover them about 95% of the time."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gricean as g

simulations = runpy.run_path(f"{Path(__file__).parents[2]}/benchmarks/recovery.py")


@pytest.mark.parametrize(
    ("design", "runs"),
    [
        ("choices", 100),
        *(pytest.param(name, 100, marks=pytest.mark.slow) for name in ("slider", "likert", "participants")),
        *(pytest.param(name, 100, marks=pytest.mark.slow) for name in ("judgements", "mixture")),
    ],
)
def test_intervals_cover_as_often_as_they_claim(design, runs):
    table = simulations["recover"](design, runs)
    assert table["coverage"].min() >= stats.binom.ppf(0.001, runs, 0.95) / runs
    assert table["coverage"].mean() < 0.99
    assert ((table["median"] - table["truth"]).abs() < table["spread"] / 2).all()
    assert (table["error"] / table["spread"]).between(0.7, 1.4).all()


def test_intervals_from_the_shares_of_three_participants_cover_too():
    coverage = simulations["recover"]("shares", 150)["coverage"]
    assert coverage.between(stats.binom.ppf(0.001, 150, 0.95) / 150, 0.995).all()


@pytest.mark.slow
def test_the_posterior_of_varying_parameters_agrees_with_maximum_likelihood():
    result = simulations["participants"](np.random.default_rng(0))
    drawn = result.posterior(draws=400, warmup=300, chains=2).posterior
    for name, row in result.parameters.iterrows():
        assert float(drawn[name].median()) == pytest.approx(row["estimate"], abs=row["error"])
    own = drawn["alpha[participant]"].mean(["chain", "draw"]).to_series()
    assert own.corr(result.participants["alpha"]) > 0.98


@pytest.mark.slow
def test_participants_who_are_measured_sharply_are_recovered():
    random = np.random.default_rng(0)
    logs = random.normal(0.7, 0.5, 20)
    tables = [
        simulations["spoken"](random, simulations["game"](np.exp(x)), 5000, participant=n)
        for n, x in enumerate(logs)
    ]
    result = g.fit(simulations["FREE"], pd.concat(tables), agent="speaker", count="n", varying="alpha")
    assert (np.log(result["alpha"]), result["sd(alpha)"]) == pytest.approx(
        (logs.mean(), logs.std()), abs=0.02
    )
    assert result.parameters.loc["alpha", "error"] / result["alpha"] == pytest.approx(
        logs.std() / 20**0.5, rel=0.1
    )
    assert np.log(result.participants["alpha"]).to_numpy() == pytest.approx(logs, abs=0.1)


@pytest.mark.slow
def test_two_parameters_may_vary_and_a_participants_other_trials_help_to_predict_them():
    random = np.random.default_rng(0)
    values = np.c_[2 * np.exp(random.normal(0, 0.4, 60)), random.normal(0.4, 0.3, 60)]
    trials = pd.concat(
        simulations["spoken"](random, simulations["game"](*own), 30, participant=n, block=block)
        for n, own in enumerate(values)
        for block in range(2)
    )
    layout = {"agent": "speaker", "count": "n", "starts": 1}
    varied = g.fit(simulations["FREE"], trials, varying=["alpha", "cost"], **layout)
    for name, truth in {"alpha": 2, "cost": 0.4, "sd(alpha)": 0.4, "sd(cost)": 0.3}.items():
        assert varied[name] == pytest.approx(truth, abs=3 * varied.parameters.loc[name, "error"])
    table = g.compare({"varied": varied, "alike": g.fit(simulations["FREE"], trials, **layout)}, by="block")
    assert table.loc["alike", "behind"] > 50
    held_out = varied.cross_validate(by="participant", folds=3).log_likelihood
    assert varied.log_likelihood - 15 < held_out < varied.log_likelihood
