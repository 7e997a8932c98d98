"""The uncertainty of estimates: standard errors, intervals, and parameters that are not identified."""

from functools import cache
from math import inf, nan, sqrt
from statistics import NormalDist

import numpy as np
from scipy.optimize import brentq
from scipy.special import stdtrit

from gricean.core.errors import listing
from gricean.fitting.experiment import Experiment, Objective
from gricean.fitting.parameters import Parameters
from gricean.fitting.search import Optimum, descend
from gricean.fitting.shares import repeat_of

FLAT = 1e-6
"""A curvature below this, relative to that of each parameter alone, counts as zero."""
VAGUE = 1.0
"""Beyond this standard error, on the unconstrained scale, the likelihood is too far from normal to trust."""
MAX_PROFILED = 30


class Uncertainty:
    """Wald intervals on the unconstrained scale, or profile-likelihood ones if the error exceeds `VAGUE`."""

    def __init__(self, experiment: Experiment, optimum: Optimum, level: float) -> None:
        self._experiment, self._optimum = experiment, optimum
        parameters, objective = experiment.parameters, experiment.objective()
        self._scales = scales = parameters.scales(optimum.point)
        self._z = NormalDist().inv_cdf((1 + level) / 2)
        self.notes: list[str] = []

        hessian = _hessian(objective, optimum.point, scales)
        covariance, ridge, inert = _invert(hessian, 1e-11 * max(1.0, abs(optimum.loss)))
        gradient = scales * objective(optimum.point)[1]
        # A Newton step would gain half of gradient · covariance · gradient.
        self.converged = bool(optimum.finished and gradient @ covariance @ gradient < 2e-3)
        variances = naive = covariance.diagonal().clip(0)
        if experiment.has_shares and (scores := self._scores()) is not None:
            variances = len(scores) * (scores * scales @ covariance).var(axis=0, ddof=1)
            self._z = float(stdtrit(len(scores) - 1, (1 + level) / 2))
        self._inflation = np.sqrt(np.divide(variances, naive, out=np.ones_like(naive), where=naive > 0))
        self._errors = np.where(ridge | inert, inf, np.sqrt(variances))[: len(parameters.scalars)]
        self._ridge = [name for name, flat in zip(parameters.names, ridge, strict=False) if flat]
        self.estimates = tuple(
            (name, *self._row(n, ridge[n], inert[n])) for n, name in enumerate(parameters.names)
        )
        self._explain()

    @property
    def _parameters(self) -> Parameters:
        return self._experiment.parameters

    def profile(self, n: int) -> tuple[float, float]:
        """The values of the nth parameter that a likelihood-ratio test would not reject."""
        return self._value(n, self._limit(n, -1)), self._value(n, self._limit(n, +1))

    def _row(self, n: int, ridge: bool, inert: bool) -> tuple[float, float, float, float, str]:
        centre, error, scale = self._optimum.point[n], self._errors[n], self._scales[n]
        estimate, bounds = self._value(n, centre), self._parameters.scalars[n].bounds
        if not self.converged:
            return estimate, nan, nan, nan, "not converged"
        if ridge:
            return estimate, nan, *bounds, "unidentified"
        if error > VAGUE and len(self._errors) <= MAX_PROFILED:
            low, high = self.profile(n)
        else:
            low, high = (self._value(n, centre + side * self._z * error * scale) for side in (-1, 1))
        if (inert or error > 10) and (low, high) == bounds:
            return estimate, nan, low, high, "unidentified"
        if error > 10 and (low == bounds[0] or high == bounds[1]):
            return estimate, nan, low, high, "at its limit"
        slope = (self._value(n, centre + 1e-6 * scale) - self._value(n, centre - 1e-6 * scale)) / 2e-6
        return estimate, slope * error if error < inf else nan, low, high, ""

    def _value(self, n: int, coordinate: float) -> float:
        if abs(coordinate) == inf:
            return float(self._parameters.scalars[n].bounds[int(coordinate > 0)])
        point = self._optimum.point.copy()
        point[n] = coordinate
        with np.errstate(over="ignore"):
            return float(self._parameters.values(np, point)[n])

    def _limit(self, n: int, direction: int) -> float:
        centre, others = self._optimum.point[n], np.arange(self._parameters.size) != n
        objective, start = self._experiment.objective(), self._optimum.point.copy()
        stuck = np.flatnonzero(self._parameters.bounded & (self._errors > 10))
        start[stuck] = start[stuck].clip(-4, 4)  # so that a parameter at its limit can come back
        scales, search_bounds = self._parameters.scales(start)[others], self._parameters.search_bounds[others]

        if n in stuck and direction * centre > 4:  # the optimiser was already heading for this bound
            return direction * inf

        @cache
        def excess(distance: float) -> float:
            def held(rest: np.ndarray) -> tuple[float, np.ndarray]:
                loss, gradient = objective(np.insert(rest, n, centre + direction * distance))
                return loss, gradient[others]

            loss = descend(held, start[others], scales, search_bounds, 200, 1e-4).loss if distance else -inf
            critical = float(self._z * self._inflation[n])
            return sqrt(2 * min(max(loss - self._optimum.loss, 0.0), 1e3)) - critical

        near, far = 0.0, min(self._z * self._errors[n], 2.0) * self._scales[n] or 1e-9
        while excess(far) < 0:
            if far > abs(centre) + 20:
                return direction * inf
            near, far = far, 2 * far
        return float(centre + direction * brentq(excess, near, far, xtol=1e-3 * min(far, 1.0)))

    def _scores(self) -> np.ndarray | None:
        """Each participant's gradient, if there are several. Without names, each repeat counts as one.

        The likelihood of shares does not model their noise, so the variance is estimated from the spread of
        these gradients (the sandwich estimator). Student's t allows for there being few of them.
        """
        experiment = self._experiment
        named = all(table.participant in table.columns.frame for table in experiment.tables)
        person = experiment.person
        if not experiment.varying:
            repeats = np.concatenate([repeat_of(table.cell, table.option) for table in experiment.tables])
            person = experiment.groups(experiment.by)[0] if named else repeats
        if not person.any():
            self.notes.append(
                "The counts are not whole numbers, and one share for each condition cannot tell how sure "
                "it is. The intervals are those of a single choice. Give each participant's shares."
            )
            return None
        objectives = (experiment.objective(person == n) for n in range(person.max() + 1))
        return np.array([objective(self._optimum.point)[1] for objective in objectives])

    def _explain(self) -> None:
        if not self.converged:
            self.notes.append(
                "The fit did not converge. Raise steps=, or give other start= values or bounds."
            )
        notes = {row[-1] for row in self.estimates}
        names = {note: listing(row[0] for row in self.estimates if row[-1] == note) for note in notes}
        if "unidentified" in names:
            self.notes.append(
                f"The data cannot identify {names['unidentified']}: other values fit as well. "
                + f"Only a combination of {listing(self._ridge)} matters. " * (len(self._ridge) > 1)
                + "Fix one such parameter at a number, or add trials that tell them apart."
            )
        if "at its limit" in names:
            self.notes.append(
                f"The best fit puts {names['at its limit']} at a bound, or at infinity. "
                "Read the interval, which is one-sided, rather than the estimate."
            )


