import random
from collections import Counter, namedtuple
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import product
from math import comb, inf, log, nan

import numpy as np
import pandas as pd
import pytest

import gricean as g

OBJECTS = ["blue square", "blue circle", "green square"]
WORDS = ["blue", "green", "square", "circle"]


def agents(objects=OBJECTS, words=WORDS, truth=lambda word, thing: word in thing, alpha=1):
    @g.marginal
    def listener(utterance, depth=1):
        meaning = g.sample(objects)
        if depth:
            g.observe(speaker(meaning, depth), utterance)
        else:
            g.condition(truth(utterance, meaning))
        return meaning

    @g.marginal
    def speaker(meaning, depth=1):
        utterance = g.sample(words)
        g.factor(alpha * listener(utterance, depth - 1).log_prob(meaning))
        return utterance

    return listener, speaker


def run(program):
    return dict(g.marginal(program)())


def test_the_reference_game_has_every_object_in_order_and_a_true_zero():
    heard = agents()[0]("blue")
    assert type(heard) is g.Distribution
    assert list(heard.items()) == list(zip(OBJECTS, [pytest.approx(0.6), pytest.approx(0.4), 0], strict=True))
    assert list(agents()[0]("circle")) == OBJECTS
    assert heard.log_prob("green square") == -inf
    assert heard.title == "listener(value | utterance='blue')"


@pytest.mark.parametrize(("depth", "alpha"), [(1, 2.5), (3, 0.5), (2, 100), (50, 1.1)])
def test_programs_agree_with_the_engine(depth, alpha):
    rng = np.random.default_rng(depth)
    truth, prior = (rng.random((5, 4)) < 0.4) | np.eye(5, 4, dtype=bool), rng.random(4)
    truth[4, :2] = True
    listener, _ = agents(dict(enumerate(prior)), range(5), lambda u, m: truth[u, m], alpha)
    model = g.Model(range(4), range(5), truth, prior=prior, alpha=alpha)
    for utterance in range(5):
        np.testing.assert_allclose(
            listener(utterance, depth), model.listener(utterance, depth=depth), atol=1e-9
        )


def test_what_is_impossible_poisons_nothing_and_is_named_when_asked_about():
    listener, speaker = agents([*OBJECTS, "red star"], [*WORDS, "purple"])
    assert list(listener("blue").values()) == pytest.approx([0.6, 0.4, 0, 0])
    with pytest.raises(g.ImpossibleError, match=r"listener\(utterance='purple'"):
        listener("purple")
    with pytest.raises(g.ImpossibleError, match="'red star'"):
        speaker("red star")


def test_any_control_flow():
    def heads_before_tails(most=4):
        return 1 + heads_before_tails(most - 1) if most and g.sample({True: 1, False: 3}) else 0

    assert run(heads_before_tails) == pytest.approx({n: 0.25**n * (0.75 if n < 4 else 1) for n in range(5)})
    assert run(lambda: sum(g.sample([0, 1]) for _ in range(14))) == pytest.approx(
        {n: comb(14, n) / 2**14 for n in range(15)}
    )
    assert run(lambda: g.sample(range(g.sample([1, 2])))) == pytest.approx({0: 0.75, 1: 0.25})
    assert run(lambda: None) == {None: 1}


def test_a_failed_condition_ends_the_path_even_inside_a_handler():
    @g.marginal
    def inverse():
        x = g.sample([0, 1, 2])
        try:
            g.condition(x)
        except Exception:
            return "caught"
        return 1 / x

    assert dict(inverse()) == pytest.approx({1: 0.5, 0.5: 0.5})
    assert inverse()["caught"] == 0


def test_a_program_may_change_its_own_lists():
    def deal():
        deck = [["a"], ["b"], ["c"]]
        deck.remove(first := g.sample(deck))
        first += g.sample(deck)
        return "".join(first)

    assert run(deal) == pytest.approx({a + b: 1 / 6 for a, b in product("abc", repeat=2) if a != b})


@pytest.mark.parametrize(
    "options",
    [
        lambda: [1, 2, 2, 2],
        lambda: {1: 1e-300, 2: 3e-300},
        lambda: {1: 0.5e308, 2: 1.5e308},
        lambda: g.Distribution({1: 1, 2: 3}),
        lambda: pd.Series([1, 3], index=[1, 2]),
        lambda: np.array([2, 1, 2, 2]),
        lambda: (min(n, 2) for n in range(1, 5)),
    ],
)
def test_every_form_of_options_can_be_sampled_and_observed(options):
    def guess():
        g.observe(options(), value := g.sample([1, 2, 3]))
        return value

    assert run(lambda: g.sample(options())) == pytest.approx({1: 0.25, 2: 0.75})
    assert run(guess) == pytest.approx({1: 0.25, 2: 0.75, 3: 0})


