"""Keywords that several functions share are declared once, and shown in each one's signature and help."""

import inspect
import re
import textwrap
from collections.abc import Callable, Mapping
from inspect import Parameter
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])
Keywords = Mapping[str, tuple[Parameter, str]]
"""By name, each keyword and its description."""


def keywords_of(source: Callable[..., Any]) -> Keywords:
    """A class's optional arguments, as the Args section of its docstring describes them."""
    parameters = inspect.signature(source).parameters
    entries = re.findall(r"^    (\w+): (.*(?:\n {8}.*)*)", inspect.getdoc(source) or "", re.MULTILINE)
    optional = ((name, text) for name, text in entries if parameters[name].default is not Parameter.empty)
    return {name: (parameters[name], " ".join(text.split())) for name, text in optional}


def spelled_out(*groups: Keywords, keep_open: bool = False) -> Callable[[Function], Function]:
    """Show these keywords in place of a function's `**`, or before it, and add them to its Args section."""

    def decorate(target: Function) -> Function:
        function: Any = vars(target)["__init__"] if isinstance(target, type) else target
        signature = inspect.signature(function)
        *own, rest = signature.parameters.values()
        added = {name: x for group in groups for name, x in group.items() if name not in signature.parameters}
        keywords = [parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter, _ in added.values()]
        function.__signature__ = signature.replace(parameters=[*own, *keywords, *[rest] * keep_open])
        head, mark, tail = (inspect.getdoc(target) or "").partition("\n\nReturns:")
        indents = {"initial_indent": " " * 4, "subsequent_indent": " " * 8}
        lines = (textwrap.fill(f"{name}: {text}", 106, **indents) for name, (_, text) in added.items())  # type: ignore[arg-type]
        target.__doc__ = "\n".join([head, *lines]) + mark + tail
        return target

    return decorate
