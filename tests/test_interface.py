"""What holds for the package as a whole: its names, its signatures, and Python beside the command line."""

import ast
import inspect
import re
from collections import Counter
from pathlib import Path

import pytest
import typer

import gricean as g
from gricean.cli import app

OPEN_ENDED = {"given", "values", "derived", "layout", "columns", "fields"}
"""Keywords that are the user's own names: a model's variables, or a scenario's further fields."""


def public_functions():
    for name in g.__all__:
        if callable(value := getattr(g, name)) and not (
            isinstance(value, type) and issubclass(value, Exception)
        ):
            yield from [] if name == "Listener" else [(name, value)]
            for method, function in vars(value).items() if isinstance(value, type) else ():
                if inspect.isfunction(function) and not method.startswith(("_", "model_")):
                    yield f"{name}.{method}", function


def test_no_two_classes_share_a_name():
    trees = (ast.parse(file.read_text()) for file in Path(g.__file__).parent.rglob("*.py"))
    names = Counter(node.name for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []
    assert "Interpreter" in names


@pytest.mark.parametrize(("name", "function"), list(public_functions()), ids=dict(public_functions()))
def test_every_argument_of_a_public_function_is_named_and_described(name, function):
    text = inspect.getdoc(function) or ""
    for parameter in inspect.signature(function).parameters.values():
        assert parameter.kind != parameter.VAR_KEYWORD or parameter.name in OPEN_ENDED
        assert parameter.name == "self" or re.search(rf"\b{parameter.name}\b", text), parameter.name
    assert text


@pytest.mark.parametrize(
    ("command", "functions"),
    [
        ("interpret", [g.interpret, g.Interpreter.stream]),
        ("annotate", [g.annotate]),
        ("evaluate", [g.evaluate]),
        ("train", [g.train]),
    ],
)
def test_python_takes_every_option_of_the_command_line(command, functions):
    options = {parameter.name for parameter in typer.main.get_command(app).commands[command].params}
    keywords = {name for function in functions for name in inspect.signature(function).parameters}
    assert options - keywords <= {"file", "files", "meaning", "format", "output", "report"}
    assert "columns" in options
