import dataclasses
import itertools
import math
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import gricean as g
from gricean.core import fast_path

OBJECTS = ["blue square", "blue circle", "green square"]
WORDS = ["blue", "green", "square", "circle"]


def game(meanings=OBJECTS, utterances=WORDS, **options):
    return g.Model(meanings, utterances, lambda utterance, meaning: utterance in meaning, **options)


def prices(**options):
    return g.Model(
        meanings=[50, 51, 500, 501],
        utterances=[50, 51, 500, 501],
        contexts=["kettle", "laptop"],
        prior={"kettle": [9, 9, 1, 1], "laptop": [1, 1, 9, 9]},
        strategies={
            "literal": lambda utterance, meaning: utterance == meaning,
            "hyperbole": lambda utterance, meaning: utterance - meaning > 10,
        },
        **options,
    )


def test_the_reference_game():
    assert dict(game().listener("blue")) == pytest.approx(dict(zip(OBJECTS, [0.6, 0.4, 0], strict=True)))
    assert list(game().listener("blue", depth=0).values()) == pytest.approx([0.5, 0.5, 0])
    assert game().speaker("blue circle")["circle"] == pytest.approx(2 / 3)


def test_a_dear_kettle_is_more_likely_exaggerated_than_a_dear_laptop():
    model = prices(strategy_prior={"literal": 0.8, "hyperbole": 0.2})
    # Under hyperbole, a speaker who means 50 or 51 says 500 half of the time.
    for context, cheap, exact in [("kettle", 0.9, 0.05), ("laptop", 0.1, 0.45)]:
        expected = 0.2 * 0.5 * cheap / (0.2 * 0.5 * cheap + 0.8 * exact)
        assert model.listener(500, context=context).marginal("strategy")["hyperbole"] == pytest.approx(
            expected
        )


def test_a_strategy_that_cannot_give_the_utterance_has_no_weight():
    heard = prices().listener(50, context="kettle")
    assert heard[50] == pytest.approx(1)
    assert heard.marginal("strategy")["hyperbole"] == 0


def test_a_strategy_without_weight_still_has_a_listener():
    model = prices(strategy_posterior={"literal": 1, "hyperbole": 0})
    assert model.listener(500, context="kettle", strategy="hyperbole")[50] == pytest.approx(0.5)


@pytest.mark.parametrize("depth", [0, 1, 3])
def test_an_empty_row_or_column_poisons_nothing_and_is_named_when_asked_about(depth):
    model = game([*OBJECTS, "red star"], [*WORDS, "purple"])
    table = model.listener(depth=depth)
    np.testing.assert_allclose(table.to_numpy()[:4, :3], game().listener(depth=depth))
    assert np.isnan(table.to_numpy()[4]).all()
    for ask in (lambda: model.listener("purple", depth=depth), lambda: table["purple"]):
        with pytest.raises(g.ImpossibleError, match="'purple' is impossible"):
            ask()
    with pytest.raises(g.ImpossibleError, match="'red star' is impossible"):
        model.speaker("red star", depth=depth + 1)


def test_an_indifferent_speaker_still_tells_the_truth():
    assert list(game(alpha=0).speaker("blue circle").values()) == pytest.approx([0.5, 0, 0, 0.5])


def test_a_speaker_who_gives_truth_no_weight_may_lie_but_not_talk_nonsense():
    said = game(utterances=[*WORDS, "purple"], utility=[g.Informative(weight=0), g.Expected(1)]).speaker(
        "blue circle"
    )
    assert list(said.values()) == pytest.approx([0.25, 0.25, 0.25, 0.25, 0])


def test_no_belief_in_an_impossible_state_does_no_harm():
    model = game(latents={"seen": ["blue", "circle"]}, beliefs=lambda meaning, seen: seen in meaning)
    assert model.speaker(seen="blue")["blue"] == pytest.approx(1)
    assert model.speaker(seen="circle")["circle"] == pytest.approx(2 / 3)


@pytest.mark.parametrize("depth", [0, 1, 2])
def test_a_context_with_its_own_display_is_that_smaller_game(depth):
    shown = g.Display(OBJECTS[:2], ["blue", "circle", "green"])
    model = game(contexts={"all": g.Display(), "few": shown}, prior=[1, 2, 3])
    small = game(shown.meanings, shown.utterances, prior=[1, 2]).listener("blue", depth=depth)
    assert dict(model.listener("blue", context="few", depth=depth)) == pytest.approx({**small, OBJECTS[2]: 0})
    np.testing.assert_allclose(
        model.listener(context="all", depth=depth), game(prior=[1, 2, 3]).listener(depth=depth)
    )
    with pytest.raises(g.ImpossibleError):
        model.listener("square", context="few", depth=depth)


def test_a_latent_variable_given_as_weights_keeps_them():
    weights = {"calm": 9, "rushed": 1}
    for mood in (weights, g.Latent(weights), g.Distribution(weights)):
        assert game(latents={"mood": mood}).listener("blue").marginal("mood")["calm"] == pytest.approx(0.9)


def test_a_dicts_keys_are_labels():
    assert list(game(dict.fromkeys(OBJECTS).keys()).listener("blue")) == OBJECTS


def test_a_mean_passes_over_labels_that_cannot_occur():
    assert g.Distribution({0: 0, 2: 1, 8: 1}).expectation(math.log2) == pytest.approx(2)


def test_a_seed_may_come_from_numpy():
    assert game().listener("blue").sample(9, seed=np.int64(4)) == game().listener("blue").sample(9, seed=4)


def test_answers_do_not_depend_on_what_was_asked_before():
    model = prices(alpha=2)
    questions = [{"context": c, "depth": k} for k in (1, 2, 1) for c in ("kettle", "laptop")]
    assert all(model.listener(501, **asked) == prices(alpha=2).listener(501, **asked) for asked in questions)


