"""Work out what a speaker means by Rational Speech Act reasoning."""

import re
from importlib import import_module
from pathlib import Path
from typing import Any

# The public names are listed in __init__.pyi. Each is imported on first use, so that a command starts at once
# and a model needs NumPy alone.
_STUB = Path(__file__).with_suffix(".pyi").read_text("utf-8")
_HOMES = {name: home for home, name in re.findall(r"from (\S+) import (\w+)", _STUB)}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if (home := _HOMES.get(name)) is None:
        raise AttributeError(f"module 'gricean' has no attribute {name!r}")
    if home == ".":
        return import_module(f".{name}", __name__)
    return globals().setdefault(name, getattr(import_module(home, __name__), name))


def __dir__() -> list[str]:
    return __all__
