"""Chooses the runtime for each kind of model, and keeps what is loaded, so that listeners share it."""

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, TypeVar, cast

from gricean.core.errors import needs_extra
from gricean.text.backends.cache import Cache
from gricean.text.backends.language_model import DEFAULT_MODEL, REVISIONS, LanguageModel
from gricean.text.settings import Name, Settings

if TYPE_CHECKING:
    from gricean.text.backends.causal import LocalModel
    from gricean.text.backends.pair_model import PairModel
    from gricean.text.backends.weights import Weights

Backend = TypeVar("Backend")


class Runtimes:
    """A cache of scores, and one instance of each model however many listeners ask for it."""

    def __init__(self, persistent: bool) -> None:
        self.cache = Cache(persistent)
        self._loaded: dict[Hashable, Any] = {}

    def shared(self, build: Callable[..., Backend], *arguments: object) -> Backend:
        """`build(*arguments)`, called the first time only."""
        if (key := (build, arguments)) not in self._loaded:
            self._loaded[key] = build(*arguments)
        return cast(Backend, self._loaded[key])

    def pair_model(self, settings: Settings, weights: "Weights | None" = None) -> "PairModel":
        """The entailment model, with these weights or as it was published."""
        with needs_extra("text"):
            from gricean.text.backends.entailment import EntailmentModel

        name, device, precision = settings["model"], settings["device"], settings["precision"]
        return self.shared(EntailmentModel, name, device, precision, weights)

    def local_model(self, settings: Settings, name: Name) -> "LocalModel":
        """A language model on this machine."""
        with needs_extra("text"):
            from gricean.text.backends.causal import LocalModel

        name = str(name or DEFAULT_MODEL)
        return self.shared(LocalModel, name, settings["device"], settings["precision"], REVISIONS.get(name))

    def language_model(self, settings: Settings, other: Name = None) -> LanguageModel:
        """The model `other`, or else the settings' own. It runs on the server, unless that lacks `other`."""
        if settings["server"]:
            from gricean.text.backends.http_client import Server
            from gricean.text.backends.remote_model import RemoteModel

            server = self.shared(Server, settings["server"])
            if other is None or other in server.models:
                return self.shared(RemoteModel, server, other or settings["model"])
        return self.local_model(settings, other or settings["model"])
