"""Generic sentences."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gricean.core.model import Model
from gricean.core.model_options import Latent

PROPERTIES = {
    "rare": (0.01, 0.01, 5),
    "half-in-some-kinds": (0.3, 0.5, 10),
    "half-in-nearly-all-kinds": (0.99, 0.5, 50),
}
PREVALENCES = tuple(n / 100 for n in range(1, 100, 2))
THRESHOLDS = tuple(n / 100 for n in range(2, 100, 2))


def generics(
    *,
    properties: Mapping[Any, tuple[float, float, float]] = PROPERTIES,
    prevalences: Sequence[float] = PREVALENCES,
    thresholds: Sequence[float] = THRESHOLDS,
    threshold_prior: Any = None,
    cost: Any = None,
    alpha: Any = 2.0,
) -> Model:
    """'Birds lay eggs', though only half of them do (Tessler and Goodman 2019).

    A generic says that the prevalence is over a threshold, which the literal listener averages over. Each
    property has a share of kinds in which it occurs, and its mean and concentration within those kinds.
    """

    def beta(mean: float, concentration: float) -> Any:
        x = np.array(prevalences)
        logs = (mean * concentration - 1) * np.log(x) + ((1 - mean) * concentration - 1) * np.log1p(-x)
        return np.exp(logs - np.logaddexp.reduce(logs))

    return Model(
        meanings={"prevalence": prevalences},
        utterances=["generic", "silence"],
        contexts={"property": list(properties)},
        semantics={"generic": lambda prevalence, threshold: prevalence > threshold, "silence": True},
        prior={
            name: share * beta(*shape) + (1 - share) * beta(0.01, 100)
            for name, (share, *shape) in properties.items()
        },
        latents={"threshold": Latent(thresholds, threshold_prior, role="summed")},
        cost=cost,
        alpha=alpha,
    )
