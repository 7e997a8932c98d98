"""Where a model comes from, and where and in what precision it runs."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from huggingface_hub.utils.tqdm import are_progress_bars_disabled, enable_progress_bars

from gricean.core.errors import GriceanError, InputError, listing, unknown
from gricean.text.backends.hub import download, summary

PRECISIONS = {"float32": torch.float32, "bfloat16": torch.bfloat16}


def choose_device(name: str | None) -> torch.device:
    """The named device, or else CUDA, MPS or the CPU: the first that is present."""
    present = {"cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available()), "cpu": 1}
    kinds = [kind for kind, count in present.items() if count]
    if name is None:
        return torch.device(kinds[0])
    parts = re.fullmatch(r"(cuda|mps|cpu)(?::(0|[1-9][0-9]*))?", name)
    if parts is None:
        raise unknown("device", name, present)
    if int(parts[2] or 0) >= present[parts[1]]:
        raise InputError(f"PyTorch finds no device {name!r} on this machine, only {listing(kinds)}.")
    return torch.device(name)


def choose_precision(device: torch.device, name: str | None) -> torch.dtype:
    """The named precision, or else bfloat16 on a processor with instructions for it and float32 on others."""
    if name is not None:
        if name not in PRECISIONS:
            raise unknown("precision", name, PRECISIONS)
        return PRECISIONS[name]
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device) >= (8, 0)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


class Checkpoint:
    """A model on the Hugging Face hub or in a folder. Nothing is read until it is needed.

    Weights come from safetensors files only, and code that comes with a model is never run.
    """

    def __init__(self, name: str, revision: str | None = None) -> None:
        self.name = name
        self._revision = revision
        folder = Path(name).expanduser()
        self._folder = folder.resolve() if folder.is_dir() else None

    @cached_property
    def identity(self) -> str:
        """A string that changes whenever the weights do, or the libraries that make the tokens."""
        libraries = " ".join(map(version, ("transformers", "tokenizers")))
        if self._folder is None:
            return f"{self.name}@{self.commit} {libraries}"
        files = sorted(file for file in self._folder.iterdir() if file.is_file())
        state = [
            (file.name, (stat := file.stat()).st_size, stat.st_mtime_ns, stat.st_ctime_ns) for file in files
        ]
        return f"{self._folder}@{hashlib.sha256(repr(state).encode()).hexdigest()} {libraries}"

    @cached_property
    def commit(self) -> str | None:
        """The hub commit that every file is read from. A folder has none."""
        if self._folder is not None:
            return None
        if self._revision is not None and re.fullmatch("[0-9a-f]{40}", self._revision):
            return self._revision
        return Path(download(self.name, "config.json", self._revision)).parent.name

    @cached_property
    def config(self) -> Any:
        from transformers import AutoConfig

        return self._read(AutoConfig)

    @cached_property
    def tokenizer(self) -> Any:
        from transformers import AutoTokenizer

        tokenizer = self._read(AutoTokenizer)
        if len(tokenizer) <= len(tokenizer.added_tokens_decoder) + 1:
            raise GriceanError(f"Cannot load the model {self.name!r}: it has no tokenizer files.")
        return tokenizer

    def load(self, auto_class: Any, device: torch.device, dtype: torch.dtype | None, **options: Any) -> Any:
        """The model as a class of transformers, ready for inference. `from_pretrained` gets `options`."""
        # Left to config.json, these could name a kernel to download and run.
        options = {"attn_implementation": None, "experts_implementation": None, **options}
        model, report = self._read(
            auto_class, use_safetensors=True, dtype=dtype, output_loading_info=True, **options
        )
        if missing := sorted(report["missing_keys"]):  # transformers fills these with random numbers
            raise GriceanError(
                f"Cannot load the model {self.name!r} as {type(model).__name__}: it has no weights for "
                f"{listing(missing, most=3)}. It was probably made for another task."
            )
        with self._reporting():
            return model.to(device).eval().requires_grad_(False)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """Quieten transformers, and turn whatever goes wrong in loading into one message."""
        logging: Any = import_module("transformers.utils.logging")
        verbosity = logging.get_verbosity()
        bars = logging.is_progress_bar_enabled() and not are_progress_bars_disabled()
        logging.set_verbosity(logging.CRITICAL)
        if bars:
            logging.disable_progress_bar()
            enable_progress_bars()  # keep the hub's bars, so that a large download shows progress
        try:
            yield
        except GriceanError:
            raise
        except Exception as error:
            raise GriceanError(f"Cannot load the model {self.name!r}: {summary(error)}") from error
        finally:
            logging.set_verbosity(verbosity)
            if bars:
                logging.enable_progress_bar()

    def _read(self, kind: Any, **options: Any) -> Any:
        source = str(self._folder or self.name)
        with self._reporting():
            return kind.from_pretrained(source, revision=self.commit, trust_remote_code=False, **options)
