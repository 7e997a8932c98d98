from functools import partial

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import gricean as g

MEANINGS, UTTERANCES, CONTEXTS = ["x", "y", "z"], ["a", "b", "c", "d"], ["here", "there"]
TRUTH = np.array([[1, 1, 0], [0, 0, 1], [1, 0, 1], [0, 1, 0]])
FRAME = pd.DataFrame(TRUTH, UTTERANCES, MEANINGS)
PRIOR = pd.DataFrame([[1, 2, 3], [5, 1, 1]], CONTEXTS, MEANINGS)


def model(semantics=TRUTH, **options):
    return g.Model(MEANINGS, UTTERANCES, semantics, **options)


@pytest.mark.parametrize(
    "semantics",
    [
        TRUTH.tolist(),
        TRUTH.astype(bool),
        TRUTH.astype("float32") / 2,
        list(TRUTH),
        lambda meaning, utterance: FRAME.loc[utterance, meaning],
        partial(lambda frame, utterance, meaning: frame.loc[utterance, meaning], frame=FRAME),
        FRAME.T.to_dict(),
        FRAME.to_dict(),
        {"d": ["y"], "a": {"x", "y"}, "b": {"z": 1}, "c": lambda meaning: meaning != "y"},
        FRAME.iloc[::-1, [1, 2, 0]],
        FRAME.T,
        FRAME.stack(),
        xr.DataArray(FRAME.T[::-1], dims=["meaning", "utterance"]),
        xr.DataArray(TRUTH.T, dims=["meaning", "utterance"]),
    ],
)
def test_every_form_of_semantics_gives_the_same_listener(semantics):
    np.testing.assert_allclose(model(semantics).listener(depth=0), TRUTH / TRUTH.sum(1, keepdims=True))


@pytest.mark.parametrize(
    "prior",
    [
        PRIOR.to_numpy(),
        PRIOR.iloc[::-1, ::-1],
        PRIOR.T,
        PRIOR.T.to_dict(),
        PRIOR.to_dict(),
        {"there": PRIOR.loc["there"][::-1], "here": g.Distribution({"z": 3, "y": 2, "x": 1})},
        lambda context, meaning: PRIOR.loc[context, meaning],
    ],
)
def test_every_form_of_prior_gives_the_same_listener(prior):
    heard = model(1, contexts=CONTEXTS, prior=prior).listener("a", depth=0)
    np.testing.assert_allclose(heard, [[1 / 6, 2 / 6, 3 / 6], [5 / 7, 1 / 7, 1 / 7]])


def test_named_dimensions_settle_a_square_table_with_the_same_labels_on_both_sides():
    frame = pd.DataFrame(
        [[1, 1], [0, 1]], pd.Index([1, 2], name="utterance"), pd.Index([1, 2], name="meaning")
    )
    for semantics in (frame, frame.T, frame.rename_axis(index=None, columns=None)):
        assert g.Model([1, 2], [1, 2], semantics).listener(2, depth=0)[2] == 1


def test_a_function_is_evaluated_over_its_own_variables_only():
    calls = []
    model(contexts=CONTEXTS, cost=lambda utterance: calls.append(utterance) or 0).listener()
    assert calls == UTTERANCES


def test_changing_an_array_afterwards_does_not_change_the_model():
    semantics = TRUTH / 2
    built = model(semantics)
    semantics[:] = 1
    assert built.listener("b")["z"] == pytest.approx(1)


