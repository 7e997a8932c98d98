import json
import random
import re
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gricean as g
from gricean.cli import main

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from gricean.text.backends.entailment import EntailmentModel  # noqa: E402
from gricean.text.backends.weights import QUESTIONS, Weights  # noqa: E402
from gricean.text.grounded.scorer import SHIPPED  # noqa: E402
from gricean.text.grounded.training import descent, loop  # noqa: E402
from gricean.text.grounded.training.examples import TrainingExample, varied  # noqa: E402
from gricean.text.grounded.training.losses import Targets, pairs_of  # noqa: E402
from gricean.text.grounded.training.trainable import TrainableListener, first_weights  # noqa: E402
from gricean.text.strategies import STRATEGIES  # noqa: E402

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
QUESTIONS_ASKED = [{"utterance": f"who who who {n} ?", "strategy": "Rhetorical question"} for n in range(12)]


@pytest.fixture(autouse=True, scope="module")
def _rates_for_a_random_model():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loop, "FRESH_RATE", 0.03)  # it has far more to learn than a real one
        patch.setattr(loop, "CONTINUED_RATE", 0.003)
        patch.setattr(descent, "OUTPUT_RATE", 0.1)
        yield


@pytest.fixture
def model(tiny_entailment_model):
    return EntailmentModel(tiny_entailment_model, "cpu", "float32")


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
    assert run(file, "--model", tiny_entailment_model, "--epochs", 30, "-o", folder / "weights") == 0
    return folder / "weights"


def test_learned_weights_teach_the_listener(tiny_entailment_model, weights):
    readings = list(g.Interpreter(model=tiny_entailment_model, weights=weights).stream(SCENARIOS))
    assert [(r.meaning, r.strategy) for r in readings] == [(s["intended"], s["strategy"]) for s in SCENARIOS]
    assert len(readings[0].strategies) == 6


def test_the_listener_in_use_is_the_one_that_was_trained(model, weights):
    learned = Weights.read(weights)
    scenarios = [g.Scenario.of(s) for s in SCENARIOS[1:4]]
    examples = [TrainingExample.of(scenario, STRATEGIES) for scenario in scenarios]
    logits = []
    for question in QUESTIONS:
        groups = [pairs_of(example, question, learned) for example in examples]
        logits.append(TrainableListener(model, model.body(learned), learned, question, groups[0])(groups)[0])
    labels = Targets(examples, learned, model.device)
    joint = labels.joint(logits[0][..., 0], logits[1], logits[2][:, 0, 1:]).detach().exp().numpy()
    interpreter = g.Interpreter(model=model.name, weights=weights, precision="float32")
    for expected, reading in zip(joint, interpreter.stream(scenarios), strict=True):
        heard = reading.meanings.marginal("meaning", "strategy").to_numpy()
        np.testing.assert_allclose(np.log(heard), np.log(expected[: len(heard)]), atol=0.01)


def test_python_trains_from_a_data_frame_as_the_command_does_from_its_file(model, tmp_path):
    frame = pd.DataFrame({"Text": [f"so {n}" for n in range(8)], "sarcastic": [0, 1] * 4})
    frame.to_csv(tmp_path / "in.csv", index=False)
    columns = {"utterance": "Text", "irony": "sarcastic"}
    trained = g.train(frame, tmp_path / "a", columns=columns, model=model.name, epochs=1)
    options = [word for pair in columns.items() for word in ("--column", "=".join(pair))]
    assert run(tmp_path / "in.csv", *options, "--model", model.name, "--epochs", 1, "-o", tmp_path / "b") == 0
    assert [Weights.read(tmp_path / name).checksum for name in "ab"] == [trained.weights.checksum] * 2
    assert "On 2 held-out scenarios" in repr(trained)


def test_f_r_is_taught_which_strategy_the_candidates_speak_for(model):
    example = TrainingExample.of(g.Scenario.of(SCENARIOS[1]), STRATEGIES)
    logits = torch.zeros(1, 2, 6, requires_grad=True)
    Targets([example], first_weights(model), model.device).function_loss(logits, torch.zeros(1, 7)).backward()
    expected = [1 / 6 - (name == "irony") for name in STRATEGIES]
    assert logits.grad[0].sum(0).tolist() == pytest.approx(expected, abs=1e-6)


def test_a_users_own_strategy_is_learned_named_and_scored(model, weights, tmp_path, capsys):
    respelled = [s | {"strategy": "rhetorical_Question"} for s in QUESTIONS_ASKED[6:]]
    file = saved(tmp_path / "in.jsonl", QUESTIONS_ASKED[:6] + respelled + SCENARIOS)
    out = tmp_path / "out"
    assert run(file, "--model", model.name, "--weights", weights, "--epochs", 12, "-o", out) == 0
    printed = capsys.readouterr().out
    assert "New strategies: 'Rhetorical question'" in printed
    assert "Not calibrated" in printed
    before, after = map(float, re.search(r"strategy accuracy +(\S+) +(\S+)", printed).groups())
    assert before < after == 1
    reading = g.interpret("who who who 77 ?", model=model.name, weights=out, strategy_only=True)
    assert reading.strategy == "Rhetorical question"
    assert reading.meaning == "what was meant by this Rhetorical question"
    result = g.evaluate(file, model=model.name, weights=out)["grounded"]
    assert result["recall:Rhetorical question"].n == 12
    assert result["auc:Rhetorical question"].value > 0.95


