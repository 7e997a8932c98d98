"""Finding the point of maximum likelihood."""

from dataclasses import dataclass
from math import inf, isfinite

import numpy as np
from scipy.optimize import Bounds, minimize

from gricean.core.errors import InputError
from gricean.fitting.experiment import Objective
from gricean.fitting.parameters import Parameters

MAX_SCANNED = 30
MAX_RESTARTS = 5
GAIN = 1e-6
"""A smaller rise in the log-likelihood does not count as an improvement."""


@dataclass(frozen=True)
class Optimum:
    point: np.ndarray
    loss: float
    finished: bool
    """Whether the optimiser stopped by itself, rather than running out of steps."""


@dataclass(frozen=True)
class Optimiser:
    """L-BFGS from several starts: the declared values, the best of a `scan` from there, and random ones.

    L-BFGS also stops on plateaus, so the best result is scanned for a better point to restart from.
    """

    starts: int
    steps: int
    seed: int

    def __post_init__(self) -> None:
        for name, least in [("starts", 1), ("steps", 1), ("seed", 0)]:
            if not (isinstance(value := getattr(self, name), int | np.integer) and value >= least):
                raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")

    def run(self, objective: Objective, parameters: Parameters) -> Optimum:
        def search(start: np.ndarray) -> Optimum:
            return descend(objective, start, parameters.scales(start), parameters.search_bounds, self.steps)

        random = np.random.default_rng(self.seed)
        best = search(parameters.start(random))
        for number in range(1, self.starts):
            start = parameters.start(random, jitter=float(number > 1), anywhere=number % 2 == 0)
            other = search(scan(objective, parameters, start) if number == 1 else start)
            best = other if other.loss < best.loss - GAIN else best
        for _ in range(MAX_RESTARTS * best.finished):
            if np.array_equal(start := scan(objective, parameters, best.point), best.point):
                break
            best = search(start)
        return best


def scan(objective: Objective, parameters: Parameters, point: np.ndarray) -> np.ndarray:
    """The point after each scalar in turn has moved to the best of its `landmarks`, if that is better."""
    lowest = objective(point)[0]
    cells_last = sorted(range(len(parameters.names)), key=lambda n: parameters.names[n].endswith("]"))
    for n in cells_last[:MAX_SCANNED]:
        for coordinate in parameters.landmarks(n):
            other = np.concatenate([point[:n], [coordinate], point[n + 1 :]])
            if (loss := objective(other)[0]) < lowest - GAIN:
                point, lowest = other, loss
    return point


def descend(
    objective: Objective,
    start: np.ndarray,
    scales: np.ndarray,
    search_bounds: np.ndarray,
    steps: int,
    tolerance: float = 1e-7,
) -> Optimum:
    """The local minimum from `start`, within `search_bounds`. Steps are in units of `scales`."""
    first = objective(start)[0]
    if not (isfinite(first) and start.size):
        return Optimum(start, first if isfinite(first) else inf, finished=not start.size)

    def scaled(move: np.ndarray) -> tuple[float, np.ndarray]:
        """The loss and gradient. An undefined point gets a high loss, so that the line search backs off."""
        loss, gradient = objective(start + scales * move)
        if isfinite(loss) and np.isfinite(gradient).all():
            return loss, scales * gradient
        return first + abs(first) + 1, np.zeros_like(move)

    options = {"maxiter": steps, "maxfun": 20 * steps, "maxcor": 30, "ftol": tolerance**2, "gtol": tolerance}
    bounds = Bounds(*(search_bounds.T - start) / scales)
    found = minimize(scaled, 0 * start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    end = start + scales * found.x
    return Optimum(end, objective(end)[0], finished=found.status != 1)
