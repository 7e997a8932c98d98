"""A fitted model without its trials: what is saved, and what `load` returns."""

import warnings
from collections.abc import Mapping, Sequence
from functools import cached_property
from math import log
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gricean.core.display import printable
from gricean.core.errors import InputError, needs_extra, unknown
from gricean.core.table import shape_of
from gricean.files import Source
from gricean.fitting.kinds import fitted_model, parameters_of
from gricean.fitting.results import storage
from gricean.fitting.trials.layout import Trials
from gricean.fitting.trials.observations import Observations

if TYPE_CHECKING:
    from gricean.fitting.likelihood.likelihood import Likelihood
    from gricean.fitting.likelihood.marginal import Beliefs

COLUMNS = ["parameter", "estimate", "error", "low", "high", "note"]


class FitWarning(UserWarning):
    """A fit may be unreliable: for example, it did not converge, or a parameter is not identified."""


def warn(notes: list[str]) -> None:
    for note in notes:
        warnings.warn(note, FitWarning, stacklevel=3)


class FittedModel:
    """A fit's estimates, and the model with those values filled in.

    Attributes:
        model: An ordinary `Model`, for the typical participant, with each predictor at 0 or its first level.
            It leaves out any lapse, power or link. For a function it is what that returns, and for a
            `Mixture` another.
        parameters: Each parameter's estimate, standard error and interval, with a note if it is in doubt.
        notes: Reasons to distrust the fit. Each was also a warning.
    """

    def __init__(self, record: storage.FitRecord) -> None:
        self._record = record
        self._sources: list[Source] = []
        self.log_likelihood, self.converged = record.log_likelihood, record.converged
        self.notes = list(record.notes)
        self.parameters = pd.DataFrame(list(record.estimates), columns=COLUMNS).set_index("parameter")
        parameters = parameters_of(record.kinds, record.numbers, record.effects)
        self._scalars = len(parameters.names)
        if parameters.size != len(record.point) or parameters.names != list(
            self.parameters.index[: self._scalars]
        ):
            raise ValueError("its estimates do not match its model")
        self.model = fitted_model(record.kinds, record.effects.latent, parameters, record.point)

    def __getitem__(self, name: str) -> float:
        """The estimate of the parameter `name`."""
        if name not in self.parameters.index:
            raise unknown("parameter", name, self.parameters.index)
        return float(self.parameters.loc[name, "estimate"])

    @property
    def size(self) -> int:
        """The number of free parameters, network weights included."""
        return len(self._record.point)

    @property
    def aic(self) -> float:
        """Akaike's information criterion: 2 · parameters - 2 · log-likelihood. Lower is better."""
        return 2 * self.size - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        """The Bayesian information criterion: log(responses) · parameters - 2 · log-likelihood."""
        return log(self._record.responses) * self.size - 2 * self.log_likelihood

    def predict(self, data: Any) -> pd.DataFrame:
        """For each trial, the probability of each response, or the number that is expected.

        `data` is laid out as the fitted trials were (a list, if they were several), but needs no responses.
        A participant of the fit gets their own varying parameters; anyone else is averaged over them.
        """
        return self._by_row(self._likelihood_of(data, answers=False))[0]

    def score(self, data: Any) -> pd.Series:
        """The log-likelihood of each trial in `data`, under the probabilities of `predict`."""
        likelihood = self._likelihood_of(data, answers=True)
        parts = likelihood.split(self._by_row(likelihood)[1])
        return likelihood.labelled([pd.Series(part, name="log_likelihood") for part in parts])

    def simulate(self, design: Any = None, *, seed: int = 0) -> Any:
        """Trials drawn from the fitted model with `seed`, for new participants and items.

        `design` is laid out as the fitted trials were, and needs no responses. By default it is those trials.
        The result is a DataFrame that `fit` reads with the same keywords, or a list for several tasks.
        """
        with needs_extra("fit"):
            from gricean.fitting.estimation.simulation import draw

        return draw(self._design(design), self._record.point, seed)

    def save(self, path: Source) -> None:
        """Write the model and its estimates, without the trials, to `path` as JSON for `load`."""
        storage.write(self._record, path, self._sources)

    def __repr__(self) -> str:
        record = self._record
        lines = [
            f"Fit to {record.responses:,.0f} responses: log-likelihood {self.log_likelihood:,.2f}, "
            f"AIC {self.aic:,.1f}, BIC {self.bic:,.1f}"
        ]
        if record.estimates:
            table = self.parameters.rename(index=printable).rename_axis(None)
            ends = {"low": f"{50 - 50 * record.level:g}%", "high": f"{50 + 50 * record.level:g}%", "note": ""}
            text = table.rename(columns=ends).to_string(float_format="{:.4g}".format, na_rep="–", max_rows=40)
            lines += [f"  {line}".rstrip() for line in text.splitlines()]
        if weights := self.size - self._scalars:
            lines.append(f"  and {weights:,} network weights")
        return "\n".join(lines + self.notes)

    def _design(self, design: Any) -> "Likelihood":
        if design is None:
            raise InputError("A saved fit holds no trials. Give simulate a design.")
        return self._likelihood_of(design, answers=False, known=False)

    def _likelihood_of(self, data: Any, answers: bool, known: bool = True) -> "Likelihood":
        """The likelihood of other trials. If `known`, their groups are looked up among the fit's own."""
        with needs_extra("fit"):
            from gricean.fitting.likelihood.likelihood import Likelihood

        record, effects = self._record, self._record.effects
        tables: Sequence[Any] = data if isinstance(data, list | tuple) else [data]
        if len(tables) != len(record.layouts):
            raise InputError(
                f"This model was fitted to {len(record.layouts)} table(s) of trials; give as many."
            )
        columns = [*effects.factors, *(each.column for each in effects.regressions)]
        trials = map(Trials.laid_out, tables, record.layouts)
        views = [[Observations(kind, table, answers, columns) for kind in record.kinds] for table in trials]
        return Likelihood(
            record.kinds, views, effects, self._groups([own[0] for own in views]) if known else None
        )

    def _by_row(self, likelihood: "Likelihood") -> tuple[pd.DataFrame, np.ndarray]:
        from gricean.fitting.likelihood.averages import averages, by_row

        return by_row(likelihood, averages(likelihood, self._record.point, self._beliefs))

    def _groups(self, tables: Sequence[Observations]) -> Mapping[str, pd.Index]:
        factors = self._record.effects.factors
        named = [by for by in factors if any(table.column_of(by) in table.columns.frame for table in tables)]
        warn([f"A saved fit holds no {by}'s own values, so each is predicted as a new one." for by in named])
        return {by: pd.Index([]) for by in factors}

    @cached_property
    def _beliefs(self) -> "Mapping[str, Beliefs]":
        return {}


def load(path: str | PathLike[str]) -> FittedModel:
    """The fitted model that `save` wrote to `path`. No code in it is run, and `model` needs only NumPy."""
    try:
        record = storage.read(path)
        games: list[Any] = [kind.model for kind in record.kinds]
        if any(table.values.shape != shape_of(table.axes) for game in games for table in game.tables()):
            raise ValueError("a table has the wrong shape")
        return FittedModel(record)
    except InputError:
        raise
    except (AttributeError, LookupError, RecursionError, StopIteration, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged, or is not a fitted model: {error}.") from error
