"""Exact enumeration: run a program once for every path through its choices."""

import random
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import count
from math import comb, inf, log, prod
from numbers import Real
from typing import Any

from gricean.core.distribution import Distribution
from gricean.core.errors import ImpossibleError, InputError
from gricean.core.table import Axis
from gricean.programs.choices import RandomChoice
from gricean.programs.outcomes import KeyOrders, Outcomes

PATHS_PER_CALL = 20
"""How many paths a nested call counts as, towards the limit: roughly its cost in time."""
MAX_CHOICES = 1_000
MAX_FACTORS = 1_000_000
"""Limits for a single path, which stop a program that never ends."""
PROBE_AFTER = 2_000
PROBES = 32
SHOWN = (str, int, tuple, Real)
"""The kinds of argument that are short enough for a title or a message."""


class RuledOut(BaseException):
    """Ends a path of weight zero. It is not an `Exception`, so a program's own handlers do not catch it."""


@dataclass
class Work:
    """What one outermost call shares with the calls inside it."""

    most_paths: int
    paths: int = 0
    memo: dict[Hashable, Distribution | InputError] = field(default_factory=dict)


class Enumeration:
    """A depth-first walk over a program's paths. Each run replays the `trail` of choices, then extends it."""

    def __init__(self, name: str, program: Callable[[], Any], work: Work, orders: KeyOrders) -> None:
        self.name, self.program, self.work, self.orders = name, program, work, orders
        self.trail: list[RandomChoice] = []
        self.dice: random.Random | None = None
        self.choices, self.factors, self.score = 0, 0, 0.0
        self.cause: ImpossibleError | None = None

    def remember(self, key: Hashable, arguments: Mapping[str, Any]) -> Distribution | InputError:
        """The program's distribution, or why it has none, which is also put in the memo under `key`."""
        memo, token = self.work.memo, running.set(self)
        memo[key] = InputError(f"The program {self.name} needs its own result, so it would never end.")
        found: Distribution | InputError
        try:
            found = self._enumerate(arguments)
        except ImpossibleError as error:
            found = error
        except RecursionError:
            raise InputError(
                f"The calls of {self.name} are nested too deeply. Does the recursion always end? "
                "If it does, raise Python's limit with sys.setrecursionlimit."
            ) from None
        finally:
            running.reset(token)
            del memo[key]
        memo[key] = found
        return found

    def _enumerate(self, arguments: Mapping[str, Any]) -> Distribution:
        outcomes = Outcomes(self.name, self.orders)
        self._spend(PATHS_PER_CALL if len(self.work.memo) > 1 else 1)
        for paths in count(1):
            try:
                value = self._run()
            except RuledOut:
                pass
            except ImpossibleError as error:  # a nested call has no result, so this path cannot happen
                self.cause = error
            else:
                outcomes.add(value, self.score, self.trail)
            if not self._advance():
                break
            self._spend(1)
            if paths == PROBE_AFTER:
                self._probe()
        shown = {key: value for key, value in arguments.items() if isinstance(value, SHOWN)}
        if not outcomes.scores:
            call = f"{self.name}({', '.join(f'{key}={value!r}' for key, value in shown.items())})"
            raise ImpossibleError(f"{call} is undefined: every path has weight zero.") from self.cause
        return outcomes.distribution({Axis(key, (value,)): 0 for key, value in shown.items()})

    def choose(self, options: Any) -> Any:
        place, trail = self.choices, self.trail
        choice = trail[place] if place < len(trail) else self._branch(options)
        if len(options) != len(choice.labels):
            raise self._unrepeatable()
        self.choices = place + 1
        self.score += choice.logs[choice.taken]
        # A list's options are this run's own objects, which the program is free to change.
        labels = options if choice.is_listed else choice.labels
        choice.label = label = labels[choice.positions[choice.taken]]
        return label

    def weigh(self, log_weight: float) -> None:
        if log_weight == -inf:
            raise RuledOut
        self.score += log_weight
        self.factors += 1
        if self.factors > MAX_FACTORS:
            raise self._endless(f"{MAX_FACTORS:,} factors")

    def _branch(self, options: Any) -> RandomChoice:
        if len(self.trail) == MAX_CHOICES:
            raise self._endless(f"{MAX_CHOICES:,} choices")
        self.trail.append(choice := RandomChoice(options))
        if len(choice.positions) > self.work.most_paths:
            raise self._too_many()
        if self.dice:
            choice.taken = self.dice.randrange(len(choice.positions))
        return choice

    def _run(self) -> Any:
        self.choices, self.factors, self.score = 0, 0, 0.0
        return self.program()

    def _advance(self) -> bool:
        """Move to the next path, if there is one."""
        trail = self.trail
        if self.choices < len(trail):
            raise self._unrepeatable()
        while trail:
            last = trail[-1]
            last.taken += 1
            if last.taken < len(last.logs):
                return True
            trail.pop()
        return False

    def _spend(self, paths: int) -> None:
        self.work.paths += paths
        if self.work.paths > self.work.most_paths:
            raise self._too_many()

    def _probe(self) -> None:
        """Estimate the number of paths from random runs, and fail early if it is far over the limit.

        The product of the branchings along a random path has the number of paths as its mean (Knuth). So
        within the limit, Markov's inequality bounds the chance that k of n such products reach x by
        comb(n, k) · (limit / x)^k. The program is refused if that is below 1e-9 for some k.
        """
        trail, self.dice, products = self.trail, random.Random(0), []
        for _ in range(PROBES):
            self.trail = []
            with suppress(RuledOut, ImpossibleError):
                self._run()
            products.append(prod(len(choice.positions) for choice in self.trail))
        for k, x in enumerate(sorted(products, reverse=True), 1):
            if log(comb(PROBES, k)) + k * (log(self.work.most_paths) - log(x)) < log(1e-9):
                raise self._too_many()
        self.trail, self.dice = trail, None

    def _too_many(self) -> InputError:
        return InputError(
            f"The program {self.name} has too many paths: the limit is {self.work.most_paths:,}, nested "
            "calls included. Split it into nested programs, use a Model, or raise marginal's most_paths."
        )

    def _endless(self, limit: str) -> InputError:
        return InputError(f"A path through {self.name} has over {limit}. Does the program always end?")

    def _unrepeatable(self) -> InputError:
        return InputError(
            f"The program {self.name} took another course after the same choices. "
            "All of its randomness must come from sample, and it must not change what it depends on."
        )


running: ContextVar[Enumeration | None] = ContextVar("running", default=None)
