"""Work out what a speaker means by Rational Speech Act reasoning."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gricean import datasets as datasets
    from gricean import models as models
    from gricean.core.distribution import Distribution as Distribution
    from gricean.core.errors import GriceanError as GriceanError
    from gricean.core.errors import ImpossibleError as ImpossibleError
    from gricean.core.errors import InputError as InputError
    from gricean.core.model import Model as Model
    from gricean.core.parts import Display as Display
    from gricean.core.parts import Expected as Expected
    from gricean.core.parts import Informative as Informative
    from gricean.core.parts import Latent as Latent
    from gricean.core.parts import Speaker as Speaker
    from gricean.core.randomness import seed as seed
    from gricean.files.source import InputFile as InputFile
    from gricean.fitting.api import compare as compare
    from gricean.fitting.api import fit as fit
    from gricean.fitting.expressions import Free as Free
    from gricean.fitting.fitted import FitWarning as FitWarning
    from gricean.fitting.fitted import load as load
    from gricean.fitting.tables import FreeTable as FreeTable
    from gricean.fitting.tables import Network as Network
    from gricean.fitting.trials import Trials as Trials
    from gricean.programs import condition as condition
    from gricean.programs import factor as factor
    from gricean.programs import marginal as marginal
    from gricean.programs import observe as observe
    from gricean.programs import sample as sample
    from gricean.text.evaluation import evaluate as evaluate
    from gricean.text.interpreter import Interpreter as Interpreter
    from gricean.text.interpreter import interpret as interpret
    from gricean.text.reading import Reading as Reading
    from gricean.text.scenario import Scenario as Scenario

# Each name is imported on first use, so that a command starts at once and a model needs NumPy alone.
_HOMES = {
    "core.distribution": ["Distribution"],
    "core.errors": ["GriceanError", "ImpossibleError", "InputError"],
    "core.model": ["Model"],
    "core.parts": ["Display", "Expected", "Informative", "Latent", "Speaker"],
    "core.randomness": ["seed"],
    "files.source": ["InputFile"],
    "programs": ["condition", "factor", "marginal", "observe", "sample"],
    "fitting.api": ["compare", "fit"],
    "fitting.expressions": ["Free"],
    "fitting.fitted": ["FitWarning", "load"],
    "fitting.tables": ["FreeTable", "Network"],
    "fitting.trials": ["Trials"],
    "text.evaluation": ["evaluate"],
    "text.interpreter": ["Interpreter", "interpret"],
    "text.reading": ["Reading"],
    "text.scenario": ["Scenario"],
}
_PACKAGES = ["datasets", "models"]
__all__ = [*_PACKAGES, *(name for names in _HOMES.values() for name in names)]


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return import_module(f"gricean.{name}")
    for home, names in _HOMES.items():
        if name in names:
            return globals().setdefault(name, getattr(import_module(f"gricean.{home}"), name))
    raise AttributeError(f"module 'gricean' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
