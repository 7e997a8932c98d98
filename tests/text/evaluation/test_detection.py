"""Yes-or-no labels and the measures of detection, against scikit-learn."""

import json

import numpy as np
import pytest

import gricean as g
from gricean.cli import main
from gricean.text.evaluation.detection import detection
from gricean.text.evaluation.operating_point import OperatingPoint, threshold_for

metrics = pytest.importorskip("sklearn.metrics")
pytestmark = pytest.mark.filterwarnings("ignore:No weights have been learned")


@pytest.mark.parametrize("seed", range(3))
def test_the_measures_are_scikit_learns(seed):
    random = np.random.default_rng(seed)
    labels = (random.random(300) < 0.3).astype(float)
    probabilities = (0.3 * labels + 0.7 * random.random(300)).round(1)  # with ties
    flags = (probabilities > 0.5).astype(float)
    padded = (np.append(values, np.nan) for values in (labels, flags, probabilities))
    figures = detection(*padded, np.arange(301), seed)
    assert {name: figure.value for name, figure in figures.items()} == pytest.approx(
        {
            "auc": metrics.roc_auc_score(labels, probabilities),
            "f1": metrics.f1_score(labels, flags),
            "precision": metrics.precision_score(labels, flags),
            "recall": metrics.recall_score(labels, flags),
            "false_alarms": 1 - metrics.recall_score(labels, flags, pos_label=0),
        }
    )
    value, low, high, n = figures["recall"]
    assert high - low == pytest.approx(2 * 1.96 * np.sqrt(value * (1 - value) / n), rel=0.15)


def test_without_a_yes_only_false_alarms_are_measured():
    figures = detection(np.zeros(4), np.array([0, 0, 1.0, 0]), np.full(4, 0.5), np.arange(4), 0)
    assert {name: figure.value for name, figure in figures.items()} == {"false_alarms": 0.25}


def test_a_column_of_yes_and_no_is_scored_without_a_generator(tiny_entailment_model, tmp_path, capsys):
    answers = ["1", "no", "TRUE", "0", "Yes", "false"]
    rows = [f"day {n} was bad,so good,{answer}" for n, answer in enumerate(answers)]
    file = tmp_path / "in.csv"
    file.write_text("\n".join(["context,text,Sarcastic", *rows]))
    settings = {"model": tiny_entailment_model, "generator": tmp_path / "none", "precision": "float32"}
    result = g.evaluate(file, columns={"utterance": "text", "irony": "sarcastic"}, **settings)["grounded"]
    stories = [{"context": f"day {n} was bad", "utterance": "so good"} for n in range(6)]
    heard = [r.strategies["irony"] for r in g.Interpreter(strategy_only=True, **settings).stream(stories)]
    assert result["auc:irony"].value == pytest.approx(metrics.roc_auc_score([1, 0] * 3, heard))
    columns = ["--column", "utterance=text", "--column", "irony=sarcastic"]
    with pytest.raises(SystemExit):
        main(["evaluate", str(file), "--model", tiny_entailment_model, *columns])
    assert f"{result['auc:irony'].value:.3f} [" in capsys.readouterr().out.partition("Detection")[2]


def test_a_label_that_is_neither_yes_nor_no_is_refused():
    with pytest.raises(g.InputError, match=r"irony: .* holds yes or no"):
        g.evaluate([{"utterance": "Lovely.", "Irony": 0.7}])


@pytest.mark.parametrize("seed", range(3))
def test_the_curve_the_table_and_the_threshold_are_scikit_learns(seed):
    random = np.random.default_rng(seed)
    labels = (random.random(300) < 0.3).astype(float)
    probabilities = (0.3 * labels + 0.7 * random.random(300)).round(2)
    flags = probabilities >= threshold_for(0.05, labels, probabilities)
    point = OperatingPoint.of(labels, flags.astype(float), probabilities, None)
    assert point.confusion == tuple(metrics.confusion_matrix(labels, flags, labels=[1, 0]).ravel())
    precision, recall, _ = metrics.precision_recall_curve(labels, probabilities)
    np.testing.assert_allclose([point.precision, point.recall], [precision[-2::-1], recall[-2::-1]])
    alarms, found, _ = metrics.roc_curve(labels, probabilities, drop_intermediate=False)
    assert flags[labels == 0].mean() <= 0.05
    assert flags[labels == 1].mean() == pytest.approx(found[alarms <= 0.05].max())


def test_the_command_names_the_threshold_and_draws_the_curve(tiny_entailment_model, tmp_path, capsys):
    rows = [{"context": f"day {n}", "utterance": "so good", "irony": n % 2} for n in range(20)]
    (file := tmp_path / "in.json").write_text(json.dumps(rows))
    evaluation = g.evaluate(file, model=tiny_entailment_model, false_alarms=0.2)
    options = [
        "--model",
        tiny_entailment_model,
        "--false-alarms",
        "0.2",
        "--report",
        str(tmp_path / "a.html"),
    ]
    with pytest.raises(SystemExit):
        main(["evaluate", str(file), *options])
    out = capsys.readouterr().out
    assert f"--threshold irony={evaluation['grounded'].thresholds['irony']}" in out
    assert out.split()[-4:] == ["not", "irony", "2", "8"]
    assert "data:image/svg+xml" in (tmp_path / "a.html").read_text()
    curve, dot, _ = evaluation.plot().axes[0].lines
    assert (curve.get_ydata()[-1], dot.get_xdata()[0]) == (0.5, evaluation["grounded"]["recall:irony"].value)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"false_alarms": 2}, "from 0 to 1"),
        ({"false_alarms": 0.1}, "must be without irony"),
        ({"false_alarms": 0.1, "threshold": {"irony": 0.5}}, "not both"),
        ({"threshold": 0.5}, "must name its strategy"),
    ],
)
def test_an_unusable_threshold_or_rate_is_refused(tiny_entailment_model, options, message):
    with pytest.raises(g.InputError, match=message):
        g.evaluate([{"utterance": "Lovely.", "irony": 1}], model=tiny_entailment_model, **options)
