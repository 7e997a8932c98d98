"""Scalar implicature from a speaker who guesses what she cannot see."""

from collections.abc import Sequence
from itertools import product
from math import prod
from typing import Any

from gricean.core.model import Model
from gricean.core.model_options import Latent
from gricean.models._scalar_implicature import is_true


def speaker_access(
    *,
    accesses: Sequence[str] = ("000", "100", "110", "111"),
    base_rate: Any = 0.8,
    cost: Any = None,
    alpha: Any = 1.0,
) -> Model:
    """The implicature fades when the speaker sees only some apples (Goodman and Stuhlmüller 2013).

    A state has a digit for each apple, 1 if it is red, and an access has 1 for each apple that the speaker
    sees. She chooses a `believed` state and an utterance together, so she may say something false.
    """
    apples = len(accesses[0])
    states = ["".join(digits) for digits in product("01", repeat=apples)]
    chance = {"1": base_rate, "0": 1 - base_rate}

    def belief(believed: str, state: str, access: str) -> Any:
        each = zip(believed, state, access, strict=True)
        return prod(guess == truth if seen == "1" else chance[guess] for guess, truth, seen in each)

    return Model(
        meanings={"state": states},
        utterances=["all", "some", "none"],
        contexts={"access": accesses},
        semantics=lambda utterance, state: is_true(utterance, state.count("1"), apples),
        prior=lambda state: prod(chance[digit] for digit in state),
        literal_prior=1,
        latents={"believed": Latent(states, belief, role="chosen")},
        beliefs=lambda state, believed: state == believed,
        cost=cost,
        alpha=alpha,
    )
