"""Table 1 on the public data, and on made-up data, that nothing held out is seen."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import gricean as g
from gricean.studies import network, numbers, weather

pytestmark = pytest.mark.filterwarnings("ignore:The best fit puts", "ignore:The data cannot identify")


def by_row(result):
    return {(record["model"], record["depth"]): record for record in result.records()}


def predictions(result):
    return {(row.model, row.depth): row.predictions[0] for row in result.rows}


def test_numbers(public_data):
    result = numbers.reproduce()
    mads = {key: record["mad"] for key, record in by_row(result).items()}
    assert mads.pop(("rsa2-fitted", 1)) <= 0.016
    assert mads == pytest.approx(
        {("affect", 1): 0.036674, ("rsa2", 0): 0.043766, ("rsa2", 1): 0.042516}, abs=5e-7
    )


def test_the_papers_figure_for_numbers_comes_from_a_transposed_literal_listener(public_data):
    prior, ratings = numbers.load()
    literal = g.models.number_words(prior).listener(depth=0).marginal("strategy", "price").to_numpy()
    literal /= literal.sum(axis=-1, keepdims=True)
    weights = literal.swapaxes(1, 3) * prior.to_numpy()[:, None, None]
    mixed = (weights / weights.sum(axis=-1, keepdims=True)).mean(axis=2)
    people = ratings.groupby(numbers.CELL)["stateProb"].mean().to_numpy()
    assert np.abs(mixed.ravel() - people).mean() == pytest.approx(0.046727, abs=5e-7)


@pytest.mark.slow
def test_weather(public_data):
    rows = by_row(weather.reproduce(seeds=10, cross_validate=True))
    assert [rows["affect", depth]["mad"] for depth in (0, 1)] == pytest.approx([0.238515, 0.126175], abs=5e-7)
    assert rows["rsa2", 1]["mad"] == pytest.approx(0.1229, abs=0.003)
    assert rows["rsa2", 1]["mad_sd"] > 0
    papers = [rows[model, 1]["log_likelihood"] for model in ("affect", "rsa2")]
    assert rows["rsa2-fitted", 1]["log_likelihood"] > max(papers)


@pytest.mark.slow
def test_only_the_leaky_rows_depend_on_the_test_participants(write_data):
    def scramble(name, table):
        if name.endswith("interpretation"):
            tested = table["workerID"].isin(weather.TEST)
            table.loc[tested, ["ironyRating", "stateRating"]] = [1.0, 3]
        return table

    before, after = (
        predictions(weather.reproduce(folder)) for folder in (write_data(), write_data(scramble))
    )
    changed = {key for key in before if not np.allclose(before[key], after[key], atol=1e-9, equal_nan=True)}
    assert changed == {("rsa2", 0), ("rsa2", 1)}


@pytest.mark.slow
def test_an_objects_own_ratings_do_not_reach_its_predictions(write_data):
    def flatten(name, table):
        if "experiment1" in name:
            table.loc[table["domain"] == "laptop", "stateProb"] = 0.1
        return table

    before, after = (
        predictions(numbers.reproduce(x))["rsa2-fitted", 1] for x in (write_data(), write_data(flatten))
    )
    assert [np.allclose(a, b, atol=1e-9) for a, b in zip(before, after, strict=True)] == [False, True, False]


@pytest.mark.slow
def test_the_network_trains_as_it_does_in_pytorch(write_data):
    torch = pytest.importorskip("torch")
    pictures, trials = weather.load(write_data())
    prior, states = weather.prior_of(pictures), weather.STATES
    model = g.Model(states, states, contexts=weather.PICTURES, prior=prior, strategies=network.STRATEGIES)
    validating, tested = (trials["workerID"].isin(x).to_numpy() for x in (weather.VALIDATION, weather.TEST))
    ours = network.Learner(model, trials).run(validating, tested, seed=1)["rsa2", 1]

    random = np.random.default_rng(1)
    first, second = (torch.tensor(random.uniform(-0.25, 0.25, (17, n)), requires_grad=True) for n in (16, 5))
    prior, irony = torch.tensor(prior)[:, None, None], torch.tensor(trials[["ironyRating"]].to_numpy())
    cells = trials["imageID"].to_numpy() - 1, [states.index(word) for word in trials["utterance"]]

    def listener():
        hidden = (first[:9, None, None] + first[9:14, None] + first[14:16] + first[16]).sigmoid()
        table = (hidden @ second[:16] + second[16]).sigmoid() * prior
        table = table / table.sum(-1, keepdim=True)
        table = table / table.sum(1, keepdim=True) * prior
        table = (table / table.sum(-1, keepdim=True))[cells]
        return table[:, 0] * (1 - irony) + table[:, 1] * irony

    def loss(rows):
        return -listener()[range(len(trials)), trials["stateRating"].to_numpy() - 1][rows.copy()].log().mean()

    optimiser, history = torch.optim.Adam([first, second], lr=0.001, weight_decay=0.001), []
    for _ in range(500):
        optimiser.zero_grad()
        loss(~(validating | tested)).backward()
        optimiser.step()
        history.append((loss(validating).item(), listener().detach().numpy()))
    np.testing.assert_allclose(ours, min(history, key=lambda step: step[0])[1], atol=1e-7)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "worst"), [("reference_game", "plain"), ("politeness", "truthful"), ("metaphor", "prior alone")]
)
def test_in_each_example_the_simplest_model_loses(name, worst, public_data):
    table = runpy.run_path(f"{Path(__file__).parents[2]}/examples/fit_{name}.py")["table"]
    assert table.index[-1] == worst
    assert table["converged"].all()
