"""Irony: "The weather is amazing", said in a blizzard (Kao and Goodman 2015)."""

from dataclasses import replace
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from gricean import datasets, models
from gricean.core.errors import InputError, MissingExtraError, needs_extra
from gricean.core.model import Model
from gricean.files import Source
from gricean.fitting.api import fit
from gricean.fitting.expressions import Free
from gricean.studies.results import Reproduction, Row, grid

PICTURES = tuple(range(1, 10))
STATES = ("terrible", "bad", "ok", "good", "amazing")
VALIDATION = (5, 9, 14, 18, 20, 26, 31, 45, 46, 50, 57, 59)
TEST = (1, 4, 6, 7, 13, 32, 35, 37, 48, 51, 55, 56)
COLUMNS: dict[str, Any] = {"context": "imageID", "response": "state", "participant": "workerID"}
CELL = ["imageID", "utterance"]
FOLDS = 10
MOST_SEEDS = 1000


def load(data: Source | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The ratings of the pictures alone, and those of the remarks. Both gain `state`, the rating in words."""
    frames = [datasets.load(f"kao2015-weather/{name}", data) for name in ("priors", "interpretation")]
    for frame in frames:
        frame["state"] = frame["stateRating"].map(dict(enumerate(STATES, 1)))
        if frame["state"].isna().any() or not frame["imageID"].isin(PICTURES).all():
            raise InputError("In the weather data, stateRating runs from 1 to 5, and imageID from 1 to 9.")
    return frames[0], frames[1]


def prior_of(pictures: pd.DataFrame) -> np.ndarray:
    """Counts of each state for each picture, plus one."""
    return np.nan_to_num(grid(pictures.groupby(["imageID", "state"]).size(), PICTURES, STATES)) + 1


def affect(pictures: pd.DataFrame) -> Model:
    """Kao and Goodman's model. Valence and arousal are the first two principal components of the emotions."""
    emotions = pictures[datasets.EMOTIONS.split()]
    scores = pd.DataFrame(np.linalg.svd(emotions - emotions.mean(), full_matrices=False).U[:, :2])
    scores *= np.sign(scores.corrwith(emotions["excited"]))
    rates = (
        (scores / scores.std(ddof=0)).map(NormalDist().cdf).groupby(pictures["state"]).mean().reindex(STATES)
    )
    return models.affect_weather(prior_of(pictures), rates[0].to_dict(), rates[1].to_dict())


def graded(prior: np.ndarray) -> Model:
    """Literal speech is near the truth, and irony near its mirror image. The listener infers which it heard."""
    place = {state: n - 2 for n, state in enumerate(STATES)}
    literal, ironic = Free("literal precision", 1, low=0), Free("irony precision", 1, low=0)
    return Model(
        meanings=STATES,
        utterances=STATES,
        contexts=PICTURES,
        prior=prior ** Free("prior power", 1, low=0),
        strategies={
            "literal": lambda utterance, meaning: (-literal * abs(place[utterance] - place[meaning])).exp(),
            "irony": lambda utterance, meaning: (-ironic * abs(place[utterance] + place[meaning])).exp(),
        },
        strategy_prior={"literal": 1, "irony": Free("irony", 1)},
    )


def reproduce(data: Source | None = None, *, seeds: int = 1, cross_validate: bool = False) -> Reproduction:
    """Table 1's second column, the network without the test participants' ratings, and the graded model."""
    if not 1 <= seeds <= MOST_SEEDS:
        raise InputError(f"The number of seeds runs from 1 to {MOST_SEEDS:,}, not {seeds}.")
    pictures, trials = load(data)
    tested = trials["workerID"].isin(TEST).to_numpy()
    if tested.all() or not (tested.any() and trials["workerID"].isin(VALIDATION).any()):
        raise InputError("The weather data lack the paper's test or validation participants.")
    chosen = np.eye(len(STATES))[pd.Index(STATES).get_indexer(trials["state"])]

    def by_cell(responses: np.ndarray) -> np.ndarray:
        """The mean over each cell's test responses."""
        means = (
            pd.DataFrame(responses, columns=STATES)[tested].groupby([trials[name] for name in CELL]).mean()
        )
        return grid(means.stack(), PICTURES, STATES, STATES)

    def scores(responses: np.ndarray) -> pd.Series:
        return pd.Series(np.log((responses * chosen).sum(axis=1))).groupby(trials["workerID"]).sum()

    result = Reproduction("weather", PICTURES, STATES, STATES, by_cell(chosen), notes=[NOTES["affect"]])
    model = affect(pictures)
    for depth, paper_mad in enumerate([0.2377, 0.1278]):
        table = model.listener(depth=depth).marginal("state").to_pandas()
        responses = table.loc[pd.MultiIndex.from_frame(trials[CELL])].to_numpy()
        held_out = scores(responses) if cross_validate and depth else None
        result.rows.append(Row("affect", depth, by_cell(responses)[None], paper_mad, held_out))

    try:
        with needs_extra("fit"):
            from gricean.studies.network import Learner
    except MissingExtraError as error:
        result.notes.append(f"The rsa2 rows are left out. {error}")
        return result

    prior = prior_of(pictures)
    learner = Learner(
        Model(STATES, STATES, contexts=PICTURES, prior=prior, strategies=Learner.STRATEGIES), trials
    )
    validating = trials["workerID"].isin(VALIDATION).to_numpy()
    runs = [learner.run(validating, tested, seed) for seed in range(seeds)]
    folds = learner.cross_validate(FOLDS) if cross_validate else {}
    for key, paper in [(("rsa2", 0), 0.1647), (("rsa2", 1), 0.1229), (("rsa2-unleaked", 1), None)]:
        row = Row(*key, np.array([by_cell(run[key]) for run in runs]), paper)
        result.rows.append(replace(row, held_out=scores(folds[key])) if folds and row.depth else row)

    fitted = fit(graded(prior), trials[~tested], starts=1, **COLUMNS)
    responses = fitted.model.listener().to_pandas().loc[pd.MultiIndex.from_frame(trials[CELL])].to_numpy()
    held_out = None
    if cross_validate:
        held_out = fit(graded(prior), trials, starts=1, **COLUMNS).cross_validate(folds=FOLDS).groups
    result.rows.append(Row("rsa2-fitted", 1, by_cell(responses)[None], None, held_out))
    result.notes.extend([NOTES["rsa2"], NOTES["rsa2-fitted"]])
    return result


NOTES = {
    "affect": "For affect, the paper's code counts the one cell with no test response as all zeros.",
    "rsa2": "rsa2 is given each test response's own irony rating; rsa2-unleaked, the other participants' mean.",
    "rsa2-fitted": "rsa2-fitted has 4 parameters, fitted without the test participants, and sees no irony rating.",
}
