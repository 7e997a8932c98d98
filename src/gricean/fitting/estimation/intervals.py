"""The uncertainty of estimates: standard errors, intervals, and parameters that are not identified."""

from dataclasses import replace
from math import inf, log, nan, sqrt
from statistics import NormalDist
from typing import Any

import numpy as np
from scipy.special import expit, logit, stdtrit

from gricean.core.errors import listing
from gricean.fitting.estimation.maximum import Maximum, curvature_of, firm_inverse
from gricean.fitting.estimation.search import Optimum, approach, descend
from gricean.fitting.kinds import sticks_of
from gricean.fitting.likelihood.likelihood import Likelihood
from gricean.fitting.likelihood.marginal import Objective, marginal
from gricean.fitting.trials.shares import repeat_of

Row = tuple[Any, ...]
"""A parameter's name, estimate, standard error, the two ends of its interval, and a note."""

FLAT = 1e-6
"""A curvature below this, relative to that of each parameter alone, counts as zero."""
VAGUE = 1.0
"""Beyond this standard error, on the unconstrained scale, the likelihood is too far from normal to trust."""
MAX_PROFILED = 30
UNFINISHED, UNFINISHED_WITH_EFFECTS = 2e-3, 0.04
"""The square of the longest step, in standard errors, that may be left. A search with effects is coarser."""


