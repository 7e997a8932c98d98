"""The search finds the optimum whatever the bounds and the start, and names what has none."""

import os
import runpy
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gricean as g

HEARD = pd.DataFrame(
    {
        "utterance": ["blue"] * 3 + ["square"] * 2,
        "meaning": ["blue square", "blue circle", "green square", "blue square", "green square"],
        "n": [140, 58, 2, 138, 62],
    }
)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("alpha", "starts"),
    [
        (g.Free("alpha", low=0, high=100), 4),
        (g.Free("alpha", low=-1e7, high=1e9), 1),
        (g.Free("alpha", 80), 1),
    ],
)
def test_a_plateau_is_not_taken_for_the_optimum(alpha, starts):
    result = g.fit(g.models.reference_game(alpha=alpha), HEARD, count="n", lapse=True, starts=starts)
    row = result.parameters.loc["alpha"]
    assert (row["estimate"], result.log_likelihood) == pytest.approx((1.88, -256.2), abs=0.05)
    assert (row["low"], row["high"]) == pytest.approx((1.5, 2.3), abs=0.06)


@pytest.mark.parametrize("seed", range(3))
def test_wider_bounds_never_lower_the_likelihood(seed):
    random = np.random.default_rng(seed)
    truth = random.random((3, 4)) ** 3

    def game(alpha, cost):
        return g.Model(range(4), ["a", "b", "c"], truth, alpha=alpha, cost={"a": cost})

    chances = game(random.uniform(0.5, 8), random.normal(0, 0.5)).listener().to_numpy()
    trials = pd.DataFrame({"utterance": np.repeat(["a", "b", "c"], 4), "meaning": [*range(4)] * 3})
    trials["n"] = random.multinomial(150, 0.9 * chances + 0.025).ravel()
    found = []
    for reach in np.cumprod([1.5, *random.uniform(5, 100, size=2)]):
        model = game(g.Free("alpha", low=0, high=reach), g.Free("cost", low=-reach / 3, high=reach))
        with warnings.catch_warnings(action="ignore", category=g.FitWarning):
            found.append(g.fit(model, trials, count="n", lapse=True).log_likelihood)
    assert (np.diff(found) > -1e-4).all()


@pytest.mark.parametrize("low", [0, None])
def test_a_ridge_is_named_and_other_parameters_keep_their_intervals(low):
    table = np.array([[1, 0, 0.5], [0, 1, 0.5], [0.5, 0.5, 0]])
    words, prior = ["x", "y", "z"], np.array([1, 0.5, 2])  # the data are the model's limit as w goes to 0
    utility = 2 * (table - table.mean(axis=1, keepdims=True)) + np.log(prior)[:, None]
    trials = pd.DataFrame({"utterance": np.repeat(words, 3), "meaning": [0, 1, 2] * 3})
    trials["n"] = (900 * np.exp(utility) / np.exp(utility).sum(axis=0)).round().ravel()
    model = g.Model(
        range(3),
        words,
        (g.Free("w", low=low) * table).exp(),
        alpha=g.Free("alpha"),
        utterance_prior=[1, g.Free("prior"), 2],
    )
    with pytest.warns(g.FitWarning, match="Only a combination of 'w', 'alpha' matters"):
        result = g.fit(model, trials, agent="speaker", count="n")
    assert result["alpha"] * result["w"] == pytest.approx(2, rel=0.02)
    totals = trials.groupby("meaning")["n"].transform("sum")
    assert result.log_likelihood <= (trials["n"] * np.log(trials["n"] / totals)).sum() + 1e-6
    row = result.parameters.loc["prior"]
    assert 0.4 < row["low"] < 0.5 < row["high"] < 0.6


@pytest.mark.skipif("GRICEAN_DATA" not in os.environ, reason="needs the public data")
def test_overinformative_reference_fits_as_published():
    experiments = runpy.run_path(f"{Path(__file__).parents[2]}/benchmarks/experiments.py")
    model, trials, layout = experiments["overinformative_reference"]()
    result = g.fit(model, trials, **layout)
    assert result.log_likelihood == pytest.approx(-865.03, abs=0.005)
    assert (result["color"], result["size"], result["alpha"]) == pytest.approx((0.871, 0.777, 33.7), rel=2e-3)
    varied = g.fit(model, trials, varying="size", starts=1, **layout)
    assert varied.log_likelihood == pytest.approx(-739.39, abs=0.02)
