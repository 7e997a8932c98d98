import json
import os
from pathlib import Path

import numpy as np
import pytest

import gricean as g
from gricean.show.evaluation import evaluation_tables
from gricean.text.evaluation import Evaluator
from gricean.text.evaluation.estimates import estimate
from gricean.text.scenarios.pairs import PairKey, pair_ids
from gricean.text.scenarios.sources import ScenarioSource

MEANINGS = ["yes", "no", "other"]
TYPES = ["literal", "non-literal", "overlap"]


class Scripted:
    """A listener whose answers stand in the scenarios, so that every figure can be worked out by hand."""

    batch_size = 2

    def __init__(self, settings):
        self.settings = settings

    def read(self, scenarios):
        return [self.answer(scenario) for scenario in scenarios]

    def answer(self, scenario):
        def over(weights):
            return g.Distribution(dict(zip(scenario.meanings, weights, strict=True)))

        weights = [1, 1, 1] if "prior" in self.settings["without"] else scenario.weights
        meanings = g.Distribution({"what was said": 1}) if self.settings["strategy_only"] else over(weights)
        strategies = g.Distribution({"literal": scenario.weights[0], "irony": scenario.weights[1]})
        return g.Reading(
            scenario, meanings, strategies, None, {"literal": over([8, 1, 1]), "irony": over([1, 6, 3])}
        )


@pytest.fixture
def scripted(monkeypatch):
    monkeypatch.setattr(g.Interpreter, "listener", property(lambda self: Scripted(self.settings)))


def item(pair, intended, weights, **others):
    labels = {"intended": intended, "strategy": "literal" if intended == "yes" else "irony", "pair": pair}
    return (
        {"utterance": f"u{pair}", "meanings": MEANINGS, "meaning_types": TYPES, "weights": weights}
        | labels
        | others
    )


ITEMS = [
    item(1, "yes", [85, 10, 5]),
    item(1, "no", [15, 85, 0], human=[10, 30, 0]),
    item(2, "yes", [45, 45, 10]),
    item(2, "no", [25, 65, 10], human=[0.05, 0.95, 0]),
    item(3, "yes", [25, 65, 10]),
    item(3, "no", [10, 85, 5]),
]


# All three ironic items are flagged, one sincere item is, and another is a tie.
IRONY = {
    "auc:irony": 8.5 / 9,
    "f1:irony": 6 / 7.5,
    "precision:irony": 3 / 4.5,
    "recall:irony": 1,
    "false_alarms:irony": 0.5,
}


def values(estimates):
    return {name: figure.value for name, figure in estimates.items()}


@pytest.mark.usefixtures("scripted")
class TestFigures:
    def test_they_are_those_worked_out_by_hand(self):
        result = g.evaluate(ITEMS)["grounded"]
        assert values(result.overall) == pytest.approx(
            {
                "p_correct": (0.85 + 0.85 + 0.45 + 0.65 + 0.25 + 0.85) / 6,
                "accuracy": 4.5 / 6,
                "pair_accuracy": (1 + 0.5 + 0) / 3,
                "strategy_accuracy": 4.5 / 6,
                "calibration_error": (abs(3 * 0.85 - 3) + abs(0.45 - 0.5) + abs(2 * 0.65 - 1)) / 6,
                "p_incorrect": (0.10 + 0.15 + 0.45 + 0.25 + 0.65 + 0.10) / 6,
                "p_distractor": 0.40 / 6,
                "p_type:literal": 2.05 / 6,
                "p_type:non-literal": 3.55 / 6,
                "p_type:overlap": 0.40 / 6,
            }
            | IRONY
        )
        assert (result["accuracy"].n, result["pair_accuracy"].n) == (6, 3)
        assert result.by["strategy"]["literal"]["accuracy"].value == pytest.approx(1.5 / 3)
        assert result.by["meaning_type"]["non-literal"]["p_correct"].value == pytest.approx(2.35 / 3)

    def test_people_are_scored_where_the_scenarios_have_them(self):
        people = g.evaluate(ITEMS).people
        assert (people.scenarios, people["accuracy"].value) == (2, pytest.approx((0.75 + 0.95) / 2))
        assert g.evaluate(ITEMS[4:]).people is None

    @pytest.mark.parametrize("intended", MEANINGS)
    def test_a_tie_favours_no_position(self, intended):
        assert g.evaluate([item(1, intended, [1, 1, 1])])["grounded"]["accuracy"].value == pytest.approx(
            1 / 3
        )

    def test_a_pair_of_three_needs_all_three(self):
        three = [*ITEMS[:2], item(1, "no", [8, 1, 1])]
        assert g.evaluate(three)["grounded"]["pair_accuracy"] == (0, 0, 0, 1)

    def test_each_measure_uses_the_scenarios_that_have_its_label(self):
        result = g.evaluate([ITEMS[0] | {"strategy": None}, ITEMS[4] | {"intended": None}])["grounded"]
        assert (result["accuracy"], result["strategy_accuracy"]) == ((1, 1, 1, 1), (0, 0, 0, 1))

    def test_strategy_only_scores_nothing_else(self):
        overall = g.evaluate(ITEMS, strategy_only=True)["grounded"].overall
        assert values(overall) == pytest.approx({"strategy_accuracy": 0.75} | IRONY)

    def test_intervals_follow_the_seed(self):
        varied = [item(n, "yes", [n + 1, 9, 1]) for n in range(20)]
        first, again, other = (g.evaluate(varied, seed=seed)["grounded"]["p_correct"] for seed in (0, 0, 1))
        assert first == again != other

    def test_several_methods_give_the_papers_tables(self):
        evaluation = g.evaluate(ITEMS, ["direct", "rsa2"], appendix=True)
        assert [str(result.run) for result in evaluation.results] == ["direct", "rsa2 L0", "rsa2 L1"]
        tables = {table.title: table.rows for table in evaluation_tables(evaluation)}
        assert tables["P(correct) without a prior"] == [
            ["rsa2 L1", "0.650", "0.333 (-48.7%)", "0.650 (+0.0%)"]
        ]
        assert ["literal", "rsa2 L1", "irony", "0.100", "0.100", "0.600"] in tables[
            "Mean P(m|c,u,r), under each strategy"
        ]
        irony = (0.85 + 65 / 90 + 85 / 95) / 3
        assert ["irony", "rsa2 L1", f"{irony:.3f}", f"{1 - irony:.3f}"] in tables["Mean P(r|c,u)"]
        frame = evaluation.to_pandas().query(
            "without == 'prior' and split == 'all' and measure == 'p_correct'"
        )
        assert frame["value"].tolist() == pytest.approx([1 / 3])
        with pytest.raises(g.InputError, match="several depths"):
            evaluation["rsa2"]

    def test_pairs_reach_across_files(self, tmp_path):
        halves = [tmp_path / "literal.jsonl", tmp_path / "ironic.jsonl"]
        for start, path in enumerate(halves):
            path.write_text("\n".join(map(json.dumps, ITEMS[start::2])))
        result = g.evaluate(halves)["grounded"]
        assert result["pair_accuracy"] == g.evaluate(ITEMS)["grounded"]["pair_accuracy"]._replace(low=0)
        assert result.by["file"][str(halves[1])]["accuracy"].value == 1


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"intended": None, "strategy": None}, {}, "intended: to be scored"),
        ({"strategy": "ironic"}, {}, "Did you mean 'irony'"),
        ({"strategy": None}, {"strategy_only": True}, "strategy: it is missing"),
        ({"meanings": [], "meaning_types": []}, {"method": "rsa"}, "meanings: the method 'rsa'"),
        ({}, {"method": ["grounded", "rsa"], "model": "x"}, "One model cannot serve both 'grounded'.* 'rsa'"),
        ({}, {"method": ["grounded", "rsa"], "strategy_only": True}, "strategy-only applies"),
        ({}, {"methods": ["rsa"]}, "Did you mean 'method'"),
    ],
)
def test_what_cannot_be_scored_is_refused_before_any_model_loads(changes, options, message):
    with pytest.raises(g.InputError, match=message):
        g.evaluate([ITEMS[0] | changes], **options)


