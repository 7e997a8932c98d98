"""A made-up copy of both studies' data, so that they run without the public files."""

import os

import numpy as np
import pandas as pd
import pytest

from gricean import datasets
from gricean.studies import numbers, weather


@pytest.fixture(scope="session")
def public_data():
    if not os.environ.get("GRICEAN_DATA"):
        pytest.skip("GRICEAN_DATA does not name the public data")


@pytest.fixture(scope="session")
def write_data(tmp_path_factory):
    """Writes a folder of random responses, each table after `change`, and returns its path."""

    def write(change=lambda name, table: table):
        folder = tmp_path_factory.mktemp("data")
        for name, table in _tables(np.random.default_rng(0)).items():
            study, file = datasets._FILES[name]
            unused = {column: 1 for column in f"{file.text} {file.numbers}".split() if column not in table}
            (folder / study).mkdir(exist_ok=True)
            change(name, table.assign(**unused)).to_csv(folder / study / file.name, index=False)
        return folder

    return write


def _crossed(**columns):
    return pd.MultiIndex.from_product(columns.values(), names=list(columns)).to_frame(index=False)


def _tables(random):
    objects, prices = numbers.OBJECTS, numbers.PRICES
    ratings = _crossed(workerID=range(3), domain=objects, utterance=prices, state=prices)
    weights = (1 + 5 * (ratings["utterance"] == ratings["state"])).to_numpy().reshape(-1, 10)
    ratings["stateProb"] = np.ravel([random.dirichlet(row) for row in weights])
    pictures = _crossed(workerID=range(1, 61), imageID=weather.PICTURES)
    remarks = pictures.assign(utterance=random.choice(weather.STATES, 540), ironyRating=random.random(540))
    said = pd.Index(weather.STATES).get_indexer(remarks["utterance"]) + 1
    remarks["stateRating"] = (
        np.where(remarks["ironyRating"] > 0.7, 6 - said, said) + random.integers(-1, 2, 540)
    ).clip(1, 5)
    emotions = {emotion: random.random(540) for emotion in datasets.EMOTIONS.split()}
    return {
        "kao2014-numbers/experiment1-normalized": ratings,
        "kao2014-numbers/experiment3a-normalized": _crossed(domain=objects, state=prices).assign(
            stateProb=random.random(30)
        ),
        "kao2014-numbers/experiment3b-raw": _crossed(domain=objects, stateRounded=prices[::2]).assign(
            affectProb=random.random(15)
        ),
        "kao2015-weather/priors": pictures.assign(stateRating=random.integers(1, 6, 540), **emotions),
        "kao2015-weather/interpretation": remarks,
    }
