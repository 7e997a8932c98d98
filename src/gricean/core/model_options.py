"""What a `Model` can be given besides plain tables. Each `Any` here is a table, in any accepted form."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Latent:
    """A further variable, such as a threshold, a lexicon or what the speaker saw, with possible `values`.

    Its `role` says how the agents treat it:

    - "inferred": the speaker knows it, and the pragmatic listener infers it along with the meaning.
    - "summed": the literal listener averages over it, and nobody else sees it.
    - "chosen": the speaker picks it along with the utterance, weighted by `prior`.

    `prior` is uniform by default, and may depend on contexts, meanings and other latent variables.
    A dict of weights, or a `Distribution`, gives both the `values` and their prior.
    """

    values: Iterable[Any]
    prior: Any = None
    _: KW_ONLY
    role: Literal["inferred", "summed", "chosen"] = "inferred"


@dataclass(frozen=True)
class Display:
    """The `meanings` and `utterances` that one context offers. None stands for all of them.

    A meaning that is listed three times is on display three times.
    """

    meanings: Iterable[Any] | None = None
    utterances: Iterable[Any] | None = None


@dataclass(frozen=True)
class Informative:
    """A term of the speaker's utility: weight · log L(about | u).

    `about` names the variable, or variables, that the speaker wants the listener to get right. By default it
    is the meaning, or its answer to the question under discussion.
    """

    about: str | Sequence[str] = ()
    weight: Any = 1


@dataclass(frozen=True)
class Expected:
    """A term of the speaker's utility: weight · Σ_m L(m | u) · value(m), such as a social utility."""

    value: Any
    weight: Any = 1


@dataclass(frozen=True, kw_only=True)
class Speaker:
    """How the speaker differs from some depth on. What is left out stays as at the depth below.

    `alpha`, `cost`, `unscaled_cost`, `utterance_prior` and `utility` are as in `Model`. `shares` names the
    latent variables that the speaker assumes the listener knows. By default they are those that fix the
    literal reading: the strategy, the question, and any on which the semantics or the literal listener's
    prior depends. With `shares=[]` the speaker scores the listener's marginal.
    """

    alpha: Any = None
    cost: Any = None
    unscaled_cost: Any = None
    utterance_prior: Any = None
    utility: Sequence[Informative | Expected] | None = None
    shares: Sequence[str] | None = None
