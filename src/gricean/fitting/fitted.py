"""A fitted model without its trials: what is saved, and what `load` returns."""

import warnings
from collections.abc import Sequence
from functools import cached_property
from math import log
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gricean.core.display import printable
from gricean.core.errors import InputError, needs_extra, unknown
from gricean.core.model import Model
from gricean.core.table import shape_of
from gricean.files import Source
from gricean.fitting import storage
from gricean.fitting.parameters import Parameters
from gricean.fitting.trials import Trials

if TYPE_CHECKING:
    from gricean.fitting.experiment import Experiment, Known

COLUMNS = ["parameter", "estimate", "error", "low", "high", "note"]


class FitWarning(UserWarning):
    """A fit may be unreliable: for example, it did not converge, or a parameter is not identified."""


def warn(notes: list[str]) -> None:
    for note in notes:
        warnings.warn(note, FitWarning, stacklevel=3)


class FittedModel:
    """A fit's estimates, and the model with those values filled in.

    Attributes:
        model: An ordinary `Model`, for the typical participant. It leaves out any lapse rate or power.
        parameters: Each parameter's estimate, standard error and interval, with a note if it is in doubt.
        notes: Reasons to distrust the fit. Each was also a warning.
    """

    def __init__(self, record: storage.FitRecord) -> None:
        self._record = record
        self._sources: list[Source] = []
        self.log_likelihood, self.converged = record.log_likelihood, record.converged
        self.notes = list(record.notes)
        self.parameters = pd.DataFrame(list(record.estimates), columns=COLUMNS).set_index("parameter")
        parameters = Parameters(record.game, record.extras)
        if parameters.size != len(record.point) or parameters.names != list(self.parameters.index):
            raise ValueError("its estimates do not match its model")
        parameters.check(record.point, "at the best fit")
        self.model = Model.from_game(parameters.fill(np, record.point)[0])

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
        """For each trial, the probability of each response, with any lapse and power.

        `data` is laid out as the fitted trials were (a list, if they were several), but needs no responses.
        A participant of the fit gets their own varying parameters; anyone else is averaged over them.
        """
        experiment = self._experiment_on(data, answers=False)
        return experiment.predictions(self._record.point, self._known(experiment))[0]

    def score(self, data: Any) -> pd.Series:
        """The log-likelihood of each trial in `data`, under the probabilities of `predict`."""
        experiment = self._experiment_on(data, answers=True)
        parts = experiment.split(experiment.predictions(self._record.point, self._known(experiment))[1])
        return experiment.labelled([pd.Series(part, name="log_likelihood") for part in parts])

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
        if weights := self.size - len(record.estimates):
            lines.append(f"  and {weights:,} network weights")
        return "\n".join(lines + self.notes)

    @cached_property
    def _free_model(self) -> Model:
        return Model.from_game(self._record.game)

    def _experiment_on(self, data: Any, answers: bool) -> "Experiment":
        with needs_extra("fit"):
            from gricean.fitting.experiment import Experiment

        record, layouts = self._record, self._record.layouts
        tables: Sequence[Any] = data if isinstance(data, list | tuple) else [data]
        if len(tables) != len(layouts):
            raise InputError(f"This model was fitted to {len(layouts)} table(s) of trials; give as many.")
        trials = list(map(Trials.laid_out, tables, layouts))
        return Experiment(
            self._free_model, trials, record.varying, answers, record.by, record.refinement, pooled=True
        )

    def _known(self, experiment: "Experiment") -> "Known | None":
        by = self._record.by
        if experiment.varying and any(x.column_of(by) in x.columns.frame for x in experiment.tables):
            warn([f"A saved fit holds no {by}'s own values, so each is predicted as a new one."])
        return None


def load(path: str | PathLike[str]) -> FittedModel:
    """The fitted model that `save` wrote to `path`. No code in it is run, and `model` needs only NumPy."""
    try:
        record = storage.read(path)
        if any(table.values.shape != shape_of(table.axes) for table in record.game.tables()):
            raise ValueError("a table has the wrong shape")
        return FittedModel(record)
    except InputError:
        raise
    except (AttributeError, LookupError, RecursionError, StopIteration, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged, or is not a fitted model: {error}.") from error
