"""A saved fit opens again with the same numbers, in this release and in later ones."""

import dataclasses
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gricean as g
from gricean.core.table import Axis
from gricean.fitting.results import storage

VERSION_1 = Path(__file__).with_name("fitted-v1.json")
TRIALS = pd.DataFrame(
    {
        "who": ["Private Name", "b"] * 6,
        "context": [("a", 1)] * 6 + [frozenset("xy")] * 6,
        "utterance": [1, 1, 1, 2, 2, 2] * 2,
        "size": [1, 2, 3] * 4,
        "n": [30, 9, 4, 8, 25, 11, 22, 14, 9, 5, 20, 21],
    }
)


def fitted():
    decay = g.Free("decay", low=0)
    model = g.Model(
        {"size": [1, 2, 3], "glad": [False, True]},
        [1, 2],
        contexts=[("a", 1), frozenset("xy")],
        strategies={
            "near": lambda utterance, size: (-decay * abs(utterance - size)).exp(),
            "learned": g.Network("f", hidden=2, decay=1),
        },
        quds={"size": lambda size: size, "both": lambda size, glad: (size, glad)},
    )
    return g.fit(model, TRIALS, response={"size": "size"}, count="n", participant="who", lapse=0.05, starts=1)


@pytest.mark.filterwarnings("ignore:The best fit puts")
def test_a_fit_survives_saving_without_its_trials(tmp_path):
    result = fitted()
    result.save(path := tmp_path / "fit.json")
    loaded = g.load(path)
    assert repr(loaded) == repr(result)
    np.testing.assert_array_equal(loaded.model.listener(depth=2), result.model.listener(depth=2))
    pd.testing.assert_frame_equal(loaded.predict(TRIALS[["context", "utterance"]]), result.predict(TRIALS))
    assert "Private Name" not in path.read_text()


def test_version_1_still_opens():
    loaded = g.load(VERSION_1)
    assert loaded.score(TRIALS).sum() == pytest.approx(loaded.log_likelihood, abs=1e-9)
    assert loaded.size == 29


def test_version_1_keeps_its_varying_parameters():
    loaded = g.load(VERSION_1.with_name("fitted-v1-varying.json"))
    assert (loaded["sd(alpha)"], loaded.size) == pytest.approx((0.9121, 2), abs=1e-4)
    # What the release that wrote the file predicted.
    assert loaded.predict(pd.DataFrame({"meaning": ["all"]}))["all"][0] == pytest.approx(0.78276, abs=1e-5)


def test_version_2_still_opens():
    loaded = g.load(VERSION_1.with_name("fitted-v2.json"))
    chances = loaded.predict(pd.DataFrame({"meaning": "all", "load": [0, 1]}))["strong"]
    alphas = loaded["alpha"] * np.exp([0, loaded["alpha:load"]])
    expected = loaded["share[literal]"] / 2 + loaded["share[pragmatic]"] / (1 + 2**-alphas)
    assert chances.tolist() == pytest.approx(expected)


def test_the_format_names_every_field_and_outlives_a_renamed_one(monkeypatch):
    for name, (kind, _) in storage.FORMAT_NAMES.items():
        if dataclasses.is_dataclass(kind):
            assert {*storage.attributes_of(name).values()} == {x.name for x in dataclasses.fields(kind)}
    renamed = lambda title, labels: Axis(title, labels)  # noqa: E731
    monkeypatch.setitem(storage.FORMAT_NAMES, "Axis", (renamed, "name=title labels"))
    assert g.load(VERSION_1).model.game.utterance.name == "utterance"


def test_a_saved_model_answers_without_the_extra():
    code = (
        f"import sys, gricean as g; g.fit; g.load({str(VERSION_1)!r}).model.listener(); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"jax", "scipy", "numpyro", "gricean"} & set(modules) == {"gricean"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:900], "damaged"),
        (lambda text: "[1, 2]", "not a fitted model"),
        (lambda text: text.replace('"version": 1', '"version": 3'), "Upgrade"),
        (lambda text: text.replace('"Operation"', '"Popen"'), "damaged"),
        (lambda text: text.replace('"multiply"', '"eval"'), "damaged"),
        (lambda text: text.replace('"hidden": 2', '"hidden": 3'), "damaged"),
        (lambda text: text.replace('"labels": [1, 2, 3]', '"labels": [1, 2]'), "wrong shape"),
        (lambda text: json.dumps(json.loads(text) | {"objects": []}), "damaged"),
    ],
)
def test_a_bad_file_is_refused(change, message, tmp_path):
    (path := tmp_path / "fit.json").write_text(change(VERSION_1.read_text()))
    with pytest.raises(g.InputError, match=message):
        g.load(path)


def test_a_label_that_json_cannot_hold_leaves_the_old_file(tmp_path):
    result = g.fit(g.Model([1, Path("x")], [1], 1), pd.DataFrame({"utterance": [1], "meaning": 1}))
    (path := tmp_path / "fit.json").write_text(VERSION_1.read_text())
    with pytest.raises(g.InputError, match="Cannot save the label"):
        result.save(path)
    assert path.read_text() == VERSION_1.read_text()


def test_a_changed_number_is_noticed(tmp_path):
    g.load(VERSION_1).save(path := tmp_path / "fit.json")
    assert g.load(path).log_likelihood == g.load(VERSION_1).log_likelihood
    path.write_text(path.read_text().replace('"log_likelihood": -', '"log_likelihood": -1'))
    with pytest.raises(g.InputError, match="changed after it was saved"):
        g.load(path)