def test_a_table_that_only_starts_with_zeros_and_ones_is_not_taken_for_boolean():
    semantics = np.ones((20, 10))
    semantics[-1, -1] = 0.5
    assert g.Model(range(10), range(20), semantics).listener(19, depth=0)[9] == pytest.approx(0.5 / 9.5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"semantics": TRUTH.T}, "should be (4, 3): utterance × meaning. Is it transposed?"),
        ({"semantics": [[1, 0], [1]]}, "rows of semantics differ in length"),
        ({"semantics": -TRUTH}, "semantics at utterance='a', meaning='x' is negative (-1)"),
        ({"semantics": FRAME.replace(0, np.nan)}, "semantics at utterance='a', meaning='z' is NaN"),
        ({"semantics": FRAME[:3]}, "no entry in semantics for the utterance 'd'"),
        ({"semantics": pd.concat([FRAME, FRAME[:1]])}, "'a' is repeated"),
        ({"semantics": lambda utterance, meaning: None}, "at utterance='a', meaning='x', but got None"),
        ({"semantics": lambda uterance, meaning: 1}, "Did you mean 'utterance'?"),
        ({"semantics": "abc"}, "semantics"),
        ({"prior": [1, 2]}, "shape of prior is (2,)"),
        ({"prior": [1, "2", 3]}, "but got '2'"),
        ({"prior": [1, np.inf, 3]}, "meaning='y' is infinite"),
        ({"prior": [0, 0, 0]}, "Every weight in prior is zero"),
        ({"prior": {"x": 1, "y": 1}}, "no entry in prior for the meaning 'z'"),
        ({"prior": {"x": 1, "y": 1, "Z": 1}}, "In prior: Unknown meaning 'Z'. Did you mean 'z'?"),
        ({"prior": pd.Series([1, 2, 3])}, "Unknown meaning 0"),
        ({"prior": {"here": 1, "there": 2}, "contexts": CONTEXTS}, "Unknown meaning 'here'"),
        ({"prior": {"here": [1, 1, 1], "tehre": [1, 1, 1]}, "contexts": CONTEXTS}, "Did you mean 'there'?"),
        ({"prior": [[1, 1, 1], [0, 0, 0]], "contexts": CONTEXTS}, "zero for context='there'"),
        ({"cost": {"e": 1}}, "In cost: Unknown utterance 'e'"),
        ({"alpha": [1, 2], "contexts": CONTEXTS}, "should be one number"),
        ({"alpha": {1: 1, 2: 3}, "latents": {"p": [1, 2], "q": [1, 2]}}, "fit each of 'p', 'q'"),
    ],
)
def test_a_bad_table_is_named(options, message):
    with pytest.raises(g.InputError) as error:
        model(**options)
    assert message in str(error.value)


def test_an_error_in_a_function_says_which_cell():
    with pytest.raises(ZeroDivisionError) as error:
        model(lambda utterance, meaning: 1 / (utterance != "c"))
    assert "utterance='c', meaning='x'" in error.value.__notes__[0]


def test_a_joint_prior_may_be_keyed_by_tuples_or_be_a_result():
    def believed(prior):
        return g.Model({"size": [1, 2], "shape": ["x", "y", "z"]}, ["u"], 1, prior=prior).listener("u")

    weights = {(2, "x"): 1, (1, "z"): 3}
    drawn = g.marginal(lambda: {"shape": (pair := g.sample(weights))[1], "size": pair[0]})()
    for prior in (weights, believed(weights), drawn):
        np.testing.assert_allclose(believed(prior), [[0, 0, 0.75], [0.25, 0, 0]])
    with pytest.raises(g.InputError, match="Unknown size 'x'"):
        believed({("x", 2): 1})


def test_a_function_may_return_a_table_over_the_variables_that_it_does_not_name():
    expected = model(contexts=CONTEXTS, prior=PRIOR).listener()
    for prior in (lambda context: PRIOR.loc[context][::-1], lambda context: list(PRIOR.loc[context])):
        np.testing.assert_allclose(model(contexts=CONTEXTS, prior=prior).listener(), expected)

    def true_of(utterance, context):
        return True if context == "there" else {m for m in MEANINGS if FRAME.loc[utterance, m]}

    heard = model(true_of, contexts=CONTEXTS).listener(depth=0)
    np.testing.assert_allclose(heard, [TRUTH / TRUTH.sum(1, keepdims=True), np.full((4, 3), 1 / 3)])
    with pytest.raises(g.InputError, match="shape of prior given context='here' is"):
        model(contexts=CONTEXTS, prior=lambda context: [1, 2])


def test_a_range_or_a_set_of_tuples_is_a_denotation():
    heard = g.Model([0, 1, 2], ["any", "some"], {"any": range(3), "some": range(1, 3)}).listener(depth=0)
    np.testing.assert_allclose(heard, [[1 / 3, 1 / 3, 1 / 3], [0, 0.5, 0.5]])
    pairs = g.Model({"a": [0, 1], "b": [0, 1, 2]}, ["u"], {"u": {(0, 2), (1, 0)}})
    np.testing.assert_allclose(pairs.listener("u", depth=0), [[0, 0, 0.5], [0.5, 0, 0]])
    with pytest.raises(g.InputError, match="give a set"):
        g.Model([0, 1, 2], ["some"], {"some": [1, 2]})


@pytest.mark.parametrize("tables", [{"semantics": {"u": {1: 1}}}, {"semantics": 1, "prior": {0: 9, 1: 1}}])
def test_labels_that_fit_two_dimensions_of_the_meaning_are_not_guessed_at(tables):
    with pytest.raises(g.InputError, match="fit each of 'a', 'b'"):
        g.Model({"a": [0, 1], "b": [0, 1]}, ["u"], **tables)
