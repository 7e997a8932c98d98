"""The methods of reading. A new one is a file with its listener, and a row in `METHODS`."""

import pkgutil
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from gricean.core.errors import InputError, needs_extra, unknown
from gricean.text.backends.language_model import labels
from gricean.text.settings import PRIORS, Settings, options_of

if TYPE_CHECKING:
    from gricean.text.backends.runtimes import Runtimes
    from gricean.text.reading import Reading
    from gricean.text.scenarios.scenario import Scenario

ENTAILMENT_MODEL, LANGUAGE_MODEL = "an entailment model", "a language model"


class Listener(Protocol):
    """Anything that reads scenarios. `Interpreter` and `evaluate` take one in place of a method's name.

    It may have a `name`, for results, and a `batch_size`, the most scenarios that it gets at once (32).
    """

    def read(self, scenarios: Sequence["Scenario"]) -> Sequence["Reading"]:
        """Return a `Reading` for each of `scenarios`, in order. Raise `InputError` to refuse one."""


@dataclass(frozen=True)
class Method:
    """A way of reading scenarios.

    Args:
        name: What users call it.
        listener: "module:Class", a class that is built from the settings and the runtimes; or a listener.
        model: The kind of model that the setting `model` names.
        settings: The settings that it uses, besides those that say where its model runs.
        priors: The priors that `without` can leave out.
        needs_candidates: Whether it only chooses among given meanings.
        depths: The depths at which `evaluate` compares it with others. Alone, it runs at the last.
    """

    name: str
    listener: str | Listener
    model: str = ""
    settings: tuple[str, ...] = ()
    priors: tuple[str, ...] = ()
    needs_candidates: bool = False
    depths: tuple[int | None, ...] = (None,)

    def build(self, settings: Settings, runtimes: "Runtimes") -> Listener:
        """Its listener. The module is imported only now, since it may load PyTorch."""
        if not isinstance(self.listener, str):
            return self.listener
        with needs_extra("text"):
            listener: Listener = pkgutil.resolve_name(self.listener)(settings, runtimes)
        return listener

    def require(self, scenario: "Scenario") -> None:
        """Refuse, before any model loads, a scenario that it cannot read."""
        if self.needs_candidates and not scenario.meanings:
            problem = f"the method {self.name!r} chooses among candidates, and none is given."
            raise InputError(f"meanings: {problem}")
        if self.model == LANGUAGE_MODEL:
            labels(len(scenario.meanings))  # raises if there are more options than labels


_GROUNDED, _PROMPTED = "gricean.text.grounded.", "gricean.text.prompted.listeners:"
_ASKING = ("server", "prompts", "orders")
_REASONING = (*_ASKING, "depth", "alternatives", "alternatives_from", "alternatives_model")
_CLUSTERING = (*_REASONING, "clusters")
_PARAPHRASING = ("weights", "depth", "strategy_only", "paraphrase", "generator")

_ROWS = [
    Method("grounded", f"{_GROUNDED}listener:GroundedListener", ENTAILMENT_MODEL, _PARAPHRASING, ("prior",)),
    Method("entailment", f"{_GROUNDED}entailment_baseline:Entailment", ENTAILMENT_MODEL, ("strategy_only",)),
    Method("prior", f"{_GROUNDED}prior_baseline:PriorOnly", ENTAILMENT_MODEL, ("weights",), ("prior",), True),
    Method("direct", f"{_PROMPTED}Direct", LANGUAGE_MODEL, (*_ASKING, "alternatives_model"), (), True),
    Method("rsa", f"{_PROMPTED}Rsa", LANGUAGE_MODEL, _REASONING, PRIORS, True, (0, 1)),
    Method("rsa2", f"{_PROMPTED}Rsa2", LANGUAGE_MODEL, _REASONING, PRIORS, True, (0, 1)),
    Method("rsa2-argmax", f"{_PROMPTED}Rsa2Argmax", LANGUAGE_MODEL, _REASONING, PRIORS, True, (0, 1)),
    Method("clusters", f"{_PROMPTED}Clusters", LANGUAGE_MODEL, _CLUSTERING, PRIORS, True, (0, 1)),
]
METHODS = {method.name: method for method in _ROWS}


def method_of(choice: str | Listener | Method) -> Method:
    """The method of this name, or one made of a user's own listener."""
    if isinstance(choice, Method):
        return choice
    if isinstance(choice, str):
        if choice not in METHODS:
            raise unknown("method", choice, METHODS)
        return METHODS[choice]
    if isinstance(choice, type) or not callable(getattr(choice, "read", None)):
        raise InputError(f"A method is a name, or an object with read(scenarios), not {choice!r:.60}.")
    return Method(str(getattr(choice, "name", type(choice).__name__)), choice)


def check_used(settings: Settings, methods: Sequence[Method]) -> None:
    """Refuse a strict setting that none of these methods uses, and warn of an ablation that none has."""
    for name, option in options_of(Settings).items():
        if option.strict and settings.get(name) and not any(name in each.settings for each in methods):
            users = ", ".join(each.name for each in METHODS.values() if name in each.settings)
            raise InputError(f"{name.replace('_', '-')} applies to the methods {users} only.")
    for prior in settings["without"]:
        if not any(prior in each.priors for each in methods):
            names = ", ".join(each.name for each in methods)
            warnings.warn(f"There is no {prior} to leave out of {names}.", stacklevel=1)
