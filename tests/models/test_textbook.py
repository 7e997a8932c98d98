"""Every model against the 471 distributions that WebPPL 0.9.15 gives for the textbook's own programs.

The book is Scontras, Tessler and Franke's *Probabilistic Language Understanding*. Each line of textbook.jsonl
is [model, parameters, agent, given, over, probabilities in the order declared].
"""

import json
from functools import cache
from math import exp, sqrt
from pathlib import Path

import numpy as np
import pytest

import gricean as g

CASES = [json.loads(line) for line in Path(__file__).with_name("textbook.jsonl").read_text().splitlines()]
DERIVED = {
    "count": lambda state: state.count("1"),
    "rounded": lambda price: round(price, -1),
    "all": lambda state: state == 3,
    "none": lambda state: state == 0,
    "large": lambda features: features[0],
    "graceful": lambda features: features[1],
    "majestic": lambda features: features[2],
}


def approximate_cdf(z):
    """The book's normal CDF: formula 7.1.26 of Abramowitz and Stegun."""
    t = 1 / (1 + 0.3275911 * abs(z) / sqrt(2))
    series = np.polyval([1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592, 0], t)
    erf = 1 - series * exp(-z * z / 2)
    return (1 + erf) / 2 if z > 0 else (1 - erf) / 2


@cache
def build(name, **parameters):
    book = {"cdf": approximate_cdf} if name == "plural_predication" else {}
    return getattr(g.models, name)(**parameters, **book)


def ask(name, parameters, agent, given, over):
    model = build(name, **parameters)
    given = {variable: tuple(x) if isinstance(x, list) else x for variable, x in given.items()}
    # The book leaves out a context where it makes no difference to the agent.
    given = {context.name: context.labels[0] for context in model.game.contexts} | given
    result = (model.listener if agent[0] == "L" else model.speaker)(depth=int(agent[1]), **given)
    plain = [variable for variable in over if variable not in DERIVED]
    return result.marginal(
        *plain, **{variable: DERIVED[variable] for variable in over if variable in DERIVED}
    )


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case[0]}-{case[2]}")
def test_the_textbooks_distribution(case):
    *question, expected = case
    np.testing.assert_allclose(ask(*question).to_numpy().ravel(), expected, rtol=1e-9, atol=0)


def test_the_table_is_whole():
    assert (len(CASES), len({case[0] for case in CASES})) == (471, 17)
