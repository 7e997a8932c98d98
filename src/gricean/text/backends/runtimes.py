"""Chooses the runtime for each kind of model, and keeps what is loaded, so that listeners share it."""

import shutil
from collections.abc import Callable, Hashable
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, TypeVar, cast

from gricean.core.errors import InputError, needs_extra
from gricean.text.backends import pair_model
from gricean.text.backends.cache import Cache
from gricean.text.backends.language_model import DEFAULT_MODEL, REVISIONS, LanguageModel
from gricean.text.settings import Name, Settings

if TYPE_CHECKING:
    from gricean.text.backends.causal import LocalModel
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

    def pair_model(self, settings: Settings, weights: "Weights | None" = None) -> pair_model.PairModel:
        """The entailment model, with these weights or as it was published."""
        name, device, precision = settings["model"], settings["device"], settings["precision"]
        if self.shared(_suits_onnx, name, device, precision):
            from gricean.text.backends.quantised import QuantisedModel, QuantisedNetwork

            return self.shared(QuantisedModel, self.shared(QuantisedNetwork), weights)
        with needs_extra("text"):
            from gricean.text.backends.entailment import EntailmentModel

        return self.shared(EntailmentModel, name, device, precision, weights)

    def local_model(self, settings: Settings, name: Name) -> "LocalModel":
        """A language model on this machine."""
        with needs_extra("text"):
            from gricean.text.backends.causal import LocalModel

        name = str(name or DEFAULT_MODEL)
        precision = None if settings["precision"] == "int8" else settings["precision"]
        return self.shared(LocalModel, name, settings["device"], precision, REVISIONS.get(name))

    def language_model(self, settings: Settings, other: Name = None) -> LanguageModel:
        """The model `other`, or else the settings' own. It runs on the server, unless that lacks `other`."""
        if settings["server"]:
            from gricean.text.backends.http_client import Server
            from gricean.text.backends.remote_model import RemoteModel

            server = self.shared(Server, settings["server"])
            if other is None or other in server.models:
                return self.shared(RemoteModel, server, other or settings["model"])
        return self.local_model(settings, other or settings["model"])


def _suits_onnx(name: Name, device: str | None, precision: str | None) -> bool:
    """Whether the default model is wanted on the processor, in no precision that only PyTorch has."""
    is_default = name in (None, pair_model.DEFAULT_MODEL) and device in (None, "cpu")
    if precision == "int8" and not is_default:
        raise InputError("The precision int8 is for the default model, on the processor.")
    if precision or not is_default:
        return precision == "int8"
    if device is None and shutil.which("nvidia-smi") and find_spec("torch") and find_spec("transformers"):
        import torch  # takes seconds, so only where a GPU is likely

        return not torch.cuda.is_available()
    return True
