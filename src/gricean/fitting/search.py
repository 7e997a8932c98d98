"""Finding the point of maximum likelihood."""

from dataclasses import dataclass
from math import inf, isfinite

import numpy as np
from scipy.optimize import minimize

from gricean.core.errors import InputError
from gricean.fitting.experiment import Objective
from gricean.fitting.parameters import Parameters


@dataclass(frozen=True)
class Optimum:
    point: np.ndarray
    loss: float
    finished: bool
    """Whether the search stopped by itself, rather than for want of steps."""


@dataclass(frozen=True)
class Search:
    """L-BFGS from the declared starting values, and from `starts - 1` random ones around them."""

    starts: int
    steps: int
    seed: int

    def __post_init__(self) -> None:
        for name, least in [("starts", 1), ("steps", 1), ("seed", 0)]:
            if not (isinstance(value := getattr(self, name), int | np.integer) and value >= least):
                raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")

    def run(self, objective: Objective, parameters: Parameters) -> Optimum:
        random = np.random.default_rng(self.seed)
        best = descend(objective, parameters.start(random), self.steps)
        for _ in range(self.starts - 1):
            other = descend(objective, parameters.start(random, jitter=1.0), self.steps)
            best = other if other.loss < best.loss - 1e-6 else best
        return best


def descend(objective: Objective, start: np.ndarray, steps: int, tolerance: float = 1e-7) -> Optimum:
    """The minimum nearest to `start`."""
    first = objective(start)[0]
    if not (isfinite(first) and start.size):
        return Optimum(start, first if isfinite(first) else inf, finished=not start.size)

    def walled(point: np.ndarray) -> tuple[float, np.ndarray]:
        """An undefined point looks like high ground, from which the line search backs off."""
        loss, gradient = objective(point)
        if isfinite(loss) and np.isfinite(gradient).all():
            return loss, gradient
        return first + abs(first) + 1, np.zeros_like(point)

    options = {"maxiter": steps, "maxfun": 20 * steps, "maxcor": 30, "ftol": tolerance**2, "gtol": tolerance}
    found = minimize(walled, start, jac=True, method="L-BFGS-B", options=options)
    return Optimum(found.x, objective(found.x)[0], finished=found.status != 1)
