"""Each model at random parameters, against its equations as loops over dicts."""

from collections import defaultdict
from itertools import product
from math import comb, exp, log
from statistics import NormalDist

import numpy as np
import pytest

import gricean as g


@pytest.fixture(params=range(2))
def rng(request):
    return np.random.default_rng(request.param)


def normalised(weights):
    mass = sum(weights.values())
    return {key: weight / mass if mass else 0 for key, weight in weights.items()}


def pooled(weights, by):
    totals = defaultdict(float)
    for key, weight in weights.items():
        totals[by(key)] += weight
    return totals


def weights(rng, labels):
    return {label: rng.uniform(0.1, 1) for label in labels}


def softmax(informativity, alpha, cost):
    return normalised({u: p**alpha * exp(-alpha * cost.get(u, 0)) for u, p in informativity.items()})


def geometric_mean(belief, listener):
    return np.prod([listener[state] ** p for state, p in normalised(belief).items() if p])


def check(result, *names, expected):
    found, expected = result.marginal(*names), normalised(expected)
    assert dict(found) == pytest.approx(
        {label: expected.get(label, 0) for label in found}, rel=1e-9, abs=1e-300
    )


def qud_listener(heard, utterances, prior, affect, quds, qud_prior, alpha, cost):
    """L1 over (state, affect), where each utterance names one state and `affect[state]` is a distribution."""
    joint = defaultdict(float)
    for (name, qud), state in product(quds.items(), prior):
        answers = {u: pooled(affect[u], lambda feeling, u=u, qud=qud: qud(u, feeling)) for u in utterances}
        for feeling, p in affect[state].items():
            said = softmax({u: answers[u][qud(state, feeling)] for u in utterances}, alpha, cost)
            joint[state, feeling] += prior[state] * p * qud_prior[name] * said[heard]
    return joint


def test_reference_game_and_scalar_implicature(rng):
    objects, words = ["red dot", "red ring", "big red dot", "big ring", "ring"], ["red", "dot", "ring", "big"]
    scale = {"all": [5], "some": [1, 2, 3, 4, 5], "none": [0]}
    for build, states, true in [
        (
            lambda **p: g.models.reference_game(objects=objects, words=words, **p),
            objects,
            {w: [o for o in objects if w in o] for w in words},
        ),
        (lambda **p: g.models.scalar_implicature(apples=5, **p), range(6), scale),
    ]:
        prior, cost = weights(rng, states), weights(rng, true)
        literal = {u: normalised({s: prior[s] * (s in true[u]) for s in states}) for u in true}
        for heard in true:
            expected = {
                s: prior[s] * softmax({u: literal[u][s] for u in true}, 2.5, cost)[heard] for s in states
            }
            result = build(prior=prior, cost=cost, alpha=2.5).listener(heard)
            check(result, *result.variables, expected=expected)


