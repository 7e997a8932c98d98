import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

import gricean as g
from gricean.cli import main

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from gricean.text.backends.adapter import Adapter  # noqa: E402
from gricean.text.backends.entailment import EntailmentModel  # noqa: E402
from gricean.text.listeners.scorer import SHIPPED  # noqa: E402
from gricean.text.training import loop  # noqa: E402
from gricean.text.training.lessons import Lesson  # noqa: E402
from gricean.text.training.student import Student  # noqa: E402

DATA = Path(__file__).parents[3] / "training"
SCENARIOS = [
    {
        "pair": f"day {day}",
        "context": f"day {day} was {fact} {fact} {fact}",
        "utterance": "so good",
        "meanings": ["good", "bad", "a trip"][: 2 + day % 2],
        "intended": fact,
        "strategy": strategy,
    }
    for day in range(16)
    for fact, strategy in [("good", "literal"), ("bad", "irony")]
]


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(["train", *map(str, arguments)])
    return stop.value.code


def saved(path, scenarios):
    path.write_text("\n".join(map(json.dumps, scenarios)))
    return path


@pytest.fixture(scope="module")
def weights(tiny_entailment_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    unlabelled = [{**SCENARIOS[0], "strategy": None}, {"utterance": "so so", "strategy": "understatement"}]
    file = saved(folder / "in.jsonl", SCENARIOS + unlabelled)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loop, "FRESH_RATE", 0.03)  # a random model has far more to learn than a real one
        assert run(file, "--model", tiny_entailment_model, "--epochs", 30, "-o", folder / "weights") == 0
    return folder / "weights"


def test_learned_weights_teach_the_listener(tiny_entailment_model, weights):
    readings = list(g.Interpreter(model=tiny_entailment_model, weights=weights).stream(SCENARIOS))
    assert [(r.meaning, r.strategy) for r in readings] == [(s["intended"], s["strategy"]) for s in SCENARIOS]
    assert len(readings[0].strategies) == 6


def test_the_listener_in_use_is_the_one_that_was_trained(tiny_entailment_model, weights):
    student = Student(EntailmentModel(tiny_entailment_model, "cpu", "float32"), Adapter.read(weights))
    scenarios = [g.Scenario.of(s) for s in (*SCENARIOS[1:3], SCENARIOS[3] | {"context": ""})]
    joint = student.answer(list(map(Lesson, scenarios))).joint().detach().exp().numpy()
    interpreter = g.Interpreter(model=tiny_entailment_model, weights=weights, precision="float32")
    for expected, reading in zip(joint, interpreter.stream(scenarios), strict=True):
        heard = reading.meanings.marginal("meaning", "strategy").to_numpy()
        np.testing.assert_allclose(heard, expected[: len(heard)], atol=1e-4)


def test_weights_are_never_applied_to_another_model(tiny_entailment_model, weights, tmp_path):
    network = transformers.AutoModelForSequenceClassification.from_pretrained(tiny_entailment_model)
    network.classifier.weight.data *= 1.1
    network.save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained(tiny_entailment_model).save_pretrained(tmp_path)
    for model, file in [(tmp_path, weights), (tiny_entailment_model, SHIPPED)]:
        with pytest.raises(g.InputError, match="were learned for the model"):
            list(g.Interpreter(model=model, weights=file).stream(SCENARIOS))


def test_training_is_repeatable(tiny_entailment_model):
    model, scenarios = (
        EntailmentModel(tiny_entailment_model, "cpu", None),
        list(map(g.Scenario.of, SCENARIOS)),
    )
    first, again, other = (loop.train(model, scenarios, epochs=1, seed=n).adapter.digest for n in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"strategy": "ironic"}, "Did you mean 'irony'?"),
        ({"strategy": None, "intended": None}, "give its strategy"),
        ({"context": "a " * 600}, "the limit in training is 512"),
    ],
)
def test_a_bad_scenario_is_named_and_nothing_is_written(
    tiny_entailment_model, tmp_path, capsys, change, message
):
    file = saved(tmp_path / "in.jsonl", [*SCENARIOS, SCENARIOS[0] | change])
    assert run(file, "--model", tiny_entailment_model, "-o", tmp_path / "out") == 2
    assert message in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [file]


def test_a_file_that_holds_no_weights_is_refused(tiny_entailment_model):
    for file in (Path(tiny_entailment_model) / name for name in ("model.safetensors", "config.json", "none")):
        with pytest.raises(g.InputError, match="weights"):
            Adapter.read(file)


def test_the_splits_share_no_topic_and_training_no_utterance():
    splits = [
        [
            json.loads(line)
            for file in (DATA / split).glob("*.jsonl")
            for line in file.read_text().splitlines()
        ]
        for split in ("train", "dev", "test")
    ]
    assert all(splits)
    for first, second in combinations(splits, 2):
        for field in ("topic", "utterance") if first is splits[0] else ("topic",):
            assert not {row[field] for row in first if row.get(field)} & {row.get(field) for row in second}
