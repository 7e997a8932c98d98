import pickle
from itertools import count, islice

import pandas as pd
import pytest

import gricean as g
from gricean.text.backends.entailment import EntailmentModel
from gricean.text.interpreter import _kept

pytestmark = pytest.mark.filterwarnings("ignore:No weights")

MEANINGS = ["It went well.", "It went badly."]


@pytest.fixture
def interpreter(tiny_entailment_model):
    return g.Interpreter(model=tiny_entailment_model, cache=False)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: g.interpret("Hi.", contxt="Rain."), "Unknown keyword 'contxt'. Did you mean 'context'"),
        (lambda: g.interpret("Hi.", meaning=MEANINGS), "Did you mean 'meanings'"),
        (lambda: g.Interpreter(modle="x"), "Did you mean 'model'"),
        (lambda: g.Interpreter().variant(dept=1), "Did you mean 'depth'"),
        (lambda: g.Interpreter().interpret("Hi.", speker="Al"), "Did you mean 'speaker'"),
        (lambda: g.Interpreter(prompts="mine.toml"), "prompts applies to the methods direct"),
        (lambda: g.Interpreter("rsa", strategy_only=True), "strategy-only applies to the methods grounded"),
        (lambda: g.interpret(""), "^utterance: it is missing"),
        (lambda: list(g.Interpreter().stream([{"text": "Hi."}])), "Scenario 1: utterance"),
        (lambda: next(g.Interpreter().stream(["Hi."] * 300 + [""])), "Scenario 301: utterance"),
        (lambda: list(g.Interpreter().stream(None)), "Give scenarios as a file"),
        (lambda: list(g.Interpreter("prior").stream(["Hi."])), "Scenario 1: meanings: the method 'prior'"),
        (lambda: g.interpret("Hi.", meanings=[*range(27)], method="rsa"), "26 options at most"),
        (lambda: g.Scenario(utterance="Hi.", meaning_1="Hello."), "meanings: give from 2 to 100"),
    ],
)
def test_a_mistake_is_named_before_any_model_loads(call, message, monkeypatch):
    monkeypatch.setattr(g.Interpreter, "listener", None)
    with pytest.raises(g.InputError, match=message):
        call()


def test_an_endless_stream_is_read_lazily_and_in_order(interpreter):
    endless = ({"id": n, "utterance": f"Trip {n}.", "meanings": MEANINGS} for n in count())
    assert [reading.scenario.id for reading in islice(interpreter.stream(endless), 20)] == list(
        map(str, range(20))
    )


def test_a_data_frame_and_its_file_read_as_dicts_do(interpreter, tmp_path):
    frame = pd.DataFrame({"utterance": ["Great.", "Bad."], "context": ["Rain.", None]})
    frame["meaning_1"], frame["meaning_2"] = MEANINGS
    frame.to_csv(tmp_path / "a.csv")
    expected = [
        dict(interpreter.interpret("Great.", context="Rain.", meanings=MEANINGS).meanings),
        dict(interpreter.interpret("Bad.", meanings=MEANINGS).meanings),
    ]
    typed = frame.set_axis(["Utterance", "Context ", "Meaning 1", "Meaning 2"], axis=1)
    for source in (frame, typed, typed.to_dict("records"), tmp_path / "a.csv"):
        assert [dict(reading.meanings) for reading in interpreter.stream(source)] == expected


def test_a_variant_shares_scores_and_leaves_the_original_alone(interpreter, monkeypatch):
    scenario = {"context": "Rain.", "meanings": MEANINGS}
    reading = interpreter.interpret("Great.", **scenario)
    monkeypatch.setattr(EntailmentModel, "score", lambda *_, **__: pytest.fail("It was scored again."))
    prior = interpreter.variant(method="prior").interpret("Great.", **scenario)
    assert dict(prior.meanings) == pytest.approx(dict(reading.prior))
    assert interpreter.method.name == "grounded"


def test_interpret_keeps_its_model_between_calls(tiny_entailment_model, monkeypatch):
    options = {"meanings": MEANINGS, "model": tiny_entailment_model, "cache": False}
    g.interpret("Great.", **options)
    monkeypatch.setattr(EntailmentModel, "__init__", None)
    assert g.interpret("Something new.", **options).meaning in MEANINGS


def test_a_reading_prints_as_its_two_charts(interpreter):
    reading = interpreter.interpret("Great.", meanings=MEANINGS)
    assert repr(reading).splitlines() == [
        *repr(reading.meanings).split("\n"),
        *repr(reading.strategies).split("\n"),
    ]


def test_the_model_stays_loaded_when_only_the_question_changes(tiny_entailment_model, monkeypatch):
    _kept.cache_clear()
    loads, load = [], EntailmentModel.load
    monkeypatch.setattr(EntailmentModel, "load", lambda self: loads.append(1) or load(self))
    settings = {"meanings": MEANINGS, "model": tiny_entailment_model, "cache": False}
    assert g.interpret("Great.", strategy_only=True, **settings).meaning not in MEANINGS
    first = len(loads)
    assert g.interpret("Lovely.", **settings).meaning in MEANINGS
    assert len(loads) == first > 0


def test_a_used_interpreter_can_be_pickled(interpreter):
    reading = interpreter.interpret("Great.", meanings=MEANINGS)
    again = pickle.loads(pickle.dumps(interpreter)).interpret("Great.", meanings=MEANINGS)
    assert dict(again.meanings) == dict(reading.meanings)


def test_the_largest_scenario_is_refused_before_anything_is_scored(interpreter, monkeypatch):
    monkeypatch.setattr(EntailmentModel, "score", lambda *_, **__: pytest.fail("It was scored."))
    with pytest.raises(g.InputError, match="limit of 5,000,000 characters"):
        interpreter.interpret("so " * 33_000, context="Rain. " * 16_000, meanings=list(map(str, range(100))))


def test_python_maps_columns_splits_sentences_and_skips_bad_rows(interpreter, tmp_path):
    frame = pd.DataFrame({"Review": ["It broke. Superb!", None, "Fine."], "stars": [1, 2, 3]})
    frame.to_csv(tmp_path / "a.csv", index=False)
    options = {"columns": {"utterance": "review"}, "sentences": True}
    stream = interpreter.variant(strategy_only=True).stream
    for source, place in ((frame, "Scenario 2"), (tmp_path / "a.csv", "a.csv, line 3")):
        with pytest.raises(g.InputError, match=f"{place}: utterance"):
            next(stream(source, **options))
        with pytest.warns(UserWarning, match=f"Skipped: .*{place}"):
            found = [reading.scenario for reading in stream(source, skip_bad_rows=True, **options)]
        assert [(s.id, s.context, s.utterance) for s in found] == [
            ("1.1", "", "It broke."),
            ("1.2", "It broke.", "Superb!"),
            ("3.1", "", "Fine."),
        ]
