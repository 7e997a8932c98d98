"""Number words: "The electric kettle cost 1,001 dollars" (Kao, Wu, Bergen and Goodman 2014)."""

from typing import Any

import numpy as np
import pandas as pd

from gricean import datasets, models
from gricean.core.errors import InputError, MissingExtraError
from gricean.core.model import Model
from gricean.files import Source
from gricean.fitting.api import fit
from gricean.fitting.parameters.expressions import Free
from gricean.models._number_words import OBJECTS, PRICES
from gricean.studies.results import Reproduction, Row, grid

CELL = ["domain", "utterance", "state"]
NOTES = [
    "affect is Kao and others' model, computed here. The file behind the paper's figure is not public.",
    "rsa2 at L1 follows the paper's equations. The paper's code puts a transposed L0 in the speaker's place.",
]


def graded(prior: pd.DataFrame) -> Model:
    """The paper's four strategies, graded by how far they stretch the truth, and inferred by the listener."""
    floor, sharp = Free("floor", 0.01, low=0, high=1), Free("sharp halo", low=0, high=1)
    over, under = Free("hyperbole decay"), Free("understatement decay")
    trust, bonus = Free("prior power", 1, low=0), Free("round weight", 1)

    def halo(utterance: int, price: int) -> Any:
        return floor if abs(utterance - price) != 1 else sharp if utterance % 10 else 1

    return Model(
        meanings={"price": PRICES},
        utterances=PRICES,
        contexts=OBJECTS,
        prior=lambda context, price: float(prior.loc[context, price]) ** trust,
        strategies={
            "literal": lambda utterance, price: 1 if utterance == price else floor,
            "hyperbole": lambda utterance, price: (
                (price / utterance) ** over if utterance - price > 10 else floor
            ),
            "understatement": lambda utterance, price: (
                (utterance / price) ** under if price - utterance > 10 else floor
            ),
            "halo": halo,
        },
        strategy_prior={"literal": 1} | {r: Free(r, 1) for r in ("hyperbole", "understatement", "halo")},
        utterance_prior=lambda utterance: 1 if utterance % 10 else bonus,
        alpha=Free("alpha", 1),
    )


def load(data: Source | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The prior over prices for each object, and the ratings of what each utterance meant."""
    prices = datasets.load("kao2014-numbers/experiment3a-normalized", data)
    ratings = datasets.load("kao2014-numbers/experiment1-normalized", data)
    return prices.pivot_table("stateProb", "domain", "state").rename_axis(index=None, columns=None), ratings


def fit_graded(prior: pd.DataFrame, ratings: pd.DataFrame) -> Any:
    """Fit the graded model by cross-entropy: a trial's ten ratings count as shares of one choice."""
    columns = {"context": "domain", "response": "state", "count": "stateProb", "participant": "workerID"}
    return fit(graded(prior), ratings, power=True, starts=2, **columns)  # type: ignore[arg-type]


def reproduce(data: Source | None = None, *, cross_validate: bool = False) -> Reproduction:
    """Table 1's first column, and the graded model with each object predicted from the other two."""
    prior, ratings = load(data)
    people = grid(ratings.groupby(CELL)["stateProb"].mean(), OBJECTS, PRICES, PRICES)
    if np.isnan(people).any():
        raise InputError("The ratings of experiment 1 do not cover every object, utterance and price.")
    result = Reproduction("numbers", OBJECTS, PRICES, PRICES, people)

    def add(model: str, depth: int, predictions: np.ndarray, paper_mad: float | None = None) -> None:
        scores = None
        if cross_validate and depth:
            counts = grid(ratings.groupby(CELL)["stateProb"].sum(), OBJECTS, PRICES, PRICES)
            scores = pd.Series((counts * np.log(predictions)).sum(axis=(1, 2)), OBJECTS)
        result.rows.append(Row(model, depth, predictions[None], paper_mad, scores))

    upset = datasets.load("kao2014-numbers/experiment3b-raw", data)
    rates = upset.pivot_table("affectProb", "domain", "stateRounded").reindex(OBJECTS).to_dict("index")
    add("affect", 1, models.affect_numbers(prior, rates).listener().marginal("price").to_numpy(), 0.0436)
    for depth, paper_mad in enumerate([0.0438, 0.0467]):
        add("rsa2", depth, models.number_words(prior).listener(depth=depth).to_numpy(), paper_mad)
    result.notes.extend(NOTES)

    try:
        held_out = fit_graded(prior, ratings).cross_validate(by="context").predictions
    except MissingExtraError as error:
        result.notes.append(f"rsa2-fitted is left out. {error}")
        return result
    by_cell = held_out.groupby([ratings["domain"], ratings["utterance"]]).first().stack()
    add("rsa2-fitted", 1, grid(by_cell, OBJECTS, PRICES, PRICES))
    result.notes.append("rsa2-fitted has 11 parameters. Each object is predicted by a fit to the other two.")
    return result
