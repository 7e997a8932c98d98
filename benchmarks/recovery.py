"""Simulate experiments with known parameters, fit each, and count how often the 95% intervals hold the truth.

    python benchmarks/recovery.py [RUNS [DESIGN...]]

NumPy draws the responses from an ordinary `Model` or its closed form, so no fitting code makes the data.
"""

import sys
import warnings

import numpy as np
import pandas as pd

import gricean as g

TRUTH = {"alpha": 2.0, "cost": 0.4, "lapse": 0.1, "noise": 0.15, "sd(alpha)": 0.5}
TRUTH |= {"sd(cost|participant)": 0.3, "sd(cost|item)": 0.3, "share[literal]": 0.35, "share[pragmatic]": 0.65}
COLOUR_WORDS = {"blue square": 0, "blue circle": -np.log(2), "green square": np.log(2)}
"""How much more informative an object's colour word is than its shape word."""
LEVELS = [1, 2, 3, 4, 5]
THRESHOLDS = [0.1, 0.35, 0.55, 0.85]
TRUTH |= {"top[1]": THRESHOLDS[0], **{f"width[{n}]": x for n, x in enumerate(np.diff(THRESHOLDS), 2)}}


def game(alpha=TRUTH["alpha"], cost=TRUTH["cost"]):
    return g.models.reference_game(alpha=alpha, cost={"blue": cost, "green": cost})


FREE = game(g.Free("alpha"), g.Free("cost"))


def cells(distribution, **columns):
    return distribution.to_pandas().stack().rename("p").reset_index().assign(**columns)


def spoken(random, model, each, lapse=0.0, **columns):
    chances = (1 - lapse) * model.speaker().to_numpy() + lapse / 4
    return cells(model.speaker(), n=random.multinomial(each, chances).ravel(), **columns)


def rated(random):
    trials = pd.concat([cells(game().speaker())] * 40, ignore_index=True)
    return trials, random.normal(trials["p"], TRUTH["noise"])


def choices(random):
    """600 choices of a speaker who sometimes lapses."""
    trials = spoken(random, game(), 200, TRUTH["lapse"])
    return g.fit(FREE, trials, agent="speaker", count="n", lapse=True, starts=1)


def slider(random):
    """480 ratings, half of them of false words, which pile up at the slider's end."""
    trials, felt = rated(random)
    return g.fit(FREE, trials.assign(r=felt.clip(0, 1)), agent="speaker", rating="r", starts=1)


def likert(random):
    """480 ratings on five uneven levels."""
    trials, felt = rated(random)
    trials["r"] = 1 + np.searchsorted(THRESHOLDS, felt)
    return g.fit(FREE, trials, agent="speaker", rating="r", likert=LEVELS, starts=1)


def participants(random):
    """40 speakers, each with an α of their own, and 60 choices each."""
    alphas = TRUTH["alpha"] * np.exp(random.normal(0, TRUTH["sd(alpha)"], 40))
    trials = pd.concat(spoken(random, game(alpha), 20, participant=n) for n, alpha in enumerate(alphas))
    return g.fit(FREE, trials, agent="speaker", count="n", varying="alpha", starts=1)


def shares(random, people=3):
    """3 speakers, who each spread a share of 1 over the true words, with noise."""
    trials = pd.concat([cells(game().speaker(), participant=n) for n in range(people)], ignore_index=True)
    drawn = random.gamma(20 * trials["p"])  # normalised below, these are Dirichlet, with mean p
    trials["n"] = drawn / trials.assign(n=drawn).groupby(["participant", "meaning"])["n"].transform("sum")
    return g.fit(FREE, trials, agent="speaker", count="n", starts=1)


def more_shares(random):
    """10 such speakers."""
    return shares(random, people=10)


def judgements(random):
    """Each of four words judged 50 times for each of three objects, with lapses."""
    trials = cells(game().speaker())
    yes = random.binomial(50, (1 - TRUTH["lapse"]) * trials["p"] + TRUTH["lapse"] / 2)
    trials = pd.concat([trials.assign(accepted="yes", n=yes), trials.assign(accepted="no", n=50 - yes)])
    return g.fit(FREE, trials, agent="speaker", endorsed="accepted", count="n", lapse=True, starts=1)


def crossed(random):
    """40 speakers each name the objects of 30 items once. α varies by speaker, and the cost by both."""
    names = ["participant", "item", "meaning"]
    trials = pd.MultiIndex.from_product([range(40), range(30), list(COLOUR_WORDS)], names=names).to_frame(
        index=False
    )
    own = {
        name: random.normal(0, TRUTH[f"sd({name})"], 40)
        for name in ("alpha", "cost|participant", "cost|item")
    }
    alpha = TRUTH["alpha"] * np.exp(own["alpha"][trials["participant"]])
    cost = TRUTH["cost"] + own["cost|participant"][trials["participant"]] + own["cost|item"][trials["item"]]
    log_odds = alpha * (trials["meaning"].map(COLOUR_WORDS) - cost)
    words = trials["meaning"].str.split()
    trials["utterance"] = words.str[0].where(random.logistic(log_odds) > 0, words.str[1])
    varying = {"alpha": "participant", "cost": ["participant", "item"]}
    return g.fit(FREE, trials, agent="speaker", varying=varying, starts=1)


def mixture(random):
    """80 speakers, of whom some are literal and the rest pragmatic, with 30 choices each."""
    literal = random.random(80) < TRUTH["share[literal]"]
    speakers = [game().speaker(depth=depth) for depth in (1, 0)]
    trials = pd.concat([cells(speakers[0])] * 80, keys=range(80), names=["participant"]).reset_index(0)
    trials["n"] = random.multinomial(
        10, np.array([each.to_numpy() for each in speakers])[literal * 1]
    ).ravel()
    kinds = g.Mixture({"literal": FREE, "pragmatic": FREE}, depth={"literal": 0})
    return g.fit(kinds, trials, agent="speaker", count="n", starts=1)


DESIGNS = {
    design.__name__: design
    for design in (choices, slider, likert, participants, shares, more_shares, judgements, crossed, mixture)
}


def recover(design, runs):
    random = np.random.default_rng(0)
    with warnings.catch_warnings(action="ignore", category=g.FitWarning):  # such fits count like any other
        fits = pd.concat(DESIGNS[design](random).parameters for _ in range(runs))
    fits["truth"] = fits.index.map(TRUTH)
    fits["covered"] = fits["truth"].between(fits["low"], fits["high"])
    return fits.groupby("parameter", sort=False).agg(
        truth=("truth", "first"),
        median=("estimate", "median"),
        spread=("estimate", "std"),
        error=("error", "median"),
        coverage=("covered", "mean"),
    )


if __name__ == "__main__":
    for name in sys.argv[2:] or DESIGNS:
        print(f"\n{name}: {DESIGNS[name].__doc__}")
        print(recover(name, int(sys.argv[1]) if sys.argv[1:] else 400).round(3).to_string(), flush=True)
