"""Finding the point of maximum likelihood."""

from collections.abc import Collection
from dataclasses import dataclass
from math import inf, isfinite

import numpy as np
from scipy.optimize import Bounds, minimize

from gricean.core.errors import InputError
from gricean.fitting.likelihood.marginal import Objective
from gricean.fitting.parameters.coordinates import Parameters

MAX_SCANNED = 30
MAX_RESTARTS = 5
MAX_STUMBLES = 5
MAX_MOVE = 2.0
GAIN = 1e-6
"""A smaller rise in the log-likelihood does not count as an improvement."""


@dataclass(frozen=True)
class Optimum:
    point: np.ndarray
    loss: float
    finished: bool
    """Whether the optimiser stopped by itself, rather than running out of steps."""
    covariance: np.ndarray | None = None
    """The inverse curvature, as far as the search learned it."""
    stalled: bool = False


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

    def run(self, objective: Objective, parameters: Parameters, idle: Collection[int] = ()) -> Optimum:
        """`idle` lists parameters that the objective ignores. With any, this is only a first guess."""

        def search(start: np.ndarray) -> Optimum:
            scales, tolerance = parameters.scales(start), 1e-3 if len(idle) else 1e-7
            return descend(objective, start, scales, parameters.search_bounds, self.steps, tolerance)

        random = np.random.default_rng(self.seed)
        best = search(parameters.start(random))
        for number in range(1, self.starts):
            start = parameters.start(random, jitter=float(number > 1), anywhere=number % 2 == 0)
            other = search(scan(objective, parameters, start, idle) if number == 1 else start)
            best = other if other.loss < best.loss - GAIN else best
        for _ in range(MAX_RESTARTS * best.finished):
            if np.array_equal(start := scan(objective, parameters, best.point, idle), best.point):
                break
            best = search(start)
        return best


def scan(
    objective: Objective, parameters: Parameters, point: np.ndarray, idle: Collection[int]
) -> np.ndarray:
    """The point after each scalar in turn has moved to the best of its `landmarks`, if that is better."""
    lowest = objective(point)[0]
    cells_last = sorted(range(len(parameters.names)), key=lambda n: parameters.names[n].endswith("]"))
    for n in [n for n in cells_last if n not in idle][:MAX_SCANNED]:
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


def approach(
    objective: Objective,
    start: np.ndarray,
    covariance: np.ndarray,
    search_bounds: np.ndarray,
    steps: int,
    tolerance: float = 1e-4,
    patient: bool = True,
) -> Optimum:
    """The local minimum from `start` by BFGS, for a costly objective whose inverse curvature is about known.

    It ends when the next step, in standard errors, has a square below `tolerance`. Unlike a small gradient,
    that tells a parameter that has reached a bound from one that is still on its way there. It stalls
    after `MAX_STUMBLES` failed steps, as on the jumps that Laplace's approximation has where a group has two
    modes. If it is `patient`, each good gain in between forgives those.
    """
    first_guess, stumbles = covariance, 0
    point, (loss, gradient) = start, objective(start)
    if not (isfinite(loss) and np.isfinite(gradient).all()):
        return Optimum(start, inf, finished=False, covariance=covariance)
    for _ in range(steps):
        step = np.clip(point - covariance @ gradient, *search_bounds.T) - point
        if -(gradient @ step) < tolerance:
            return Optimum(point, loss, True, covariance)
        step *= min(1, MAX_MOVE / abs(step).max())
        while True:
            (reached, slope), promised = objective(point + step), -(gradient @ step)
            if reached <= loss - 1e-4 * promised and np.isfinite(slope).all():
                break
            if (stumbles := stumbles + 1) > MAX_STUMBLES:
                return Optimum(point, loss, True, first_guess, stalled=True)
            step *= np.clip(np.nan_to_num(promised / (2 * (reached - loss + promised))), 0.1, 0.5)
        stumbles *= not (patient and loss - reached > 1)
        if (bend := step @ (change := slope - gradient)) > 1e-3 * promised:
            projection = np.eye(len(step)) - np.outer(step, change) / bend
            covariance = projection @ covariance @ projection.T + np.outer(step, step) / bend
        else:  # downhill without a bend, so take longer steps this way
            covariance = covariance + 2 * np.outer(step, step) / promised
        point, loss, gradient = point + step, reached, slope
    return Optimum(point, loss, False, covariance)
