"""A speaker who chooses what her words mean."""

from typing import Any

from gricean.core.model import Model
from gricean.models._lexical_uncertainty import lexical_uncertainty


def lexical_choice(**parameters: Any) -> Model:
    """The speaker picks the lexicon too (the textbook's variant of Bergen, Levy and Goodman 2016).

    The `parameters` are those of `lexical_uncertainty`. The lexicon's prior counts once, in the speaker. The
    textbook's program counts it again in L1, which changes nothing while that prior is uniform.
    """
    return lexical_uncertainty(lexicon_role="chosen", **parameters)
