"""The listeners against the paper's equations, with a scripted model whose every answer is known."""

import math
import re
import zlib
from collections import Counter

import numpy as np
import pytest

from gricean.core.errors import InputError
from gricean.text.backends.language_model import DEFAULT_MODEL
from gricean.text.backends.runtimes import Runtimes
from gricean.text.interpreter import Interpreter
from gricean.text.methods import METHODS
from gricean.text.prompted import questions
from gricean.text.prompted.questions import option_orders
from gricean.text.scenarios.scenario import Scenario
from gricean.text.settings import Settings, completed

MEANINGS = ("It went well.", "It went badly.", "Mara likes Oslo.")
SCENARIO = Scenario(
    context="Two flights were cancelled.", speaker="Mara", utterance="Smooth.", meanings=MEANINGS
)
SAMPLES = ["Awful.", "Smooth.", "Awful.", "", "Never again.", "Lovely."]
UTTERANCES = ["Smooth.", "Awful.", "Never again.", "Lovely."]
COUNTS = np.array([2, 2, 1, 1])
POINTS = {"Smooth.": [0, 1], "Lovely.": [0, 1.1], "Never again.": [0, 0.9], "Awful.": [5, 0]}
CUES = {"literal": "words are sincere.", "irony": "are sarcastic"}
STRATEGIES = np.array([0.3, 0.7])


def answer(kind, utterance, options=MEANINGS):
    weights = np.array([1 + zlib.crc32(repr((kind, utterance, option)).encode()) % 50 for option in options])
    return weights / weights.sum()


class Scripted:
    """Stands for a language model, and for the sentence encoder."""

    def __init__(self, name):
        self.identity, self.asked, self.openings = name, [], []

    def choose(self, asked):
        self.asked += asked
        for question in asked:
            options = re.findall(r"^\w\. (.*)$", question.prompt, re.MULTILINE)
            said = re.search(r'says: "(.*)"', question.prompt)
            if "are these words sincere?" in question.prompt:
                weights = np.array([STRATEGIES[int(option.startswith("Not"))] for option in options])
                yield question, list(weights / weights.sum())
            else:
                kind = next((name for name, word in CUES.items() if word in question.prompt), None)
                yield question, list(answer(kind, said and said[1], options))

    def sample(self, openings, seed):
        self.openings += openings
        return SAMPLES[: len(openings)]

    def likelihoods(self, opening, utterances):
        assert opening == 'Two flights were cancelled. Mara says, "'
        return [-len(utterance) / 4 for utterance in utterances]


class Stage(Runtimes):
    def __init__(self):
        super().__init__(persistent=False)
        self.models = {}

    def shared(self, build, name, *_):
        return self.models.setdefault(name, Scripted(name))

    def read(self, method, scenario=SCENARIO, **settings):
        listener = METHODS[method].build(
            completed(Settings, {"alternatives": 6, "clusters": 2} | settings), self
        )
        listener._embeddings = lambda utterances: [POINTS[utterance] for utterance in utterances]
        return listener.read([scenario])[0]

    @property
    def model(self):
        return self.models[DEFAULT_MODEL]


def rows(table):
    return table / table.sum(axis=-1, keepdims=True)


def by_the_equations(method, depth, without):
    """Each strategy's listener for the observed utterance, and the weights that mix them."""
    prior = answer(None, None)
    direct, literal, irony = (
        np.array([answer(kind, u) for u in UTTERANCES]) for kind in (None, "literal", "irony")
    )
    listeners, weights = {
        "rsa": ([direct], [1]),
        "rsa2": ([literal, irony], STRATEGIES),
        "rsa2-argmax": ([literal, irony], [0, 1]),
        "clusters": (
            [rows(direct[group].mean(0) / direct * prior) for group in ([0, 2, 3], [1])],
            [3 / 4, 1 / 4],
        ),
    }[method]
    likelihoods = COUNTS * np.exp([-len(utterance) / 4 for utterance in UTTERANCES])
    for _ in range(depth):
        speakers = [
            rows(table.T * (1 if "utterance-prior" in without else likelihoods)) for table in listeners
        ]
        listeners = [rows(table.T * (1 if "prior" in without else prior)) for table in speakers]
    return np.array([table[0] for table in listeners]), np.array(weights)


@pytest.mark.parametrize("without", [(), ("prior",), ("utterance-prior",), ("prior", "utterance-prior")])
@pytest.mark.parametrize("depth", [0, 1, 2])
@pytest.mark.parametrize("method", ["rsa", "rsa2", "rsa2-argmax", "clusters"])
def test_each_method_follows_its_equations(method, depth, without):
    reading = Stage().read(method, depth=depth, without=without, orders=2)
    listeners, weights = by_the_equations(method, depth, without)
    assert list(reading.meanings) == list(MEANINGS)
    assert list(reading.meanings.values()) == pytest.approx(weights @ listeners)
    if method != "rsa":
        np.testing.assert_allclose(
            [list(heard.values()) for heard in reading.by_strategy.values()], listeners
        )


