"""Irony: "The weather is amazing", said in a blizzard (Kao and Goodman 2015)."""

import warnings
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from gricean import datasets, models
from gricean.core.errors import InputError, MissingExtraError, needs_extra
from gricean.core.model import Model
from gricean.files import Source
from gricean.fitting.api import fit
from gricean.fitting.parameters.expressions import Free
from gricean.fitting.results.fitted import FitWarning
from gricean.studies.results import Reproduction, Row, grid

PICTURES = tuple(range(1, 10))
STATES = ("terrible", "bad", "ok", "good", "amazing")
PLACE = {state: n - 2 for n, state in enumerate(STATES)}
VALIDATION = (5, 9, 14, 18, 20, 26, 31, 45, 46, 50, 57, 59)
TEST = (1, 4, 6, 7, 13, 32, 35, 37, 48, 51, 55, 56)
COLUMNS: dict[str, Any] = {"context": "imageID", "response": "state", "participant": "workerID"}
CELL = ["imageID", "utterance"]
FOLDS = 10
MAX_SEEDS = 1000
PAPER = {("affect", 0): 0.2377, ("affect", 1): 0.1278, ("rsa2", 0): 0.1647, ("rsa2", 1): 0.1229}
NOTES = [
    "rsa2 sees each test response's own irony rating. rsa2-unleaked sees the other participants' mean.",
    "rsa2-fitted has 4 parameters, fitted without the test participants, and sees no irony rating.",
    "With 12 test participants, a MAD is mostly noise. Compare models with --cross-validate.",
]


def load(data: Source | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The ratings of the pictures alone, and those of the remarks. Both gain `state`, the rating in words."""
    frames = [datasets.load(f"kao2015-weather/{name}", data) for name in ("priors", "interpretation")]
    for frame in frames:
        frame["state"] = frame["stateRating"].map(dict(enumerate(STATES, 1)))
        if frame["state"].isna().any() or not frame["imageID"].isin(PICTURES).all():
            raise InputError("In the weather data, stateRating runs from 1 to 5, and imageID from 1 to 9.")
    pictures, trials = frames
    if not (set(trials["workerID"]) > {*TEST, *VALIDATION} and trials["utterance"].isin(STATES).all()):
        raise InputError("The weather data lack some of the paper's participants, or have other utterances.")
    return pictures, trials


def prior_of(pictures: pd.DataFrame) -> np.ndarray:
    """Counts of each state for each picture, plus one."""
    counts = grid(pictures.groupby(["imageID", "state"]).size(), PICTURES, STATES)
    return np.asarray(np.nan_to_num(counts) + 1)


def affect(pictures: pd.DataFrame) -> Model:
    """Kao and Goodman's model. Valence and arousal are the first two principal components of the emotions."""
    emotions = pictures[datasets.EMOTIONS.split()]
    scores = pd.DataFrame(np.linalg.svd(emotions - emotions.mean(), full_matrices=False).U[:, :2])
    scores *= np.sign(scores.corrwith(emotions["excited"]))
    quantiles = (scores / scores.std(ddof=0)).map(NormalDist().cdf)
    rates = quantiles.groupby(pictures["state"]).mean().reindex(STATES)
    return models.affect_weather(prior_of(pictures), rates[0].to_dict(), rates[1].to_dict())


def graded(prior: np.ndarray) -> Model:
    """Literal speech is near the truth, and irony near its mirror image. The listener infers which."""
    floor, precision = Free("floor", 0.05, low=0, high=1), Free("precision", 1, low=0)

    def near(target: int, state: str) -> Any:
        return floor + (-precision * (target - PLACE[state]) ** 2).exp()

    return Model(
        meanings={"state": STATES},
        utterances=STATES,
        contexts=PICTURES,
        prior=prior ** Free("prior power", 1, low=0),
        strategies={
            "literal": lambda utterance, state: near(PLACE[utterance], state),
            "irony": lambda utterance, state: near(-PLACE[utterance], state),
        },
        strategy_prior={"literal": 1, "irony": Free("irony", 1)},
    )


def reproduce(data: Source | None = None, *, seeds: int = 1, cross_validate: bool = False) -> Reproduction:
    """Table 1's second column, the network without the test participants' ratings, and the graded model."""
    if not 1 <= seeds <= MAX_SEEDS:
        raise InputError(f"The number of seeds runs from 1 to {MAX_SEEDS:,}, not {seeds}.")
    pictures, trials = load(data)
    tested, validating = (trials["workerID"].isin(people).to_numpy() for people in (TEST, VALIDATION))
    chosen = np.eye(len(STATES))[pd.Index(STATES).get_indexer(trials["state"])]
    result = Reproduction("weather", PICTURES, STATES, STATES, _by_cell(trials, chosen))

    def add(key: tuple[str, int], runs: list[np.ndarray], held_out: np.ndarray | None) -> None:
        """Each array is responses × states."""
        scores = None
        if cross_validate and held_out is not None and key[1] == 1:
            scores = pd.Series(np.log((held_out * chosen).sum(axis=1))).groupby(trials["workerID"]).sum()
        predictions = np.array([_by_cell(trials, run) for run in runs])
        result.rows.append(Row(*key, predictions, PAPER.get(key), scores))

    for depth in (0, 1):
        responses = _heard(affect(pictures), depth, trials)
        add(("affect", depth), [responses], responses)
    result.notes.append("For affect, the paper's code counts the one cell with no test response as zeros.")

    try:
        with needs_extra("fit"):
            from gricean.studies.network import STRATEGIES, Learner
    except MissingExtraError as error:
        result.notes.append(f"The rsa2 rows are left out. {error}")
        return result

    prior = prior_of(pictures)
    learner = Learner(Model(STATES, STATES, contexts=PICTURES, prior=prior, strategies=STRATEGIES), trials)
    runs = [learner.run(validating, tested, seed) for seed in range(seeds)]
    folds = learner.cross_validate(FOLDS) if cross_validate else {}
    for key in runs[0]:
        add(key, [run[key] for run in runs], folds.get(key))

    model, held_out = graded(prior), None
    with warnings.catch_warnings():  # irony's weight is fitted at its bound, 0, which harms no prediction
        warnings.filterwarnings("ignore", "The best fit puts", FitWarning)
        fitted = fit(model, trials[~tested], **COLUMNS).model
        if cross_validate:
            held_out = fit(model, trials, **COLUMNS).cross_validate(folds=FOLDS).predictions.to_numpy()
    add(("rsa2-fitted", 1), [_heard(fitted, 1, trials)], held_out)
    result.notes.extend(NOTES)
    return result


def _heard(model: Model, depth: int, trials: pd.DataFrame) -> np.ndarray:
    table = model.listener(depth=depth).marginal("state").to_pandas()
    return np.asarray(table.loc[pd.MultiIndex.from_frame(trials[CELL])])


def _by_cell(trials: pd.DataFrame, responses: np.ndarray) -> np.ndarray:
    """The mean over the test participants' responses to each picture and utterance."""
    tested = pd.DataFrame(responses, columns=STATES)[trials["workerID"].isin(TEST)]
    return grid(tested.groupby([trials[name] for name in CELL]).mean().stack(), PICTURES, STATES, STATES)
