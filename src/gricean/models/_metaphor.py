"""Metaphor, by questions under discussion."""

from collections.abc import Sequence
from itertools import product
from typing import Any

from gricean.core.model import Model

# fmt: off
FEATURE_PRIOR = {
    "whale": [0.30592786494628, 0.138078454222818, 0.179114768847673, 0.13098781834847,
              0.0947267162507846, 0.0531420411185539, 0.0601520520596695, 0.0378702842057509],
    "person": [0.11687632453038, 0.105787535267869, 0.11568145784997, 0.130847056136141,
               0.15288225956497, 0.128098151176801, 0.114694702836614, 0.135132512637255],
}
# fmt: on


def metaphor(
    *,
    categories: Sequence[Any] = ("whale", "person"),
    feature_names: Sequence[str] = ("large", "graceful", "majestic"),
    contexts: Any = None,
    prior: Any = (0.01, 0.99),
    feature_prior: Any = FEATURE_PRIOR,
    qud_prior: Any = None,
    alpha: Any = 3.0,
) -> Model:
    """'John is a whale' (Kao, Bergen and Goodman 2014).

    The speaker wants to convey whether John has one feature. `features` is a tuple with 1 or 0 for each, from
    (1, 1, 1), (1, 1, 0) down to (0, 0, 0), and `feature_prior` is P(features | category). With `contexts`,
    such as one for each animal, any of the priors may depend on them.
    """
    return Model(
        meanings={"category": categories, "features": list(product([1, 0], repeat=len(feature_names)))},
        utterances=categories,
        contexts=contexts,
        semantics=lambda utterance, category: utterance == category,
        prior={"category": prior, "features": feature_prior},
        literal_prior={"features": feature_prior},
        quds={name: lambda features, n=n: features[n] for n, name in enumerate(feature_names)},
        qud_prior=qud_prior,
        alpha=alpha,
    )