def test_weights_far_below_the_smallest_float():
    def faint():
        g.factor(-1e4 + log(value := g.sample([1, 3])))
        return value

    assert run(faint) == pytest.approx({1: 0.25, 3: 0.75})


def test_a_dict_gives_named_variables():
    @g.marginal
    def weather():
        rain = g.sample({True: 1, False: 4})
        return {"rain": rain, "wet": rain or g.sample({True: 1, False: 3})}

    assert weather().given(wet=True)[True] == pytest.approx(0.5)
    assert weather().marginal("wet")[True] == pytest.approx(0.4)
    assert weather()[True, False] == 0


def test_programs_and_models_call_each_other():
    game = g.models.reference_game()

    @g.marginal
    def listener(utterance):
        meaning = g.sample(OBJECTS)
        g.observe(game.speaker(meaning), utterance)
        return meaning

    assert listener("blue")["blue square"] == pytest.approx(0.6)
    again = g.Model(OBJECTS, WORDS, lambda utterance, meaning: listener(utterance)[meaning])
    np.testing.assert_allclose(again.listener(), game.listener(depth=2))
    blue = g.marginal(lambda: "blue " + g.sample(["square", "circle"]))()
    assert g.models.reference_game(prior=blue).listener("square")["blue square"] == 1


def test_a_nested_call_runs_once_and_is_forgotten_afterwards():
    runs, bias = Counter(), [1, 1]

    @g.marginal
    def coin(faces):
        runs["coin"] += 1
        return g.sample(dict(zip(faces, bias, strict=True)))

    outer = g.marginal(lambda: g.sample(coin(["heads", "tails"])) + g.sample(["!", "?"]))
    assert outer()["heads!"] == pytest.approx(0.25)
    assert runs["coin"] == 2
    bias[0] = 3
    assert outer()["heads!"] == pytest.approx(0.375)


@dataclass(frozen=True)
class Box:
    content: object


def test_equal_or_unhashable_arguments_are_kept_apart():
    pair = namedtuple("pair", "a b")
    plain = [1, 1.0, True, np.int64(1), 0.0, -0.0, "1", None]
    wrappers = [
        lambda x: x,
        lambda x: (x, 2),
        lambda x: pair(x, 2),
        lambda x: [[x]],
        lambda x: {x: 1},
        lambda x: {x},
        Box,
    ]
    arguments = [wrap(x) for wrap in wrappers for x in plain]
    arguments += [
        np.ones(2),
        np.ones(2, int),
        np.ones((2, 1)),
        pd.Series([1]),
        pd.Series([2]),
        g.Distribution({1: 1}),
    ]
    name = g.marginal(lambda argument: repr(argument))
    assert run(lambda: [name(x).mode for x in arguments] == list(map(repr, arguments))) == {True: 1}
    assert run(lambda: (name(argument=1).mode, name(argument=True).mode)) == {("1", "True"): 1}


def test_a_list_that_changes_between_calls_is_a_new_argument():
    pick = g.marginal(lambda items: g.sample(items))

    def grow():
        items = [1]
        before = pick(items)[1]
        items.append(2)
        return before, pick(items)[1]

    assert run(grow) == {(1, 0.5): 1}


def test_undecorated_programs_draw_seeded_samples():
    def roll():
        return g.sample({"never": 0, 1: 1, 2: 3}) * g.sample([1, 10])

    g.seed(0)
    draws = [roll() for _ in range(4000)]
    assert {value: n / 4000 for value, n in Counter(draws).items()} == pytest.approx(run(roll), abs=0.03)
    g.seed(0)
    assert [roll() for _ in range(50)] == draws[:50]


def test_a_random_run_never_ignores_a_condition():
    g.condition(True)
    with pytest.raises(g.ImpossibleError, match="Draw with marginal"):
        g.condition(False)
    with pytest.raises(g.InputError, match="Draw with marginal"):
        g.observe([1, 2], 1)


def test_a_generator_of_the_programs_own_must_be_seeded():
    @g.marginal
    def noisy(seed):
        return g.sample([0, 1]) + np.random.default_rng(seed).random()

    assert list(noisy(0).values()) == [0.5, 0.5]
    with pytest.raises(g.InputError, match="draws random numbers"):
        noisy(None)


def test_threads_do_not_share_a_search():
    with ThreadPoolExecutor(4) as pool:
        totals = pool.map(lambda n: run(lambda: sum(g.sample([0, n]) for _ in range(11))), [1, 2, 3, 4])
        assert [total[11 * n] for n, total in enumerate(totals, 1)] == pytest.approx([2**-11] * 4)


