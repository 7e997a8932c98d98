"""Published models. Each function returns a `Model`, and takes the model's parameters as arguments.

The defaults are those of Scontras, Tessler and Franke's textbook, *Probabilistic Language Understanding*. A
prior is a table of weights, in any form that `Model` accepts, and None is uniform.
"""

from gricean.models._affect_numbers import affect_numbers
from gricean.models._affect_weather import affect_weather
from gricean.models._comparison_class import comparison_class
from gricean.models._generics import generics
from gricean.models._hyperbole import hyperbole
from gricean.models._irony import irony
from gricean.models._lexical_choice import lexical_choice
from gricean.models._lexical_uncertainty import lexical_uncertainty
from gricean.models._measured_adjective import measured_adjective
from gricean.models._metaphor import metaphor
from gricean.models._number_words import number_words
from gricean.models._plural_predication import plural_predication
from gricean.models._politeness import politeness
from gricean.models._reference_game import reference_game
from gricean.models._scalar_implicature import scalar_implicature
from gricean.models._scope_ambiguity import scope_ambiguity
from gricean.models._self_presentation import self_presentation
from gricean.models._speaker_access import speaker_access
from gricean.models._speaker_knowledge import speaker_knowledge
from gricean.models._vague_adjective import vague_adjective

__all__ = [
    "affect_numbers",
    "affect_weather",
    "comparison_class",
    "generics",
    "hyperbole",
    "irony",
    "lexical_choice",
    "lexical_uncertainty",
    "measured_adjective",
    "metaphor",
    "number_words",
    "plural_predication",
    "politeness",
    "reference_game",
    "scalar_implicature",
    "scope_ambiguity",
    "self_presentation",
    "speaker_access",
    "speaker_knowledge",
    "vague_adjective",
]
