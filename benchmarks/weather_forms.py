"""How the form of `rsa2-fitted` for the weather is chosen without the participants that it is scored on.

    python benchmarks/weather_forms.py        takes a few minutes

Nine forms compete by AIC: on the paper's 35 training participants, and again inside each fold.
"""

import warnings

import pandas as pd

import gricean as g
from gricean.fitting.estimation.validation import deal
from gricean.studies.weather import (
    COLUMNS,
    FOLDS,
    PICTURES,
    PLACE,
    STATES,
    TEST,
    VALIDATION,
    graded,
    load,
    prior_of,
)

pictures, trials = load()
prior = prior_of(pictures)
precision, own = g.Free("precision", 1, low=0), g.Free("irony precision", 1, low=0)


def form(alpha=1, **others):
    """Strategies are functions of two places on the scale, from -2 to 2: that said, and that meant."""
    functions = {
        "literal": lambda said, meant: (-precision * abs(said - meant)).exp(),
        "irony": mirror(precision),
    }
    strategies = {
        name: lambda utterance, state, f=f: f(PLACE[utterance], PLACE[state])
        for name, f in (functions | others).items()
    }
    return g.Model(
        {"state": STATES},
        STATES,
        contexts=PICTURES,
        prior=prior ** g.Free("prior power", 1, low=0),
        strategies=strategies,
        strategy_prior=g.FreeTable("weight", start=1),
        alpha=alpha,
    )


def mirror(precision):
    return lambda said, meant: (-precision * abs(said + meant)).exp()


def opposite(said, meant):
    return (-own * said * meant).sigmoid()


def hyperbole(said, meant):
    return 1 if abs(said) - abs(meant) == 1 and said * meant >= 0 else g.Free("floor", 0.05, low=0, high=1)


FORMS = {
    "rsa2-fitted": (graded(prior), {}),
    "absolute distance, no floor": (form(), {}),
    "with irony's own precision": (form(irony=mirror(own)), {}),
    "with a free alpha": (form(g.Free("alpha", 1)), {}),
    "with hyperbole": (form(hyperbole=hyperbole), {}),
    "with a lapse rate": (form(), {"lapse": True}),
    "with a lapse rate and a power": (form(), {"lapse": True, "power": True}),
    "irony as any opposite": (form(irony=opposite), {}),
    "irony as any opposite, and hyperbole": (form(irony=opposite, hyperbole=hyperbole), {}),
}


def fit_all(rows):
    return {name: g.fit(model, rows, starts=2, **COLUMNS, **link) for name, (model, link) in FORMS.items()}


if __name__ == "__main__":
    warnings.simplefilter("ignore", g.FitWarning)
    print(g.compare(fit_all(trials[~trials["workerID"].isin(TEST + VALIDATION)])).round(1).to_string())
    person, people = pd.factorize(trials["workerID"])
    fold, total = deal(len(people), FOLDS, seed=0)[person], 0.0
    for number in range(FOLDS):
        name, best = min(fit_all(trials[fold != number]).items(), key=lambda pair: pair[1].aic)
        total += best.score(trials[fold == number]).sum()
        print(f"fold {number + 1}: {name}")
    print(f"held-out log-likelihood, choice of form included: {total:.1f}")