def test_a_named_depth_or_ablation_is_all_that_runs():
    runs = Evaluator(ITEMS, ["prior", "rsa"], False, {"depth": 2, "without": "prior"}).runs
    assert list(map(str, runs)) == ["prior without prior", "rsa L2 without prior"]


def paired(*scenarios):
    return pair_ids([PairKey.of(g.Scenario.of(fields), file) for file, fields in scenarios])


def test_two_files_may_both_number_their_pairs_from_one():
    other = {"meanings": ["hot", "cold"], "meaning_types": [], "human": [], "intended": "hot"}
    found = paired(("a", ITEMS[0]), ("a", ITEMS[1]), ("b", ITEMS[0] | other), ("b", ITEMS[1] | other))
    assert found[0] == found[1] != found[2] == found[3]


def test_lone_scenarios_pair_by_wording_only_if_their_answers_differ():
    twin = ITEMS[1] | {"pair": None, "meanings": MEANINGS[::-1]}
    assert len(set(paired(("a", ITEMS[0]), ("b", twin)))) == 1
    assert len(set(paired(("a", twin), ("b", twin)))) == 2
    assert len(set(paired(("a", ITEMS[0]), ("b", twin | {"utterance": "Else."})))) == 2


@pytest.mark.skipif("GRICEAN_DATA" not in os.environ, reason="GRICEAN_DATA does not name the public data")
def test_each_pragmega_story_is_paired_with_its_twin():
    folder = Path(os.environ["GRICEAN_DATA"], "scenarios")
    files = [folder / "pragmega-irony.jsonl", folder / "model-written" / "pragmega-irony-twins.jsonl"]
    found = paired(*((str(file), entry.scenario) for file in files for entry in ScenarioSource(file, {})))
    assert found[:25] == found[25:]
    assert len(set(found)) == 25


def test_an_interval_has_the_width_that_theory_gives_for_whole_pairs():
    outcomes = np.repeat(np.arange(400) % 2, 2).astype(float)  # 400 pairs, whose halves always agree
    figure = estimate({"accuracy": outcomes}, np.repeat(np.arange(400), 2), seed=0)["accuracy"]
    assert figure.high - figure.low == pytest.approx(2 * 1.96 * 0.5 / np.sqrt(400), rel=0.1)


@pytest.mark.parametrize("overconfidence", [0, 0.2])
def test_the_calibration_interval_covers_the_truth(overconfidence):
    random = np.random.default_rng(0)
    confidence = random.uniform(0.5, 1, 2000)
    accuracy = (random.random(2000) < confidence - overconfidence).astype(float)
    figure = estimate({"confidence": confidence, "accuracy": accuracy}, np.arange(2000), 0)[
        "calibration_error"
    ]
    assert figure.low <= overconfidence <= figure.high < figure.low + 0.09