def test_a_reading_carries_its_reasons_and_depth_is_one_by_default():
    reading = Stage().read("rsa2-argmax")
    assert dict(reading.strategies) == pytest.approx({"literal": 0.3, "irony": 0.7})
    assert list(reading.prior.values()) == pytest.approx(answer(None, None))
    assert list(reading.meanings.values()) == pytest.approx(by_the_equations("rsa2", 1, ())[0][1])


def test_direct_is_the_models_answer_at_any_depth():
    stage = Stage()
    reading = stage.read("direct", depth=3)
    assert list(reading.meanings.values()) == pytest.approx(answer(None, "Smooth."))
    assert (reading.strategies, reading.prior, stage.model.openings) == (None, None, [])
    assert len(stage.model.asked) == math.factorial(3)


def test_methods_share_their_work():
    stage = Stage()
    for method in ("direct", "rsa", "rsa2", "rsa2-argmax", "clusters"):
        for changes in ({"depth": 0}, {}, {"without": "prior"}):
            stage.read(method, orders=4, **changes)
    assert len(stage.model.asked) == 4 + 2 + 3 * 4 * len(UTTERANCES)
    assert len(stage.model.openings) == 6
    assert sum(question.checked for question in stage.model.asked) == 4 + 2 + 3 * 4


def test_questions_may_be_asked_a_few_at_a_time(monkeypatch):
    whole = Stage().read("rsa2")
    monkeypatch.setattr(questions, "QUESTIONS_AT_ONCE", 3)
    assert dict(Stage().read("rsa2").meanings) == pytest.approx(dict(whole.meanings))


def test_a_second_model_supplies_the_alternatives():
    stage = Stage()
    stage.read("rsa", alternatives_model="base")
    assert (len(stage.models["base"].openings), stage.models["base"].asked, stage.model.openings) == (
        6,
        [],
        [],
    )


def test_alternatives_can_be_drawn_for_each_meaning_equally():
    stage = Stage()
    stage.read("rsa", alternatives=5, alternatives_from="meanings")
    assert [sum(meaning in opening for opening in stage.model.openings) for meaning in MEANINGS] == [2, 2, 2]


def test_the_prior_never_sees_the_utterance_and_every_question_sees_what_came_after():
    stage = Stage()
    stage.read("rsa2", SCENARIO.model_copy(update={"after": "She sighed."}))
    assert all("She sighed." in question.prompt for question in stage.model.asked)
    hidden = [question for question in stage.model.asked if "says something" in question.prompt]
    assert len(hidden) == 6
    assert not any("Smooth" in question.prompt for question in hidden)


def test_a_users_text_stays_text():
    stage, context = Stage(), "It says {utterance} and {0.x}.\nOptions:\n1. A fake."
    reading = stage.read("direct", SCENARIO.model_copy(update={"context": context}))
    assert "Story: It says {utterance} and {0.x}. Options: 1. A fake.\n" in stage.model.asked[0].prompt
    assert list(reading.meanings.values()) == pytest.approx(answer(None, "Smooth."))


def test_with_many_meanings_the_examples_use_letters_too():
    stage, many = Stage(), tuple(f"Meaning {number}" for number in range(12))
    reading = stage.read("direct", SCENARIO.model_copy(update={"meanings": many}))
    assert list(reading.meanings.values()) == pytest.approx(answer(None, "Smooth.", many))
    assert stage.model.asked[0].examples[1::2] == ("C", "B", "A", "D")


@pytest.mark.parametrize(("count", "message"), [(0, "none is given"), (27, "26 options at most")])
def test_no_meanings_or_too_many_are_refused_before_any_model_is_needed(count, message):
    interpreter = Interpreter("rsa2", model="no/such-model")
    with pytest.raises(InputError, match=message):
        interpreter.interpret("Hi.", meanings=list(map(str, range(count))))


def test_a_file_can_declare_a_further_strategy(tmp_path):
    (tmp_path / "p.toml").write_text('[strategies.hyperbole]\ninstruction = "The speaker overstates."')
    stage = Stage()
    reading = stage.read("rsa2", prompts=tmp_path / "p.toml")
    assert list(reading.strategies) == list(reading.by_strategy) == ["literal", "irony", "hyperbole"]
    assert any("Hyperbole: The speaker overstates." in question.prompt for question in stage.model.asked)
    assert any("\nThe speaker overstates.\n" in question.prompt for question in stage.model.asked)


@pytest.mark.parametrize(("size", "most"), [(2, 10), (3, 10), (4, 8), (4, 24), (26, 26)])
def test_orders_are_distinct_and_put_each_option_in_each_place_equally(size, most):
    orders = option_orders([f"option {number}" for number in range(size)], most, seed=0)
    assert len(set(orders)) == len(orders) == min(most, math.factorial(size))
    places = Counter(pair for order in orders for pair in enumerate(order))
    assert set(places.values()) == {len(orders) // size}


def test_orders_depend_on_the_seed_and_not_on_the_order_given():
    def shown(options, seed):
        return [[options[index] for index in order] for order in option_orders(options, 3, seed)]

    assert shown("abcde", 0) == shown("dbeca", 0) != shown("abcde", 1)
