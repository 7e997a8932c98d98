"""Quantifier scope."""

from typing import Any

from gricean.core.model import Model
from gricean.core.model_options import Latent, Speaker


def scope_ambiguity(
    *,
    apples: int = 3,
    prior: Any = None,
    scope_prior: Any = None,
    qud_prior: Any = None,
    cost: Any = None,
    alpha: Any = 1.0,
    alpha2: Any = 1.0,
) -> Model:
    """'Every apple isn't red': none is, or not all are? (Scontras and Pearl 2021).

    The state is the number of red apples. S2 stands for a person who judges the sentence true or false: she
    knows the state alone, and scores L1's marginal over scopes and questions.
    """
    return Model(
        meanings={"state": range(apples + 1)},
        utterances=["null", "every-not"],
        semantics={
            "null": True,
            "every-not": lambda state, scope: state == 0 if scope == "surface" else state < apples,
        },
        prior=prior,
        literal_prior=1,
        latents={"scope": Latent(["surface", "inverse"], scope_prior)},
        quds={
            "count": lambda state: state,
            "all": lambda state: state == apples,
            "none": lambda state: state == 0,
        },
        qud_prior=qud_prior,
        cost=cost,
        alpha=alpha,
        speakers={2: Speaker(alpha=alpha2, cost=0, shares=[])},
    )
