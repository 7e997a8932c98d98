"""A fit that still has its trials, and so can be plotted, cross-validated and sampled."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gricean.core.errors import InputError, needs_extra
from gricean.fitting import validation
from gricean.fitting.agreement import agreement
from gricean.fitting.experiment import Experiment, Known
from gricean.fitting.fitted import FittedModel, warn
from gricean.fitting.intervals import Uncertainty
from gricean.fitting.search import Optimiser
from gricean.fitting.storage import FitRecord
from gricean.fitting.validation import CrossValidation

UNRESOLVED = (
    "The fit did not converge: participants differ too sharply for the finest grid that can integrate over "
    "them. Let fewer parameters vary, or use .posterior(), which needs no grid."
)


class Fit(FittedModel):
    """What `fit` returns: a `FittedModel` that keeps its trials, for plots, validation and sampling."""

    def __init__(self, experiment: Experiment, search: Optimiser, level: float) -> None:
        self.experiment, self._search = experiment, search
        parameters = experiment.parameters
        experiment.check(parameters.start(np.random.default_rng(search.seed)))
        while True:
            optimum = search.run(experiment.objective(), parameters)
            self._point, self._beliefs = optimum.point, experiment.evaluate(optimum.point).beliefs
            resolved = experiment.likelihood.grid.resolves(self._beliefs)
            if resolved or not experiment.refine():
                break
        optimum = replace(optimum, finished=optimum.finished and resolved)
        self._uncertainty = uncertainty = Uncertainty(experiment, optimum, level)
        notes = uncertainty.notes if resolved else [UNRESOLVED]
        if skipped := sum(table.skipped for table in experiment.tables):
            notes.append(f"Rows left out for having no response: {skipped:,}.")
        record = FitRecord(
            game=experiment.model.game,
            layouts=tuple(table.layout for table in experiment.tables),
            varying=experiment.varying,
            extras=parameters.extras,
            point=optimum.point,
            estimates=uncertainty.estimates,
            level=level,
            log_likelihood=float(parameters.decay @ optimum.point**2 / 2 - optimum.loss),
            responses=float(experiment.count.sum()),
            converged=uncertainty.converged,
            notes=tuple(notes),
            by=experiment.by,
            refinement=experiment.likelihood.grid.refinement,
        )
        super().__init__(record)
        self._sources = [table.source for table in experiment.tables if table.source]

    @cached_property
    def cells(self) -> pd.DataFrame:
        """For each condition and response: people's share or mean rating, its error, and the model's."""
        return agreement(self.experiment, self.experiment.evaluate(self._point))

    @cached_property
    def participants(self) -> pd.DataFrame:
        """Each participant's own value of each varying parameter: its mean, given their trials."""
        experiment = self.experiment
        if not experiment.varying:
            raise InputError("No parameter varies by participant. Name some in fit(..., varying=[...]).")
        likelihood = experiment.likelihood
        points = likelihood.individuals(self._point, likelihood.grid.nodes)
        values = np.array([experiment.parameters.values(np, point)[likelihood.varying] for point in points])
        return pd.DataFrame(self._beliefs @ values, experiment.people, list(experiment.varying))

    def profile(self, name: str) -> tuple[float, float]:
        """The profile-likelihood interval (low, high) of parameter `name`. It does not assume normality."""
        return self._uncertainty.profile(self.experiment.parameters.index(name))

    def cross_validate(self, by: str = "participant", *, folds: int = 10, seed: int = 0) -> CrossValidation:
        """Held-out log-likelihoods and predictions, holding out whole groups in turn.

        `by` names the groups: "participant", or any variable or column. They are split into `folds` at random
        with `seed`. Each fold is fitted from the declared starting values, not from this fit's estimates.
        """
        experiment, unfinished = self.experiment, []

        def train(rows: np.ndarray) -> np.ndarray:
            optimum = self._search.run(experiment.objective(rows), experiment.parameters)
            unfinished.append(not optimum.finished)
            return optimum.point

        result = validation.cross_validate(experiment, by, folds, seed, train)
        if any(unfinished):
            warn([f"The fit did not converge in {sum(unfinished)} of {result.folds} folds. Raise steps=."])
        return result

    def posterior(
        self,
        priors: Mapping[str, Any] | None = None,
        *,
        draws: int = 1000,
        warmup: int = 500,
        chains: int = 4,
        seed: int = 0,
        pointwise: bool = False,
    ) -> Any:
        """Draws from the posterior, in ArviZ's container.

        Args:
            priors: A NumPyro distribution for any parameter, by name. It is truncated to its bounds.
            draws: How many draws each of the `chains` keeps, after `warmup` steps of tuning.
            seed: The sampler's random seed.
            pointwise: Whether to keep each row's log-likelihood in each draw, for `arviz.loo`.
        """
        with needs_extra("fit"):
            from gricean.fitting.posterior import sample

            result, notes = sample(self.experiment, priors or {}, draws, warmup, chains, seed, pointwise)
        warn(notes)
        return result

    def plot(self, *, kind: str = "scatter", ax: Any = None) -> Any:
        """Draw people's responses against the model's.

        Args:
            kind: "scatter", or "bars" for a panel of bars for each condition.
            ax: Matplotlib axes for the scatter plot. By default, those of a new figure.

        Returns:
            The scatter plot's axes, or the figure of bars.
        """
        from gricean.show.fits import plot_fit

        return plot_fit(self.cells, kind=kind, ax=ax)

    def _known(self, experiment: Experiment) -> Known | None:
        if not experiment.varying:
            return None
        return experiment.among(self.experiment.people, experiment.by), self._beliefs
