"""`fit` and `compare`."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gricean.core.errors import InputError, listing, needs_extra
from gricean.core.model import Model
from gricean.core.signatures import keywords_of, spelled_out
from gricean.fitting.fitted import warn
from gricean.fitting.trials import Trials
from gricean.fitting.validation import error_of_sum

if TYPE_CHECKING:
    from gricean.fitting.result import Fit


@spelled_out(keywords_of(Trials), keep_open=True)
def fit(
    model: Model,
    data: Any,
    *,
    varying: str | Sequence[str] | Mapping[str, str] = (),
    level: float = 0.95,
    starts: int = 4,
    steps: int = 2000,
    seed: int = 0,
    **layout: Any,
) -> "Fit":
    """Estimate a model's free parameters by maximum likelihood.

    >>> import gricean as g
    >>> game = g.Model(["some", "all"], ["some", "all"], [[1, 1], [0, 1]], alpha=g.Free("alpha"))
    >>> said = pd.DataFrame({"meaning": "all", "utterance": ["all", "some"], "n": [80, 20]})
    >>> round(fit(game, said, agent="speaker", count="n")["alpha"], 3)
    2.0

    Args:
        model: A `Model` with `Free` numbers.
        data: A DataFrame or a file's path, whose columns the keywords from `agent` on describe.
            Or a list of `Trials`, to fit several tasks at once.
        varying: The names of parameters that differ between participants, around a typical value. Or a dict
            from each name to the column or variable by which it varies, such as `{"alpha": "item"}`.
        level: The coverage of the intervals.
        starts: How many searches to run. The first begins at each parameter's `start`.
        steps: The most steps in one search.
        seed: The seed of the other starts, and of a network's initial weights.
        layout: The column of each variable that participants knew, as in `utterance="word"`.

    Returns:
        The estimates with their intervals, the fitted model, and methods that predict, validate and plot.
    """
    with needs_extra("fit"):
        from gricean.fitting.experiment import Experiment
        from gricean.fitting.result import Fit
        from gricean.fitting.search import Optimiser

    if not isinstance(model, Model):
        raise InputError(f"The first argument of fit is a Model, not a {type(model).__name__}.")
    if not 0 < level < 1:
        raise InputError(f"The level of the intervals lies between 0 and 1, such as 0.95, not {level!r}.")
    search = Optimiser(starts, steps, seed)
    trials = data if isinstance(data, list | tuple) else [data]
    if not (trials and all(isinstance(table, Trials) for table in trials)):
        trials = [Trials(data, **layout)]
    elif layout:
        raise InputError(f"Give {next(iter(layout))}= to each Trials, rather than to fit.")
    names = list(dict.fromkeys([varying] if isinstance(varying, str) else varying))
    experiment = Experiment(model, trials, names, by=_grouping(varying))
    for table in experiment.tables:
        table.check_description()
    if not experiment.count.any():
        raise InputError("Every count is 0, so there is nothing to fit.")
    result = Fit(experiment, search, level)
    warn(result.notes)
    return result


def compare(
    fits: Mapping[str, "Fit"], by: str | None = None, *, folds: int = 10, seed: int = 0
) -> pd.DataFrame:
    """A table that ranks `fits`, a dict from each model's name to its fit to the same trials, the best first.

    They are ranked by AIC or, given `by`, by `Fit.cross_validate` with the same `folds` and `seed`. `behind`
    is the held-out log-likelihood that a model loses to the best, and `error` its standard error over groups.
    """
    with needs_extra("fit"):
        from gricean.fitting.result import Fit

    if not (isinstance(fits, Mapping) and fits and all(isinstance(x, Fit) for x in fits.values())):
        raise InputError("Give compare a dict from each model's name to the result of its fit.")
    (first, reference), *others = ((name, _responses(result)) for name, result in fits.items())
    for name, responses in others:
        if not np.array_equal(responses, reference):
            raise InputError(
                f"{first!r} and {name!r} were fitted to different responses, or in a different order."
            )
    rows = {name: (x.size, x.log_likelihood, x.aic, x.bic, x.converged) for name, x in fits.items()}
    columns = ["parameters", "log_likelihood", "aic", "bic", "converged"]
    table = pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("model")
    if by is None:
        return table.sort_values("aic")
    held_out = {name: x.cross_validate(by, folds=folds, seed=seed).groups for name, x in fits.items()}
    groups = pd.DataFrame(held_out)
    losses = groups.rsub(groups[groups.sum().idxmax()], axis=0)
    table = table.assign(held_out=groups.sum(), behind=losses.sum(), error=losses.apply(error_of_sum))
    return table.sort_values("behind")


def _grouping(varying: str | Sequence[str] | Mapping[str, Any]) -> str:
    """The one column by which all the parameters vary."""
    if not (isinstance(varying, Mapping) and varying):
        return "participant"
    lists = (value if isinstance(value, list | tuple) and value else [value] for value in varying.values())
    by, *others = dict.fromkeys(column for columns in lists for column in columns)
    if others or not isinstance(by, str):
        raise InputError(f"All the parameters must vary by the same column, not by {listing([by, *others])}.")
    return by


def _responses(result: "Fit") -> np.ndarray:
    """The responses in a form that does not depend on the model, or on the order of its labels."""
    parts = [
        pd.DataFrame({"option": x.options.map(str)[x.option], "count": x.count, "rating": x.rating}).assign(
            scale=type(x.task.scale).__name__
        )
        for x in result.experiment.tables
    ]
    return np.asarray(pd.util.hash_pandas_object(pd.concat(parts), index=False))
