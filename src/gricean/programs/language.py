"""The primitives of probabilistic programs: `marginal`, `sample`, `factor`, `condition` and `observe`."""

import inspect
from collections.abc import Callable, Iterable
from functools import partial, wraps
from math import inf
from typing import Any, ParamSpec, overload

from gricean.core import randomness
from gricean.core.distribution import Distribution
from gricean.core.errors import ImpossibleError, InputError
from gricean.programs.choices import RandomChoice, as_options
from gricean.programs.generators import makes_generator, random_states
from gricean.programs.memo import contents, fingerprint
from gricean.programs.outcomes import KeyOrders
from gricean.programs.search import Enumeration, Work, running

P = ParamSpec("P")

MAX_PATHS = 2_000_000
TRIES = 3
"""Runs before a change in random state is blamed on the program: another thread may have caused one."""
RERUNS = 12
"""Reruns of a program that makes its own generator. If all agree, it is seeded, and so is harmless."""


@overload
def marginal(program: Callable[P, Any], /, *, most_paths: int = ...) -> Callable[P, Distribution]: ...
@overload
def marginal(*, most_paths: int) -> Callable[[Callable[P, Any]], Callable[P, Distribution]]: ...
def marginal(program: Callable[..., Any] | None = None, /, *, most_paths: int = MAX_PATHS) -> Any:
    """Turn `program` into a function that gives the exact distribution of its return value.

    >>> @marginal
    ... def larger_die(at_least):
    ...     dice = sample([1, 2, 3]), sample([1, 2, 3])
    ...     condition(sum(dice) >= at_least)
    ...     return max(dice)
    >>> round(larger_die(4)[3], 3)
    0.833

    A program that returns a dict has a variable for each key. Nested calls are memoised until the outermost
    call returns, so a later call sees any change to a global. `most_paths` limits the outermost call's work.
    """
    if program is None:
        return partial(marginal, most_paths=most_paths)
    signature = inspect.signature(program)
    name = getattr(program, "__name__", "program")
    # A program that is defined inside another reads that one's variables, which may change between calls.
    closure = getattr(program, "__closure__", None) if running.get() else None

    orders: KeyOrders = {}

    def solved(work: Work, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Distribution:
        enclosed = closure and tuple(map(contents, closure))
        key = (program, enclosed, fingerprint(kwargs) if kwargs else None, *map(fingerprint, args))
        found = work.memo.get(key)
        if found is None:
            arguments = signature.bind(*args, **kwargs).arguments
            enumeration = Enumeration(name, partial(program, *args, **kwargs), work, orders)
            found = enumeration.remember(key, arguments)
        if isinstance(found, InputError):
            raise found.with_traceback(None)
        return found

    @wraps(program)
    def distribution(*args: Any, **kwargs: Any) -> Distribution:
        if caller := running.get():
            return solved(caller.work, args, kwargs)
        for _ in range(TRIES):
            before, found = random_states(program), solved(Work(most_paths), args, kwargs)
            if random_states(program) == before:
                reruns = RERUNS if makes_generator(program) else 0
                if all(dict(solved(Work(most_paths), args, kwargs)) == dict(found) for _ in range(reruns)):
                    return found
                break
        raise InputError(
            f"The program {name} draws random numbers, so it has no exact result. Choose with g.sample, and "
            "not with random, numpy.random or a Distribution's sample method."
        )

    return distribution


def sample(options: Iterable[Any]) -> Any:
    """One of the `options`: a list (uniform), a dict of weights or a `Distribution`.

    Under `marginal`, each option is taken in turn. Elsewhere one is drawn at random; see `gricean.seed`.
    """
    options, search = as_options(options), running.get()
    return RandomChoice(options).draw(randomness.shared) if search is None else search.choose(options)


def factor(log_weight: float) -> None:
    """Multiply the weight of this path by exp(log_weight). With -inf, the path ends here."""
    if not (log_weight := float(log_weight)) < inf:
        hint = " 0 times -inf is NaN: rule the case out with condition() first." * (log_weight != inf)
        raise InputError(f"A factor must be a finite number or -inf, not {log_weight}.{hint}")
    _weigh(log_weight)


def condition(truth: object) -> None:
    """Keep this path only if `truth` holds. Otherwise the rest of the program is not run."""
    _weigh(0.0 if truth else -inf)


def observe(options: Iterable[Any], value: Any) -> None:
    """Weigh this path by the probability that `sample(options)` gives `value`."""
    if isinstance(options, Distribution):
        _weigh(float(options.log_prob(value)))
    else:
        _weigh(RandomChoice(as_options(options)).log_prob(value))


def _weigh(log_weight: float) -> None:
    if search := running.get():
        search.weigh(log_weight)
    elif log_weight:
        raise (ImpossibleError if log_weight == -inf else InputError)(
            "A single random run cannot respect factor, observe or a condition that fails. "
            "Draw with marginal(program)().sample()."
        )
