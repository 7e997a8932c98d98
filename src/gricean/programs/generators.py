"""Detecting that a program draws random numbers of its own, which exact enumeration cannot follow."""

import random
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from gricean.core import randomness

MAKERS = {"default_rng", "Generator", "RandomState", "Random", "SystemRandom", "secrets", "urandom"}


def makes_generator(program: Callable[..., Any]) -> bool:
    """Whether the program names a source of random numbers whose state cannot be watched from outside."""
    return not MAKERS.isdisjoint(getattr(getattr(program, "__code__", None), "co_names", ()))


def random_states(program: Callable[..., Any]) -> list[Any]:
    """The state of the global generators, and of any that the program names. A draw changes it."""
    names = getattr(getattr(program, "__code__", None), "co_names", ())
    reached = [*map(getattr(program, "__globals__", {}).get, names)]
    for cell in getattr(program, "__closure__", None) or ():
        with suppress(ValueError):  # not assigned yet
            reached.append(cell.cell_contents)
    states: list[Any] = [random.getstate(), randomness.shared.getstate()]
    states += [each.getstate() for each in reached if type(each) is random.Random]
    if "numpy.random" in sys.modules:
        legacy: list[Any] = [np.random, *(x for x in reached if isinstance(x, np.random.RandomState))]
        states += [(state[1].tobytes(), *state[2:]) for state in (x.get_state() for x in legacy)]
        states += [repr(x.bit_generator.state) for x in reached if isinstance(x, np.random.Generator)]
    return states