def test_a_lopsided_program_is_not_mistaken_for_a_huge_one():
    def needle():
        for _ in range(4):
            g.condition(g.sample(range(1000)) == 0)
        return g.sample(range(110)) + g.sample(range(110))

    assert run(needle)[218] == pytest.approx(110**-2)


def test_the_limit_on_paths_counts_nested_calls_and_can_be_set():
    def dice():
        return g.sample(range(6)) + g.sample(range(6))

    assert g.marginal(most_paths=36)(dice)()[0] == pytest.approx(1 / 36)
    for limit, program in [(35, dice), (36, lambda: g.marginal(dice)().mode)]:
        with pytest.raises(g.InputError, match=f"too many paths: the limit is {limit}"):
            g.marginal(most_paths=limit)(program)()


def forever(step):
    while step():
        pass


@g.marginal
def descend(n):
    return g.sample(descend(n + 1))


@g.marginal
def circle():
    return g.sample(circle())


@pytest.mark.parametrize(
    ("program", "message"),
    [
        (lambda: forever(lambda: g.sample([True, False])), "over 1,000 choices"),
        (lambda: forever(lambda: g.sample([False, True])), "over 1,000 choices"),
        (lambda: forever(lambda: not g.factor(0)), "over 1,000,000 factors"),
        (lambda: descend(0), "descend are nested too deeply"),
        (lambda: circle(), "circle needs its own result"),
        (lambda: sum(g.sample(range(6)) for _ in range(9)), "too many paths"),
        (lambda: g.sample(range(3_000_000)), "too many paths"),
        (lambda: g.sample(range(10**12)), "from 1 to 10,000,000 options"),
        (lambda: g.factor(nan), "0 times -inf is NaN"),
        (lambda: g.factor(inf), "not inf"),
        (lambda: g.condition(False), "every path has weight zero"),
        (lambda: g.sample([]), "options to sample from, not 0"),
        (lambda: g.sample("abc"), "not from str"),
        (lambda: g.sample({1, 2}), "not from set"),
        (lambda: g.sample({"a": 2, "b": -1}), "'b' is negative"),
        (lambda: g.sample({"a": 2, "b": nan}), "'b' is NaN"),
        (lambda: g.sample({"a": "x"}), "weights"),
        (lambda: g.sample(g.models.reference_game().listener()), "is a table"),
        (lambda: [g.sample([1, 2])], "hashable values"),
        (lambda: {g.sample(["a", "b"]): 1}, "must return the keys 'a'"),
        (lambda source=random.Random(0): g.sample(range(source.randrange(9, 99))), "must come from sample"),  # noqa: B008
    ],
)
def test_a_mistake_is_named_and_leaves_nothing_behind(program, message):
    with pytest.raises(g.InputError, match=message):
        run(program)
    assert g.sample([7]) == 7


def test_a_program_inside_another_sees_that_ones_variables_change():
    @g.marginal
    def outer():
        @g.marginal
        def roll():
            die = g.sample([1, 2, 3])
            g.condition(die >= least)
            return die

        least = 1
        before = roll()[3]
        least = 3
        return before, roll()[3]

    assert outer().mode == pytest.approx((1 / 3, 1))


def test_keys_match_by_name():
    @g.marginal
    def told(flip):
        a, b = g.sample({1: 9, 2: 1}), g.sample([1, 2])
        return {"b": b, "a": a} if flip else {"a": a, "b": b}

    turned = g.marginal(lambda: {"b": g.sample([2]), "a": g.sample([1])})

    @g.marginal
    def guess(seen):
        flip = g.sample([False, True])
        g.observe(told(flip), seen())
        return flip

    for seen in (lambda: {"b": 2, "a": 1}, lambda: (1, 2), lambda: g.sample(turned())):
        assert guess(seen)[True] == pytest.approx(0.5)
    assert (
        told(True).log_prob(turned().sample())
        == told(True).log_prob({"b": 2, "a": 1})
        == pytest.approx(log(0.45))
    )
    assert turned().sample(seed=np.random.default_rng(0))["a"] == 1


GENERATOR = np.random.default_rng(0)


@pytest.mark.parametrize(
    "program",
    [
        lambda: g.sample([0, 1]) + (random.random() < 0.5),
        lambda: g.sample([0, 1]) + np.random.randint(2),
        lambda: g.sample([0, 1]) + GENERATOR.integers(2),
        lambda: g.Distribution({0: 1, 1: 1}).sample(),
    ],
)
def test_a_program_that_draws_its_own_random_numbers_is_refused(program):
    with pytest.raises(g.InputError, match="draws random numbers"):
        g.marginal(program)()