def test_a_model_too_large_is_refused_with_its_size_before_any_call():
    def semantics(utterance, meaning, threshold):
        raise AssertionError

    with pytest.raises(g.InputError, match=r"1,000,000,000,000 cells \(8,000.0 GB\)"):
        g.Model(range(10_000), range(10_000), semantics, latents={"threshold": range(10_000)})


def test_memory_follows_what_each_table_depends_on():
    chain = {
        "x": range(300),
        "y": g.Latent(range(300), lambda x, y: x == y),
        "z": g.Latent(range(300), lambda y, z: y == z),
        "w": g.Latent(range(300), lambda z, w: w <= z),
    }
    model = game(latents=chain, alpha=lambda x: x / 100)
    tracemalloc.start()
    heard = model.listener("blue").marginal("w")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert heard.mode == 0
    assert peak < 20e6  # the joint distribution would take 194 GB


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: game().listener("bleu"), "Unknown utterance 'bleu'. Did you mean 'blue'?"),
        (lambda: game().speaker("blue cirlce"), "Did you mean 'blue circle'?"),
        (lambda: game().listener("blue")["red"], "Unknown meaning 'red'"),
        (lambda: prices().listener(50, context="Kettle"), "Did you mean 'kettle'?"),
        (lambda: prices().listener(50, contxt="kettle"), "Did you mean 'context'?"),
        (lambda: game().listener("blue", depth=-1), "whole number from 0"),
        (lambda: game().listener("blue", depth=1.5), "whole number"),
        (lambda: game().listener("blue", depth=10**9), "10,000"),
        (lambda: game().speaker(OBJECTS[0], depth=-1), "whole number from 0"),
        (lambda: game(utterances=["blue", "green", "blue"]), "The utterance 'blue' is repeated"),
        (lambda: game(contexts={"few": {"meanings": OBJECTS[:2]}}), "each context a Display"),
        (lambda: game(contexts={"few": g.Display("blue square")}), "such as ['blue square']"),
        (lambda: g.Model(np.linspace(0, 1, 11), WORDS, 1).speaker(0.3), "Did you mean 0.30000000000000004?"),
        (lambda: game(latents=["x"]), "latents as a dict"),
        (lambda: game(latents={"x": g.Latent({1: 3}, [1])}), "has a prior, so give its values as a list"),
        (lambda: game(speakers=[g.Speaker()]), "speakers as a dict"),
        (lambda: game(meanings="abc"), "as a list"),
        (lambda: game(meanings=[]), "at least one meaning"),
        (lambda: game(meanings=[{"colour": "blue"}]), "hashable"),
        (lambda: game(meanings=range(10**10)), "the limit is"),
        (lambda: game(alpha=-1), "alpha is negative"),
        (lambda: game(strategies={"literal": 1}), "either semantics or strategies"),
        (lambda: game(strategy_prior=[1]), "need strategies"),
        (lambda: prices(strategy_prior=[1, 1], strategy_posterior=[1, 1]), "not both"),
        (lambda: game(latents={"meaning": [1]}), "'meaning' is taken"),
        (lambda: game(latents={"x": g.Latent([1], role="sumed")}), "Did you mean 'summed'?"),
        (lambda: game(latents={"x": g.Latent([1], lambda x, meaning: 1)}, prior=lambda x: 1), "in a circle"),
    ],
)
def test_a_mistake_is_named(ask, message):
    with pytest.raises(g.InputError) as error:
        ask()
    assert message in str(error.value)


def test_importing_and_answering_loads_nothing_heavier_than_numpy():
    program = (
        "import sys; before = set(sys.modules); import gricean as g;"
        "repr(g.Model([1], [1], [[1]]).listener(1));"
        "print(*{name.split('.')[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert set(loaded.stdout.split()) == {"gricean", "numpy"}


@pytest.mark.parametrize("depth", [0, 1, 3])
def test_like_objects_on_display_are_so_many_objects(depth):
    shown = ["blue square", *["blue circle"] * 3, "green square"]
    model = game(contexts={"trial": g.Display(meanings=shown)}, alpha=2)
    each = game([f"{kind} {n}" for n, kind in enumerate(shown)], alpha=2).listener("blue", depth=depth)
    expected = dict(each.marginal(kind=lambda meaning: meaning[:-2]))
    assert dict(model.listener("blue", context="trial", depth=depth)) == pytest.approx(expected)
    assert depth or expected["blue square"] == pytest.approx(0.25)


def test_a_square_utterance_prior_must_be_labelled():
    with pytest.raises(g.InputError, match="other way round"):
        game(utterances=WORDS[:3], utterance_prior=np.arange(1, 10).reshape(3, 3))
    labelled = pd.DataFrame(np.arange(1, 10).reshape(3, 3), WORDS[:3], OBJECTS)
    for weights in (labelled, labelled.T):
        speaker = game(utterances=WORDS[:3], utterance_prior=weights, alpha=0).speaker("blue square")
        assert list(speaker.values()) == pytest.approx([1 / 8, 0, 7 / 8])


def test_endless_labels_are_refused(monkeypatch):
    monkeypatch.setattr("gricean.core.table.MAX_LABELS", 1000)
    with pytest.raises(g.InputError, match="than the limit of 1,000"):
        game(itertools.count())


def test_a_mechanism_that_the_fast_path_does_not_name_keeps_a_game_off_it():
    game = g.models.reference_game().game
    Noisy = dataclasses.make_dataclass("Noisy", [("noise", float, 0.0)], bases=(type(game),), frozen=True)
    assert fast_path.speaker(Noisy(**vars(game)), 1) is not None
    assert fast_path.speaker(Noisy(**vars(game), noise=0.1), 1) is None
