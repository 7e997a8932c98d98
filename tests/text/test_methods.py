"""A method is a file and a row, and a user's own listener stands wherever a method's name does."""

import json
import pickle

import pytest

import gricean as g
from gricean.cli import main
from gricean.text.methods import METHODS, Method

LONGEST = """
from gricean import Reading

class Longest:
    def __init__(self, settings, runtimes):
        self.power = settings["orders"]

    def read(self, scenarios):
        return [Reading(s, {m: len(m) ** self.power for m in s.meanings}) for s in scenarios]
"""
ROWS = [
    {"utterance": "Oh great!", "meanings": ["Yes", "N"], "intended": "N", "strategy": "irony"},
    {"utterance": "Great.", "meanings": ["Yes", "N"], "intended": "Yes", "strategy": "literal"},
]


class Exclaiming:
    def read(self, scenarios):
        weights = ([1, 4] if "!" in scenario.utterance else [4, 1] for scenario in scenarios)
        return [
            g.Reading(s, dict(zip(s.meanings, w, strict=True)), {"literal": w[0], "irony": w[1]})
            for s, w in zip(scenarios, weights, strict=True)
        ]


@pytest.fixture
def longest(tmp_path, monkeypatch):
    (tmp_path / "longest.py").write_text(LONGEST)
    monkeypatch.syspath_prepend(tmp_path)
    row = Method("longest", "longest:Longest", settings=("orders",), needs_candidates=True)
    monkeypatch.setitem(METHODS, row.name, row)


@pytest.mark.usefixtures("longest")
def test_a_new_method_is_one_file_and_one_row(tmp_path, capsys):
    assert g.interpret("Hi.", meanings=["Yes", "N"], method="longest", orders=2).meanings[
        "Yes"
    ] == pytest.approx(0.9)
    (path := tmp_path / "in.json").write_text(json.dumps(ROWS))
    for command, key, value in (("interpret", "meaning", "Yes"), ("evaluate", "accuracy", 0.5)):
        with pytest.raises(SystemExit, match="0"):
            main([command, str(path), "--method", "longest", "--format", "json"])
        assert json.loads(capsys.readouterr().out)[0][key] == value
    with pytest.raises(g.InputError, match="'longest' chooses among candidates"):
        g.interpret("Hi.", method="longest")
    with pytest.raises(g.InputError, match="weights applies to the methods grounded, prior only"):
        g.Interpreter("longest", weights="mine.safetensors")


@pytest.mark.usefixtures("longest")
def test_a_users_own_listener_is_interpreted_with_and_evaluated():
    reading = next(pickle.loads(pickle.dumps(g.Interpreter("longest"))).variant(Exclaiming()).stream(ROWS))
    assert json.loads(json.dumps(reading.to_dict()), parse_float=lambda text: round(float(text), 9)) == {
        "id": None,
        "utterance": "Oh great!",
        "meaning": "N",
        "meanings": {"Yes": 0.2, "N": 0.8},
        "strategy": "irony",
        "strategies": {"literal": 0.2, "irony": 0.8},
        "prior": {},
        "by_strategy": {},
    }
    evaluation = g.evaluate(ROWS, [Exclaiming(), "longest"])
    assert [evaluation[name]["accuracy"].value for name in ("Exclaiming", "longest")] == [1, 0.5]
    assert g.evaluate(ROWS, Exclaiming())["Exclaiming"]["f1:irony"].value == 1


def test_a_listener_that_breaks_the_protocol_is_named():
    class Silent:
        def read(self, scenarios):
            return []

    with pytest.raises(g.GriceanError, match="'Silent' must give a Reading for each scenario"):
        g.Interpreter(Silent()).interpret("Hi.")
    with pytest.raises(g.InputError, match="an object with read"):
        g.Interpreter(Silent)
    with pytest.raises(g.InputError, match="'Exclaiming' is taken"):
        g.evaluate(ROWS, [Exclaiming(), Exclaiming()])