class Uncertainty:
    """Wald intervals on the unconstrained scale, or profile-likelihood ones if the error exceeds `VAGUE`."""

    def __init__(self, likelihood: Likelihood, maximum: Maximum, objective: Objective, level: float) -> None:
        self._likelihood, self._maximum, self._parameters = likelihood, maximum, likelihood.parameters
        self._optimum = optimum = maximum.optimum
        self._scales = scales = likelihood.parameters.scales(optimum.point)
        self._z = NormalDist().inv_cdf((1 + level) / 2)
        self.notes = list(maximum.notes)

        hessian, gradient = curvature_of(
            maximum.tilt.of(objective), optimum.point, scales, central=not likelihood.effects.varying
        )
        covariance, ridge, inert = _invert(hessian, 1e-11 * max(1.0, abs(optimum.loss)))
        # A Newton step would gain half of gradient · covariance · gradient.
        allowed = UNFINISHED_WITH_EFFECTS if likelihood.effects.varying else UNFINISHED
        self.converged = bool(optimum.finished and gradient @ covariance @ gradient < allowed)
        self._hessian, naive = hessian / np.outer(scales, scales), covariance.diagonal().clip(0)
        if likelihood.has_shares and (scores := self._scores()) is not None:
            covariance = len(scores) * np.atleast_2d(np.cov(scores * scales @ covariance, rowvar=False))
            self._z = float(stdtrit(len(scores) - 1, (1 + level) / 2))
        variances = covariance.diagonal().clip(0)
        self._inflation = np.sqrt(np.divide(variances, naive, out=np.ones_like(naive), where=naive > 0))
        names = self._parameters.names
        self._errors = np.where(ridge | inert, inf, np.sqrt(variances))[: len(names)]
        self._ridge = [name for name, flat in zip(names, ridge, strict=False) if flat]
        rows = [(name, *self._row(objective, n, ridge[n], inert[n])) for n, name in enumerate(names)]
        self._explain(rows)
        self.estimates = (*rows, *self._later_shares(rows, covariance * np.outer(scales, scales)))

    def profile(self, objective: Objective, n: int) -> tuple[float, float]:
        """The values of the nth parameter that a likelihood-ratio test would not reject."""
        objective = self._maximum.tilt.of(objective)
        return self._value(n, self._limit(objective, n, -1)), self._value(n, self._limit(objective, n, +1))

    def _row(
        self, objective: Objective, n: int, ridge: bool, inert: bool
    ) -> tuple[float, float, float, float, str]:
        centre, error, scale = self._optimum.point[n], self._errors[n], self._scales[n]
        estimate, bounds = self._value(n, centre), self._parameters.scalars[n].bounds
        if not self.converged:
            return estimate, nan, nan, nan, "not converged"
        if ridge:
            return estimate, nan, *bounds, "unidentified"
        if error > VAGUE and len(self._errors) <= MAX_PROFILED:
            low, high = self.profile(objective, n)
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

    def _limit(self, objective: Objective, n: int, direction: int) -> float:
        """Where the root of twice the fall in the profile log-likelihood reaches its critical value.

        Newton's method runs on the log of that root, which is near linear also beside a bound.
        """
        centre, start = self._optimum.point[n], self._optimum.point.copy()
        stuck = np.flatnonzero(self._parameters.bounded & (self._errors > 10))
        if n in stuck and direction * centre > 4:  # the optimiser was already heading for this bound
            return direction * inf
        start[stuck] = start[stuck].clip(-4, 4)  # so that a parameter at its limit can come back
        critical, is_costly = self._z * self._inflation[n], bool(self._likelihood.effects.varying)
        precision = 0.1 if is_costly else 1e-3
        near, far, distance = 0.0, inf, min(self._z * self._errors[n], 2.0) * self._scales[n] or 1e-9
        for _ in range(12 if is_costly else 60):
            start[n] = centre + direction * distance
            found, slope = self._held(objective, n, start)
            root = sqrt(2 * min(max(found.loss - self._optimum.loss, 1e-9), 1e3))
            if root < critical and distance > abs(centre) + 20:
                return direction * inf
            near, far = (distance, far) if root < critical else (near, distance)
            start = found.point if is_costly and root < 2 * critical else start
            step = log(critical / root) * root**2 / slope * direction if slope * direction > 0 else nan
            ceiling = min(far, 2 * distance + 2 * self._scales[n])
            distance = (
                distance + step if near <= distance + step <= ceiling else min((near + far) / 2, ceiling)
            )
            if found.stalled or abs(root - critical) < precision or far - near < precision / 10 * near:
                break
        return float(centre + direction * distance)

    def _held(self, objective: Objective, n: int, start: np.ndarray) -> tuple[Optimum, float]:
        """The best point that has the nth coordinate of `start`, and the slope along that coordinate."""
        others = np.arange(len(start)) != n
        scales, bounds = self._parameters.scales(start)[others], self._parameters.search_bounds[others]

        def held(rest: np.ndarray) -> tuple[float, np.ndarray]:
            loss, gradient = objective(np.insert(rest, n, start[n]))
            return loss, gradient[others]

        if self._likelihood.effects.varying:
            covariance = firm_inverse(self._hessian[np.ix_(others, others)], scales)
            found = approach(held, start[others], covariance, bounds, 10, 0.05, patient=False)
        else:
            found = descend(held, start[others], scales, bounds, 200, 1e-4)
        point = np.insert(found.point, n, start[n])
        return replace(found, point=point), float(objective(point)[1][n])

    def _scores(self) -> np.ndarray | None:
        """Each participant's gradient, if there are several. Without names, each repeat counts as one.

        The likelihood of shares does not model their noise, so the variance is estimated from the spread of
        these gradients (the sandwich estimator). Student's t allows for there being few of them.
        """
        likelihood, tables = self._likelihood, self._likelihood.tables
        if likelihood.effects.factors:
            person = likelihood.row_levels[0]
        elif all(table.participant in table.columns.frame for table in tables):
            person = likelihood.grouped("participant")[0]
        else:
            person = np.concatenate([repeat_of(x.cell, x.judged, x.response) for x in tables])
        if not person.any():
            self.notes.append(
                "The counts are not whole numbers, and one share for each condition cannot tell how sure "
                "it is. The intervals are those of a single choice. Give each participant's shares."
            )
            return None
        point, refinement = self._optimum.point, self._maximum.refinement
        objectives = (marginal(likelihood, person == n).refined(refinement) for n in range(person.max() + 1))
        return np.array([objective(point)[1] for objective in objectives])

    def _later_shares(self, rows: list[Row], covariance: np.ndarray) -> list[Row]:
        """The share of each kind but the first: what the earlier sticks leave, times its own.

        Its interval is normal in log odds or, if any stick's is not, spans what theirs allow.
        """
        kinds, found = self._likelihood.kinds, []
        places = [self._parameters.index(stick.name) for stick in sticks_of(kinds)]
        for k, kind in enumerate(kinds[1:], 1):
            used = places[: k + 1]
            sticks, own = np.array([rows[n][1:5] for n in used]), np.arange(len(used)) == k
            parts = np.where(own[:, None], sticks[:, [0, 2, 3]], 1 - sticks[:, [0, 3, 2]])
            share, low, high = parts.prod(axis=0)
            slopes = share * (own - sticks[:, 0])
            error = sqrt(max(slopes @ covariance[np.ix_(used, used)] @ slopes, 0))
            if self.converged and (self._errors[used] <= VAGUE).all():
                low, high = expit(logit(share) + np.array([-1, 1]) * self._z * error / (share * (1 - share)))
            note = next(filter(None, (rows[n][-1] for n in used)), "")
            found.append((f"share[{kind.name}]", share, nan if note else error, low, high, note))
        return found

    def _explain(self, rows: list[Row]) -> None:
        if not self.converged:
            advice = " Raise steps=, or give other start= values or bounds." * (not self._maximum.notes)
            self.notes.insert(0, "The fit did not converge." + advice)
        notes = {row[-1] for row in rows}
        names = {note: listing(row[0] for row in rows if row[-1] == note) for note in notes}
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


def _invert(hessian: np.ndarray, rounding: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pseudo-inverse, and two masks: parameters that trade off against others, and those of no effect."""
    inert = hessian.diagonal() < max(rounding, 1e-4)
    units = np.where(inert, 0.0, 1 / np.sqrt(np.where(inert, 1.0, hessian.diagonal())))
    curvatures, directions = np.linalg.eigh(hessian * np.outer(units, units) + np.diag(inert * 1.0))
    flat = curvatures < FLAT
    firm = directions[:, ~flat] * units[:, None]
    return firm / curvatures[~flat] @ firm.T, (directions[:, flat] ** 2).sum(axis=1) > 1e-4, inert
