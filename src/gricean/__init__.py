"""Work out what a speaker means by Rational Speech Act reasoning."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gricean import models
from gricean.core.distribution import Distribution
from gricean.core.errors import GriceanError, ImpossibleError, InputError
from gricean.core.model import Model
from gricean.core.parts import Display, Expected, Informative, Latent, Speaker
from gricean.core.randomness import seed

if TYPE_CHECKING:
    from gricean.text.interpreter import Interpreter as Interpreter
    from gricean.text.interpreter import interpret as interpret
    from gricean.text.reading import Reading as Reading
    from gricean.text.scenario import Scenario as Scenario

# Names that need more than NumPy, and so are imported on first use.
_LAZY = {
    "Interpreter": "text.interpreter",
    "Reading": "text.reading",
    "Scenario": "text.scenario",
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
    "models",
    "seed",
]
__all__ += _LAZY


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'gricean' has no attribute {name!r}")
    return getattr(import_module(f"gricean.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return __all__
