import numpy as np
import pytest

from gricean import InputError, Scenario
from gricean.text.interpreter import Interpreter

TWO = {"utterance": "Lovely.", "meanings": ["It's fine.", "It is awful."]}


@pytest.mark.parametrize(
    "fields",
    [
        {"meanings": '["It\'s fine.", "It is awful."]'},
        {"meanings": str(TWO["meanings"])},
        {"meanings": "It's fine. | It is awful."},
        {"meanings": "It's fine.\nIt is awful.\n"},
        {"meanings": np.array(TWO["meanings"])},
        {"meaning_10": "It is awful.", "meaning_2": " It's fine.", "meaning_3": "", "meaning_4": np.nan},
    ],
)
def test_meanings_may_be_given_in_any_usual_way(fields):
    assert list(Scenario.of({"utterance": "Lovely."} | fields).meanings) == TWO["meanings"]


def test_cells_are_read_as_they_were_meant():
    typed = {
        "id": 7,
        "context": None,
        "speaker": " ",
        "strategy": "Irony",
        "intended": "it’s fine",
        "stars": 2,
    }
    scenario = Scenario.of(TWO | typed | {"human": "0,25 | 75%"})
    assert (scenario.id, scenario.context, scenario.speaker, scenario.stars) == ("7", "", "Someone", 2)
    assert (scenario.strategy, scenario.intended, scenario.human) == ("irony", "It's fine.", (0.25, 0.75))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"utterance": " "}, "utterance: it is missing or empty"),
        ({"utterance": ["a"]}, "utterance: it should be a valid string"),
        ({"utterance": "\ud800"}, "utterance: "),
        ({"context": "x" * 100_001}, "context: 100,001 characters are more than the limit of 100,000"),
        ({"meanings": ["a"]}, "meanings: give from 2 to 100"),
        ({"meanings": ["a", "a "]}, "meanings: 'a' is listed more than once"),
        ({"meanings": ["a", ""]}, "meanings, item 2: it is missing"),
        ({"meanings": list(map(str, range(101)))}, "meanings: 101 items are more than the limit"),
        ({"meanings": "[a, b]"}, "meanings: this is not a list"),
        ({"meaning_1": "a", "meaning_2": "b"}, "meanings: .* not both"),
        (
            {"meanings": None, "meaning_1": "a", "meaning_2": "b", "human_1": 1, "human_3": 1},
            "human: the col",
        ),
        ({"intended": "It is awfull."}, "intended: .* Did you mean 'It is awful.'"),
        ({"meaning_types": ["literal"]}, "meaning_types: there are 1 for 2 meanings"),
        ({"human": [-1, 2]}, "human, item 1"),
        ({"human": [0, 0]}, "human: the shares must have a positive sum"),
    ],
)
def test_a_bad_field_is_named(fields, message):
    with pytest.raises(InputError, match=f"^{message}"):
        Scenario.of(TWO | fields)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "rsa3"}, "Unknown method 'rsa3'. Did you mean 'rsa"),
        ({"depth": -1}, "depth must be a whole number"),
        ({"depth": 10**9}, "limit of 1,000"),
        ({"orders": 1.5}, "orders must be a whole number"),
        ({"precision": "float8"}, "Unknown precision"),
        ({"without": ["priors"]}, "Did you mean 'prior'"),
        ({"model": ""}, "model must be a name"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        Interpreter(**settings)


def test_settings_that_mean_the_same_are_equal(tmp_path):
    one = Interpreter("rsa", without="prior", model=tmp_path, prompts=str(tmp_path))
    assert (
        one.settings
        == Interpreter("rsa", without=["prior", "prior"], model=str(tmp_path), prompts=tmp_path).settings
    )
