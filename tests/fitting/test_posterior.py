"""Posteriors with effects, against sums over grids and the same model written by hand in NumPyro."""

import jax
import numpy as np
import numpyro
import pandas as pd
import pytest
from numpyro import distributions
from scipy import special, stats

import gricean as g

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:The best fit puts")]
LAYOUT = {"agent": "speaker", "count": "n"}


def coin(log_odds):
    return g.Model(["m"], ["no", "yes"], 1, cost={"no": log_odds})


def tosses(yes, each, **columns):
    frame = pd.DataFrame(columns).assign(meaning="m")
    return pd.concat([frame.assign(utterance="yes", n=yes), frame.assign(utterance="no", n=each - yes)])


def moments(values, weights=None):
    mean = np.average(values, weights=weights)
    return mean, np.average((values - mean) ** 2, weights=weights) ** 0.5


@pytest.mark.parametrize("yes", [[2, 5, 9, 14, 17, 19], [11, 12, 12, 13, 12, 11]], ids=["apart", "alike"])
def test_a_spread_that_few_participants_leave_open_has_the_posterior_of_a_grid(yes, capsys):
    yes = np.array(yes)
    result = g.fit(coin(g.Free("a", 0.0)), tosses(yes, 20, participant=range(6)), varying="a", **LAYOUT)
    drawn = result.posterior(draws=2000, chains=2, pointwise=True)
    assert "Sampling" in capsys.readouterr().err
    a, spread = np.meshgrid(np.linspace(-4, 4, 81), np.linspace(0.01, 4, 200))
    z = np.linspace(-5, 5, 101)
    chances = special.expit(a[..., None] + spread[..., None] * z)
    weights = np.prod([stats.binom.pmf(x, 20, chances) @ stats.norm.pdf(z) for x in yes], axis=0)
    weights *= stats.norm.pdf(a, 0, 5) * stats.norm.pdf(spread)
    for name, values in {"a": a, "sd(a)": spread}.items():
        expected = moments(values, weights)
        assert moments(np.ravel(drawn.posterior[name])) == pytest.approx(expected, abs=expected[1] / 8)
    own = drawn.posterior["a[participant]"].to_numpy()
    assert drawn.log_likelihood["trials"][..., :6].to_numpy() == pytest.approx(
        yes * np.log(special.expit(own))
    )


def test_a_mixtures_shares_are_dirichlet_where_everyones_kind_is_plain():
    yes = np.repeat([0, 50, 100], [2, 5, 9])
    kinds = g.Mixture({"never": coin(-9), "half": coin(0), "always": coin(9)})
    result = g.fit(kinds, tosses(yes, 100, participant=range(16)), **LAYOUT)
    drawn = result.posterior(draws=2000, chains=2, progress=False).posterior
    for name, count in zip(kinds, [3, 6, 10], strict=True):
        beta = stats.beta(count, 19 - count)
        assert moments(np.ravel(drawn[f"share[{name}]"])) == pytest.approx(
            (beta.mean(), beta.std()), abs=0.01
        )


def test_crossed_effects_have_the_posterior_of_a_program_written_by_hand():
    random = np.random.default_rng(0)
    person, item = np.divmod(np.arange(120), 8)
    yes = random.binomial(5, special.expit(random.normal(0, 1, 15)[person] + random.normal(0, 0.6, 8)[item]))

    def program():
        log_odds = numpyro.sample("a", distributions.Uniform(0.1, 3))
        for name, group in {"participant": person, "item": item}.items():
            spread = numpyro.sample(f"sd(a|{name})", distributions.HalfNormal(1))
            log_odds += spread * numpyro.sample(name, distributions.Normal().expand([group.max() + 1]))[group]
        numpyro.sample("yes", distributions.Binomial(5, logits=log_odds), obs=yes)

    kernel = numpyro.infer.NUTS(program, target_accept_prob=0.9)
    run = numpyro.infer.MCMC(kernel, num_warmup=500, num_samples=8000, progress_bar=False)
    run.run(jax.random.key(0))
    trials = tosses(yes, 5, participant=person, item=item)
    result = g.fit(coin(g.Free("a", 0.0)), trials, varying={"a": ["participant", "item"]}, **LAYOUT)
    drawn = result.posterior({"a": distributions.Uniform(0.1, 3)}, draws=2000, chains=2).posterior
    for name in result.parameters.index:
        expected = moments(np.asarray(run.get_samples()[name], float))
        assert moments(np.ravel(drawn[name])) == pytest.approx(expected, abs=expected[1] / 7)
    assert drawn["a[item]"].shape == (2, 2000, 8)
