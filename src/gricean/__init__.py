"""Work out what a speaker means by Rational Speech Act reasoning."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gricean import models
from gricean.core.distribution import Distribution
from gricean.core.errors import GriceanError, ImpossibleError, InputError
from gricean.core.model import Model
from gricean.core.parts import Display, Expected, Informative, Latent, Speaker
from gricean.core.randomness import seed
from gricean.programs import condition, factor, marginal, observe, sample

if TYPE_CHECKING:
    from gricean import datasets as datasets
    from gricean.fitting.api import compare as compare
    from gricean.fitting.api import fit as fit
    from gricean.fitting.expressions import Free as Free
    from gricean.fitting.fitted import FitWarning as FitWarning
    from gricean.fitting.fitted import load as load
    from gricean.fitting.tables import FreeTable as FreeTable
    from gricean.fitting.tables import Network as Network
    from gricean.fitting.trials import Trials as Trials
    from gricean.text.evaluation import evaluate as evaluate
    from gricean.text.interpreter import Interpreter as Interpreter
    from gricean.text.interpreter import interpret as interpret
    from gricean.text.reading import Reading as Reading
    from gricean.text.scenario import Scenario as Scenario

# Names that need more than NumPy, and so are imported on first use.
_LAZY = {
    "FitWarning": "fitting.fitted",
    "Free": "fitting.expressions",
    "FreeTable": "fitting.tables",
    "Network": "fitting.tables",
    "Trials": "fitting.trials",
    "compare": "fitting.api",
    "fit": "fitting.api",
    "load": "fitting.fitted",
    "Interpreter": "text.interpreter",
    "Reading": "text.reading",
    "Scenario": "text.scenario",
    "evaluate": "text.evaluation",
    "interpret": "text.interpreter",
}

__all__ = [
    "Display",
    "Distribution",
    "Expected",
    "GriceanError",
    "ImpossibleError",
    "Informative",
    "InputError",
    "Latent",
    "Model",
    "Speaker",
    "condition",
    "factor",
    "marginal",
    "models",
    "observe",
    "sample",
    "seed",
]
__all__ += _LAZY


def __getattr__(name: str) -> Any:
    if name == "datasets":
        return import_module("gricean.datasets")
    if name not in _LAZY:
        raise AttributeError(f"module 'gricean' has no attribute {name!r}")
    return getattr(import_module(f"gricean.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return __all__