PRICES = [20, 21, 300, 302, 4000]
PRICE_QUDS = {
    "price": lambda price, _: price,
    "upset": lambda _, upset: upset,
    "price and upset": lambda price, upset: (price, upset),
    "rounded": lambda price, _: price // 10,
    "rounded and upset": lambda price, upset: (price // 10, upset),
}


def test_hyperbole_even_with_a_price_that_never_occurs(rng):
    prior, rate, qud_prior = weights(rng, PRICES) | {4000: 0}, weights(rng, PRICES), weights(rng, PRICE_QUDS)
    model = g.models.hyperbole(
        prices=PRICES,
        prior=prior,
        upset_rate=list(rate.values()),
        qud_prior=qud_prior,
        sharp_cost=0.3,
        alpha=2,
    )
    affect = {price: {True: p, False: 1 - p} for price, p in rate.items()}
    expected = qud_listener(4000, PRICES, prior, affect, PRICE_QUDS, qud_prior, 2, {21: 0.3, 302: 0.3})
    check(model.listener(4000), "price", "upset", expected=expected)


def test_affect_numbers(rng):
    prior, rate = ({item: weights(rng, PRICES) for item in "ab"} for _ in range(2))
    model = g.models.affect_numbers(prior, rate, prices=PRICES, round_weight=3, sharp_weight=1)
    affect = {price: {True: (p := rate["b"][price // 10 * 10]), False: 1 - p} for price in PRICES}
    qud_prior = dict.fromkeys(PRICE_QUDS, 1 / 6) | {"upset": 1 / 3}
    expected = qud_listener(
        300, PRICES, prior["b"], affect, PRICE_QUDS, qud_prior, 1, {21: log(3), 302: log(3)}
    )
    check(model.listener(300, context="b"), "price", "upset", expected=expected)


def test_number_words(rng):
    prior, expected = weights(rng, PRICES), defaultdict(float)
    for holds in [
        lambda u, m: u == m,
        lambda u, m: u - m > 10,
        lambda u, m: m - u > 10,
        lambda u, m: (u, m) == (20, 21),
    ]:
        literal = {u: normalised({m: prior[m] * max(holds(u, m), 0.02) for m in PRICES}) for u in PRICES}
        heard = {m: prior[m] * softmax({u: literal[u][m] for u in PRICES}, 3, {})[20] for m in PRICES}
        for price, p in normalised(heard).items():
            expected[price] += p
    model = g.models.number_words({"hat": prior}, contexts=["hat"], prices=PRICES, floor=0.02, alpha=3)
    check(model.listener(20, context="hat"), "price", expected=expected)


@pytest.mark.parametrize("measured", [False, True])
def test_irony_and_affect_weather(rng, measured):
    states = ["awful", "poor", "fine", "great"]
    prior, good, strong = (weights(rng, states) for _ in range(3))
    quds = {"state": lambda s, _: s, "valence": lambda _, f: f[0], "arousal": lambda _, f: f[1]}
    valence, arousal = ({s: [1 - p, p] for s, p in rate.items()} for rate in (good, strong))
    affect = {
        s: {(v, a): valence[s][v] * arousal[s][a] for v, a in product([0, 1], repeat=2)} for s in states
    }
    options = {"qud_prior": weights(rng, quds), "alpha": 2}
    if measured:  # each answer covers equally many meanings, so from L1 on the two normalisations agree
        heard = g.models.affect_weather({0: prior}, good, strong, contexts=[0], **options).listener(
            "awful", context=0
        )
    else:
        heard = g.models.irony(
            states=states, prior=prior, valence_prior=valence, arousal_prior=arousal, **options
        ).listener("awful")
    expected = qud_listener("awful", states, prior, affect, quds, options["qud_prior"], 2, {})
    check(heard, "state", expected=pooled(expected, lambda meaning: meaning[0]))


def test_metaphor(rng):
    kinds, quds = ["fox", "ox", "person"], {"sly": lambda _, f: f[0], "strong": lambda _, f: f[1]}
    features = {kind: normalised(weights(rng, product([0, 1], repeat=2))) for kind in kinds}
    prior, qud_prior = weights(rng, kinds), weights(rng, quds)
    model = g.models.metaphor(
        categories=kinds,
        feature_names=list(quds),
        prior=prior,
        feature_prior=features,
        qud_prior=qud_prior,
        alpha=1.5,
    )
    check(
        model.listener("ox"),
        "category",
        "features",
        expected=qud_listener("ox", kinds, prior, features, quds, qud_prior, 1.5, {}),
    )


def test_scope_ambiguity(rng):
    states, readings = range(5), {"surface": [0], "inverse": [0, 1, 2, 3]}
    quds = {"count": lambda s: s, "all": lambda s: s == 4, "none": lambda s: s == 0}
    prior, scopes, qud_prior, cost = (
        weights(rng, x) for x in (states, readings, quds, ["null", "every-not"])
    )
    heard = {u: defaultdict(float) for u in cost}
    for state, scope, (name, qud) in product(states, readings, quds.items()):
        right = {
            u: np.mean([qud(s) == qud(state) for s in true])
            for u, true in [("null", states), ("every-not", readings[scope])]
        }
        for u, p in softmax(right, 2, cost).items():
            heard[u][state] += prior[state] * scopes[scope] * qud_prior[name] * p
    model = g.models.scope_ambiguity(
        apples=4, prior=prior, scope_prior=scopes, qud_prior=qud_prior, cost=cost, alpha=2, alpha2=3
    )
    check(model.speaker(1, depth=2), "utterance", expected={u: normalised(heard[u])[1] ** 3 for u in cost})


def test_vague_adjective(rng):
    prior, thresholds, cost = (
        weights(rng, [1, 2, 4, 8]),
        weights(rng, [0, 3, 9]),
        weights(rng, ["expensive", "null"]),
    )
    expected = {}
    for price, threshold in product(prior, thresholds):
        above = normalised({p: w * (p >= threshold) for p, w in prior.items()})
        said = softmax({"expensive": above[price], "null": normalised(prior)[price]}, 3, cost)
        expected[price, threshold] = prior[price] * thresholds[threshold] * said["null"]
    model = g.models.vague_adjective(
        prices=list(prior),
        prior=prior,
        thresholds=list(thresholds),
        threshold_prior=thresholds,
        cost=cost,
        alpha=3,
    )
    check(model.listener("null"), "price", "threshold", expected=expected)


def test_measured_adjective_takes_the_same_parameters():
    said = g.models.measured_adjective("sweater", alpha=3, cost=(0.5, 0)).speaker(1.5, threshold=1.5)
    assert said["expensive"] == pytest.approx(1 / (1 + exp(1.5)))
    with pytest.raises(g.InputError, match="Did you mean 'watch'"):
        g.models.measured_adjective("wach")


def test_comparison_class(rng):
    heights, shapes = [-1, 0, 1, 2], {"subordinate": (rng.normal(), 0.7), "superordinate": (0.2, 2)}
    classes, cost, expected = weights(rng, shapes), weights(rng, ["tall", "short"]), defaultdict(float)
    for height, tall, short, comparison in product(heights, heights, heights, shapes):
        true = {
            "tall": lambda h, t=tall: h >= t,
            "short": lambda h, t=short: h <= t,
            "silence": lambda h: True,
        }
        density = NormalDist(*shapes[comparison]).pdf
        literal = {u: normalised({h: density(h) * true[u](h) for h in heights})[height] for u in true}
        prior = NormalDist(*shapes["subordinate"]).pdf(height) * classes[comparison]
        expected[height, comparison] += prior * softmax(literal, 2, cost)["short"]
    model = g.models.comparison_class(
        groups={"jockey": shapes["subordinate"]},
        everyone=shapes["superordinate"],
        heights=heights,
        comparison_prior=classes,
        cost=cost,
        alpha=2,
    )
    check(model.listener("short", group="jockey"), "height", "comparison", expected=expected)


def test_generics(rng):
    grid, thresholds, share = [0.05, 0.3, 0.6, 0.9], weights(rng, [0.1, 0.5, 0.8]), rng.random()
    present, absent = (
        normalised({x: x ** (a - 1) * (1 - x) ** (b - 1) for x in grid}) for a, b in [(2, 6), (1, 99)]
    )
    prior = {x: share * present[x] + (1 - share) * absent[x] for x in grid}
    generic = normalised({x: prior[x] * sum(w for t, w in thresholds.items() if x > t) for x in grid})
    model = g.models.generics(
        properties={"bites": (share, 0.25, 8)},
        prevalences=grid,
        thresholds=list(thresholds),
        threshold_prior=thresholds,
        cost={"generic": 0.4},
        alpha=3,
    )
    expected = softmax({"generic": generic[0.6], "silence": prior[0.6]}, 3, {"generic": 0.4})
    check(model.speaker(0.6, property="bites"), "utterance", expected=expected)


def test_speaker_access(rng):
    rate, cost = rng.random(), weights(rng, ["all", "some", "none"])
    literal = {"all": {4: 1}, "some": dict.fromkeys([1, 2, 3, 4], 1 / 15), "none": {0: 1}}
    expected = {}
    for state in map("".join, product("01", repeat=4)):
        red, seen = state.count("1"), state[:2].count("1")
        belief = {seen: (1 - rate) ** 2, seen + 1: 2 * rate * (1 - rate), seen + 2: rate**2}
        said = {
            u: sum(p * (literal[u].get(n, 0) * exp(-cost[u])) ** 0.7 for n, p in belief.items()) for u in cost
        }
        expected[state] = rate**red * (1 - rate) ** (4 - red) * normalised(said)["some"]
    model = g.models.speaker_access(accesses=["1100", "0001"], base_rate=rate, cost=cost, alpha=0.7)
    check(model.listener("some", access="1100"), "state", expected=expected)


def test_speaker_knowledge(rng):
    rate, true = rng.random(), {"all": [4], "some": [1, 2, 3, 4], "none": [0], "null": range(5)}
    access_prior, utterance_prior = weights(rng, range(5)), weights(rng, true)
    prior = {n: comb(4, n) * rate**n * (1 - rate) ** (4 - n) for n in range(5)}
    literal = {u: normalised({n: prior[n] * (n in true[u]) for n in prior}) for u in true}
    expected = defaultdict(float)
    for apples, access in product(product([0, 1], repeat=4), range(5)):
        seen, red, hidden = sum(apples[:access]), sum(apples), 4 - access
        belief = {seen + n: comb(hidden, n) * rate**n * (1 - rate) ** (hidden - n) for n in range(hidden + 1)}
        said = normalised({u: utterance_prior[u] * geometric_mean(belief, literal[u]) ** 2 for u in true})
        expected[red, access] += prior[red] / comb(4, red) * access_prior[access] * said["some"]
    model = g.models.speaker_knowledge(
        apples=4, base_rate=rate, access_prior=access_prior, utterance_prior=utterance_prior, alpha=2
    )
    check(model.listener("some"), "state", "access", expected=expected)


@pytest.mark.parametrize("knows", [True, False])
def test_plural_predication(rng, knows):
    prior, sums = weights(rng, product([1, 2, 3], repeat=2)), weights(rng, [3, 5])
    cost, expected = weights(rng, ["null", "heavy", "each-heavy", "together-heavy"]), defaultdict(float)
    for state, least, total, collective in product(prior, [0, 1, 2], sums, [False, True]):
        each, together = (
            {s: min(s) > least for s in prior},
            {s: NormalDist(total, 1.5).cdf(sum(s)) for s in prior},
        )
        truth = zip(
            cost, [dict.fromkeys(prior, 1), together if collective else each, each, together], strict=True
        )
        belief = {s: prior[s] * (s == state if knows else sum(s) == sum(state)) for s in prior}
        right = {
            u: geometric_mean(belief, normalised({s: prior[s] * true[s] for s in prior})) for u, true in truth
        }
        expected[state, collective] += (
            prior[state] * sums[total] * (0.3 if collective else 0.7) * softmax(right, 4, cost)["heavy"]
        )
    model = g.models.plural_predication(
        noise=1.5,
        knows=knows,
        states=list(prior),
        prior=prior,
        each_thresholds=[0, 1, 2],
        sum_thresholds=list(sums),
        sum_threshold_prior=sums,
        collective_rate=0.3,
        cost=cost,
        alpha=4,
    )
    check(model.listener("heavy"), "state", "collective", expected=expected)


@pytest.mark.parametrize("chosen", [False, True])
def test_lexical_uncertainty_and_choice(rng, chosen):
    lexicons = {
        "narrow": {"some": {"few"}, "all": {"every"}},
        "wide": {"some": {"few", "every"}, "all": {"every"}},
    }
    beliefs, cost = [("few",), ("every",), ("few", "every")], weights(rng, ["some", "all", "some or all"])
    worlds, lexicon_prior, knowledge = (weights(rng, x) for x in (beliefs[2], lexicons, [0.5, 2]))
    expected = {}
    for belief in beliefs:
        scores = {name: {} for name in lexicons}
        for name, u in product(lexicons, cost):
            literal = normalised(
                {w: p * (u == "some or all" or w in lexicons[name][u]) for w, p in worlds.items()}
            )
            scores[name][u] = (geometric_mean(dict.fromkeys(belief, 1), literal) * exp(-cost[u])) ** 2
        prior = sum(
            p * normalised({b: exp(-k * len(b)) for b in beliefs})[belief] for k, p in knowledge.items()
        )
        for name, row in scores.items():
            mass = (
                sum(lexicon_prior[n] * sum(scores[n].values()) for n in scores)
                if chosen
                else sum(row.values())
            )
            expected[belief, name] = prior * lexicon_prior[name] * row["some"] / mass
    build = g.models.lexical_choice if chosen else g.models.lexical_uncertainty
    model = build(
        worlds=list(worlds),
        utterances=list(cost),
        lexicons=lexicons,
        lexicon_prior=lexicon_prior,
        knowledge_levels=list(knowledge),
        knowledge_prior=knowledge,
        literal_prior=worlds,
        cost=cost,
        alpha=2,
    )
    check(model.listener("some"), "belief", "lexicon", expected=expected)


def test_politeness_and_self_presentation(rng):
    prior, value, phis, cost = (
        weights(rng, x) for x in ([1, 2, 3], [1, 2, 3], [0, 0.4, 0.7, 1], ["meh", "wow"])
    )
    semantics, goal = {u: weights(rng, prior) for u in cost}, rng.random(3)

    def kindness(listener):
        return exp(sum(p * value[state] for state, p in listener.items()))

    literal = {u: normalised({s: prior[s] * semantics[u][s] for s in prior}) for u in cost}
    heard = {u: {} for u in cost}
    for state, phi in product(prior, phis):
        for u, p in softmax(
            {u: literal[u][state] ** phi * kindness(literal[u]) ** (1 - phi) for u in cost}, 3, cost
        ).items():
            heard[u][state, phi] = prior[state] * phis[phi] * p
    options = {
        "states": list(prior),
        "utterances": list(cost),
        "semantics": semantics,
        "value": value,
        "phis": list(phis),
        "prior": prior,
        "phi_prior": phis,
        "cost": cost,
        "alpha": 3,
    }
    check(g.models.politeness(**options).listener("wow"), "state", "phi", expected=heard["wow"])

    worth = {}
    for u, joint in heard.items():
        states, seen = (pooled(normalised(joint), lambda pair, n=n: pair[n]) for n in range(2))
        worth[u] = states[2] ** goal[0] * kindness(states) ** goal[1] * seen[0.4] ** goal[2]
    said = g.models.self_presentation(goals={"mixed": goal}, alpha2=5, **options).speaker(
        2, phi=0.4, goal="mixed", depth=2
    )
    check(said, "utterance", expected=softmax(worth, 5, cost))