def test_labels_of_strategies_alone_leave_the_other_questions_as_they_were(model, weights, tmp_path):
    (tmp_path / "in.csv").write_text("text,sarcastic\n" + "".join(f"so {n},{n % 2}\n" for n in range(8)))
    columns = "--column", "utterance=text", "--column", "irony=sarcastic"
    assert (
        run(tmp_path / "in.csv", *columns, "--model", model.name, "--weights", weights, "-o", tmp_path / "w")
        == 0
    )
    old, new = Weights.read(weights).tensors, Weights.read(tmp_path / "w").tensors
    assert {name.split(".")[0] for name in old if not np.array_equal(old[name], new[name])} == {"strategy"}


def test_weights_are_never_applied_to_another_model(tiny_entailment_model, weights, tmp_path):
    network = transformers.AutoModelForSequenceClassification.from_pretrained(tiny_entailment_model)
    network.classifier.weight.data *= 1.1
    network.save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained(tiny_entailment_model).save_pretrained(tmp_path)
    for model, file in [(tmp_path, weights), (tiny_entailment_model, SHIPPED)]:
        with pytest.raises(g.InputError, match="were learned for the model"):
            list(g.Interpreter(model=model, weights=file).stream(SCENARIOS))


def test_training_is_repeatable_and_resumes_to_the_same_weights(model, monkeypatch, cache_folder):
    examples = [TrainingExample.of(g.Scenario.of(s), STRATEGIES) for s in SCENARIOS[:12]]
    start, totals = first_weights(model), []

    def checksum(seed, stop_after=None):
        def track(taught, total):
            totals.append(total)
            for seen, example in enumerate(taught, start=1):
                if seen == stop_after:
                    raise KeyboardInterrupt
                yield example

        return descent.descend(model, start, "strategy", examples, rate=0.01, seed=seed, track=track).checksum

    whole = checksum(1)
    monkeypatch.setattr(descent, "SAVE_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        checksum(1, stop_after=5)
    assert checksum(1) == whole != checksum(2)
    assert totals == [12, 12, 7, 12]
    assert list((cache_folder / "training").iterdir()) == []


def test_twins_are_held_out_together_without_a_pair_column():
    scenarios = [g.Scenario.of(s | {"pair": None, "utterance": s["pair"]}) for s in SCENARIOS]
    kept, held_out = loop._split(scenarios, random.Random(0))
    assert len(held_out) == 8
    assert not {s.utterance for s in kept} & {s.utterance for s in held_out}


def test_relevance_is_taught_without_speakers():
    examples = list(varied(list(map(g.Scenario.of, SCENARIOS)), STRATEGIES, random.Random(0)))
    assert any(example.distractor.startswith("day") for example in examples)


def test_calibration_finds_how_much_too_sure_the_listener_is(model, weights, tmp_path, capsys):
    wrong = [s | {"strategy": "irony", "intended": "bad"} for s in SCENARIOS]  # half of these
    dev = saved(tmp_path / "dev.jsonl", SCENARIOS + wrong)
    file = saved(tmp_path / "in.jsonl", SCENARIOS[:4])
    assert run(file, "--dev", dev, "--model", model.name, "--weights", weights, "-o", tmp_path / "w") == 0
    assert float(re.search(r"strategy by (\d\.\d+)", capsys.readouterr().out)[1]) < 0.6
    sure, calibrated = (
        g.interpret(**SCENARIOS[0], model=model.name, weights=each, strategy_only=True).strategies["irony"]
        for each in (weights, tmp_path / "w")
    )
    assert sure < 0.05 < calibrated


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"strategy": "ironic"}, "Did you mean 'irony'?"),
        ({"strategy": "pun"}, "needs 5 training scenarios"),
        ({"strategy": None, "intended": None}, "give its strategy"),
        ({"strategy": None, "irony": "maybe"}, "holds yes or no"),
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


def test_the_splits_share_no_topic_and_training_no_utterance():
    splits = [
        [
            json.loads(line)
            for file in (DATA / split).glob("*.jsonl")
            for line in file.read_bytes().splitlines()
        ]
        for split in ("train", "dev", "test")
    ]
    assert all(splits)
    for first, second in combinations(splits, 2):
        for field in ("topic", "utterance") if first is splits[0] else ("topic",):
            assert not {row[field] for row in first if row.get(field)} & {row.get(field) for row in second}
    assert {s.utterance for s in loop._rehearsal()} < {row["utterance"] for row in splits[0]}
