"""Tall for a gymnast, or tall for a person?"""

from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import Any

from gricean.core.model import Model
from gricean.core.model_options import Latent

GROUPS = {"gymnast": (-1, 0.5), "soccer": (0, 0.5), "basketball": (1, 0.5)}
HEIGHTS = tuple(n / 3 for n in range(-9, 9))


def comparison_class(
    *,
    groups: Mapping[Any, tuple[float, float]] = GROUPS,
    everyone: tuple[float, float] = (0, 1),
    heights: Sequence[float] = HEIGHTS,
    margin: float = 1 / 6,
    comparison_prior: Any = None,
    cost: Any = None,
    alpha: Any = 5.0,
) -> Model:
    """A basketball player called 'short' is short for a player (Tessler, Lopez-Brau and Goodman 2017).

    Heights are normal, with a mean and a standard deviation for each group and for `everyone`. The listener
    infers which of the two the literal listener has in mind. Thresholds lie a `margin` off each height.
    """
    return Model(
        meanings={"height": heights},
        utterances=["tall", "short", "silence"],
        contexts={"group": list(groups)},
        semantics={
            "tall": lambda height, tall_threshold: height > tall_threshold,
            "short": lambda height, short_threshold: height < short_threshold,
            "silence": True,
        },
        prior=lambda height, group: NormalDist(*groups[group]).pdf(height),
        literal_prior=lambda height, group, comparison: NormalDist(
            *(groups[group] if comparison == "subordinate" else everyone)
        ).pdf(height),
        latents={
            "tall_threshold": [height - margin for height in heights],
            "short_threshold": [height + margin for height in heights],
            "comparison": Latent(["subordinate", "superordinate"], comparison_prior),
        },
        cost=cost,
        alpha=alpha,
    )
