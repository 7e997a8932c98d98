"""Published models. Each function returns a `Model`, and takes the model's parameters as arguments.

The defaults are those of Scontras, Tessler and Franke's textbook, *Probabilistic Language Understanding*. A
prior is a table of weights, in any form that `Model` accepts, and None is uniform.
"""

from gricean.models._affect_numbers import affect_numbers
from gricean.models._affect_weather import affect_weather
from gricean.models._hyperbole import hyperbole
from gricean.models._irony import irony
from gricean.models._metaphor import metaphor
from gricean.models._number_words import number_words
from gricean.models._politeness import politeness
from gricean.models._self_presentation import self_presentation

__all__ = [
    "affect_numbers",
    "affect_weather",
    "hyperbole",
    "irony",
    "metaphor",
    "number_words",
    "politeness",
    "self_presentation",
]