def _hessian(objective: Objective, point: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """The Hessian in units of `scales`, by central differences of the exact gradient, which is quicker than
    compiling second derivatives. A step is shortened until it is small relative to the likelihood's peak.
    """
    hessian = np.zeros((len(point), len(point)))
    for n, move in enumerate(np.diag(scales)):
        for step in 10.0 ** -np.arange(4, 14, 2):
            change = objective(point + step * move)[1] - objective(point - step * move)[1]
            hessian[n] = np.nan_to_num(scales * change / (2 * step), posinf=0, neginf=0)
            if abs(hessian[n, n]) * step**2 < 1e-3:
                break
    symmetric: np.ndarray = (hessian + hessian.T) / 2
    return symmetric


def _invert(hessian: np.ndarray, rounding: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pseudo-inverse, and two masks: parameters that trade off against others, and those of no effect."""
    inert = hessian.diagonal() < max(rounding, 1e-4)
    units = np.where(inert, 0.0, 1 / np.sqrt(np.where(inert, 1.0, hessian.diagonal())))
    curvatures, directions = np.linalg.eigh(hessian * np.outer(units, units) + np.diag(inert * 1.0))
    flat = curvatures < FLAT
    firm = directions[:, ~flat] * units[:, None]
    return firm / curvatures[~flat] @ firm.T, (directions[:, flat] ** 2).sum(axis=1) > 1e-4, inert
