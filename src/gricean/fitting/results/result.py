"""A fit that still has its trials, and so can be plotted, cross-validated and sampled."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gricean.core.errors import InputError, needs_extra
from gricean.fitting.estimation import validation
from gricean.fitting.estimation.intervals import Uncertainty
from gricean.fitting.estimation.maximum import Maximum
from gricean.fitting.estimation.search import Optimiser
from gricean.fitting.estimation.validation import CrossValidation
from gricean.fitting.likelihood.averages import REFINEMENT, Averages, averages
from gricean.fitting.likelihood.likelihood import Likelihood
from gricean.fitting.likelihood.marginal import Beliefs, Marginal, marginal
from gricean.fitting.results.agreement import agreement
from gricean.fitting.results.fitted import FittedModel, warn
from gricean.fitting.results.storage import FitRecord
from gricean.fitting.trials.observations import Observations


class Fit(FittedModel):
    """What `fit` returns: a `FittedModel` that keeps its trials, for plots, validation and sampling."""

    def __init__(
        self,
        likelihood: Likelihood,
        optimiser: Optimiser,
        maximum: Maximum,
        uncertainty: Uncertainty,
        level: float,
    ) -> None:
        self.likelihood, self._optimiser = likelihood, optimiser
        self._maximum, self._uncertainty = maximum, uncertainty
        skipped = sum(table.skipped for table in likelihood.tables)
        unanswered = [f"Rows left out for having no response: {skipped:,}."] if skipped else []
        record = FitRecord(
            kinds=likelihood.kinds,
            layouts=tuple(table.layout for table in likelihood.tables),
            effects=likelihood.effects,
            numbers=likelihood.conditional.numbers,
            point=maximum.point,
            estimates=uncertainty.estimates,
            level=level,
            log_likelihood=maximum.log_likelihood,
            responses=float(likelihood.count.sum()),
            converged=uncertainty.converged,
            notes=(*uncertainty.notes, *unanswered),
        )
        super().__init__(record)
        self._sources = [table.source for table in likelihood.tables if table.source]

    @cached_property
    def cells(self) -> pd.DataFrame:
        """For each condition and response: people's share or mean rating, its error, and the model's."""
        return self.summary()

    def summary(self, by: str | Sequence[str] = ()) -> pd.DataFrame:
        """Like `cells`, with the trials grouped `by` any columns. The model's is the population's mean."""
        return agreement(self.likelihood, self._population, [by] if isinstance(by, str) else list(by))

    @cached_property
    def effects(self) -> dict[str, pd.DataFrame]:
        """For each column by which anything varies, each group's own values: their means, given the trials.

        With crossed columns, the others are at their typical values. A `Mixture` adds P(kind).
        """
        likelihood, point, found = self.likelihood, self._maximum.point, {}
        parameters, kinds = likelihood.parameters, likelihood.kinds
        effects = list(zip(likelihood.effects.varying, likelihood.effects.spreads, strict=True))
        for by, labels in likelihood.groups.items():
            beliefs = self._beliefs[by]
            terms = {name: self[spread.name] for (name, column), spread in effects if column == by}
            which = np.array(list(map(parameters.index, terms)), int)
            spreads = np.array(list(terms.values())) / parameters.units[which]
            values = parameters.constrain(np, which, point[which] + spreads * beliefs.nodes)
            weights = beliefs.weights.reshape(-1, len(kinds), len(labels))
            means = np.einsum("nkg,nkgt->gt", weights, values.reshape(*weights.shape, len(terms)))
            found[by] = pd.DataFrame(means, labels, list(terms))
            for kind, chance in zip(kinds, weights.sum(axis=0), strict=True) if kinds[1:] else ():
                found[by][f"P({kind.name})"] = chance
        return found

    @property
    def participants(self) -> pd.DataFrame:
        """The `effects` of the participants or, if nothing varies by them, of the first column named."""
        if not self.effects:
            raise InputError("No parameter varies by participant. Name some in fit(..., varying=[...]).")
        table = self.likelihood.tables[0]
        theirs = (by for by in self.effects if table.column_of(by) == table.participant)
        return self.effects[next(theirs, next(iter(self.effects)))]

    def profile(self, name: str) -> tuple[float, float]:
        """The profile-likelihood interval (low, high) of parameter `name`. It does not assume normality."""
        objective = self._objective(self._maximum.refinement)
        return self._uncertainty.profile(objective, self.likelihood.parameters.index(name))

    def cross_validate(self, by: str = "participant", *, folds: int = 10, seed: int = 0) -> CrossValidation:
        """Held-out log-likelihoods and predictions, holding out whole groups in turn.

        `by` names the groups: "participant", or any variable or column. They are split into `folds` at random
        with `seed`. Each fold is fitted from the declared starting values, not from this fit's estimates.
        """
        result = validation.cross_validate(self.likelihood, self._optimiser, by, folds, seed)
        if result.unfinished:
            warn([f"The fit did not converge in {result.unfinished} of {result.folds} folds. Raise steps=."])
        return result

    def posterior(
        self,
        priors: Mapping[str, Any] | None = None,
        *,
        draws: int = 1000,
        warmup: int = 250,
        chains: int = 4,
        seed: int = 0,
        pointwise: bool = False,
        progress: bool = True,
    ) -> Any:
        """Draws from the posterior, in ArviZ's container.

        Args:
            priors: A NumPyro distribution for any parameter, by name. It is truncated to its bounds.
            draws: How many draws each of the `chains` keeps, after `warmup` steps of tuning.
            seed: The sampler's random seed.
            pointwise: Whether to keep each row's log-likelihood in each draw, for `arviz.loo`. In a `Mixture`
                it is each participant's.
            progress: Whether to show a progress bar.
        """
        with needs_extra("fit"):
            from gricean.fitting.estimation.posterior import sample
            from gricean.fitting.estimation.sampler import Sampler

            sampler = Sampler(draws, warmup, chains, seed, progress)
            result, notes = sample(self._objective(0), self._maximum.point, priors or {}, sampler, pointwise)
        warn(notes)
        return result

    def plot(self, *, by: str | Sequence[str] = (), kind: str | None = None, ax: Any = None) -> Any:
        """Draw people's responses against the model's.

        Args:
            by: The columns by which to group the trials. By default, all that the participant was given.
            kind: "scatter", or "bars", which is the default with `by`.
            ax: Matplotlib axes for the scatter plot. By default, those of a new figure.

        Returns:
            The scatter plot's axes, or the figure of bars.
        """
        from gricean.show.fits import plot_fit

        layouts = self._record.layouts
        names = {
            layout.measure or ("mean rating, from 0 to 1" if layout.rating else "proportion")
            for layout in layouts
        }
        kind = kind or ("bars" if by and ax is None else "scatter")
        return plot_fit(self.summary(by), " or ".join(sorted(names)), kind=kind, ax=ax)

    def _objective(self, refinement: int) -> Marginal:
        return marginal(self.likelihood).refined(refinement)

    def _design(self, design: Any) -> Likelihood:
        return self.likelihood if design is None else super()._design(design)

    def _groups(self, tables: Sequence[Observations]) -> Mapping[str, pd.Index]:
        return self.likelihood.groups

    @cached_property
    def _beliefs(self) -> Mapping[str, Beliefs]:
        return self._objective(max(self._maximum.finest, REFINEMENT)).beliefs(self._maximum.point)

    @cached_property
    def _population(self) -> list[Averages]:
        return averages(self.likelihood, self._maximum.point, {})
