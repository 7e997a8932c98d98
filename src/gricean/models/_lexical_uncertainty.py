"""Uncertainty about what words mean."""

from collections.abc import Collection, Mapping, Sequence
from itertools import combinations
from math import exp
from typing import Any, Literal

from gricean.core.model import Model
from gricean.core.model_options import Latent

LEXICONS = {
    "exhaustive": {"Anne": {"A"}, "Bob": {"B"}, "both": {"AB"}},
    "plain": {"Anne": {"A", "AB"}, "Bob": {"B", "AB"}, "both": {"AB"}},
}
UTTERANCES = ("Anne", "Bob", "both", "Anne or Bob", "Anne or both", "Bob or both", "Anne or Bob or both")


def lexical_uncertainty(
    *,
    worlds: Sequence[str] = ("A", "B", "AB"),
    utterances: Sequence[str] = UTTERANCES,
    lexicons: Mapping[Any, Mapping[str, Collection[str]]] = LEXICONS,
    lexicon_prior: Any = None,
    lexicon_role: Literal["inferred", "chosen"] = "inferred",
    knowledge_levels: Sequence[float] = (0, 1, 2, 3),
    knowledge_prior: Any = None,
    literal_prior: Any = 1,
    cost: Any = (0, 0, 0.1, 0.2, 0.3, 0.3, 0.5),
    alpha: Any = 5.0,
) -> Model:
    """'Anne or both came' says more than 'Anne came' (after Bergen, Levy and Goodman 2016).

    The listener infers the speaker's lexicon, and her belief: the worlds that she holds possible, and equally
    likely. The greater her knowledge, the fewer those tend to be.
    """
    beliefs = [belief for size in range(len(worlds)) for belief in combinations(worlds, size + 1)]
    return Model(
        meanings={"world": worlds},
        utterances=utterances,
        semantics=lambda utterance, world, lexicon: any(
            world in lexicons[lexicon][word] for word in utterance.split(" or ")
        ),
        prior=lambda world, belief: world in belief,
        literal_prior=literal_prior,
        latents={
            "lexicon": Latent(list(lexicons), lexicon_prior, role=lexicon_role),
            "knowledge": Latent(knowledge_levels, knowledge_prior),
            "belief": Latent(beliefs, lambda belief, knowledge: exp(-knowledge * len(belief))),
        },
        beliefs=lambda world, belief: world in belief,
        cost=cost,
        alpha=alpha,
    )
